// A picture is decoded when it is first read. Only the last few stay in memory, so that many small
// reads of one are cheap, and a stack of thousands is too.
#include "io/picture.h"

enum {
    KEPT_PICTURES = 4
};

typedef struct decoded {
    atomic_long references;
    uint64_t serial;
    uint8_t pixels[];
} decoded;

typedef struct picture {
    tvi_tensor tensor;
    tvi_decoder *decode;
    uint64_t serial;
} picture;

/// These take no lock, so a forked child can use them as it finds them.
static decoded *_Atomic kept[KEPT_PICTURES];

static void drop(decoded *d)
{
    if (d && --d->references == 0)
        free(d);
}

static void keep(decoded *d)
{
    drop(atomic_exchange(&kept[d->serial % KEPT_PICTURES], d));
}

/// Takes over the reference to the picture's pixels, if they are still kept.
static decoded *take(const picture *self)
{
    decoded *d = atomic_exchange(&kept[self->serial % KEPT_PICTURES], NULL);
    if (!d || d->serial == self->serial)
        return d;
    keep(d);
    return NULL;
}

static tv_status lend(void *context, const tv_region *region, tv_loan *loan)
{
    const picture *self = context;
    const tv_raw_layout *layout = &self->tensor.file->layout;
    size_t size = (size_t)tvi_tensor_bytes(layout->dtype, &layout->shape);
    decoded *d = take(self);
    if (!d) {
        TVI_NEED(d = tvi_bytes(sizeof *d + size));
        d->references = 1;
        d->serial = self->serial;
        tv_status status =
            tvi_blame(self->tensor.label, self->decode(self->tensor.file, d->pixels));
        if (status != TV_OK) {
            free(d);
            return status;
        }
    }
    d->references++;
    *loan = (tv_loan){d->pixels, size, .token = d};
    loan->offset =
        tvi_place_in_packed(layout->dtype, &layout->shape, NULL, &region->origin, &loan->strides);
    keep(d);
    return TV_OK;
}

static void give_back(void *context, const tv_loan *loan)
{
    (void)context;
    drop(loan->token);
}

static void release(void *self)
{
    drop(take(self));
    tvi_tensor_free(self);
}

void tvi_describe_picture(tv_file *file, tv_dtype dtype, int64_t height, int64_t width,
                          int channels)
{
    file->layout.dtype = dtype;
    file->layout.shape = (tv_extents){channels > 1 ? 3 : 2, {height, width, channels}};
}

tv_view *tvi_picture_view(tv_file *file, tvi_decoder *decode, const char *codec)
{
    static _Atomic uint64_t serial;
    const tv_raw_layout *layout = &file->layout;
    picture *self = tvi_tensor_new(sizeof *self, file, "");
    if (!self)
        return NULL;
    self->decode = decode;
    self->serial = serial++;
    snprintf(self->tensor.codec, sizeof self->tensor.codec, "%s", codec);
    return tvi_tensor_view(
        &self->tensor, (tv_storage_ops){.lend = lend, .give_back = give_back, .release = release},
        layout->dtype, &layout->shape,
        (tv_storage_options){.piece = &layout->shape,
                             .encoded = true,
                             .keeps_decoded = true,
                             .byte_order = layout->byte_order});
}
