// Public calls for control flow, the grid, and text that passes into the source.
#include "writer/conversions.h"
#include "writer/writer.h"

#include <string.h>

static tv_tile *place(tv_writer *writer, const char *operation, tvi_opcode op, int axis)
{
    if (!tvi_begin(writer, operation, 0, NULL))
        return NULL;
    if (axis < -3 || axis > -1)
        return TVI_REFUSE(writer, TV_ERR_RANGE,
                          "the axes of a grid are -1 (the innermost), -2 and -3, not %d", axis);
    int from_end = writer->group.rank + axis;
    if (op == OP_LOCAL_SIZE && writer->group.rank > 0)
        return tvi_scalar_tile(
            tvi_index_literal(writer, from_end < 0 ? 1 : writer->group.v[from_end]));
    tvi_node *node = tvi_emit(writer, op, tvi_index_type(writer), 1, 0, NULL);
    node->bits = (uint64_t)(-1 - axis);
    node->natural = true;
    return tvi_scalar_tile(node);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_PLACE(name, op)                                                                     \
    tv_tile *tv_k_##name(tv_writer *writer, int axis)                                              \
    {                                                                                              \
        return place(writer, #name, op, axis);                                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_PLACE(global_id, OP_GLOBAL_ID)
DEFINE_PLACE(global_size, OP_GLOBAL_SIZE)
DEFINE_PLACE(local_id, OP_LOCAL_ID)
DEFINE_PLACE(local_size, OP_LOCAL_SIZE)
DEFINE_PLACE(group_id, OP_GROUP_ID)
DEFINE_PLACE(group_count, OP_GROUP_COUNT)

static void mark_statement(tv_writer *writer)
{
    writer->last_statement = writer->body.last;
}

static void deepen(tv_writer *writer)
{
    if (++writer->depth > TV_MAX_NESTING)
        tvi_refuse(writer, TV_ERR_LIMIT, "at most %d blocks can be open", TV_MAX_NESTING);
    mark_statement(writer);
}

static void open_if(tv_writer *writer, const tv_tile *condition, bool continues)
{
    if (tv_k_dtype(condition) != TV_BOOL || condition->height > 1 || condition->width > 1) {
        tvi_refuse(writer, TV_ERR_TYPE, "the condition must be a bool scalar");
        return;
    }
    tvi_node *truth = tvi_truth(tvi_row_of(condition, 0).parts[0]);
    tvi_open(TVI_STATEMENT(writer, OP_IF, truth))->bits = continues;
    deepen(writer);
}

void tv_k_if(tv_writer *writer, tv_tile *condition)
{
    writer = TVI_BEGIN(writer, "if", condition);
    if (writer)
        open_if(writer, condition, false);
}

static bool check_open_if(tv_writer *writer)
{
    if (writer && (!writer->block || writer->block->op != OP_IF))
        tvi_refuse(writer, TV_ERR_ARGUMENT,
                   "the open block is not a branch that an else can follow");
    return tvi_sound(writer);
}

void tv_k_else(tv_writer *writer)
{
    if (!check_open_if(tvi_begin(writer, "else", 0, NULL)))
        return;
    tvi_else(writer);
    mark_statement(writer);
}

// C has computed the condition before this call, and so within the branch that is ending. The
// `else` therefore goes in after that branch's last statement.
void tv_k_else_if(tv_writer *writer, tv_tile *condition)
{
    writer = TVI_BEGIN(writer, "else_if", condition);
    if (!check_open_if(writer))
        return;
    tvi_node *branch = writer->block;
    tvi_nodes moved = {writer->last_statement->next, writer->body.last};
    writer->body.last = writer->last_statement;
    tvi_else(writer);
    if (moved.first) {
        writer->body.last->next = moved.first;
        moved.first->previous = writer->body.last;
        writer->body.last = moved.last;
    }
    for (tvi_node *node = moved.first; node; node = node->next)
        node->block = node->block == branch ? writer->block : node->block;
    if (TVI_BEGIN(writer, "else_if", condition))
        open_if(writer, condition, true);
}

void tv_k_end(tv_writer *writer)
{
    if (tvi_begin(writer, "end", 0, NULL) && !writer->block)
        tvi_refuse(writer, TV_ERR_ARGUMENT, "no block is open");
    for (bool more = true; more && tvi_sound(writer); writer->depth--) {
        const tvi_node *block = writer->block;
        more = (block->op == OP_ELSE ? block->arguments[0] : block)->bits == 1;
        tvi_close(writer);
        mark_statement(writer);
    }
}

tv_tile *tv_k_for(tv_writer *writer, tv_tile *start, tv_tile *stop, tv_tile *step)
{
    tv_tile *tiles[] = {start, stop, step};
    writer = tvi_begin(writer, "for", 3, tiles);
    if (!writer || !tvi_unify(3, tiles))
        return NULL;
    tvi_node *bounds[3];
    for (int i = 0; i < 3; i++) {
        const tv_tile *tile = tiles[i];
        if (!tvi_is_integer(tile->dtype) || tvi_bits_of(tile->dtype) < 32 || tile->height > 1 ||
            tile->width > 1)
            return TVI_REFUSE(writer, TV_ERR_TYPE, "it takes integer scalars of 32 or 64 bits");
        bounds[i] = tvi_row_of(tile, 0).parts[0];
    }
    if (tvi_equals(bounds[2], 0))
        return TVI_REFUSE(writer, TV_ERR_ARGUMENT, "the step is 0");
    tvi_node *counter = tvi_loop(bounds[0], bounds[1], bounds[2]);
    deepen(writer);
    return tvi_scalar_tile(counter);
}

static tvi_node *statement(tv_writer *writer, tvi_opcode op, int count, tvi_node *const *arguments)
{
    tvi_node *node = tvi_emit(writer, op, TV_NO_DTYPE, 0, count, arguments);
    mark_statement(writer);
    return node;
}

void tv_k_break(tv_writer *writer)
{
    if (!tvi_begin(writer, "break", 0, NULL))
        return;
    const tvi_node *block = writer->block;
    while (block && block->op != OP_FOR)
        block = block->block;
    if (!block)
        tvi_refuse(writer, TV_ERR_ARGUMENT, "no loop is open");
    statement(writer, OP_BREAK, 0, NULL);
}

void tv_k_return(tv_writer *writer)
{
    if (tvi_begin(writer, "return", 0, NULL))
        statement(writer, OP_RETURN, 0, NULL);
}

void tv_k_barrier(tv_writer *writer)
{
    if (tvi_begin(writer, "barrier", 0, NULL))
        statement(writer, OP_BARRIER, 0, NULL);
}

static char *keep_text(tv_writer *writer, const char *text)
{
    if (!writer || !tvi_accept(writer, TVI_GIVEN(text)))
        return NULL;
    size_t length = strnlen(text, TV_MAX_KERNEL_TEXT + 1);
    if (length > TV_MAX_KERNEL_TEXT)
        return TVI_REFUSE(writer, TV_ERR_LIMIT, "the text is longer than %d bytes",
                          TV_MAX_KERNEL_TEXT);
    char *kept = tvi_keep(writer, length + 1);
    return kept ? memcpy(kept, text, length) : NULL;
}

void tv_k_comment(tv_writer *writer, const char *text)
{
    text = keep_text(tvi_begin(writer, "comment", 0, NULL), text);
    if (text)
        statement(writer, OP_COMMENT, 0, NULL)->text = text;
}

void tv_k_print(tv_writer *writer, const char *label, tv_tile *tile)
{
    writer = TVI_BEGIN(writer, "print", tile);
    label = keep_text(writer, label);
    tile = label ? tvi_typed(tile, TV_NO_DTYPE) : NULL;
    if (tile && tvi_parts_of(tile->dtype) > 1)
        tvi_refuse(writer, TV_ERR_TYPE, "print the parts of a complex tile one by one");
    for (int y = 0; tile && y < tile->height; y++) {
        tv_dtype dtype = tile->dtype;
        tvi_node *values[TVI_MAX_LANES], *row = tvi_row_of(tile, y).parts[0];
        row = tvi_cast(row, dtype, tvi_working_type(dtype), TV_ROUND_DEFAULT, TV_OVERFLOW_WRAP);
        for (int x = 0; x < tile->width; x++)
            values[x] = tvi_lanes(row, x, 1, 1);
        statement(writer, OP_PRINT, tile->width, values)->text = label;
    }
}

static tvi_node *raw_tile(tv_writer *writer, const tv_tiles *tiles, int index)
{
    if (index >= tiles->count)
        return TVI_REFUSE(writer, TV_ERR_RANGE, "there is no tile for $%d", index);
    const tv_tile *tile = tvi_typed(tiles->v[index], TV_NO_DTYPE);
    if (!tile || tile->height > 1 || tvi_parts_of(tile->dtype) > 1)
        return TVI_REFUSE(writer, TV_ERR_SHAPE, "$%d is not one row of a real type", index);
    if (tvi_held_type(tile->dtype) != tile->dtype)
        return TVI_REFUSE(writer, TV_ERR_TYPE,
                          "$%d is %s, which raw code would see as its bits; use tv_k_cast()", index,
                          tv_dtype_name(tile->dtype));
    tvi_node *whole = tile->rows->parts[0];
    return tile->variable && tile->width == whole->width ? whole : tvi_row_of(tile, 0).parts[0];
}

static tvi_node *raw_tensor(tv_writer *writer, const char *name)
{
    for (int i = 0; i < writer->memory_count; i++) {
        const tvi_memory *memory = writer->memories[i];
        if (memory->operand.kind == TV_OPERAND_BUFFER && strcmp(memory->operand.name, name) == 0)
            return memory->node;
    }
    return TVI_REFUSE(writer, TV_ERR_ARGUMENT, "no buffer or local array is called '%s'", name);
}

/// Resolves the reference that follows a '$', and moves `*from` past it.
static tvi_node *raw_reference(tv_writer *writer, const tv_tiles *tiles, char **from)
{
    char *text = *from, *end = *text == '{' ? strchr(text, '}') : NULL;
    *from = end ? end + 1 : text + 1;
    if (*text >= '0' && *text <= '9')
        return raw_tile(writer, tiles, *text - '0');
    if (!end)
        return TVI_REFUSE(writer, TV_ERR_ARGUMENT, "'$' must be followed by a digit or by {name}");
    *end = '\0';
    return raw_tensor(writer, tvi_identifier(writer, text + 1, ""));
}

void tv_k_raw(tv_writer *writer, const char *code, const tv_tiles *tiles)
{
    const tv_tiles none = {};
    tiles = tiles && tiles->count >= 0 && tiles->count <= TV_MAX_RANK ? tiles : &none;
    writer = tvi_begin(writer, "raw", tiles->count, tiles->v);
    char *text = keep_text(writer, code);
    tvi_node **references = text ? tvi_keep(writer, (strlen(text) / 2 + 1) * sizeof(void *)) : NULL;
    if (!references)
        return;
    // Each reference shrinks to its '$'.
    int count = 0;
    char *to = text;
    for (char *from = text; *from; to++) {
        *to = *from++;
        if (*to == '$' && !(references[count++] = raw_reference(writer, tiles, &from)))
            return;
    }
    *to = '\0';
    statement(writer, OP_RAW, count, references)->text = text;
}
