// DLPack, in both directions. The structs are declared here, as version 1 of its ABI lays them out.
#include "base/alloc.h"
#include "base/error.h"
#include "common/arith.h"
#include "view/view.h"

#include <stdlib.h>
#include <tenview/copy.h>
#include <tenview/dlpack.h>

enum {
    MAJOR = 1,
    MINOR = 1
};
enum {
    DEVICE_CPU = 1,
    DEVICE_CUDA_HOST = 3,
    DEVICE_ROCM_HOST = 11
};
enum {
    FLAG_READ_ONLY = 1,
    FLAG_COPIED = 2,
    FLAG_UNPACKED = 4
};

typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; ///< in elements
    uint64_t byte_offset;
} dl_tensor;

typedef struct DLManagedTensor {
    dl_tensor tensor;
    void *context;
    void (*deleter)(struct DLManagedTensor *self);
} legacy;

typedef struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    dl_tensor tensor;
} versioned;

void tv_dlpack_delete(versioned *tensor)
{
    if (tensor && tensor->deleter)
        tensor->deleter(tensor);
}

void tv_dlpack_delete_legacy(legacy *tensor)
{
    if (tensor && tensor->deleter)
        tensor->deleter(tensor);
}

static void release_versioned(void *tensor)
{
    tv_dlpack_delete(tensor);
}

static void release_legacy(void *tensor)
{
    tv_dlpack_delete_legacy(tensor);
}

/// PyTorch's float4 has two lanes, which lie side by side along the last axis.
static tv_status find_type(const dl_tensor *tensor, tv_dtype *dtype)
{
    bool lanes_fit = tensor->lanes == 1 || (tensor->lanes == 2 && tensor->bits == 4);
    for (*dtype = TV_BOOL; *dtype < TV_DTYPE_END; ++*dtype)
        if (tvi_types[*dtype].dlpack_code == tensor->code &&
            tvi_types[*dtype].bits == tensor->bits && lanes_fit)
            return TV_OK;
    return TVI_FAIL(TV_ERR_TYPE,
                    "tenview has no type for DLPack's code %d with %d bits and %d lanes",
                    tensor->code, tensor->bits, tensor->lanes);
}

/// Lays out whole items, and then splits each pair into its two elements.
static tv_status lay_out(const dl_tensor *tensor, tv_dtype dtype, bool unpacked, tvi_layout *layout)
{
    tv_extents shape, strides;
    tv_dtype item = tensor->lanes == 2 ? TV_U8 : unpacked ? tvi_unpacked(dtype) : dtype;
    TV_TRY(tv_extents_from(&shape, tensor->shape, (size_t)tensor->rank));
    TV_TRY(tvi_check_shape(dtype, &shape));
    if (tensor->strides)
        TV_TRY(tv_extents_from(&strides, tensor->strides, (size_t)tensor->rank));
    TV_TRY(tvi_layout_strided(layout, item, &shape, tensor->strides ? &strides : NULL,
                              tvi_types[item].bits));
    if (tensor->lanes == 1)
        return TV_OK;
    int last = shape.rank - 1;
    if (last < 0 || (shape.v[last] > 1 && layout->strides[last] != 8))
        return TVI_FAIL(TV_ERR_UNSUPPORTED, "pairs of %s must be contiguous along the last axis",
                        tv_dtype_name(dtype));
    layout->dtype = dtype;
    layout->shape.v[last] *= 2;
    layout->strides[last] = 4;
    return TV_OK;
}

static tv_view *import(const dl_tensor *tensor, tv_wrap_options options)
{
    int32_t device = tensor->device_type;
    if (device != DEVICE_CPU && device != DEVICE_CUDA_HOST && device != DEVICE_ROCM_HOST)
        return TVI_FAIL_NULL(TV_ERR_UNSUPPORTED,
                             "the DLPack tensor is on device type %d, not in host memory",
                             (int)device);
    tv_dtype dtype;
    tvi_layout layout;
    tv_extents strides;
    TVI_TRY_NULL(find_type(tensor, &dtype));
    TVI_TRY_NULL(lay_out(tensor, dtype, options.unpacked, &layout));
    TVI_TRY_NULL(tv_extents_from(&strides, layout.strides, (size_t)layout.shape.rank));
    tvi_span span = tvi_layout_span(&layout);
    options.strides = &strides;
    options.offset = 8 * (size_t)-span.begin;
    options.in_bits = true;
    options.unpacked = layout.dtype != dtype;
    uint8_t *buffer =
        tensor->data ? (uint8_t *)tensor->data + tensor->byte_offset + span.begin : NULL;
    return tv_wrap(buffer, (size_t)(span.end - span.begin), dtype, &layout.shape, &options);
}

tv_view *tv_from_dlpack(versioned *tensor)
{
    TVI_TRY_NULL(TVI_GIVEN(tensor));
    if (tensor->major != MAJOR)
        return TVI_FAIL_NULL(TV_ERR_UNSUPPORTED,
                             "the tensor is of DLPack %u; tenview reads version %d", tensor->major,
                             MAJOR);
    return import(&tensor->tensor, (tv_wrap_options){.read_only = tensor->flags & FLAG_READ_ONLY,
                                                     .unpacked = tensor->flags & FLAG_UNPACKED,
                                                     .release = release_versioned,
                                                     .release_context = tensor});
}

tv_view *tv_from_dlpack_legacy(legacy *tensor)
{
    TVI_TRY_NULL(TVI_GIVEN(tensor));
    return import(&tensor->tensor,
                  (tv_wrap_options){.release = release_legacy, .release_context = tensor});
}

typedef struct export {
    union {
        versioned versioned;
        legacy legacy;
    } as;
    tv_view *view;
    int64_t shape[TV_MAX_RANK], strides[TV_MAX_RANK];
} export;

static void delete_export(export *self)
{
    tvi_let_go(self->view);
    free(self);
}

static void delete_versioned(versioned *self)
{
    delete_export(self->context);
}

static void delete_legacy(legacy *self)
{
    delete_export(self->context);
}

/// NULL if the view's memory can be shared.
static const char *obstacle_to_sharing(const tv_view *view, bool can_mark_read_only)
{
    if (!tvi_is_memory(view->storage))
        return tvi_is_on_device(view->storage) ? "it is on a device" : "it is not in memory";
    if (!can_mark_read_only && !tv_supports(view, TV_CAN_WRITE))
        return "it is read-only, which DLPack before 1.0 cannot say";
    tvi_layout layout;
    tvi_lower(view, &layout);
    if (layout.swapped)
        return "its bytes are swapped";
    if (layout.dtype != tv_dtype_of(view))
        return "its 4-bit elements are unpacked";
    if (layout.offset % 8 != 0)
        return "it starts in the middle of a byte";
    int64_t bits = tvi_types[layout.dtype].bits;
    for (int i = 0; i < view->rank; i++) {
        if (layout.shape.v[i] > 1 && layout.strides[i] < 0)
            return "it has a negative stride";
        if (layout.shape.v[i] > 1 && layout.strides[i] % bits != 0)
            return "a stride is not a multiple of its element size";
    }
    uintptr_t address = (uintptr_t)view->storage->buffer + (uintptr_t)layout.offset / 8;
    return address % tv_dtype_size(tvi_types[layout.dtype].part) ? "it is not aligned" : NULL;
}

static tv_view *packed_copy(tv_view *view)
{
    tv_extents shape = tv_shape(view);
    TV_AUTO tv_view *copy = tv_empty(tv_dtype_of(view), &shape, NULL);
    return tv_copy(copy, view, NULL) == TV_OK ? tv_retain(copy) : NULL;
}

static void describe_tensor(export *self, dl_tensor *tensor)
{
    tvi_layout layout;
    tvi_lower(self->view, &layout);
    const tvi_type *type = &tvi_types[layout.dtype];
    for (int i = 0; i < layout.shape.rank; i++) {
        self->shape[i] = layout.shape.v[i];
        self->strides[i] = tvi_abs(layout.strides[i]) / type->bits;
    }
    bool empty = tvi_layout_count(&layout) == 0;
    *tensor = (dl_tensor){.data = empty ? NULL : self->view->storage->buffer + layout.offset / 8,
                          .device_type = DEVICE_CPU,
                          .rank = layout.shape.rank,
                          .code = type->dlpack_code,
                          .bits = (uint8_t)type->bits,
                          .lanes = 1,
                          .shape = self->shape,
                          .strides = self->strides};
}

static export *new_export(tv_view *view, tv_export how, bool is_versioned)
{
    TVI_TRY_NULL(tvi_require(view, TV_CAN_READ, "the view"));
    if (view->scales)
        return TVI_FAIL_NULL(TV_ERR_CAPABILITY,
                             "DLPack cannot carry scales: export the codes, from "
                             "stored(), or the real values, from astype");
    const char *obstacle = obstacle_to_sharing(view, is_versioned);
    if (obstacle && how == TV_EXPORT_SHARE)
        return TVI_FAIL_NULL(TV_ERR_CAPABILITY, "cannot export the view without a copy: %s",
                             obstacle);
    TV_AUTO tv_view *exported =
        obstacle || how == TV_EXPORT_COPY ? packed_copy(view) : tv_retain(view);
    export *self = exported ? tvi_malloc(sizeof *self) : NULL;
    if (!self || tvi_hold(exported) != TV_OK) {
        free(self);
        return NULL;
    }
    self->view = exported;
    if (is_versioned) {
        uint64_t flags = (exported != view ? FLAG_COPIED : 0) |
                         (tv_supports(exported, TV_CAN_WRITE) ? 0 : FLAG_READ_ONLY);
        self->as.versioned = (versioned){MAJOR, MINOR, self, delete_versioned, flags, {0}};
        describe_tensor(self, &self->as.versioned.tensor);
    } else {
        self->as.legacy = (legacy){.context = self, .deleter = delete_legacy};
        describe_tensor(self, &self->as.legacy.tensor);
    }
    return self;
}

versioned *tv_to_dlpack(tv_view *view, tv_export how)
{
    export *self = new_export(view, how, true);
    return self ? &self->as.versioned : NULL;
}

legacy *tv_to_dlpack_legacy(tv_view *view, tv_export how)
{
    export *self = new_export(view, how, false);
    return self ? &self->as.legacy : NULL;
}
