// The cost of small calls from C, and of the accessor against hand-written stride arithmetic.
#include <stdio.h>
#include <stdlib.h>
#include <tenview/tenview.h>
#include <time.h>

enum {
    ROUNDS = 15,
    ROWS = 96,
    COLUMNS = 128
};

typedef struct operands {
    tv_view *small, *turned, *out, *half, *image;
    tv_plan *plan;
    float in_buffer[16], out_buffer[16];
} operands;

static void require(tv_status status)
{
    if (status != TV_OK) {
        fprintf(stderr, "%s\n", tv_last_error());
        exit(EXIT_FAILURE);
    }
}

static void slice(operands *o)
{
    tv_release(tv_slice(o->small, 0, 1, 3, 1));
}

static void copy(operands *o)
{
    require(tv_copy(o->out, o->turned, NULL));
}

static void convert(operands *o)
{
    require(tv_copy(o->half, o->turned, NULL));
}

static void run_plan(operands *o)
{
    require(tv_plan_run(o->plan, o->out_buffer, sizeof o->out_buffer, o->in_buffer,
                        sizeof o->in_buffer));
}

static void get(operands *o)
{
    require(TV_GET(o->small, TV_EXTENTS(1, 2), o->out_buffer));
}

// Stores of bytes may alias anything, so this is the hard case for an accessor.
static void loop_by_accessor(operands *o)
{
    tv_accessor a;
    require(tv_accessor_open(&a, o->image, TV_CAN_READ_WRITE));
    for (int64_t y = 0; y < a.shape.v[0]; y++)
        for (int64_t x = 0; x < a.shape.v[1]; x++)
            TV_AT(uint8_t, &a, y, x) += (uint8_t)x;
    tv_accessor_close(&a);
}

static void loop_by_hand(operands *o)
{
    tv_accessor a;
    require(tv_accessor_open(&a, o->image, TV_CAN_READ_WRITE));
    uint8_t *data = a.data;
    const int64_t rows = a.shape.v[0], columns = a.shape.v[1];
    const int64_t row_stride = a.strides.v[0], column_stride = a.strides.v[1];
    for (int64_t y = 0; y < rows; y++)
        for (int64_t x = 0; x < columns; x++)
            data[y * row_stride + x * column_stride] += (uint8_t)x;
    tv_accessor_close(&a);
}

static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void)
{
    static const struct {
        const char *name;
        void (*run)(operands *o);
        int calls;
    } CASES[] = {
        {"`tv_slice` and `tv_release`", slice, 20000},
        {"`tv_copy`, 4×4 float32 transposed", copy, 20000},
        {"the same, to float16", convert, 20000},
        {"`tv_plan_run`, 4×4 float32 transposed", run_plan, 20000},
        {"`TV_GET`", get, 20000},
        {"update 96×128 bytes through `TV_AT`", loop_by_accessor, 500},
        {"the same by hand-written strides", loop_by_hand, 500},
    };
    enum {
        COUNT = sizeof CASES / sizeof CASES[0]
    };
    operands o = {};
    TV_AUTO tv_view *small = o.small =
        tv_wrap(o.in_buffer, sizeof o.in_buffer, TV_F32, TV_EXTENTS(4, 4), NULL);
    TV_AUTO tv_view *turned = o.turned = tv_permute(small, TV_EXTENTS(1, 0));
    TV_AUTO tv_view *out = o.out = tv_empty(TV_F32, TV_EXTENTS(4, 4), NULL);
    TV_AUTO tv_view *half = o.half = tv_empty(TV_F16, TV_EXTENTS(4, 4), NULL);
    TV_AUTO tv_view *image = o.image = tv_zeros(TV_U8, TV_EXTENTS(ROWS, COLUMNS), NULL);
    o.plan = tv_plan_copy(out, turned, NULL);

    double times[COUNT][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++) {
            double start = nanoseconds();
            for (int call = 0; call < CASES[i].calls; call++)
                CASES[i].run(&o);
            times[i][round] = (nanoseconds() - start) / CASES[i].calls;
        }
    }
    puts("| From C | ns |\n|---|--:|");
    for (int i = 0; i < COUNT; i++) {
        qsort(times[i], ROUNDS, sizeof times[i][0], ascending);
        printf("| %s | %.0f |\n", CASES[i].name, times[i][ROUNDS / 2]);
    }
    tv_plan_free(o.plan);
    return 0;
}
