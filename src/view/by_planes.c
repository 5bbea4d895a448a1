// A computed storage that computes nothing: it only decides how its input lies on the way.
#include "base/error.h"
#include "view/computed.h"

static void same_region(const tvi_computed *self, int input, const tv_region *region,
                        tv_region *needed)
{
    (void)self, (void)input;
    *needed = *region;
}

static int64_t no_room(const tvi_computed *self, const tv_region *region)
{
    (void)self, (void)region;
    return 0;
}

static tv_status fetch_planes(const tvi_computed *self, const tv_region *region,
                              const tvi_patch *out, tvi_workshop *workshop)
{
    return tvi_fetch_into(self->inputs[0], region, out, workshop->copier);
}

static void describe_planes(const tvi_storage *storage, tvi_text *text)
{
    (void)storage;
    tvi_text_add(text, "interleaved from planes");
}

tv_view *tvi_by_planes(tv_view *view)
{
    static const tvi_recipe RECIPE = {same_region, no_room, fetch_planes, NULL};
    static const tvi_storage_class CLASS = {
        .describe = describe_planes, .destroy = tvi_computed_destroy, .recipe = &RECIPE};
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    tv_extents shape = tv_shape(view);
    tvi_arrangement planar = {.dense = 1};
    for (int i = 0; i < view->rank; i++)
        planar.order[i] = (i + view->rank - 1) % view->rank;
    tvi_computed *self =
        tvi_computed_new(sizeof *self, &CLASS, view, NULL, tv_dtype_of(view), &shape, &planar);
    return self ? tvi_root_view(&self->storage, NULL, NULL) : NULL;
}
