// Times copies on an OpenCL device beside its own buffer copy, and beside a kernel that moves one
// element for each work-item. Each result is first held against the same copy on the host.
//
//     device [--device NAME] [--only TEXT] [--seed N] [--rounds N] [--json]
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenview/backend.h>
#include <tenview/opencl.h>
#include <tenview/tenview.h>
#include <tenview/writer.h>
#include <time.h>

typedef enum extra {
    NONE,
    MIRROR,     ///< axis 1 is reversed
    NORMALISE,  ///< a scale and an offset for each index of the result's axis 0
    QUANTIZE,   ///< a scale for each index of the result's last axis
    DEQUANTIZE, ///< a scale for each block of 32
} extra;

typedef struct task {
    char name[64];
    tv_dtype from, to;
    tv_extents shape, order; ///< of the source, and as for tv_permute()
    extra extra;
} task;

#define E TV_EXTENTS_INIT
// clang-format off
static const task TASKS[] = {
    {"transpose float32 1000^2",           TV_F32, TV_F32, E(1000, 1000),       E(1, 0),          NONE},
    {"transpose float32 4096^2",           TV_F32, TV_F32, E(4096, 4096),       E(1, 0),          NONE},
    {"transpose float32 5003x4999",        TV_F32, TV_F32, E(5003, 4999),       E(1, 0),          NONE},
    {"transpose uint8 8192^2",             TV_U8,  TV_U8,  E(8192, 8192),       E(1, 0),          NONE},
    {"transpose uint16 4096x11008",        TV_U16, TV_U16, E(4096, 11008),      E(1, 0),          NONE},
    {"transpose float64 3000^2",           TV_F64, TV_F64, E(3000, 3000),       E(1, 0),          NONE},
    {"NCHW to NHWC float32 32x64x112^2",   TV_F32, TV_F32, E(32, 64, 12544),    E(0, 2, 1),       NONE},
    {"NHWC to NCHW float32 32x112^2x64",   TV_F32, TV_F32, E(32, 12544, 64),    E(0, 2, 1),       NONE},
    {"NHWC to NCHW uint8 8x57^2x96",       TV_U8,  TV_U8,  E(8, 3249, 96),      E(0, 2, 1),       NONE},
    {"HWC to CHW uint8 8x1080p",           TV_U8,  TV_U8,  E(8, 2073600, 3),    E(0, 2, 1),       NONE},
    {"CHW to HWC float32 1080p",           TV_F32, TV_F32, E(3, 2073600),       E(1, 0),          NONE},
    {"swap middle float16 8x2048x32x128",  TV_F16, TV_F16, E(8, 2048, 32, 128), E(0, 2, 1, 3),    NONE},
    {"reverse axes uint16 400^3",          TV_U16, TV_U16, E(400, 400, 400),    E(2, 1, 0),       NONE},
    {"OIHW to HWIO float32 512x512x3x3",   TV_F32, TV_F32, E(512, 512, 9),      E(2, 1, 0),       NONE},
    {"reverse axes float32 48x28^3x48",    TV_F32, TV_F32, E(48, 28, 28, 28, 48), E(4, 3, 2, 1, 0), NONE},
    {"16x16 patches float32 64x3x224^2",   TV_F32, TV_F32, E(64, 3, 14, 16, 14, 16), E(0, 2, 4, 1, 3, 5), NONE},
    {"22 axes of 2, complex64",            TV_C64, TV_C64,
     E(2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2),
     E(14, 3, 19, 8, 0, 21, 11, 5, 17, 2, 13, 20, 7, 10, 1, 16, 4, 18, 9, 15, 6, 12),             NONE},
    {"mirror a 4K RGB frame",              TV_U8,  TV_U8,  E(2160, 3840, 3),    E(0, 1, 2),       MIRROR},
    {"float32 to float16, 32M",            TV_F32, TV_F16, E(1 << 25),          E(0),             NONE},
    {"transpose bfloat16 to float16",      TV_BF16, TV_F16, E(4096, 11008),     E(1, 0),          NONE},
    {"NCHW float32 to NHWC float16",       TV_F32, TV_F16, E(32, 64, 12544),    E(0, 2, 1),       NONE},
    {"HWC uint8 to normalised CHW, 4K",    TV_U8,  TV_F32, E(8294400, 3),       E(1, 0),          NORMALISE},
    {"NCHW float32 to NHWC int8, by channel", TV_F32, TV_I8, E(32, 64, 12544),  E(0, 2, 1),       QUANTIZE},
    {"int8 blocks of 32 to float16",       TV_I8,  TV_F16, E(4096, 8192),       E(0, 1),          DEQUANTIZE},
};
// clang-format on

enum {
    RANDOM_TASKS = 8,
    MOST_ROUNDS = 99,
    /// A GPU's copies are enqueued this many at a time, so that waiting for it does not count.
    GPU_BATCH = 10,
};

typedef struct settings {
    tv_device *device;
    const char *only;
    uint64_t seed;
    int rounds;
    bool json;
} settings;

static int64_t draw(uint64_t *state, int64_t bound)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (int64_t)((*state >> 33) % (uint64_t)bound);
}

/// About 32 MB, in an order that is not the same.
static task random_task(uint64_t *state)
{
    static const tv_dtype TYPES[] = {TV_U8, TV_U16, TV_F32, TV_F64};
    task t = {.from = TYPES[draw(state, 4)], .extra = NONE};
    t.to = t.from;
    t.shape.rank = t.order.rank = 2 + (int)draw(state, 4);
    double left = 32e6 / (double)tv_dtype_size(t.from);
    for (int i = 0; i < t.shape.rank; i++) {
        const double even = pow(left, 1.0 / (t.shape.rank - i));
        const double factor = i + 1 < t.shape.rank ? exp2((double)(draw(state, 41) - 20) / 10) : 1;
        t.shape.v[i] = (int64_t)fmax(even * factor, 2);
        left /= (double)t.shape.v[i];
        const int64_t other = draw(state, i + (i + 1 < t.shape.rank));
        t.order.v[i] = t.order.v[other];
        t.order.v[other] = i;
    }
    char *end = t.name + sprintf(t.name, "random %s ", tv_dtype_name(t.from));
    for (int i = 0; i < t.shape.rank; i++)
        end += sprintf(end, "%lld%c", (long long)t.shape.v[i], i + 1 < t.shape.rank ? 'x' : ' ');
    for (int i = 0; i < t.shape.rank; i++)
        end += sprintf(end, "%d", (int)t.order.v[i]);
    return t;
}

/// Values from 0 to 255, which follow no axis.
static tv_view *numbers(tv_dtype dtype, const tv_extents *shape)
{
    TV_AUTO tv_view *bytes = tv_empty(TV_U8, shape, NULL);
    tv_accessor a;
    if (tv_accessor_open(&a, bytes, TV_CAN_READ_WRITE) != TV_OK)
        return NULL;
    for (int64_t i = 0; i < a.count; i++)
        a.data[i] = (uint8_t)((uint32_t)i * 2654435761u >> 24);
    tv_accessor_close(&a);
    TV_AUTO tv_view *typed = tv_astype(bytes, dtype, NULL);
    return tv_clone(typed, NULL);
}

static tv_view *with_scales(tv_view *codes, const tv_extents *block)
{
    tv_extents counts = tv_shape(codes);
    for (int i = 0; i < counts.rank; i++)
        counts.v[i] = block->v[i] < 1 ? 1 : counts.v[i] / block->v[i];
    TV_AUTO tv_view *whole = numbers(TV_F32, &counts);
    TV_AUTO tv_view *scales = tv_affine(whole, 0, &(double){0.01}, &(double){0.7}, 1);
    return tv_quantized(codes, &(tv_quantization){.scales = scales, .block = *block});
}

static tv_view *source_of(const task *t, tv_view *stored)
{
    TV_AUTO tv_view *view = tv_permute(stored, &t->order);
    switch (t->extra) {
    case MIRROR: return tv_flip(view, 1);
    case NORMALISE:
        return tv_affine(view, 0, (double[]){.017, .018, .019}, (double[]){-2, -1, 0}, 3);
    case DEQUANTIZE: return with_scales(view, TV_EXTENTS(1, 32));
    default: return tv_retain(view);
    }
}

static tv_view *destination_for(const task *t, const tv_view *source, tv_device *device)
{
    const tv_extents shape = tv_shape(source);
    TV_AUTO tv_view *view = tv_zeros(t->to, &shape, &(tv_alloc_options){.device = device});
    return t->extra == QUANTIZE ? with_scales(view, TV_EXTENTS(-1, -1, 1)) : tv_retain(view);
}

/// The three innermost axes are the grid's own, so only further ones take a division.
static const tv_kernel *write_naive(const tv_view *dst, const tv_view *src, tv_extents *grid)
{
    tv_writer *w = tv_writer_new("naive", NULL);
    tv_tensor *to = tv_k_tensor_like(w, "dst", dst, NULL),
              *from = tv_k_tensor_like(w, "src", src, NULL);
    tv_tiles at = {.count = tv_rank(dst)};
    *grid = (tv_extents){at.count < 3 ? at.count : 3, {1, 1, 1}};
    tv_tile *outer = tv_k_global_id(w, -grid->rank);
    for (int axis = at.count - 1, along = grid->rank - 1; axis >= 0; axis--, along -= along > 0) {
        grid->v[along] *= tv_size(dst, axis);
        at.v[axis] = along > 0  ? tv_k_global_id(w, along - grid->rank)
                     : axis > 0 ? tv_k_mod(outer, tv_k_size(to, axis))
                                : outer;
        outer = along > 0 ? outer : tv_k_div(outer, tv_k_size(to, axis));
    }
    tv_k_store(to, &at, tv_k_load(from, &at, 1, 1));
    return tv_writer_finish(w);
}

typedef struct contender {
    tv_view *dst, *src;
    const tv_kernel *kernel; ///< or NULL for a copy
    tv_extents grid;
    double seconds[MOST_ROUNDS];
} contender;

static double now(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

static tv_status time_once(tv_device *device, const contender *c, double *seconds)
{
    const int count = tv_device_info_of(device)->kind == TV_DEVICE_GPU ? GPU_BATCH : 1;
    const tv_argument arguments[] = {{.view = c->dst}, {.view = c->src}};
    const double start = now();
    for (int i = 0; i < count; i++)
        TV_TRY(c->kernel ? tv_launch(device, c->kernel, &c->grid, arguments, 2, NULL)
                         : tv_enqueue_copy(c->dst, c->src, NULL, NULL));
    TV_TRY(tv_device_finish(device));
    *seconds = (now() - start) / count;
    return TV_OK;
}

static tv_status verify(tv_device *device, const contender *c, tv_view *expected)
{
    double unused;
    tv_comparison result;
    TV_AUTO tv_view *codes = tv_stored(c->dst), *wanted = tv_stored(expected);
    TV_TRY(tv_fill(codes, TV_SCALAR(0)));
    TV_TRY(time_once(device, c, &unused));
    TV_TRY(tv_compare(codes, wanted, NULL, &result));
    return result.close ? TV_OK : tv_fail(TV_ERR_DEVICE, "the result is not that of the host");
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/// Gives the median seconds of the copy, of the buffer copy, and of the naive kernel or else 0.
static tv_status race(const settings *s, contender *all, int count, tv_view *expected,
                      double *medians)
{
    for (int i = 0; i < count; i += 2)
        TV_TRY(verify(s->device, &all[i], expected));
    for (int round = 0; round < s->rounds; round++)
        for (int i = 0; i < count; i++)
            TV_TRY(time_once(s->device, &all[i], &all[i].seconds[round]));
    for (int i = 0; i < count; i++) {
        qsort(all[i].seconds, (size_t)s->rounds, sizeof(double), ascending);
        medians[i] = all[i].seconds[s->rounds / 2];
    }
    return TV_OK;
}

static tv_status measure(const settings *s, const task *t, double *medians)
{
    TV_AUTO tv_view *values = numbers(t->from, &t->shape);
    TV_AUTO tv_view *stored = tv_clone_to(values, s->device, NULL);
    TV_AUTO tv_view *src = source_of(t, stored), *dst = destination_for(t, src, s->device);
    TV_AUTO tv_view *host = source_of(t, values), *expected = destination_for(t, host, NULL);
    TV_TRY(tv_copy(expected, host, NULL));
    // The buffer copy moves as many bytes in all.
    const int64_t half = tv_count(dst) * (tv_dtype_bits(t->from) + tv_dtype_bits(t->to)) / 16;
    TV_AUTO tv_view *bytes = numbers(TV_U8, TV_EXTENTS(half));
    TV_AUTO tv_view *from = tv_clone_to(bytes, s->device, NULL),
                    *to = tv_clone_to(from, s->device, NULL);
    contender all[] = {
        {.dst = dst, .src = src}, {.dst = to, .src = from}, {.dst = dst, .src = src}};
    const bool only_moves = t->from == t->to;
    if (only_moves && !(all[2].kernel = write_naive(dst, src, &all[2].grid)))
        return tv_last_status();
    tv_status status = race(s, all, 2 + only_moves, expected, medians);
    tv_kernel_free(all[2].kernel);
    return status;
}

static void print_list(const char *key, const tv_extents *values)
{
    printf(", \"%s\": [", key);
    for (int i = 0; i < values->rank; i++)
        printf("%lld%s", (long long)values->v[i], i + 1 < values->rank ? ", " : "]");
}

static void print_row(const settings *s, const task *t, const double *seconds)
{
    static const char *const EXTRAS[] = {"", "mirror", "normalise", "quantize", "dequantize"};
    const double bits = tv_dtype_bits(t->from) + tv_dtype_bits(t->to);
    if (s->json) {
        printf("{\"name\": \"%s\", \"from\": \"%s\", \"to\": \"%s\", \"extra\": \"%s\"", t->name,
               tv_dtype_name(t->from), tv_dtype_name(t->to), EXTRAS[t->extra]);
        print_list("shape", &t->shape);
        print_list("order", &t->order);
        printf(", \"seconds\": %g, \"buffer_copy\": %g, \"naive\": %g}\n", seconds[0], seconds[1],
               seconds[2]);
        return;
    }
    printf("%-40s %9.3f %7.1f %12.2f", t->name, 1e3 * seconds[0],
           (double)tv_extents_count(&t->shape) * bits / 8e9 / seconds[0], seconds[0] / seconds[1]);
    printf(seconds[2] > 0 ? " %12.1f\n" : "\n", seconds[2] / seconds[0]);
    fflush(stdout);
}

static tv_status run(settings *s)
{
    const int fixed = (int)(sizeof TASKS / sizeof TASKS[0]);
    double logs[2][3] = {{0}}; // for moves and for conversions: the count, and the two ratios
    if (!s->json)
        printf("%s\n%-40s %9s %7s %12s %12s\n", tv_device_info_of(s->device)->name, "", "ms",
               "GB/s", "time / copy", "naive / time");
    for (int i = 0; i < fixed + RANDOM_TASKS; i++) {
        const task t = i < fixed ? TASKS[i] : random_task(&s->seed);
        double seconds[3] = {}, *sums = logs[t.from != t.to];
        if (!strstr(t.name, s->only))
            continue;
        if (measure(s, &t, seconds) != TV_OK)
            return tv_fail(tv_last_status(), "%s: %s", t.name, tv_last_error());
        print_row(s, &t, seconds);
        sums[0]++;
        sums[1] += log(seconds[0] / seconds[1]);
        sums[2] += seconds[2] > 0 ? log(seconds[2] / seconds[0]) : 0;
    }
    if (!s->json && logs[0][0] > 0)
        printf("%-58s %12.2f %12.1f\n", "geometric mean, permuted", exp(logs[0][1] / logs[0][0]),
               exp(logs[0][2] / logs[0][0]));
    if (!s->json && logs[1][0] > 0)
        printf("%-58s %12.2f\n", "geometric mean, converted", exp(logs[1][1] / logs[1][0]));
    return TV_OK;
}

int main(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"device", 1, NULL, 'd'}, {"only", 1, NULL, 'o'},
                                            {"seed", 1, NULL, 's'},   {"rounds", 1, NULL, 'r'},
                                            {"json", 0, NULL, 'j'},   {0}};
    settings s = {.only = "", .seed = (uint64_t)time(NULL) % 100000, .rounds = 7};
    const char *name = NULL;
    int option;
    while ((option = getopt_long(argc, argv, "", OPTIONS, NULL)) > 0 && option != '?') {
        name = option == 'd' ? optarg : name;
        s.only = option == 'o' ? optarg : s.only;
        s.seed = option == 's' ? strtoull(optarg, NULL, 10) : s.seed;
        s.rounds = option == 'r' ? (int)strtol(optarg, NULL, 10) : s.rounds;
        s.json |= option == 'j';
    }
    if (option == '?' || optind < argc || s.rounds < 1 || s.rounds > MOST_ROUNDS) {
        fputs("Options: --device NAME, --only TEXT, --seed N, --rounds 1..99, --json\n", stderr);
        return 2;
    }
    fprintf(stderr, "--seed %llu\n", (unsigned long long)s.seed);
    tv_status status = (s.device = tv_device_open(name)) ? run(&s) : tv_last_status();
    if (status != TV_OK)
        fprintf(stderr, "%s\n", tv_last_error());
    tv_device_release(s.device);
    return status == TV_OK ? 0 : 2;
}
