// A writer's life, its memory, and its first error.
#include "writer/writer.h"

#include "base/alloc.h"
#include "base/text.h"
#include "layout/extents.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_SIZE = 32 * 1024,
    LONGEST_NAME = 32
};

struct tvi_chunk {
    tvi_chunk *previous;
    size_t used, size;
    max_align_t room[];
};

void *tvi_keep(tv_writer *writer, size_t size)
{
    size = (size + sizeof(max_align_t) - 1) / sizeof(max_align_t) * sizeof(max_align_t);
    tvi_chunk *chunk = writer->chunks;
    if (!chunk || size > chunk->size - chunk->used) {
        size_t room = size > CHUNK_SIZE ? size : CHUNK_SIZE;
        chunk = tvi_malloc(sizeof *chunk + room);
        if (!chunk)
            return TVI_REFUSE(writer, TV_ERR_MEMORY, "%s", tv_last_error());
        *chunk = (tvi_chunk){.previous = writer->chunks, .size = room};
        writer->chunks = chunk;
    }
    chunk->used += size;
    return memset((char *)chunk->room + chunk->used - size, 0, size);
}

const char *tvi_identifier(tv_writer *writer, const char *text, const char *otherwise)
{
    char *name = text ? tvi_keep(writer, LONGEST_NAME + 1) : NULL;
    if (!name)
        return otherwise;
    size_t length = 0;
    for (bool gap = false; *text && length + gap < LONGEST_NAME; text++) {
        char c = tvi_lowercase(*text);
        bool digit = c >= '0' && c <= '9';
        if (!digit && (c < 'a' || c > 'z')) {
            gap = length > 0;
            continue;
        }
        if (gap || (digit && length == 0))
            name[length++] = gap ? '_' : 'n';
        name[length++] = c;
        gap = false;
    }
    return length > 0 ? name : otherwise;
}

static void describe_tile(tvi_text *text, const tv_tile *tile)
{
    if (!tile) {
        tvi_text_add(text, "NULL");
    } else if (tile->literal) {
        char value[64];
        tv_scalar scalar = tv_scalar_of(tile->dtype, &tile->rows->parts[0]->bits);
        tv_scalar_text(&scalar, value, sizeof value);
        tvi_text_add(text, "%s", value);
    } else {
        tvi_text_add(text, "%s%s%s %dx%d", tile->name ? tile->name : "", tile->name ? ": " : "",
                     tv_dtype_name(tile->dtype), tile->height, tile->width);
    }
}

void tvi_refuse(tv_writer *writer, tv_status status, const char *format, ...)
{
    if (!tvi_sound(writer))
        return;
    char cause[TVI_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    tvi_text text = tvi_text_start(writer->failure.message, sizeof writer->failure.message);
    tvi_text_add(&text, "kernel '%s': %s(%s", writer->name, writer->operation,
                 writer->subject ? writer->subject : "");
    for (int i = 0; i < writer->operand_count; i++) {
        tvi_text_add(&text, "%s", i > 0 || writer->subject ? ", " : "");
        describe_tile(&text, writer->operands[i]);
    }
    tvi_text_add(&text, "): %s", cause);
    writer->failure.status = tv_fail(status, "%s", writer->failure.message);
}

bool tvi_accept(tv_writer *writer, tv_status status)
{
    if (status != TV_OK)
        tvi_refuse(writer, status, "%s", tv_last_error());
    return status == TV_OK;
}

static bool in_scope(const tv_tile *tile)
{
    for (int y = 0; y < tile->height; y++) {
        for (int part = 0; part < tvi_parts_of(tile->dtype); part++) {
            const tvi_node *node = tile->rows[y].parts[part];
            const tvi_node *block = node->op == OP_FOR ? node : node->block;
            if (block && !block->open)
                return false;
        }
    }
    return true;
}

tv_writer *tvi_begin(tv_writer *writer, const char *operation, int count, tv_tile *const *tiles)
{
    for (int i = 0; i < count && !writer; i++)
        writer = tiles[i] ? tiles[i]->writer : NULL;
    if (!tvi_sound(writer))
        return NULL;
    writer->operation = operation;
    writer->subject = NULL;
    writer->operand_count = count;
    for (int i = 0; i < count; i++)
        writer->operands[i] = tiles[i];

    for (int i = 0; i < count; i++) {
        const char *fault = !tiles[i]                    ? "is NULL"
                            : tiles[i]->writer != writer ? "belongs to another writer"
                            : !in_scope(tiles[i])        ? "was made in a block that has ended"
                                                         : NULL;
        if (fault)
            return TVI_REFUSE(writer, TV_ERR_ARGUMENT, "operand %d %s", i + 1, fault);
    }
    return writer;
}

tv_dtype tvi_index_type(tv_writer *writer)
{
    writer->index_settled = true;
    return writer->index_dtype;
}

tv_dtype tv_k_index_dtype(tv_writer *writer)
{
    return writer ? tvi_index_type(writer) : TV_NO_DTYPE;
}

tvi_node *tvi_index_literal(tv_writer *writer, int64_t value)
{
    return tvi_literal(writer, tvi_index_type(writer), (uint64_t)value);
}

static void set_group(tv_writer *writer, const tv_extents *group)
{
    if (!tvi_accept(writer, tvi_check_extents(group, "the group")))
        return;
    bool possible = group->rank >= 1 && group->rank <= 3;
    for (int i = 0; i < group->rank; i++)
        possible &= group->v[i] >= 1 && group->v[i] <= UINT16_MAX;
    if (possible)
        writer->group = *group;
    else
        tvi_refuse(writer, TV_ERR_SHAPE, "a group has 1 to 3 sizes from 1 to %d, not %s",
                   UINT16_MAX, tvi_quote(group).chars);
}

tv_writer *tv_writer_new(const char *name, const tv_writer_options *options)
{
    tv_writer *writer = tvi_malloc(sizeof *writer);
    if (!writer)
        return NULL;
    *writer = (tv_writer){
        .name = "unnamed",
        .exact = options && options->exact,
        .index_dtype = options && options->wide_indices ? TV_I64 : TV_I32,
        .list = &writer->body,
        .operation = "start",
        .nothing = {.writer = writer, .op = OP_CONSTANT, .type = TV_I32, .width = 1},
    };
    writer->name = tvi_identifier(writer, name, writer->name);
    if (options && options->group)
        set_group(writer, options->group);
    return writer;
}

tv_status tv_writer_status(const tv_writer *writer)
{
    return writer ? writer->failure.status : tvi_failed();
}

void tv_writer_free(tv_writer *writer)
{
    while (writer && writer->chunks) {
        tvi_chunk *chunk = writer->chunks;
        writer->chunks = chunk->previous;
        free(chunk);
    }
    free(writer);
}
