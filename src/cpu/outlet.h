// Streaming runs of bytes to the destination. Only whole lines are streamed, so the start of each
// run's last line waits in a carry until the run is continued or ends.
#pragma once

#include "cpu/scratch.h"

#include <string.h>

typedef struct tvi_outlet {
    tvi_scratch *scratch; ///< has the carry, and the offsets of the runs in `run_dst`
    int64_t runs;         ///< that are open; 0 if nothing is carried
    uint8_t *end;         ///< of the first
    bool resume;          ///< the open runs continue earlier ones
} tvi_outlet;

/// Writes what is carried.
static inline void tvi_outlet_close(tvi_outlet *outlet)
{
    for (int64_t run = 0; run < outlet->runs; run++) {
        uint8_t *end = outlet->end + outlet->scratch->run_dst[run];
        size_t held = (uintptr_t)end % TVI_CACHE_LINE;
        memcpy(end - held, outlet->scratch->carry + run * TVI_CACHE_LINE, held);
    }
    outlet->runs = 0;
}

/// Gets ready for `runs` runs of `bytes`, of which the first starts at `dst`.
static inline void tvi_outlet_open(tvi_outlet *outlet, uint8_t *dst, int64_t runs, int64_t bytes)
{
    bool has_a_line = bytes >= TVI_CACHE_LINE;
    outlet->resume = has_a_line && outlet->end == dst && outlet->runs == runs;
    if (!outlet->resume)
        tvi_outlet_close(outlet);
    outlet->runs = has_a_line ? runs : 0;
    outlet->end = dst + bytes;
}

/// Writes `runs` packed runs from a panel, as runs `first` and on. They are streamed if any are
/// open.
static inline void tvi_outlet_write(const tvi_outlet *outlet, const tvi_kernels *kernels,
                                    uint8_t *dst, const uint8_t *panel, int64_t first, int64_t runs,
                                    int64_t bytes, tvi_lookahead *ahead)
{
    tvi_scratch *scratch = outlet->scratch;
    if (outlet->runs > 0)
        kernels->stream_runs(dst, scratch->run_dst + first, panel, runs, bytes,
                             scratch->carry + first * TVI_CACHE_LINE, outlet->resume, ahead);
    else
        kernels->move(dst, scratch->run_dst + first, panel, NULL, runs, bytes);
}
