// From a kernel's source to something that can be launched: by way of memory, the disk, or the
// compiler.
#include "opencl/program.h"

#include "opencl/disk_cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_build_log(const tvi_opencl *device, cl_program built)
{
    size_t size = 0;
    tvi_cl.GetProgramBuildInfo(built, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log && tvi_cl.GetProgramBuildInfo(built, device->id, CL_PROGRAM_BUILD_LOG, size, log,
                                          NULL) == CL_SUCCESS)
        tv_fail(tv_last_status(), "%s:\n%s", tv_last_error(), log);
    free(log);
}

static tv_status compile(const tvi_opencl *device, tvi_program *program, const char *name,
                         cl_program *built)
{
    const char *source = program->source;
    cl_int code;
    *built = tvi_cl.CreateProgramWithSource(device->context, 1, &source, NULL, &code);
    TV_TRY(tvi_cl_check(code, "clCreateProgramWithSource"));
    if (TVI_CL(BuildProgram, *built, 1, &device->id, program->options, NULL, NULL) != TV_OK) {
        add_build_log(device, *built);
        return tv_last_status();
    }
    program->kernel = tvi_cl.CreateKernel(*built, name, &code);
    return tvi_cl_check(code, "clCreateKernel");
}

/// A driver may refuse a binary of its own, so that is no failure.
static bool restore(const tvi_opencl *device, tvi_program *program, const char *name,
                    const tvi_disk_cache *cache, const char *key)
{
    size_t size;
    unsigned char *binary = tvi_cache_read(cache, key, &size);
    if (!binary)
        return false;
    cl_program built = tvi_cl.CreateProgramWithBinary(device->context, 1, &device->id, &size,
                                                      (const unsigned char **)&binary, NULL, NULL);
    if (built &&
        tvi_cl.BuildProgram(built, 1, &device->id, program->options, NULL, NULL) == CL_SUCCESS)
        program->kernel = tvi_cl.CreateKernel(built, name, NULL);
    if (built)
        tvi_cl.ReleaseProgram(built);
    free(binary);
    return program->kernel != NULL;
}

/// A program has a place for the binary of each device in its context.
static void save(const tvi_opencl *device, cl_program built, const tvi_disk_cache *cache,
                 const char *key)
{
    cl_device_id ids[TVI_MAX_DEVICES];
    size_t sizes[TVI_MAX_DEVICES] = {}, ids_size = 0, ours = 0;
    unsigned char *binaries[TVI_MAX_DEVICES] = {NULL};
    if (tvi_cl.GetProgramInfo(built, CL_PROGRAM_DEVICES, sizeof ids, ids, &ids_size) != CL_SUCCESS)
        return;
    const size_t count = ids_size / (sizeof ids / TVI_MAX_DEVICES);
    while (ours < count && ids[ours] != device->id)
        ours++;
    tvi_cl.GetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL);
    if (ours == count || sizes[ours] == 0 || !(binaries[ours] = malloc(sizes[ours])))
        return;
    if (tvi_cl.GetProgramInfo(built, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries,
                              NULL) == CL_SUCCESS)
        tvi_cache_write(cache, key, binaries[ours], sizes[ours]);
    free(binaries[ours]);
}

static char *key_of(const tvi_opencl *device, const tvi_program *program)
{
    const tv_device_info *info = &device->info;
    char *key;
    return asprintf(&key, "\n%s\n%s\n%s\n%s\n%s\n%s\n%s", info->platform, info->vendor, info->name,
                    info->version, info->driver, program->options, program->source) < 0
               ? NULL
               : key;
}

/// Sets `*counter` to the count that this adds to.
static tv_status build(tvi_opencl *device, tvi_program *program, const char *name,
                       uint64_t **counter)
{
    tvi_disk_cache cache;
    const bool cached = tvi_cache_open(&cache);
    char *key = cached ? key_of(device, program) : NULL;
    tv_status status = TV_OK;
    *counter = &device->counts.from_disk;
    if (!key || !restore(device, program, name, &cache, key)) {
        cl_program built = NULL;
        *counter = &device->counts.compiled;
        status = compile(device, program, name, &built);
        if (status == TV_OK && key)
            save(device, built, &cache, key);
        if (built)
            tvi_cl.ReleaseProgram(built); // the kernel holds on to it
    }
    free(key);
    if (cached)
        tvi_cache_close(&cache);
    return status;
}

void tvi_forget_programs(tvi_opencl *device, size_t keep)
{
    size_t seen = 0;
    for (tvi_program **link = &device->programs; *link;) {
        tvi_program *program = *link;
        if (seen++ < keep || program->users > 0) {
            link = &program->next;
            continue;
        }
        *link = program->next;
        if (program->kernel)
            tvi_cl.ReleaseKernel(program->kernel);
        pthread_mutex_destroy(&program->lock);
        free(program);
    }
}

/// Finds or adds the entry for a kernel, and moves it to the front.
static tvi_program *look_up(tvi_opencl *device, const tv_kernel *kernel)
{
    const char *options = kernel->build_options;
    tvi_program **link = &device->programs;
    while (*link &&
           ((*link)->options != options || (*link)->source_length != kernel->source_length ||
            memcmp((*link)->source, kernel->source, kernel->source_length) != 0))
        link = &(*link)->next;
    tvi_program *program = *link;
    if (program) {
        *link = program->next;
    } else {
        program = tvi_zeroed(1, sizeof *program + kernel->source_length + 1);
        if (!program)
            return NULL;
        pthread_mutex_init(&program->lock, NULL);
        program->options = options;
        program->source_length = kernel->source_length;
        memcpy(program->source, kernel->source, kernel->source_length);
        tvi_forget_programs(device, TVI_CACHED_PROGRAMS - 1);
    }
    program->users++;
    program->next = device->programs;
    device->programs = program;
    return program;
}

// Building takes long, so it holds only the program's lock: threads that want the same program
// wait for one build, and the others go on.
tvi_program *tvi_program_get(tvi_opencl *device, const tv_kernel *kernel)
{
    pthread_mutex_lock(&device->lock);
    tvi_program *program = look_up(device, kernel);
    pthread_mutex_unlock(&device->lock);
    if (!program)
        return NULL;

    uint64_t *counter = &device->counts.from_memory;
    pthread_mutex_lock(&program->lock);
    if (!program->kernel && build(device, program, kernel->name, &counter) != TV_OK) {
        tvi_program_put(device, program);
        return NULL;
    }
    pthread_mutex_lock(&device->lock);
    ++*counter;
    pthread_mutex_unlock(&device->lock);
    return program;
}

void tvi_program_put(tvi_opencl *device, tvi_program *program)
{
    pthread_mutex_unlock(&program->lock);
    pthread_mutex_lock(&device->lock);
    program->users--;
    pthread_mutex_unlock(&device->lock);
}

tv_program_counts tv_device_programs(tv_device *device)
{
    tvi_opencl *state = tvi_opencl_of(device);
    tv_program_counts counts = {};
    if (state) {
        pthread_mutex_lock(&state->lock);
        counts = state->counts;
        pthread_mutex_unlock(&state->lock);
    }
    return counts;
}
