// A shelf of scratch blocks. It takes no lock, so a forked child can use it as it finds it.
#include "cpu/scratch.h"

#include <stdatomic.h>
#include <tenview/runtime.h>

enum {
    SLOTS = 2 * TV_MAX_THREADS
};

static tvi_scratch *_Atomic shelf[SLOTS];

tvi_scratch *tvi_scratch_take(int worker)
{
    for (int i = 0; i < SLOTS; i++) {
        tvi_scratch *_Atomic *slot = &shelf[(worker + i) % SLOTS];
        tvi_scratch *scratch = *slot ? atomic_exchange(slot, NULL) : NULL;
        if (scratch)
            return scratch;
    }
    return tvi_buffer_new(sizeof(tvi_scratch), TVI_CACHE_LINE, true);
}

void tvi_scratch_give_back(tvi_scratch *scratch, int worker)
{
    for (int i = 0; i < SLOTS; i++) {
        tvi_scratch *empty = NULL;
        if (atomic_compare_exchange_strong(&shelf[(worker + i) % SLOTS], &empty, scratch))
            return;
    }
    tvi_buffer_free(scratch);
}
