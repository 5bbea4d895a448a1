// Writes the kernel for a blueprint: its operands, and how work-items find their places.
#include "opencl/copy/axes.h"
#include "opencl/copy/tuning.h"
#include "opencl/copy/values.h"

static const char *name_of(const tvi_blueprint *b, int tensor)
{
    static const char *const INPUTS[][5] = {
        [TV_METHOD_READ] = {"src"},
        [TV_METHOD_NEAREST] = {"src", "rows", "columns"},
        [TV_METHOD_LINEAR] = {"src", "rows", "columns", "row weights", "column weights"},
        [TV_METHOD_SWIZZLE] = {"src", "channels"},
        [TV_METHOD_MIX] = {"weights", "src"},
        [TV_METHOD_MIX_UP] = {"weights", "luma", "chroma", "rows", "columns"},
        [TV_METHOD_MIX_DOWN] = {"weights", "src"},
    };
    for (int i = 0; i < b->step_count; i++)
        if (tensor == b->steps[i].scales || tensor == b->steps[i].offsets)
            return tensor == b->steps[i].scales ? "scales" : "offsets";
    return tensor == TVI_DST ? "dst" : INPUTS[b->method][tensor - 1];
}

/// The layout is made up from the trait alone, so the kernel serves every tensor that has that.
static tv_tensor *declare(const tvi_draft_kernel *k, int index)
{
    const tvi_trait *trait = &k->blueprint->tensors[index];
    const int last = trait->rank - 1, bits = tv_dtype_bits(trait->dtype);
    tv_tensor_layout layout = {trait->dtype, .offset = 1024, .byte_order = trait->byte_order};
    tv_tensor_options options = {.dynamic_inner_stride = true,
                                 .alignment_bits = trait->alignment_bits,
                                 .streamed = index == TVI_DST && k->blueprint->streamed};
    layout.shape.rank = layout.strides.rank = trait->rank;
    for (int i = 0; i < trait->rank; i++)
        layout.shape.v[i] = 1 + (i == last && trait->even);
    if (last >= 0 && (trait->pace == TVI_FORWARD || trait->pace == TVI_BACKWARD)) {
        layout.strides.v[last] = trait->pace == TVI_FORWARD ? bits : -bits;
        options.fixed_strides = TV_AXIS(last);
    }
    return tv_k_tensor(k->writer, name_of(k->blueprint, index), &layout, &options);
}

static tv_tensor *sample(const tvi_blueprint *b, tv_tensor *tensor, int index)
{
    const int axis = tvi_vector_axis(b, index);
    const int merged = b->form >= TVI_FORM_BLOCKS ? axis - b->batch_axes : 1;
    tv_extents merge = {.rank = b->tensors[index].rank - merged + 1};
    for (int i = 0; i < merge.rank; i++)
        merge.v[i] = i == b->batch_axes ? merged : 1;
    tv_sampler_options options = {.merge = &merge};
    // A loop moves its last vector back, and a tile has only whole ones.
    if (!b->loops && b->form != TVI_FORM_TILES && b->width > 1 && !b->whole_x &&
        b->tensors[index].pace != TVI_STILL)
        options.edges[axis] = index == TVI_DST ? TV_EDGE_SKIP : TV_EDGE_CLAMP;
    return tv_k_sampler(tensor, &options);
}

static void declare_operands(tvi_draft_kernel *k)
{
    static const char *const NAMES[] = {"size y",      "size x",  "items y", "items x",
                                        "share batch", "share y", "share x"};
    const tvi_blueprint *b = k->blueprint;
    for (int i = 0; i < b->tensor_count; i++)
        k->tensors[i] = sample(b, declare(k, i), i);
    for (int i = 0; i < TVI_SCALARS; i++)
        k->scalars[i] = tv_k_argument(k->writer, NAMES[i], tv_k_index_dtype(k->writer));
    if (tvi_checks_values(b))
        k->flag = tv_k_tensor(k->writer, "misfit", &TVI_FLAG, NULL);
}

/// Returns `*id` modulo `count`, and leaves the quotient.
static tv_tile *peel(tv_tile **id, tv_tile *count, const char *name)
{
    tv_tile *rest = tv_k_name(tv_k_mod(*id, count), name);
    *id = tv_k_div(*id, count);
    return rest;
}

static void enter_batch(tvi_draft_kernel *k, tv_tile *index)
{
    k->batch.count = k->blueprint->batch_axes;
    for (int i = k->batch.count - 1; i > 0; i--)
        k->batch.v[i] = peel(&index, tv_k_size(k->tensors[TVI_DST], i), "batch");
    k->batch.v[0] = index;
}

static tv_tile *batch_size(const tvi_draft_kernel *k)
{
    return tv_k_size_product(k->tensors[TVI_DST], TV_AXIS(k->blueprint->batch_axes) - 1);
}

/// A block touches more rows than a CPU follows by itself. So once in each cache line, this asks
/// for what the next step along Y will need of a side.
static void look_ahead(const tvi_draft_kernel *k, int side, tv_tile *y, tv_tile *x)
{
    const tvi_blueprint *b = k->blueprint;
    const bool reads = side == TVI_SRC;
    const int line = 8 * TVI_CPU_VECTOR / tv_dtype_bits(b->tensors[side].dtype);
    const int length = reads ? b->height : b->width, rows = reads ? b->width : b->height;
    if (length < line)
        tv_k_if(k->writer, TVI_WITH(k, less, TVI_WITH(k, and, reads ? y : x, line - 1), length));
    y = tv_k_min(TVI_WITH(k, add, y, reads ? tvi_max(line, b->height) : b->height),
                 TVI_WITH(k, sub, k->scalars[TVI_SIZE_Y], b->height));
    for (int i = 0; i < rows; i++) {
        const tv_tiles at = tvi_coordinates(k, TVI_WITH(k, add, reads ? x : y, i), reads ? y : x);
        tv_k_prefetch(k->tensors[side], &at);
    }
    if (length < line)
        tv_k_end(k->writer);
}

static tv_tile *load_block(const tvi_draft_kernel *k, tv_tile *y, tv_tile *x)
{
    const tv_tiles at = tvi_coordinates(k, x, y);
    tv_tile *block = tv_k_load(k->tensors[TVI_SRC], &at, k->blueprint->width, k->blueprint->height);
    look_ahead(k, TVI_SRC, y, x);
    return block;
}

/// Each line is finished before the next is begun, since a CPU can keep only a few open.
static void stream_blocks(const tvi_draft_kernel *k, tv_tile *y, tv_tile *x)
{
    const tvi_blueprint *b = k->blueprint;
    tv_tiles blocks;
    for (int i = 0; i < b->streamed; i++)
        blocks.v[i] = tv_k_transpose(load_block(k, y, TVI_WITH(k, add, x, i * b->width)));
    for (int row = 0; row < b->height; row++) {
        for (int i = 0; i < b->streamed; i++) {
            tv_tile *line = TVI_WITH(k, add, y, row);
            const tv_tiles at = tvi_coordinates(k, line, TVI_WITH(k, add, x, i * b->width));
            tv_k_store(k->tensors[TVI_DST], &at, tv_k_row(blocks.v[i], row));
        }
    }
}

static void copy_at(const tvi_draft_kernel *k, tv_tile *y, tv_tile *x)
{
    const tvi_blueprint *b = k->blueprint;
    const tvi_place place = {y, x, b->channels > 0 ? b->channels : b->height};
    if (b->form != TVI_FORM_BLOCKS) {
        tvi_deliver_values(k, &place, tvi_fetch_values(k, &place));
    } else if (b->streamed) {
        stream_blocks(k, y, x);
    } else {
        tv_tile *block = load_block(k, y, x);
        look_ahead(k, TVI_DST, y, x);
        tvi_deliver_values(k, &place, tv_k_transpose(block));
    }
}

/// Neighbouring items have neighbouring vectors, so that a GPU joins their accesses.
static void write_places(tvi_draft_kernel *k)
{
    const tvi_blueprint *b = k->blueprint;
    struct {
        tvi_place place;
        tv_tiles batch;
        tv_tile *values, *inside;
    } loaded[TVI_GPU_MOST_STACKED];
    tv_tile *first = tv_k_add(TVI_WITH(k, mul, tv_k_group_id(k->writer, -1), b->group * b->stack),
                              tv_k_local_id(k->writer, -1));
    tv_tile *count =
        tv_k_mul(tv_k_mul(k->scalars[TVI_ITEMS_X], k->scalars[TVI_ITEMS_Y]), batch_size(k));
    for (int i = 0; i < b->stack; i++) {
        tv_tile *id = TVI_WITH(k, add, first, i * b->group);
        loaded[i].inside = tv_k_less(id, count);
        id = tv_k_min(id, TVI_WITH(k, sub, count, 1));
        tv_tile *x = TVI_WITH(k, mul, peel(&id, k->scalars[TVI_ITEMS_X], "vector"), b->width);
        tv_tile *y = b->batch_axes > 0 ? peel(&id, k->scalars[TVI_ITEMS_Y], "y") : id;
        enter_batch(k, id);
        loaded[i].batch = k->batch;
        loaded[i].place = (tvi_place){y, tv_k_name(x, "x"), b->channels > 0 ? b->channels : 1};
        loaded[i].values = tvi_fetch_values(k, &loaded[i].place);
    }
    for (int i = 0; i < b->stack; i++) {
        k->batch = loaded[i].batch;
        tv_k_if(k->writer, loaded[i].inside);
        tvi_deliver_values(k, &loaded[i].place, loaded[i].values);
        tv_k_end(k->writer);
    }
}

/// Opens a loop over an item's share of Y or X, and returns where each vector starts. The last is
/// moved back to end with the axis, so there is no code for edges.
static tv_tile *loop_along(const tvi_draft_kernel *k, bool along_x, tv_tile *item)
{
    const tvi_blueprint *b = k->blueprint;
    const int length = along_x ? tvi_step_along_x(b) : b->height;
    tv_tile *size = k->scalars[TVI_SIZE_Y + along_x], *share = k->scalars[TVI_SHARE_Y + along_x];
    // These change nothing, but tell the writer that lines are whole, or half-bytes go in pairs.
    if (along_x && b->streamed)
        size = TVI_WITH(k, and, size, -length);
    else if (along_x ? b->even_x : b->even_y)
        size = TVI_WITH(k, and, size, -2);
    tv_tile *first = TVI_WITH(k, mul, tv_k_mul(item, share), length);
    tv_tile *is_last = tv_k_equal(TVI_WITH(k, add, item, 1), k->scalars[TVI_ITEMS_Y + along_x]);
    tv_tile *end = tv_k_select(is_last, size, tv_k_add(first, TVI_WITH(k, mul, share, length)));
    tv_tile *at = tv_k_for(k->writer, first, end, tv_k_int(k->writer, length));
    return tv_k_name(length > 1 ? tv_k_min(at, TVI_WITH(k, sub, size, length)) : at,
                     along_x ? "x" : "y");
}

static void write_loops(tvi_draft_kernel *k)
{
    tv_tile *id = tv_k_global_id(k->writer, -1), *share = k->scalars[TVI_SHARE_BATCH];
    tv_tile *item_x = peel(&id, k->scalars[TVI_ITEMS_X], "item x");
    tv_tile *item_y = peel(&id, k->scalars[TVI_ITEMS_Y], "item y");
    const bool batched = k->blueprint->batch_axes > 0;
    if (batched) {
        tv_tile *first = tv_k_mul(id, share),
                *end = tv_k_min(tv_k_add(first, share), batch_size(k));
        enter_batch(k, tv_k_for(k->writer, first, end, tv_k_int(k->writer, 1)));
    }
    tv_tile *y = loop_along(k, false, item_y);
    copy_at(k, y, loop_along(k, true, item_x));
    for (int i = 0; i < 2 + batched; i++)
        tv_k_end(k->writer);
}

/// Where an item is in a tile, on one of the group's passes over it: which row, and which vector.
typedef struct spot {
    tv_tile *row, *vector;
} spot;

static spot spot_on(const tvi_draft_kernel *k, int pass, int vectors)
{
    tv_tile *id = TVI_WITH(k, add, tv_k_local_id(k->writer, -1), pass * k->blueprint->group);
    return (spot){TVI_WITH(k, div, id, vectors), TVI_WITH(k, mod, id, vectors)};
}

// What lies beyond an edge is read from the edge, so that no load waits behind a branch.
static void fill_tile(const tvi_draft_kernel *k, tv_tensor *tile, tv_tile *top, tv_tile *left)
{
    const tvi_blueprint *b = k->blueprint;
    const int vectors = b->tile_height / b->height;
    tv_tile *last_x = TVI_WITH(k, sub, k->scalars[TVI_SIZE_X], 1);
    tv_tile *last_vector = TVI_WITH(k, sub, TVI_WITH(k, div, k->scalars[TVI_SIZE_Y], b->height), 1);
    tv_k_comment(k->writer, "Read along the source.");
    for (int pass = 0; pass < vectors * b->tile_width / b->stack / b->group; pass++) {
        const spot s = spot_on(k, pass, vectors);
        tv_tile *vector =
            tv_k_min(tv_k_add(TVI_WITH(k, div, top, b->height), s.vector), last_vector);
        tv_tile *column = TVI_WITH(k, mul, s.row, b->stack);
        tv_tiles rows = {.count = b->stack};
        for (int i = 0; i < b->stack; i++) {
            tv_tile *x = tv_k_min(TVI_WITH(k, add, tv_k_add(left, column), i), last_x);
            const tv_tiles at = tvi_coordinates(k, x, TVI_WITH(k, mul, vector, b->height));
            rows.v[i] = tv_k_load(k->tensors[TVI_SRC], &at, 1, b->height);
        }
        tv_k_store(tile, TV_TILES(TVI_WITH(k, mul, s.vector, b->height), column),
                   tv_k_transpose(tv_k_concat(&rows, 0)));
    }
}

/// The tile's rows are aligned only to words, so a vector is read a word at a time.
static tv_tile *load_from_tile(const tvi_draft_kernel *k, tv_tensor *tile, tv_tile *row,
                               tv_tile *column)
{
    const int each = (int)tvi_min(k->blueprint->stack, k->blueprint->width);
    tv_tiles words = {.count = k->blueprint->width / each};
    for (int i = 0; i < words.count; i++)
        words.v[i] = tv_k_load(tile, TV_TILES(row, TVI_WITH(k, add, column, i * each)), 1, each);
    return tv_k_concat(&words, 1);
}

static void drain_tile(const tvi_draft_kernel *k, tv_tensor *tile, tv_tile *top, tv_tile *left)
{
    const tvi_blueprint *b = k->blueprint;
    const int vectors = b->tile_width / b->width;
    tv_k_comment(k->writer, "Write along the destination.");
    for (int pass = 0; pass < vectors * b->tile_height / b->group; pass++) {
        const spot s = spot_on(k, pass, vectors);
        tv_tile *column = TVI_WITH(k, mul, s.vector, b->width);
        tv_tile *y = tv_k_name(tv_k_add(top, s.row), "y"),
                *x = tv_k_name(tv_k_add(left, column), "x");
        tv_tile *inside = tv_k_less(y, k->scalars[TVI_SIZE_Y]);
        tv_k_if(k->writer, tv_k_and(inside, tv_k_less(x, k->scalars[TVI_SIZE_X])));
        tvi_deliver_values(k, &(tvi_place){y, x, 1}, load_from_tile(k, tile, s.row, column));
        tv_k_end(k->writer);
    }
}

static void write_tiles(tvi_draft_kernel *k)
{
    const tvi_blueprint *b = k->blueprint;
    // Rows are a word longer than they need be, so that a column lies in all banks.
    const tv_dtype dtype = b->tensors[TVI_SRC].dtype;
    const int64_t pitch = b->tile_width + tvi_ceil_div(4, (int64_t)tv_dtype_size(dtype));
    tv_tensor *tile = tv_k_local(k->writer, "tile", dtype, TV_EXTENTS(b->tile_height, pitch));
    tv_tile *id = tv_k_group_id(k->writer, -1);
    tv_tile *left = TVI_WITH(k, mul, peel(&id, k->scalars[TVI_ITEMS_X], "tile x"), b->tile_width);
    tv_tile *top = TVI_WITH(k, mul, peel(&id, k->scalars[TVI_ITEMS_Y], "tile y"), b->tile_height);
    enter_batch(k, id);
    fill_tile(k, tile, tv_k_name(top, "top"), tv_k_name(left, "left"));
    tv_k_barrier(k->writer);
    drain_tile(k, tile, top, left);
}

const tv_kernel *tvi_write_kernel(const tvi_blueprint *b)
{
    static const char *const NAMES[] = {[TVI_FORM_ELEMENTS] = "copy elements",
                                        [TVI_FORM_ROWS] = "copy rows",
                                        [TVI_FORM_WOVEN] = "copy channels",
                                        [TVI_FORM_BLOCKS] = "copy blocks",
                                        [TVI_FORM_TILES] = "copy tiles"};
    const tv_writer_options options = {
        .exact = true, .wide_indices = b->wide, .group = TV_EXTENTS(b->group)};
    tvi_draft_kernel k = {tv_writer_new(NAMES[b->form], &options), b, .flag = NULL};
    declare_operands(&k);
    (b->form == TVI_FORM_TILES ? write_tiles : b->loops ? write_loops : write_places)(&k);
    return tv_writer_finish(k.writer);
}
