// What this machine offers the process.
#pragma once

#include <stdint.h>

/// The CPUs that affinity and the cgroup's quota allow: 1 or more.
int tvi_usable_cpus(void);

int64_t tvi_second_cache_size(void);

/// The bytes of last-level cache that a copy can hope to use.
int64_t tvi_cache_size(void);
