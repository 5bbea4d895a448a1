// Random layouts through every mover of every tier, cached and streamed, against one element at a
// time. Buffers touch guard pages, and every byte of the destination is compared.
#include "common/arith.h"
#include "cpu/program.h"
#include "cpu/tiers.h"
#include "support.h"

#include <stdlib.h>

static void random_shape(tv_extents *shape)
{
    static const int64_t SHORT[] = {1, 2, 2, 3, 3, 4, 4, 5, 8, 9, 16, 17};
    int64_t room = INT64_C(1) << (7 + random_below(11));
    shape->rank = 1 + (int)random_below(random_below(8) ? 4 : 9);
    for (int i = 0; i < shape->rank; i++) {
        int64_t most = i == shape->rank - 1 ? room : tvi_min(room, INT64_C(8) << random_below(8));
        int64_t size = random_below(3) == 0 ? SHORT[random_below(12)]
                       : random_below(2)    ? most
                                            : 1 + random_below(most);
        shape->v[i] = tvi_min(size, room);
        room /= shape->v[i];
        int other = (int)random_below(i + 1);
        size = shape->v[other];
        shape->v[other] = shape->v[i];
        shape->v[i] = size;
    }
}

/// The elements start at the buffer's first byte.
static void random_layout(tvi_layout *layout, tv_dtype dtype, const tv_extents *shape,
                          bool is_source)
{
    int order[TV_MAX_RANK] = {};
    bool permuted = random_below(is_source ? 4 : 2) > 0,
         plain = random_below(is_source ? 3 : 2) == 0;
    for (int i = 0; i < shape->rank; i++) {
        int other = permuted ? (int)random_below(i + 1) : i;
        order[i] = order[other];
        order[other] = i;
    }
    tvi_layout_packed(layout, dtype, shape);
    int64_t stride = tvi_types[dtype].bits;
    for (int i = shape->rank - 1; i >= 0; i--) {
        int64_t oddity = plain ? -1 : random_below(12);
        stride = oddity == 0   ? stride * (2 + random_below(3))
                 : oddity == 1 ? stride + 8 * random_below(9)
                               : stride;
        bool repeats = is_source && oddity == 2;
        layout->strides[order[i]] = repeats ? 0 : oddity == 3 || oddity == 4 ? -stride : stride;
        stride *= repeats ? 1 : shape->v[order[i]];
    }
    layout->offset = -8 * tvi_layout_span(layout).begin;
}

/// Unsigned integers saturate; anything else has the same type on both sides.
static void copy_element(uint8_t *dst, size_t dst_size, const uint8_t *src, size_t src_size)
{
    uint64_t value[2] = {}, highest = dst_size < 8 ? (UINT64_C(1) << 8 * dst_size) - 1 : UINT64_MAX;
    memcpy(value, src, src_size);
    value[0] = value[0] < highest ? value[0] : highest;
    memcpy(dst, value, dst_size);
}

static void copy_plainly(uint8_t *dst, const tvi_layout *to, const uint8_t *src,
                         const tvi_layout *from, int axis)
{
    if (axis == to->shape.rank)
        copy_element(dst, tv_dtype_size(to->dtype), src, tv_dtype_size(from->dtype));
    for (int64_t i = 0; axis < to->shape.rank && i < to->shape.v[axis]; i++)
        copy_plainly(dst + i * to->strides[axis] / 8, to, src + i * from->strides[axis] / 8, from,
                     axis + 1);
}

/// The paths that were taken, by mover, then streamed or not, then converted or not.
typedef struct coverage {
    int paths[TVI_GATHER + 1][2][2];
    int staged, crowded, direct;
    int sifted[2]; ///< straight, or on the way to a transpose
} coverage;

static size_t span_of(const tvi_layout *layout)
{
    return (size_t)tvi_layout_span(layout).end;
}

static void check_copy(const tvi_layout *to, const tvi_layout *from, const tvi_kernels *kernels,
                       coverage *seen)
{
    const tv_dtype source = from->dtype, result = to->dtype;
    guarded src = guarded_new(span_of(from), random_below(2));
    guarded dst = guarded_new(span_of(to), random_below(2));
    guarded expected = guarded_new(dst.size, false);
    memcpy(expected.bytes, dst.bytes, dst.size);
    copy_plainly(expected.bytes + to->offset / 8, to, src.bytes + from->offset / 8, from, 0);

    tvi_chain chain = {.next = NULL};
    tvi_plan plan;
    tvi_program program;
    OK(tvi_step_init(&chain.step, source, result, TV_ROUND_DEFAULT, TV_OVERFLOW_DEFAULT));
    tvi_plan_init(&plan, to, from, &chain, NULL);
    tvi_program_init(&program, &plan, &(tvi_target){kernels, random_below(2) ? 0 : 1024 * TVI_MIB});
    OK(tvi_program_run(&program, &plan, dst.bytes, src.bytes, &(tvi_control){}));
    if (memcmp(dst.bytes, expected.bytes, dst.size) != 0) {
        char chars[1024];
        tvi_text text = tvi_text_start(chars, sizeof chars);
        tvi_program_describe(&program, &plan, &text);
        fail_at(__FILE__, __LINE__, "wrong bytes from: %s", chars);
    }
    if (program.way == TVI_TILED) {
        seen->paths[program.schedule.mover][program.schedule.stream][source != result]++;
        seen->staged += program.schedule.staged;
        seen->direct += program.schedule.direct;
        seen->crowded += program.schedule.crowded;
        seen->sifted[program.schedule.staged] += program.schedule.sifting != NULL;
    }
    guarded_free(&src);
    guarded_free(&dst);
    guarded_free(&expected);
}

static void check_one(const tvi_kernels *kernels, coverage *seen)
{
    static const tv_dtype TYPES[] = {TV_U8, TV_U8, TV_U16, TV_U32, TV_U64, TV_C128};
    tv_dtype source = TYPES[random_below(6)];
    tv_dtype result = source == TV_C128 || random_below(3) ? source : TYPES[random_below(5)];
    tv_extents shape;
    tvi_layout to, from;
    random_shape(&shape);
    random_layout(&from, source, &shape, true);
    random_layout(&to, result, &shape, false);
    check_copy(&to, &from, kernels, seen);
}

static bool has_all_paths(const coverage *seen, const tvi_kernels *kernels)
{
    for (int mover = 0; mover <= TVI_GATHER; mover++)
        for (int path = 0; path < 4; path++)
            if (seen->paths[mover][path / 2][path % 2] == 0 &&
                (mover != TVI_SHUFFLE || kernels->table > 0))
                return false;
    return seen->staged > 0 && seen->crowded > 0 &&
           ((seen->sifted[0] > 0 && seen->sifted[1] > 0) || !kernels->sift);
}

TEST(every_mover_writes_its_elements_and_touches_nothing_else)
{
    const char *setting = getenv("TENVIEW_TEST_ROUNDS");
    long rounds = setting ? strtol(setting, NULL, 10) : 6000;
    OK(tv_set_threads(3));
    const tvi_kernels *kernels;
    for (int tier = 0; (kernels = tvi_tier_at(tier)); tier++) {
        coverage seen = {};
        // Some paths are rare, so the drawing goes on until each has been met.
        for (long round = 0; round < rounds || !has_all_paths(&seen, kernels); round++) {
            CHECK(round < 10 * rounds);
            check_one(kernels, &seen);
        }
    }
}

TEST(rows_of_whole_lines_are_streamed_directly_wherever_they_start)
{
    static const tv_dtype TYPES[] = {TV_U32, TV_U64, TV_C128};
    OK(tv_set_threads(3));
    const tvi_kernels *kernels;
    for (int tier = 0; (kernels = tvi_tier_at(tier)); tier++) {
        coverage seen = {};
        for (int round = 0; round < 400; round++) {
            tv_dtype dtype = TYPES[round % 3];
            const int64_t bits = tv_dtype_bits(dtype), line = 8 * TVI_CACHE_LINE;
            int64_t row = line * (1 + random_below(30)), rows = 1 + random_below(600);
            int64_t cut = round % 4 == 0 ? random_below(line / bits) : 0;
            tvi_layout to, from;
            tvi_layout_packed(&to, dtype,
                              &(tv_extents){3, {1 + random_below(3), rows, row / bits - cut}});
            tvi_layout_packed(&from, round % 6 == 0 ? TV_U64 : dtype, &to.shape);
            from.strides[1] = from.strides[2];
            from.strides[2] *= rows;
            to.strides[1] = row + line * random_below(2);
            to.strides[0] = rows * to.strides[1] + bits * random_below(2);
            to.offset = random_below(8) ? bits * random_below(16) : 8 * random_below(64);
            check_copy(&to, &from, kernels, &seen);
        }
        CHECK(seen.direct > 50);
    }
}

TEST(cells_that_widen_past_a_cache_line_go_into_rows_with_gaps)
{
    for (int64_t cell = 2; cell <= 16; cell *= 2) {
        tvi_layout to, from;
        tvi_layout_packed(&to, TV_U64, &(tv_extents){3, {40, 40, cell}});
        tvi_layout_packed(&from, TV_U8, &to.shape);
        to.strides[0] += 64;
        from.strides[1] = from.strides[0];
        from.strides[0] = 8 * cell;
        check_copy(&to, &from, tvi_tier_at(0), &(coverage){});
    }
}

RUN_TESTS(CASE(every_mover_writes_its_elements_and_touches_nothing_else),
          CASE(rows_of_whole_lines_are_streamed_directly_wherever_they_start),
          CASE(cells_that_widen_past_a_cache_line_go_into_rows_with_gaps))
