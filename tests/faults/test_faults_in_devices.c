// Work on an OpenCL device, with each allocation, file call and call of the driver failing in turn.
#include "driver.h"
#include "faults.h"
#include "opencl/rig.h"

#include <glob.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static tv_device *device;
static cl_command_queue other_queue; ///< out of order, if the device has such queues
static const tv_kernel *adder;

static void opening(void)
{
    size_t count;
    OK(tv_list_devices(NULL, 0, &count));
    intercept_opencl();
    STEP_THEN((device = tv_device_open(NULL)) != NULL, opencl_references() == 0);
    CHECK(opencl_references() == 2); // a context and a queue
}

TEST(a_device_that_failed_to_open_can_be_opened)
{
    survive_faults_from_cold(opening);
}

static tv_view *counting_there(void)
{
    return counting(TV_EXTENTS(2, 3), &(tv_alloc_options){.device = device});
}

static void copying(void)
{
    TV_AUTO tv_view *host = counting(TV_EXTENTS(2, 3), NULL);
    MAKE(x, tv_clone_to(host, device, NULL));
    MAKE(y, tv_zeros(TV_I32, TV_EXTENTS(2, 3), &(tv_alloc_options){.device = device}));
    CHECK(HOLDS(y, int32_t, 0, 0, 0, 0, 0, 0));
    STEP(tv_copy(y, x, NULL));
    TV_AUTO tv_view *column = tv_slice(y, 1, 2, 3, 1);
    STEP(tv_write(column, NULL, (int32_t[]){7, 8}, 8));
    TV_AUTO tv_view *scaled = tv_affine(y, -1, (double[]){2}, NULL, 1);
    STEP(tv_copy(x, scaled, &(tv_copy_options){.overflow = TV_OVERFLOW_ERROR}));
    STEP_THEN(tv_resize(x, TV_EXTENTS(3, 3), TV_NO_DTYPE) == TV_OK, has_shape(x, TV_EXTENTS(2, 3)));
    MAKE(back, tv_clone_to(x, NULL, NULL));
    CHECK(HOLDS(back, int32_t, 0, 2, 14, 6, 8, 16, 0, 0, 0));
}

/// An unmap that fails still ends the mapping, so a second try starts over.
static tv_status set_by_mapping(tv_view *view, int32_t value)
{
    TV_AUTO tv_view *host = tv_map(view, TV_CAN_READ_WRITE);
    TV_TRY(TV_SET(host, TV_EXTENTS(1, 0), value));
    return tv_unmap(host);
}

static void mapping(void)
{
    TV_AUTO tv_view *x = counting_there();
    TV_AUTO tv_view *window = tv_slice(x, 1, 1, 3, 1);
    STEP(set_by_mapping(window, 9));
    CHECK(HOLDS(x, int32_t, 0, 1, 2, 3, 9, 5));
}

static void releasing_a_mapping(void)
{
    TV_AUTO tv_view *x = counting_there();
    tv_event *mapped, *own;
    MAKE(host,
         tv_enqueue_map(x, TV_CAN_READ, &(tv_enqueue_options){other_queue, .event = &mapped}));
    STEP_THEN((own = tv_event_adopt(tv_event_handle(mapped))) != NULL, true);
    tv_event_free(mapped);
    STEP(tv_event_wait(own));
    tv_event_free(own);
    CHECK(HOLDS(host, int32_t, 0, 1, 2, 3, 4, 5));
    STEP((tv_release(host), TV_OK));
    host = NULL;
    CHECK(HOLDS(x, int32_t, 0, 1, 2, 3, 4, 5));
}

static void launching(void)
{
    TV_AUTO tv_view *x = counting_there();
    TV_AUTO tv_view *y = counting_there();
    TV_AUTO tv_view *z = counting_there();
    tv_event *launched, *copied;
    const tv_argument arguments[] = {{.view = y}, {.view = x}, {.scalar = TV_SCALAR((int64_t)10)}};
    const tv_launch_options options = {.enqueue = {other_queue, .event = &launched}};
    STEP_THEN(tv_launch(device, adder, TV_EXTENTS(2, 3), arguments, 3, &options) == TV_OK,
              !launched && clFinish(other_queue) == CL_SUCCESS);
    const tv_enqueue_options after = {NULL, &launched, 1, .event = &copied};
    STEP_THEN(tv_enqueue_copy(z, y, NULL, &after) == TV_OK, !copied);
    STEP(tv_event_wait(copied));
    tv_event_free(launched);
    tv_event_free(copied);
    CHECK(HOLDS(z, int32_t, 10, 11, 12, 13, 14, 15));
}

static void count_release(void *count)
{
    ++*(atomic_int *)count;
}

/// Its flag makes the copy take a detour.
static void borrowing(void)
{
    atomic_int releases = 0;
    int32_t values[6];
    cl_mem buffer =
        clCreateBuffer(tv_device_context(device), CL_MEM_READ_ONLY, sizeof values, NULL, NULL);
    const tv_wrap_options options = {.release = count_release, .release_context = &releases};
    TV_AUTO tv_view *x = counting_there();
    TV_AUTO tv_view *flipped = tv_flip(x, 0);
    tv_view *loan;
    STEP_THEN((loan = tv_wrap_buffer(device, buffer, TV_I32, TV_EXTENTS(2, 3), &options)) != NULL,
              releases == 0);
    STEP(tv_enqueue_copy(loan, flipped, NULL, NULL));
    STEP((tv_release(loan), TV_OK));
    download(buffer, values, sizeof values);
    clReleaseMemObject(buffer);
    while (releases == 0)
        sched_yield();
    CHECK(releases == 1 && memcmp(values, (int32_t[]){3, 4, 5, 0, 1, 2}, sizeof values) == 0);
}

static atomic_bool gate_is_open;
static cl_event gate;

static void open_gate(void)
{
    gate_is_open = true;
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE) == CL_SUCCESS);
}

static void note_timely_release(void *timely)
{
    *(atomic_int *)timely = gate_is_open ? 1 : -1;
}

/// The copy is held back by an event of ours, which only a wait of tenview's own lets pass early.
static void returning_a_loan_in_use(void)
{
    atomic_int timely = 0;
    gate_is_open = false;
    gate = clCreateUserEvent(tv_device_context(device), NULL);
    cl_mem buffer = clCreateBuffer(tv_device_context(device), 0, 24, NULL, NULL);
    TV_AUTO tv_view *x = counting_there();
    tv_view *loan = tv_wrap_buffer(
        device, buffer, TV_I32, TV_EXTENTS(2, 3),
        &(tv_wrap_options){.release = note_timely_release, .release_context = &timely});
    tv_event *after = tv_event_adopt(gate);
    OK(tv_enqueue_copy(loan, x, NULL, &(tv_enqueue_options){.after = &after, .after_count = 1}));
    before_waiting = open_gate;
    STEP((tv_release(loan), TV_OK));
    before_waiting = NULL;
    if (!gate_is_open)
        open_gate();
    while (timely == 0)
        sched_yield();
    CHECK(timely == 1);
    tv_event_free(after);
    clReleaseEvent(gate);
    clReleaseMemObject(buffer);
}

static void (*work)(void);

static void without_leaks(void)
{
    const long before = opencl_references();
    work();
    CHECK(clFinish(other_queue) == CL_SUCCESS);
    OK(tv_device_finish(device));
    CHECK(opencl_references() == before);
}

TEST(work_on_a_device_survives_each_fault)
{
    void (*const all[])(void) = {copying,   mapping,   releasing_a_mapping,
                                 launching, borrowing, returning_a_loan_in_use};
    for (int kind = 0; kind < 2; kind++) {
        device = fresh_device(kind ? "gpu" : "cpu");
        for (int i = 0; i < LENGTH(all); i++) {
            work = all[i];
            work(); // the device keeps the programs
            survive_faults(without_leaks);
        }
        tv_device_release(device);
    }
}

/// Returns the number of files in the cache, and removes them if `remove` is set.
static size_t cached_files(bool remove)
{
    glob_t found = {};
    const size_t count = glob("cache/*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; remove && i < count; i++)
        CHECK(unlink(found.gl_pathv[i]) == 0);
    globfree(&found);
    return count;
}

static bool starts_empty;

static void compiling(void)
{
    const long before = opencl_references();
    cached_files(starts_empty);
    device = fresh_device(NULL);
    STEP(tv_compile(device, adder));
    const tv_program_counts counts = tv_device_programs(device);
    tv_device_release(device);
    CHECK(counts.compiled + counts.from_disk == 1 && opencl_references() == before);
    CHECK(cached_files(false) == 1 || (starts_empty && cached_files(false) == 0));
}

TEST(a_program_is_cached_whole_or_not_at_all)
{
    enter_new_folder();
    CHECK(setenv("TENVIEW_CACHE_DIR", "cache", 1) == 0);
    starts_empty = true;
    survive_faults(compiling);
    starts_empty = false;
    survive_faults(compiling);
    leave_folder();
}

/// out = in + addend
static const tv_kernel *write_adder(void)
{
    TV_AUTO tv_view *like = counting(TV_EXTENTS(2, 3), NULL);
    tv_writer *w = tv_writer_new("add", NULL);
    tv_tensor *out = tv_k_tensor_like(w, "out", like, NULL);
    tv_tensor *in = tv_k_tensor_like(w, "in", like, NULL);
    tv_tile *addend = tv_k_argument(w, "addend", TV_I32);
    const tv_tiles *at = TV_TILES(tv_k_global_id(w, -2), tv_k_global_id(w, -1));
    tv_k_store(out, at, tv_k_add(tv_k_load(in, at, 1, 1), addend));
    return finished(w);
}

static int set_up(void **)
{
    cl_context context = tv_device_context(the_device());
    cl_device_id id = tv_device_id(the_device());
    other_queue = clCreateCommandQueue(context, id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    other_queue = other_queue ? other_queue : clCreateCommandQueue(context, id, 0, NULL);
    adder = write_adder();
    intercept_opencl();
    return (int)tv_set_threads(1);
}

int main(void)
{
    // OpenCL does not survive a fork, so what needs one goes first.
    const struct CMUnitTest cold[] = {FAULT_CASE(a_device_that_failed_to_open_can_be_opened)};
    const struct CMUnitTest warm[] = {FAULT_CASE(work_on_a_device_survives_each_fault),
                                      FAULT_CASE(a_program_is_cached_whole_or_not_at_all)};
    const int failures = cmocka_run_group_tests(cold, NULL, NULL);
    return failures + cmocka_run_group_tests(warm, set_up, NULL);
}
