// Reading JPEG, through libjpeg-turbo, which reports failure by a long jump.
#include "io/picture.h"

#include <jpeglib.h>
#include <setjmp.h>

// It needs jpeglib.h before it.
#include <jerror.h>

enum {
    BLOCK = 16 * 1024,
    MOST_PIXELS_IN_A_BYTE = 8 * 16 * 16 ///< a Huffman code takes at least one bit for a block
};

typedef struct reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr source;
    const tv_file *file;
    int64_t position;
    tv_status status;
    jmp_buf escape;
    uint8_t block[BLOCK];
} reader;

static void check(reader *r, tv_status status)
{
    if ((r->status = status) != TV_OK)
        longjmp(r->escape, 1);
}

static void fail(j_common_ptr jpeg)
{
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    check((reader *)jpeg,
          tv_fail(TV_ERR_FORMAT, "a damaged or unsupported JPEG file: %s", message));
}

/// After most warnings, the library goes on with pixels that it has made up.
static void note(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_NOT_SEQUENTIAL)
        fail(jpeg);
}

static boolean refill(j_decompress_ptr jpeg)
{
    reader *r = (reader *)jpeg;
    size_t size = (size_t)tvi_max(tvi_min(r->file->size - r->position, BLOCK), 1);
    check(r, tv_check_cancelled());
    check(r, tvi_file_read(&r->file->file, r->block, size, r->position));
    r->position += (int64_t)size;
    r->source.next_input_byte = r->block;
    r->source.bytes_in_buffer = size;
    return TRUE;
}

static void skip(j_decompress_ptr jpeg, long count)
{
    reader *r = (reader *)jpeg;
    r->position += tvi_max(count, 0) - (int64_t)r->source.bytes_in_buffer;
    r->source.bytes_in_buffer = 0;
}

static void idle(j_decompress_ptr jpeg)
{
    (void)jpeg;
}

/// Reads the header, and the picture too unless `pixels` is NULL.
static tv_status run(reader *r, uint8_t *pixels)
{
    struct jpeg_decompress_struct *jpeg = &r->jpeg;
    jpeg->err = jpeg_std_error(&r->errors);
    r->errors.error_exit = fail;
    r->errors.emit_message = note;
    if (setjmp(r->escape))
        return r->status;
    jpeg_create_decompress(jpeg);
    r->source = (struct jpeg_source_mgr){NULL, 0, idle, refill, skip, jpeg_resync_to_restart, idle};
    jpeg->src = &r->source;
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->num_components != 1 && jpeg->num_components != 3)
        return TVI_REFUSE(TV_ERR_UNSUPPORTED,
                          "a JPEG file of %d components, such as CMYK, is not supported",
                          jpeg->num_components);
    if (!jpeg->arith_code &&
        (int64_t)jpeg->image_height * jpeg->image_width / MOST_PIXELS_IN_A_BYTE > r->file->size)
        return TVI_REFUSE(TV_ERR_FORMAT,
                          "a damaged JPEG file: it is too short for the size that it states");
    if (!pixels)
        return TV_OK;
    size_t pitch = (size_t)jpeg->image_width * (size_t)jpeg->num_components;
    if ((int64_t)(pitch * jpeg->image_height) != tv_extents_count(&r->file->layout.shape))
        return TVI_REFUSE(TV_ERR_FORMAT, "it has changed since it was opened");
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height)
        jpeg_read_scanlines(jpeg, &(JSAMPROW){pixels + jpeg->output_scanline * pitch}, 1);
    return TV_OK;
}

static tv_status decode(const tv_file *file, uint8_t *pixels)
{
    reader r = {.file = file};
    tv_status status = run(&r, pixels);
    jpeg_destroy_decompress(&r.jpeg);
    return status;
}

static tv_status open_jpeg(tv_file *file)
{
    reader r = {.file = file};
    tv_status status = run(&r, NULL);
    tvi_describe_picture(file, TV_U8, r.jpeg.image_height, r.jpeg.image_width,
                         r.jpeg.num_components);
    jpeg_destroy_decompress(&r.jpeg);
    return tvi_blame(file->path, status);
}

static tv_view *view_jpeg(tv_file *file, const char *name, size_t member)
{
    (void)name, (void)member;
    return tvi_picture_view(file, decode, "jpeg");
}

const tvi_format TVI_JPEG = {"jpeg", .open = open_jpeg, .view = view_jpeg};
