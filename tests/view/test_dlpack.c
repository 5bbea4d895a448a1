// DLPack from C, through Debian's copy of the official header, which has the legacy struct.
#include "support.h"

#include <dlpack/dlpack.h>

static void count_deletion(DLManagedTensor *self)
{
    ++*(int *)self->manager_ctx;
}

TEST(an_import_honours_the_offset_and_null_strides_and_deletes_once)
{
    int32_t values[16];
    int deletions = 0;
    for (int i = 0; i < 16; i++)
        values[i] = i;
    DLManagedTensor tensor = {{.data = values,
                               .device = {kDLCUDA, 0},
                               .ndim = 1,
                               .dtype = {kDLInt, 32, 1},
                               .shape = (int64_t[]){8},
                               .byte_offset = 32},
                              &deletions,
                              count_deletion};
    NO_VIEW(tv_from_dlpack_legacy(&tensor), TV_ERR_UNSUPPORTED, "not in host memory");
    tensor.dl_tensor.device.device_type = kDLCPU;
    tensor.dl_tensor.dtype.lanes = 4;
    NO_VIEW(tv_from_dlpack_legacy(&tensor), TV_ERR_TYPE, "4 lanes");
    tensor.dl_tensor.dtype.lanes = 1;
    tv_view *view = tv_from_dlpack_legacy(&tensor);
    CHECK(HOLDS(view, int32_t, 8, 9, 10, 11, 12, 13, 14, 15) && deletions == 0);
    tv_release(view);
    CHECK(deletions == 1);
}

TEST(an_export_shares_the_memory_and_fixes_its_layout)
{
    TV_AUTO tv_view *view = counting(TV_EXTENTS(4, 6), NULL);
    TV_AUTO tv_view *odd = tv_slice(view, 1, 1, TV_END, 2);
    DLManagedTensor *tensor = tv_to_dlpack_legacy(odd, TV_EXPORT_SHARE);
    const DLTensor *t = &tensor->dl_tensor;
    CHECK(t->ndim == 2 && t->shape[1] == 3 && t->strides[0] == 6 && t->strides[1] == 2);
    CHECK(t->dtype.code == kDLInt && t->dtype.bits == 32 && t->device.device_type == kDLCPU);
    OK(tv_fill(odd, TV_SCALAR(-1)));
    CHECK(((int32_t *)((char *)t->data + t->byte_offset))[8] == -1);
    FAILS(tv_resize(view, TV_EXTENTS(9, 9), TV_NO_DTYPE), TV_ERR_BUSY, "in use");
    tensor->deleter(tensor);
    OK(tv_resize(view, TV_EXTENTS(9, 9), TV_NO_DTYPE));
}

TEST(what_cannot_be_shared_is_copied_or_refused)
{
    TV_AUTO tv_view *view = counting(TV_EXTENTS(3), NULL);
    TV_AUTO tv_view *flipped = tv_flip(view, 0);
    TV_AUTO tv_view *wide = tv_broadcast(view, TV_EXTENTS(2, 3));
    NO_VIEW(tv_to_dlpack(flipped, TV_EXPORT_SHARE), TV_ERR_CAPABILITY, "negative stride");
    NO_VIEW(tv_to_dlpack_legacy(wide, TV_EXPORT_SHARE), TV_ERR_CAPABILITY, "read-only");
    TV_AUTO tv_view *copied = tv_from_dlpack(tv_to_dlpack(flipped, TV_EXPORT_SHARE_OR_COPY));
    TV_AUTO tv_view *shared = tv_from_dlpack(tv_to_dlpack(wide, TV_EXPORT_SHARE));
    OK(tv_fill(view, TV_SCALAR(5)));
    CHECK(HOLDS(copied, int32_t, 2, 1, 0) && HOLDS(shared, int32_t, 5, 5, 5, 5, 5, 5));
    CHECK(!tv_supports(shared, TV_CAN_WRITE));
    uint32_t from_the_future[2] = {2, 0};
    NO_VIEW(tv_from_dlpack((void *)from_the_future), TV_ERR_UNSUPPORTED, "DLPack 2");
}

RUN_TESTS(CASE(an_import_honours_the_offset_and_null_strides_and_deletes_once),
          CASE(an_export_shares_the_memory_and_fixes_its_layout),
          CASE(what_cannot_be_shared_is_copied_or_refused))
