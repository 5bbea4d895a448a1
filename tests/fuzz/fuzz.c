// Checks that hold for any view and any file.
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_TENSORS = 6,
    CORNER_ELEMENTS = 64,
    // Larger chunks cost time, and take no other way through the code.
    MOST_CHUNK_ELEMENTS = 1 << 16
};

bool explained(bool succeeded)
{
    REQUIRE(succeeded || (tv_last_status() != TV_OK && *tv_last_error()));
    return succeeded;
}

snapshot *take_snapshot(tv_view *view)
{
    size_t count = (size_t)tv_count(view), size = count * tv_dtype_size(tv_dtype_of(view));
    snapshot *s = calloc(1, sizeof *s + size);
    REQUIRE(s);
    s->size = size;
    if (!WORKS(tv_read(view, NULL, s->bytes, size) == TV_OK)) {
        free(s);
        return NULL;
    }
    for (size_t i = count; tv_dtype_bits(tv_dtype_of(view)) == 4 && i-- > 0;)
        s->bytes[i] = s->bytes[i / 2] >> i % 2 * 4 & 15;
    return s;
}

static tv_view *backwards(tv_view *view)
{
    tv_selector reversed[TV_MAX_RANK];
    for (int i = 0; i < tv_rank(view); i++)
        reversed[i] = (tv_selector)TV_SLICE(TV_END, TV_END, -1);
    return tv_select(view, reversed, (size_t)tv_rank(view));
}

static tv_extents index_of(const tv_view *view, int64_t position)
{
    tv_extents index = tv_shape(view);
    for (int i = index.rank - 1; i >= 0; i--) {
        int64_t size = index.v[i];
        index.v[i] = position % size;
        position /= size;
    }
    return index;
}

/// A NaN that has been computed may have any payload.
static bool same_value(tv_dtype dtype, const uint8_t *a, const uint8_t *b)
{
    if (memcmp(a, b, tv_dtype_size(dtype)) == 0)
        return true;
    char texts[2][128];
    for (int i = 0; i < 2; i++) {
        tv_scalar value = tv_scalar_of(dtype, i ? b : a);
        tv_scalar_text(&value, texts[i], sizeof texts[i]);
    }
    return strstr(texts[0], "nan") && strstr(texts[1], "nan");
}

/// A member of an archive has one checksum, which a read of a part does not reach.
static bool found_damage(void)
{
    return strstr(tv_last_error(), "its checksum is wrong");
}

void check_reads_agree(tv_view *view)
{
    snapshot *whole = take_snapshot(view);
    if (!whole)
        return;
    TV_AUTO tv_view *reversed = backwards(view);
    snapshot *other = take_snapshot(reversed);
    if (!other) {
        REQUIRE(found_damage());
        free(whole);
        return;
    }
    tv_dtype dtype = tv_dtype_of(view);
    size_t width = tv_dtype_size(dtype);
    for (size_t at = 0; at < whole->size; at += width)
        REQUIRE(same_value(dtype, whole->bytes + at, other->bytes + whole->size - width - at));
    for (int64_t count = tv_count(view), i = count - 1; i >= 0; i -= count / 3 + 1) {
        tv_extents index = index_of(view, i);
        uint8_t value[16] = {};
        REQUIRE(tv_get(view, &index, dtype, value) == TV_OK
                    ? same_value(dtype, whole->bytes + (size_t)i * width, value)
                    : found_damage());
    }
    free(whole);
    free(other);
}

static void check_corner(tv_view *view, bool last)
{
    tv_region corner = {tv_shape(view), tv_shape(view)};
    int64_t room = CORNER_ELEMENTS;
    for (int i = corner.size.rank - 1; i >= 0; i--) {
        int64_t size = corner.size.v[i], most = room < 5 ? room : 5;
        corner.size.v[i] = size < most ? size : most;
        corner.origin.v[i] = last ? size - corner.size.v[i] : 0;
        room /= size > 0 ? corner.size.v[i] : 1;
    }
    TV_AUTO tv_view *window = tv_subtensor(view, &corner, 0);
    REQUIRE(window);
    check_reads_agree(window);
    if (tv_is_quantized(window)) {
        TV_AUTO tv_view *real = tv_astype(window, TV_F32, NULL);
        check_reads_agree(real);
    }
}

static void explore_tensor(tv_file *file, const char *name)
{
    TV_AUTO tv_view *view = NULL;
    if (!WORKS(view = tv_file_view(file, name)))
        return;
    char text[256];
    REQUIRE(tv_describe(view, text, sizeof text) > 0);
    tv_file_info info = {};
    tv_file_info_of(view, &info);
    if (tv_extents_count(&info.encoding.chunks) > MOST_CHUNK_ELEMENTS)
        return;
    check_corner(view, false);
    check_corner(view, true);
}

void explore(const char *path, const tv_open_options *options)
{
    tv_file *file;
    const tv_member *members;
    size_t count;
    if (WORKS(file = tv_file_open(path, options)) &&
        WORKS(tv_file_list(file, &members, &count) == TV_OK))
        for (size_t i = 0; i < count && i < MOST_TENSORS; i++)
            explore_tensor(file, members[i].name);
    tv_file_close(file);
}

void explore_bytes(const void *head, size_t head_size, const void *rest, size_t rest_size)
{
    int file = memfd_create("fuzz", MFD_CLOEXEC);
    REQUIRE(write(file, head, head_size) == (ssize_t)head_size);
    REQUIRE(write(file, rest, rest_size) == (ssize_t)rest_size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    explore(path, NULL);
    close(file);
}
