// Random loads and stores: every type, on awkward layouts, through every kind of sampler. The
// reference moves one element at a time, and whole buffers are compared, gaps and margins too.
#include "rig.h"

#include <stdlib.h>

enum {
    RANK = 4,
    ITEMS = 12,
    HEIGHT = 3,
    WIDTH = 16,
    TRIALS_IN_A_KERNEL = 12
};

typedef struct trial {
    int height, width;
    operand tensor, tiles, places; ///< a tile and its coordinates for each item
    tv_tensor_options options;
    tv_extents order, merge;
    tv_sampler_options sampler;
    int heights[RANK], widths[RANK]; ///< of each coordinate
    int factor;                      ///< the kernel multiplies the last coordinate by this
    tv_scalar fill;
    int items;
    bool storing;
    uint8_t *expected;
} trial;

static bool chance(int one_in)
{
    return random_below(one_in) == 0;
}

static tv_extents some_order(int rank, bool shuffled)
{
    tv_extents order = {.rank = rank};
    for (int i = 0; i < rank; i++) {
        int64_t j = shuffled ? random_below(i + 1) : i;
        order.v[i] = order.v[j];
        order.v[j] = i;
    }
    return order;
}

static void make_tensor(trial *t, tv_dtype dtype)
{
    tv_tensor_layout *layout = &t->tensor.layout;
    const int rank = 1 + (int)random_below(RANK), bits = tv_dtype_bits(dtype);
    const bool aligned = chance(3);
    const int64_t grain = aligned ? 128 : bits == 4 ? 4 << random_below(2) : chance(3) ? 8 : bits;
    const tv_extents order = some_order(rank, !aligned && chance(3));
    *layout = (tv_tensor_layout){dtype,
                                 {.rank = rank},
                                 {.rank = rank},
                                 grain * (1 + random_below(5)),
                                 chance(4) ? TV_BIG_ENDIAN : TV_NATIVE_ENDIAN};
    int64_t stride = !aligned && chance(6) ? bits + grain : bits, end = layout->offset;
    for (int i = rank - 1; i >= 0; i--) {
        const int64_t axis = order.v[i];
        const int64_t size = axis == rank - 1 ? 17 + random_below(24) : 1 + random_below(6);
        const bool flipped = chance(5) && !(aligned && axis == rank - 1);
        layout->shape.v[axis] = size;
        layout->strides.v[axis] = !t->storing && chance(10) ? 0 : flipped ? -stride : stride;
        layout->offset += flipped ? stride * (size - 1) : 0;
        stride = (stride * size + grain - 1) / grain * grain + grain * random_below(2);
    }
    t->tensor.size = (size_t)(end + stride) / 32 * 4 + 20;
    t->tensor.bytes = malloc(t->tensor.size);
    random_bytes(t->tensor.bytes, t->tensor.size);
    t->options =
        (tv_tensor_options){(tv_axis_set)random_below(16), (tv_axis_set)random_below(16), chance(3),
                            !aligned && chance(8), .alignment_bits = aligned ? 128 : 0};
}

static void make_sampler(trial *t)
{
    static const int WIDTHS[] = {1, 2, 3, 4, 4, 8, 8, 16};
    const int rank = t->tensor.layout.shape.rank;
    t->order = some_order(rank, chance(6));
    for (int i = 0; i < rank; i++)
        t->merge.v[i > 0 && chance(5) ? t->merge.rank - 1 : t->merge.rank++]++;
    t->sampler = (tv_sampler_options){&t->order, &t->merge, chance(4) ? 2 : 0,
                                      .column_step = chance(6) ? 2 : 1};
    t->width = WIDTHS[random_below(LENGTH(WIDTHS))];
    t->height = t->merge.rank > 1 ? 1 + (int)random_below(HEIGHT) : 1;
    t->factor = chance(4) ? 1 : t->width;
    const bool indirect = chance(4), gathers = t->width <= 4 && chance(4);
    for (int k = 0; k < t->merge.rank; k++) {
        tv_edge edge = (tv_edge)(TV_EDGE_NONE + random_below(4));
        t->sampler.edges[k] = edge == TV_EDGE_CLAMP && t->storing ? TV_EDGE_SKIP : edge;
        t->heights[k] = indirect && chance(2) ? t->height : 1;
        t->widths[k] = gathers && chance(2) ? t->width : 1;
    }
    t->fill.dtype = t->tensor.layout.dtype;
    if (chance(2))
        random_bytes(t->fill.bytes, sizeof t->fill.bytes);
}

static int64_t size_of(const trial *t, int k, int *first)
{
    int64_t size = 1;
    *first = 0;
    for (int i = 0; i < k; i++)
        *first += (int)t->merge.v[i];
    for (int i = 0; i < t->merge.v[k]; i++)
        size *= t->tensor.layout.shape.v[t->order.v[*first + i]];
    return size;
}

static int32_t *place_of(const trial *t, int item, int k, int y, int x)
{
    return (int32_t *)t->places.bytes + ((item * RANK + k) * HEIGHT + y) * WIDTH + x;
}

static bool any_above_1(const int *sizes)
{
    return sizes[0] > 1 || sizes[1] > 1 || sizes[2] > 1 || sizes[3] > 1;
}

enum {
    SKIPPED = -1,
    FORBIDDEN = -2
};

/// The bit at which element (y, x) of an item's tile lies, by the words of writer.h.
static int64_t locate(const trial *t, int item, int y, int x)
{
    const tv_tensor_layout *layout = &t->tensor.layout;
    const int last = t->merge.rank - 1;
    int64_t bit = layout->offset;
    bool skipped = false;
    for (int k = 0, first; k <= last; k++) {
        const int64_t size = size_of(t, k, &first);
        int64_t index = *place_of(t, item, k, y % t->heights[k], x % t->widths[k]), length = 1;
        if (k == last)
            index *= t->factor;
        if (k == last && !any_above_1(t->widths)) {
            index += x * t->sampler.column_step;
            length = t->width * t->sampler.column_step;
        } else if (k == last - 1 && !any_above_1(t->heights)) {
            index += y * (t->sampler.row_step ? 2 : 1);
            length = t->height * (t->sampler.row_step ? 2 : 1);
        }
        const tv_edge edge = t->sampler.edges[k];
        if (edge == TV_EDGE_PARTIAL_FIRST)
            index -= (size + length - 1) / length * length - size;
        if ((index < 0 || index >= size) && edge == TV_EDGE_NONE)
            return FORBIDDEN;
        skipped |= (index < 0 || index >= size) && edge != TV_EDGE_CLAMP;
        index = index < 0 ? 0 : index >= size ? size - 1 : index;
        for (int i = (int)t->merge.v[k] - 1; i >= 0; i--) {
            const int64_t axis = t->order.v[first + i];
            bit += index % layout->shape.v[axis] * layout->strides.v[axis];
            index /= layout->shape.v[axis];
        }
    }
    return skipped ? SKIPPED : bit;
}

static void move(const tv_tensor_layout *layout, bool swap, uint8_t *to, int64_t to_bit,
                 const uint8_t *from, int64_t from_bit)
{
    const int size = tv_dtype_bits(layout->dtype) / 8;
    const int part = tv_dtype_kind(layout->dtype) == TV_KIND_COMPLEX ? size / 2 : size;
    for (int i = 0; i < size; i++)
        to[to_bit / 8 + i] = from[from_bit / 8 + (swap ? i ^ (part - 1) : i)];
    if (size == 0)
        to[to_bit / 8] = (uint8_t)((to[to_bit / 8] & 0xf0 >> to_bit % 8) |
                                   (from[from_bit / 8] >> from_bit % 8 & 15) << to_bit % 8);
}

/// Draws the coordinates of the next item, and returns whether it keeps the rules: it stays inside
/// where there is no edge, and stores nothing that is stored already.
static bool draw_item(trial *t, int64_t *taken)
{
    for (int k = 0, first; k < t->merge.rank; k++) {
        const int64_t reach = size_of(t, k, &first) / (k == t->merge.rank - 1 ? t->factor : 1);
        for (int i = 0; i < HEIGHT * WIDTH; i++)
            *place_of(t, t->items, k, 0, i) = (int32_t)(chance(8) ? -1 : random_below(reach + 1));
    }
    const int count = t->height * t->width;
    for (int i = 0, n = t->items * count; i < count; i++, n++) {
        taken[n] = locate(t, t->items, i / t->width, i % t->width);
        if (taken[n] == FORBIDDEN)
            return false;
        for (int j = 0; t->storing && taken[n] != SKIPPED && j < n; j++)
            if (taken[j] == taken[n])
                return false;
    }
    return true;
}

static void make_trial(trial *t, tv_dtype dtype, bool storing)
{
    *t = (trial){.storing = storing};
    make_tensor(t, dtype);
    make_sampler(t);
    t->tiles = random_operand(dtype, TV_EXTENTS(ITEMS, t->height, t->width));
    t->places = random_operand(TV_I32, TV_EXTENTS(ITEMS, RANK, HEIGHT, WIDTH));
    int64_t bits[ITEMS * HEIGHT * WIDTH] = {};
    for (int attempt = 0; attempt < 200 && t->items < ITEMS; attempt++)
        t->items += draw_item(t, bits);

    const operand *target = storing ? &t->tensor : &t->tiles;
    const tv_tensor_layout *layout = &t->tensor.layout;
    const bool swap = layout->byte_order == TV_BIG_ENDIAN;
    t->expected = memcpy(malloc(target->size), target->bytes, target->size);
    for (int i = 0; i < t->items * t->height * t->width; i++) {
        const int64_t in_tile = i * tv_dtype_bits(dtype);
        if (storing && bits[i] != SKIPPED)
            move(layout, swap, t->expected, bits[i], t->tiles.bytes, in_tile);
        else if (!storing && bits[i] != SKIPPED)
            move(layout, swap, t->expected, in_tile, t->tensor.bytes, bits[i]);
        else if (!storing)
            move(layout, false, t->expected, in_tile, t->fill.bytes, 0);
    }
}

static void write_trial(tv_writer *w, trial *t)
{
    t->sampler.fill = t->fill.bytes[0] || t->fill.bytes[1] ? tv_k_scalar(w, t->fill) : NULL;
    tv_tensor *tensor =
        tv_k_sampler(tv_k_tensor(w, "tensor", &t->tensor.layout, &t->options), &t->sampler);
    tv_tensor *tiles = fixed_tensor(w, "tiles", &t->tiles),
              *places = fixed_tensor(w, "places", &t->places);
    tv_tile *item = tv_k_global_id(w, -1), *zero = tv_k_int(w, 0);
    tv_k_if(w, tv_k_less(item, tv_k_int(w, t->items)));
    tv_tiles at = {.count = t->merge.rank};
    for (int k = 0; k < at.count; k++)
        at.v[k] = tv_k_load(places, TV_TILES(item, tv_k_int(w, k), zero, zero), t->heights[k],
                            t->widths[k]);
    at.v[at.count - 1] = tv_k_mul(at.v[at.count - 1], tv_k_int(w, t->factor));
    const tv_tiles *own = TV_TILES(item, zero, zero);
    tv_k_store(t->storing ? tensor : tiles, t->storing ? &at : own,
               tv_k_load(t->storing ? tiles : tensor, t->storing ? own : &at, t->height, t->width));
    tv_k_end(w);
}

static void check_trials(int kernels, tv_dtype (*type_of)(int trial))
{
    int items = 0;
    for (int n = 0; n < kernels * TRIALS_IN_A_KERNEL; n += TRIALS_IN_A_KERNEL) {
        static trial trials[TRIALS_IN_A_KERNEL];
        operand operands[TRIALS_IN_A_KERNEL][3];
        tv_writer *w = tv_writer_new("access", &(tv_writer_options){.wide_indices = chance(4)});
        for (int i = 0; i < TRIALS_IN_A_KERNEL; i++) {
            trial *t = &trials[i];
            make_trial(t, type_of((n + i) / 2), i % 2);
            write_trial(w, t);
            memcpy(operands[i], (operand[]){t->tensor, t->tiles, t->places}, sizeof operands[i]);
            items += t->items;
        }
        run(w, TV_EXTENTS(ITEMS), (const operand *)operands, 3 * TRIALS_IN_A_KERNEL);
        for (int i = 0; i < TRIALS_IN_A_KERNEL; i++) {
            const operand *target = &operands[i][!trials[i].storing];
            if (memcmp(target->bytes, trials[i].expected, target->size) != 0)
                fail_at(__FILE__, __LINE__, "trial %d, on %s", n + i,
                        tv_dtype_name(target->layout.dtype));
            for (int k = 0; k < 3; k++)
                free(operands[i][k].bytes);
            free(trials[i].expected);
        }
    }
    CHECK(items > kernels * TRIALS_IN_A_KERNEL * ITEMS / 2);
}

static tv_dtype each_type(int n)
{
    return (tv_dtype)(1 + n % (TV_DTYPE_END - 1));
}

TEST(every_type_is_loaded_and_stored_on_any_layout)
{
    check_trials(by_effort(8, 4, 60), each_type);
}

static tv_dtype half_bytes(int n)
{
    static const tv_dtype TYPES[] = {TV_I4, TV_U4, TV_F4_E2M1FN};
    return TYPES[n % 3];
}

TEST(half_bytes_leave_their_neighbours_alone)
{
    check_trials(by_effort(4, 1, 20), half_bytes);
}

/// A tile of 4 elements, down or across a line of 1, 2, 3, 4, 5, at one coordinate for each item.
typedef struct line_trial {
    tv_dtype coordinate;
    bool wide;
    int step;
    tv_edge edge;
    bool across, storing;
} line_trial;

enum {
    LINE = 5,
    TILE = 4,
    LONGEST_STEP = INT32_MAX / TV_MAX_TILE_HEIGHT
};

// clang-format off
static const int64_t FAR_PLACES[] = {
    INT64_MIN, INT64_MIN + 1, -(INT64_C(1) << 40), INT32_MIN, INT32_MIN + 1, -3 * LONGEST_STEP, -2,
    0, 3, 2 * LONGEST_STEP - 3, INT32_MAX - 2 * LONGEST_STEP, INT32_MAX - 2, INT32_MAX,
    UINT32_MAX, INT64_C(1) << 40, INT64_MAX - 1, INT64_MAX};
// clang-format on

/// Each item has a line and a tile of its own. `at` has their coordinates.
static void run_line_trial(const line_trial *t, tv_view *lines, tv_view *tiles, tv_view *at)
{
    tv_writer *w = tv_writer_new("far", &(tv_writer_options){.wide_indices = t->wide});
    tv_sampler_options options = {.order = t->across ? TV_EXTENTS(0, 2, 1) : NULL,
                                  .row_step = t->step,
                                  .column_step = t->step};
    options.edges[1 + t->across] = t->edge;
    tv_tensor *line = tv_k_sampler(tv_k_tensor_like(w, "lines", lines, NULL), &options);
    tv_tensor *out = tv_k_tensor_like(w, "tiles", tiles, NULL);
    tv_tile *item = tv_k_global_id(w, -1), *zero = tv_k_int(w, 0);
    tv_tile *place = tv_k_load(tv_k_tensor_like(w, "at", at, NULL), TV_TILES(item), 1, 1);
    const tv_tiles *where = TV_TILES(item, t->across ? zero : place, t->across ? place : zero);
    const int height = t->across ? 1 : TILE, width = TILE / height;
    if (t->storing)
        tv_k_store(line, where, tv_k_zeros(w, TV_I32, height, width));
    else
        tv_k_store(out, TV_TILES(item, zero),
                   tv_k_reshape(tv_k_load(line, where, height, width), 1, TILE));
    RUN(w, TV_EXTENTS(tv_count(at)), operand_of(lines), operand_of(tiles), operand_of(at));
}

static void check_line_trial(const line_trial *t)
{
    enum {
        COUNT = LENGTH(FAR_PLACES)
    };
    int32_t lines[COUNT][LINE], tiles[COUNT][TILE] = {};
    for (int i = 0; i < COUNT * LINE; i++)
        lines[i / LINE][i % LINE] = 1 + i % LINE;
    TV_AUTO tv_view *line_view =
        tv_wrap(lines, sizeof lines, TV_I32, TV_EXTENTS(COUNT, LINE, 1), NULL);
    TV_AUTO tv_view *tile_view =
        tv_wrap(tiles, sizeof tiles, TV_I32, TV_EXTENTS(COUNT, TILE), NULL);
    TV_AUTO tv_view *places =
        tv_wrap((void *)FAR_PLACES, sizeof FAR_PLACES, TV_I64, TV_EXTENTS(COUNT), NULL);
    TV_AUTO tv_view *at = tv_empty(t->coordinate, TV_EXTENTS(COUNT), NULL);
    OK(tv_copy(at, places, &(tv_copy_options){.overflow = TV_OVERFLOW_SATURATE}));
    int64_t firsts[COUNT];
    TV_AUTO tv_view *widened = tv_astype(at, TV_I64, NULL);
    OK(tv_read(widened, NULL, firsts, sizeof firsts));
    run_line_trial(t, line_view, tile_view, at);

    const int length = TILE * t->step;
    const int back = t->edge == TV_EDGE_PARTIAL_FIRST ? (length - LINE % length) % length : 0;
    for (int item = 0; item < COUNT; item++) {
        int32_t line[LINE] = {1, 2, 3, 4, 5}, tile[TILE] = {};
        for (int i = 0; i < TILE; i++) {
            const __int128_t index = (__int128_t)firsts[item] - back + i * t->step;
            const int nearest = index < 0 ? 0 : index >= LINE ? LINE - 1 : (int)index;
            if (index == nearest || t->edge == TV_EDGE_CLAMP)
                *(t->storing ? &line[nearest] : &tile[i]) = t->storing ? 0 : line[nearest];
        }
        if (memcmp(line, lines[item], sizeof line) != 0 ||
            memcmp(tile, tiles[item], sizeof tile) != 0)
            fail_at(__FILE__, __LINE__, "edge %d at %s %lld, step %d", (int)t->edge,
                    tv_dtype_name(t->coordinate), (long long)firsts[item], t->step);
    }
}

TEST(edges_hold_at_the_ends_of_the_index_type)
{
    static const line_trial KINDS[] = {{TV_I32, false, .step = 1},
                                       {TV_I64, false, .step = 1},
                                       {TV_I64, true, .step = 1},
                                       {TV_I32, false, .step = LONGEST_STEP},
                                       {TV_U32, false, .step = LONGEST_STEP}};
    static const line_trial MOVES[] = {{.edge = TV_EDGE_SKIP, .storing = true},
                                       {.edge = TV_EDGE_CLAMP},
                                       {.edge = TV_EDGE_PARTIAL_FIRST}};
    for (int i = 0; i < LENGTH(KINDS) * LENGTH(MOVES) * 2; i++) {
        line_trial t = KINDS[i / 2 / LENGTH(MOVES)];
        t.edge = MOVES[i / 2 % LENGTH(MOVES)].edge;
        t.storing = MOVES[i / 2 % LENGTH(MOVES)].storing;
        t.across = i % 2;
        check_line_trial(&t);
    }
}

RUN_TESTS(CASE(edges_hold_at_the_ends_of_the_index_type),
          CASE(every_type_is_loaded_and_stored_on_any_layout),
          CASE(half_bytes_leave_their_neighbours_alone))
