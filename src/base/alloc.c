// Allocation of objects and of aligned buffers.
#include "base/alloc.h"

#include "base/error.h"
#include "common/arith.h"

#include <stdlib.h>
#include <sys/mman.h>

// Faulting in small pages costs more than the copy that fills them.
static constexpr size_t HUGE_PAGE = 2 * TVI_MIB;
static constexpr size_t HUGE_BUFFER = 4 * TVI_MIB;

static void *out_of_memory(size_t size)
{
    return TVI_FAIL_NULL(TV_ERR_MEMORY, "out of memory: cannot allocate %zu bytes", size);
}

void *tvi_malloc(size_t size)
{
    void *object = malloc(size);
    return object ? object : out_of_memory(size);
}

void *tvi_grow_array(void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (count <= *capacity)
        return items;
    void *grown = realloc(items, 2 * count * item_size);
    if (!grown)
        return out_of_memory(2 * count * item_size);
    *capacity = 2 * count;
    return grown;
}

// Aligning by hand, with the block's address kept just before the buffer, lets zeroed buffers come
// from calloc(), which leaves fresh pages untouched.
void *tvi_buffer_new(size_t size, size_t alignment, bool zeroed)
{
    size_t least = size >= HUGE_BUFFER ? HUGE_PAGE : TVI_CACHE_LINE;
    alignment = alignment > least ? alignment : least;
    char *block = zeroed ? calloc(1, size + alignment) : malloc(size + alignment);
    if (!block)
        return out_of_memory(size);

    char *buffer = block + (alignment - (uintptr_t)block % alignment);
    ((void **)buffer)[-1] = block;
#ifdef MADV_HUGEPAGE
    if (size >= HUGE_BUFFER)
        madvise(buffer, size, MADV_HUGEPAGE);
#endif
    return buffer;
}

void tvi_buffer_free(void *buffer)
{
    if (buffer)
        free(((void **)buffer)[-1]);
}
