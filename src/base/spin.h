// A lock for a few instructions, which is cheaper than a mutex, and which a forked child can take
// even if a thread of its parent held it.
#pragma once

#include <sched.h>
#include <stdatomic.h>

/// 0 when it is free, and otherwise the generation of the process that took it.
typedef atomic_uint tvi_spin;

/// 1, plus the forks between the program's start and this process.
extern unsigned tvi_generation;

/// Returns true if the lock was held at a fork, so that what it guards may be half changed.
static inline bool tvi_spin_lock(tvi_spin *lock)
{
    unsigned holder;
    while ((holder = atomic_exchange_explicit(lock, tvi_generation, memory_order_acquire)) ==
           tvi_generation)
        sched_yield();
    return holder != 0;
}

static inline void tvi_spin_unlock(tvi_spin *lock)
{
    atomic_store_explicit(lock, 0, memory_order_release);
}
