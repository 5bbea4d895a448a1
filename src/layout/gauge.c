// Making tables and gauges, and cutting a window's own table out of a larger one.
#include "layout/gauge.h"

#include "base/alloc.h"
#include "base/error.h"
#include "common/arith.h"

#include <stdlib.h>
#include <string.h>

tvi_table *tvi_table_new(int64_t count, size_t width, bool has_offsets)
{
    size_t bytes = (size_t)count * width;
    tvi_table *table = tvi_malloc(sizeof *table + bytes * (has_offsets ? 2 : 1));
    if (table)
        *table = (tvi_table){1, count, table + 1,
                             .offsets = has_offsets ? (uint8_t *)(table + 1) + bytes : NULL};
    return table;
}

tvi_table *tvi_table_retain(tvi_table *table)
{
    if (table)
        atomic_fetch_add_explicit(&table->references, 1, memory_order_relaxed);
    return table;
}

void tvi_table_release(tvi_table *table)
{
    if (!table || atomic_fetch_sub(&table->references, 1) > 1)
        return;
    if (table->forget)
        table->forget(table->upload);
    free(table);
}

bool tvi_same_tables(const tvi_table *a, const tvi_table *b)
{
    if (a == b)
        return true;
    if (a->count != b->count || memcmp(a->scales, b->scales, (size_t)a->count * sizeof(float)) != 0)
        return false;
    static const float ZERO;
    for (int64_t i = 0; (a->offsets || b->offsets) && i < a->count; i++)
        if (*(a->offsets ? (const float *)a->offsets + i : &ZERO) !=
            *(b->offsets ? (const float *)b->offsets + i : &ZERO))
            return false;
    return true;
}

static bool is_given(const tv_extents *extents)
{
    return extents && extents->rank != 0;
}

tv_status tvi_grid_init(tvi_grid *grid, const tv_extents *shape, const tv_extents *block,
                        const tv_extents *skip, int axis)
{
    if (is_given(block) && block->rank != shape->rank)
        return TVI_FAIL(TV_ERR_SHAPE, "the block %s needs a size for each axis of %s",
                        tvi_quote(block).chars, tvi_quote(shape).chars);
    if (is_given(skip) && (!is_given(block) || skip->rank != shape->rank))
        return TVI_FAIL(TV_ERR_SHAPE, "skip needs a block, and a value for each axis of %s",
                        tvi_quote(shape).chars);
    grid->block.rank = grid->skip.rank = grid->counts.rank = shape->rank;
    grid->whole = 0;
    for (int i = 0; i < shape->rank; i++) {
        int64_t size = shape->v[i], asked = is_given(block) ? block->v[i] : i == axis ? 1 : -1;
        int64_t skipped = is_given(skip) ? skip->v[i] : 0;
        if (asked != -1 && asked < 1)
            return TVI_FAIL(TV_ERR_SHAPE,
                            "the sizes of block %s must be positive, or -1 for a whole axis",
                            tvi_quote(block).chars);
        if (skipped < 0 || skipped >= tvi_max(asked, 1))
            return TVI_FAIL(TV_ERR_SHAPE, "skip %s does not lie within the block %s",
                            tvi_quote(skip).chars, tvi_quote(block).chars);
        // A block need not be longer than the axis, which keeps later arithmetic in range.
        int64_t length = tvi_max(size, 1),
                first = asked < 0 ? length : tvi_min(asked - skipped, length);
        grid->block.v[i] = asked < 0 ? length : tvi_min(asked, length);
        grid->skip.v[i] = grid->block.v[i] - first;
        grid->whole |= (uint32_t)(asked < 0) << i;
        grid->counts.v[i] = asked < 0 ? 1 : tvi_ceil_div(size + grid->skip.v[i], grid->block.v[i]);
    }
    return TV_OK;
}

void tvi_gauge_init(tvi_gauge *gauge, tvi_table *table, const tvi_grid *grid)
{
    gauge->table = table;
    gauge->base = 0;
    gauge->rank = grid->counts.rank;
    int64_t stride = 1;
    for (int i = gauge->rank - 1; i >= 0; stride *= grid->counts.v[i--])
        gauge->rulers[i] = (tvi_ruler){grid->skip.v[i], !(grid->whole >> i & 1), grid->block.v[i],
                                       grid->counts.v[i] > 1 ? stride : 0};
}

/// A step that does not divide the block makes uneven blocks, so each index gets its own.
static void find_grid(const tvi_gauge *gauge, const tv_extents *shape, tvi_grid *grid)
{
    grid->block.rank = grid->skip.rank = grid->counts.rank = shape->rank;
    grid->whole = 0;
    for (int i = 0; i < shape->rank; i++) {
        const tvi_ruler *r = &gauge->rulers[i];
        int64_t block = tvi_max(shape->v[i], 1), skip = 0;
        if (r->stride != 0 && r->block % r->step == 0) {
            int64_t within = r->start % r->block;
            block = r->block / tvi_abs(r->step);
            skip = (r->step > 0 ? within : r->block - 1 - within) / tvi_abs(r->step);
        } else if (r->stride != 0) {
            block = 1;
        }
        grid->block.v[i] = block;
        grid->skip.v[i] = skip;
        grid->whole |= (uint32_t)(r->stride == 0) << i;
        grid->counts.v[i] = r->stride == 0 ? 1 : tvi_ceil_div(shape->v[i] + skip, block);
    }
}

static void gather(const tvi_gauge *gauge, const tvi_grid *grid, int axis, int64_t place,
                   tvi_table *out, int64_t *filled)
{
    if (axis == gauge->rank) {
        ((float *)out->scales)[*filled] = ((const float *)gauge->table->scales)[place];
        if (out->offsets)
            ((float *)out->offsets)[*filled] = ((const float *)gauge->table->offsets)[place];
        ++*filled;
        return;
    }
    const tvi_ruler *r = &gauge->rulers[axis];
    for (int64_t i = 0; i < grid->counts.v[axis]; i++) {
        int64_t x = tvi_max(i * grid->block.v[axis] - grid->skip.v[axis], 0);
        int64_t added = r->stride != 0 ? (r->start + r->step * x) / r->block * r->stride : 0;
        gather(gauge, grid, axis + 1, place + added, out, filled);
    }
}

tvi_table *tvi_gauge_extract(const tvi_gauge *gauge, const tv_extents *shape, tvi_grid *grid)
{
    find_grid(gauge, shape, grid);
    if (gauge->table->count == 0) // so the tensor is empty, and its gauge has no rulers
        return tvi_table_retain(gauge->table);
    int64_t count = tv_extents_count(&grid->counts), filled = 0;
    tvi_table *table = tvi_table_new(count, sizeof(float), gauge->table->offsets != NULL);
    if (table && count > 0)
        gather(gauge, grid, 0, gauge->base, table, &filled);
    return table;
}
