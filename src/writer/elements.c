// Moving neighbouring elements between memory and a row: by the widest access that their alignment
// allows, in either byte order, as half-bytes, or as pixels.
#include "writer/conversions.h"
#include "writer/tensor.h"

enum {
    WIDE_ACCESS = 16, ///< bytes: the most that a GPU moves in one instruction
    PIXEL = 4
};

/// One access to memory, for `width` of the numbers in a run.
typedef struct piece {
    tvi_node *offset;
    int width;
    int alignment; ///< bytes; below the size of a number, the access goes by bytes
} piece;

static bool is_swapped(const tvi_memory *memory)
{
    return memory->operand.layout.byte_order == TV_BIG_ENDIAN;
}

static piece next_piece(const tvi_memory *memory, tvi_node *offset, int done, int numbers)
{
    const int size = tvi_bits_of(memory->held) / 8, left = numbers - done;
    piece p = {.offset = tvi_with(OP_ADD, offset, done * size)};
    const int known = 1 << tvi_min(p.offset->zeros, 7);
    const bool as_bytes = known < size || is_swapped(memory);
    const int most = as_bytes               ? TVI_MAX_LANES / size
                     : known >= WIDE_ACCESS ? (int)tvi_min(known / size, TVI_MAX_LANES)
                                            : TVI_MAX_LANES;
    p.width = left == 3 && most > 3 && !as_bytes ? 3 : 1 << (31 - __builtin_clz((unsigned)left));
    p.width = (int)tvi_min(p.width, most);
    p.alignment = known < size                              ? 1
                  : p.width != 3 && known >= p.width * size ? p.width * size
                                                            : size;
    return p;
}

static tvi_node *swap_bytes(tvi_node *numbers, int size)
{
    tvi_node *bytes = tvi_bitcast(numbers, TV_U8), *sources[TVI_MAX_LANES];
    uint8_t lanes[TVI_MAX_LANES];
    for (int i = 0; i < bytes->width; i++) {
        sources[i] = bytes;
        lanes[i] = (uint8_t)(i ^ (size - 1));
    }
    return tvi_pick(bytes->width, sources, lanes);
}

static tvi_node *load_piece(const tvi_memory *memory, const piece *p)
{
    const int size = tvi_bits_of(memory->held) / 8;
    const bool by_bytes = p->alignment < size;
    tvi_node *value =
        tvi_emit(p->offset->writer, OP_LOAD, by_bytes ? TV_U8 : memory->held,
                 by_bytes ? p->width * size : p->width, TVI_NODES(memory->node, p->offset));
    value->bits = (uint64_t)p->alignment;
    return tvi_bitcast(is_swapped(memory) ? swap_bytes(value, size) : value, memory->held);
}

static void store_piece(const tvi_memory *memory, const piece *p, tvi_node *value)
{
    const int size = tvi_bits_of(memory->held) / 8;
    value = is_swapped(memory) ? swap_bytes(value, size) : value;
    value = tvi_bitcast(value, p->alignment < size ? TV_U8 : memory->held);
    TVI_STATEMENT(value->writer, OP_STORE, memory->node, p->offset, value)->bits =
        (uint64_t)p->alignment;
}

static tvi_row read_numbers(const tvi_memory *memory, tvi_node *offset, int count, int parts)
{
    tvi_node *sources[2][TVI_MAX_LANES];
    uint8_t lanes[2][TVI_MAX_LANES];
    for (int done = 0; done < count * parts;) {
        piece p = next_piece(memory, offset, done, count * parts);
        tvi_node *value = load_piece(memory, &p);
        for (int lane = 0; lane < p.width; lane++, done++) {
            sources[done % parts][done / parts] = value;
            lanes[done % parts][done / parts] = (uint8_t)lane;
        }
    }
    return (tvi_row){{tvi_pick(count, sources[0], lanes[0]),
                      parts == 2 ? tvi_pick(count, sources[1], lanes[1]) : NULL}};
}

static void write_numbers(const tvi_memory *memory, tvi_node *offset, tvi_row row)
{
    const int parts = row.parts[1] ? 2 : 1, numbers = row.parts[0]->width * parts;
    for (int done = 0; done < numbers;) {
        piece p = next_piece(memory, offset, done, numbers);
        tvi_node *sources[TVI_MAX_LANES];
        uint8_t lanes[TVI_MAX_LANES];
        for (int lane = 0; lane < p.width; lane++, done++) {
            sources[lane] = row.parts[done % parts];
            lanes[lane] = (uint8_t)(done / parts);
        }
        store_piece(memory, &p, tvi_pick(p.width, sources, lanes));
    }
}

bool tvi_has_half_bytes(const tvi_memory *memory)
{
    return tvi_bits_of(memory->operand.layout.dtype) == 4 && !memory->local;
}

static tvi_node *read_bytes(const tvi_memory *memory, tvi_node *half_offset, int count)
{
    return read_numbers(memory, tvi_with(OP_SHIFT_RIGHT, half_offset, 1), count, 1).parts[0];
}

/// How far up a half-byte lies within its group of `halves`.
static tvi_node *shift_of(tvi_node *offset, int halves, tv_dtype type)
{
    return tvi_convert(tvi_with(OP_MUL, tvi_with(OP_AND, offset, halves - 1), 4), type);
}

static tvi_node *read_halves(const tvi_memory *memory, tvi_node *offset, int count)
{
    tvi_node *sources[TVI_MAX_LANES];
    uint8_t lanes[TVI_MAX_LANES] = {};
    if (offset->zeros > 0 && count % 2 == 0) {
        tvi_node *bytes = read_bytes(memory, offset, count / 2);
        tvi_node *halves[] = {bytes, tvi_with(OP_SHIFT_RIGHT, bytes, 4)};
        for (int i = 0; i < count; i++) {
            sources[i] = halves[i % 2];
            lanes[i] = (uint8_t)(i / 2);
        }
    } else {
        for (int i = 0; i < count; i++) {
            tvi_node *at = tvi_with(OP_ADD, offset, i);
            sources[i] =
                tvi_binary(OP_SHIFT_RIGHT, read_bytes(memory, at, 1), shift_of(at, 2, TV_U8));
        }
    }
    return tvi_with(OP_AND, tvi_pick(count, sources, lanes), 15);
}

// Another work-item may own the other half of the byte, and OpenCL's atomics take whole words.
static void write_half(const tvi_memory *memory, tvi_node *offset, tvi_node *value)
{
    tv_writer *writer = offset->writer;
    tvi_node *word = tvi_with(OP_MUL, tvi_with(OP_SHIFT_RIGHT, offset, 3), 4);
    tvi_node *shift = shift_of(offset, 8, TV_U32);
    tvi_node *mask = tvi_binary(OP_SHIFT_LEFT, tvi_like(shift, 15), shift);
    TVI_STATEMENT(writer, OP_ATOMIC_AND, memory->node, word, tvi_unary(OP_NOT, mask));
    TVI_STATEMENT(writer, OP_ATOMIC_OR, memory->node, word,
                  tvi_binary(OP_SHIFT_LEFT, tvi_convert(value, TV_U32), shift));
}

tvi_row tvi_read_run(tvi_memory *memory, tvi_node *offset, int count)
{
    if (tvi_has_half_bytes(memory))
        return (tvi_row){{read_halves(memory, offset, count)}};
    return read_numbers(memory, offset, count, tvi_parts_of(memory->operand.layout.dtype));
}

void tvi_write_run(tvi_memory *memory, tvi_node *offset, tvi_row row, bool in_pairs)
{
    tvi_node *value = row.parts[0];
    const int count = value->width;
    if (!tvi_has_half_bytes(memory)) {
        write_numbers(memory, offset, row);
    } else if (in_pairs && count > 1) {
        tvi_node *high = tvi_with(OP_SHIFT_LEFT, tvi_lanes(value, 1, count / 2, 2), 4);
        tvi_row bytes = {{tvi_binary(OP_OR, tvi_lanes(value, 0, count / 2, 2), high)}};
        write_numbers(memory, tvi_with(OP_SHIFT_RIGHT, offset, 1), bytes);
    } else {
        for (int i = 0; i < count; i++)
            write_half(memory, tvi_with(OP_ADD, offset, i), tvi_lanes(value, i, 1, 1));
    }
}

/// What the channels of a pixel become in a kernel.
static tv_dtype channel_type(tv_dtype dtype)
{
    return tvi_is_float(dtype) ? TV_F32
                               : tvi_integer_type(32, tvi_types[dtype].kind == TV_KIND_INT);
}

static tvi_node *pixel_column(tvi_node *x, int first)
{
    return tvi_convert(tvi_with(OP_ADD, tvi_with(OP_SHIFT_RIGHT, x, 2), first / PIXEL), TV_I32);
}

tvi_row tvi_read_pixels(tvi_memory *memory, tvi_node *y, tvi_node *x, int count)
{
    const tv_dtype dtype = memory->operand.layout.dtype, channel = channel_type(dtype);
    tvi_node *pixels[TVI_MAX_LANES / PIXEL];
    for (int i = 0; i < count; i += PIXEL) {
        tvi_node *column = pixel_column(x, i);
        pixels[i / PIXEL] = tvi_emit(x->writer, OP_PIXEL, channel, PIXEL,
                                     TVI_NODES(memory->node, column, tvi_convert(y, TV_I32)));
    }
    tvi_node *all = tvi_join(count / PIXEL, pixels);
    return (tvi_row){{tvi_cast(all, channel, dtype, TV_ROUND_DEFAULT, TV_OVERFLOW_WRAP)}};
}

void tvi_write_pixels(tvi_memory *memory, tvi_node *y, tvi_node *x, tvi_row row)
{
    const tv_dtype dtype = memory->operand.layout.dtype;
    tvi_node *all =
        tvi_cast(row.parts[0], dtype, channel_type(dtype), TV_ROUND_DEFAULT, TV_OVERFLOW_WRAP);
    for (int i = 0; i < all->width; i += PIXEL) {
        tvi_node *column = pixel_column(x, i), *line = tvi_convert(y, TV_I32);
        TVI_STATEMENT(x->writer, OP_SET_PIXEL, memory->node, column, line,
                      tvi_lanes(all, i, PIXEL, 1));
    }
}
