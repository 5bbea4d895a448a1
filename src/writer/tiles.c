// Public calls that make tiles and rearrange them.
#include "writer/writer.h"

#include <string.h>

static tv_tile *literal(tv_writer *writer, const char *operation, tv_dtype dtype, uint64_t bits)
{
    if (!tvi_begin(writer, operation, 0, NULL))
        return NULL;
    tv_tile *tile = tvi_scalar_tile(tvi_literal(writer, dtype, bits));
    if (tile)
        tile->literal = true;
    return tile;
}

tv_tile *tv_k_int(tv_writer *writer, int64_t value)
{
    return literal(writer, "int", TV_I64, (uint64_t)value);
}

tv_tile *tv_k_real(tv_writer *writer, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return literal(writer, "real", TV_F64, bits);
}

/// Element i has the bytes at bit `i * step` of `values`.
static tv_tile *fill_constant(tv_tile *tile, const uint8_t *values, int step)
{
    for (int y = 0; tile && y < tile->height; y++) {
        tvi_row elements[TVI_MAX_LANES];
        for (int x = 0; x < tile->width; x++) {
            int bit = (y * tile->width + x) * step;
            uint8_t high_half = values[bit / 8] >> 4;
            elements[x] = tvi_constant_row(tile->writer, tile->dtype,
                                           bit % 8 ? &high_half : &values[bit / 8]);
        }
        tile->rows[y] = tvi_row_join(tile->width, elements);
    }
    return tvi_result(tile);
}

tv_tile *tv_k_scalar(tv_writer *writer, tv_scalar value)
{
    writer = tvi_begin(writer, "scalar", 0, NULL);
    return fill_constant(tvi_tile_new(writer, value.dtype, 1, 1), value.bytes, 0);
}

tv_tile *tv_k_zeros(tv_writer *writer, tv_dtype dtype, int height, int width)
{
    writer = tvi_begin(writer, "zeros", 0, NULL);
    return fill_constant(tvi_tile_new(writer, dtype, height, width), (tv_scalar){}.bytes, 0);
}

tv_tile *tv_k_constant(tv_writer *writer, tv_dtype dtype, int height, int width, const void *values,
                       size_t size)
{
    tv_tile *tile = tvi_tile_new(tvi_begin(writer, "constant", 0, NULL), dtype, height, width);
    if (!tile || !tvi_accept(writer, TVI_GIVEN(values)))
        return NULL;
    size_t needed = ((size_t)(height * width * tvi_bits_of(dtype)) + 7) / 8;
    if (size != needed)
        return TVI_REFUSE(writer, TV_ERR_ARGUMENT, "%dx%d values of %s take %zu bytes, not %zu",
                          height, width, tv_dtype_name(dtype), needed, size);
    return fill_constant(tile, values, tvi_bits_of(dtype));
}

tv_tile *tv_k_iota(tv_writer *writer, int height, int width)
{
    if (!tvi_begin(writer, "iota", 0, NULL))
        return NULL;
    int64_t values[TV_MAX_TILE_HEIGHT * TVI_MAX_LANES];
    for (size_t i = 0; i < TVI_LENGTH(values); i++)
        values[i] = (int64_t)i;
    tv_tile *tile = tvi_tile_new(writer, tvi_index_type(writer), height, width);
    return fill_constant(tile, (const uint8_t *)values, 64);
}

tv_dtype tv_k_dtype(const tv_tile *tile)
{
    return tile && !tile->literal ? tile->dtype : TV_NO_DTYPE;
}

int tv_k_height(const tv_tile *tile)
{
    return tile ? tile->height : 0;
}

int tv_k_width(const tv_tile *tile)
{
    return tile ? tile->width : 0;
}

tv_tile *tv_k_name(tv_tile *tile, const char *name)
{
    if (!TVI_BEGIN(NULL, "name", tile))
        return NULL;
    tile->name = tvi_identifier(tile->writer, name, NULL);
    for (int y = 0; y < tile->height; y++) {
        tvi_row row = tile->rows[y];
        // A condition is used as the truth value under its flag.
        if (tile->dtype == TV_BOOL && row.parts[0]->op == OP_SELECT)
            row.parts[0] = tvi_truth(row.parts[0]);
        tvi_row_name(row, tile->name);
    }
    return tvi_result(tile);
}

/// Starts a call on one tile, which is given a type if it has none.
static tv_tile *begin_with(const char *operation, tv_tile *tile)
{
    return TVI_BEGIN(NULL, operation, tile) ? tvi_typed(tile, TV_NO_DTYPE) : NULL;
}

tv_tile *tv_k_variable(const char *name, tv_tile *initial)
{
    initial = begin_with("variable", initial);
    if (!initial)
        return NULL;
    tv_writer *writer = initial->writer;
    tv_tile *tile = tvi_tile_new(writer, initial->dtype, initial->height, initial->width);
    if (!tile)
        return NULL;
    tile->variable = true;
    tile->name = tvi_identifier(writer, name, NULL);
    for (int y = 0; y < tile->height; y++)
        tile->rows[y] = tvi_row_variable(tvi_row_of(initial, y), tile->name);
    writer->last_statement = writer->body.last;
    return tvi_result(tile);
}

void tv_k_assign(tv_tile *variable, tv_tile *value)
{
    tv_writer *writer = TVI_BEGIN(NULL, "assign", variable, value);
    if (writer && !variable->variable)
        tvi_refuse(writer, TV_ERR_ARGUMENT, "only a variable can be assigned; see tv_k_variable()");
    if (!tvi_sound(writer))
        return;
    value = tvi_conform(value, variable->dtype, variable->height, variable->width);
    if (!value)
        return;
    // All is read before anything is written, since the two may be parts of one variable.
    tvi_row rows[TV_MAX_TILE_HEIGHT];
    const int height = variable->height;
    for (int y = 0; y < height; y++)
        rows[y] = tvi_row_of(value, y);
    for (int y = 0; y < height; y++)
        tvi_assign_row(variable, y, rows[y]);
    writer->last_statement = writer->body.last;
}

tv_tile *tv_k_subtile(tv_tile *tile, int y, int x, int height, int width)
{
    tile = begin_with("subtile", tile);
    tv_tile *part = tile ? tvi_tile_new(tile->writer, tile->dtype, height, width) : NULL;
    if (!part)
        return NULL;
    if (y < 0 || x < 0 || y > tile->height - height || x > tile->width - width)
        return TVI_REFUSE(tile->writer, TV_ERR_RANGE, "%dx%d at (%d, %d) sticks out", height, width,
                          y, x);
    part->variable = tile->variable;
    part->name = tile->name;
    part->rows = tile->rows + y;
    part->column = tile->column + x;
    return part;
}

tv_tile *tv_k_row(tv_tile *tile, int y)
{
    return tv_k_subtile(tile, y, 0, 1, tv_k_width(tile));
}

tv_tile *tv_k_element(tv_tile *tile, int y, int x)
{
    return tv_k_subtile(tile, y, x, 1, 1);
}

tv_tile *tv_k_broadcast(tv_tile *tile, int height, int width)
{
    tile = begin_with("broadcast", tile);
    tv_tile *result = tile ? tvi_tile_new(tile->writer, tile->dtype, height, width) : NULL;
    if (!result || !tvi_conform(tile, tile->dtype, height, width))
        return NULL;
    for (int y = 0; y < height; y++)
        result->rows[y] = tvi_row_splat(tvi_row_of(tile, y), width);
    return tvi_result(result);
}

/// Element (y, x) of the result is element `y * y_step + x * x_step` of `tile`, counted row by row.
static tv_tile *rearrange(const tv_tile *tile, int height, int width, int y_step, int x_step)
{
    tv_tile *result = tvi_tile_new(tile->writer, tile->dtype, height, width);
    if (!result)
        return NULL;
    tvi_row rows[TV_MAX_TILE_HEIGHT] = {{{NULL}}};
    for (int y = 0; y < tile->height; y++)
        rows[y] = tvi_row_of(tile, y);
    for (int y = 0; y < height; y++) {
        for (int part = 0; part < tvi_parts_of(tile->dtype); part++) {
            tvi_node *sources[TVI_MAX_LANES];
            uint8_t lanes[TVI_MAX_LANES];
            for (int x = 0; x < width; x++) {
                sources[x] = rows[(y * y_step + x * x_step) / tile->width].parts[part];
                lanes[x] = (uint8_t)((y * y_step + x * x_step) % tile->width);
            }
            result->rows[y].parts[part] = tvi_pick(width, sources, lanes);
        }
    }
    return tvi_result(result);
}

tv_tile *tv_k_reshape(tv_tile *tile, int height, int width)
{
    tile = begin_with("reshape", tile);
    if (tile && (int64_t)height * width != tile->height * tile->width)
        return TVI_REFUSE(tile->writer, TV_ERR_SHAPE, "%dx%d is another number of values", height,
                          width);
    return tile ? rearrange(tile, height, width, width, 1) : NULL;
}

/// Interleaves the upper half with the lower, which rotates the bits of each element's place.
static tv_tile *zip(const tv_tile *tile)
{
    tv_tile *result = tvi_tile_new(tile->writer, tile->dtype, tile->height, tile->width);
    for (int y = 0; result && y < tile->height; y++) {
        const tvi_row pair[] = {tvi_row_of(tile, y / 2), tvi_row_of(tile, (y + tile->height) / 2)};
        for (int part = 0; part < tvi_parts_of(tile->dtype); part++) {
            tvi_node *sources[TVI_MAX_LANES];
            uint8_t lanes[TVI_MAX_LANES];
            for (int x = 0; x < tile->width; x++) {
                sources[x] = pair[x % 2].parts[part];
                lanes[x] = (uint8_t)((y % 2 * tile->width + x) / 2);
            }
            result->rows[y].parts[part] = tvi_pick(tile->width, sources, lanes);
        }
    }
    return tvi_result(result);
}

tv_tile *tvi_transpose(tv_tile *tile)
{
    int height = tile->height, width = tile->width;
    if (height < 4 || width < 4 || !tvi_is_width(height))
        return rearrange(tile, width, height, 1, width);
    // Lane by lane, a large tile would take a move for each element. These are whole-row shuffles.
    for (int done = 1; tile && done < height; done *= 2)
        tile = zip(tile);
    return tile ? rearrange(tile, width, height, height, 1) : NULL;
}

tv_tile *tv_k_transpose(tv_tile *tile)
{
    tile = begin_with("transpose", tile);
    return tile ? tvi_transpose(tile) : NULL;
}

static tv_tile *concat(tv_tiles *all, int axis)
{
    tv_writer *writer = all->v[0]->writer;
    int sizes[2] = {all->v[0]->height, all->v[0]->width};
    for (int i = 1; i < all->count; i++) {
        const int more[2] = {all->v[i]->height, all->v[i]->width};
        if (more[!axis] != sizes[!axis])
            return TVI_REFUSE(writer, TV_ERR_SHAPE, "the %s differ", axis ? "heights" : "widths");
        sizes[axis] += more[axis];
    }
    tv_tile *result = tvi_tile_new(writer, all->v[0]->dtype, sizes[0], sizes[1]);
    for (int i = 0, to = 0; result && axis == 0 && i < all->count; i++)
        for (int y = 0; y < all->v[i]->height; y++)
            result->rows[to++] = tvi_row_of(all->v[i], y);
    for (int y = 0; result && axis == 1 && y < result->height; y++) {
        tvi_row pieces[TVI_MAX_LANES];
        for (int i = 0; i < all->count; i++)
            pieces[i] = tvi_row_of(all->v[i], y);
        result->rows[y] = tvi_row_join(all->count, pieces);
    }
    return tvi_result(result);
}

tv_tile *tv_k_concat(const tv_tiles *tiles, int axis)
{
    if (!tiles || tiles->count < 1 || tiles->count > TV_MAX_RANK)
        return NULL; // with no writer to tell, it is the call that is given this NULL that fails
    tv_tiles all = *tiles;
    tv_writer *writer = tvi_begin(NULL, "concat", all.count, all.v);
    if (writer && (axis < -2 || axis > 1))
        return TVI_REFUSE(writer, TV_ERR_RANGE, "a tile has no axis %d", axis);
    return writer && tvi_unify(all.count, all.v) ? concat(&all, axis & 1) : NULL;
}
