// Seeded random kernels of tiles, variables, loads, stores, branches and loops. One generator does
// both jobs: with a writer it writes the kernel, and without one it computes one item's results.
#include "rig.h"

#include <stdlib.h>

enum {
    SIDE = 4,
    ITEMS = 16,
    VARIABLES = 3,
    POOL = 64,
    PROGRAMS_IN_A_KERNEL = 6
};

typedef struct value {
    tv_tile *tile;
    int height, width;
    uint32_t v[SIDE][SIDE];
} value;

typedef struct program {
    tv_writer *w; ///< NULL, which every call ignores, on the host
    tv_tensor *tensor;
    tv_tile *item;
    uint64_t seed;
    bool running; ///< on the host: this item takes the present branch
    uint32_t (*memory)[SIDE];
    value variables[VARIABLES], pool[POOL];
    int pooled; ///< values that were made earlier, and are in scope
} program;

static int draw(program *p, int bound)
{
    p->seed = p->seed * UINT64_C(6364136223846793005) + 1;
    return (int)((p->seed >> 33) % (uint64_t)bound);
}

#define EACH(y, x, of)                                                                             \
    for (int(y) = 0; (y) < (of).height; (y)++)                                                     \
        for (int(x) = 0; (x) < (of).width; (x)++)

static uint32_t element(const value *a, int y, int x)
{
    return a->v[y % a->height][x % a->width];
}

static value leaf(program *p, int height, int width)
{
    value r = {.height = height, .width = width};
    const int top = draw(p, SIDE - height + 1), left = draw(p, SIDE - width + 1), kind = draw(p, 4);
    const value *from = kind == 0 && p->pooled > 0 ? &p->pool[draw(p, p->pooled)]
                                                   : &p->variables[draw(p, VARIABLES)];
    EACH (y, x, r)
        r.v[y][x] = kind == 1 ? p->memory[top + y][left + x] : element(from, top + y, left + x);
    // A part of a variable would be a window on it, and a broadcast is a copy.
    r.tile =
        kind == 1
            ? tv_k_load(p->tensor, TV_TILES(p->item, tv_k_int(p->w, top), tv_k_int(p->w, left)),
                        height, width)
            : tv_k_subtile(tv_k_broadcast(from->tile, SIDE, SIDE), top, left, height, width);
    return r;
}

static value expression(program *p, int height, int width, int depth);

static value arithmetic(program *p, int height, int width, int depth)
{
    static tv_tile *(*const CALLS[])(tv_tile *, tv_tile *) = {
        tv_k_add, tv_k_sub, tv_k_mul, tv_k_xor, tv_k_or, tv_k_and, tv_k_max, tv_k_shift_right};
    static const uint32_t CONSTANTS[] = {0, 1, 5, 0x9e3779b9};
    const int op = draw(p, LENGTH(CALLS)), b_height = draw(p, 2) ? height : 1;
    value r = expression(p, height, width, depth), b = {NULL, 1, 1, {{CONSTANTS[draw(p, 4)]}}};
    b.tile = tv_k_int(p->w, b.v[0][0]);
    if (draw(p, 4) > 0)
        b = expression(p, b_height, draw(p, 2) ? width : 1, depth);
    const bool swapped = draw(p, 2);
    EACH (y, x, r) {
        const uint32_t s = element(swapped ? &b : &r, y, x), t = element(swapped ? &r : &b, y, x);
        r.v[y][x] =
            (uint32_t[]){s + t, s - t, s * t, s ^ t, s | t, s & t, s > t ? s : t, s >> t % 32}[op];
    }
    r.tile = CALLS[op](swapped ? b.tile : r.tile, swapped ? r.tile : b.tile);
    return r;
}

/// A bool tile.
static value comparison(program *p, int height, int width, int depth)
{
    value r = expression(p, height, width, depth), b = expression(p, 1, 1, depth);
    EACH (y, x, r)
        r.v[y][x] = r.v[y][x] < b.v[0][0];
    r.tile = tv_k_less(r.tile, b.tile);
    return r;
}

static value expression(program *p, int height, int width, int depth)
{
    const int kind = depth-- == 0 ? -1 : draw(p, 8), cut = 1 + draw(p, SIDE);
    value r = {.height = height, .width = width}, a, b;
    if (kind == 0 || kind == 1) {
        a = expression(p, width, height, depth);
        EACH (y, x, r)
            r.v[y][x] = kind ? a.v[x][y] : a.v[(y * width + x) / height][(y * width + x) % height];
        r.tile = kind ? tv_k_transpose(a.tile) : tv_k_reshape(a.tile, height, width);
    } else if (kind == 2) {
        const value test = comparison(p, height, draw(p, 2) ? width : 1, 0);
        a = expression(p, height, width, depth);
        b = expression(p, 1, width, depth);
        EACH (y, x, r)
            r.v[y][x] = element(element(&test, y, x) ? &a : &b, y, x);
        r.tile = tv_k_select(test.tile, a.tile, b.tile);
    } else if (kind == 3 && cut < height) {
        a = expression(p, cut, width, depth);
        b = expression(p, height - cut, width, depth);
        EACH (y, x, r)
            r.v[y][x] = y < cut ? element(&a, y, x) : element(&b, y - cut, x);
        r.tile = tv_k_concat(TV_TILES(a.tile, b.tile), 0);
    } else {
        r = kind < 0 ? leaf(p, height, width) : arithmetic(p, height, width, depth);
    }
    return r;
}

static void statements(program *p, int depth);

static void block(program *p, int depth, bool taken)
{
    const bool running = p->running;
    const int pooled = p->pooled;
    p->running = running && taken;
    statements(p, depth);
    p->running = running;
    p->pooled = pooled;
}

static void branches(program *p, int depth)
{
    bool done = false;
    for (int i = 0, count = 1 + draw(p, 3); i < count; i++) {
        const value test = comparison(p, 1, 1, 1);
        (i == 0 ? tv_k_if : tv_k_else_if)(p->w, test.tile);
        block(p, depth, !done && test.v[0][0]);
        done |= test.v[0][0];
    }
    if (draw(p, 2)) {
        tv_k_else(p->w);
        block(p, depth, !done);
    }
    tv_k_end(p->w);
}

// From 0 up to a bound, or from it down to 0; the body may change what the bound came from.
static void loop(program *p, int depth)
{
    const value bound = expression(p, 1, 1, 1);
    const bool down = draw(p, 2), running = p->running;
    const int trips = (int)(bound.v[0][0] % 4), place = p->pooled < POOL ? p->pooled++ : 0;
    tv_tile *end = tv_k_cast(tv_k_mod(bound.tile, tv_k_int(p->w, 4)), TV_I32, NULL),
            *zero = tv_k_int(p->w, 0);
    tv_tile *counter =
        tv_k_for(p->w, down ? end : zero, down ? zero : end, tv_k_int(p->w, down ? -1 : 1));
    const uint64_t seed = p->seed;
    for (int i = 0; i == 0 || (!p->w && i < trips); i++) {
        p->seed = seed;
        p->pool[place] =
            (value){tv_k_cast(counter, TV_U32, NULL), 1, 1, {{(uint32_t)(down ? trips - i : i)}}};
        block(p, depth, i < trips);
        const value stop = comparison(p, 1, 1, 0);
        tv_k_if(p->w, stop.tile);
        tv_k_break(p->w);
        tv_k_end(p->w);
        p->running &= !stop.v[0][0];
    }
    tv_k_end(p->w);
    p->running = running;
    p->pooled = place;
}

static void change(program *p, bool stores)
{
    const int height = 1 + draw(p, SIDE), width = 1 + draw(p, SIDE);
    const int top = draw(p, SIDE - height + 1), left = draw(p, SIDE - width + 1);
    value *variable = &p->variables[draw(p, VARIABLES)];
    const value r = expression(p, height, width, 2);
    if (stores)
        tv_k_store(p->tensor, TV_TILES(p->item, tv_k_int(p->w, top), tv_k_int(p->w, left)), r.tile);
    else
        tv_k_assign(tv_k_subtile(variable->tile, top, left, height, width), r.tile);
    EACH (y, x, r)
        if (p->running)
            (stores ? p->memory : variable->v)[top + y][left + x] = r.v[y][x];
}

// A block ends with a change: a value left over there would count as part of the next condition.
static void statements(program *p, int depth)
{
    for (int left = 1 + draw(p, 2) + depth; left > 0; left--) {
        const int kind = draw(p, left == 1 ? 3 : depth == 0 ? 5 : 8);
        if (kind < 3) {
            change(p, kind == 0);
        } else if (kind < 5) {
            const value kept = expression(p, draw(p, 2) ? SIDE : 1, SIDE, draw(p, 2));
            p->pool[p->pooled++] = kept;
        } else {
            (kind == 5 ? loop : branches)(p, depth - 1);
        }
    }
}

/// `state` is the memory that the program uses, and then its variables.
static void play(program *p, uint32_t state[1 + VARIABLES][SIDE][SIDE])
{
    p->memory = state[0];
    p->running = true;
    tv_tile *zero = tv_k_int(p->w, 0);
    for (int i = 0; i < VARIABLES; i++) {
        const tv_tiles *at = TV_TILES(p->item, tv_k_int(p->w, SIDE * (i + 1)), zero);
        p->variables[i] =
            (value){tv_k_variable("v", tv_k_load(p->tensor, at, SIDE, SIDE)), SIDE, SIDE, {{0}}};
        memcpy(p->variables[i].v, state[i + 1], sizeof state[0]);
    }
    statements(p, 2);
    for (int i = 0; i < VARIABLES; i++) {
        tv_k_store(p->tensor, TV_TILES(p->item, tv_k_int(p->w, SIDE * (i + 1)), zero),
                   p->variables[i].tile);
        memcpy(state[i + 1], p->variables[i].v, sizeof state[0]);
    }
}

TEST(random_kernels_match_the_host)
{
    static uint32_t expected[PROGRAMS_IN_A_KERNEL][ITEMS][1 + VARIABLES][SIDE][SIDE],
        unused[1 + VARIABLES][SIDE][SIDE];
    for (int round = 0; round < by_effort(2, 3, 40); round++) {
        operand states[PROGRAMS_IN_A_KERNEL];
        tv_writer *w = tv_writer_new("random", NULL);
        for (int n = 0; n < PROGRAMS_IN_A_KERNEL; n++) {
            const uint64_t seed = (uint64_t)random_below(INT64_C(1) << 50);
            states[n] = random_operand(TV_U32, TV_EXTENTS(ITEMS, (1 + VARIABLES) * SIDE, SIDE));
            memcpy(expected[n], states[n].bytes, sizeof expected[n]);
            for (int item = 0; item < ITEMS; item++)
                play(&(program){.seed = seed}, expected[n][item]);
            play(&(program){w, fixed_tensor(w, "state", &states[n]), tv_k_global_id(w, -1),
                            .seed = seed},
                 unused);
        }
        run(w, TV_EXTENTS(ITEMS), states, PROGRAMS_IN_A_KERNEL);
        for (int n = 0; n < PROGRAMS_IN_A_KERNEL; n++) {
            if (memcmp(expected[n], states[n].bytes, sizeof expected[n]) != 0)
                fail_at(__FILE__, __LINE__, "program %d of round %d differs", n, round);
            free(states[n].bytes);
        }
    }
}

RUN_TESTS(CASE(random_kernels_match_the_host))
