// From a user's choices to the metadata of a new array. The parser then checks the result.
#include "io/npy.h"
#include "io/zarr/metadata.h"

#include <math.h>

/// Large enough to make a file's cost small, and small enough for the cache and for crops.
static constexpr double USUAL_CHUNK_BYTES = 1 << 20;

/// An axis that is empty is there to grow.
static constexpr int64_t EMPTY_AXIS = 1 << 10;

static tv_status take_sizes(const tv_extents *given, const tv_extents *whole, const char *what,
                            tv_extents *sizes)
{
    *sizes = *given;
    bool sound = given->rank == whole->rank;
    for (int i = 0; sound && i < given->rank; i++)
        sound = (sizes->v[i] = given->v[i] == -1 ? tvi_max(whole->v[i], 1) : given->v[i]) > 0;
    return sound ? TV_OK
                 : TVI_REFUSE(TV_ERR_SHAPE,
                              "%s %s should have a positive size, or -1, for each axis of %s", what,
                              tvi_shape_of(given).chars, tvi_shape_of(whole).chars);
}

/// The next smaller size: a power of two, or a divisor if it must be one.
static int64_t smaller(int64_t size, bool must_divide)
{
    if (!must_divide)
        return INT64_C(1) << (63 - __builtin_clzll((uint64_t)size - 1));
    for (int64_t factor = 2; factor <= size / factor && factor < EMPTY_AXIS; factor++)
        if (size % factor == 0)
            return size / factor;
    return 1;
}

static void choose_chunks(const tv_extents *whole, size_t item, bool must_divide,
                          tv_extents *chunks)
{
    *chunks = *whole;
    for (;;) {
        double bytes = (double)item;
        int longest = 0;
        for (int i = 0; i < chunks->rank; i++) {
            bytes *= (double)(chunks->v[i] = chunks->v[i] ? chunks->v[i] : EMPTY_AXIS);
            longest = chunks->v[i] > chunks->v[longest] ? i : longest;
        }
        if (bytes <= USUAL_CHUNK_BYTES)
            return;
        chunks->v[longest] = smaller(chunks->v[longest], must_divide);
    }
}

static json_object *json_real(double x)
{
    return isfinite(x) ? json_object_new_double(x)
                       : json_object_new_string(isnan(x) ? "NaN"
                                                : x > 0  ? "Infinity"
                                                         : "-Infinity");
}

static tv_status describe_fill(tv_scalar fill, tv_dtype dtype, json_object *document)
{
    union {
        int64_t integer;
        uint64_t natural;
        double reals[2];
    } value;
    // Each zero byte stands for the type's zero, or in float8_e8m0fnu for its least value.
    TV_AUTO tv_view *given =
        tv_wrap(fill.bytes, sizeof fill.bytes, fill.dtype ? fill.dtype : dtype, TV_EXTENTS(), NULL);
    TV_AUTO tv_view *typed =
        tv_astype(given, dtype, &(tv_cast_options){.overflow = TV_OVERFLOW_ERROR});
    TV_AUTO tv_view *wide = tv_astype(typed, tv_dtype_widest(dtype), NULL);
    if (tv_read(wide, NULL, &value, sizeof value) != TV_OK)
        return tv_fail(tv_last_status() == TV_ERR_MEMORY ? TV_ERR_MEMORY : TV_ERR_ARGUMENT,
                       "the fill value: %s", tv_last_error());
    tv_kind kind = tv_dtype_kind(dtype);
    json_object *text = kind == TV_KIND_BOOL    ? json_object_new_boolean(value.integer != 0)
                        : kind == TV_KIND_INT   ? json_object_new_int64(value.integer)
                        : kind == TV_KIND_UINT  ? json_object_new_uint64(value.natural)
                        : kind == TV_KIND_FLOAT ? json_real(value.reals[0])
                                                : json_object_new_array();
    TV_TRY(tvi_json_put(document, "fill_value", text));
    for (int i = 0; kind == TV_KIND_COMPLEX && i < 2; i++)
        TV_TRY(tvi_json_append(text, json_real(value.reals[i])));
    return TV_OK;
}

static json_object *name_extension(json_object *extension, const char *name)
{
    return tvi_json_put_string(extension, "name", name) == TV_OK
               ? tvi_json_put_object(extension, "configuration")
               : NULL;
}

/// Returns its configuration.
static json_object *add_codec(json_object *list, const char *name)
{
    json_object *codec = json_object_new_object();
    return tvi_json_append(list, codec) == TV_OK ? name_extension(codec, name) : NULL;
}

static tv_status add_checksum(json_object *list)
{
    json_object *codec = json_object_new_object();
    TV_TRY(tvi_json_append(list, codec));
    return tvi_json_put_string(codec, "name", "crc32c");
}

typedef struct choices {
    tv_dtype dtype;
    tv_extents chunks, shards, order;
    bool in_order, reversed, checksum;
    const char *codec;
    json_object *configuration;
} choices;

static tv_status describe_version_2(const choices *c, json_object *document)
{
    const char *lacking = c->shards.rank                 ? "shards"
                          : c->checksum                  ? "standard checksum"
                          : !c->in_order && !c->reversed ? "order of axes but the reverse"
                                                         : NULL;
    char type[8];
    if (lacking || !tvi_npy_format_type(c->dtype, type))
        return TVI_REFUSE(TV_ERR_UNSUPPORTED, "Zarr version 2 has no %s; use version 3",
                          lacking ? lacking : tv_dtype_name(c->dtype));
    TV_TRY(tvi_json_put(document, "chunks", tvi_json_list(&c->chunks)));
    TV_TRY(tvi_json_put_string(document, "dtype", type));
    TV_TRY(tvi_json_put_string(document, "order", c->in_order ? "C" : "F"));
    TV_TRY(tvi_json_put_string(document, "dimension_separator", "."));
    TV_TRY(tvi_json_share(document, "filters", NULL));
    if (c->codec)
        TV_TRY(tvi_json_put_string(c->configuration, "id", c->codec));
    return tvi_json_share(document, "compressor", c->codec ? c->configuration : NULL);
}

static tv_status describe_version_3(const choices *c, json_object *document)
{
    TV_TRY(tvi_json_put_string(document, "node_type", "array"));
    TV_TRY(tvi_json_put_string(document, "data_type", tv_dtype_name(c->dtype)));
    TV_TRY(tvi_json_put(name_extension(tvi_json_put_object(document, "chunk_grid"), "regular"),
                        "chunk_shape", tvi_json_list(c->shards.rank ? &c->shards : &c->chunks)));
    TV_TRY(tvi_json_put_string(
        name_extension(tvi_json_put_object(document, "chunk_key_encoding"), "default"), "separator",
        "/"));
    json_object *list = tvi_json_put_array(document, "codecs");
    if (c->shards.rank) {
        json_object *sharding = add_codec(list, "sharding_indexed");
        TV_TRY(tvi_json_put(sharding, "chunk_shape", tvi_json_list(&c->chunks)));
        list = tvi_json_put_array(sharding, "codecs");
        json_object *index = tvi_json_put_array(sharding, "index_codecs");
        TV_TRY(tvi_json_put_string(add_codec(index, "bytes"), "endian", "little"));
        TV_TRY(add_checksum(index));
        TV_TRY(tvi_json_put_string(sharding, "index_location", "end"));
    }
    if (!c->in_order)
        TV_TRY(tvi_json_put(add_codec(list, "transpose"), "order", tvi_json_list(&c->order)));
    TV_TRY(tvi_json_put_string(add_codec(list, "bytes"), "endian", "little"));
    if (c->codec) {
        json_object *configuration = add_codec(list, c->codec);
        TVI_NEED(configuration);
        TVI_JSON_EACH (entry, c->configuration)
            TV_TRY(tvi_json_share(configuration, entry.key, entry.val));
    }
    if (c->checksum)
        TV_TRY(add_checksum(list));
    return TV_OK;
}

tv_status tvi_zarr_describe(const tv_view *view, const tv_encoding *encoding, int version,
                            json_object *document)
{
    TVI_JSON *configuration = tvi_json_object();
    TVI_NEED(configuration);
    tv_extents shape = tv_shape(view);
    size_t item = tv_dtype_size(tv_dtype_of(view));
    choices c = {tv_dtype_of(view), .order = encoding->order,       .in_order = true,
                 .reversed = true,  .checksum = encoding->checksum, .configuration = configuration};
    if (encoding->shards.rank)
        TV_TRY(take_sizes(&encoding->shards, &shape, "shards", &c.shards));
    const tv_extents *whole = c.shards.rank ? &c.shards : &shape;
    if (encoding->chunks.rank)
        TV_TRY(take_sizes(&encoding->chunks, whole, "chunks", &c.chunks));
    else
        choose_chunks(whole, item, c.shards.rank > 0, &c.chunks);
    if (c.order.rank) {
        TV_AUTO tv_view *permuted = tv_permute((tv_view *)view, &c.order);
        TVI_NEED(permuted);
    }
    for (int i = 0; i < c.order.rank; i++) {
        c.order.v[i] += c.order.v[i] < 0 ? shape.rank : 0;
        c.in_order &= c.order.v[i] == i;
        c.reversed &= c.order.v[i] == shape.rank - 1 - i;
    }
    TV_TRY(tvi_configure_codec(encoding->codec ? encoding->codec : "zstd", version, item, &c.codec,
                               configuration));

    TV_TRY(tvi_json_put_integer(document, "zarr_format", version));
    TV_TRY(tvi_json_put(document, "shape", tvi_json_list(&shape)));
    TV_TRY(version == 2 ? describe_version_2(&c, document) : describe_version_3(&c, document));
    return describe_fill(encoding->fill, c.dtype, document);
}
