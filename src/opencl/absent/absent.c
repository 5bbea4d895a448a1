// The whole library, where OpenCL's headers were missing at build time. No device or event can then
// exist, so whatever would make one fails, and the rest have nothing to do.
#include <tenview/backend.h>
#include <tenview/opencl.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

static tv_status absent(void)
{
    return tv_fail(TV_ERR_DEVICE,
                   "tenview was built without OpenCL; install its headers (on Debian and Ubuntu: "
                   "apt install opencl-c-headers) and build again");
}

// NOLINTBEGIN(misc-unused-parameters)
// clang-format off
tv_status tv_list_devices(tv_device_info *devices, size_t capacity, size_t *count)
{
    if (count)
        *count = 0;
    return absent();
}
tv_device *tv_device_open(const char *name) { absent(); return NULL; }
tv_device *tv_device_adopt(struct _cl_command_queue *queue) { absent(); return NULL; }
const tv_device_info *tv_device_info_of(const tv_device *device) { return NULL; }
struct _cl_device_id *tv_device_id(const tv_device *device) { return NULL; }
struct _cl_context *tv_device_context(const tv_device *device) { return NULL; }
struct _cl_command_queue *tv_device_queue(const tv_device *device) { return NULL; }
tv_status tv_device_finish(tv_device *device) { return absent(); }
tv_program_counts tv_device_programs(tv_device *device) { return (tv_program_counts){}; }

tv_status tv_event_wait(tv_event *event) { return absent(); }
bool tv_event_is_done(const tv_event *event) { return true; }
void tv_event_free(tv_event *event) {}
tv_event *tv_event_adopt(struct _cl_event *event) { absent(); return NULL; }
struct _cl_event *tv_event_handle(const tv_event *event) { return NULL; }

tv_view *tv_wrap_buffer(tv_device *device, struct _cl_mem *buffer, tv_dtype dtype,
                        const tv_extents *shape, const tv_wrap_options *options) { absent(); return NULL; }
tv_status tv_buffer_of(const tv_view *view, struct _cl_mem **buffer, size_t *offset) { return absent(); }

static tv_status no_event(const tv_enqueue_options *options)
{
    if (options && options->event)
        *options->event = NULL;
    return absent();
}
tv_status tv_enqueue_copy(tv_view *dst, tv_view *src, const tv_copy_options *copy,
                          const tv_enqueue_options *options) { return no_event(options); }
tv_view *tv_enqueue_map(tv_view *view, unsigned access,
                        const tv_enqueue_options *options) { no_event(options); return NULL; }
tv_status tv_enqueue_unmap(tv_view *host, const tv_enqueue_options *options) { return no_event(options); }

tv_status tv_compile(tv_device *device, const tv_kernel *kernel) { return absent(); }
tv_status tv_launch(tv_device *device, const tv_kernel *kernel, const tv_extents *grid,
                    const tv_argument *arguments, size_t count, const tv_launch_options *options)
{
    return no_event(options ? &options->enqueue : NULL);
}
// clang-format on
// NOLINTEND(misc-unused-parameters)
