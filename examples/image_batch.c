// The two ends of scripts/demo.
//
//     image_batch make BATCH.npy          draws a batch of RGB images, NHWC in uint8
//     image_batch check BATCH.npy OUT.npy verifies their middles, NCHW in float32, and times that
//                                         conversion in memory against a plain loop
#include <stdio.h>
#include <string.h>
#include <tenview/backend.h>
#include <tenview/io.h>
#include <tenview/tenview.h>
#include <time.h>

enum {
    IMAGES = 128,
    SIDE = 256,
    MARGIN = 16,
    CROP = SIDE - 2 * MARGIN,
    RUNS = 9
};

static uint8_t images[IMAGES][SIDE][SIDE][3];
static float planes[IMAGES][3][CROP][CROP];

static tv_view *view_images(void)
{
    return tv_wrap(images, sizeof images, TV_U8, TV_EXTENTS(IMAGES, SIDE, SIDE, 3),
                   &(tv_wrap_options){.axes = "nhwc"});
}

static tv_status make(const char *path)
{
    for (int n = 0; n < IMAGES; n++)
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                for (int c = 0; c < 3; c++)
                    images[n][y][x][c] = (uint8_t)(((x - n) * (x - n) + y * y) / (20 + 7 * c));
    TV_AUTO tv_view *batch = view_images();
    return tv_save(path, batch, NULL);
}

static void convert_by_loop(void)
{
    for (int n = 0; n < IMAGES; n++)
        for (int c = 0; c < 3; c++)
            for (int y = 0; y < CROP; y++)
                for (int x = 0; x < CROP; x++)
                    planes[n][c][y][x] = images[n][y + MARGIN][x + MARGIN][c];
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static tv_status verify(tv_view *actual, tv_view *expected, const char *what)
{
    tv_comparison result;
    TV_TRY(tv_compare(actual, expected, NULL, &result));
    if (!result.close)
        return tv_fail(TV_ERR_FORMAT, "%s differs from a plain loop's in %lld values", what,
                       (long long)result.mismatches);
    printf("%s equals a plain loop's, in all %lld values.\n", what, (long long)result.count);
    return TV_OK;
}

static tv_status check(const char *batch_path, const char *result_path)
{
    const tv_extents *shape = TV_EXTENTS(IMAGES, 3, CROP, CROP);
    TV_AUTO tv_view *batch_file = tv_open(batch_path, NULL);
    TV_TRY(tv_read(batch_file, NULL, images, sizeof images));
    convert_by_loop();
    TV_AUTO tv_view *expected = tv_wrap(planes, sizeof planes, TV_F32, shape, NULL);
    TV_AUTO tv_view *result = tv_open(result_path, NULL);
    TV_TRY(verify(result, expected, "The file"));

    TV_AUTO tv_view *batch = view_images();
    TV_AUTO tv_view *crop =
        tv_subtensor(batch, TV_REGION((0, MARGIN, MARGIN, 0), (IMAGES, CROP, CROP, 3)), 0);
    TV_AUTO tv_view *out = tv_empty(TV_F32, shape, &(tv_alloc_options){.axes = "nchw"});
    double best[2] = {1e9, 1e9};
    for (int run = 0; run < 2 * RUNS; run++) {
        double start = seconds();
        if (run % 2)
            convert_by_loop();
        else
            TV_TRY(tv_copy(out, crop, NULL));
        double time = seconds() - start;
        best[run % 2] = time < best[run % 2] ? time : best[run % 2];
    }
    TV_TRY(verify(out, expected, "The same copy in memory"));
    printf(
        "It takes %.2f ms and writes %.1f GB/s (%s, %d threads); the loop takes %.2f ms on one.\n",
        best[0] * 1e3, sizeof planes / best[0] / 1e9, tv_tier(), tv_threads(), best[1] * 1e3);
    return TV_OK;
}

int main(int argc, char **argv)
{
    tv_status status = argc == 3 && strcmp(argv[1], "make") == 0 ? make(argv[2])
                       : argc == 4 && strcmp(argv[1], "check") == 0
                           ? check(argv[2], argv[3])
                           : tv_fail(TV_ERR_ARGUMENT,
                                     "usage: image_batch make BATCH.npy | check BATCH.npy OUT.npy");
    if (status != TV_OK)
        fprintf(stderr, "%s\n", tv_last_error());
    return status != TV_OK;
}
