// Keeps track of the runs that are being streamed, and of what is carried for them.
#include "cpu/outlet.h"

#include <string.h>

static void write_carry(tvi_outlet *outlet)
{
    for (int64_t run = 0; run < outlet->carried; run++) {
        uint8_t *end = outlet->end + outlet->scratch->run_dst[run];
        size_t held = (uintptr_t)end % TVI_CACHE_LINE;
        memcpy(end - held, outlet->scratch->carry + run * TVI_CACHE_LINE, held);
    }
    outlet->carried = 0;
}

static void start_runs(tvi_outlet *outlet, const tvi_delivery *d)
{
    bool has_a_line = d->bytes >= TVI_CACHE_LINE;
    outlet->resume = has_a_line && outlet->end == d->dst && outlet->carried == d->all;
    if (!outlet->resume)
        write_carry(outlet);
    outlet->carried = has_a_line ? d->all : 0;
    outlet->end = d->dst + d->bytes;
}

void tvi_outlet_write(tvi_outlet *outlet, const tvi_delivery *d, tvi_lookahead *ahead)
{
    tvi_scratch *scratch = outlet->scratch;
    if (outlet->stream && d->first == 0)
        start_runs(outlet, d);
    if (outlet->carried > 0)
        outlet->kernels->stream_runs(d->dst, scratch->run_dst + d->first, d->panel, d->runs,
                                     d->bytes, scratch->carry + d->first * TVI_CACHE_LINE,
                                     outlet->resume, ahead);
    else
        outlet->kernels->move(d->dst, scratch->run_dst + d->first, d->panel, NULL, d->runs,
                              d->bytes);
}

void tvi_outlet_turn(tvi_outlet *outlet, tvi_turn *turn, tvi_lookahead *ahead)
{
    int64_t runs = turn->one_run ? 1 : turn->rows;
    start_runs(outlet, &(tvi_delivery){.dst = turn->dst,
                                       .all = runs,
                                       .bytes = turn->rows / runs * turn->columns * turn->width});
    turn->resume = outlet->resume;
    turn->carry = outlet->scratch->carry;
    outlet->kernels->stream_turned(turn, ahead);
}

void tvi_outlet_finish(tvi_outlet *outlet)
{
    write_carry(outlet);
    if (outlet->stream)
        outlet->kernels->fence();
}
