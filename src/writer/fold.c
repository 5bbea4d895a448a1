// Operations lane by lane. Those on integer constants are done now, so that fixed sizes and strides
// leave no trace in the source, and the low bits of results are tracked, to prove alignment.
#include "writer/writer.h"

/// Unsigned constants above INT64_MAX, and whatever could trap, are left to the device.
static bool evaluate(tvi_opcode op, int64_t a, int64_t b, uint64_t *result)
{
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (op) {
    case OP_ADD: *result = x + y; return true;
    case OP_SUB: *result = x - y; return true;
    case OP_NEG: *result = -x; return true;
    case OP_MUL: *result = x * y; return true;
    case OP_DIV: *result = b > 0 ? (uint64_t)(a / b) : 0; return b > 0;
    case OP_MOD: *result = b > 0 ? (uint64_t)(a % b) : 0; return b > 0;
    case OP_MIN: *result = a < b ? x : y; return true;
    case OP_MAX: *result = a > b ? x : y; return true;
    case OP_AND: *result = x & y; return true;
    case OP_OR: *result = x | y; return true;
    case OP_SHIFT_LEFT: *result = x << (y & 63); return true;
    case OP_SHIFT_RIGHT: *result = (uint64_t)(a >> (y & 63)); return true;
    case OP_NOT_EQUAL: *result = a != b; return true;
    case OP_LESS: *result = a < b; return true;
    case OP_LESS_EQUAL: *result = a <= b; return true;
    case OP_GREATER_EQUAL: *result = a >= b; return true;
    default: return false;
    }
}

static bool is_plain_constant(const tvi_node *node)
{
    return node->op == OP_CONSTANT && node->width == 1 &&
           (node->type != TV_U64 || node->bits <= INT64_MAX);
}

static tvi_node *without_identity(tvi_opcode op, tvi_node *a, tvi_node *b)
{
    bool truths = a->type == TV_BOOL;
    switch (op) {
    case OP_ADD:
    case OP_OR: return tvi_equals(a, 0) ? b : tvi_equals(b, 0) ? a : NULL;
    case OP_SUB:
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT: return tvi_equals(b, 0) ? a : NULL;
    case OP_DIV: return tvi_equals(b, 1) ? a : NULL;
    case OP_MOD: return tvi_equals(b, 1) ? tvi_like(a, 0) : NULL;
    case OP_MUL:
    case OP_AND:
        if (tvi_equals(a, 0) || ((op == OP_MUL || truths) && tvi_equals(b, 1)))
            return a;
        return tvi_equals(b, 0) || ((op == OP_MUL || truths) && tvi_equals(a, 1)) ? b : NULL;
    default: return NULL;
    }
}

/// Of an operation with one argument, `b` is that again.
static tvi_node *simplify(tvi_opcode op, tvi_node *a, tvi_node *b)
{
    uint64_t result;
    if (is_plain_constant(a) && is_plain_constant(b) &&
        evaluate(op, (int64_t)a->bits, (int64_t)b->bits, &result))
        return tvi_literal(a->writer, tvi_is_comparison(op) ? TV_BOOL : a->type, result);
    if (op == OP_GREATER_EQUAL && a->natural && a->width == 1 && tvi_equals(b, 0))
        return tvi_literal(a->writer, TV_BOOL, 1);
    return without_identity(op, a, b);
}

static int64_t known_zeros(tvi_opcode op, const tvi_node *a, const tvi_node *b)
{
    int64_t count = b->op == OP_CONSTANT ? (int64_t)(b->bits & 63) : -1;
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MOD:
    case OP_MIN:
    case OP_MAX:
    case OP_NEG:
    case OP_ABS:
    case OP_OR:
    case OP_XOR: return tvi_min(a->zeros, b->zeros);
    case OP_MUL: return a->zeros + b->zeros;
    case OP_AND: return tvi_max(a->zeros, b->zeros);
    case OP_SHIFT_LEFT: return a->zeros + tvi_max(count, 0);
    case OP_SHIFT_RIGHT: return count < 0 ? 0 : a->zeros - count;
    default: return 0;
    }
}

tvi_node *tvi_apply(tvi_opcode op, int count, tvi_node *const *arguments)
{
    TVI_ASSUME(count >= 1 && count <= 3);
    tvi_node *a = arguments[0], *b = arguments[count - 1], *wide[3];
    TVI_ASSUME(a && b);
    int width = 1;
    for (int i = 0; i < count; i++)
        width = (int)tvi_max(width, arguments[i]->width);
    tvi_node *simpler = count <= 2 && !tvi_is_float(a->type) ? simplify(op, a, b) : NULL;
    if (simpler)
        return tvi_splat(simpler, width);

    for (int i = 0; i < count; i++)
        wide[i] = tvi_splat(arguments[i], width);
    tv_dtype type = tvi_is_comparison(op) ? TV_BOOL : a->type;
    tvi_node *node = tvi_emit(a->writer, op, type, width, count, wide);
    if (type == TV_BOOL)
        node->bits = a->type == TV_BOOL ? a->bits : (uint64_t)tvi_bits_of(a->type);
    else if (tvi_is_integer(type))
        node->zeros = (int)tvi_clamp(known_zeros(op, a, b), 0, 64);
    // Smaller integers wrap.
    node->natural = (type == TV_I32 || type == TV_I64) && a->natural && b->natural &&
                    (op == OP_ADD || op == OP_MUL || op == OP_DIV || op == OP_MOD);
    return node;
}
