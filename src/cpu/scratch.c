// A shelf of scratch blocks. It takes no lock, so a forked child can use it as it finds it.
#include "cpu/scratch.h"

#include <stdatomic.h>
#include <tenview/runtime.h>

enum {
    SLOTS = 4 * TV_MAX_THREADS
};

static tvi_scratch *_Atomic shelf[SLOTS];

static tvi_scratch *_Atomic *slot_for(const tvi_control *control, int helper, int attempt)
{
    return &shelf[(control->level * TV_MAX_THREADS + control->worker + helper + attempt) % SLOTS];
}

tvi_scratch *tvi_scratch_take(const tvi_control *control, int helper)
{
    for (int i = 0; i < SLOTS; i++) {
        tvi_scratch *_Atomic *slot = slot_for(control, helper, i);
        tvi_scratch *scratch = *slot ? atomic_exchange(slot, NULL) : NULL;
        if (scratch)
            return scratch;
    }
    return tvi_buffer_new(sizeof(tvi_scratch), TVI_CACHE_LINE, true);
}

void tvi_scratch_give_back(tvi_scratch *scratch, const tvi_control *control, int helper)
{
    for (int i = 0; i < SLOTS; i++) {
        tvi_scratch *empty = NULL;
        if (atomic_compare_exchange_strong(slot_for(control, helper, i), &empty, scratch))
            return;
    }
    tvi_buffer_free(scratch);
}

tvi_scratch *tvi_scratch_enter(tvi_control *control)
{
    tvi_scratch *scratch = tvi_scratch_take(control, 0);
    if (scratch) {
        control->level++;
        scratch->prepared = 0;
    }
    return scratch;
}

void tvi_scratch_leave(tvi_scratch *scratch, tvi_control *control)
{
    control->level--;
    tvi_scratch_give_back(scratch, control, 0);
}
