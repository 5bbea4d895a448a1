// Tiles as rows of nodes, and the rules by which their types and sizes go together.
#include "writer/writer.h"

#include "writer/kernel.h"

#include <string.h>

tv_dtype tvi_held_type(tv_dtype dtype)
{
    const tvi_type *part = &tvi_types[tvi_types[dtype].part];
    if (part->kind == TV_KIND_FLOAT && part->bits >= 32)
        return tvi_types[dtype].part;
    return tvi_integer_type(part->bits, part->kind == TV_KIND_INT && part->bits >= 8);
}

tv_tile *tvi_tile_new(tv_writer *writer, tv_dtype dtype, int height, int width)
{
    if (!tvi_sound(writer) || !tvi_accept(writer, tvi_check_dtype(dtype)))
        return NULL;
    if (height < 1 || height > TV_MAX_TILE_HEIGHT || !tvi_is_width(width))
        return TVI_REFUSE(writer, height > TV_MAX_TILE_HEIGHT ? TV_ERR_LIMIT : TV_ERR_SHAPE,
                          "no tile is %dx%d: heights are 1 to %d, and widths 1, 2, 3, 4, 8 and 16",
                          height, width, TV_MAX_TILE_HEIGHT);
    tv_tile *tile = tvi_keep(writer, sizeof *tile + (size_t)height * sizeof(tvi_row));
    if (tile)
        *tile = (tv_tile){.writer = writer,
                          .dtype = dtype,
                          .height = height,
                          .width = width,
                          .rows = (tvi_row *)(tile + 1)};
    return tile;
}

tv_tile *tvi_scalar_tile(tvi_node *node)
{
    tv_tile *tile = tvi_tile_new(node->writer, node->type, 1, 1);
    if (tile)
        tile->rows->parts[0] = node;
    return tile;
}

tv_tile *tvi_result(tv_tile *tile)
{
    return tile && tvi_sound(tile->writer) ? tile : NULL;
}

tvi_row tvi_constant_row(tv_writer *writer, tv_dtype dtype, const void *bytes)
{
    tv_dtype held = tvi_held_type(dtype);
    size_t size = tv_dtype_size(held);
    tvi_row row = {{NULL}};
    for (int part = 0; part < tvi_parts_of(dtype); part++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)bytes + (size_t)part * size, size);
        row.parts[part] = tvi_literal(writer, held, tvi_bits_of(dtype) == 4 ? bits & 15 : bits);
    }
    return row;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define EACH_PART(part, row) for (int part = 0; (part) < 2 && (row).parts[part]; (part)++)

tvi_row tvi_row_splat(tvi_row row, int width)
{
    EACH_PART (part, row)
        row.parts[part] = tvi_splat(row.parts[part], width);
    return row;
}

tvi_row tvi_row_lanes(tvi_row row, int first, int width, int step)
{
    EACH_PART (part, row)
        row.parts[part] = tvi_lanes(row.parts[part], first, width, step);
    return row;
}

tvi_row tvi_row_join(int count, const tvi_row *rows)
{
    TVI_ASSUME(count >= 1);
    tvi_row joined = rows[0];
    EACH_PART (part, joined) {
        tvi_node *pieces[TVI_MAX_LANES];
        for (int i = 0; i < count; i++)
            pieces[i] = rows[i].parts[part];
        joined.parts[part] = tvi_join(count, pieces);
    }
    return joined;
}

tvi_row tvi_row_variable(tvi_row initial, const char *name)
{
    EACH_PART (part, initial)
        initial.parts[part] = tvi_variable(initial.parts[part], name);
    return initial;
}

tvi_row tvi_row_read(tvi_row variable)
{
    EACH_PART (part, variable)
        variable.parts[part] = tvi_read(variable.parts[part]);
    return variable;
}

void tvi_row_assign(tvi_row variable, tvi_row value)
{
    EACH_PART (part, variable)
        tvi_assign(variable.parts[part], value.parts[part]);
}

void tvi_row_name(tvi_row row, const char *name)
{
    EACH_PART (part, row) {
        tvi_node *node = row.parts[part];
        if (node->op > OP_MEMORY && node->op != OP_READ && node->op != OP_VARIABLE)
            node->text = name;
    }
}

tvi_row tvi_row_of(const tv_tile *tile, int y)
{
    tvi_row row = tile->rows[tile->height == 1 ? 0 : y];
    return tvi_row_lanes(tile->variable ? tvi_row_read(row) : row, tile->column, tile->width, 1);
}

void tvi_assign_row(const tv_tile *variable, int y, tvi_row value)
{
    tvi_row whole = variable->rows[y];
    int width = whole.parts[0]->width;
    value = tvi_row_splat(value, variable->width);
    if (variable->width < width) {
        tvi_row old = tvi_row_read(whole);
        EACH_PART (part, value) {
            tvi_node *sources[TVI_MAX_LANES];
            uint8_t lanes[TVI_MAX_LANES];
            for (int i = 0; i < width; i++) {
                bool changes = i >= variable->column && i < variable->column + variable->width;
                sources[i] = changes ? value.parts[part] : old.parts[part];
                lanes[i] = (uint8_t)(changes ? i - variable->column : i);
            }
            value.parts[part] = tvi_pick(width, sources, lanes);
        }
    }
    tvi_row_assign(whole, value);
}

tv_tile *tvi_literal_as(tv_tile *literal, tv_dtype dtype, const tv_cast_options *options)
{
    tv_writer *writer = literal->writer;
    tv_tile *tile = tvi_tile_new(writer, dtype, 1, 1);
    tv_scalar value = tv_scalar_of(literal->dtype, &literal->rows->parts[0]->bits);
    if (!tile || !tvi_accept(writer, tvi_convert_scalar(&value, dtype, options)))
        return NULL;
    tile->rows[0] = tvi_constant_row(writer, dtype, value.bytes);
    return tvi_result(tile);
}

tv_tile *tvi_typed(tv_tile *tile, tv_dtype dtype)
{
    if (!tile->literal)
        return tile;
    if (dtype == TV_NO_DTYPE)
        dtype = tile->dtype == TV_F64 ? TV_F32 : tvi_index_type(tile->writer);
    if (tile->dtype == TV_F64 && !tvi_is_float(tvi_types[dtype].part))
        return TVI_REFUSE(tile->writer, TV_ERR_TYPE, "a real literal does not become %s; cast it",
                          tv_dtype_name(dtype));
    return tvi_literal_as(tile, dtype, &(tv_cast_options){.overflow = TV_OVERFLOW_ERROR});
}

bool tvi_unify(int count, tv_tile **tiles)
{
    tv_dtype dtype = TV_NO_DTYPE;
    bool any_real = false;
    for (int i = count - 1; i >= 0; i--) {
        dtype = tiles[i]->literal ? dtype : tiles[i]->dtype;
        any_real |= tiles[i]->dtype == TV_F64;
    }
    if (dtype == TV_NO_DTYPE)
        dtype = any_real ? TV_F32 : tvi_index_type(tiles[0]->writer);
    for (int i = 0; i < count; i++) {
        tiles[i] = tvi_conform(tiles[i], dtype, tiles[i]->height, tiles[i]->width);
        if (!tiles[i])
            return false;
    }
    return true;
}

tv_tile *tvi_conform(tv_tile *tile, tv_dtype dtype, int height, int width)
{
    tile = tvi_typed(tile, dtype);
    if (!tile)
        return NULL;
    if (tile->dtype != dtype)
        return TVI_REFUSE(tile->writer, TV_ERR_TYPE, "%s does not go with %s; use tv_k_cast()",
                          tv_dtype_name(tile->dtype), tv_dtype_name(dtype));
    if ((tile->height != 1 && tile->height != height) || (tile->width != 1 && tile->width != width))
        return TVI_REFUSE(tile->writer, TV_ERR_SHAPE, "%dx%d does not broadcast to %dx%d",
                          tile->height, tile->width, height, width);
    return tile;
}
