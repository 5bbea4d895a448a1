// Storage of your own: a volume of 1 TB that exists only as a formula, and a slab read from it.
#include <inttypes.h>
#include <stdio.h>
#include <tenview/backend.h>
#include <tenview/tenview.h>

static uint8_t density(int64_t z, int64_t y, int64_t x)
{
    return (uint8_t)(z * z + 3 * y + (x ^ y));
}

static tv_status read_volume(void *computed, const tv_region *region, void *buffer, size_t size)
{
    const int64_t *origin = region->origin.v, *extent = region->size.v;
    uint8_t *voxel = buffer;
    for (int64_t z = 0; z < extent[0]; z++)
        for (int64_t y = 0; y < extent[1]; y++)
            for (int64_t x = 0; x < extent[2]; x++)
                *voxel++ = density(origin[0] + z, origin[1] + y, origin[2] + x);
    *(int64_t *)computed += (int64_t)size;
    return TV_OK;
}

static tv_status run(void)
{
    int64_t computed = 0;
    TV_AUTO tv_view *volume =
        tv_from_storage(&(tv_storage_ops){.read = read_volume}, &computed, TV_U8,
                        TV_EXTENTS(10000, 10000, 10000), &(tv_storage_options){.axes = "zyx"});
    // The slab comes out with x outermost, in float32, with no more code in the storage.
    TV_AUTO tv_view *window =
        tv_subtensor(volume, TV_REGION((7000, 2000, 9000), (8, 1000, 500)), 0);
    TV_AUTO tv_view *slab =
        tv_empty(TV_F32, TV_EXTENTS(500, 1000, 8), &(tv_alloc_options){.axes = "xyz"});
    TV_TRY(tv_copy(slab, window, NULL));

    float value;
    TV_TRY(TV_GET(slab, TV_EXTENTS(499, 17, 3), &value));
    printf("computed %" PRId64 " of %" PRId64 " voxels\n", computed, tv_count(volume));
    bool right = value == (float)density(7003, 2017, 9499) && computed == tv_count(slab);
    return right ? TV_OK : tv_fail(TV_ERR_ARGUMENT, "the slab is wrong");
}

int main(void)
{
    if (run() == TV_OK)
        return 0;
    fprintf(stderr, "%s\n", tv_last_error());
    return 1;
}
