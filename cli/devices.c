// tenview devices: the OpenCL devices of this machine.
#include "cli.h"

#include <json-c/json.h>
#include <stdlib.h>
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

static json_object *json_features(unsigned features)
{
    json_object *names = json_object_new_array();
    for (; features; features &= features - 1) {
        char name[64];
        tv_features_text(features & -features, name, sizeof name);
        json_object_array_add(names, json_object_new_string(name));
    }
    return names;
}

static json_object *json_device(const tv_device_info *d)
{
    const struct {
        const char *key;
        json_object *value;
    } fields[] = {
        {"index", json_object_new_int(d->index)},
        {"name", json_object_new_string(d->name)},
        {"kind", json_object_new_string(KINDS[d->kind])},
        {"vendor", json_object_new_string(d->vendor)},
        {"platform", json_object_new_string(d->platform)},
        {"version", json_object_new_string(d->version)},
        {"driver", json_object_new_string(d->driver)},
        {"compute_units", json_object_new_int(d->compute_units)},
        {"largest_group", json_object_new_uint64(d->largest_group)},
        {"memory", json_object_new_uint64(d->memory)},
        {"largest_buffer", json_object_new_uint64(d->largest_buffer)},
        {"local_memory", json_object_new_uint64(d->local_memory)},
        {"features", json_features(d->features)},
    };
    json_object *object = json_object_new_object();
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++)
        json_object_object_add(object, fields[i].key, fields[i].value);
    return object;
}

static void print_json(const tv_device_info *devices, size_t count)
{
    json_object *list = json_object_new_array();
    for (size_t i = 0; i < count; i++)
        json_object_array_add(list, json_device(&devices[i]));
    puts(json_object_to_json_string_ext(list, JSON_C_TO_STRING_SPACED));
    json_object_put(list);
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
        return tv_fail(TV_ERR_MEMORY, "out of memory");
    tv_status status = tv_list_devices(devices, count, &count);
    const bool json = given->option_count > 0;
    if (status == TV_OK && json)
        print_json(devices, count);
    for (size_t i = 0; status == TV_OK && !json && i < count; i++)
        print_device(&devices[i]);
    free(devices);
    return status;
}

const command DEVICES_COMMAND = {"devices", "list the OpenCL devices", HELP, OPTIONS, 0, "no files",
                                 run};
