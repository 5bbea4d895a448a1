// Finding and choosing devices, and doing without them.
#include "rig.h"

#include "opencl/device.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/// OpenCL is looked for once, so this needs a process that has not looked yet.
static bool fails_in_a_child(const char *variable, const char *value, const char *words)
{
    pid_t child = fork();
    if (child == 0) {
        setenv(variable, value, 1);
        size_t count = 1;
        _exit(!(tv_list_devices(NULL, 0, &count) == TV_ERR_DEVICE && count == 0 &&
                !tv_device_open("opencl") && strstr(tv_last_error(), words) &&
                strstr(tv_last_error(), "apt install pocl-opencl-icd")));
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

TEST(without_opencl_the_error_says_what_to_install)
{
    char empty[] = "/tmp/tenview-XXXXXX";
    CHECK(mkdtemp(empty));
    CHECK(fails_in_a_child("TENVIEW_OPENCL_LIBRARY", "libNoSuchOpenCL.so", "cannot be loaded"));
    CHECK(fails_in_a_child("TENVIEW_OPENCL_LIBRARY", "libc.so.6", "clGetPlatformIDs"));
    CHECK(fails_in_a_child("OCL_ICD_VENDORS", empty, "there is no OpenCL device"));
    CHECK(rmdir(empty) == 0);
}

TEST(a_listed_device_is_opened_once)
{
    const tv_device_info *facts = tv_device_info_of(the_device());
    tv_device_info all[TVI_MAX_DEVICES];
    size_t count;
    OK(tv_list_devices(all, TVI_MAX_DEVICES, &count));
    CHECK((size_t)facts->index < count && strcmp(all[facts->index].name, facts->name) == 0);
    CHECK(facts->compute_units > 0 && facts->largest_buffer > 0 && facts->local_memory > 0);
    tv_device *again = tv_device_open(facts->name);
    CHECK(again == the_device());
    tv_device_release(again);
    FAILS_WITH(!tv_device_open("opencl:99"), TV_ERR_ARGUMENT, facts->name);
    FAILS_WITH(!tv_device_adopt(NULL), TV_ERR_ARGUMENT, "queue is NULL");
}

TEST(a_forked_child_gets_an_error_and_does_not_hang)
{
    TV_AUTO tv_view *x = counting(TV_EXTENTS(2), &(tv_alloc_options){.device = the_device()});
    const pid_t child = fork();
    if (child == 0)
        _exit(tv_device_open(NULL) || tv_clone_to(x, NULL, NULL) ||
              !strstr(tv_last_error(), "before this process was forked"));
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0 && HOLDS(x, int32_t, 0, 1));
}

TEST(an_unknown_kind_in_the_environment_is_refused)
{
    cl_command_queue queue = tv_device_queue(the_device());
    CHECK(setenv("TENVIEW_OPENCL_KIND", "tpu", 1) == 0);
    NO_VIEW(tv_device_adopt(queue), TV_ERR_ARGUMENT, "TENVIEW_OPENCL_KIND is 'tpu'");
    CHECK(unsetenv("TENVIEW_OPENCL_KIND") == 0);
}

static struct tvi_cl_functions real;
static cl_device_info false_fact;

/// Gives an old version, or CL_FALSE, for one fact.
static cl_int worse_facts(cl_device_id id, cl_device_info fact, size_t size, void *value,
                          size_t *written)
{
    const cl_int code = real.GetDeviceInfo(id, fact, size, value, written);
    if (fact == false_fact)
        snprintf(memset(value, 0, size), size, "%s", fact == CL_DEVICE_VERSION ? "OpenCL 1.1" : "");
    return code;
}

TEST(a_device_that_cannot_run_the_kernels_is_refused)
{
    cl_command_queue queue = tv_device_queue(the_device());
    real = tvi_cl;
    tvi_cl.GetDeviceInfo = worse_facts;
    false_fact = CL_DEVICE_VERSION;
    NO_VIEW(tv_device_adopt(queue), TV_ERR_UNSUPPORTED, "is older than OpenCL 1.2");
    false_fact = CL_DEVICE_ENDIAN_LITTLE;
    NO_VIEW(tv_device_adopt(queue), TV_ERR_UNSUPPORTED, "is big-endian");
    tvi_cl = real;
}

static const tvi_listed_device MACHINE[] = {
    {.info = {.name = "pthread-Ryzen",
              .vendor = "AMD",
              .version = "OpenCL 3.0 PoCL",
              .kind = TV_DEVICE_CPU}},
    {.info = {.name = "GeForce RTX 4090", .vendor = "NVIDIA Corporation", .kind = TV_DEVICE_GPU}},
    {.info = {.name = "GeForce RTX 4090", .vendor = "NVIDIA Corporation", .kind = TV_DEVICE_GPU}},
    {.info = {.name = "Radeon", .vendor = "AMD", .kind = TV_DEVICE_GPU}},
};

TEST(devices_are_chosen_as_people_name_them)
{
    static const struct {
        const char *name;
        size_t index;
    } NAMES[] = {{NULL, 1},          {"", 1},           {"opencl", 1}, {" OpenCL:\n", 1},
                 {"opencl:0", 0},    {"opencl: 2 ", 2}, {"3", 3},      {"GPU", 1},
                 {"opencl:cpu", 0},  {"nvidia", 1},     {"4090", 1},   {"opencl:RADEON", 3},
                 {"geforce rtx", 1}, {"pocl", 0}};
    size_t index;
    for (int i = 0; i < LENGTH(NAMES); i++) {
        OK(tvi_choose_device(NAMES[i].name, MACHINE, 4, &index));
        assert_int_equal(index, NAMES[i].index);
    }
    CHECK(tvi_choose_device("opencl", MACHINE, 1, &index) == TV_OK && index == 0);
    FAILS(tvi_choose_device("gpu", MACHINE, 1, &index), TV_ERR_ARGUMENT,
          "there is opencl:0 (pthread");
    FAILS(tvi_choose_device("opencl:4", MACHINE, 4, &index), TV_ERR_ARGUMENT, "opencl:3 (Radeon)");
    FAILS(tvi_choose_device("cuda", MACHINE, 4, &index), TV_ERR_ARGUMENT,
          "no OpenCL device is 'cuda'");
    FAILS(tvi_choose_device("amd", MACHINE, 4, &index), TV_ERR_ARGUMENT, "more than one");
}

RUN_TESTS(CASE(without_opencl_the_error_says_what_to_install), CASE(a_listed_device_is_opened_once),
          CASE(a_forked_child_gets_an_error_and_does_not_hang),
          CASE(an_unknown_kind_in_the_environment_is_refused),
          CASE(a_device_that_cannot_run_the_kernels_is_refused),
          CASE(devices_are_chosen_as_people_name_them))
