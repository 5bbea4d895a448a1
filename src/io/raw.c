// Reads and writes regions of a packed array with pread and pwrite. Unless the user asks, the file
// is not mapped, so that one cut short gives an error rather than a signal.
#include "io/raw.h"

#include "io/rewrite.h"

#include <stdckdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Reading a gap of this size costs about as much as another call.
enum {
    LARGEST_GAP = 4096,
    COVER_BYTES = 256 * 1024
};

/// Offsets and strides count elements, which may be half bytes.
typedef struct raw {
    tvi_tensor tensor;
    const tvi_file *file;
    tv_dtype dtype;
    int64_t start; ///< in bytes
    tv_extents strides;
    tvi_read_hook *hook;
    void *hook_context;
    tv_raw_layout layout;
    tv_view *_Atomic successor; ///< for a writable array whose file has been replaced
} raw;

/// A region on its way between a file and a packed buffer.
typedef struct passage {
    const raw *array;
    const tv_extents *size;
    int64_t item;                   ///< bytes in an element; 0 for half a byte
    int64_t span[TV_MAX_RANK + 1];  ///< in the file, of the region's axes from this one inward
    int64_t count[TV_MAX_RANK + 1]; ///< in the buffer
    int covered;                    ///< from this axis inward, gaps are read along
    uint8_t *buffer, *cover;
    bool write;
} passage;

static tv_status move_bytes(const passage *p, uint8_t *bytes, int64_t size, int64_t offset)
{
    offset += p->array->start;
    return p->write ? tvi_file_write(p->array->file, bytes, (size_t)size, offset)
                    : tvi_file_read(p->array->file, bytes, (size_t)size, offset);
}

static tv_view *wrap_halves(const passage *p, uint8_t *bytes, int64_t first, int64_t count)
{
    return tv_wrap(bytes, SIZE_MAX, p->array->dtype, TV_EXTENTS(count),
                   &(tv_wrap_options){.offset = 4 * (size_t)first, .in_bits = true});
}

/// Moves half bytes through whole ones, which are first read if some of their halves must stay.
static tv_status shift_halves(const passage *p, int64_t count, int64_t in_file, int64_t in_buffer)
{
    int64_t size = (in_file % 2 + count + 1) / 2;
    TVI_OWN uint8_t *bytes = tvi_zeros((size_t)size);
    TVI_NEED(bytes);
    TV_AUTO tv_view *theirs = wrap_halves(p, bytes, in_file % 2, count);
    TV_AUTO tv_view *ours = wrap_halves(p, p->buffer, in_buffer, count);
    if (!p->write || 2 * size != count)
        TV_TRY(tvi_file_read(p->array->file, bytes, (size_t)size, p->array->start + in_file / 2));
    TV_TRY(p->write ? tv_copy(theirs, ours, NULL) : tv_copy(ours, theirs, NULL));
    return p->write ? move_bytes(p, bytes, size, in_file / 2) : TV_OK;
}

/// Another writer may be after the other half of the byte.
static tv_status write_half(const passage *p, int64_t in_file, int64_t in_buffer)
{
    char again[32];
    snprintf(again, sizeof again, "/proc/self/fd/%d", p->array->file->descriptor);
    tvi_file lock;
    TV_TRY(tvi_lock(&lock, again, p->array->start + in_file / 2));
    tv_status status = shift_halves(p, 1, in_file, in_buffer);
    tvi_unlock(&lock);
    return status;
}

static tv_status move_run(const passage *p, int64_t count, int64_t in_file, int64_t in_buffer)
{
    if (p->item > 0)
        return move_bytes(p, p->buffer + in_buffer * p->item, count * p->item, in_file * p->item);
    if (p->write && in_file % 2 == 1) {
        TV_TRY(write_half(p, in_file++, in_buffer++));
        count--;
    }
    if (p->write && count % 2 == 1) {
        count--;
        TV_TRY(write_half(p, in_file + count, in_buffer + count));
    }
    if ((count | in_file | in_buffer) % 2 == 0)
        return move_bytes(p, p->buffer + in_buffer / 2, count / 2, in_file / 2);
    return shift_halves(p, count, in_file, in_buffer);
}

/// Reads `count` indices of `axis`, gaps and all, and packs them.
static tv_status read_covering(const passage *p, int axis, int64_t count, int64_t in_file,
                               int64_t in_buffer)
{
    tv_extents shape = {.rank = p->size->rank - axis}, strides = shape;
    for (int i = 0; i < shape.rank; i++) {
        shape.v[i] = i == 0 ? count : p->size->v[axis + i];
        strides.v[i] = p->array->strides.v[axis + i] * p->item;
    }
    int64_t span = (count - 1) * strides.v[0] + p->span[axis + 1] * p->item;
    TV_TRY(move_bytes(p, p->cover, span, in_file * p->item));
    TV_AUTO tv_view *view = tv_wrap(p->cover, (size_t)span, p->array->dtype, &shape,
                                    &(tv_wrap_options){.strides = &strides});
    return tv_read(view, NULL, p->buffer + in_buffer * p->item,
                   (size_t)(count * p->count[axis + 1] * p->item));
}

static tv_status move_axis(const passage *p, int axis, int64_t in_file, int64_t in_buffer)
{
    if (p->span[axis] == p->count[axis])
        return move_run(p, p->count[axis], in_file, in_buffer);
    int64_t stride = p->array->strides.v[axis], size = p->size->v[axis];
    int64_t batch = axis >= p->covered ? COVER_BYTES / (stride * p->item) : 0;
    for (int64_t i = 0, count; i < size; i += count) {
        count = batch == 0 ? 1 : tvi_min(batch, size - i);
        int64_t from = in_file + i * stride, to = in_buffer + i * p->count[axis + 1];
        TV_TRY(batch == 0 ? move_axis(p, axis + 1, from, to)
                          : read_covering(p, axis, count, from, to));
    }
    return TV_OK;
}

static tv_status move_region(const raw *array, const tv_region *region, uint8_t *buffer, bool write)
{
    int rank = region->size.rank;
    passage p = {array,           &region->size,    tv_dtype_bits(array->dtype) / 8,
                 .covered = rank, .buffer = buffer, .write = write};
    int64_t first = 0;
    p.span[rank] = p.count[rank] = 1;
    for (int i = rank - 1; i >= 0; i--) {
        int64_t stride = array->strides.v[i], size = region->size.v[i];
        if (!write && p.item > 0 && p.covered == i + 1 &&
            (size == 1 || (stride - p.span[i + 1]) * p.item <= LARGEST_GAP))
            p.covered = i;
        p.span[i] = (size - 1) * stride + p.span[i + 1];
        p.count[i] = size * p.count[i + 1];
        first += region->origin.v[i] * stride;
    }
    TVI_OWN uint8_t *cover = NULL;
    if (p.span[p.covered] > p.count[p.covered])
        TVI_NEED(p.cover = cover = tvi_bytes(COVER_BYTES));
    return move_axis(&p, 0, first, 0);
}

static tv_status read_region(void *context, const tv_region *region, void *buffer, size_t size)
{
    const raw *self = context;
    if (self->hook)
        TV_TRY(self->hook(self->hook_context, size));
    return move_region(self, region, buffer, false);
}

static tv_status write_region(void *context, const tv_region *region, const void *buffer,
                              size_t size)
{
    (void)size;
    return move_region(context, region, (void *)buffer, true);
}

// Arrays that are written in place ----------------------------------------------------------------

static void keep_successor(raw *self, tv_view *view)
{
    tv_release(atomic_exchange(&self->successor, tv_retain(view)));
}

static bool is_alike(const raw *self, const tvi_tensor *other)
{
    if (!other || other->file->format != self->tensor.file->format)
        return false;
    const tv_raw_layout *a = &self->layout, *b = &((const raw *)other)->layout;
    return a->dtype == b->dtype && tv_extents_equal(&a->shape, &b->shape) &&
           a->byte_order == b->byte_order && a->first_axis_fastest == b->first_axis_fastest;
}

/// Finds the array in the file that has the path now. `*holder` keeps it alive, if it is another.
static tv_status find_current(raw *self, tv_view **holder, const raw **current)
{
    // A thread that finds the successor taken opens it again, so this needs no lock.
    if ((*holder = atomic_exchange(&self->successor, NULL)))
        keep_successor(self, *holder);
    for (bool gone;; keep_successor(self, *holder)) {
        *current = *holder ? (const raw *)tvi_tensor_of(*holder) : self;
        TV_TRY(tvi_check_place((*current)->tensor.file, false, &gone));
        if (!gone)
            return TV_OK;
        tv_release(*holder);
        *holder = tvi_open_successor(&self->tensor);
        if (!is_alike(self, tvi_tensor_of(*holder)))
            return TVI_REFUSE(TV_ERR_IO, "%s: has been removed or replaced since it was opened: %s",
                              self->tensor.label,
                              *holder ? "its type, shape or layout is another" : tv_last_error());
    }
}

static tv_status move_current(raw *self, const tv_region *region, void *buffer, bool write)
{
    for (bool gone = true; gone;) {
        TV_AUTO tv_view *holder = NULL;
        const raw *current;
        TV_TRY(find_current(self, &holder, &current));
        TV_TRY(move_region(current, region, buffer, write));
        if (!write)
            break;
        TV_TRY(tvi_check_place(current->tensor.file, true, &gone));
    }
    return TV_OK;
}

static tv_status read_current(void *context, const tv_region *region, void *buffer, size_t size)
{
    (void)size;
    return move_current(context, region, buffer, false);
}

static tv_status write_current(void *context, const tv_region *region, const void *buffer,
                               size_t size)
{
    (void)size;
    return move_current(context, region, (void *)buffer, true);
}

static tv_status identify_file(const tvi_file *file, uint64_t identity[2])
{
    struct stat facts;
    TV_TRY(tvi_file_facts(file, &facts));
    identity[0] = facts.st_dev;
    identity[1] = facts.st_ino;
    return TV_OK;
}

static tv_status identify_current(void *context, uint64_t identity[2])
{
    TV_AUTO tv_view *holder = NULL;
    const raw *current;
    TV_TRY(find_current(context, &holder, &current));
    return holder ? identify_file(current->file, identity) : TV_OK;
}

static void release(void *self)
{
    keep_successor(self, NULL);
    tvi_tensor_free(self);
}

// Views -------------------------------------------------------------------------------------------

static void place(raw *self, const tvi_file *file, tv_dtype dtype, const tv_extents *shape,
                  int64_t start)
{
    self->file = file;
    self->dtype = dtype;
    self->start = start;
    self->strides.rank = shape->rank;
    for (int64_t i = shape->rank - 1, stride = 1; i >= 0; stride *= shape->v[i--])
        self->strides.v[i] = stride;
}

typedef struct mapping {
    void *address;
    size_t size;
} mapping;

static void unmap(void *context)
{
    munmap(((mapping *)context)->address, ((mapping *)context)->size);
    free(context);
}

static tv_view *mapped_view(const tvi_file *source, const tv_raw_layout *layout,
                            const tv_extents *shape, bool writable)
{
    int64_t lead = layout->offset % sysconf(_SC_PAGESIZE);
    uint64_t identity[2];
    if (identify_file(source, identity) != TV_OK ||
        (writable && tvi_note_writable_mapping(source) != TV_OK))
        return NULL;
    mapping *m = tvi_bytes(sizeof *m);
    if (!m)
        return NULL;
    m->size = (size_t)tvi_max(lead + tvi_tensor_bytes(layout->dtype, shape), 1);
    m->address = mmap(NULL, m->size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED,
                      source->descriptor, layout->offset - lead);
    tv_wrap_options options = {.offset = (size_t)lead,
                               .byte_order = layout->byte_order,
                               .read_only = !writable,
                               .release = unmap,
                               .release_context = m};
    memcpy(options.identity, identity, sizeof options.identity);
    tv_view *view = NULL;
    if (m->address == MAP_FAILED) {
        tvi_fail_errno(source->path, "map");
        free(m);
    } else if (!(view = tv_wrap(m->address, m->size, layout->dtype, shape, &options))) {
        unmap(m);
    }
    return view;
}

tv_view *tvi_raw_view(tv_file *file, const char *name, const tvi_file *source,
                      const tv_raw_layout *layout, tvi_read_hook *hook, void *hook_context)
{
    // The storage has its axes in the file's order.
    tv_extents shape = layout->shape, order = layout->shape;
    for (int i = 0; i < shape.rank; i++) {
        order.v[i] = layout->first_axis_fastest ? shape.rank - 1 - i : i;
        shape.v[i] = layout->shape.v[order.v[i]];
    }
    TV_AUTO tv_view *stored = NULL;
    if (file->options.map && !hook) {
        stored = mapped_view(source, layout, &shape, file->options.writable);
        return tv_permute(stored, &order);
    }
    tv_storage_options options = {.byte_order = layout->byte_order, .parallel = true};
    if (identify_file(source, options.identity) != TV_OK)
        return NULL;
    raw *self = tvi_tensor_new(sizeof *self, file, name);
    if (!self)
        return NULL;
    place(self, source, layout->dtype, &shape, layout->offset);
    self->hook = hook;
    self->hook_context = hook_context;
    self->layout = *layout;
    static const tv_storage_ops TO_READ = {.read = read_region, .release = release};
    static const tv_storage_ops TO_WRITE = {.read = read_current,
                                            .write = write_current,
                                            .release = release,
                                            .identify = identify_current};
    stored = tvi_tensor_view(&self->tensor, file->options.writable ? TO_WRITE : TO_READ,
                             layout->dtype, &shape, options);
    return tv_permute(stored, &order);
}

tv_view *tvi_raw_file_view(tv_file *file, const char *name, size_t member)
{
    (void)member;
    return tvi_raw_view(file, name, &file->file, &file->layout, NULL, NULL);
}

tv_status tvi_raw_write_all(const tvi_file *file, int64_t offset, const tv_entry *entries,
                            size_t count, tv_byte_order order, const tv_copy_options *options)
{
    int64_t end = offset;
    bool blank = false, halves = false;
    for (const tv_entry *e = entries; e < entries + count; e++) {
        if (ckd_add(&end, end, tv_packed_size(tv_dtype_of(e->view), tv_count(e->view))))
            return TVI_REFUSE(TV_ERR_LIMIT, "the size of the file overflows");
        blank |= tvi_is_blank(e->view);
        halves |= tv_dtype_bits(tv_dtype_of(e->view)) < 8;
    }
    if (!blank)
        TV_TRY(tvi_file_reserve(file, end));
    // Half bytes are written into bytes that are read first.
    if ((blank || halves) && ftruncate(file->descriptor, end) != 0)
        return tvi_fail_errno(file->path, "write");

    for (const tv_entry *e = entries; e < entries + count; e++) {
        raw self;
        tv_extents shape = tv_shape(e->view);
        place(&self, file, tv_dtype_of(e->view), &shape, offset);
        // Writers of one file take turns, so threads help only with the work in between.
        bool has_work = !tv_is_contiguous(e->view);
        TV_AUTO tv_view *target = tv_from_storage(
            &(tv_storage_ops){.write = write_region}, &self, self.dtype, &shape,
            &(tv_storage_options){
                .name = file->path, .byte_order = order, .parallel = has_work, .disposable = true});
        TV_TRY(tvi_write_entry(target, e, options));
        offset += (int64_t)tv_packed_size(self.dtype, tv_count(e->view));
    }
    return TV_OK;
}
