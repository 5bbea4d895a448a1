// Files from C. The formats themselves are tested against NumPy, in python/.
#include "support.h"

#include <tenview/io.h>

static bool always(void *context)
{
    return context == NULL;
}

TEST(a_file_is_created_updated_and_replaced_only_when_whole)
{
    enter_new_folder();
    TV_AUTO tv_view *file = tv_create("a.npy", TV_I32, TV_EXTENTS(2, 3), NULL);
    OK(tv_write(file, TV_REGION((0, 1), (2, 1)), (int32_t[]){7, 8}, 8));
    NO_VIEW(tv_create("a.npy", TV_I32, TV_EXTENTS(1), NULL), TV_ERR_EXISTS, "a.npy");

    TV_AUTO tv_view *turned = tv_permute(file, TV_EXTENTS(1, 0));
    OK(tv_save("a.npy", turned, &(tv_write_options){.sync = true}));
    TV_AUTO tv_view *saved = tv_open("a.npy", NULL);
    FAILS(tv_save("a.npy", file, NULL), TV_ERR_IO, "replaced since it was opened");
    FAILS(tv_save("a.npy", saved,
                  &(tv_write_options){.copy = &(tv_copy_options){.cancelled = always}}),
          TV_ERR_CANCELLED, "cancelled");
    FAILS(tv_save("a.npy", tv_open("b.npy", NULL), NULL), TV_ERR_NOT_FOUND, "b.npy: cannot open");

    CHECK(has_shape(saved, TV_EXTENTS(3, 2)) && HOLDS(saved, int32_t, 0, 0, 7, 8, 0, 0));
    FAILS(tv_fill(saved, TV_SCALAR(1)), TV_ERR_CAPABILITY, "read-only");
    leave_folder();
}

static void add_up(void *total, int64_t bytes)
{
    *(int64_t *)total += bytes;
}

TEST(an_archive_reports_its_progress_and_can_be_cancelled)
{
    enter_new_folder();
    TV_AUTO tv_view *values = counting(TV_EXTENTS(100, 50), NULL);
    int64_t total = 0;
    tv_copy_options copy = {.progress = add_up, .context = &total};
    OK(tv_save("a.npz", values, &(tv_write_options){.copy = &copy}));
    CHECK(total == sizeof(int32_t[100][50]));

    copy = (tv_copy_options){.cancelled = always};
    FAILS(tv_save("b.npz", values, &(tv_write_options){.copy = &copy}), TV_ERR_CANCELLED,
          "cancelled");
    NO_VIEW(tv_open("b.npz", NULL), TV_ERR_NOT_FOUND, "b.npz");
    leave_folder();
}

RUN_TESTS(CASE(a_file_is_created_updated_and_replaced_only_when_whole),
          CASE(an_archive_reports_its_progress_and_can_be_cancelled))
