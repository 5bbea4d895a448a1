// The tenview program, with each allocation and file call failing in turn. A command ends with
// status 2 and a message, or else as it does with no faults.
#include "faults.h"

#include <fcntl.h>
#include <ftw.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tenview/io.h>
#include <unistd.h>

// The program is linked in, so its main() is a function like any other, and the second is ours.
// NOLINTBEGIN(bugprone-reserved-identifier)
int __real_main(int argc, char **argv);
int __wrap_main(void);
// NOLINTEND(bugprone-reserved-identifier)

typedef struct outcome {
    int status;
    char output[8192], messages[2048];
    uint64_t files; ///< a digest of the names and bytes under "out"
} outcome;

static uint64_t digest;

static int digest_and_remove(const char *path, const struct stat *, int kind, struct FTW *at)
{
    if (at->level == 0)
        return 0;
    // Where unlinking is what failed, a draft may stay under its hidden name.
    const bool counts = !(strstr(path, "/.tenview-") && fault_was_in("unlink"));
    uint64_t sum = 0;
    for (const char *c = path; *c; c++)
        sum = sum * 131 + (unsigned char)*c;
    FILE *file = kind == FTW_F ? fopen(path, "r") : NULL;
    for (int c; file && (c = getc(file)) != EOF;)
        sum = sum * 131 + (unsigned)c;
    digest += counts ? sum : 0;
    return (file && fclose(file) != 0) || remove(path) != 0;
}

/// Points a standard stream at a file, and returns the descriptor that it had.
static int divert(FILE *stream, const char *path)
{
    fflush(stream);
    const int saved = dup(fileno(stream)), file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(saved >= 0 && file >= 0 && dup2(file, fileno(stream)) >= 0 && close(file) == 0);
    return saved;
}

static void restore(FILE *stream, int saved, char *text, size_t size)
{
    fflush(stream);
    const ssize_t length = pread(fileno(stream), text, size - 1, 0);
    CHECK(dup2(saved, fileno(stream)) >= 0 && close(saved) == 0 && length >= 0);
    text[length] = '\0';
}

static outcome run(const char *command)
{
    char words[256], *argv[32] = {"tenview"}, *rest = words;
    int argc = 1;
    snprintf(words, sizeof words, "%s", command);
    while ((argv[argc] = strsep(&rest, " ")))
        argc++;
    outcome result;
    const int output = divert(stdout, "output"), messages = divert(stderr, "messages");
    optind = 0;
    begin_step();
    result.status = __real_main(argc, argv);
    end_step(true, __FILE__, __LINE__);
    restore(stdout, output, result.output, sizeof result.output);
    restore(stderr, messages, result.messages, sizeof result.messages);
    digest = 0;
    CHECK(nftw("out", digest_and_remove, 8, FTW_DEPTH | FTW_PHYS) == 0);
    result.files = digest;
    return result;
}

static const char *command;
static outcome expected;

static void running(void)
{
    const outcome now = run(command);
    const bool whole = now.files == expected.files;
    const bool failed = now.status == 2 && strstr(now.messages, "tenview: ");
    const bool same =
        now.status == expected.status && strcmp(now.output, expected.output) == 0 &&
        (strcmp(now.messages, expected.messages) == 0 || strstr(now.messages, "note: cannot tell"));
    if (!(failed && (whole || now.files == 0)) && !(same && whole))
        fail_at(__FILE__, __LINE__, "%s gave status %d and %s files:\n%s%s", command, now.status,
                whole ? "the right" : "other", now.output, now.messages);
}

/// With no faults, the command gives `status`, and `words` in its output or messages.
static void survives(const char *line, int status, const char *words)
{
    command = line;
    expected = run(command);
    if (expected.status != status ||
        !(strstr(expected.output, words) || strstr(expected.messages, words)))
        fail_at(__FILE__, __LINE__, "%s gave status %d:\n%s%s", command, expected.status,
                expected.output, expected.messages);
    survive_faults(running);
}

TEST(a_report_is_whole_or_the_status_says_so)
{
    survives("info g.zarr --json --stats", 0, "\"unit\": \"nm\"");
    survives("info g.zarr:a/x --stats", 0, "fill      7");
    survives("info model", 0, "scales");
    survives("devices --json", 0, "\"features\": [");
    survives("kernel int32:2,3 --flip 0 --brief", 0, "element by element");
}

TEST(a_failure_is_not_taken_for_a_difference_or_a_match)
{
    survives("diff x.npy g.zarr:a/x", 0, "all 6 elements are equal");
    survives("diff model g.zarr", 1, "only in B");
}

TEST(a_file_is_written_whole_or_not_at_all)
{
    survives("copy x.npy out/x.npy --affine 2,3 --bias 1 --axis 0 --pad 1 --value 3", 0, "");
    survives("copy x.npy out/x.safetensors --quantize int8 --axis 0", 0, "");
    survives("copy g.zarr:a/x out/x.zarr --dtype float16", 0, "");
    survives("copy model out/model/ --dtype float16", 0, "\"float32\" is stale");
    survives("show x.npy -o out/x.png", 0, "black is 0, white is 5");
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int make_files(void **)
{
    enter_new_folder();
    TV_AUTO tv_view *x = counting(TV_EXTENTS(2, 3), &(tv_alloc_options){.axes = "yx"});
    TV_AUTO tv_view *bytes = tv_astype(x, TV_I8, NULL);
    TV_AUTO tv_view *codes = tv_clone(bytes, NULL);
    TV_AUTO tv_view *weight = tv_quantized(codes, &(tv_quantization){.scale = 2});
    const tv_encoding encoding = {.checksum = true, .fill = {TV_U8, {7}}};
    OK(tv_save("x.npy", x, NULL));
    OK(tv_save("g.zarr", x,
               &(tv_write_options){
                   .name = "a/x", .attributes = "{\"unit\": \"nm\"}", .encoding = &encoding}));
    OK(tv_save("model/", weight, &(tv_write_options){.name = "weight"}));
    write_text("model/config.json", "{\"dtype\": \"float32\"}");
    write_text("model/old.pt", "weights");
    return mkdir("out", 0700) || tv_set_threads(1);
}

static int remove_files(void **)
{
    leave_folder();
    return 0;
}

int __wrap_main(void) // NOLINT(bugprone-reserved-identifier)
{
    const struct CMUnitTest tests[] = {
        FAULT_CASE(a_report_is_whole_or_the_status_says_so),
        FAULT_CASE(a_failure_is_not_taken_for_a_difference_or_a_match),
        FAULT_CASE(a_file_is_written_whole_or_not_at_all)};
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
