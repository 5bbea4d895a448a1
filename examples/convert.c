// Two everyday conversions of .npy files.
//
//     convert weights IN OUT    convolution weights, OIHW to HWIO in float16
//     convert photo IN OUT      the middle 224 x 224 of an HWC image, to CHW in float32
#include <stdio.h>
#include <string.h>
#include <tenview/io.h>
#include <tenview/tenview.h>

static tv_status convert_weights(const char *in, const char *out)
{
    TV_AUTO tv_view *oihw = tv_open(in, NULL);
    TV_AUTO tv_view *hwio = tv_permute(oihw, TV_EXTENTS(2, 3, 1, 0));
    TV_AUTO tv_view *half = tv_astype(hwio, TV_F16, NULL);
    return tv_save(out, half, NULL);
}

static tv_status convert_photo(const char *in, const char *out)
{
    TV_AUTO tv_view *file = tv_open(in, NULL);
    TV_AUTO tv_view *photo = tv_with_axes(file, "hwc");
    int64_t top = (tv_size(photo, 0) - 224) / 2, left = (tv_size(photo, 1) - 224) / 2;
    TV_AUTO tv_view *crop = tv_subtensor(photo, TV_REGION((top, left, 0), (224, 224, 3)), 0);
    TV_AUTO tv_view *input =
        tv_empty(TV_F32, TV_EXTENTS(3, 224, 224), &(tv_alloc_options){.axes = "chw"});
    tv_status status = tv_copy(input, crop, NULL);
    return status == TV_OK ? tv_save(out, input, NULL) : status;
}

int main(int argc, char **argv)
{
    if (argc != 4 || (strcmp(argv[1], "weights") != 0 && strcmp(argv[1], "photo") != 0)) {
        fputs("usage: convert weights|photo IN.npy OUT.npy\n", stderr);
        return 2;
    }
    if ((strcmp(argv[1], "weights") == 0 ? convert_weights : convert_photo)(argv[2], argv[3]) ==
        TV_OK)
        return 0;
    fprintf(stderr, "%s\n", tv_last_error());
    return 1;
}
