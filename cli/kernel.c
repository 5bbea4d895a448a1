// tenview kernel: the OpenCL C that a copy would run on a device.
#include "source.h"
#include "steps.h"

#include <strings.h>
#include <tenview/opencl.h>
#include <unistd.h>

static const char HELP[] =
    "Usage: tenview kernel SRC [STEPS] [OPTIONS]\n"
    "\n"
    "Prints the OpenCL C that would take a tensor on a device through the steps. SRC is a file,\n"
    "whose values are not read, or a type and a shape: uint8:1080,1920,3. The steps are those of\n"
    "'tenview copy'.\n"
    "\n"
    "Options:\n"
    "  --for KIND        a typical gpu (default) or cpu; this needs no OpenCL\n"
    "  --device NAME     or one that 'tenview devices' lists\n"
    "  --rounding MODE   as for copy\n"
    "  --overflow MODE   as for copy: error (default), saturate, wrap\n"
    "  --brief           only say how each piece is copied\n"
    "\n"
    "Example:\n"
    "  tenview kernel uint8:1080,1920,3 --permute 2,0,1 --affine 1/255\n";

enum {
    FOR = AFTER_STEP_KEYS,
    DEVICE,
    ROUNDING,
    OVERFLOW,
    BRIEF
};

static const struct option OPTIONS[] = {
    STEP_OPTIONS(STEP_OPTION) // and those of the whole copy:
    {"for", required_argument, NULL, FOR},
    {"device", required_argument, NULL, DEVICE},
    {"rounding", required_argument, NULL, ROUNDING},
    {"overflow", required_argument, NULL, OVERFLOW},
    {"brief", no_argument, NULL, BRIEF},
    {0},
};

typedef struct settings {
    tv_device *device;
    tv_cast_options cast;
    unsigned flags;
} settings;

static tv_device *sketch(const char *text)
{
    char kind[5] = "", more;
    const bool is_one_word = sscanf(text, "%4s %c", kind, &more) == 1;
    if (is_one_word && (strcasecmp(kind, "gpu") == 0 || strcasecmp(kind, "cpu") == 0))
        return tv_device_sketch(strcasecmp(kind, "gpu") == 0 ? TV_DEVICE_GPU : TV_DEVICE_CPU);
    tv_fail(TV_ERR_ARGUMENT, "expected gpu or cpu");
    return NULL;
}

static tv_status apply_setting(settings *s, const given_option *option)
{
    switch (option->key) {
    case FOR:
    case DEVICE:
        tv_device_release(s->device);
        s->device = (option->key == FOR ? sketch : tv_device_open)(option->value);
        return s->device ? TV_OK : tv_last_status();
    case ROUNDING: return tv_rounding_from_name(option->value, &s->cast.rounding);
    case OVERFLOW: return tv_overflow_from_name(option->value, &s->cast.overflow);
    case BRIEF: s->flags = 0; return TV_OK;
    default: return TV_OK;
    }
}

/// A packed tensor on the device, like the file or the description. Its values are zeros.
static tv_view *source_on(tv_device *device, const char *argument)
{
    const tv_alloc_options there = {.device = device};
    char type[32];
    const size_t length = strcspn(argument, ":([");
    snprintf(type, sizeof type, "%.*s", (int)length, argument);
    const tv_dtype dtype = access(argument, F_OK) == 0 ? TV_NO_DTYPE : tv_dtype_from_name(type);
    tv_extents shape;
    if (dtype) {
        const char *sizes = argument + length + (argument[length] == ':');
        return parse_integers(sizes, &shape) == TV_OK ? tv_zeros(dtype, &shape, &there) : NULL;
    }
    TV_AUTO tv_view *file = open_tensor(argument, NULL);
    if (!file && argument[length])
        tv_fail(tv_last_status(), "%s; and '%s' is not a type", tv_last_error(), type);
    shape = tv_shape(file);
    return file ? tv_zeros(tv_dtype_of(file), &shape, &there) : NULL;
}

static tv_status explain(const arguments *given, settings *s)
{
    for (int i = 0; i < given->option_count; i++)
        TV_TRY(blame(&given->options[i], apply_setting(s, &given->options[i])));
    const tv_copy_options copy = interruptible();
    TV_AUTO tv_view *input = source_on(s->device, given->files[0]);
    TV_AUTO tv_view *result =
        input ? apply_steps(input, given, &(step_rules){s->cast, .copy = &copy}) : NULL;
    if (input && !result && tv_last_status() == TV_ERR_CAPABILITY)
        return tv_fail(TV_ERR_CAPABILITY, "%s; give --scale, or a --device", tv_last_error());
    if (!result)
        return tv_last_status();
    TV_AUTO tv_view *stored = tv_stored(result);
    const tv_extents shape = tv_shape(stored);
    TV_AUTO tv_view *destination =
        tv_empty(tv_dtype_of(stored), &shape, &(tv_alloc_options){.device = s->device});
    char *text = tv_explain_copy(destination, stored, &copy, s->flags);
    if (!text)
        return tv_last_status();
    fputs(text, stdout);
    free(text);
    return TV_OK;
}

static tv_status run(const arguments *given, int *exit_status)
{
    (void)exit_status;
    settings s = {tv_device_sketch(TV_DEVICE_GPU), .cast.overflow = TV_OVERFLOW_ERROR,
                  .flags = TV_EXPLAIN_SOURCE};
    tv_status status = s.device ? explain(given, &s) : tv_last_status();
    tv_device_release(s.device);
    return status;
}

const command KERNEL_COMMAND = {
    "kernel", "print the OpenCL kernel for a copy", HELP, OPTIONS, 1, "SRC", run};
