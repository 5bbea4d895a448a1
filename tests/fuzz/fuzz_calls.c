// The input is a sequence of calls on a few views. Arguments are mostly sensible, so that chains
// grow long, and now and then extreme. With TENVIEW_FUZZ_TRACE set, this prints what it does.
#include "fuzz.h"

enum {
    SLOTS = 4,
    MOST_CALLS = 24,
    MOST_ELEMENTS = 2048, ///< of a view that is read or written
    BUFFER_BYTES = 512
};

static const uint8_t *input, *input_end;
static tv_view *slots[SLOTS];

// Arguments ---------------------------------------------------------------------------------------

static int below(int bound)
{
    return input < input_end ? *input++ % bound : 0;
}

static int64_t number(void)
{
    static const int64_t RARE[] = {
        -1, -1, -2,        -7,        16,          33,          64,        100,
        0,  -3, INT32_MAX, 1LL << 32, (1LL << 56), (1LL << 62), INT64_MAX, INT64_MIN};
    int byte = below(256);
    return byte < 224 ? (byte + 1) % 7 : RARE[byte % 16];
}

static tv_view *any_view(void)
{
    return slots[below(SLOTS)];
}

static tv_dtype any_dtype(void)
{
    return (tv_dtype)((below(TV_DTYPE_END + 1) + TV_U8) % (TV_DTYPE_END + 1));
}

static int any_axis(const tv_view *view)
{
    return below(2 * tv_rank(view) + 2) - tv_rank(view) - 1;
}

static tv_extents numbers(int rank)
{
    tv_extents values = {.rank = rank};
    for (int i = 0; i < rank; i++)
        values.v[i] = number();
    return values;
}

static tv_extents any_shape(void)
{
    return numbers(below(5));
}

/// The view's shape, with up to two sizes changed.
static tv_extents similar_shape(const tv_view *view)
{
    tv_extents shape = tv_shape(view);
    for (int i = below(3); i > 0 && shape.rank > 0; i--) {
        int axis = below(shape.rank);
        shape.v[axis] = number();
    }
    return shape;
}

static tv_padding any_padding(int rank)
{
    tv_padding padding = {.before = numbers(rank)};
    padding.after = numbers(rank);
    return padding;
}

static tv_region any_region(const tv_view *view)
{
    tv_padding both = any_padding(tv_rank(view));
    return (tv_region){both.before, both.after};
}

static const char *any_layout(void)
{
    static const char *const NAMES[] = {NULL,   "hw",   "wh",     "hwc",  "chw",
                                        "nchw", "nhwc", "nChw2c", "Hw4h", "c"};
    return NAMES[below(sizeof NAMES / sizeof NAMES[0])];
}

static tv_cast_options any_cast(void)
{
    int both = below(25);
    return (tv_cast_options){(tv_rounding)(both % 5), .overflow = (tv_overflow)(both / 5)};
}

static tv_border_options any_border(void)
{
    return (tv_border_options){(tv_border)below(6), .value = TV_SCALAR(3)};
}

static tv_colour any_colour(void)
{
    int both = below(20);
    return (tv_colour){(tv_colour_matrix)((both + 1) % 5), (tv_colour_range)((both / 5 + 1) % 4)};
}

static bool is_small(const tv_view *view)
{
    return tv_count(view) <= MOST_ELEMENTS;
}

// Calls that make a view --------------------------------------------------------------------------

static void scribble(uint8_t *bytes, size_t size)
{
    for (size_t i = 0, step = (size_t)below(256) + 37; i < size; i++)
        bytes[i] = (uint8_t)(i * step + i / 7);
}

static tv_view *allocate(tv_view *)
{
    tv_extents shape = any_shape();
    int flags = below(8);
    tv_padding padding = any_padding(flags & 1 ? shape.rank : 0);
    tv_alloc_options options = {any_layout(), .padding = &padding, .deferred = flags == 2,
                                .row_alignment = flags & 4 ? 16 : 0};
    return tv_zeros(any_dtype(), &shape, &options);
}

static tv_view *wrap(tv_view *)
{
    tv_extents shape = any_shape();
    int flags = below(64);
    tv_extents strides = numbers(flags & 1 ? shape.rank : 0);
    uint8_t *buffer = malloc(BUFFER_BYTES);
    scribble(buffer, BUFFER_BYTES);
    tv_wrap_options options = {.strides = flags & 1 ? &strides : NULL,
                               .offset = flags & 2 ? (size_t)number() : 0,
                               .byte_order = flags & 4 ? TV_BIG_ENDIAN : TV_NATIVE_ENDIAN,
                               .in_bits = flags >= 56,
                               .unpacked = flags / 8 == 6,
                               .release = free,
                               .release_context = buffer};
    tv_view *view = tv_wrap(buffer, BUFFER_BYTES, any_dtype(), &shape, &options);
    if (!view)
        free(buffer);
    return view;
}

static tv_status read_inner(void *inner, const tv_region *region, void *buffer, size_t size)
{
    return tv_read(inner, region, buffer, size);
}

static tv_status write_inner(void *inner, const tv_region *region, const void *buffer, size_t size)
{
    return tv_write(inner, region, buffer, size);
}

static void release_inner(void *inner)
{
    tv_release(inner);
}

/// A copy of the view, behind callbacks.
static tv_view *hide(tv_view *view)
{
    tv_view *inner = tv_clone(is_small(view) ? view : NULL, NULL);
    if (!inner)
        return NULL;
    tv_extents shape = tv_shape(inner), piece = numbers(shape.rank);
    int flags = below(3);
    tv_storage_options options = {.piece = flags > 0 ? &piece : NULL, .encoded = flags > 1};
    tv_storage_ops ops = {read_inner, write_inner, .release = release_inner};
    tv_view *outer = tv_from_storage(&ops, inner, tv_dtype_of(inner), &shape, &options);
    if (!outer)
        tv_release(inner);
    return outer;
}

static tv_view *slice(tv_view *view)
{
    tv_extents bounds = numbers(3);
    return tv_slice(view, any_axis(view), bounds.v[1] - (bounds.v[1] > 0),
                    bounds.v[2] == 1 ? TV_END : bounds.v[2], bounds.v[0]);
}

static tv_view *subscript(tv_view *view)
{
    tv_selector selectors[3];
    size_t count = (size_t)below(4);
    for (size_t i = 0; i < count; i++) {
        tv_extents bounds = numbers(3);
        selectors[i] = (tv_selector){below(5), bounds.v[0], bounds.v[1], bounds.v[2]};
    }
    return tv_select(view, selectors, count);
}

static tv_view *permute(tv_view *view)
{
    tv_extents order = {.rank = tv_rank(view)};
    for (int i = 0; i < order.rank; i++) {
        int other = below(i + 1);
        order.v[i] = order.v[other];
        order.v[other] = i;
    }
    return tv_permute(view, &order);
}

static tv_view *change_axis(tv_view *view)
{
    tv_view *(*const CHANGES[])(tv_view *, int) = {tv_flip, tv_insert_axis, tv_drop_axis, tv_plane};
    int axis = any_axis(view);
    return CHANGES[below(4)](view, axis);
}

static tv_view *change_names(tv_view *view)
{
    const char *layout = any_layout();
    tv_view *(*const CHANGES[])(tv_view *, const char *) = {tv_with_axes, tv_permute_named,
                                                            tv_to_layout};
    int which = below(4);
    return which < 3 ? CHANGES[which](view, layout) : tv_from_layout(view, layout, NULL);
}

static tv_view *reveal(tv_view *view)
{
    tv_view *(*const CHANGES[])(tv_view *) = {tv_stored, tv_with_padding, tv_frame};
    return CHANGES[below(3)](view);
}

static tv_view *reshape(tv_view *view)
{
    tv_extents shape = any_shape();
    if (shape.rank > 0)
        shape.v[below(shape.rank)] = -1;
    return tv_reshape(view, &shape);
}

static tv_view *broadcast(tv_view *view)
{
    tv_extents shape = similar_shape(view);
    return tv_broadcast(view, &shape);
}

static tv_view *subtensor(tv_view *view)
{
    tv_region region = any_region(view);
    return tv_subtensor(view, &region, (unsigned)below(2));
}

static tv_view *convert(tv_view *view)
{
    tv_cast_options options = any_cast();
    return tv_astype(view, any_dtype(), &options);
}

static tv_view *affine(tv_view *view)
{
    static const double NUMBERS[] = {0.5, -3, 1e30, 0, 1e-42, 2, 255};
    size_t count = (size_t)below(7);
    return tv_affine(view, any_axis(view), NUMBERS, NUMBERS + 1, count);
}

static tv_view *pad(tv_view *view)
{
    tv_padding widths = any_padding(tv_rank(view));
    tv_border_options border = any_border();
    return tv_pad(view, &widths, &border);
}

static tv_view *resample(tv_view *view)
{
    tv_extents shape = similar_shape(view);
    return tv_resample(view, &shape, (tv_resample_method)below(3));
}

static tv_view *join(tv_view *view)
{
    tv_view *parts[] = {view, any_view(), view};
    int count = below(4), axis = any_axis(view);
    return (below(2) ? tv_stack : tv_concat)(parts, (size_t)count, axis);
}

static tv_view *quantize(tv_view *view)
{
    int way = below(6);
    tv_dtype dtype = any_dtype();
    tv_extents block = numbers(way % 3 == 2 ? tv_rank(view) : 0);
    tv_derive_options how = {way % 3 == 1, any_axis(view), .block = block.rank ? &block : NULL};
    tv_quantization q = {.scale = 0.5f};
    if (way >= 3 && is_small(view))
        tv_derive_quantization(view, dtype, &how, &q);
    else if (way > 0 && is_small(q.scales = tv_retain(any_view())))
        q = (tv_quantization){.scales = q.scales, .axis = how.axis, .block = block};
    tv_view *result = !is_small(q.scales) ? tv_retain(view)
                      : below(2)          ? tv_quantized(view, &q)
                                          : tv_quantize(view, dtype, &q, NULL);
    tv_quantization_release(&q);
    return result;
}

static tv_view *image(tv_view *view)
{
    tv_view *other = any_view(), *planes[] = {view, other, other};
    tv_pixel_format format = (tv_pixel_format)below(TV_PIXEL_FORMAT_END + 1);
    tv_colour colour = any_colour();
    return tv_pixel_format_of(view) ? tv_to_pixel_format(view, format, &colour)
                                    : tv_image(format, planes, (size_t)below(3) + 1, &colour);
}

static tv_view *through_dlpack(tv_view *view)
{
    struct DLManagedTensorVersioned *tensor =
        tv_to_dlpack(is_small(view) ? view : NULL, (tv_export)below(3));
    tv_view *back = tensor ? tv_from_dlpack(tensor) : NULL;
    REQUIRE(back || !tensor);
    return back;
}

// Calls that change views -------------------------------------------------------------------------

static bool same_bytes(const snapshot *a, const snapshot *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

/// A copy between any two views must give what a copy into new memory does, even if they overlap.
static void copy_and_check(tv_view *dst, tv_view *src)
{
    tv_cast_options cast = any_cast();
    tv_copy_options options = {cast.rounding, cast.overflow, .budget = below(2) ? 256 : 0};
    TV_AUTO tv_view *fresh = tv_clone(dst, NULL);
    bool comparable = !tv_pixel_format_of(dst) && tv_copy(fresh, src, &options) == TV_OK;
    snapshot *expected = comparable ? take_snapshot(fresh) : NULL;
    if (WORKS(tv_copy(dst, src, &options) == TV_OK) && expected) {
        snapshot *actual = take_snapshot(dst);
        REQUIRE(actual && same_bytes(actual, expected));
        free(actual);
    }
    free(expected);
}

static void copy(tv_view *dst)
{
    tv_view *src = any_view();
    if (is_small(dst))
        copy_and_check(dst, src);
}

static void copy_to_new(tv_view *src)
{
    tv_extents shape = tv_shape(src);
    TV_AUTO tv_view *dst = tv_zeros(any_dtype(), &shape, NULL);
    if (!dst || !is_small(dst))
        return;
    copy_and_check(dst, src);
    tv_plan *plan;
    char text[64];
    if (WORKS(plan = tv_plan_copy(dst, src, NULL))) {
        tv_plan_describe(plan, text, sizeof text);
        WORKS(tv_plan_run_views(plan, dst, any_view()) == TV_OK);
    }
    tv_plan_free(plan);
}

static void write_values(tv_view *view)
{
    static uint8_t bytes[16 * MOST_ELEMENTS];
    if (!is_small(view))
        return;
    scribble(bytes, tv_packed_size(tv_dtype_of(view), tv_count(view)));
    WORKS((below(4) < 3 ? tv_write(view, NULL, bytes, sizeof bytes)
                        : tv_fill(view, TV_SCALAR(2.5))) == TV_OK);
}

/// Changing the layout, or failing to, leaves the values alone.
static void change_layout(tv_view *view)
{
    snapshot *before = is_small(view) ? take_snapshot(view) : NULL;
    tv_padding padding = any_padding(tv_rank(view));
    int way = below(3);
    WORKS((way == 0   ? tv_extend_padding(view, &padding)
           : way == 1 ? tv_align_rows(view, (size_t)number())
                      : tv_allocate(view)) == TV_OK);
    snapshot *after = before ? take_snapshot(view) : NULL;
    REQUIRE(!before || (after && same_bytes(before, after)));
    free(before);
    free(after);
}

static void resize(tv_view *view)
{
    tv_extents shape = below(4) < 3 ? similar_shape(view) : any_shape();
    if (is_small(view))
        WORKS(tv_resize(view, &shape, below(2) ? any_dtype() : TV_NO_DTYPE) == TV_OK);
}

static void fill_border(tv_view *view)
{
    TV_AUTO tv_view *all = tv_with_padding(view);
    tv_border_options border = any_border();
    if (all && is_small(all))
        WORKS(tv_fill_border(view, &border) == TV_OK);
}

static void query(tv_view *view)
{
    tv_region region = any_region(view);
    tv_extents index;
    int64_t offset, again;
    char text[64];
    tv_describe(view, text, sizeof text);
    WORKS(tv_set_valid_region(view, &region) == TV_OK);
    if (WORKS(tv_index_to_offset(view, &region.origin, &offset) == TV_OK))
        REQUIRE(tv_offset_to_index(view, offset, &index) == TV_OK &&
                tv_index_to_offset(view, &index, &again) == TV_OK && again == offset);
    if (!is_small(view))
        return;
    tv_quantization q = {};
    WORKS(tv_quantization_of(view, &q) == TV_OK);
    tv_quantization_release(&q);
    tv_comparison result;
    if (WORKS(tv_compare(view, view, NULL, &result) == TV_OK))
        REQUIRE(result.close);
}

// The sequence ------------------------------------------------------------------------------------

static void make_view(tv_view *(*maker)(tv_view *), tv_view *from)
{
    tv_view *view;
    if (!WORKS(view = maker(from)))
        return;
    if (getenv("TENVIEW_FUZZ_TRACE")) {
        char text[256];
        tv_describe(view, text, sizeof text);
        fprintf(stderr, "made %s\n", text);
    }
    if (is_small(view))
        check_reads_agree(view);
    tv_view **slot = &slots[below(SLOTS)];
    tv_release(*slot);
    *slot = view;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tv_view *(*const MAKERS[])(tv_view *) = {
        allocate, wrap,     hide,      slice,     subscript, permute,       change_axis,
        reveal,   reshape,  broadcast, subtensor, convert,   change_names,  affine,
        pad,      resample, join,      quantize,  image,     through_dlpack};
    static void (*const CHANGERS[])(tv_view *) = {copy,   copy_to_new, write_values, change_layout,
                                                  resize, fill_border, query};
    constexpr int makers = sizeof MAKERS / sizeof MAKERS[0];
    constexpr int changers = sizeof CHANGERS / sizeof CHANGERS[0];

    input = input_end = data;
    const tv_extents *shapes[SLOTS] = {TV_EXTENTS(6, 4), TV_EXTENTS(4, 6, 3), TV_EXTENTS(6, 4),
                                       TV_EXTENTS(4)};
    for (int i = 0; i < SLOTS; i++)
        write_values(slots[i] = tv_zeros(i < 2 ? TV_U8 : TV_F32, shapes[i], NULL));
    input_end = data + size;
    for (int i = 0; i < MOST_CALLS && input < input_end; i++) {
        int call = below(makers + changers);
        if (getenv("TENVIEW_FUZZ_TRACE"))
            fprintf(stderr, "call %d\n", call);
        if (call < makers)
            make_view(MAKERS[call], any_view());
        else
            CHANGERS[call - makers](any_view());
    }
    for (int i = 0; i < SLOTS; i++)
        tv_release(slots[i]);
    return 0;
}
