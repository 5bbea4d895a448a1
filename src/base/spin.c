// Counts forks.
#include "base/spin.h"

#include <pthread.h>

unsigned tvi_generation = 1;

static void count_fork(void)
{
    tvi_generation++;
}

[[gnu::constructor]] static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}
