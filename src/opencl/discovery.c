// Listing devices, and choosing one by name.
#include "opencl/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_PLATFORMS = 16,
    TEXT_SIZE = sizeof((tv_device_info){}.name)
};

/// A query fails if its buffer is too small, so this asks with a large one, and cuts the answer.
static tv_status get_text(char text[TEXT_SIZE], cl_device_id id, cl_platform_id platform,
                          cl_uint fact)
{
    char whole[2048] = "";
    TV_TRY(id ? TVI_CL(GetDeviceInfo, id, fact, sizeof whole - 1, whole, NULL)
              : TVI_CL(GetPlatformInfo, platform, fact, sizeof whole - 1, whole, NULL));
    snprintf(text, TEXT_SIZE, "%.*s", TEXT_SIZE - 1, whole + strspn(whole, " "));
    return TV_OK;
}

static tv_status get_names(tv_device_info *info, cl_device_id id)
{
    cl_platform_id platform;
    TV_TRY(TVI_CL_GET(Device, id, CL_DEVICE_PLATFORM, platform));
    TV_TRY(get_text(info->platform, NULL, platform, CL_PLATFORM_NAME));
    TV_TRY(get_text(info->name, id, NULL, CL_DEVICE_NAME));
    TV_TRY(get_text(info->vendor, id, NULL, CL_DEVICE_VENDOR));
    TV_TRY(get_text(info->version, id, NULL, CL_DEVICE_VERSION));
    return get_text(info->driver, id, NULL, CL_DRIVER_VERSION);
}

static tv_status get_sizes(tv_device_info *info, cl_device_id id)
{
    cl_uint units;
    TV_TRY(TVI_CL_GET(Device, id, CL_DEVICE_MAX_COMPUTE_UNITS, units));
    info->compute_units = (int)units;
    TV_TRY(TVI_CL_GET(Device, id, CL_DEVICE_MAX_WORK_GROUP_SIZE, info->largest_group));
    TV_TRY(TVI_CL_GET(Device, id, CL_DEVICE_GLOBAL_MEM_SIZE, info->memory));
    TV_TRY(TVI_CL_GET(Device, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->largest_buffer));
    return TVI_CL_GET(Device, id, CL_DEVICE_LOCAL_MEM_SIZE, info->local_memory);
}

static tv_status get_features(tv_device_info *info, cl_device_id id)
{
    cl_device_type type;
    cl_device_fp_config f32, f64;
    cl_bool images;
    TV_TRY(TVI_CL_GET(Device, id, CL_DEVICE_TYPE, type));
    TV_TRY(TVI_CL_GET(Device, id, CL_DEVICE_SINGLE_FP_CONFIG, f32));
    TV_TRY(TVI_CL_GET(Device, id, CL_DEVICE_IMAGE_SUPPORT, images));
    if (tvi_cl.GetDeviceInfo(id, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof f64, &f64, NULL) != CL_SUCCESS)
        f64 = 0;
    // A simulator claims every kind at once.
    info->kind = type & CL_DEVICE_TYPE_CPU   ? TV_DEVICE_CPU
                 : type & CL_DEVICE_TYPE_GPU ? TV_DEVICE_GPU
                                             : TV_DEVICE_OTHER;
    info->features = (f64 ? TV_FEATURE_FLOAT64 : 0u) | (images ? TV_FEATURE_IMAGES : 0u) |
                     (f32 & CL_FP_DENORM ? TV_FEATURE_SUBNORMALS : 0u) |
                     (f32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? TV_FEATURE_EXACT_DIVISION : 0u);
    return TV_OK;
}

tv_status tvi_describe_device(tv_device_info *info, cl_device_id id)
{
    static const struct {
        cl_device_info fact;
        const char *otherwise;
    } REQUIRED[] = {{CL_DEVICE_AVAILABLE, "is not available"},
                    {CL_DEVICE_COMPILER_AVAILABLE, "has no compiler"},
                    {CL_DEVICE_ENDIAN_LITTLE, "is big-endian"}};
    *info = (tv_device_info){.index = -1};
    TV_TRY(get_names(info, id));
    if (strncmp(info->version, "OpenCL 1.0", 10) == 0 ||
        strncmp(info->version, "OpenCL 1.1", 10) == 0)
        return tv_fail(TV_ERR_UNSUPPORTED, "%s is older than OpenCL 1.2", info->name);
    for (size_t i = 0; i < TVI_LENGTH(REQUIRED); i++) {
        cl_bool holds;
        TV_TRY(TVI_CL_GET(Device, id, REQUIRED[i].fact, holds));
        if (!holds)
            return tv_fail(TV_ERR_UNSUPPORTED, "%s %s", info->name, REQUIRED[i].otherwise);
    }
    TV_TRY(get_sizes(info, id));
    return get_features(info, id);
}

static tvi_listed_device listed[TVI_MAX_DEVICES];
static size_t listed_count;
static char why_passed_over[256];

// One broken driver must not hide the devices of the others.
static void list_all(void)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (tvi_cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return;
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
        cl_device_id ids[TVI_MAX_DEVICES];
        cl_uint count = 0;
        if (tvi_cl.GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, TVI_MAX_DEVICES, ids, &count))
            continue;
        for (cl_uint i = 0; i < count && i < TVI_MAX_DEVICES && listed_count < TVI_MAX_DEVICES;
             i++) {
            tvi_listed_device *device = &listed[listed_count];
            *device = (tvi_listed_device){.platform = platforms[p], .id = ids[i]};
            if (tvi_describe_device(&device->info, ids[i]) == TV_OK)
                device->info.index = (int)listed_count++;
            else
                snprintf(why_passed_over, sizeof why_passed_over, " (%.200s)", tv_last_error());
        }
    }
}

tv_status tvi_find_devices(const tvi_listed_device **devices, size_t *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    *devices = listed;
    *count = 0;
    TV_TRY(tvi_load_opencl());
    pthread_once(&once, list_all);
    *count = listed_count;
    if (listed_count == 0)
        return tv_fail(TV_ERR_DEVICE, "there is no OpenCL device%s; " TVI_WHAT_TO_INSTALL,
                       why_passed_over);
    return TV_OK;
}

tv_status tv_list_devices(tv_device_info *devices, size_t capacity, size_t *count)
{
    if (!count || (capacity > 0 && !devices))
        return tv_fail(TV_ERR_ARGUMENT, "%s is NULL", count ? "devices" : "count");
    const tvi_listed_device *all;
    TV_TRY(tvi_find_devices(&all, count));
    for (size_t i = 0; i < *count && i < capacity; i++)
        devices[i] = all[i].info;
    return TV_OK;
}

/// What follows "opencl:", without spaces around it.
static void strip(char word[TEXT_SIZE], const char *name)
{
    static const char SPACES[] = " \t\r\n";
    name += strspn(name, SPACES);
    if (strncasecmp(name, "opencl", 6) == 0)
        name += 6 + strspn(name + 6, ": \t\r\n");
    size_t length = strlen(name);
    while (length > 0 && strchr(SPACES, name[length - 1]))
        length--;
    snprintf(word, TEXT_SIZE, "%.*s", length < TEXT_SIZE ? (int)length : TEXT_SIZE - 1, name);
}

static tv_device_kind kind_named(const char *word)
{
    return strcasecmp(word, "gpu") == 0   ? TV_DEVICE_GPU
           : strcasecmp(word, "cpu") == 0 ? TV_DEVICE_CPU
                                          : TV_DEVICE_OTHER;
}

static size_t first_of_kind(const tvi_listed_device *devices, size_t count, tv_device_kind kind)
{
    size_t i = 0;
    while (i < count && devices[i].info.kind != kind)
        i++;
    return i;
}

/// Returns how many devices go by `word`, and sets `*index` to the first. Twins count as one.
static size_t match_text(const char *word, const tvi_listed_device *devices, size_t count,
                         size_t *index)
{
    size_t matches = 0;
    for (size_t i = 0; i < count; i++) {
        const tv_device_info *info = &devices[i].info;
        if (strcasecmp(info->name, word) == 0) {
            *index = i;
            return 1;
        }
        if (!strcasestr(info->name, word) && !strcasestr(info->vendor, word) &&
            !strcasestr(info->platform, word) && !strcasestr(info->version, word))
            continue;
        if (matches == 0)
            *index = i;
        matches += matches == 0 || strcmp(info->name, devices[*index].info.name) != 0;
    }
    return matches;
}

tv_status tvi_choose_device(const char *name, const tvi_listed_device *devices, size_t count,
                            size_t *index)
{
    char word[TEXT_SIZE];
    strip(word, name ? name : "opencl");
    size_t matches = 1, length = strlen(word);
    *index = count;
    if (length == 0)
        *index = first_of_kind(devices, count, TV_DEVICE_GPU) % count;
    else if (length <= 2 && strspn(word, "0123456789") == length) // longer ones are models: "4090"
        *index = strtoul(word, NULL, 10);
    else if (kind_named(word))
        *index = first_of_kind(devices, count, kind_named(word));
    else
        matches = match_text(word, devices, count, index);
    if (matches == 1 && *index < count)
        return TV_OK;

    const tv_status status = TV_ERR_ARGUMENT;
    tv_fail(status, "%s OpenCL device is '%s'; there %s", matches > 1 ? "more than one" : "no",
            word, count > 1 ? "are" : "is");
    for (size_t i = 0; i < count; i++)
        tv_fail(status, "%s%s opencl:%zu (%s)", tv_last_error(), i > 0 ? "," : "", i,
                devices[i].info.name);
    return status;
}

tv_status tvi_override_kind(tv_device_info *info)
{
    const char *setting = getenv("TENVIEW_OPENCL_KIND");
    char word[TEXT_SIZE];
    strip(word, setting ? setting : "");
    if (*word && !kind_named(word))
        return tv_fail(TV_ERR_ARGUMENT, "TENVIEW_OPENCL_KIND is '%s', not 'cpu' or 'gpu'", word);
    info->kind = *word ? kind_named(word) : info->kind;
    return TV_OK;
}
