// A loan keeps events of its work. The buffer's own destructor would not do: that waits for the
// caller's references too, and dropping those may be just what `release` is for.
#include "opencl/loan.h"

#include "opencl/event.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct use {
    cl_event end;
    struct use *next;
} use;

struct tvi_loan {
    void (*release)(void *context);
    void *context;
    atomic_long references; ///< the buffer's, and one for each event that will call back
    pthread_mutex_t lock;   ///< over what follows
    use *oldest, *newest;
};

tvi_loan *tvi_loan_new(void (*release)(void *context), void *context)
{
    tvi_loan *loan = tvi_zeroed(1, sizeof *loan);
    if (loan)
        *loan = (tvi_loan){release, context, 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    return loan;
}

static void forget_oldest(tvi_loan *loan)
{
    use *oldest = loan->oldest;
    loan->oldest = oldest->next;
    tvi_cl.ReleaseEvent(oldest->end);
    free(oldest);
}

void tvi_loan_extend(tvi_loan *loan, cl_command_queue queue)
{
    cl_event end = loan && loan->release ? tvi_mark(queue) : NULL;
    if (!end)
        return;
    use *latest = malloc(sizeof *latest);
    if (!latest) {
        tvi_cl.WaitForEvents(1, &end);
        tvi_cl.ReleaseEvent(end);
        return;
    }
    *latest = (use){.end = end};
    pthread_mutex_lock(&loan->lock);
    while (loan->oldest && tvi_has_ended(loan->oldest->end))
        forget_oldest(loan);
    *(loan->oldest ? &loan->newest->next : &loan->oldest) = latest;
    loan->newest = latest;
    pthread_mutex_unlock(&loan->lock);
}

static void drop(tvi_loan *loan)
{
    if (atomic_fetch_sub(&loan->references, 1) > 1)
        return;
    if (loan->release)
        loan->release(loan->context);
    pthread_mutex_destroy(&loan->lock);
    free(loan);
}

static void CL_CALLBACK on_end([[maybe_unused]] cl_event event, [[maybe_unused]] cl_int state,
                               void *loan)
{
    drop(loan);
}

static void drop_after(tvi_loan *loan, cl_event end)
{
    atomic_fetch_add(&loan->references, 1);
    if (tvi_cl.SetEventCallback(end, CL_COMPLETE, on_end, loan) == CL_SUCCESS)
        return;
    tvi_cl.WaitForEvents(1, &end);
    atomic_fetch_sub(&loan->references, 1);
}

void tvi_loan_end(tvi_loan *loan)
{
    if (!loan)
        return;
    for (; loan->oldest; forget_oldest(loan))
        if (!tvi_has_ended(loan->oldest->end))
            drop_after(loan, loan->oldest->end);
    drop(loan);
}
