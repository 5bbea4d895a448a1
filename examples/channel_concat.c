// A channel concat in NHWC with no copy: each producer writes its own window of the output.
#include <stdio.h>
#include <tenview/backend.h>
#include <tenview/tenview.h>

enum {
    PRODUCERS = 3,
    BATCH = 2,
    SIDE = 28
};
static const int64_t CHANNELS[PRODUCERS] = {16, 8, 4};

/// Stands for a layer that knows only its own output.
static tv_status produce(void *windows, size_t producer)
{
    tv_accessor out;
    TV_TRY(tv_accessor_open(&out, ((tv_view **)windows)[producer], TV_CAN_READ_WRITE));
    for (int64_t n = 0; n < out.shape.v[0]; n++)
        for (int64_t y = 0; y < out.shape.v[1]; y++)
            for (int64_t x = 0; x < out.shape.v[2]; x++)
                for (int64_t c = 0; c < out.shape.v[3]; c++)
                    TV_AT(float, &out, n, y, x, c) = (float)(100 * (int64_t)producer + c + y);
    tv_accessor_close(&out);
    return TV_OK;
}

static tv_status run(tv_view *windows[PRODUCERS])
{
    // The output starts empty and takes its shape from its windows, before any memory is taken.
    TV_AUTO tv_view *output = tv_empty(TV_F32, TV_EXTENTS(0, 0, 0, 0),
                                       &(tv_alloc_options){.axes = "nhwc", .deferred = true});
    for (int i = 0; i < PRODUCERS; i++) {
        int64_t first = tv_size(output, -1);
        windows[i] =
            tv_subtensor(output, TV_REGION((0, 0, 0, first), (BATCH, SIDE, SIDE, CHANNELS[i])),
                         TV_EXTEND_PARENT);
    }
    TV_TRY(tv_allocate(output));
    TV_TRY(tv_parallel_for(PRODUCERS, produce, windows));

    char description[200];
    float value;
    tv_describe(output, description, sizeof description);
    TV_TRY(TV_GET(output, TV_EXTENTS(1, 5, 9, 16 + 8 + 3), &value));
    printf("%s\nchannel 27 in row 5 is %g\n", description, value);
    return value == 200 + 3 + 5 && tv_is_contiguous(output)
               ? TV_OK
               : tv_fail(TV_ERR_ARGUMENT, "that is wrong");
}

int main(void)
{
    tv_view *windows[PRODUCERS] = {NULL};
    tv_status status = run(windows);
    for (int i = 0; i < PRODUCERS; i++)
        tv_release(windows[i]);
    if (status != TV_OK)
        fprintf(stderr, "%s\n", tv_last_error());
    return status != TV_OK;
}
