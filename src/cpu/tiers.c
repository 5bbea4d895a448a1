// Asks the CPU, and the environment, which kernels to use.
#include "cpu/tiers.h"

#include "base/error.h"
#include "base/text.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <tenview/runtime.h>

#ifdef __x86_64__
static bool has_avx2(void)
{
    // The builtin also checks that the system saves the wide registers.
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("f16c");
}

// The processors that lack VBMI are also those that slow their clock for wide vectors.
static bool has_avx512(void)
{
    return has_avx2() && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi");
}
#endif

const tvi_kernels *tvi_tier_at(int index)
{
    if (index == 0)
        return &tvi_kernels_portable;
#ifdef __x86_64__
    if (index == 1 && has_avx2())
        return &tvi_kernels_avx2;
    if (index == 2 && has_avx512())
        return &tvi_kernels_avx512;
#elif defined __aarch64__
    if (index == 1)
        return &tvi_kernels_neon;
#endif
    return NULL;
}

static const tvi_kernels *choose(void)
{
    const char *setting = getenv("TENVIEW_TIER");
    bool forced = setting && setting[strspn(setting, " \t\r\n")] != '\0';
    char names[128];
    tvi_text offered = tvi_text_start(names, sizeof names);
    const tvi_kernels *chosen = NULL, *tier;
    for (int i = 0; (tier = tvi_tier_at(i)); i++) {
        tvi_text_add(&offered, "%s%s", i > 0 ? ", " : "", tier->name);
        if (!forced || strcmp(tvi_keyword_of(setting).chars, tier->name) == 0)
            chosen = tier;
    }
    if (!chosen)
        tv_fail(TV_ERR_UNSUPPORTED, "TENVIEW_TIER is '%.100s', but the tiers on this CPU are %s",
                setting, names);
    return chosen;
}

const tvi_kernels *tvi_current_tier(void)
{
    static const tvi_kernels *_Atomic current;
    const tvi_kernels *tier = current;
    if (!tier)
        current = tier = choose();
    return tier;
}

const char *tv_tier(void)
{
    const tvi_kernels *tier = tvi_current_tier();
    return tier ? tier->name : NULL;
}
