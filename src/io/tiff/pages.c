// Finds the pages of a TIFF file, sorts them into series, and finds the way within one.
#include "io/json.h"
#include "io/tiff/tiff.h"

enum {
    SERIES_IN_TURN = 16, ///< so many kinds of pages may alternate, and still form stacks
    LARGEST_PIECE = 2000000000
};

// Places ------------------------------------------------------------------------------------------

tv_extents tvi_tiff_page_shape(const tvi_tiff_page *page, bool piece)
{
    int64_t height = piece ? page->piece_height : page->height,
            width = piece ? page->piece_width : page->width;
    if (page->planar)
        return *TV_EXTENTS(piece ? 1 : page->samples, height, width);
    return (tv_extents){page->samples > 1 ? 3 : 2, {height, width, page->samples}};
}

tv_extents tvi_tiff_piece_shape(const tvi_tiff_page *page, int rank)
{
    tv_extents own = tvi_tiff_page_shape(page, true), piece = {.rank = rank};
    for (int i = 0; i < rank; i++)
        piece.v[i] = i < rank - own.rank ? 1 : own.v[i - (rank - own.rank)];
    return piece;
}

uint32_t tvi_tiff_piece_at(const tvi_tiff_page *page, const tv_extents *index)
{
    tv_extents shape = tvi_tiff_page_shape(page, false), piece = tvi_tiff_page_shape(page, true);
    int64_t number = 0;
    for (int i = 0; i < shape.rank; i++)
        number = number * ((shape.v[i] - 1) / piece.v[i] + 1) +
                 index->v[index->rank - shape.rank + i] / piece.v[i];
    return (uint32_t)number;
}

int64_t tvi_tiff_page_at(const tvi_tiff_page *page, const tv_extents *shape,
                         const tv_extents *index)
{
    int64_t number = 0;
    for (int i = 0; i < shape->rank - (page->samples > 1 ? 3 : 2); i++)
        number = number * shape->v[i] + index->v[i];
    return number;
}

int64_t tvi_tiff_stated_pages(const tvi_tiff_series *series)
{
    tv_extents page = tvi_tiff_page_shape(&series->page, false);
    int64_t total = series->stated.rank ? tv_extents_count(&series->stated) : 0,
            each = tv_extents_count(&page);
    return total > 0 && each > 0 && total % each == 0 ? total / each : 0;
}

// One page ----------------------------------------------------------------------------------------

static uint16_t short_field(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint32_t long_field(TIFF *tiff, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static void describe_page(TIFF *tiff, tvi_tiff_page *page)
{
    *page = (tvi_tiff_page){.height = long_field(tiff, TIFFTAG_IMAGELENGTH),
                            .width = long_field(tiff, TIFFTAG_IMAGEWIDTH),
                            .samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL),
                            .bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE),
                            .sample_format = short_field(tiff, TIFFTAG_SAMPLEFORMAT),
                            .compression = short_field(tiff, TIFFTAG_COMPRESSION),
                            .tiled = TIFFIsTiled(tiff) != 0};
    page->planar =
        page->samples > 1 && short_field(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    page->piece_width = page->tiled ? long_field(tiff, TIFFTAG_TILEWIDTH) : page->width;
    page->piece_height =
        page->tiled ? long_field(tiff, TIFFTAG_TILELENGTH)
                    : (uint32_t)tvi_min(long_field(tiff, TIFFTAG_ROWSPERSTRIP), page->height);
    if (page->compression == COMPRESSION_JPEG &&
        short_field(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
}

tv_status tvi_tiff_open_reader(tvi_tiff *handle, const tv_file *file)
{
    // Without mapping, and loading the places of pieces as they are needed.
    return tvi_tiff_open(handle, &file->file, file->size, "rmO");
}

tv_status tvi_tiff_turn_to(tvi_tiff *handle, uint64_t directory, tvi_tiff_page *page)
{
    TV_TRY(tvi_tiff_check(handle, TIFFSetSubDirectory(handle->tiff, directory)));
    describe_page(handle->tiff, page);
    return TV_OK;
}

static const char *find_unsupported(TIFF *tiff, const tvi_tiff_page *page)
{
    uint16_t across = 1, down = 1;
    if (short_field(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR &&
        (page->compression != COMPRESSION_JPEG || page->planar))
        TIFFGetFieldDefaulted(tiff, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    tv_dtype dtype = tvi_tiff_type(page->sample_format, page->bits);
    tv_extents piece = tvi_tiff_page_shape(page, true);
    int64_t bytes = dtype ? tvi_tensor_bytes(dtype, &piece) : 0;
    return !dtype                                     ? "this format of samples"
           : across * down != 1                       ? "subsampled YCbCr"
           : long_field(tiff, TIFFTAG_IMAGEDEPTH) > 1 ? "ImageDepth"
           : page->bits % 8 != 0 && page->compression != COMPRESSION_JPEG &&
                   TIFFFindField(tiff, TIFFTAG_PREDICTOR, TIFF_ANY) &&
                   short_field(tiff, TIFFTAG_PREDICTOR) > PREDICTOR_NONE
               ? "a predictor on parts of bytes"
           : bytes <= 0 || bytes > LARGEST_PIECE ? "a strip or tile that is empty or above 2 GB"
           : !TIFFIsCODECConfigured(page->compression) ? "this compression"
                                                       : NULL;
}

/// Checks that the page's pieces are in the file. Sets `*packed_at` if they make one packed array.
static tv_status locate_pieces(tvi_tiff *handle, const tvi_tiff_page *page, int64_t *packed_at)
{
    TIFF *tiff = handle->tiff;
    bool packed = page->compression == COMPRESSION_NONE && !page->tiled && page->bits % 8 == 0 &&
                  short_field(tiff, TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB;
    uint32_t count = page->tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    uint64_t start = TIFFGetStrileOffset(tiff, 0), end = start, file_size = (uint64_t)handle->size;
    for (uint32_t i = 0; i < count; i++) {
        int no_offset = 0, no_size = 0;
        uint64_t offset = TIFFGetStrileOffsetWithErr(tiff, i, &no_offset),
                 size = TIFFGetStrileByteCountWithErr(tiff, i, &no_size);
        TV_TRY(tvi_tiff_check(handle, !no_offset && !no_size));
        if (size > file_size || offset > file_size - size)
            return TVI_REFUSE(TV_ERR_FORMAT,
                              "truncated: a strip or tile lies beyond its %" PRIu64 " bytes",
                              file_size);
        packed &= offset == end;
        end += size;
    }
    tv_extents shape = tvi_tiff_page_shape(page, false);
    packed =
        packed && (double)(end - start) == (double)tv_extents_count(&shape) * (page->bits >> 3);
    *packed_at = packed ? (int64_t)start : 0;
    return TV_OK;
}

// Descriptions ------------------------------------------------------------------------------------

static void add_axis(tvi_tiff_series *s, char name, int64_t size)
{
    s->axes[s->stated.rank] = name;
    s->stated.v[s->stated.rank++] = size;
}

static int64_t imagej_count(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    return at ? strtoll(at + strlen(key), NULL, 10) : 1;
}

/// ImageJ's lines of key=value give frames, slices and channels, in that order from the outside.
static void parse_imagej(const char *text, tvi_tiff_series *s)
{
    static const char *const KEYS[] = {"\nframes=", "\nslices=", "\nchannels="};
    int64_t images = imagej_count(text, "\nimages=");
    for (int i = 0; i < 3; i++)
        if (imagej_count(text, KEYS[i]) > 1)
            add_axis(s, "TZC"[i], imagej_count(text, KEYS[i]));
    if (images > 1 && tv_extents_count(&s->stated) != images) {
        s->stated.rank = 0;
        add_axis(s, 'I', images);
    }
    tv_extents page = tvi_tiff_page_shape(&s->page, false);
    for (int i = 0; i < page.rank; i++)
        add_axis(s, (s->page.planar ? "SYX" : "YXS")[i], page.v[i]);
}

/// tifffile's JSON has the shape, and may have a letter for each axis.
static void parse_shaped(const char *text, tvi_tiff_series *s)
{
    TVI_JSON *description = tvi_json_parse(text, strlen(text), "the description");
    const char *axes = tvi_json_string(description, "axes");
    if (tvi_json_extents(description, "shape", 1, &s->stated) != TV_OK)
        s->stated.rank = 0;
    if (axes && strlen(axes) == (size_t)s->stated.rank)
        snprintf(s->axes, sizeof s->axes, "%s", axes);
}

static void parse_description(TIFF *tiff, tvi_tiff_series *s)
{
    const char *text = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    if (strncmp(text, "ImageJ=", 7) == 0)
        parse_imagej(text, s);
    else if (*text == '{' && strstr(text, "\"shape\""))
        parse_shaped(text, s);
    s->axes[s->stated.rank] = '\0';
}

// Series ------------------------------------------------------------------------------------------

static tvi_tiff_series *find_series(tvi_tiff_contents *c, const tvi_tiff_series *page)
{
    for (size_t i = c->count; i > 0 && i + SERIES_IN_TURN > c->count; i--) {
        tvi_tiff_series *s = &c->series[i - 1];
        if (memcmp(&s->page, &page->page, sizeof s->page) != 0)
            continue;
        int64_t stated = tvi_tiff_stated_pages(s);
        bool joins = stated > 1 ? (int64_t)s->count < stated : tvi_tiff_stated_pages(page) <= 1;
        return joins ? s : NULL;
    }
    return NULL;
}

/// Only for a packed series, whose size is known to fit in the file.
static int64_t packed_end(const tvi_tiff_series *s)
{
    return s->packed_at + (int64_t)s->count * s->page.height * s->page.width * s->page.samples *
                              (s->page.bits / 8);
}

static tv_status add_page(tvi_tiff *handle, tvi_tiff_contents *c)
{
    tvi_tiff_series page = {};
    describe_page(handle->tiff, &page.page);
    parse_description(handle->tiff, &page);
    if (!(page.unsupported = find_unsupported(handle->tiff, &page.page)))
        TV_TRY(locate_pieces(handle, &page.page, &page.packed_at));
    tvi_tiff_series *s = find_series(c, &page);
    if (!s) {
        TV_TRY(tvi_make_room(&c->series, c->count, sizeof page));
        *(s = &c->series[c->count++]) = page;
    }
    if (!page.packed_at || (s->packed_at && page.packed_at != packed_end(s)))
        s->packed_at = 0;
    s->unsupported = s->unsupported ? s->unsupported : page.unsupported;
    TV_TRY(tvi_make_room(&s->directories, s->count, sizeof *s->directories));
    s->directories[s->count++] = TIFFCurrentDirOffset(handle->tiff);
    return TV_OK;
}

static tv_status walk(tvi_tiff *handle, tvi_tiff_contents *c)
{
    c->byte_order = TIFFIsBigEndian(handle->tiff) ? TV_BIG_ENDIAN : TV_LITTLE_ENDIAN;
    for (bool last = false; !last;) {
        last = TIFFLastDirectory(handle->tiff);
        bool is_thumbnail = long_field(handle->tiff, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE;
        if (!is_thumbnail || (last && c->count == 0))
            TV_TRY(add_page(handle, c));
        TV_TRY(tvi_tiff_check(handle, last || TIFFReadDirectory(handle->tiff)));
    }
    // libtiff takes a link that is cut off for the end of the pages, and skips a tag that is.
    return tvi_tiff_check(handle, !handle->ran_out);
}

tv_status tvi_tiff_survey(tv_file *file, tvi_tiff_contents *contents)
{
    tvi_tiff handle;
    tv_status status = tvi_tiff_open_reader(&handle, file);
    if (status == TV_OK)
        status = walk(&handle, contents);
    tvi_tiff_close(&handle);
    return status;
}
