// Writing TIFF: a page for each index of the outer axes, and the shape in a description, as
// tifffile writes it.
#include "io/json.h"
#include "io/tiff/tiff.h"

#include <ctype.h>

enum {
    STRIP_BYTES = 256 * 1024,
    TILE_UNIT = 16,
    DATA_START = 64 ///< past the header, and aligned
};

static constexpr double PAGE_OVERHEAD = 1024;

static const struct {
    const char *name;
    uint16_t compression;
    uint32_t level_tag;
    int highest, usual;
} CODECS[] = {
    {"none", COMPRESSION_NONE, 0, 0, 0},
    {"deflate", COMPRESSION_ADOBE_DEFLATE, TIFFTAG_ZIPQUALITY, 9, 6},
    {"lzw", COMPRESSION_LZW, 0, 0, 0},
    {"zstd", COMPRESSION_ZSTD, TIFFTAG_ZSTD_LEVEL, 22, 3},
};

typedef struct writer {
    tvi_tiff handle;
    tvi_tiff_page page;
    tv_dtype dtype;
    tv_extents shape, piece;
    const char *description;
    uint32_t level_tag;
    int level;
    int64_t current;  ///< the page that is being written
    int64_t data_end; ///< with no codec
    uint8_t *tile;
} writer;

static tv_status choose_codec(writer *w, const char *choice)
{
    char name[TVI_CODEC_NAME_SIZE];
    TV_TRY(tvi_split_codec(choice ? choice : "none", name, &w->level));
    for (size_t i = 0; i < TVI_LENGTH(CODECS); i++) {
        if (strcmp(tvi_means_deflate(name) ? "deflate" : name, CODECS[i].name) != 0 ||
            w->level < 0 || w->level > CODECS[i].highest ||
            !TIFFIsCODECConfigured(CODECS[i].compression))
            continue;
        w->page.compression = CODECS[i].compression;
        w->level_tag = CODECS[i].level_tag;
        w->level = w->level ? w->level : CODECS[i].usual;
        return TV_OK;
    }
    return TVI_REFUSE(
        TV_ERR_UNSUPPORTED,
        "TIFF has no codec '%.100s', but none, lzw, deflate (1 to 9) and zstd (1 to 22)", choice);
}

/// Tiles are given on the two axes of a page, or on all axes.
static tv_status choose_pieces(writer *w, const tv_extents *chunks)
{
    tvi_tiff_page *page = &w->page;
    int64_t row = (int64_t)page->width * page->samples * page->bits / 8;
    page->piece_width = page->width;
    page->piece_height = (uint32_t)tvi_min(STRIP_BYTES / row + 1, page->height);
    if (chunks->rank == 0)
        return TV_OK;
    int y = chunks->rank == 2 ? 0 : w->shape.rank - 2 - (page->samples > 1);
    page->tiled = true;
    page->piece_height = (uint32_t)chunks->v[y];
    page->piece_width = (uint32_t)chunks->v[y + 1];
    tv_extents piece = tvi_tiff_piece_shape(page, w->shape.rank);
    bool sound = chunks->rank == 2 || tv_extents_equal(chunks, &piece);
    for (int i = y; sound && i < y + 2; i++)
        sound = chunks->v[i] > 0 && chunks->v[i] <= INT16_MAX && chunks->v[i] % TILE_UNIT == 0;
    return sound ? TV_OK
                 : TVI_REFUSE(TV_ERR_SHAPE,
                              "tiles are a height and a width, in multiples of %d up to %d, not %s",
                              TILE_UNIT, INT16_MAX, tvi_shape_of(chunks).chars);
}

static tv_status plan_pages(writer *w, const tv_view *view, const tv_encoding *encoding)
{
    const tv_extents *shape = &w->shape;
    w->page = (tvi_tiff_page){.samples = 1,
                              .bits = (uint16_t)tv_dtype_bits(w->dtype),
                              .sample_format = tvi_tiff_sample_format(w->dtype)};
    if (!w->page.sample_format)
        return TVI_REFUSE(TV_ERR_TYPE, "TIFF has no type for %s; convert it",
                          tv_dtype_name(w->dtype));
    int64_t last = shape->rank > 2 ? shape->v[shape->rank - 1] : 0;
    const char *name = last ? tv_axis_name(view, -1) : NULL;
    if ((last == 3 || last == 4) && !(name && strchr("xyzwhdtXYZWHDT", *name)))
        w->page.samples = (uint16_t)last;
    int y = shape->rank - 2 - (w->page.samples > 1);
    if (y < 0 || tv_count(view) == 0 || tvi_max(shape->v[y], shape->v[y + 1]) > INT32_MAX)
        return TVI_REFUSE(TV_ERR_SHAPE,
                          "TIFF holds pages of a height and a width, which %s does not have",
                          tvi_shape_of(shape).chars);
    w->page.height = (uint32_t)shape->v[y];
    w->page.width = (uint32_t)shape->v[y + 1];
    TV_TRY(choose_codec(w, encoding->codec));
    TV_TRY(choose_pieces(w, &encoding->chunks));
    w->piece = tvi_tiff_piece_shape(&w->page, shape->rank);
    return TV_OK;
}

static tv_status describe(const tv_view *view, char **text)
{
    char axes[TV_MAX_RANK + 1] = "";
    tv_extents shape = tv_shape(view);
    for (int i = 0; i < shape.rank; i++) {
        const char *name = tv_axis_name(view, i);
        axes[i] =
            (char)(name && isalpha((unsigned char)name[0]) && !name[1] ? toupper(name[0]) : 'Q');
    }
    TVI_JSON *description = json_object_new_object();
    TV_TRY(tvi_json_put(description, "shape", tvi_json_list(&shape)));
    if (axes[strspn(axes, "Q")])
        TV_TRY(tvi_json_put_string(description, "axes", axes));
    TVI_NEED(*text = tvi_json_print(description, JSON_C_TO_STRING_PLAIN, &(size_t){}));
    return TV_OK;
}

static tv_status begin_page(writer *w)
{
    TIFF *tiff = w->handle.tiff;
    const tvi_tiff_page *page = &w->page;
    bool sound = TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, page->height) &&
                 TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, page->width) &&
                 TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, page->samples) &&
                 TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, page->bits) &&
                 TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, page->sample_format) &&
                 TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
                 TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                              page->samples > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK) &&
                 TIFFSetField(tiff, TIFFTAG_COMPRESSION, page->compression) &&
                 TIFFSetField(tiff, page->tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                              page->piece_height);
    sound = sound && (!page->tiled || TIFFSetField(tiff, TIFFTAG_TILEWIDTH, page->piece_width));
    sound = sound && (!w->level_tag || TIFFSetField(tiff, w->level_tag, w->level));
    sound = sound && (page->samples != 4 || TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1,
                                                         &(uint16_t){EXTRASAMPLE_UNASSALPHA}));
    sound =
        sound && (w->current > 0 || TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, w->description));
    return tvi_tiff_check(&w->handle, sound);
}

/// A tile at the edge is stored at full size.
static tv_status pad_tile(writer *w, const tv_region *region, const void *buffer, size_t size,
                          size_t full)
{
    TVI_NEED(w->tile = w->tile ? w->tile : tvi_bytes(full));
    memset(w->tile, 0, full);
    TV_AUTO tv_view *tile = tv_wrap(w->tile, full, w->dtype, &w->piece, NULL);
    return tv_write(tile, &(tv_region){{.rank = w->piece.rank}, region->size}, buffer, size);
}

static tv_status write_piece(void *context, const tv_region *region, const void *buffer,
                             size_t size)
{
    writer *w = context;
    TIFF *tiff = w->handle.tiff;
    if (tvi_tiff_page_at(&w->page, &w->shape, &region->origin) != w->current) {
        TV_TRY(tvi_tiff_check(&w->handle, TIFFWriteDirectory(tiff)));
        w->current++;
        TV_TRY(begin_page(w));
    }
    size_t full = w->page.tiled ? (size_t)tvi_tensor_bytes(w->dtype, &w->piece) : size;
    if (size < full)
        TV_TRY(pad_tile(w, region, buffer, size, full));
    // libtiff appends at what it is told is the end. So all pixels can lie packed before all
    // directories, and be read, or mapped, as one array.
    int64_t end = w->handle.size;
    w->handle.size = w->data_end ? w->data_end : end;
    // With no predictor and no swapping, libtiff leaves the buffer as it is.
    tmsize_t written = (w->page.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
        tiff, tvi_tiff_piece_at(&w->page, &region->origin), size < full ? w->tile : (void *)buffer,
        (tmsize_t)full);
    if (w->data_end) {
        w->data_end = w->handle.size;
        w->handle.size = end;
    }
    return tvi_tiff_check(&w->handle, written > 0);
}

static int64_t count_pieces(const writer *w)
{
    int64_t pieces = 1;
    for (int i = 0; i < w->shape.rank; i++)
        pieces *= (w->shape.v[i] - 1) / w->piece.v[i] + 1;
    return pieces;
}

static tv_status begin_file(writer *w, const tvi_file *file)
{
    bool plain = w->page.compression == COMPRESSION_NONE;
    double pieces = (double)count_pieces(w);
    double bytes = w->page.tiled ? pieces * (double)tvi_tensor_bytes(w->dtype, &w->piece)
                                 : (double)tvi_tensor_bytes(w->dtype, &w->shape);
    if (bytes > 0x1p53)
        return TVI_REFUSE(TV_ERR_LIMIT, "the size of the file overflows");
    // LZW can make data half as large again.
    bool is_big = bytes * (plain ? 1 : 1.5) + pieces * PAGE_OVERHEAD > UINT32_MAX;
    TV_TRY(tvi_tiff_open(&w->handle, file, 0, is_big ? "w8" : "w"));
    if (!plain)
        return TV_OK;
    w->data_end = DATA_START;
    w->handle.size = DATA_START + (int64_t)bytes;
    return tvi_file_reserve(file, w->handle.size);
}

static tv_status write_pages(writer *w, const tvi_saving *saving, const tvi_file *file)
{
    TV_TRY(plan_pages(w, saving->entries->view, tvi_encoding_for(saving, saving->entries)));
    TV_TRY(begin_file(w, file));
    TV_TRY(begin_page(w));
    tv_storage_options options = {.name = saving->path,
                                  .piece = &w->piece,
                                  .encoded = true,
                                  .in_order = true,
                                  .disposable = true};
    TV_AUTO tv_view *target =
        tv_from_storage(&(tv_storage_ops){.write = write_piece}, w, w->dtype, &w->shape, &options);
    TV_TRY(tvi_write_entry(target, saving->entries, saving->options->copy));
    return tvi_tiff_check(&w->handle, TIFFWriteDirectory(w->handle.tiff));
}

tv_status tvi_tiff_write(const tvi_saving *saving, const tvi_file *file)
{
    const tv_view *view = saving->entries->view;
    TVI_OWN char *description = NULL;
    TV_TRY(describe(view, &description));
    writer w = {.dtype = tv_dtype_of(view), .shape = tv_shape(view), .description = description};
    tv_status status = write_pages(&w, saving, file);
    tvi_tiff_close(&w.handle);
    free(w.tile);
    return status;
}
