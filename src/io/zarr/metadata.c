// Parses `.zarray` and `zarr.json`.
#include "io/zarr/metadata.h"

#include "io/npy.h"

#include <math.h>
#include <stdckdint.h>

/// Some codecs count in 32 bits. An index of this many chunks takes 256 MiB.
static constexpr int64_t LARGEST_CHUNK = 2000000000;
static constexpr int64_t MOST_CHUNKS_IN_SHARD = 1 << 24;

static bool is(const char *text, const char *word)
{
    return text && strcmp(text, word) == 0;
}

static tv_status refuse_value(tv_status status, const char *what, json_object *value)
{
    return TVI_REFUSE(status, "%s %.200s is %s", what, json_object_to_json_string(value),
                      status == TV_ERR_UNSUPPORTED ? "not supported" : "not valid");
}

/// An extension is a name, or an object with a name and a configuration.
static const char *name_of(json_object *extension)
{
    return json_object_is_type(extension, json_type_string) ? json_object_get_string(extension)
                                                            : tvi_json_string(extension, "name");
}

static json_object *configuration_of(json_object *extension)
{
    return tvi_json_get(extension, "configuration", json_type_object);
}

static tv_dtype type_named(const char *name)
{
    for (tv_dtype dtype = TV_BOOL; dtype < TV_DTYPE_END; dtype++)
        if (is(name, tv_dtype_name(dtype)) && tv_dtype_bits(dtype) >= 8)
            return dtype;
    return TV_NO_DTYPE;
}

// Fill values -------------------------------------------------------------------------------------

/// A value that is not valid gives some failure, with or without a message.
static tv_status parse_real(json_object *value, tv_dtype dtype, uint8_t *bytes)
{
    const char *text =
        json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
    size_t size = tv_dtype_size(dtype);
    if (text && strncmp(text, "0x", 2) == 0) {
        memcpy(bytes, &(uint64_t){strtoull(text, NULL, 16)}, size);
        bool whole =
            strspn(text + 2, "0123456789abcdefABCDEF") == 2 * size && text[2 + 2 * size] == '\0';
        return whole ? TV_OK : TV_ERR_FORMAT;
    }
    tv_scalar number = TV_SCALAR(json_object_get_double(value));
    if (json_object_is_type(value, json_type_int))
        number = json_object_get_int64(value) < 0 ? TV_SCALAR(json_object_get_int64(value))
                                                  : TV_SCALAR(json_object_get_uint64(value));
    else if (is(text, "NaN") || is(text, "Infinity") || is(text, "-Infinity"))
        number = TV_SCALAR(text[0] == 'N' ? NAN : text[0] == '-' ? -INFINITY : INFINITY);
    else if (!json_object_is_type(value, json_type_double) &&
             !json_object_is_type(value, json_type_boolean))
        return TV_ERR_FORMAT;
    TV_AUTO tv_view *from =
        tv_wrap(number.bytes, sizeof number.bytes, number.dtype, TV_EXTENTS(), NULL);
    TV_AUTO tv_view *to = tv_wrap(bytes, size, dtype, TV_EXTENTS(), NULL);
    tv_overflow overflow =
        tv_dtype_kind(dtype) == TV_KIND_FLOAT ? TV_OVERFLOW_WRAP : TV_OVERFLOW_ERROR;
    return tv_copy(to, from, &(tv_copy_options){.overflow = overflow});
}

static tv_status parse_fill(json_object *value, tvi_zarr_layout *layout)
{
    if (!value)
        return TV_OK;
    tv_dtype dtype = layout->fill.dtype = layout->dtype, part = dtype == TV_C64 ? TV_F32 : TV_F64;
    uint8_t *bytes = layout->fill.bytes;
    bool is_complex = tv_dtype_kind(dtype) == TV_KIND_COMPLEX;
    bool is_pair = is_complex && json_object_is_type(value, json_type_array) &&
                   json_object_array_length(value) == 2;
    tv_status status = parse_real(is_pair ? json_object_array_get_idx(value, 0) : value,
                                  is_complex ? part : dtype, bytes);
    if (status == TV_OK && is_pair)
        status = parse_real(json_object_array_get_idx(value, 1), part, bytes + tv_dtype_size(part));
    return status == TV_OK || status == TV_ERR_MEMORY
               ? status
               : refuse_value(TV_ERR_FORMAT, "the fill value", value);
}

// Both versions -----------------------------------------------------------------------------------

static tv_status parse_chunk_shape(json_object *object, const char *key,
                                   const tvi_zarr_layout *layout, tv_extents *shape)
{
    TV_TRY(tvi_json_extents(object, key, 0, shape));
    if (shape->rank != layout->shape.rank)
        return TVI_REFUSE(TV_ERR_FORMAT, "chunks of %s do not have the axes of the shape %s",
                          tvi_shape_of(shape).chars, tvi_shape_of(&layout->shape).chars);
    for (int i = 0; i < shape->rank; i++) {
        // zarr-python gives an empty array empty chunks.
        if (shape->v[i] == 0 && tv_extents_count(&layout->shape) != 0)
            return TVI_REFUSE(TV_ERR_FORMAT, "chunks of %s are empty", tvi_shape_of(shape).chars);
        shape->v[i] = tvi_max(shape->v[i], 1);
    }
    return TV_OK;
}

static tv_status parse_separator(json_object *object, const char *key, tvi_zarr_layout *layout)
{
    const char *separator = tvi_json_string(object, key);
    if (separator && !is(separator, ".") && !is(separator, "/"))
        return refuse_value(TV_ERR_FORMAT, "the separator", json_object_object_get(object, key));
    if (separator)
        layout->separator = separator[0];
    return TV_OK;
}

static void set_order(tvi_zarr_level *level, bool reversed)
{
    level->order.rank = level->shape.rank;
    for (int i = 0; i < level->order.rank; i++)
        level->order.v[i] = reversed ? level->order.rank - 1 - i : i;
}

// Version 2 ---------------------------------------------------------------------------------------

static tv_status add_numcodec(json_object *codec, tvi_zarr_layout *layout)
{
    const char *id = tvi_json_string(codec, "id");
    return id ? tvi_coders_add(&layout->levels->coders, id, codec, tv_dtype_size(layout->dtype))
              : refuse_value(TV_ERR_FORMAT, "the codec", codec);
}

static tv_status parse_version_2(json_object *document, tvi_zarr_layout *layout)
{
    const char *type = tvi_json_string(document, "dtype"),
               *order = tvi_json_string(document, "order");
    if (!type || (!(layout->dtype = type_named(type)) &&
                  tvi_npy_parse_type("", type, &layout->dtype, &layout->byte_order) != TV_OK))
        return refuse_value(TV_ERR_UNSUPPORTED, "the data type",
                            json_object_object_get(document, "dtype"));
    if (!is(order, "C") && !is(order, "F"))
        return refuse_value(TV_ERR_FORMAT, "the order", json_object_object_get(document, "order"));
    TV_TRY(parse_chunk_shape(document, "chunks", layout, &layout->levels->shape));
    set_order(layout->levels, is(order, "F"));
    TV_TRY(parse_separator(document, "dimension_separator", layout));
    json_object *filters = json_object_object_get(document, "filters");
    if (filters && !json_object_is_type(filters, json_type_array))
        return refuse_value(TV_ERR_FORMAT, "the list of filters", filters);
    for (size_t i = 0; filters && i < json_object_array_length(filters); i++)
        TV_TRY(add_numcodec(json_object_array_get_idx(filters, i), layout));
    json_object *compressor = json_object_object_get(document, "compressor");
    return compressor ? add_numcodec(compressor, layout) : TV_OK;
}

// Version 3 ---------------------------------------------------------------------------------------

static tv_status parse_transpose(json_object *configuration, tvi_zarr_level *level)
{
    tv_extents order, before = level->order;
    TV_TRY(tvi_json_extents(configuration, "order", 0, &order));
    uint64_t seen = 0;
    for (int i = 0; i < order.rank && i < before.rank && order.v[i] < before.rank; i++) {
        seen |= UINT64_C(1) << order.v[i];
        level->order.v[i] = before.v[order.v[i]];
    }
    return order.rank == before.rank && seen + 1 == UINT64_C(1) << before.rank
               ? TV_OK
               : refuse_value(TV_ERR_FORMAT, "the transposition", configuration);
}

static tv_status parse_endian(json_object *codec, size_t item, tv_byte_order *order)
{
    const char *endian = tvi_json_string(configuration_of(codec), "endian");
    *order = is(endian, "big") ? TV_BIG_ENDIAN : TV_LITTLE_ENDIAN;
    return item == 1 || is(endian, "big") || is(endian, "little")
               ? TV_OK
               : refuse_value(TV_ERR_FORMAT, "the codec", codec);
}

static tv_status parse_index(json_object *configuration, tvi_zarr_level *shard)
{
    json_object *list = tvi_json_get(configuration, "index_codecs", json_type_array);
    const char *location = tvi_json_string(configuration, "index_location");
    shard->index_first = is(location, "start");
    if (!list || (location && !shard->index_first && !is(location, "end")))
        return refuse_value(TV_ERR_FORMAT, "the sharding", configuration);
    bool known = is(name_of(json_object_array_get_idx(list, 0)), "bytes");
    for (size_t i = 1; known && i < json_object_array_length(list); i++)
        if ((known = is(name_of(json_object_array_get_idx(list, i)), "crc32c")))
            TV_TRY(tvi_coders_add(&shard->index_coders, "crc32c", NULL, 8));
    return known ? parse_endian(json_object_array_get_idx(list, 0), 8, &shard->index_order)
                 : refuse_value(TV_ERR_UNSUPPORTED, "a shard index with the codecs", list);
}

static tv_status parse_codecs(json_object *holder, tvi_zarr_layout *layout);

static tv_status parse_sharding(json_object *configuration, tvi_zarr_layout *layout)
{
    if (layout->depth + 1 == TVI_ZARR_LEVELS)
        return TVI_REFUSE(TV_ERR_LIMIT, "shards are nested more than %d deep", layout->depth);
    tvi_zarr_level *shard = &layout->levels[layout->depth++], *inner = shard + 1;
    tv_extents stored;
    TV_TRY(parse_chunk_shape(configuration, "chunk_shape", layout, &stored));
    inner->order = shard->order;
    inner->shape.rank = stored.rank;
    shard->parts = 1;
    for (int i = 0; i < stored.rank; i++) {
        int64_t size = shard->shape.v[shard->order.v[i]];
        inner->shape.v[shard->order.v[i]] = stored.v[i];
        if (size % stored.v[i] != 0)
            return TVI_REFUSE(TV_ERR_FORMAT, "chunks of %s do not divide shards of %s",
                              tvi_shape_of(&stored).chars, tvi_shape_of(&shard->shape).chars);
        if (ckd_mul(&shard->parts, shard->parts, size / stored.v[i]) ||
            shard->parts > MOST_CHUNKS_IN_SHARD)
            return TVI_REFUSE(TV_ERR_LIMIT, "a shard has more chunks than the limit of %" PRId64,
                              MOST_CHUNKS_IN_SHARD);
    }
    TV_TRY(parse_index(configuration, shard));
    return parse_codecs(configuration, layout);
}

static tv_status parse_codecs(json_object *holder, tvi_zarr_layout *layout)
{
    tvi_zarr_level *level = &layout->levels[layout->depth];
    json_object *list = tvi_json_get(holder, "codecs", json_type_array);
    size_t item = tv_dtype_size(layout->dtype);
    bool is_bytes = false;
    for (size_t i = 0; list && i < json_object_array_length(list); i++) {
        json_object *codec = json_object_array_get_idx(list, i),
                    *configuration = configuration_of(codec);
        const char *name = name_of(codec);
        bool transposes = is(name, "transpose"), shards = is(name, "sharding_indexed");
        bool serialises = shards || is(name, "bytes") || is(name, "endian");
        if (name && !transposes && !serialises)
            TV_TRY(tvi_coders_add(&level->coders, name, configuration, item));
        if (!name || is_bytes == (transposes || serialises))
            return refuse_value(TV_ERR_FORMAT, "the order of the codecs", list);
        if (transposes)
            TV_TRY(parse_transpose(configuration, level));
        if (serialises)
            TV_TRY(shards ? parse_sharding(configuration, layout)
                          : parse_endian(codec, item, &layout->byte_order));
        is_bytes |= serialises;
    }
    return is_bytes ? TV_OK : refuse_value(TV_ERR_FORMAT, "the list of codecs", list);
}

static tv_status check_fields(json_object *document)
{
    static const char *const KNOWN[] = {
        "zarr_format", "node_type", "shape",      "data_type",          "chunk_grid",
        "fill_value",  "codecs",    "attributes", "chunk_key_encoding", "dimension_names"};
    TVI_JSON_EACH (field, document) {
        json_object *must = tvi_json_get(field.val, "must_understand", json_type_boolean);
        bool harmless = (must && !json_object_get_boolean(must)) ||
                        (is(field.key, "storage_transformers") &&
                         (!field.val || is(json_object_to_json_string_ext(field.val, 0), "[]")));
        for (size_t i = 0; i < TVI_LENGTH(KNOWN); i++)
            harmless |= is(field.key, KNOWN[i]);
        if (!harmless)
            return refuse_value(TV_ERR_UNSUPPORTED, field.key, field.val);
    }
    return TV_OK;
}

static tv_status parse_version_3(json_object *document, tvi_zarr_layout *layout)
{
    json_object *type = json_object_object_get(document, "data_type");
    json_object *grid = json_object_object_get(document, "chunk_grid");
    json_object *keys = json_object_object_get(document, "chunk_key_encoding");
    TV_TRY(check_fields(document));
    if (!(layout->dtype = type_named(name_of(type))))
        return refuse_value(TV_ERR_UNSUPPORTED, "the data type", type);
    if (!is(name_of(grid), "regular"))
        return refuse_value(TV_ERR_UNSUPPORTED, "the chunk grid", grid);
    layout->key_starts_with_c = is(name_of(keys), "default");
    if (!layout->key_starts_with_c && !is(name_of(keys), "v2"))
        return refuse_value(TV_ERR_UNSUPPORTED, "the chunk key encoding", keys);
    layout->separator = layout->key_starts_with_c ? '/' : '.';
    TV_TRY(parse_separator(configuration_of(keys), "separator", layout));
    TV_TRY(
        parse_chunk_shape(configuration_of(grid), "chunk_shape", layout, &layout->levels->shape));
    set_order(layout->levels, false);
    return parse_codecs(document, layout);
}

tv_status tvi_zarr_parse(json_object *document, int version, tvi_zarr_layout *layout)
{
    memset(layout, 0, sizeof *layout);
    TV_TRY(tvi_json_extents(document, "shape", 0, &layout->shape));
    TV_TRY(version == 2 ? parse_version_2(document, layout) : parse_version_3(document, layout));
    TV_TRY(parse_fill(json_object_object_get(document, "fill_value"), layout));
    const tv_extents *chunk = &layout->levels[layout->depth].shape;
    int64_t bytes = tvi_tensor_bytes(layout->dtype, chunk);
    if (bytes < 0 || bytes > LARGEST_CHUNK ||
        tvi_tensor_bytes(layout->dtype, &layout->levels->shape) < 0)
        return TVI_REFUSE(TV_ERR_LIMIT,
                          "a chunk of %s takes more than the limit of %" PRId64 " bytes",
                          tvi_shape_of(chunk).chars, LARGEST_CHUNK);
    layout->chunk_bytes = (size_t)bytes;
    return TV_OK;
}
