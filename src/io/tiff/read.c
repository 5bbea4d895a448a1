// A series of TIFF pages as storage. Pages that lie packed are read as raw data. Otherwise the
// pieces are the strips or tiles, and each thread decodes them with a handle of its own.
#include "io/raw.h"
#include "io/tiff/tiff.h"

#include <ctype.h>

typedef struct reader {
    tvi_tiff handle;
    int64_t page, piece; ///< that the handle is at, and that `pixels` holds; -1 for none
    uint8_t *pixels;
} reader;

typedef struct stack {
    tvi_tensor tensor;
    const tvi_tiff_series *series;
    tv_dtype dtype;
    tv_extents shape;
    reader *_Atomic idle[TV_MAX_THREADS];
} stack;

static void free_reader(reader *r)
{
    if (!r)
        return;
    tvi_tiff_close(&r->handle);
    free(r->pixels);
    free(r);
}

static size_t piece_bytes(const stack *self)
{
    return (size_t)tvi_tensor_bytes(self->dtype, &self->tensor.encoding.chunks);
}

static reader *take_reader(stack *self)
{
    for (size_t i = 0; i < TVI_LENGTH(self->idle); i++) {
        reader *r = self->idle[i] ? atomic_exchange(&self->idle[i], NULL) : NULL;
        if (r)
            return r;
    }
    reader *r = tvi_zeros(sizeof *r);
    if (r && (r->pixels = tvi_zeros(piece_bytes(self))) &&
        tvi_tiff_open_reader(&r->handle, self->tensor.file) == TV_OK) {
        r->page = -1;
        return r;
    }
    free_reader(r);
    return NULL;
}

static void give_back(void *context, const tv_loan *loan)
{
    stack *self = context;
    for (size_t i = 0; i < TVI_LENGTH(self->idle); i++)
        if (atomic_compare_exchange_strong(&self->idle[i], &(reader *){NULL}, loan->token))
            return;
    free_reader(loan->token);
}

/// Gives each sample whole bytes, in place and so from the end. Rows start on a byte, high bits
/// first.
static void widen_samples(const tvi_tiff_page *page, uint8_t *pixels)
{
    size_t length = (size_t)page->piece_width * (page->planar ? 1 : page->samples);
    size_t pitch = (length * page->bits + 7) / 8;
    for (size_t row = page->piece_height; row-- > 0;) {
        for (size_t i = length; i-- > 0;) {
            size_t first = i * page->bits, end = first + page->bits;
            uint32_t window = 0;
            for (size_t byte = first / 8; byte * 8 < end; byte++)
                window = window << 8 | pixels[row * pitch + byte];
            uint16_t value = (uint16_t)(window >> (-end & 7) & ((1U << page->bits) - 1));
            if (page->bits > 8)
                memcpy(pixels + 2 * (row * length + i), &value, 2);
            else
                pixels[row * length + i] = (uint8_t)value;
        }
    }
}

static tv_status decode(const stack *self, reader *r, int64_t number, uint32_t piece)
{
    const tvi_tiff_page *page = &self->series->page;
    if (r->page == number && r->piece == piece)
        return TV_OK;
    r->piece = -1;
    if (r->page != number) {
        tvi_tiff_page found;
        r->page = -1;
        TV_TRY(tvi_tiff_turn_to(&r->handle, self->series->directories[number], &found));
        if (memcmp(&found, page, sizeof found) != 0)
            return TVI_REFUSE(TV_ERR_FORMAT, "it has changed since it was opened");
        r->page = number;
    }
    TIFF *tiff = r->handle.tiff;
    int failed = 0;
    if (TIFFGetStrileByteCountWithErr(tiff, piece, &failed) == 0 &&
        !failed) { // left out, as GDAL may
        memset(r->pixels, 0, piece_bytes(self));
    } else {
        tmsize_t size = (page->tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
            tiff, piece, r->pixels, (tmsize_t)piece_bytes(self));
        TV_TRY(tvi_tiff_check(&r->handle, size > 0 && !*r->handle.problem));
    }
    if (page->bits % 8 != 0)
        widen_samples(page, r->pixels);
    r->piece = piece;
    return TV_OK;
}

static tv_status lend(void *context, const tv_region *region, tv_loan *loan)
{
    stack *self = context;
    const tvi_tiff_page *page = &self->series->page;
    reader *r = loan->token = take_reader(self);
    if (!r)
        return tvi_blame(self->tensor.label, tv_last_status());
    int64_t number = tvi_tiff_page_at(page, &self->shape, &region->origin);
    tv_status status = decode(self, r, number, tvi_tiff_piece_at(page, &region->origin));
    if (status != TV_OK) {
        free_reader(r);
        return tv_fail(status, "%s: page %" PRId64 ": %s", self->tensor.label, number,
                       tv_last_error());
    }
    loan->buffer = r->pixels;
    loan->size = piece_bytes(self);
    loan->offset = tvi_place_in_packed(self->dtype, &self->tensor.encoding.chunks, NULL,
                                       &region->origin, &loan->strides);
    return TV_OK;
}

static void release(void *context)
{
    stack *self = context;
    for (size_t i = 0; i < TVI_LENGTH(self->idle); i++)
        free_reader(self->idle[i]);
    tvi_tensor_free(self);
}

/// The stated shape if that ends in the page's, and otherwise a plain stack.
static tv_extents storage_shape(const tvi_tiff_series *s, bool as_stated)
{
    tv_extents page = tvi_tiff_page_shape(&s->page, false),
               shape = {s->count > 1, {(int64_t)s->count}};
    size_t size = (size_t)page.rank * sizeof page.v[0];
    if (as_stated && s->stated.rank >= page.rank &&
        memcmp(s->stated.v + s->stated.rank - page.rank, page.v, size) == 0)
        return s->stated;
    memcpy(shape.v + shape.rank, page.v, size);
    shape.rank += page.rank;
    return shape;
}

static const char *codec_name(uint16_t compression)
{
    const TIFFCodec *codec = TIFFFindCODEC(compression);
    return compression == COMPRESSION_ADOBE_DEFLATE ? "deflate" : codec ? codec->name : "unknown";
}

static tv_view *view_pieces(tv_file *file, const char *name, const tvi_tiff_series *s,
                            tv_dtype dtype, const tv_extents *shape)
{
    stack *self = tvi_tensor_new(sizeof *self, file, name);
    if (!self)
        return NULL;
    self->series = s;
    self->dtype = dtype;
    self->shape = *shape;
    self->tensor.encoding.chunks = tvi_tiff_piece_shape(&s->page, shape->rank);
    tvi_split_codec(codec_name(s->page.compression), self->tensor.codec, &(int){});
    return tvi_tensor_view(
        &self->tensor, (tv_storage_ops){.lend = lend, .give_back = give_back, .release = release},
        dtype, shape,
        (tv_storage_options){
            .piece = &self->tensor.encoding.chunks, .encoded = true, .parallel = true});
}

static tv_view *name_axes(tv_view *view, const char *letters)
{
    char names[TV_MAX_RANK][2] = {{0}};
    const char *list[TV_MAX_RANK];
    for (int i = 0; i < tv_rank(view); i++) {
        // tifffile has Q for any axis that it knows nothing about.
        bool usable =
            (size_t)i < strlen(letters) && isalpha((unsigned char)letters[i]) && letters[i] != 'Q';
        names[i][0] = (char)(usable ? tolower(letters[i]) : 0);
        for (int k = 0; k < i; k++)
            names[i][0] = (char)(names[k][0] == names[i][0] ? 0 : names[i][0]);
        list[i] = names[i];
    }
    return tv_with_axis_names(view, list, (size_t)tv_rank(view));
}

static tv_view *view_series(tv_file *file, const char *name, size_t member)
{
    const tvi_tiff_contents *contents = file->state;
    const tvi_tiff_series *s = &contents->series[member];
    if (s->unsupported)
        return TVI_REFUSE_NULL(TV_ERR_UNSUPPORTED,
                               "%s: %s is not supported (%d bits, SampleFormat %d, Compression %d)",
                               file->path, s->unsupported, s->page.bits, s->page.sample_format,
                               s->page.compression);
    // ImageJ describes only the first page of a large stack.
    int64_t pages = tvi_tiff_stated_pages(s);
    bool as_stated = pages == (int64_t)s->count || (pages > 1 && s->count == 1 && s->packed_at);
    tv_raw_layout layout = {tvi_tiff_type(s->page.sample_format, s->page.bits),
                            storage_shape(s, as_stated), s->packed_at,
                            .byte_order = contents->byte_order};
    if (as_stated && s->packed_at)
        layout.shape = s->stated;
    int64_t bytes = tvi_tensor_bytes(layout.dtype, &layout.shape);
    if ((pages > (int64_t)s->count && !as_stated) ||
        (s->packed_at && (bytes < 0 || bytes > file->size - s->packed_at)))
        return TVI_REFUSE_NULL(
            TV_ERR_FORMAT, "%s: truncated: it lacks some of the %" PRId64 " pages that it states",
            file->path, pages);
    TV_AUTO tv_view *stored = s->packed_at
                                  ? tvi_raw_view(file, name, &file->file, &layout, NULL, NULL)
                                  : view_pieces(file, name, s, layout.dtype, &layout.shape);
    if (!stored || !as_stated)
        return tv_retain(stored);
    TV_AUTO tv_view *shaped = tv_extents_equal(&layout.shape, &s->stated)
                                  ? tv_retain(stored)
                                  : tv_reshape(stored, &s->stated);
    return name_axes(shaped, s->axes);
}

static tv_status open_tiff(tv_file *file)
{
    tvi_tiff_contents *contents = file->state = tvi_zeros(sizeof *contents);
    TVI_NEED(contents);
    TV_TRY(tvi_blame(file->path, tvi_tiff_survey(file, contents)));
    for (size_t i = 0; contents->count > 1 && i < contents->count; i++)
        TV_TRY(tvi_add_member(file, tvi_print("%zu", i), NULL, false));
    return TV_OK;
}

static void close_tiff(tv_file *file)
{
    tvi_tiff_contents *contents = file->state;
    if (!contents)
        return;
    for (size_t i = 0; i < contents->count; i++)
        free(contents->series[i].directories);
    free(contents->series);
    free(contents);
}

const tvi_format TVI_TIFF = {"tiff",
                             .has_codecs = true,
                             .has_chunks = true,
                             .open = open_tiff,
                             .view = view_series,
                             .close = close_tiff,
                             .write = tvi_tiff_write};
