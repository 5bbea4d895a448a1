// Making nodes: constants, moves between lanes, variables and blocks.
#include "writer/writer.h"

#include <string.h>

tv_dtype tvi_integer_type(int bits, bool is_signed)
{
    static const tv_dtype TYPES[][2] = {
        {TV_U8, TV_I8}, {TV_U16, TV_I16}, {TV_U32, TV_I32}, {TV_U64, TV_I64}};
    return TYPES[bits <= 8 ? 0 : bits <= 16 ? 1 : bits <= 32 ? 2 : 3][is_signed];
}

static void append(tv_writer *writer, tvi_node *node)
{
    tvi_nodes *list = writer->list;
    node->block = writer->block;
    node->previous = list->last;
    *(list->last ? &list->last->next : &list->first) = node;
    list->last = node;
}

tvi_node *tvi_emit(tv_writer *writer, tvi_opcode op, tv_dtype type, int width, int count,
                   tvi_node *const *arguments)
{
    if (writer->steps++ == TV_MAX_KERNEL_STEPS)
        tvi_refuse(writer, TV_ERR_LIMIT, "a kernel takes at most %d steps", TV_MAX_KERNEL_STEPS);
    size_t size = sizeof(tvi_node) + (size_t)count * sizeof(tvi_node *[1]);
    tvi_node *node = tvi_sound(writer) ? tvi_keep(writer, size) : NULL;
    if (!node)
        return &writer->nothing;
    *node = (tvi_node){.writer = writer, .op = op, .type = type, .width = width, .count = count};
    node->arguments = (tvi_node **)(node + 1);
    for (int i = 0; i < count; i++)
        node->arguments[i] = arguments[i];
    if (op > OP_MEMORY)
        append(writer, node);
    return node;
}

static tvi_node *constant(tv_writer *writer, tv_dtype type, int width, uint64_t bits)
{
    int unused = 64 - tvi_bits_of(type);
    bool is_signed = tvi_types[type].kind == TV_KIND_INT;
    tvi_node *node = tvi_emit(writer, OP_CONSTANT, type, width, 0, NULL);
    bits <<= unused;
    node->bits = is_signed ? (uint64_t)((int64_t)bits >> unused) : bits >> unused;
    node->zeros = node->bits ? __builtin_ctzll(node->bits) : 64;
    node->natural = (int64_t)node->bits >= 0;
    return node;
}

tvi_node *tvi_literal(tv_writer *writer, tv_dtype type, uint64_t bits)
{
    return constant(writer, type, 1, bits);
}

bool tvi_equals(const tvi_node *node, uint64_t bits)
{
    return node->op == OP_CONSTANT && node->bits == bits;
}

/// Looks through vectors that were put together from scalars. Other picks stay as they are: a
/// chain of swizzles is faster than the lane-by-lane moves that it comes to.
static tvi_node *source_of(tvi_node *node, uint8_t *lane)
{
    if (node->op == OP_PICK && node->arguments[*lane]->width == 1)
        node = node->arguments[*lane];
    else if (node->op == OP_CONSTANT && node->width > 1)
        node = tvi_like(node, (int64_t)node->bits);
    if (node->width == 1)
        *lane = 0;
    return node;
}

tvi_node *tvi_pick(int width, tvi_node *const *sources, const uint8_t *lanes)
{
    TVI_ASSUME(width >= 1);
    tv_writer *writer = sources[0]->writer;
    bool unchanged = width == sources[0]->width;
    for (int i = 0; i < width; i++)
        unchanged &= sources[i] == sources[0] && lanes[i] == i;
    if (unchanged || !tvi_sound(writer))
        return sources[0];

    tvi_node *from[TVI_MAX_LANES];
    uint8_t lane[TVI_MAX_LANES] = {};
    bool uniform = true;
    int zeros = 64;
    for (int i = 0; i < width; i++) {
        lane[i] = lanes[i];
        from[i] = source_of(sources[i], &lane[i]);
        uniform &= tvi_equals(from[i], from[0]->bits);
        zeros = (int)tvi_min(zeros, from[i]->zeros);
    }
    if (uniform)
        return constant(writer, from[0]->type, width, from[0]->bits);
    if (width == 1 && from[0]->width == 1)
        return from[0];
    tvi_node *node = tvi_emit(writer, OP_PICK, from[0]->type, width, width, from);
    memcpy(node->lanes, lane, sizeof lane);
    node->zeros = zeros;
    return node;
}

tvi_node *tvi_lanes(tvi_node *node, int first, int width, int step)
{
    tvi_node *sources[TVI_MAX_LANES];
    uint8_t lanes[TVI_MAX_LANES];
    for (int i = 0; i < width; i++) {
        sources[i] = node;
        lanes[i] = (uint8_t)(first + i * step);
    }
    return tvi_pick(width, sources, lanes);
}

tvi_node *tvi_splat(tvi_node *node, int width)
{
    return node->width == 1 ? tvi_lanes(node, 0, width, 0) : node;
}

tvi_node *tvi_join(int count, tvi_node *const *nodes)
{
    tvi_node *sources[TVI_MAX_LANES];
    uint8_t lanes[TVI_MAX_LANES];
    int width = 0;
    for (int i = 0; i < count; i++) {
        for (int lane = 0; lane < nodes[i]->width && width < TVI_MAX_LANES; lane++) {
            sources[width] = nodes[i];
            lanes[width++] = (uint8_t)lane;
        }
    }
    return tvi_pick(width, sources, lanes);
}

tvi_node *tvi_convert(tvi_node *node, tv_dtype type)
{
    if (node->type == type)
        return node;
    bool integers = tvi_is_integer(node->type) && tvi_is_integer(type);
    if (integers && node->op == OP_CONSTANT)
        return constant(node->writer, type, node->width, node->bits);
    tvi_node *converted = tvi_emit(node->writer, OP_CONVERT, type, node->width, 1, &node);
    converted->zeros = integers ? node->zeros : 0;
    return converted;
}

tvi_node *tvi_bitcast(tvi_node *node, tv_dtype type)
{
    if (node->op == OP_BITCAST)
        node = node->arguments[0];
    if (node->type == type || !tvi_sound(node->writer))
        return node;
    int width = node->width * tvi_bits_of(node->type) / tvi_bits_of(type);
    if (node->op == OP_CONSTANT && width == node->width)
        return constant(node->writer, type, width, node->bits);
    return tvi_emit(node->writer, OP_BITCAST, type, width, 1, &node);
}

tvi_node *tvi_choose(tvi_node *truth, tvi_node *a, tvi_node *b)
{
    int width = (int)tvi_max(truth->width, tvi_max(a->width, b->width));
    a = tvi_splat(a, width);
    b = tvi_splat(b, width);
    if (truth->op == OP_CONSTANT)
        return truth->bits ? a : b;
    tvi_node *node = tvi_emit(a->writer, OP_SELECT, a->type, width, TVI_NODES(truth, a, b));
    node->zeros = (int)tvi_min(a->zeros, b->zeros);
    return node;
}

tvi_node *tvi_flag(tvi_node *truth)
{
    tvi_node *one = tvi_literal(truth->writer, TV_U8, 1);
    return tvi_choose(truth, one, tvi_like(one, 0));
}

tvi_node *tvi_truth(tvi_node *flag)
{
    tvi_node **from = flag->arguments;
    if (flag->op == OP_SELECT && from[0]->width == flag->width && tvi_equals(from[1], 1) &&
        tvi_equals(from[2], 0))
        return from[0];
    return tvi_with(OP_NOT_EQUAL, flag, 0);
}

tvi_node *tvi_variable(tvi_node *initial, const char *name)
{
    tvi_node *node =
        tvi_emit(initial->writer, OP_VARIABLE, initial->type, initial->width, 1, &initial);
    node->text = name;
    return node;
}

tvi_node *tvi_read(tvi_node *variable)
{
    return tvi_emit(variable->writer, OP_READ, variable->type, variable->width, 1, &variable);
}

void tvi_assign(tvi_node *variable, tvi_node *value)
{
    tvi_node *assignment = TVI_STATEMENT(variable->writer, OP_ASSIGN, variable, value);
    assignment->assignments = variable->assignments;
    variable->assignments = assignment;
}

tvi_node *tvi_open(tvi_node *statement)
{
    tv_writer *writer = statement->writer;
    statement->open = true;
    writer->block = statement;
    return statement;
}

/// Ends the open block, and returns the statement that opened it.
static tvi_node *leave(tv_writer *writer)
{
    if (!tvi_sound(writer))
        return &writer->nothing;
    tvi_node *opener = writer->block;
    opener->open = false;
    writer->block = opener->block;
    return opener;
}

void tvi_else(tv_writer *writer)
{
    tvi_node *opener = leave(writer);
    tvi_open(tvi_emit(writer, OP_ELSE, TV_NO_DTYPE, 0, 1, &opener));
}

void tvi_close(tv_writer *writer)
{
    tvi_node *opener = leave(writer);
    TVI_STATEMENT(writer, OP_END, opener->op == OP_ELSE ? opener->arguments[0] : opener);
}

tvi_node *tvi_loop(tvi_node *start, tvi_node *stop, tvi_node *step)
{
    tvi_node *loop = tvi_emit(start->writer, OP_FOR, start->type, 1, TVI_NODES(start, stop, step));
    loop->zeros = (int)tvi_min(start->zeros, step->zeros);
    loop->natural = start->natural && step->natural;
    loop->text = "i";
    return tvi_open(loop);
}
