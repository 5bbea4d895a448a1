// Centres lie at half-integers, so result i is at ((2i + 1) * from) / (2 * to) of the input. That
// is worked out in integers, and so is exact at any size.
#include "plan/taps.h"

#include "base/float_mode.h"
#include "common/arith.h"

#include <string.h>

size_t tvi_ties_size(const tvi_ratio *ratio)
{
    bool has_ties = ratio->method == TV_NEAREST && ratio->to <= TVI_MOST_TIES;
    return has_ties ? (size_t)ratio->to / 8 + 1 : 0;
}

// OpenCV and Pillow find each centre by adding the ratio to the one before, in doubles. Where the
// centre is exactly between two elements, the rounding of that sum decides.
void tvi_settle_ties(const tvi_ratio *ratio, uint8_t *ties)
{
    memset(ties, 0, tvi_ties_size(ratio));
    uint32_t host_mode = tvi_enter_float_mode();
    double step = (double)ratio->from / (double)ratio->to, centre = step / 2;
    for (int64_t i = 0; i < ratio->to; i++) {
        bool falls_short = centre - (double)(int64_t)centre > 0.5;
        ties[i / 8] |= (uint8_t)(falls_short << i % 8);
        centre += step;
    }
    tvi_leave_float_mode(host_mode);
}

void tvi_list_taps(const tvi_ratio *ratio, int64_t first, int64_t count, tvi_tap *taps)
{
    const bool linear = ratio->method == TV_LINEAR;
    const int64_t unit = 2 * ratio->to;
    // Linear taps start half an element earlier. A whole one is added, to stay positive.
    __extension__ __int128 position =
        (__int128)(2 * first + 1) * ratio->from + (linear ? ratio->to : 0);
    int64_t whole = (int64_t)(position / unit) - linear, rest = (int64_t)(position % unit);
    const int64_t whole_step = 2 * ratio->from / unit, rest_step = 2 * ratio->from % unit;
    uint32_t host_mode = tvi_enter_float_mode();
    for (int64_t i = first; i < first + count; i++, taps++) {
        bool inside = linear && whole >= 0 && whole < ratio->from - 1;
        bool earlier = rest == 0 && ratio->ties && (ratio->ties[i / 8] >> i % 8 & 1);
        taps->first = tvi_max(whole - earlier, 0);
        taps->weight = inside ? (double)rest / (double)unit : 0;
        rest += rest_step;
        whole += whole_step + (rest >= unit);
        rest -= rest >= unit ? unit : 0;
    }
    tvi_leave_float_mode(host_mode);
}
