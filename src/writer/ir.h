// The representation between the writer's calls and a printer: a list of typed nodes, each a value
// of 1 to 16 lanes or a statement. It knows no tiles, no tensors and no dialect.
//
// A lane is an integer of 8 to 64 bits, a float32, a float64, or a truth value (TV_BOOL), which has
// no bits of its own. Other types are held as their codes. No function here returns NULL: once the
// writer has failed they give a harmless constant, so that lowering needs no checks.
#pragma once

#include "layout/dtype.h"

#include <tenview/writer.h>

enum {
    TVI_MAX_LANES = 16
};

typedef enum tvi_opcode {
    // Leaves, which are in no list.
    OP_CONSTANT,  ///< `bits` in every lane
    OP_PARAMETER, ///< of the kernel, or of a function
    OP_MEMORY,    ///< a buffer, an image or a local array: `memory`
    // Values.
    OP_PICK,    ///< lane i is lane `lanes[i]` of argument i
    OP_CONVERT, ///< the value; integers wrap, and floats that become integers must fit
    OP_BITCAST, ///< the bits, in any number of lanes, lowest first
    OP_SELECT,  ///< (truth, a, b); the truth may have one lane
    OP_CALL,    ///< (function, argument)
    OP_READ,    ///< (variable)
    OP_LOAD,    ///< (memory, byte offset); `bits` is the alignment in bytes
    OP_PIXEL,   ///< (memory, x, y)
    // Of the grid; `bits` is the dimension.
    OP_GLOBAL_ID,
    OP_GLOBAL_SIZE,
    OP_LOCAL_ID,
    OP_LOCAL_SIZE,
    OP_GROUP_ID,
    OP_GROUP_COUNT,
    // Lane by lane, on arguments of one type.
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV,
    OP_MOD,
    OP_MIN,
    OP_MAX,
    OP_NEG,
    OP_ABS,
    OP_EXP,
    OP_LOG,
    OP_TANH,
    OP_ERF,
    OP_SQRT,
    OP_FLOOR,
    OP_CEIL,
    OP_TRUNC,
    OP_RINT,
    OP_ROUND,
    OP_FMA,
    OP_NOT,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_LEADING_ZEROS,
    // These give truth values, whose `bits` is the size of what was compared.
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    // Statements that matter only if something uses them.
    OP_VARIABLE, ///< (initial value)
    OP_ASSIGN,   ///< (variable, value)
    OP_COMMENT,
    OP_IF,       ///< (truth); `bits` is 1 if it continues an `else`
    OP_ELSE,     ///< (the if)
    OP_FOR,      ///< (start, stop, step); as a value, the counter
    OP_FUNCTION, ///< (parameter, result)
    OP_END,      ///< (what opened the block)
    // Statements with effects.
    OP_STORE,      ///< (memory, byte offset, value); `bits` is the alignment in bytes
    OP_SET_PIXEL,  ///< (memory, x, y, value)
    OP_ATOMIC_AND, ///< (memory, byte offset, uint32)
    OP_ATOMIC_OR,
    OP_PREFETCH, ///< (memory, byte offset)
    OP_BREAK,
    OP_RETURN,
    OP_BARRIER,
    OP_PRINT, ///< (a scalar for each number); `text` is the label
    OP_RAW,   ///< (what each '$' in `text` stands for)
    OP_COUNT,
} tvi_opcode;

typedef struct tvi_node tvi_node;

/// What an OP_MEMORY stands for.
typedef struct tvi_memory {
    tv_operand operand;
    bool local, streamed;
    tv_dtype held;                    ///< the type of its lanes
    int64_t length;                   ///< of a local array, in lanes
    bool stored_pairs, stored_halves; ///< half-bytes were written as whole bytes; one by one
    tvi_node *node;
    struct tvi_parameter *parameters;
} tvi_memory;

struct tvi_node {
    tv_writer *writer;
    tvi_opcode op;
    tv_dtype type;
    int width;
    int count;
    tvi_node **arguments;
    uint8_t lanes[TVI_MAX_LANES];
    uint64_t bits;
    const char *text; ///< a name, or the text of a statement
    tvi_memory *memory;
    int zeros;       ///< the lowest bits of an integer that are known to be 0
    bool natural;    ///< it is an integer that is known not to be negative
    unsigned needs;  ///< TV_FEATURE_ flags
    tvi_node *block; ///< the statement that opened the block around it
    bool open;       ///< of such a statement: its block has not ended
    tvi_node *previous, *next;
    tvi_node *assignments; ///< of a variable, the last; of an assignment, the one before

    // Set by prune.c.
    bool live;
    bool inlined; ///< it is written where it is used, and has no line of its own
    bool in_raw;  ///< raw code uses it, at any time and any number of times
    int number;   ///< tells it from others of its name
    int position, uses, last_use, next_write, crowd;
    tvi_node *line, *pending;
};

typedef struct tvi_nodes {
    tvi_node *first, *last;
} tvi_nodes;

static inline bool tvi_is_float(tv_dtype type)
{
    return tvi_types[type].kind == TV_KIND_FLOAT;
}

static inline int tvi_bits_of(tv_dtype type)
{
    return tvi_types[type].bits;
}

static inline bool tvi_is_width(int width)
{
    return (width >= 1 && width <= 4) || width == 8 || width == 16;
}

static inline bool tvi_is_comparison(tvi_opcode op)
{
    return op >= OP_EQUAL && op <= OP_GREATER_EQUAL;
}

/// The integer type of 8 to 64 bits.
tv_dtype tvi_integer_type(int bits, bool is_signed);

// ir.c: making nodes.

/// Makes a node, and unless it is a leaf appends it to the open block.
tvi_node *tvi_emit(tv_writer *writer, tvi_opcode op, tv_dtype type, int width, int count,
                   tvi_node *const *arguments);

#define TVI_NODES(...)                                                                             \
    (int)(sizeof((tvi_node *[]){__VA_ARGS__}) / sizeof(tvi_node *)), ((tvi_node *[]){__VA_ARGS__})
#define TVI_STATEMENT(writer, op, ...) tvi_emit(writer, op, TV_NO_DTYPE, 0, TVI_NODES(__VA_ARGS__))

/// A scalar with these bits: for a signed type, they extend its sign.
tvi_node *tvi_literal(tv_writer *writer, tv_dtype type, uint64_t bits);
bool tvi_equals(const tvi_node *node, uint64_t bits);

/// A scalar is repeated to `width`; anything else has it already.
tvi_node *tvi_splat(tvi_node *node, int width);
tvi_node *tvi_pick(int width, tvi_node *const *sources, const uint8_t *lanes);

/// `width` lanes of `node`, from `first` on, `step` apart.
tvi_node *tvi_lanes(tvi_node *node, int first, int width, int step);

/// All the lanes of each node in turn.
tvi_node *tvi_join(int count, tvi_node *const *nodes);

tvi_node *tvi_convert(tvi_node *node, tv_dtype type);
tvi_node *tvi_bitcast(tvi_node *node, tv_dtype type);
tvi_node *tvi_choose(tvi_node *truth, tvi_node *a, tvi_node *b);

/// A bool as it is stored, and the way back.
tvi_node *tvi_flag(tvi_node *truth);
tvi_node *tvi_truth(tvi_node *flag);

tvi_node *tvi_variable(tvi_node *initial, const char *name);
tvi_node *tvi_read(tvi_node *variable);
void tvi_assign(tvi_node *variable, tvi_node *value);

/// What follows `statement` lies in its block, until tvi_close().
tvi_node *tvi_open(tvi_node *statement);
void tvi_else(tv_writer *writer);
void tvi_close(tv_writer *writer);
tvi_node *tvi_loop(tvi_node *start, tvi_node *stop, tvi_node *step);

// fold.c: operations lane by lane, simplified where integer constants allow.

/// Scalars among the arguments are repeated.
tvi_node *tvi_apply(tvi_opcode op, int count, tvi_node *const *arguments);

static inline tvi_node *tvi_unary(tvi_opcode op, tvi_node *a)
{
    return tvi_apply(op, 1, &a);
}

static inline tvi_node *tvi_binary(tvi_opcode op, tvi_node *a, tvi_node *b)
{
    return tvi_apply(op, TVI_NODES(a, b));
}

/// A scalar of the type of `node`, and an operation with one.
static inline tvi_node *tvi_like(const tvi_node *node, int64_t bits)
{
    return tvi_literal(node->writer, node->type, (uint64_t)bits);
}

static inline tvi_node *tvi_with(tvi_opcode op, tvi_node *a, int64_t bits)
{
    return tvi_binary(op, a, tvi_like(a, bits));
}
