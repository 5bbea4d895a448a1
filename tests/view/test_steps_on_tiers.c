// Random value steps over buffers that touch guard pages. Each tier runs them in a process of its
// own, and all must give the same bits. tests/python checks those bits against the formulas.
#include "base/float_mode.h"
#include "cpu/tiers.h"
#include "support.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    JOBS = 1500,
    MOST_BUFFERS = 6
};
#define ONE_OF(list) (list)[random_below(sizeof(list) / sizeof *(list))]

/// Those of one job.
static guarded buffers[MOST_BUFFERS];
static int buffer_count;

static tv_view *random_tensor(tv_dtype dtype, const tv_extents *shape)
{
    int64_t count = 1;
    for (int i = 0; i < shape->rank; i++)
        count *= shape->v[i];
    guarded *buffer = &buffers[buffer_count++];
    *buffer = guarded_new(tv_packed_size(dtype, count), random_below(2));
    // This keeps floats finite, since the payload of a NaN is free to differ.
    if (tv_dtype_kind(dtype) == TV_KIND_FLOAT)
        for (size_t i = 0; i < buffer->size; i++)
            buffer->bytes[i] &= 0xbf;
    return tv_wrap(buffer->bytes, buffer->size, dtype, shape, NULL);
}

/// A tensor of rank 3 that may lie in memory with its last axis first, or mirrored.
static tv_view *in_some_layout(tv_dtype dtype, const tv_extents *shape)
{
    bool planar = random_below(2);
    TV_AUTO tv_view *base =
        random_tensor(dtype, planar ? TV_EXTENTS(shape->v[2], shape->v[0], shape->v[1]) : shape);
    TV_AUTO tv_view *view = tv_permute(base, planar ? TV_EXTENTS(1, 2, 0) : TV_EXTENTS(0, 1, 2));
    return random_below(4) ? tv_retain(view) : tv_flip(view, (int)random_below(3));
}

static tv_extents random_shape(int64_t channels)
{
    static const int64_t WIDEST[] = {8, 70, 300, 1500};
    return (tv_extents)TV_EXTENTS_INIT(1 + random_below(12), 1 + random_below(ONE_OF(WIDEST)),
                                       channels ? channels : 1 + random_below(5));
}

static tv_view *with_random_scales(tv_view *codes)
{
    tv_quantization quantization = {.block.rank = 3};
    tv_extents grid = {.rank = 3};
    for (int i = 0; i < 3; i++) {
        int64_t size = tv_size(codes, i), blocks[] = {1, 2, 32, 100, size, size};
        quantization.block.v[i] = ONE_OF(blocks);
        grid.v[i] = (size + quantization.block.v[i] - 1) / quantization.block.v[i];
    }
    TV_AUTO tv_view *bytes = random_tensor(TV_U8, &grid);
    TV_AUTO tv_view *scales = tv_affine(bytes, 0, &(double){0x1p-8}, &(double){0x1p-3}, 1);
    quantization.scales = scales;
    quantization.zero_point = tv_dtype_kind(tv_dtype_of(codes)) == TV_KIND_UINT ? 3 : 0;
    return tv_quantized(codes, &quantization);
}

static tv_view *random_image(const tv_extents *size)
{
    tv_pixel_format format =
        (tv_pixel_format)(TV_GREY + random_below(TV_PIXEL_FORMAT_END - TV_GREY));
    format = format == TV_UV88 ? TV_RGB : format;
    static const int CHANNELS[TV_PIXEL_FORMAT_END] = {[TV_RGB] = 3,     [TV_BGR] = 3,
                                                      [TV_RGBA] = 4,    [TV_BGRA] = 4,
                                                      [TV_YUYV422] = 2, [TV_UYVY422] = 2};
    int64_t h = size->v[0], w = size->v[1];
    int count = tv_plane_count(format), half = format != TV_YUV444;
    bool pairs = CHANNELS[format] == 2;
    tv_view *planes[3] = {random_tensor(
        TV_U8, TV_EXTENTS(h, pairs ? w + w % 2 : w, CHANNELS[format] ? CHANNELS[format] : 1))};
    for (int i = 1; i < count; i++)
        planes[i] =
            random_tensor(TV_U8, TV_EXTENTS((h + half) >> half, (w + half) >> half, 4 - count));
    TV_AUTO tv_view *image =
        tv_image(format, planes, (size_t)count, &(tv_colour){TV_BT709, TV_LIMITED_RANGE});
    for (int i = 0; i < count; i++)
        tv_release(planes[i]);
    return tv_slice(image, 1, 0, w, 1);
}

static const tv_dtype CODES[] = {TV_I4,  TV_U4,  TV_I8,        TV_U8,
                                 TV_I16, TV_U16, TV_F8_E4M3FN, TV_F4_E2M1FN};
static const tv_dtype REALS[] = {TV_F16, TV_BF16, TV_F32, TV_F32, TV_F64};

static tv_view *random_source(void)
{
    tv_extents shape = random_shape(0);
    if (random_below(3) == 0) {
        static const tv_pixel_format FORMATS[] = {TV_RGB, TV_BGR, TV_BGRA, TV_GREY, TV_YUV444};
        TV_AUTO tv_view *image = random_image(&shape);
        return tv_to_pixel_format(image, ONE_OF(FORMATS), NULL);
    }
    int64_t kind = random_below(4);
    TV_AUTO tv_view *view = in_some_layout(kind == 0   ? TV_U8
                                           : kind == 1 ? ONE_OF(REALS)
                                                       : ONE_OF(CODES),
                                           &shape);
    return kind == 3 ? with_random_scales(view) : tv_retain(view);
}

static tv_view *with_random_steps(tv_view *source)
{
    static const double SCALE[] = {0.3, -2, 1e-3, 7, 1}, OFFSET[] = {1, 0.1, -5, 0, 3};
    tv_extents same = tv_shape(source), size = random_shape(same.v[2]);
    TV_AUTO tv_view *view = tv_resample(source, random_below(2) ? &size : &same,
                                        random_below(4) ? TV_LINEAR : TV_NEAREST);
    return random_below(2)
               ? tv_retain(view)
               : tv_affine(view, 2, SCALE, OFFSET, random_below(2) ? (size_t)size.v[2] : 1);
}

static tv_view *random_destination(tv_view *source)
{
    tv_extents shape = tv_shape(source);
    int64_t kind = random_below(5);
    if (kind < 2 && tv_pixel_format_of(source))
        return random_image(&shape);
    TV_AUTO tv_view *view = in_some_layout(kind < 3 ? ONE_OF(CODES) : ONE_OF(REALS), &shape);
    bool quantized = kind == 2 || (kind < 2 && tv_is_quantized(source));
    return quantized ? with_random_scales(view) : tv_retain(view);
}

/// Returns a digest of all buffers after the copy.
static uint64_t run_job(uint32_t mode)
{
    buffer_count = 0;
    tvi_write_float_mode(mode);
    TV_AUTO tv_view *source = random_source();
    TV_AUTO tv_view *src = source ? with_random_steps(source) : NULL;
    TV_AUTO tv_view *dst = src ? random_destination(src) : NULL;
    if (tv_copy(dst, src, NULL) != TV_OK) {
        print_error("%s\n", tv_last_error());
        _exit(1);
    }
    tvi_write_float_mode(TVI_DEFAULT_FLOAT_MODE);
    uint64_t digest = 0;
    for (guarded *buffer = buffers; buffer < buffers + buffer_count; buffer++) {
        for (size_t i = 0; i < buffer->size; i++)
            digest = digest * 1099511628211 + buffer->bytes[i];
        guarded_free(buffer);
    }
    return digest;
}

static void run_jobs(uint64_t *digests, const char *tier, uint32_t mode)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        setenv("TENVIEW_TIER", tier, true);
        for (int job = 0; job < JOBS; job++)
            digests[job] = run_job(mode);
        _exit(strcmp(tv_tier(), tier) != 0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

TEST(value_steps_give_the_same_bits_on_every_tier_and_in_any_float_mode)
{
    const size_t size = sizeof(uint64_t) * 2 * JOBS;
    uint64_t *expected =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(expected != MAP_FAILED);
    uint64_t *actual = expected + JOBS;
    run_jobs(expected, "portable", TVI_DEFAULT_FLOAT_MODE);
    const tvi_kernels *kernels;
    for (int tier = 0; (kernels = tvi_tier_at(tier)); tier++) {
        run_jobs(actual, kernels->name, HOSTILE_FLOAT_MODE);
        for (int job = 0; job < JOBS; job++)
            if (actual[job] != expected[job])
                fail_at(__FILE__, __LINE__, "job %d differs on %s", job, kernels->name);
    }
    munmap(expected, size);
}

RUN_TESTS(CASE(value_steps_give_the_same_bits_on_every_tier_and_in_any_float_mode))
