// Loads and stores of tiles: from coordinates and edges down to runs of neighbouring elements.
//
// Both take one way through. A `tvi_row *` holds what is to be stored; for a load, it holds the
// fill on the way in and the elements on the way out.
#include "writer/conversions.h"
#include "writer/kernel.h"
#include "writer/tensor.h"

typedef struct access {
    tv_writer *writer;
    const tv_tensor *tensor;
    tvi_memory *memory;
    bool storing, image;
    int height, width;
    int last; ///< the coordinate along which columns run
    tv_tile *at[TV_MAX_RANK];
    bool rows_given, columns_given; ///< the coordinates alone place each
    int direction; ///< 1 or -1 if the next column is the next element in memory, or the one before
    int grain;     ///< elements that only move together: a pixel, or the halves of a byte
} access;

static bool skips(const access *a, int coordinate)
{
    tv_edge edge = a->tensor->coordinates[coordinate].edge;
    return edge == TV_EDGE_SKIP || edge == TV_EDGE_PARTIAL_FIRST;
}

/// `offset` is that of the row's element at last coordinate 0; in an image, the image's row.
static void move_neighbours(const access *a, tvi_node *offset, tvi_node *x, int count, tvi_row *row)
{
    if (!a->image)
        offset = tvi_advance(a->tensor, a->last, offset, x);
    if (a->image && a->storing)
        tvi_write_pixels(a->memory, offset, x, *row);
    else if (a->image)
        *row = tvi_read_pixels(a->memory, offset, x, count);
    else if (a->storing)
        tvi_write_run(a->memory, offset, *row, a->grain == 2);
    else
        *row = tvi_read_run(a->memory, offset, count);
}

/// Moves columns that all exist.
static void move_run(const access *a, tvi_node *offset, tvi_node *x, int count, tvi_row *row)
{
    if (count == 1 || a->direction == 1) {
        move_neighbours(a, offset, x, count, row);
    } else if (a->direction == -1) {
        tvi_row reversed = tvi_row_lanes(*row, count - 1, count, -1);
        move_neighbours(a, offset, tvi_with(OP_ADD, x, count - 1), count, &reversed);
        *row = tvi_row_lanes(reversed, count - 1, count, -1);
    } else {
        tvi_row elements[TVI_MAX_LANES];
        for (int i = 0; i < count; i++) {
            elements[i] = tvi_row_lanes(*row, i, 1, 1);
            move_neighbours(a, offset, tvi_with(OP_ADD, x, i * a->tensor->column_step), 1,
                            &elements[i]);
        }
        *row = tvi_row_join(count, elements);
    }
}

/// Whether the `length` indices from `index` on all exist.
static tvi_node *is_inside(const access *a, int coordinate, tvi_node *index, int length)
{
    tvi_node *size = tvi_coordinate_size(a->tensor, coordinate);
    tvi_node *started = tvi_with(OP_GREATER_EQUAL, index, 0);
    return tvi_binary(OP_AND, started,
                      length == 1
                          ? tvi_binary(OP_LESS, index, size)
                          : tvi_binary(OP_LESS_EQUAL, index, tvi_with(OP_SUB, size, length)));
}

/// `index + distance`, for a distance that is not negative. At an edge the index may be anything,
/// so the sum stops at a place that is beyond every size, and round enough to keep what is known of
/// the alignment.
static tvi_node *step_on(const access *a, int coordinate, tvi_node *index, tvi_node *distance)
{
    if (a->tensor->coordinates[coordinate].edge == TV_EDGE_NONE || tvi_equals(distance, 0))
        return tvi_binary(OP_ADD, index, distance);
    const int64_t beyond =
        index->type == TV_I32 ? TVI_NARROW_INDEX_LIMIT + 1 : INT64_MAX - INT32_MAX;
    tvi_node *highest = tvi_binary(OP_SUB, tvi_like(index, beyond), distance);
    tvi_node *sum = tvi_binary(OP_ADD, tvi_binary(OP_MIN, index, highest), distance);
    sum->natural |= index->natural;
    return sum;
}

/// Clamps `*index`, or returns whether it exists, as its edge asks.
static tvi_node *apply_edge(const access *a, int coordinate, tvi_node **index)
{
    if (a->tensor->coordinates[coordinate].edge == TV_EDGE_CLAMP) {
        tvi_node *highest = tvi_with(OP_SUB, tvi_coordinate_size(a->tensor, coordinate), 1);
        *index = tvi_binary(OP_MIN, tvi_with(OP_MAX, *index, 0), highest);
    }
    return skips(a, coordinate) ? is_inside(a, coordinate, *index, 1)
                                : tvi_literal(a->writer, TV_BOOL, 1);
}

static void open_guard(tvi_node *truth)
{
    if (!tvi_equals(truth, 1))
        tvi_open(TVI_STATEMENT(truth->writer, OP_IF, truth));
}

static void close_guard(tvi_node *truth)
{
    if (!tvi_equals(truth, 1))
        tvi_close(truth->writer);
}

/// The row with `front` in place of its first lanes, and those then moved to its end.
static tvi_row rotate(tvi_row row, tvi_row front)
{
    const int count = row.parts[0]->width, grain = front.parts[0]->width;
    for (int part = 0; part < 2 && row.parts[part]; part++) {
        tvi_node *sources[TVI_MAX_LANES];
        uint8_t lanes[TVI_MAX_LANES];
        for (int i = 0; i < count; i++) {
            sources[i] = i + grain < count ? row.parts[part] : front.parts[part];
            lanes[i] = (uint8_t)((i + grain) % count);
        }
        row.parts[part] = tvi_pick(count, sources, lanes);
    }
    return row;
}

// A row that crosses the edge is rare, so it gets a loop, which compiles much faster than a test
// for each lane. The row passes through its first lanes: indexing it would force it into memory.
static void move_across_edge(const access *a, tvi_node *offset, tvi_node *x, tvi_row variable)
{
    tvi_node *i = tvi_loop(tvi_like(x, 0), tvi_like(x, a->width), tvi_like(x, a->grain));
    x = step_on(a, a->last, x, tvi_with(OP_MUL, i, a->tensor->column_step));
    tvi_row front = tvi_row_lanes(tvi_row_read(variable), 0, a->grain, 1), moved = front;
    tvi_row next = a->storing ? front : tvi_row_variable(front, "next");
    tvi_node *inside = apply_edge(a, a->last, &x);
    open_guard(inside);
    move_run(a, offset, x, a->grain, &moved);
    if (!a->storing)
        tvi_row_assign(next, moved);
    close_guard(inside);
    next = a->storing ? next : tvi_row_read(next);
    tvi_row_assign(variable, rotate(tvi_row_read(variable), next));
    tvi_close(a->writer);
}

/// Moves a row, or with `count` 1 an element, that starts at `index`.
static void move_at(const access *a, tvi_node **index, int count, tvi_row *row)
{
    const bool ragged = count > a->grain && a->tensor->coordinates[a->last].edge != TV_EDGE_NONE;
    tvi_node *inside = tvi_literal(a->writer, TV_BOOL, 1);
    for (int k = 0; k < a->last + !ragged; k++)
        inside = tvi_binary(OP_AND, inside, apply_edge(a, k, &index[k]));
    const bool branches = !a->storing && (ragged || !tvi_equals(inside, 1));
    tvi_row result = branches ? tvi_row_variable(*row, a->memory->operand.name) : *row;

    open_guard(inside);
    tvi_node *offset = tvi_offset(a->memory);
    for (int k = 0; k < a->last; k++)
        offset = tvi_advance(a->tensor, k, offset, index[k]);
    tvi_node *x = index[a->last];
    tvi_node *whole = ragged ? is_inside(a, a->last, x, (count - 1) * a->tensor->column_step + 1)
                             : tvi_literal(a->writer, TV_BOOL, 1);
    open_guard(whole);
    move_run(a, offset, x, count, row);
    if (branches)
        tvi_row_assign(result, *row);
    if (!tvi_equals(whole, 1)) {
        tvi_else(a->writer);
        move_across_edge(a, offset, x, a->storing ? tvi_row_variable(result, "rest") : result);
    }
    close_guard(whole);
    close_guard(inside);
    if (branches)
        *row = tvi_row_read(result);
}

static tvi_node *saturate(tvi_node *index, tv_dtype from, tv_dtype to)
{
    return tvi_cast(index, from, to, TV_ROUND_DEFAULT, TV_OVERFLOW_SATURATE);
}

/// Moves an index back by what the axis lacks of whole tiles of `length`. That can bring one from
/// beyond the index type into the tensor, so it is narrowed only afterwards.
static tvi_node *move_back(const access *a, int k, tvi_node *index, int length)
{
    const tv_dtype given = a->at[k]->dtype, narrow = tvi_index_type(a->writer);
    const tv_dtype type = tvi_highest_integer(given) > INT32_MAX ? TV_I64 : narrow;
    tvi_node *rest = tvi_with(OP_MOD, tvi_coordinate_size(a->tensor, k), length);
    tvi_node *missing = tvi_binary(OP_SUB, tvi_like(rest, length), rest);
    missing = tvi_convert(tvi_with(OP_MOD, missing, length), type);
    index = saturate(index, given, type);
    if (!index->natural)
        index = tvi_binary(OP_MAX, index, tvi_with(OP_ADD, missing, tvi_lowest_integer(type)));
    return saturate(tvi_binary(OP_SUB, index, missing), type, narrow);
}

/// Coordinate `k` for row `y`: a scalar, or one index for each column.
static tvi_node *coordinate_of(const access *a, int k, int y)
{
    const tv_tensor *tensor = a->tensor;
    if (tensor->rank == 0)
        return tvi_index_literal(a->writer, 0);
    tvi_node *index = tvi_row_of(a->at[k], y).parts[0];
    const bool along_rows = k == a->last - 1 && !a->rows_given;
    const bool along_columns = k == a->last && !a->columns_given;
    const int length = along_rows ? a->height * tensor->row_step : a->width * tensor->column_step;
    if (tensor->coordinates[k].edge == TV_EDGE_PARTIAL_FIRST && (along_rows || along_columns))
        index = move_back(a, k, index, length);
    else
        index = saturate(index, a->at[k]->dtype, tvi_index_type(a->writer));
    return along_rows ? step_on(a, k, index, tvi_like(index, (int64_t)y * tensor->row_step))
                      : index;
}

static void move_row(const access *a, int y, tvi_row *row)
{
    tvi_node *coordinates[TV_MAX_RANK];
    for (int k = 0; k <= a->last; k++)
        coordinates[k] = coordinate_of(a, k, y);
    if (!a->columns_given) {
        move_at(a, coordinates, a->width, row);
        return;
    }
    tvi_row elements[TVI_MAX_LANES];
    for (int x = 0; x < a->width; x++) {
        tvi_node *index[TV_MAX_RANK];
        for (int k = 0; k <= a->last; k++)
            index[k] = tvi_lanes(coordinates[k], coordinates[k]->width > 1 ? x : 0, 1, 1);
        elements[x] = tvi_row_lanes(*row, x, 1, 1);
        move_at(a, index, 1, &elements[x]);
    }
    *row = tvi_row_join(a->width, elements);
}

static int direction_of(const access *a)
{
    if (a->image)
        return 1;
    const tv_dtype dtype = a->memory->operand.layout.dtype;
    const int64_t size = tvi_bits_of(dtype) / tvi_unit_of(dtype);
    tvi_node *stride = tvi_coordinate_stride(a->tensor, a->last);
    if (!stride || a->tensor->column_step != 1)
        return 0;
    return tvi_equals(stride, (uint64_t)size) - tvi_equals(stride, (uint64_t)-size);
}

/// Whether every row provably starts and ends on a multiple of 2^`bits` elements along its axis.
static bool rows_are_whole(const access *a, int bits)
{
    bool whole = !a->columns_given && a->width % (1 << bits) == 0;
    for (int y = 0; y < a->height; y++)
        whole &= coordinate_of(a, a->last, y)->zeros >= bits;
    tv_edge edge = a->tensor->coordinates[a->last].edge;
    return whole &&
           (edge == TV_EDGE_NONE || tvi_coordinate_size(a->tensor, a->last)->zeros >= bits);
}

// A plain store races with an atomic one on the same word, so a tensor gets only one kind.
static void choose_half_byte_stores(access *a)
{
    tvi_memory *memory = a->memory;
    const tvi_coordinate *last = &a->tensor->coordinates[a->last];
    bool pairs = !memory->stored_halves && a->direction == 1 && tvi_offset(memory)->zeros > 0;
    for (int i = 0; i < last->first; i++)
        pairs &= tvi_stride(memory, a->tensor->order[i])->zeros > 0;
    pairs = pairs && rows_are_whole(a, 1);
    if (!pairs && memory->stored_pairs)
        tvi_refuse(a->writer, TV_ERR_UNSUPPORTED,
                   "this needs atomics, but an earlier store wrote whole bytes; declare the tensor "
                   "with alignment_bits 4");
    *(pairs ? &memory->stored_pairs : &memory->stored_halves) = true;
    a->grain = pairs ? 2 : 1;
}

static bool take_coordinates(access *a, const tv_tiles *at)
{
    const tv_tensor *tensor = a->tensor;
    for (int k = 0; k < tensor->rank; k++) {
        tv_tile *tile = tvi_typed(at->v[k], TV_NO_DTYPE);
        if (tile && !tvi_is_integer(tile->dtype))
            tvi_refuse(a->writer, TV_ERR_TYPE, "coordinate %d is not of an integer type", k);
        if (!tile || !tvi_conform(tile, tile->dtype, a->height, a->width))
            return false;
        a->at[k] = tile;
        a->rows_given |= tile->height > 1;
        a->columns_given |= tile->width > 1;
        if (tensor->coordinates[k].edge == TV_EDGE_CLAMP && a->storing)
            tvi_refuse(a->writer, TV_ERR_ARGUMENT, "a store cannot clamp its coordinates");
        a->memory->operand.never_empty |= tensor->coordinates[k].edge == TV_EDGE_CLAMP;
    }
    if ((a->height > 1 && !a->rows_given && tensor->rank < 2) || (a->width > 1 && tensor->rank < 1))
        tvi_refuse(a->writer, TV_ERR_SHAPE, "at rank %d there is no axis for a tile of %dx%d",
                   tensor->rank, a->height, a->width);
    return tvi_sound(a->writer);
}

static bool prepare(access *a, tv_tensor *tensor, const tv_tiles *at, const tv_tile *tile,
                    bool storing)
{
    *a = (access){.writer = tensor->writer,
                  .tensor = tensor,
                  .memory = tensor->memory,
                  .storing = storing,
                  .image = tensor->memory->operand.kind == TV_OPERAND_IMAGE,
                  .height = tile->height,
                  .width = tile->width,
                  .last = (int)tvi_max(tensor->rank - 1, 0),
                  .grain = 1};
    if (!take_coordinates(a, at))
        return false;
    a->direction = direction_of(a);
    if (a->image) {
        a->grain = 4;
        if (!rows_are_whole(a, 2))
            tvi_refuse(a->writer, TV_ERR_SHAPE,
                       "an image takes whole pixels: the width must be a multiple of 4, and the "
                       "last coordinate provably so, as x * 4 is");
    } else if (storing && tvi_has_half_bytes(a->memory)) {
        choose_half_byte_stores(a);
    }
    return tvi_sound(a->writer);
}

/// Starts a load or a store, whose operands are the coordinates, and `other` if it counts.
static tv_writer *begin_access(const char *operation, tv_tensor *tensor, const tv_tiles *at,
                               tv_tile *other, bool other_counts)
{
    tv_tile *tiles[TV_MAX_RANK + 1];
    int count = at && at->count >= 0 && at->count <= TV_MAX_RANK ? at->count : 0;
    for (int k = 0; k < count; k++)
        tiles[k] = at->v[k];
    tiles[count] = other;
    tv_writer *writer = tvi_begin_on(tensor, operation, count + other_counts, tiles);
    if (writer && count != tensor->rank)
        return TVI_REFUSE(writer, TV_ERR_SHAPE, "it takes %d coordinates, not %d", tensor->rank,
                          count);
    return writer;
}

tv_tile *tv_k_load(tv_tensor *tensor, const tv_tiles *at, int height, int width)
{
    tv_tile *fill = tensor ? tensor->fill : NULL;
    tv_writer *writer = begin_access("load", tensor, at, fill, fill != NULL);
    if (!writer || !tensor)
        return NULL;
    const tv_operand *operand = &tensor->memory->operand;
    tv_tile *tile = tvi_tile_new(writer, operand->layout.dtype, height, width);
    access a;
    if (!tile || !prepare(&a, tensor, at, tile, false) ||
        (fill && !(fill = tvi_conform(fill, tile->dtype, height, width))))
        return NULL;
    tile->name = operand->name;
    for (int y = 0; y < height; y++) {
        tvi_row row =
            fill ? tvi_row_of(fill, y) : tvi_constant_row(writer, tile->dtype, (tv_scalar){}.bytes);
        tile->rows[y] = tvi_row_splat(row, width);
        move_row(&a, y, &tile->rows[y]);
        tvi_row_name(tile->rows[y], tile->name);
    }
    return tvi_result(tile);
}

void tv_k_prefetch(tv_tensor *tensor, const tv_tiles *at)
{
    tv_writer *writer = begin_access("prefetch", tensor, at, NULL, false);
    access a;
    if (!writer || !prepare(&a, tensor, at, &(tv_tile){.height = 1, .width = 1}, false) ||
        a.image || a.memory->local)
        return;
    tvi_node *offset = tvi_offset(a.memory);
    for (int k = 0; k <= a.last; k++)
        offset = tvi_advance(tensor, k, offset, coordinate_of(&a, k, 0));
    offset = tvi_with(OP_SHIFT_RIGHT, offset, tvi_has_half_bytes(a.memory));
    writer->last_statement = TVI_STATEMENT(writer, OP_PREFETCH, a.memory->node, offset);
}

void tv_k_store(tv_tensor *tensor, const tv_tiles *at, tv_tile *tile)
{
    tv_writer *writer = begin_access("store", tensor, at, tile, true);
    if (!writer)
        return;
    tile = tvi_conform(tile, tensor->memory->operand.layout.dtype, tile->height, tile->width);
    access a;
    if (!tile || !prepare(&a, tensor, at, tile, true))
        return;
    for (int y = 0; y < tile->height; y++) {
        tvi_row row = tvi_row_of(tile, y);
        move_row(&a, y, &row);
    }
    writer->last_statement = writer->body.last;
}
