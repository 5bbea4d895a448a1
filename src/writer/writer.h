// The state of a writer, and what its public calls share: checks, failure, and tiles as rows.
#pragma once

#include "base/error.h"
#include "common/arith.h"
#include "writer/ir.h"

/// One row of a tile: a vector, or for a complex type one for each part.
typedef struct tvi_row {
    tvi_node *parts[2];
} tvi_row;

struct tv_tile {
    tv_writer *writer;
    tv_dtype dtype; ///< of a literal: TV_I64 or TV_F64
    bool literal, variable;
    int height, width;
    int column; ///< where the tile starts within its rows
    tvi_row *rows;
    const char *name;
};

/// A parameter that the kernel has if its node is used.
typedef struct tvi_parameter {
    tv_parameter facts;
    tvi_node *node;
    struct tvi_parameter *next;
} tvi_parameter;

typedef struct tvi_chunk tvi_chunk;

struct tv_writer {
    const char *name;
    bool exact;
    tv_extents group;
    tv_dtype index_dtype;
    bool index_settled;

    tvi_memory *memories[TV_MAX_OPERANDS]; ///< scalars too, in the order of declaration
    int memory_count;

    tvi_nodes body, functions;
    tvi_nodes *list; ///< the one that is being written
    tvi_node *block;
    int depth, steps;
    tvi_node *last_statement; ///< what follows it only computes values

    // The public call in progress, for messages.
    const char *operation;
    const char *subject;
    int operand_count;
    tv_tile *operands[TV_MAX_RANK + 1];

    tvi_failure failure;
    tvi_node nothing; ///< stands for every node after a failure
    tvi_chunk *chunks;
};

static inline bool tvi_sound(const tv_writer *writer)
{
    return writer && writer->failure.status == TV_OK;
}

// writer.c

/// Starts a public call, and checks that the tiles are there, the writer's, and in scope. With no
/// writer, takes that of a tile. Returns the writer, or NULL if the call is to do nothing.
tv_writer *tvi_begin(tv_writer *writer, const char *operation, int count, tv_tile *const *tiles);
#define TVI_BEGIN(writer, operation, ...)                                                          \
    tvi_begin(writer, operation, (int)(sizeof((tv_tile *[]){__VA_ARGS__}) / sizeof(tv_tile *)),    \
              (tv_tile *[]){__VA_ARGS__})

/// Fails the call in progress, naming it and its operands.
void tvi_refuse(tv_writer *writer, tv_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define TVI_REFUSE(writer, ...) (tvi_refuse(writer, __VA_ARGS__), NULL)

/// Passes on the thread's last failure, unless `status` is TV_OK. Returns whether it was.
bool tvi_accept(tv_writer *writer, tv_status status);

/// Zeroed memory that lasts as long as the writer.
void *tvi_keep(tv_writer *writer, size_t size);

/// A lower-case identifier made from any text, or `otherwise`. Names in the source are one of these
/// and a suffix, which is what keeps them from the dialect's own.
const char *tvi_identifier(tv_writer *writer, const char *text, const char *otherwise);

/// Settles the index type.
tv_dtype tvi_index_type(tv_writer *writer);
tvi_node *tvi_index_literal(tv_writer *writer, int64_t value);

// rows.c

/// The type of the lanes that hold a type.
tv_dtype tvi_held_type(tv_dtype dtype);

static inline int tvi_parts_of(tv_dtype dtype)
{
    return tvi_types[dtype].kind == TV_KIND_COMPLEX ? 2 : 1;
}

/// A tile whose rows are still to be set. Returns NULL for a type or a size that no tile has.
tv_tile *tvi_tile_new(tv_writer *writer, tv_dtype dtype, int height, int width);
tv_tile *tvi_scalar_tile(tvi_node *node);

/// `tile`, or NULL if the writer has failed.
tv_tile *tvi_result(tv_tile *tile);

/// A value's bytes as a row of constants.
tvi_row tvi_constant_row(tv_writer *writer, tv_dtype dtype, const void *bytes);

/// Row `y` as it is now; a tile of one row has it at every `y`.
tvi_row tvi_row_of(const tv_tile *tile, int y);
void tvi_assign_row(const tv_tile *variable, int y, tvi_row value);

/// As their namesakes in ir.h, for each part.
tvi_row tvi_row_splat(tvi_row row, int width);
tvi_row tvi_row_lanes(tvi_row row, int first, int width, int step);
tvi_row tvi_row_join(int count, const tvi_row *rows);
tvi_row tvi_row_variable(tvi_row initial, const char *name);
tvi_row tvi_row_read(tvi_row variable);
void tvi_row_assign(tvi_row variable, tvi_row value);
void tvi_row_name(tvi_row row, const char *name);

/// Gives a literal its type: `dtype`, or with TV_NO_DTYPE its own. Other tiles stay as they are.
tv_tile *tvi_typed(tv_tile *tile, tv_dtype dtype);

/// Converts a literal now, on the host.
tv_tile *tvi_literal_as(tv_tile *literal, tv_dtype dtype, const tv_cast_options *options);

/// Gives the literals among `tiles` the type of the others, and fails unless all have one.
bool tvi_unify(int count, tv_tile **tiles);

/// Fails unless `tile` has the type, and can be broadcast to the size. Literals are given the type.
tv_tile *tvi_conform(tv_tile *tile, tv_dtype dtype, int height, int width);

// operands.c

/// Components of a tensor: constants if they are fixed, and otherwise parameters.
tvi_node *tvi_size(tvi_memory *memory, tv_axis_set axes);
tvi_node *tvi_stride(tvi_memory *memory, int axis);
tvi_node *tvi_offset(tvi_memory *memory);

// tiles.c

/// As tv_k_transpose(), within another call.
tv_tile *tvi_transpose(tv_tile *tile);
