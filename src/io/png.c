// PNG, through libpng, which reports failure by a long jump.
#include "io/picture.h"

#include <png.h>

static constexpr int BAND_BYTES = 1 << 20;
static constexpr double BEST_DEFLATE_RATIO = 1032;

typedef struct stream {
    const tvi_file *file;
    int64_t position;
    tv_status status; ///< of a failure that has its message already
    png_structp png;
    png_infop info;
    size_t row_bytes;
    int passes;
} stream;

static void fail(png_structp png, png_const_charp message)
{
    stream *s = png_get_error_ptr(png);
    if (s->status == TV_OK)
        s->status = tv_fail(TV_ERR_FORMAT, "a damaged PNG file: %s", message);
    png_longjmp(png, 1);
}

static void ignore(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

// Reading -----------------------------------------------------------------------------------------

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    stream *s = png_get_io_ptr(png);
    if ((s->status = tv_check_cancelled()) != TV_OK ||
        (s->status = tvi_file_read(s->file, bytes, size, s->position)) != TV_OK)
        png_longjmp(png, 1);
    s->position += (int64_t)size;
}

static tv_status read_header(stream *s, int64_t file_size)
{
    if (setjmp(png_jmpbuf(s->png)))
        return s->status;
    png_set_read_fn(s->png, s, read_bytes);
    png_set_user_limits(s->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(s->png, s->info);
    if ((double)png_get_rowbytes(s->png, s->info) * png_get_image_height(s->png, s->info) >
        (double)file_size * BEST_DEFLATE_RATIO)
        png_error(s->png, "it is too short for the size that it states");
    png_set_expand(s->png);
    s->passes = png_set_interlace_handling(s->png);
    png_read_update_info(s->png, s->info);
    s->row_bytes = png_get_rowbytes(s->png, s->info);
    return TV_OK;
}

/// Whether or not this succeeds, end with png_destroy_read_struct().
static tv_status begin_reading(stream *s, const tv_file *file)
{
    *s = (stream){.file = &file->file};
    s->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, s, fail, ignore);
    s->info = png_create_info_struct(s->png);
    return s->info ? read_header(s, file->size) : TVI_REFUSE(TV_ERR_MEMORY, "out of memory");
}

static tv_status read_rows(stream *s, const tv_raw_layout *layout, uint8_t *pixels)
{
    if (setjmp(png_jmpbuf(s->png)))
        return s->status;
    int64_t rows = png_get_image_height(s->png, s->info);
    if (rows != layout->shape.v[0] ||
        (int64_t)s->row_bytes * rows != tvi_tensor_bytes(layout->dtype, &layout->shape))
        png_error(s->png, "it has changed since it was opened");
    for (int64_t i = 0; i < s->passes * rows; i++)
        png_read_row(s->png, pixels + (size_t)(i % rows) * s->row_bytes, NULL);
    png_read_end(s->png, NULL);
    return TV_OK;
}

static tv_status decode(const tv_file *file, uint8_t *pixels)
{
    stream s;
    tv_status status = begin_reading(&s, file);
    if (status == TV_OK)
        status = read_rows(&s, &file->layout, pixels);
    png_destroy_read_struct(&s.png, &s.info, NULL);
    return status;
}

static tv_status open_png(tv_file *file)
{
    stream s;
    tv_status status = begin_reading(&s, file);
    if (status == TV_OK)
        tvi_describe_picture(file, png_get_bit_depth(s.png, s.info) == 16 ? TV_U16 : TV_U8,
                             png_get_image_height(s.png, s.info),
                             png_get_image_width(s.png, s.info), png_get_channels(s.png, s.info));
    file->layout.byte_order = TV_BIG_ENDIAN;
    png_destroy_read_struct(&s.png, &s.info, NULL);
    return tvi_blame(file->path, status);
}

static tv_view *view_png(tv_file *file, const char *name, size_t member)
{
    (void)name, (void)member;
    return tvi_picture_view(file, decode, "deflate");
}

// Writing -----------------------------------------------------------------------------------------

static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    stream *s = png_get_io_ptr(png);
    if ((s->status = tvi_file_write(s->file, bytes, size, s->position)) != TV_OK)
        png_longjmp(png, 1);
    s->position += (int64_t)size;
}

static void flush(png_structp png)
{
    (void)png;
}

static tv_status write_band(void *context, const tv_region *region, const void *buffer, size_t size)
{
    (void)region;
    stream *s = context;
    if (setjmp(png_jmpbuf(s->png)))
        return s->status;
    for (size_t done = 0; done < size; done += s->row_bytes)
        png_write_row(s->png, (const uint8_t *)buffer + done);
    return TV_OK;
}

static tv_status write_header(stream *s, tv_dtype dtype, const tv_extents *shape)
{
    static const int COLOURS[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                  PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(s->png)))
        return s->status;
    png_set_write_fn(s->png, s, write_bytes, flush);
    png_set_user_limits(s->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(s->png, s->info, (uint32_t)shape->v[1], (uint32_t)shape->v[0],
                 tv_dtype_bits(dtype), COLOURS[shape->rank == 3 ? shape->v[2] - 1 : 0],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(s->png, s->info);
    s->row_bytes = png_get_rowbytes(s->png, s->info);
    return TV_OK;
}

static tv_status write_end(stream *s)
{
    if (setjmp(png_jmpbuf(s->png)))
        return s->status;
    png_write_end(s->png, NULL);
    return TV_OK;
}

static tv_status write_picture(stream *s, const tvi_saving *saving)
{
    tv_dtype dtype = tv_dtype_of(saving->entries->view);
    tv_extents shape = tv_shape(saving->entries->view), band = shape;
    if (dtype != TV_U8 && dtype != TV_U16)
        return TVI_REFUSE(TV_ERR_TYPE, "PNG holds uint8 or uint16, not %s; convert it, or use .tif",
                          tv_dtype_name(dtype));
    if (shape.rank < 2 || shape.rank > 3 || (shape.rank == 3 && shape.v[2] > 4) ||
        tv_extents_count(&shape) == 0 || tvi_max(shape.v[0], shape.v[1]) > PNG_UINT_31_MAX)
        return TVI_REFUSE(TV_ERR_SHAPE,
                          "PNG holds (height, width) or (height, width, 1 to 4), not %s",
                          tvi_shape_of(&shape).chars);
    TV_TRY(write_header(s, dtype, &shape));
    band.v[0] = BAND_BYTES / (int64_t)s->row_bytes + 1;
    tv_storage_options options = {.name = saving->path,
                                  .piece = &band,
                                  .encoded = true,
                                  .in_order = true,
                                  .byte_order = TV_BIG_ENDIAN,
                                  .disposable = true};
    TV_AUTO tv_view *target =
        tv_from_storage(&(tv_storage_ops){.write = write_band}, s, dtype, &shape, &options);
    TV_TRY(tvi_write_entry(target, saving->entries, saving->options->copy));
    return write_end(s);
}

static tv_status write_png(const tvi_saving *saving, const tvi_file *file)
{
    stream s = {.file = file};
    s.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &s, fail, ignore);
    s.info = png_create_info_struct(s.png);
    tv_status status =
        s.info ? write_picture(&s, saving) : TVI_REFUSE(TV_ERR_MEMORY, "out of memory");
    png_destroy_write_struct(&s.png, &s.info);
    return status;
}

const tvi_format TVI_PNG = {"png", .open = open_png, .view = view_png, .write = write_png};
