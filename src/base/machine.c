// Asks the system for CPU counts and cache sizes.
#include "base/machine.h"

#include "common/arith.h"

#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/// Reads up to two numbers from a cgroup file. Those that are absent, or "max", are 0.
static void read_numbers(const char *group, const char *file, int64_t numbers[2])
{
    char path[PATH_MAX + 64];
    char line[64] = "";
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", group, file);
    FILE *stream = fopen(path, "re");
    if (stream) {
        if (!fgets(line, sizeof line, stream))
            line[0] = '\0';
        fclose(stream);
    }
    char *rest;
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static int64_t within_quota(int64_t cpus, int64_t quota, int64_t period)
{
    return quota > 0 && period > 0 ? tvi_min(cpus, tvi_ceil_div(quota, period)) : cpus;
}

/// The process's group in cgroup v2, such as "/user.slice/app", or "".
static void find_group(char *group, size_t size)
{
    char line[PATH_MAX];
    group[0] = '\0';
    FILE *stream = fopen("/proc/self/cgroup", "re");
    if (!stream)
        return;
    while (fgets(line, sizeof line, stream))
        if (strncmp(line, "0::", 3) == 0)
            snprintf(group, size, "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
    fclose(stream);
}

static int64_t within_cgroup(int64_t cpus)
{
    int64_t quota[2], period[2];
    read_numbers("/cpu", "cpu.cfs_quota_us", quota);
    read_numbers("/cpu", "cpu.cfs_period_us", period);
    cpus = within_quota(cpus, quota[0], period[0]);

    // In version 2, every ancestor's quota applies too.
    char group[PATH_MAX];
    find_group(group, sizeof group);
    for (;;) {
        read_numbers(group, "cpu.max", quota);
        cpus = within_quota(cpus, quota[0], quota[1]);
        char *slash = strrchr(group, '/');
        if (!slash)
            return cpus;
        *slash = '\0';
    }
}

int tvi_usable_cpus(void)
{
    int64_t cpus = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cpus = CPU_COUNT(&allowed);
#endif
    return (int)tvi_max(1, within_cgroup(cpus));
}

#ifndef _SC_LEVEL3_CACHE_SIZE
#define _SC_LEVEL2_CACHE_SIZE (-1)
#define _SC_LEVEL3_CACHE_SIZE (-1)
#endif

/// The answer comes from CPUID, which is slow in a virtual machine. Some systems give none.
static int64_t ask_once(_Atomic int64_t *known, int name, int64_t least, int64_t most)
{
    int64_t size = atomic_load_explicit(known, memory_order_relaxed);
    if (size == 0) {
        size = tvi_clamp(sysconf(name), least, most);
        atomic_store_explicit(known, size, memory_order_relaxed);
    }
    return size;
}

int64_t tvi_second_cache_size(void)
{
    static _Atomic int64_t known;
    return ask_once(&known, _SC_LEVEL2_CACHE_SIZE, 256 * TVI_KIB, INT64_MAX);
}

int64_t tvi_cache_size(void)
{
    // Large servers report the sum of caches that no one core can fill.
    static _Atomic int64_t known;
    return ask_once(&known, _SC_LEVEL3_CACHE_SIZE, 8 * TVI_MIB, 32 * TVI_MIB);
}
