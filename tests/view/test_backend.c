// Storage behind a table of C functions.
#include "support.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    SIDE = 1000,
    PIECE = 64
};

/// A square of int32 whose element (y, x) is y * SIDE + x.
typedef struct square {
    int64_t calls, elements, loans_out;
    size_t largest, budget;
    atomic_int inside, collisions;
    int32_t piece[PIECE][PIECE];
    int released;
} square;

static tv_status read_square(void *context, const tv_region *region, void *buffer, size_t size)
{
    square *s = context;
    s->collisions += s->inside++ > 0;
    sched_yield();
    int32_t *value = buffer;
    for (int64_t y = 0; y < region->size.v[0]; y++)
        for (int64_t x = 0; x < region->size.v[1]; x++)
            *value++ = (int32_t)((region->origin.v[0] + y) * SIDE + region->origin.v[1] + x);
    s->calls++;
    s->elements += tv_region_count(region);
    s->largest = size > s->largest ? size : s->largest;
    s->budget = tv_current_budget();
    s->inside--;
    return tv_check_cancelled();
}

/// Lends transposed pieces, but declines the first row of them.
static tv_status lend_square(void *context, const tv_region *region, tv_loan *loan)
{
    square *s = context;
    int64_t top = region->origin.v[0] / PIECE * PIECE, left = region->origin.v[1] / PIECE * PIECE;
    CHECK(tv_region_contains(TV_REGION((top, left), (PIECE, PIECE)), region) && s->loans_out == 0);
    if (top == 0)
        return TV_OK;
    for (int y = 0; y < PIECE; y++)
        for (int x = 0; x < PIECE; x++)
            s->piece[x][y] = (int32_t)((top + y) * SIDE + left + x);
    *loan = (tv_loan){
        .buffer = s->piece,
        .size = sizeof s->piece,
        .strides = TV_EXTENTS_INIT(4, INT64_C(4) * PIECE),
        .offset = 4 * (size_t)(region->origin.v[0] - top + (region->origin.v[1] - left) * PIECE)};
    s->loans_out++;
    s->calls++;
    return TV_OK;
}

static void take_back(void *context, const tv_loan *loan)
{
    ((square *)context)->loans_out -= loan->buffer != NULL;
}

static void release_square(void *context)
{
    ((square *)context)->released++;
}

static const tv_storage_ops READING = {.read = read_square, .release = release_square};

static void check_turned_window(tv_view *view, const tv_copy_options *options)
{
    TV_AUTO tv_view *window = tv_subtensor(view, TV_REGION((10, 100), (700, 500)), 0);
    TV_AUTO tv_view *flipped = tv_flip(window, 1);
    TV_AUTO tv_view *turned = tv_permute(flipped, TV_EXTENTS(1, 0));
    TV_AUTO tv_view *out = tv_empty(TV_F64, TV_EXTENTS(500, 700), NULL);
    OK(tv_copy(out, turned, options));
    tv_accessor a;
    OK(tv_accessor_open(&a, out, TV_CAN_READ));
    for (int x = 0; x < 500; x++)
        for (int y = 0; y < 700; y++)
            CHECK(TV_AT(double, &a, x, y) == (10 + y) * SIDE + 599 - x);
    tv_accessor_close(&a);
}

TEST(a_storage_that_only_reads_is_asked_once_for_each_element_within_the_budget)
{
    square s = {};
    tv_view *view = tv_from_storage(&READING, &s, TV_I32, TV_EXTENTS(SIDE, SIDE), NULL);
    CHECK(tv_capabilities(view) == TV_CAN_READ);
    check_turned_window(view, &(tv_copy_options){.budget = 100000});
    CHECK(s.elements == INT64_C(700) * 500 && s.largest <= 100000 && s.budget == 100000 &&
          s.calls < 100);
    tv_release(view);
    CHECK(s.released == 1);
}

TEST(wide_gaps_are_not_read)
{
    square s = {};
    TV_AUTO tv_view *view = tv_from_storage(&READING, &s, TV_I32, TV_EXTENTS(SIDE, SIDE), NULL);
    TV_AUTO tv_view *rows = tv_slice(view, 0, 0, TV_END, 100);
    static int32_t values[10][SIDE];
    OK(tv_read(rows, NULL, values, sizeof values));
    CHECK(s.elements == INT64_C(10) * SIDE && values[9][5] == 900005);
}

TEST(each_piece_is_lent_once_or_else_read)
{
    square s = {};
    tv_storage_ops ops = {.read = read_square, .lend = lend_square, .give_back = take_back};
    TV_AUTO tv_view *view =
        tv_from_storage(&ops, &s, TV_I32, TV_EXTENTS(SIDE, SIDE),
                        &(tv_storage_options){.piece = TV_EXTENTS(PIECE, PIECE)});
    check_turned_window(view, NULL);
    CHECK(s.calls == INT64_C(12) * 9 && s.elements == INT64_C(54) * 500 && s.loans_out == 0);
}

static void *read_often(void *view)
{
    int32_t value;
    for (int i = 0; i < 300; i++)
        TV_GET(view, TV_EXTENTS(i, i), &value);
    return NULL;
}

TEST(threads_take_turns)
{
    square s = {};
    pthread_t readers[4];
    TV_AUTO tv_view *view = tv_from_storage(&READING, &s, TV_I32, TV_EXTENTS(SIDE, SIDE), NULL);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&readers[i], NULL, read_often, view) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(readers[i], NULL);
    CHECK(s.calls == 1200 && s.collisions == 0);
}

static tv_status fail_to_read(void *message, const tv_region *region, void *buffer, size_t size)
{
    (void)region, (void)buffer, (void)size;
    return message ? tv_fail(TV_ERR_OVERFLOW, "%s", (char *)message) : TV_ERR_IO;
}

static tv_status lend_too_little(void *context, const tv_region *region, tv_loan *loan)
{
    (void)region;
    *loan = (tv_loan){.buffer = context, .size = 3, .strides = TV_EXTENTS_INIT(1)};
    return TV_OK;
}

TEST(a_storages_failure_reaches_the_caller)
{
    char message[] = "the tape snapped", bytes[4];
    tv_storage_options options = {.name = "tape"};
    TV_AUTO tv_view *loud = tv_from_storage(&(tv_storage_ops){.read = fail_to_read}, message, TV_U8,
                                            TV_EXTENTS(4), &options);
    TV_AUTO tv_view *mute = tv_from_storage(&(tv_storage_ops){.read = fail_to_read}, NULL, TV_U8,
                                            TV_EXTENTS(4), &options);
    TV_AUTO tv_view *liar = tv_from_storage(&(tv_storage_ops){.lend = lend_too_little}, message,
                                            TV_U8, TV_EXTENTS(4), &options);
    FAILS(tv_read(loud, NULL, bytes, 4), TV_ERR_OVERFLOW, "the tape snapped");
    FAILS(tv_read(mute, NULL, bytes, 4), TV_ERR_IO, "tape failed");
    FAILS(tv_read(liar, NULL, bytes, 4), TV_ERR_ARGUMENT, "tape made an unsound loan");
}

RUN_TESTS(CASE(a_storage_that_only_reads_is_asked_once_for_each_element_within_the_budget),
          CASE(wide_gaps_are_not_read), CASE(each_piece_is_lent_once_or_else_read),
          CASE(threads_take_turns), CASE(a_storages_failure_reaches_the_caller))
