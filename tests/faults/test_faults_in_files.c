// Saving, adding, opening and updating, with each allocation and file call failing in turn.
#include "faults.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <tenview/io.h>
#include <unistd.h>

typedef struct kind {
    const char *path, *format;
    tv_encoding encoding;
    size_t shard_size;
    bool named, updates;
} kind;

static const kind KINDS[] = {
    {"x.npy", .updates = true},
    {"x.png", .named = false},
    {"x.tif", .named = false},
    {"x.tif", .encoding = {TV_EXTENTS_INIT(16, 16), .codec = "deflate"}},
    {"x.npz", .named = true},
    {"x.npz", .encoding = {.codec = "deflate"}, .named = true},
    {"x.safetensors", .named = true, .updates = true},
    {"x.safetensors.index.json", .shard_size = 8, .named = true},
    {"model/", .shard_size = 8, .named = true},
    {"x.zarr", "zarr2", {TV_EXTENTS_INIT(1, 4), .codec = "zlib"}, .named = true, .updates = true},
    {"x.zarr",
     "zarr3",
     {TV_EXTENTS_INIT(1, 2), TV_EXTENTS_INIT(2, 4), TV_EXTENTS_INIT(1, 0), .checksum = true,
      .fill = {TV_U8, {7}}},
     .named = true,
     .updates = true},
};

static const kind *now;
static tv_view *old, *new;

static bool is_zarr(void)
{
    return now->format != NULL;
}

static tv_status save(tv_view *view, const char *name, bool sync)
{
    return tv_save(now->path, view,
                   &(tv_write_options){.sync = sync,
                                       .name = name,
                                       .encoding = &now->encoding,
                                       .format = now->format,
                                       .shard_size = now->shard_size});
}

static bool file_holds(const char *name, tv_view *expected)
{
    TV_AUTO tv_view *view = tv_open(now->path, &(tv_open_options){.name = name});
    return same_values(view, expected) &&
           (!is_zarr() || strcmp(tv_axis_name(view, 1) ? tv_axis_name(view, 1) : "", "x") == 0);
}

static int is_draft(const char *path, const struct stat *, int, struct FTW *)
{
    return strstr(path, "/.tenview-") != NULL;
}

static void finish(void)
{
    CHECK(nftw(".", is_draft, 8, FTW_PHYS) == 0 || fault_was_in("unlink"));
    leave_folder();
}

static mode_t permissions(void)
{
    struct stat facts;
    CHECK(stat(now->path, &facts) == 0);
    return facts.st_mode & 0777;
}

static void replacing(void)
{
    enter_new_folder();
    OK(save(old, NULL, false));
    CHECK(chmod(now->path, 0710) == 0);
    // The directory is synced after the rename, so a failure may leave the new file.
    STEP_THEN(save(new, NULL, true) == TV_OK, file_holds(NULL, old) || file_holds(NULL, new));
    CHECK(file_holds(NULL, new));
    bool lost_mode = fault_was_in("chmod") || fault_was_in("fchmod");
    CHECK(permissions() == 0710 || (lost_mode && (permissions() & 077) == 0));
    finish();
}

static void adding(void)
{
    enter_new_folder();
    OK(save(old, "a", false));
    STEP_THEN(save(new, "g/b", false) == TV_OK, file_holds("a", old));
    CHECK(file_holds("a", old) && file_holds("g/b", new));
    finish();
}

static void reading(void)
{
    tv_file *file;
    const tv_member *members;
    size_t count;
    STEP_THEN((file = tv_file_open(now->path, NULL)) != NULL, true);
    STEP(tv_file_list(file, &members, &count));
    MAKE(view, tv_file_view(file, now->named ? "b" : NULL));
    tv_file_close(file);
    MAKE(values, tv_clone(view, NULL));
    CHECK(count == 1u + now->named && same_values(values, new));
}

static void updating(void)
{
    enter_new_folder();
    OK(save(old, NULL, false));
    MAKE(view, tv_open(now->path, &(tv_open_options){.writable = true}));
    STEP(tv_write(view, TV_REGION((0, 1), (2, 1)), (uint8_t[]){20, 21}, 2));
    TV_AUTO tv_view *other = tv_open(now->path, NULL);
    CHECK(HOLDS(other, uint8_t, 1, 20, 3, 4, 5, 21, 7, 8));
    OK(tv_copy(view, old, NULL));
    // Only their identity tells that the two overlap.
    MAKE(twin, tv_open(now->path, NULL));
    TV_AUTO tv_view *flipped = tv_flip(twin, 0);
    STEP_THEN(tv_copy(view, flipped, &(tv_copy_options){.budget = 4}) == TV_OK,
              tv_copy(view, old, NULL) == TV_OK);
    CHECK(HOLDS(other, uint8_t, 5, 6, 7, 8, 1, 2, 3, 4));
    finish();
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    CHECK(file);
    fputs(text, file);
    CHECK(fclose(file) == 0);
}

static bool has_text(const char *path, const char *words)
{
    char text[4096] = "";
    FILE *file = fopen(path, "r");
    size_t size = file ? fread(text, 1, sizeof text - 1, file) : 0;
    return file && fclose(file) == 0 && size > 0 && strstr(text, words);
}

static void changing_zarr_metadata(void)
{
    enter_new_folder();
    OK(tv_save("x.zarr", old, &(tv_write_options){.name = "a"}));
    write_text("x.zarr/zarr.json", "{\"zarr_format\": 3, \"node_type\": \"group\", "
                                   "\"consolidated_metadata\": {\"kind\": \"inline\"}}");
    tv_file *file = tv_file_open("x.zarr", &(tv_open_options){.writable = true});
    STEP(tv_file_set_attributes(file, "a", "{\"unit\": \"nm\"}"));
    CHECK(has_text("x.zarr/zarr.json", "\"nm\""));
    MAKE(view, tv_file_view(file, "a"));
    tv_file_close(file);
    STEP_THEN(tv_resize(view, TV_EXTENTS(1, 123), TV_NO_DTYPE) == TV_OK,
              has_shape(view, TV_EXTENTS(2, 4)));
    TV_AUTO tv_view *again = tv_open("x.zarr", NULL);
    CHECK(has_shape(again, TV_EXTENTS(1, 123)) && has_text("x.zarr/zarr.json", "123"));
    finish();
}

static void quantized_model(void)
{
    enter_new_folder();
    OK(tv_save("old/", old, NULL));
    CHECK(mkdir("old/more", 0777) == 0 && symlink("more", "old/link") == 0);
    write_text("old/more/config.json", "kept");
    TV_AUTO tv_view *scales = counting(TV_EXTENTS(2), NULL);
    OK(TV_SET(scales, TV_EXTENTS(0), 3));
    TV_AUTO tv_view *weight = tv_quantized(new, &(tv_quantization){.scales = scales});
    tv_write_options options = {.name = "weight", .attributes = "{\"n\": 1}", .carry_from = "old"};
    STEP(tv_save("new/", weight, &options));
    MAKE(view, tv_open("new", &(tv_open_options){.map = true}));
    CHECK(same_values(view, weight) && has_text("new/link/config.json", "kept"));
    CHECK(has_text("new/more/config.json", "kept"));
    finish();
}

static void first_use_of_codecs(void)
{
    for (int i = 0; i < 2; i++) {
        TV_AUTO tv_view *view = tv_create(
            "x.zarr", TV_U8, TV_EXTENTS(2, 4),
            &(tv_write_options){TV_IF_EXISTS_REPLACE,
                                .encoding = &(tv_encoding){.codec = i ? "gzip" : "zstd"}});
        STEP(tv_copy(view, new, NULL));
        MAKE(values, tv_clone(view, NULL));
        CHECK(same_values(values, new));
    }
}

static int set_up(void **)
{
    static uint8_t values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    const tv_wrap_options named = {.axes = "yx"};
    old = tv_wrap(values, 8, TV_U8, TV_EXTENTS(2, 4), &named);
    new = tv_wrap(values + 1, 8, TV_U8, TV_EXTENTS(2, 4), &named);
    return (int)tv_set_threads(1);
}

#define EACH_KIND for (now = KINDS; now < KINDS + sizeof KINDS / sizeof KINDS[0]; now++)

TEST(codecs_may_fail_to_start)
{
    enter_new_folder();
    survive_faults_from_cold(first_use_of_codecs);
    finish();
}

TEST(a_file_is_replaced_whole_or_not_at_all)
{
    EACH_KIND
        survive_faults(replacing);
}

TEST(adding_a_tensor_never_loses_another)
{
    EACH_KIND
        if (now->named)
            survive_faults(adding);
}

TEST(reading_gives_the_values_or_an_error)
{
    EACH_KIND {
        enter_new_folder();
        if (now->named)
            OK(save(old, "a", false));
        OK(save(new, now->named ? "b" : NULL, false));
        survive_faults(reading);
        finish();
    }
}

TEST(a_write_in_place_that_reports_success_is_there)
{
    EACH_KIND
        if (now->updates)
            survive_faults(updating);
}

TEST(consolidated_metadata_is_renewed_or_the_call_fails)
{
    survive_faults(changing_zarr_metadata);
}

TEST(a_model_keeps_its_scales_and_other_files)
{
    survive_faults(quantized_model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAULT_CASE(codecs_may_fail_to_start),
        FAULT_CASE(a_file_is_replaced_whole_or_not_at_all),
        FAULT_CASE(adding_a_tensor_never_loses_another),
        FAULT_CASE(reading_gives_the_values_or_an_error),
        FAULT_CASE(a_write_in_place_that_reports_success_is_there),
        FAULT_CASE(consolidated_metadata_is_renewed_or_the_call_fails),
        FAULT_CASE(a_model_keeps_its_scales_and_other_files)};
    return cmocka_run_group_tests(tests, set_up, NULL);
}
