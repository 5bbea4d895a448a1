// Finding the nodes that matter, and laying them out in lines that a person can read.
#include "writer/finish.h"

#include <limits.h>

enum {
    MOST_IN_A_LINE = 7 ///< operations that are written inside another's line
};

typedef struct marker {
    tvi_node *pending; ///< marked, but not yet followed
    unsigned needs;
} marker;

static void mark(marker *m, tvi_node *node)
{
    if (!node || node->live)
        return;
    node->live = true;
    node->pending = m->pending;
    m->pending = node;
}

static void note_use(const tvi_node *node, tvi_memory *memory)
{
    tv_operand *operand = &memory->operand;
    const bool atomic = node->op == OP_ATOMIC_AND || node->op == OP_ATOMIC_OR;
    const bool reads = node->op == OP_LOAD || node->op == OP_PIXEL;
    operand->read |= reads || node->op == OP_RAW;
    operand->written |= !reads;
    operand->whole_words |= atomic;
    size_t alignment = atomic ? 4 : node->op == OP_LOAD || node->op == OP_STORE ? node->bits : 1;
    operand->base_alignment =
        alignment > operand->base_alignment ? alignment : operand->base_alignment;
}

static void follow(marker *m, tvi_node *node)
{
    m->needs |= node->needs | (node->type == TV_F64 ? TV_FEATURE_FLOAT64 : 0);
    if (node->op == OP_MEMORY && node->memory->operand.kind == TV_OPERAND_IMAGE)
        m->needs |= TV_FEATURE_IMAGES;
    mark(m, node->block);
    mark(m, node->assignments);
    for (int i = 0; i < node->count; i++) {
        mark(m, node->arguments[i]);
        if (node->arguments[i]->op == OP_MEMORY && node->op != OP_PREFETCH)
            note_use(node, node->arguments[i]->memory);
    }
}

static unsigned mark_live(tv_writer *writer)
{
    marker m = {};
    for (tvi_node *node = writer->body.first; node; node = node->next)
        if (node->op > OP_END)
            mark(&m, node);
    while (m.pending) {
        tvi_node *node = m.pending;
        m.pending = node->pending;
        follow(&m, node);
    }
    return m.needs;
}

/// Numbers the nodes, keeps the ends and comments of live blocks, and checks what tv_k_else_if()
/// has moved.
static void walk_forward(tv_writer *writer, const tvi_nodes *list)
{
    int position = 0;
    for (tvi_node *node = list->first; node; node = node->next) {
        node->position = ++position;
        node->next_write = INT_MAX;
        // Other blocks were closed when their tiles were used, and tvi_begin() saw to those.
        if (node->op == OP_ELSE)
            node->arguments[0]->open = false;
        if (node->op == OP_END || node->op == OP_COMMENT)
            node->live =
                node->op == OP_END ? node->arguments[0]->live : !node->block || node->block->live;
        node->open = true;
        for (int i = 0; node->live && node->op != OP_FUNCTION && i < node->count; i++)
            if (node->arguments[i]->block && !node->arguments[i]->block->open)
                tvi_refuse(writer, TV_ERR_ARGUMENT,
                           "the condition of an else_if uses a tile of the branch before it");
    }
}

/// The positions of the nearest live statements after the node that is being placed.
typedef struct ahead {
    int statement, block, loop;
} ahead;

static bool has_one_source(const tvi_node *node)
{
    for (int i = 1; i < node->count; i++)
        if (node->arguments[i] != node->arguments[0])
            return false;
    return true;
}

/// A swizzle, a repeated scalar or a variable is no longer than a name would be.
static bool is_brief(const tvi_node *node)
{
    return node->op == OP_READ ||
           (node->op == OP_PICK && has_one_source(node) && node->arguments[0]->op != OP_PICK);
}

static bool can_inline(const tvi_node *node, const ahead *next)
{
    if (node->in_raw)
        return false;
    if (node->op == OP_READ) {
        int write = node->arguments[0]->next_write;
        return write == INT_MAX || (node->last_use <= write && node->last_use < next->loop);
    }
    if (node->op >= OP_VARIABLE || node->text)
        return false;
    if (is_brief(node))
        return true;
    if (node->uses != 1)
        return false;
    if (node->op == OP_LOAD || node->op == OP_PIXEL)
        return node->line->op == OP_ASSIGN && node->line->crowd == 0 &&
               node->last_use == next->statement;
    return node->line->crowd < MOST_IN_A_LINE && node->last_use < next->loop &&
           node->last_use <= next->block;
}

static void count_uses(tvi_node *node)
{
    const int count = is_brief(node) ? 1 : node->count;
    for (int i = 0; i < count; i++) {
        tvi_node *argument = node->arguments[i];
        argument->uses += node->inlined ? node->uses : 1;
        argument->line = node->inlined ? node->line : node;
        argument->last_use =
            (int)tvi_max(argument->last_use, node->inlined ? node->last_use : node->position);
        argument->in_raw |= node->op == OP_RAW;
        if ((node->op == OP_ASSIGN && i == 0) || node->op == OP_RAW)
            argument->next_write = node->position;
    }
}

// Going backward, all the uses of a value have been seen by the time that it is reached.
static void walk_backward(const tvi_nodes *list)
{
    ahead next = {INT_MAX, INT_MAX, INT_MAX};
    for (tvi_node *node = list->last; node; node = node->previous) {
        if (!node->live)
            continue;
        if (node->op == OP_END && node->arguments[0]->op == OP_FUNCTION) {
            tvi_node *result = node->arguments[0]->arguments[1];
            result->uses++;
            result->last_use = node->position;
            result->line = node;
        }
        node->inlined = can_inline(node, &next);
        if (node->inlined && !is_brief(node))
            node->line->crowd++;
        if (node->op != OP_FUNCTION)
            count_uses(node);
        if (node->op >= OP_VARIABLE)
            next.statement = node->position;
        if ((node->op >= OP_COMMENT && node->op <= OP_END) || node->op == OP_RAW)
            next.block = node->position;
        if (node->op == OP_FOR)
            next.loop = node->position;
    }
}

static void number_lines(const tvi_nodes *list)
{
    int number = 0;
    for (tvi_node *node = list->first; node; node = node->next) {
        number = node->op == OP_FUNCTION ? 0 : number;
        if (node->live && !node->inlined && node->width > 0)
            node->number = number++;
    }
}

unsigned tvi_prune(tv_writer *writer)
{
    unsigned needs = mark_live(writer);
    const tvi_nodes *lists[] = {&writer->functions, &writer->body};
    for (size_t i = 0; i < TVI_LENGTH(lists); i++) {
        walk_forward(writer, lists[i]);
        walk_backward(lists[i]);
        number_lines(lists[i]);
    }
    return needs;
}
