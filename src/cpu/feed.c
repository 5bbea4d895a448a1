// Where a long run of elements has one scale, or scales that lie side by side for its elements or
// its blocks, a kernel reads the tables themselves. Otherwise the scales are spread into a buffer:
// once if they repeat, as an image's channels do, and else for each chunk.
#include "cpu/feed.h"

#include "common/arith.h"
#include "cpu/tuning.h"

#include <string.h>

static const double ZEROS[TVI_WIDEST_VECTOR];

void tvi_repeat(uint8_t *buffer, int64_t period, int64_t size)
{
    for (; period < size; period *= 2)
        memcpy(buffer + period, buffer, (size_t)tvi_min(period, size - period));
}

static int64_t width_of(const tvi_step *step)
{
    return step->to == TV_F64 ? 8 : 4;
}

void tvi_factors_at(const tvi_step *step, int64_t place, tvi_factors *factors)
{
    factors->scales = (const uint8_t *)step->scales + place * width_of(step);
    factors->offsets = step->offsets ? (const uint8_t *)step->offsets + place * width_of(step)
                                     : (const void *)ZEROS;
    factors->offset_mask = step->offsets ? -1 : 0;
    factors->spacing = TVI_ONE_FOR_ALL;
    factors->shift = 0;
    factors->phase = 0;
}

void tvi_feed_init(tvi_feed *feed, const tvi_step *step, const tvi_kernels *kernels)
{
    feed->step = step;
    feed->kernels = kernels;
    feed->width = width_of(step);
    feed->kept = false;
}

static void chart(tvi_course *course, const tvi_step *step, int64_t index, const tvi_axis *axes,
                  int rank)
{
    int64_t count = 0;
    course->first = tvi_step_place(step, index);
    course->rank = 0;
    for (const tvi_axis *axis = axes; axis < axes + rank; axis++) {
        if (axis->size == 1)
            continue;
        int64_t stride = tvi_step_place(step, index + axis->index) - course->first;
        if (count > 0 && stride == course->axes[count - 1].stride * course->axes[count - 1].size) {
            course->axes[count - 1].size *= axis->size;
        } else {
            course->axes[count].size = axis->size;
            course->axes[count++].stride = stride;
        }
        if (stride != 0)
            course->rank = count;
    }
}

void tvi_feed_start(tvi_feed *feed, int64_t index, const tvi_axis *axes, int rank)
{
    tvi_course course;
    chart(&course, feed->step, index, axes, rank);
    size_t size = offsetof(tvi_course, axes) + (size_t)course.rank * sizeof course.axes[0];
    if (feed->kept && memcmp(&course, &feed->course, size) == 0)
        return;
    feed->kept = false;
    feed->course.first = course.first;
    feed->course.rank = course.rank;
    feed->period = 1;
    for (int i = 0; i < course.rank; i++) {
        feed->course.axes[i] = course.axes[i];
        feed->period *= course.axes[i].size;
    }
}

static void locate(tvi_feed *feed, int64_t at)
{
    const tvi_course *course = &feed->course;
    feed->place = course->first;
    feed->runs = 1;
    for (int i = 0; i < course->rank; i++) {
        int64_t size = course->axes[i].size, index = at;
        if (at < size) {
            at = 0;
        } else {
            index %= size;
            at /= size;
        }
        feed->place += index * course->axes[i].stride;
        if (i == 0)
            feed->left = size - index;
        else if (i == 1 && feed->left == course->axes[0].size)
            feed->runs = size - index;
        if (i == 1)
            feed->reach = feed->left + (size - 1 - index) * course->axes[0].size;
    }
}

/// True if kernels can read the tables themselves, for the length of the first axis.
static bool has_runs(const tvi_feed *feed)
{
    const tvi_course *course = &feed->course;
    return (course->axes[0].stride == 0 || course->axes[0].stride == 1) &&
           course->axes[0].size >= feed->kernels->vector;
}

/// The floats in a vector.
static int64_t words_of(const tvi_feed *feed)
{
    return feed->kernels->vector / 4;
}

/// True if they can read them for the first two axes: a row of blocks, each with its scale.
static bool has_blocks(const tvi_feed *feed)
{
    const tvi_course *course = &feed->course;
    const int64_t block = course->axes[0].size;
    return feed->step->op == TVI_DEQUANTIZE && course->rank > 1 && course->axes[0].stride == 0 &&
           course->axes[1].stride == 1 && (block & (block - 1)) == 0 && block >= words_of(feed) &&
           block < TVI_LEAST_TRANSLATED && block * course->axes[1].size >= TVI_CHUNK;
}

/// The same for a feed that has been located.
static bool is_among_blocks(const tvi_feed *feed)
{
    return has_blocks(feed) && feed->left % words_of(feed) == 0;
}

int64_t tvi_feed_seek(tvi_feed *feed, int64_t at, int64_t wanted)
{
    if (feed->course.rank == 0)
        return INT64_MAX;
    feed->at = at;
    if (!has_runs(feed) && !has_blocks(feed))
        return TVI_CHUNK;
    locate(feed, at);
    if (is_among_blocks(feed))
        return tvi_max(tvi_min(feed->reach, wanted) & -words_of(feed), TVI_CACHE_LINE);
    if (!has_runs(feed) || (feed->left < wanted && feed->course.axes[0].size < TVI_LONG_SCALED_RUN))
        return TVI_CHUNK;
    return tvi_max(feed->left, TVI_CACHE_LINE);
}

int64_t tvi_feed_steady(const tvi_feed *feed)
{
    if (feed->course.rank == 0)
        return INT64_MAX;
    return has_runs(feed) && feed->course.axes[0].stride == 0 ? feed->left : 0;
}

/// Fills the buffers with the factors of `count` elements from `at` on, and repeats those up to
/// `repeated`.
static void spread(tvi_feed *feed, int64_t at, int64_t count, int64_t repeated)
{
    const tvi_course *course = &feed->course;
    const uint8_t *tables[] = {feed->step->scales, feed->step->offsets};
    const int64_t width = feed->width;
    for (int64_t done = 0; done < count;) {
        locate(feed, at + done);
        int64_t length = tvi_min(feed->left, count - done);
        int64_t runs = feed->runs > 1 ? tvi_min(feed->runs, (count - done) / length) : 1;
        for (int i = 0; i < 2 && tables[i]; i++)
            feed->kernels->spread(feed->buffers[i] + done * width, tables[i] + feed->place * width,
                                  length, course->axes[0].stride, runs,
                                  runs > 1 ? course->axes[1].stride : 0, width);
        done += runs * length;
    }
    for (int i = 0; i < 2 && tables[i]; i++)
        tvi_repeat(feed->buffers[i], count * width, repeated * width);
}

void tvi_feed_take(tvi_feed *feed, int64_t count, tvi_factors *factors)
{
    const tvi_course *course = &feed->course;
    bool is_short = count < feed->kernels->vector;
    if (course->rank == 0) {
        tvi_factors_at(feed->step, course->first, factors);
        return;
    }
    if (has_runs(feed) && count <= feed->left && !(is_short && course->axes[0].stride != 0)) {
        tvi_factors_at(feed->step, feed->place, factors);
        factors->spacing = course->axes[0].stride != 0 ? TVI_ONE_FOR_EACH : TVI_ONE_FOR_ALL;
        return;
    }
    if (is_among_blocks(feed) && count <= feed->reach && count % words_of(feed) == 0 && !is_short) {
        tvi_factors_at(feed->step, feed->place, factors);
        factors->spacing = TVI_ONE_FOR_A_BLOCK;
        factors->shift = __builtin_ctzll((uint64_t)course->axes[0].size);
        factors->phase = course->axes[0].size - feed->left;
        return;
    }

    int64_t skipped = 0;
    if (feed->period <= TVI_CHUNK && !is_short) {
        if (!feed->kept)
            spread(feed, 0, feed->period, feed->period + TVI_CHUNK);
        feed->kept = true;
        skipped = feed->at % feed->period * feed->width;
    } else {
        feed->kept = false;
        spread(feed, feed->at, count, feed->kernels->vector);
    }
    tvi_factors_at(feed->step, 0, factors);
    factors->spacing = TVI_ONE_FOR_EACH;
    factors->scales = feed->buffers[0] + skipped;
    if (feed->step->offsets)
        factors->offsets = feed->buffers[1] + skipped;
}
