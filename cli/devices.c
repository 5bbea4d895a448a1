// tenview devices: the OpenCL devices of this machine.
#include "facts.h"

#include <tenview/opencl.h>

static const char HELP[] =
    "Usage: tenview devices [--json]\n"
    "\n"
    "Lists the OpenCL devices. Choose one as 'opencl:1', or by a part of its name; 'opencl' alone\n"
    "is the first GPU, or else the first device.\n"
    "\n"
    "  --json    print a JSON array, with one object for each device\n";

static const struct option OPTIONS[] = {{"json", no_argument, NULL, 256}, {0}};

static const char *const KINDS[] = {
    [TV_DEVICE_OTHER] = "other", [TV_DEVICE_CPU] = "cpu", [TV_DEVICE_GPU] = "gpu"};

static tv_status put_features(json_object *device, unsigned features)
{
    json_object *names = json_object_new_array();
    TV_TRY(put(device, "features", names));
    for (; features; features &= features - 1) {
        char name[64];
        tv_features_text(features & -features, name, sizeof name);
        TV_TRY(put_text(names, NULL, name));
    }
    return TV_OK;
}

static tv_status put_device(json_object *list, const tv_device_info *d)
{
    json_object *device = json_object_new_object();
    TV_TRY(put(list, NULL, device));
    TV_TRY(put_integer(device, "index", d->index));
    TV_TRY(put_text(device, "name", d->name));
    TV_TRY(put_text(device, "kind", KINDS[d->kind]));
    TV_TRY(put_text(device, "vendor", d->vendor));
    TV_TRY(put_text(device, "platform", d->platform));
    TV_TRY(put_text(device, "version", d->version));
    TV_TRY(put_text(device, "driver", d->driver));
    TV_TRY(put_integer(device, "compute_units", d->compute_units));
    TV_TRY(put(device, "largest_group", json_object_new_uint64(d->largest_group)));
    TV_TRY(put(device, "memory", json_object_new_uint64(d->memory)));
    TV_TRY(put(device, "largest_buffer", json_object_new_uint64(d->largest_buffer)));
    TV_TRY(put(device, "local_memory", json_object_new_uint64(d->local_memory)));
    return put_features(device, d->features);
}

static tv_status list_as_json(const tv_device_info *devices, size_t count)
{
    AUTO_FACTS *list = json_object_new_array();
    for (size_t i = 0; i < count; i++)
        TV_TRY(put_device(list, &devices[i]));
    print_json(list);
    return TV_OK;
}

static void print_device(const tv_device_info *d)
{
    char features[128];
    tv_features_text(d->features, features, sizeof features);
    printf("opencl:%d  ", d->index);
    print_text(stdout, d->name);
    printf("\n  kind      %s, %d compute units\n  driver    ", KINDS[d->kind], d->compute_units);
    print_text(stdout, d->platform);
    putchar(' ');
    print_text(stdout, d->driver);
    printf("\n  memory    %zu MiB; a buffer up to %zu MiB; %zu KiB local\n  features  %s\n",
           d->memory >> 20, d->largest_buffer >> 20, d->local_memory >> 10,
           *features ? features : "none");
}

static tv_status run(const arguments *given, int *exit_status)
{
    (void)exit_status;
    size_t count;
    TV_TRY(tv_list_devices(NULL, 0, &count));
    tv_device_info *devices = calloc(count, sizeof *devices);
    if (!devices)
        return out_of_memory();
    tv_status status = tv_list_devices(devices, count, &count);
    const bool json = given->option_count > 0;
    if (status == TV_OK && json)
        status = list_as_json(devices, count);
    for (size_t i = 0; status == TV_OK && !json && i < count; i++)
        print_device(&devices[i]);
    free(devices);
    return status;
}

const command DEVICES_COMMAND = {"devices", "list the OpenCL devices", HELP, OPTIONS, 0, "no files",
                                 run};
