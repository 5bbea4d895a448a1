// Values, in OpenCL C.
#include "writer/opencl_c/expressions.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct spelling {
    const char *integers, *floats, *truths; ///< NULL: as for integers
    tvi_binding binding;                    ///< BINDS_AS_NAME for a function
} spelling;

// clang-format off
static const spelling SPELLINGS[OP_COUNT] = {
    [OP_GLOBAL_ID]     = {"get_global_id",   NULL,   NULL, BINDS_AS_NAME},
    [OP_GLOBAL_SIZE]   = {"get_global_size", NULL,   NULL, BINDS_AS_NAME},
    [OP_LOCAL_ID]      = {"get_local_id",    NULL,   NULL, BINDS_AS_NAME},
    [OP_LOCAL_SIZE]    = {"get_local_size",  NULL,   NULL, BINDS_AS_NAME},
    [OP_GROUP_ID]      = {"get_group_id",    NULL,   NULL, BINDS_AS_NAME},
    [OP_GROUP_COUNT]   = {"get_num_groups",  NULL,   NULL, BINDS_AS_NAME},
    [OP_ADD]           = {"+",               NULL,   NULL, BINDS_AS_SUM},
    [OP_SUB]           = {"-",               NULL,   NULL, BINDS_AS_SUM},
    [OP_MUL]           = {"*",               NULL,   NULL, BINDS_AS_PRODUCT},
    [OP_DIV]           = {"/",               NULL,   NULL, BINDS_AS_PRODUCT},
    [OP_MOD]           = {"%",               "fmod", NULL, BINDS_AS_PRODUCT},
    [OP_MIN]           = {"min",             "fmin", NULL, BINDS_AS_NAME},
    [OP_MAX]           = {"max",             "fmax", NULL, BINDS_AS_NAME},
    [OP_NEG]           = {"-",               NULL,   NULL, BINDS_AS_PREFIX},
    [OP_ABS]           = {"abs",             "fabs", NULL, BINDS_AS_NAME},
    [OP_EXP]           = {"exp",             NULL,   NULL, BINDS_AS_NAME},
    [OP_LOG]           = {"log",             NULL,   NULL, BINDS_AS_NAME},
    [OP_TANH]          = {"tanh",            NULL,   NULL, BINDS_AS_NAME},
    [OP_ERF]           = {"erf",             NULL,   NULL, BINDS_AS_NAME},
    [OP_SQRT]          = {"sqrt",            NULL,   NULL, BINDS_AS_NAME},
    [OP_FLOOR]         = {"floor",           NULL,   NULL, BINDS_AS_NAME},
    [OP_CEIL]          = {"ceil",            NULL,   NULL, BINDS_AS_NAME},
    [OP_TRUNC]         = {"trunc",           NULL,   NULL, BINDS_AS_NAME},
    [OP_RINT]          = {"rint",            NULL,   NULL, BINDS_AS_NAME},
    [OP_ROUND]         = {"round",           NULL,   NULL, BINDS_AS_NAME},
    [OP_FMA]           = {"fma",             NULL,   NULL, BINDS_AS_NAME},
    [OP_NOT]           = {"~",               NULL,   "!",  BINDS_AS_PREFIX},
    [OP_AND]           = {"&",               NULL,   "&&", BINDS_ANYHOW},
    [OP_OR]            = {"|",               NULL,   "||", BINDS_ANYHOW},
    [OP_XOR]           = {"^",               NULL,   NULL, BINDS_ANYHOW},
    [OP_SHIFT_LEFT]    = {"<<",              NULL,   NULL, BINDS_ANYHOW},
    [OP_SHIFT_RIGHT]   = {">>",              NULL,   NULL, BINDS_ANYHOW},
    [OP_LEADING_ZEROS] = {"clz",             NULL,   NULL, BINDS_AS_NAME},
    [OP_EQUAL]         = {"==",              NULL,   NULL, BINDS_AS_COMPARISON},
    [OP_NOT_EQUAL]     = {"!=",              NULL,   NULL, BINDS_AS_COMPARISON},
    [OP_LESS]          = {"<",               NULL,   NULL, BINDS_AS_COMPARISON},
    [OP_LESS_EQUAL]    = {"<=",              NULL,   NULL, BINDS_AS_COMPARISON},
    [OP_GREATER]       = {">",               NULL,   NULL, BINDS_AS_COMPARISON},
    [OP_GREATER_EQUAL] = {">=",              NULL,   NULL, BINDS_AS_COMPARISON},
};

static const struct {
    const char *name, *suffix; ///< of the type, and of its literals; without one, they are cast
} TYPES[TV_DTYPE_END] = {
    [TV_I8]  = {"char",  NULL}, [TV_U8]  = {"uchar",  NULL},
    [TV_I16] = {"short", NULL}, [TV_U16] = {"ushort", NULL},
    [TV_I32] = {"int",   ""},   [TV_U32] = {"uint",   "u"},
    [TV_I64] = {"long",  "l"},  [TV_U64] = {"ulong",  "ul"},
    [TV_F32] = {"float", "f"},  [TV_F64] = {"double", ""},
    [TV_BOOL] = {"int",  ""},
};
// clang-format on

void tvi_print_type(tvi_text *text, tv_dtype type, int width)
{
    tvi_text_add(text, "%s%.0d", TYPES[type].name, width > 1 ? width : 0);
}

// A vector of truth values is a vector of integers, 0 or -1, as large as what was compared.
void tvi_print_type_of(tvi_text *text, const tvi_node *node)
{
    bool is_mask = node->type == TV_BOOL && node->width > 1;
    tvi_print_type(text, is_mask ? tvi_integer_type((int)node->bits, true) : node->type,
                   node->width);
}

static void print_cast(tvi_text *text, tv_dtype type, int width)
{
    tvi_text_add(text, "(");
    tvi_print_type(text, type, width);
    tvi_text_add(text, ")");
}

static void open_call(tvi_text *text, const char *prefix, tv_dtype type, int width)
{
    tvi_text_add(text, "%s", prefix);
    tvi_print_type(text, type, width);
    tvi_text_add(text, "(");
}

/// Decimal where that is sure to be exact, or nine digits are; in the C locale, whatever the
/// host's.
static void print_digits(tvi_text *text, double value, bool is_f32)
{
    char digits[48];
    bool is_short = value > -1e9 && value < 1e9 && value * 256 == (double)(int64_t)(value * 256);
    snprintf(digits, sizeof digits, is_short ? "%.17g" : is_f32 ? "%.9g" : "%a", value);
    size_t whole = strspn(digits, "-0123456789x");
    const char *rest = digits + whole + strcspn(digits + whole, "0123456789abcdefp");
    bool has_point = rest > digits + whole;
    tvi_text_add(text, "%.*s%s%s", (int)whole, digits, has_point ? "." : *rest ? "" : ".0", rest);
}

static void print_real(tvi_text *text, tv_dtype type, uint64_t bits)
{
    const tvi_type *facts = &tvi_types[type];
    const uint64_t magnitude = bits & (UINT64_MAX >> (65 - facts->bits));
    if (magnitude > facts->largest_code ||
        (magnitude > 0 && magnitude >> facts->mantissa_bits == 0)) {
        open_call(text, "as_", type, 1);
        tvi_text_add(text, "0x%" PRIx64 "%s)", bits, type == TV_F32 ? "u" : "ul");
        return;
    }
    double value = magnitude > 0 ? tvi_value_of_code(type, magnitude) : 0;
    print_digits(text, bits == magnitude ? value : -value, type == TV_F32);
    tvi_text_add(text, "%s", TYPES[type].suffix);
}

static void print_number(tvi_text *text, tv_dtype type, uint64_t bits)
{
    const char *suffix = TYPES[type].suffix ? TYPES[type].suffix : "";
    if (tvi_is_float(type)) {
        print_real(text, type, bits);
    } else if (tvi_types[type].kind != TV_KIND_INT || (int64_t)bits >= 0) {
        tvi_text_add(text, bits > UINT16_MAX ? "0x%" PRIx64 "%s" : "%" PRIu64 "%s", bits, suffix);
    } else if (tvi_bits_of(type) >= 32 && (int64_t)bits == tvi_lowest_integer(type)) {
        tvi_text_add(text, "%s_MIN", type == TV_I32 ? "INT" : "LONG");
    } else {
        tvi_text_add(text, "%" PRId64 "%s", (int64_t)bits, suffix);
    }
}

static void print_constant(tvi_text *text, const tvi_node *node, int width)
{
    if (width > 1 || !TYPES[node->type].suffix)
        print_cast(text, node->type, width);
    tvi_text_add(text, "%s", width > 1 ? "(" : "");
    print_number(text, node->type, node->bits);
    tvi_text_add(text, "%s", width > 1 ? ")" : "");
}

static bool is_splat(const tvi_node *node)
{
    bool same = node->op == OP_PICK;
    for (int i = 1; same && i < node->width; i++)
        same = node->arguments[i] == node->arguments[0] && node->lanes[i] == node->lanes[0];
    return same;
}

/// Lanes `first` to `first + count` of a pick, which have one source.
static void print_swizzle(tvi_text *text, const tvi_node *pick, int first, int count,
                          tvi_binding place)
{
    const tvi_node *source = pick->arguments[first];
    const uint8_t *lanes = &pick->lanes[first];
    bool whole = count == source->width, alternate = count > 1 && 2 * count == source->width;
    for (int i = 0; i < count; i++) {
        whole &= lanes[i] == i;
        alternate &= lanes[i] == 2 * i + lanes[0] % 2;
    }
    tvi_print_use(text, source, whole ? place : BINDS_AS_NAME);
    if (!whole)
        tvi_text_add(text, "%s", !alternate ? ".s" : lanes[0] ? ".odd" : ".even");
    for (int i = 0; !whole && !alternate && i < count; i++)
        tvi_text_add(text, "%x", lanes[i]);
}

/// How many lanes of a pick, from `first` on, make one swizzle.
static int swizzle_length(const tvi_node *pick, int first)
{
    const tvi_node *source = pick->arguments[first];
    int count = 1;
    while (source->width > 1 && first + count < pick->width &&
           pick->arguments[first + count] == source)
        count++;
    while (!tvi_is_width(count))
        count--;
    return count;
}

/// Whether a pick of 8 or 16 lanes takes neighbours from two vectors in turn.
static bool is_zip(const tvi_node *node)
{
    bool zips = node->width >= 8 && node->arguments[0] != node->arguments[1];
    for (int i = 2; zips && i < node->width; i++)
        zips = node->arguments[i] == node->arguments[i - 2] &&
               node->lanes[i] == node->lanes[i - 2] + 1;
    return zips;
}

// Given single lanes, LLVM traces each back through all the zips of a transposition, and then needs
// up to five times the shuffles.
static void print_zip(tvi_text *text, const tvi_node *node)
{
    const int half = node->width / 2;
    tvi_text_add(text, "(");
    print_cast(text, node->type, node->width);
    for (int side = 0; side < 2; side++) {
        tvi_text_add(text, "%s", side == 0 ? "(" : ", ");
        tvi_print_use(text, node->arguments[side], BINDS_AS_NAME);
        tvi_text_add(text, ".s");
        for (int i = 0; i < half; i++)
            tvi_text_add(text, "%x", node->lanes[side] + i);
    }
    tvi_text_add(text, ")).s");
    for (int i = 0; i < node->width; i++)
        tvi_text_add(text, "%x", i % 2 * half + i / 2);
}

static void print_pick(tvi_text *text, const tvi_node *node)
{
    if (is_zip(node)) {
        print_zip(text, node);
        return;
    }
    const int count = is_splat(node) ? 1 : node->width;
    if (swizzle_length(node, 0) == node->width) {
        print_swizzle(text, node, 0, node->width, BINDS_AS_NAME);
        return;
    }
    print_cast(text, node->type, node->width);
    for (int i = 0, length; i < count; i += length) {
        length = (int)tvi_min(swizzle_length(node, i), count);
        tvi_text_add(text, "%s", i == 0 ? "(" : ", ");
        print_swizzle(text, node, i, length, BINDS_ANYHOW);
    }
    tvi_text_add(text, ")");
}

static void print_arguments(tvi_text *text, const tvi_node *node, int first)
{
    for (int i = first; i < node->count; i++) {
        tvi_print_use(text, node->arguments[i], BINDS_ANYHOW);
        tvi_text_add(text, "%s", i + 1 < node->count ? ", " : ")");
    }
}

static void print_mask(tvi_text *text, const tvi_node *truth, int bits, tvi_binding place)
{
    bool converts = truth->width > 1 && truth->bits != (uint64_t)bits;
    if (converts)
        open_call(text, "convert_", tvi_integer_type(bits, true), truth->width);
    tvi_print_use(text, truth, converts ? BINDS_ANYHOW : place);
    tvi_text_add(text, "%s", converts ? ")" : "");
}

static const char *spelling_of(const tvi_node *node)
{
    const spelling *s = &SPELLINGS[node->op];
    tv_dtype type = node->count > 0 ? node->arguments[0]->type : node->type;
    const char *special = type == TV_BOOL ? s->truths : tvi_is_float(type) ? s->floats : NULL;
    return special ? special : s->integers;
}

/// How the expression binds, before any cast that print_value() puts around it.
static tvi_binding bare_binding(const tvi_node *node)
{
    switch (node->op) {
    case OP_SELECT: return BINDS_ANYHOW;
    case OP_CONSTANT:
    case OP_LOAD: return BINDS_AS_PREFIX;
    case OP_PICK: return swizzle_length(node, 0) == node->width ? BINDS_AS_NAME : BINDS_AS_PREFIX;
    case OP_CONVERT: return node->width == 1 ? BINDS_AS_PREFIX : BINDS_AS_NAME;
    case OP_AND: return node->type == TV_BOOL ? BINDS_AS_LOGIC : BINDS_ANYHOW;
    case OP_MOD: return tvi_is_float(node->type) ? BINDS_AS_NAME : BINDS_AS_PRODUCT;
    default: return SPELLINGS[node->op].integers ? SPELLINGS[node->op].binding : BINDS_AS_NAME;
    }
}

/// C widens small scalars to int, and gives some functions a type of their own.
static bool needs_cast(const tvi_node *node)
{
    if (node->op >= OP_GLOBAL_ID && node->op <= OP_GROUP_COUNT)
        return true;
    bool is_operator =
        node->op == OP_SELECT || (node->op >= OP_ADD && bare_binding(node) != BINDS_AS_NAME);
    return is_operator && node->width == 1 && !TYPES[node->type].suffix;
}

static void print_infix(tvi_text *text, const tvi_node *node)
{
    const tvi_node *a = node->arguments[0], *b = node->arguments[1];
    const tvi_binding binding = bare_binding(node);
    const tvi_binding left = a->type == TV_BOOL        ? BINDS_AS_LOGIC + (node->op != OP_AND)
                             : binding == BINDS_ANYHOW ? BINDS_AS_PREFIX
                             : binding == BINDS_AS_COMPARISON ? BINDS_AS_SUM
                                                              : binding;
    const tvi_binding right = left == binding ? left + 1 : left;
    // As ints, two large ushorts would overflow.
    bool widens = node->type == TV_U16 && node->width == 1 && node->op == OP_MUL;
    tvi_text_add(text, "%s", widens ? "(uint)" : "");
    tvi_print_use(text, a, widens ? BINDS_AS_PREFIX : left);
    tvi_text_add(text, " %s ", spelling_of(node));
    if (b->type == TV_BOOL)
        print_mask(text, b, (int)a->bits, right);
    else if (b->op == OP_CONSTANT)
        print_constant(text, b, 1);
    else if (b->inlined && is_splat(b))
        print_swizzle(text, b, 0, 1, right);
    else
        tvi_print_use(text, b, right);
}

static void print_operation(tvi_text *text, const tvi_node *node)
{
    const bool gives_unsigned = node->op == OP_ABS && tvi_types[node->type].kind == TV_KIND_INT;
    if (node->count == 0) {
        tvi_text_add(text, "%s(%d)", spelling_of(node), (int)node->bits);
    } else if (bare_binding(node) == BINDS_AS_NAME) {
        if (gives_unsigned)
            open_call(text, "as_", node->type, node->width);
        tvi_text_add(text, "%s(", spelling_of(node));
        print_arguments(text, node, 0);
        tvi_text_add(text, "%s", gives_unsigned ? ")" : "");
    } else if (node->count == 1) {
        tvi_text_add(text, "%s", spelling_of(node));
        tvi_print_use(text, node->arguments[0], BINDS_AS_NAME);
    } else {
        print_infix(text, node);
    }
}

static const char *space_of(const tvi_node *access)
{
    return access->arguments[0]->memory->local ? "local" : "global";
}

void tvi_print_address(tvi_text *text, const tvi_node *access)
{
    tvi_text_add(text, "%s + ", access->arguments[0]->text);
    tvi_print_use(text, access->arguments[1], BINDS_AS_PRODUCT);
}

void tvi_print_pointer(tvi_text *text, const tvi_node *node, tv_dtype type, int width)
{
    tvi_text_add(text, "(%s %s", space_of(node), node->op == OP_LOAD ? "const " : "");
    tvi_print_type(text, type, width);
    tvi_text_add(text, " *)(");
    tvi_print_address(text, node);
    tvi_text_add(text, ")");
}

void tvi_print_loose_access(tvi_text *text, const tvi_node *access, const tvi_node *value)
{
    tvi_text_add(text, "%s%s(%s, %s, %d, ", access->op == OP_LOAD ? "LOAD" : "STORE",
                 value->width == 3 ? "_SPLIT" : "", space_of(access), TYPES[value->type].name,
                 value->width);
    tvi_print_address(text, access);
}

bool tvi_is_aligned_access(const tvi_node *access, const tvi_node *value)
{
    return access->bits * 8 == (uint64_t)value->width * (uint64_t)tvi_bits_of(value->type);
}

static void print_load(tvi_text *text, const tvi_node *node)
{
    if (tvi_is_aligned_access(node, node)) {
        tvi_text_add(text, "*");
        tvi_print_pointer(text, node, node->type, node->width);
    } else {
        tvi_print_loose_access(text, node, node);
        tvi_text_add(text, ")");
    }
}

void tvi_print_image_call(tvi_text *text, const char *verb, const tvi_node *node, tv_dtype channel)
{
    const char *suffix = channel == TV_F32 ? "f" : channel == TV_I32 ? "i" : "ui";
    tvi_text_add(text, "%s_image%s(%s, %s(int2)(", verb, suffix, node->arguments[0]->text,
                 node->op == OP_PIXEL ? "nearest, " : "");
    tvi_print_use(text, node->arguments[1], BINDS_ANYHOW);
    tvi_text_add(text, ", ");
    tvi_print_use(text, node->arguments[2], BINDS_ANYHOW);
    tvi_text_add(text, ")");
}

static void print_select(tvi_text *text, const tvi_node *node)
{
    print_mask(text, node->arguments[0], tvi_bits_of(node->type), BINDS_AS_LOGIC);
    for (int i = 1; i < 3; i++) {
        tvi_text_add(text, " %c ", "?:"[i - 1]);
        tvi_print_use(text, node->arguments[i], BINDS_AS_SUM);
    }
}

static void print_bare(tvi_text *text, const tvi_node *node)
{
    switch (node->op) {
    case OP_CONSTANT: print_constant(text, node, node->width); break;
    case OP_PICK: print_pick(text, node); break;
    case OP_SELECT: print_select(text, node); break;
    case OP_READ: tvi_print_use(text, node->arguments[0], BINDS_AS_NAME); break;
    case OP_LOAD: print_load(text, node); break;
    case OP_PIXEL:
        tvi_print_image_call(text, "read", node, node->type);
        tvi_text_add(text, ")");
        break;
    case OP_CALL:
        tvi_text_add(text, "%s(", node->arguments[0]->text);
        print_arguments(text, node, 1);
        break;
    case OP_CONVERT:
    case OP_BITCAST:
        if (node->op == OP_CONVERT && node->width == 1) {
            print_cast(text, node->type, 1);
            tvi_print_use(text, node->arguments[0], BINDS_AS_PREFIX);
            break;
        }
        open_call(text, node->op == OP_CONVERT ? "convert_" : "as_", node->type, node->width);
        print_arguments(text, node, 0);
        break;
    default: print_operation(text, node);
    }
}

void tvi_print_value(tvi_text *text, const tvi_node *node)
{
    const bool cast = needs_cast(node), wrapped = cast && bare_binding(node) < BINDS_AS_NAME;
    if (cast)
        print_cast(text, node->type, 1);
    tvi_text_add(text, "%s", wrapped ? "(" : "");
    print_bare(text, node);
    tvi_text_add(text, "%s", wrapped ? ")" : "");
}

void tvi_print_use(tvi_text *text, const tvi_node *node, tvi_binding place)
{
    if (node->op == OP_PARAMETER || node->op == OP_MEMORY) {
        tvi_text_add(text, "%s", node->text);
    } else if (node->op != OP_CONSTANT && !node->inlined) {
        tvi_text_add(text, "%s%s%d", node->text ? node->text : "t", node->text ? "_" : "",
                     node->number);
    } else {
        bool wrapped = (needs_cast(node) ? BINDS_AS_PREFIX : bare_binding(node)) < place;
        tvi_text_add(text, "%s", wrapped ? "(" : "");
        tvi_print_value(text, node);
        tvi_text_add(text, "%s", wrapped ? ")" : "");
    }
}
