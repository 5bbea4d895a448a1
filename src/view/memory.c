// Views of the caller's buffers, and other memory whose layout is fixed.
#include "view/memory.h"
#include "view/scalar.h"

#include "base/error.h"
#include "view/device.h"

#include <inttypes.h>
#include <string.h>

void tvi_describe_memory(const tvi_storage *storage, tvi_text *text)
{
    if (storage->device)
        tvi_text_add(text, "%son %s", storage->unallocated ? "not yet allocated " : "",
                     storage->device->name);
    else
        tvi_text_add(text, storage->unallocated ? "not yet allocated" : "in memory");
}

typedef struct wrapped {
    tvi_storage storage;
    void (*release)(void *context);
    void *context;
    tv_padding padding[]; ///< one, if there is any
} wrapped;

static void release_wrapped(tvi_storage *storage)
{
    wrapped *self = (wrapped *)storage;
    tvi_allocation_release(storage->allocation);
    if (self->release)
        self->release(self->context);
}

static const tvi_storage_class PLAIN = {.describe = tvi_describe_memory};
static const tvi_storage_class WRAPPED = {.describe = tvi_describe_memory,
                                          .destroy = release_wrapped};
static const tvi_storage_class ALIAS = {.describe = tvi_describe_memory,
                                        .destroy = tvi_layer_destroy};

void tvi_memory_borrow(tvi_storage *storage, const void *buffer)
{
    tvi_storage_init(storage, &PLAIN, TVI_MEMORY);
    storage->buffer = (uint8_t *)buffer;
}

tvi_storage *tvi_memory_alias(tv_view *view, const tvi_layout *layout)
{
    // An alias of an alias holds on to what that one does, so that chains stay short.
    const tvi_storage *below = view->storage;
    tv_view *held = below->class == &ALIAS ? ((const tvi_layer *)below)->input : view;
    tvi_storage *storage =
        tvi_layer_new(sizeof(tvi_layer), &ALIAS, TVI_MEMORY, held, layout->dtype, &layout->shape);
    if (!storage)
        return NULL;
    storage->capabilities &= tv_capabilities(view);
    if (tvi_is_on_device(below))
        tvi_put_on_device(storage, below->device, below->allocation);
    storage->why_read_only = tvi_why_read_only(view);
    storage->buffer = below->buffer;
    storage->whole = below->whole;
    storage->layout = *layout;
    return storage;
}

tv_view *tvi_constant(const tv_scalar *value, tv_dtype dtype)
{
    tvi_storage *storage = tvi_storage_new(sizeof *storage + sizeof value->bytes, &PLAIN,
                                           TV_CAN_READ | TV_CAN_ACCESS_MEMORY);
    if (!storage)
        return NULL;
    storage->buffer = (uint8_t *)(storage + 1);
    storage->constant = true;

    tvi_layout_packed(&storage->layout, tvi_unpacked(dtype), TV_EXTENTS());
    if (tvi_scalar_as(storage->buffer, dtype, value) != TV_OK) {
        tvi_storage_destroy(storage);
        return NULL;
    }
    return tvi_root_view(storage, NULL, NULL);
}

tv_status tvi_place_in_buffer(tvi_layout *layout, const void *buffer, size_t size, size_t offset,
                              int64_t unit)
{
    if (offset > INT64_MAX / 64 || offset * (size_t)unit / 8 > size)
        return TVI_FAIL(TV_ERR_ARGUMENT, "offset %zu lies beyond the buffer, of %zu bytes", offset,
                        size);
    layout->offset = unit * (int64_t)offset;
    if (unit != 8)
        TV_TRY(tvi_check_bits(layout->dtype, layout->offset, "an offset"));
    tvi_span span = tvi_layout_span(layout);
    if (span.begin == span.end)
        return TV_OK;
    TV_TRY(TVI_GIVEN(buffer));
    if (span.begin < 0)
        return TVI_FAIL(TV_ERR_ARGUMENT,
                        "negative strides reach %" PRId64 " bytes before the buffer: "
                        "give the offset of the first element",
                        -span.begin);
    if ((uint64_t)span.end > size)
        return TVI_FAIL(TV_ERR_ARGUMENT,
                        "the buffer is too small: %s %s needs %" PRId64 " bytes, and it has %zu",
                        tvi_types[layout->dtype].name, tvi_quote(&layout->shape).chars, span.end,
                        size);
    return TV_OK;
}

tv_status tvi_set_byte_order(tvi_layout *layout, tv_byte_order order)
{
    if ((unsigned)order > TV_BIG_ENDIAN)
        return TVI_FAIL(TV_ERR_ARGUMENT, "%d is not a tv_byte_order", (int)order);
    layout->swapped = order == TV_BIG_ENDIAN && tvi_types[layout->dtype].bits > 8;
    return TV_OK;
}

static tv_status lay_out_wrapped(wrapped *self, size_t size, tv_dtype dtype,
                                 const tv_extents *shape, const tv_wrap_options *options)
{
    tvi_layout *layout = &self->storage.layout;
    tv_extents padded;
    int64_t unit = options->in_bits ? 1 : 8;
    TV_TRY(tvi_check_shape(dtype, shape));
    if (options->padding) {
        TV_TRY(tvi_take_padding(self->padding, options->padding, shape->rank));
        TV_TRY(tvi_padded_shape(&padded, dtype, shape, self->padding));
        self->storage.padding = self->padding;
    }
    TV_TRY(tvi_layout_strided(layout, options->unpacked ? tvi_unpacked(dtype) : dtype,
                              options->padding ? &padded : shape, options->strides, unit));
    TV_TRY(tvi_set_byte_order(layout, options->byte_order));
    TV_TRY(tvi_place_in_buffer(layout, self->storage.buffer, size, options->offset, unit));
    if (options->padding)
        tvi_layout_widen(layout, self->padding, -1);
    return TV_OK;
}

static tv_view *wrap(tv_device *device, const tv_buffer *buffer, tv_dtype dtype,
                     const tv_extents *shape, const tv_wrap_options *options)
{
    static const tv_wrap_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    wrapped *self =
        tvi_storage_new(sizeof *self + (options->padding ? sizeof(tv_padding) : 0), &WRAPPED,
                        TVI_MEMORY & ~(options->read_only ? TV_CAN_WRITE : 0u));
    if (!self)
        return NULL;
    self->storage.buffer = buffer->handle;
    self->storage.why_read_only = "its memory is read-only";
    self->storage.has_mapped = !device && (options->identity[0] || options->identity[1]);
    memcpy(self->storage.identity, options->identity, sizeof options->identity);
    self->storage.mapping = options->mapping;
    self->release = NULL;
    if (lay_out_wrapped(self, buffer->size, dtype, shape, options) != TV_OK) {
        tvi_storage_destroy(&self->storage);
        return NULL;
    }
    tv_view *view = tvi_root_view(&self->storage, options->axes, NULL);
    if (view && device) {
        tvi_put_on_device(&self->storage, device, tvi_allocation_adopt(device, buffer));
        if (!self->storage.allocation) {
            tv_release(view);
            return NULL;
        }
    }
    if (view) {
        self->release = options->release;
        self->context = options->release_context;
    }
    return view;
}

tv_view *tv_wrap(void *buffer, size_t size, tv_dtype dtype, const tv_extents *shape,
                 const tv_wrap_options *options)
{
    return wrap(NULL, &(tv_buffer){.handle = buffer, .size = size}, dtype, shape, options);
}

tv_view *tv_wrap_on(tv_device *device, const tv_buffer *buffer, tv_dtype dtype,
                    const tv_extents *shape, const tv_wrap_options *options)
{
    TVI_TRY_NULL(TVI_GIVEN(device));
    TVI_TRY_NULL(TVI_GIVEN(buffer));
    if (options && options->unpacked && tv_dtype_bits(dtype) == 4)
        return TVI_FAIL_NULL(TV_ERR_UNSUPPORTED, "on a device, elements of %s lie two to a byte",
                             tv_dtype_name(dtype));
    return wrap(device, buffer, dtype, shape, options);
}

tv_status tv_strided_span(tv_dtype dtype, const tv_extents *shape, const tv_extents *strides,
                          size_t *offset, size_t *size)
{
    tvi_layout layout;
    TV_TRY(TVI_GIVEN(offset));
    TV_TRY(TVI_GIVEN(size));
    TV_TRY(tvi_check_shape(dtype, shape));
    TV_TRY(tvi_layout_strided(&layout, strides ? tvi_unpacked(dtype) : dtype, shape, strides, 8));
    tvi_span span = tvi_layout_span(&layout);
    *offset = (size_t)-span.begin;
    *size = (size_t)(span.end - span.begin);
    return TV_OK;
}
