// Each codec is a row in a table, and a call to its library in either direction.
#include "io/zarr/codecs.h"

#include <blosc.h>
#include <isa-l/crc.h>
#include <limits.h>
#include <lz4.h>
#include <stdio.h>

/// Fills `out`, whose size is the room in it, and sets that to the bytes used. Returns NULL, or
/// what went wrong.
typedef const char *transform(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                              tvi_bytes_at *out);

struct tvi_codec {
    const char *name;
    transform *encode, *decode;
    int lowest, highest, usual; ///< levels; a filter has none
    const char *level_key;
};

static const char NO_MEMORY[] = "out of memory", TOO_LARGE[] = "it holds more than a chunk",
                  CORRUPT[] = "the data is corrupt or cut short";

// Compressors -------------------------------------------------------------------------------------

static const char *zstd_encode(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                               tvi_bytes_at *out)
{
    if (!work->zstd_out && !(work->zstd_out = ZSTD_createCCtx()))
        return NO_MEMORY;
    ZSTD_CCtx_setParameter(work->zstd_out, ZSTD_c_compressionLevel, c->level);
    ZSTD_CCtx_setParameter(work->zstd_out, ZSTD_c_checksumFlag, c->checksum);
    out->size = ZSTD_compress2(work->zstd_out, out->bytes, out->size, in.bytes, in.size);
    return ZSTD_isError(out->size) ? ZSTD_getErrorName(out->size) : NULL;
}

static const char *zstd_decode(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                               tvi_bytes_at *out)
{
    (void)c;
    if (!work->zstd_in && !(work->zstd_in = ZSTD_createDCtx()))
        return NO_MEMORY;
    out->size = ZSTD_decompressDCtx(work->zstd_in, out->bytes, out->size, in.bytes, in.size);
    return ZSTD_isError(out->size) ? ZSTD_getErrorName(out->size) : NULL;
}

static bool is_gzip(const tvi_coder *c)
{
    return c->codec->name[0] == 'g';
}

static const char *deflate_encode(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                                  tvi_bytes_at *out)
{
    if (!work->deflater || work->deflater_level != c->level) {
        libdeflate_free_compressor(work->deflater);
        if (!(work->deflater = libdeflate_alloc_compressor(work->deflater_level = c->level)))
            return NO_MEMORY;
    }
    out->size = (is_gzip(c) ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
        work->deflater, in.bytes, in.size, out->bytes, out->size);
    return out->size > 0 ? NULL : TOO_LARGE;
}

static const char *deflate_decode(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                                  tvi_bytes_at *out)
{
    if (!work->inflater && !(work->inflater = libdeflate_alloc_decompressor()))
        return NO_MEMORY;
    enum libdeflate_result result =
        (is_gzip(c) ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
            work->inflater, in.bytes, in.size, out->bytes, out->size, &out->size);
    return result == LIBDEFLATE_SUCCESS              ? NULL
           : result == LIBDEFLATE_INSUFFICIENT_SPACE ? TOO_LARGE
                                                     : CORRUPT;
}

static const char *blosc_encode(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                                tvi_bytes_at *out)
{
    (void)work;
    int size = blosc_compress_ctx(c->level, c->shuffle, c->item, in.size, in.bytes, out->bytes,
                                  in.size + BLOSC_MAX_OVERHEAD, c->inner, c->block, 1);
    out->size = (size_t)size;
    return size > 0 ? NULL : "the library has failed";
}

static const char *blosc_decode(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                                tvi_bytes_at *out)
{
    (void)c, (void)work;
    size_t size;
    if (blosc_cbuffer_validate(in.bytes, in.size, &size) != 0)
        return CORRUPT;
    if (size > out->size)
        return TOO_LARGE;
    out->size = size;
    return blosc_decompress_ctx(in.bytes, out->bytes, size, 1) == (int)size ? NULL : CORRUPT;
}

// numcodecs puts the size before a bare LZ4 block.

static const char *lz4_encode(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                              tvi_bytes_at *out)
{
    (void)work;
    int size = (int)in.size;
    memcpy(out->bytes, &size, 4);
    size = LZ4_compress_fast((char *)in.bytes, (char *)out->bytes + 4, size,
                             LZ4_compressBound(size), c->level);
    out->size = 4 + (size_t)size;
    return size > 0 ? NULL : TOO_LARGE;
}

static const char *lz4_decode(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                              tvi_bytes_at *out)
{
    (void)c, (void)work;
    int size = in.size < 4 ? -1
                           : LZ4_decompress_safe((char *)in.bytes + 4, (char *)out->bytes,
                                                 (int)tvi_min_size(in.size - 4, INT_MAX),
                                                 (int)tvi_min_size(out->size, INT_MAX));
    out->size = (size_t)size;
    return size >= 0 && memcmp(in.bytes, &size, 4) == 0 ? NULL : CORRUPT;
}

// Checksums and filters ---------------------------------------------------------------------------

static uint32_t crc32c(uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t done = 0; done < size; done += INT_MAX)
        crc = crc32_iscsi(bytes + done, (int)tvi_min_size(size - done, INT_MAX), crc);
    return ~crc;
}

static const char *crc_encode(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                              tvi_bytes_at *out)
{
    (void)c, (void)work;
    memcpy(mempcpy(out->bytes, in.bytes, in.size), &(uint32_t){crc32c(in.bytes, in.size)}, 4);
    out->size = in.size + 4;
    return NULL;
}

static const char *crc_decode(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                              tvi_bytes_at *out)
{
    (void)c, (void)work;
    *out = (tvi_bytes_at){in.bytes, in.size - 4};
    return in.size >= 4 &&
                   memcmp(in.bytes + out->size, &(uint32_t){crc32c(in.bytes, out->size)}, 4) == 0
               ? NULL
               : "the checksum is wrong";
}

static const char *transpose_bytes(const tvi_coder *c, tvi_bytes_at in, tvi_bytes_at *out,
                                   bool split)
{
    if (in.size > out->size || in.size % c->item != 0)
        return CORRUPT;
    int64_t item = (int64_t)c->item, count = (int64_t)in.size / item;
    TV_AUTO tv_view *planes = tv_wrap(
        in.bytes, in.size, TV_U8, split ? TV_EXTENTS(count, item) : TV_EXTENTS(item, count), NULL);
    TV_AUTO tv_view *turned = tv_permute(planes, TV_EXTENTS(1, 0));
    return tv_read(turned, NULL, out->bytes, out->size = in.size) == TV_OK ? NULL : NO_MEMORY;
}

static const char *shuffle_encode(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                                  tvi_bytes_at *out)
{
    (void)work;
    return transpose_bytes(c, in, out, true);
}

static const char *shuffle_decode(const tvi_coder *c, tvi_workspace *work, tvi_bytes_at in,
                                  tvi_bytes_at *out)
{
    (void)work;
    return transpose_bytes(c, in, out, false);
}

static const tvi_codec CODECS[] = {
    {"zstd", zstd_encode, zstd_decode, -131072, 22, 3, "level"},
    {"gzip", deflate_encode, deflate_decode, 0, 9, 5, "level"},
    {"zlib", deflate_encode, deflate_decode, 0, 9, 5, "level"},
    {"blosc", blosc_encode, blosc_decode, 0, 9, 5, "clevel"},
    {"lz4", lz4_encode, lz4_decode, 1, 65537, 1, "acceleration"},
    {"crc32c", crc_encode, crc_decode, 0, 0, 0, NULL},
    {"shuffle", shuffle_encode, shuffle_decode, 0, 0, 0, NULL},
};

// Metadata ----------------------------------------------------------------------------------------

static const char *const SHUFFLES[] = {"noshuffle", "shuffle", "bitshuffle"};

static const tvi_codec *find_codec(const char *name)
{
    for (size_t i = 0; i < TVI_LENGTH(CODECS); i++)
        if (strcmp(name, CODECS[i].name) == 0)
            return &CODECS[i];
    return NULL;
}

static int integer_or(json_object *configuration, const char *key, int otherwise)
{
    json_object *value = tvi_json_get(configuration, key, json_type_int);
    return value ? json_object_get_int(value) : otherwise;
}

static void configure_blosc(tvi_coder *c, json_object *configuration)
{
    const char *inner = tvi_json_string(configuration, "cname"),
               *word = tvi_json_string(configuration, "shuffle");
    // Each chunk says how it was made, so any compressor that the library has will do for writing.
    snprintf(c->inner, sizeof c->inner, "%s",
             inner && blosc_compname_to_compcode(inner) >= 0 ? inner : "lz4");
    c->block = (size_t)tvi_max(integer_or(configuration, "blocksize", 0), 0);
    c->shuffle = integer_or(configuration, "shuffle", -1);
    for (int i = 0; word && i < (int)TVI_LENGTH(SHUFFLES); i++)
        c->shuffle = strcmp(word, SHUFFLES[i]) == 0 ? i : c->shuffle;
    if (c->shuffle < 0 || c->shuffle > BLOSC_BITSHUFFLE)
        c->shuffle = c->item == 1 ? BLOSC_BITSHUFFLE : BLOSC_SHUFFLE;
}

tv_status tvi_coders_add(tvi_coders *coders, const char *name, json_object *configuration,
                         size_t item)
{
    const tvi_codec *codec = find_codec(name + (strncmp(name, "numcodecs.", 10) == 0 ? 10 : 0));
    const char *location = tvi_json_string(configuration, "location");
    if (!codec || (location && strcmp(location, "end") != 0))
        return TVI_REFUSE(TV_ERR_UNSUPPORTED, "the codec '%.100s'%s is not supported", name,
                          codec ? " with its checksum at the start" : "");
    if (coders->count == TVI_LENGTH(coders->each))
        return TVI_REFUSE(TV_ERR_LIMIT, "it has more than %d codecs in a row", coders->count);
    tvi_coder *c = &coders->each[coders->count++];
    int level = codec->level_key ? integer_or(configuration, codec->level_key, codec->usual) : 0;
    int stated = codec->encode == shuffle_encode ? integer_or(configuration, "elementsize", 4)
                                                 : integer_or(configuration, "typesize", (int)item);
    *c = (tvi_coder){codec, level < codec->lowest || level > codec->highest ? codec->usual : level,
                     json_object_get_boolean(json_object_object_get(configuration, "checksum")),
                     .item = (size_t)tvi_max(stated, 1)};
    if (codec->encode == blosc_encode)
        configure_blosc(c, configuration);
    return TV_OK;
}

static tv_status describe_blosc(json_object *configuration, const char *inner, int version,
                                size_t item)
{
    int shuffle = item > 1 ? BLOSC_SHUFFLE : BLOSC_BITSHUFFLE;
    TV_TRY(tvi_json_put_string(configuration, "cname", inner));
    if (version == 3) {
        TV_TRY(tvi_json_put_string(configuration, "shuffle", SHUFFLES[shuffle]));
        TV_TRY(tvi_json_put_integer(configuration, "typesize", (int64_t)item));
    } else {
        TV_TRY(tvi_json_put_integer(configuration, "shuffle", shuffle));
    }
    return tvi_json_put_integer(configuration, "blocksize", 0);
}

tv_status tvi_configure_codec(const char *choice, int version, size_t item, const char **name,
                              json_object *configuration)
{
    char given[TVI_CODEC_NAME_SIZE];
    int level = INT_MIN;
    TV_TRY(tvi_split_codec(choice, given, &level));
    *name = NULL;
    if (strcmp(given, "none") == 0)
        return TV_OK;
    const char *inner = strcmp(given, "blosc") == 0        ? "lz4"
                        : strncmp(given, "blosc-", 6) == 0 ? given + 6
                                                           : NULL;
    const tvi_codec *codec = find_codec(inner                           ? "blosc"
                                        : strcmp(given, "deflate") == 0 ? "gzip"
                                                                        : given);
    if (!codec || !codec->level_key || (inner && blosc_compname_to_compcode(inner) < 0))
        return TVI_REFUSE(
            TV_ERR_UNSUPPORTED,
            "unknown codec '%.100s': expected none, zstd, gzip, zlib, lz4, blosc-lz4 or blosc-zstd",
            choice);
    level = level == INT_MIN ? codec->usual : level;
    if (level < codec->lowest || level > codec->highest)
        return TVI_REFUSE(TV_ERR_ARGUMENT, "the levels of %s go from %d to %d, not to %d",
                          codec->name, codec->lowest, codec->highest, level);
    TV_TRY(tvi_json_put_integer(configuration, codec->level_key, level));
    if (inner)
        TV_TRY(describe_blosc(configuration, inner, version, item));
    if (version == 3 && codec->encode == zstd_encode)
        TV_TRY(tvi_json_put(configuration, "checksum", json_object_new_boolean(false)));
    *name = version == 2                  ? codec->name
            : codec->encode == lz4_encode ? "numcodecs.lz4"
            : strcmp(given, "zlib") == 0  ? "numcodecs.zlib"
                                          : codec->name;
    return TV_OK;
}

void tvi_coders_describe(const tvi_coders *coders, char *text, size_t size, bool *checksum)
{
    for (const tvi_coder *c = coders->each; c < coders->each + coders->count; c++) {
        *checksum |= c->codec->encode == crc_encode;
        if (c->codec->level_key)
            snprintf(text, size, "%s%s%s:%d", c->codec->name, *c->inner ? "-" : "", c->inner,
                     c->level);
    }
}

// Running -----------------------------------------------------------------------------------------

/// No sane compressor makes its input an eighth larger.
static size_t bound(const tvi_coder *coders, int count, size_t size)
{
    for (const tvi_coder *c = coders; c < coders + count; c++)
        size += c->codec->level_key ? size / 8 + 4096 : c->codec->encode == crc_encode ? 4 : 0;
    return size;
}

size_t tvi_coders_bound(const tvi_coders *coders, size_t size)
{
    return bound(coders->each, coders->count, size);
}

static tv_status run(const tvi_coder *c, bool encode, tvi_workspace *work, tvi_bytes_at *data,
                     size_t room)
{
    tvi_bytes_at out = {tvi_workspace_buffer(work, data->bytes, room), room};
    TVI_NEED(out.bytes);
    const char *problem = (encode ? c->codec->encode : c->codec->decode)(c, work, *data, &out);
    if (problem)
        return TVI_REFUSE(problem == NO_MEMORY ? TV_ERR_MEMORY : TV_ERR_FORMAT, "%s: %s",
                          c->codec->name, problem);
    *data = out;
    return TV_OK;
}

tv_status tvi_encode(const tvi_coders *coders, tvi_workspace *work, tvi_bytes_at *data)
{
    for (const tvi_coder *c = coders->each; c < coders->each + coders->count; c++)
        TV_TRY(run(c, true, work, data, bound(c, 1, data->size)));
    return TV_OK;
}

tv_status tvi_decode(const tvi_coders *coders, tvi_workspace *work, tvi_bytes_at *data, size_t most)
{
    for (int i = coders->count - 1; i >= 0; i--)
        TV_TRY(run(&coders->each[i], false, work, data, bound(coders->each, i, most)));
    return TV_OK;
}

tv_status tvi_decode_range(const tvi_coders *coders, tvi_workspace *work, tvi_bytes_at *data,
                           size_t whole, size_t offset, size_t size)
{
    // Blosc's blocks can be decoded one by one, at the cost of another pass over them.
    size_t stated, unused, block, item = 0;
    int flags;
    if (coders->count == 1 && coders->each->codec->decode == blosc_decode &&
        blosc_cbuffer_validate(data->bytes, data->size, &stated) == 0 && stated == whole) {
        blosc_cbuffer_sizes(data->bytes, &stated, &unused, &block);
        blosc_cbuffer_metainfo(data->bytes, &item, &flags);
    }
    if (item > 0 && block > 0 && offset % item + size % item == 0 &&
        ((offset + size - 1) / block - offset / block + 1) * block < whole) {
        uint8_t *out = tvi_workspace_buffer(work, data->bytes, size);
        TVI_NEED(out);
        if (blosc_getitem(data->bytes, (int)(offset / item), (int)(size / item), out) != (int)size)
            return TVI_REFUSE(TV_ERR_FORMAT, "blosc: %s", CORRUPT);
        *data = (tvi_bytes_at){out, size};
        return TV_OK;
    }
    TV_TRY(tvi_decode(coders, work, data, whole));
    if (data->size != whole)
        return TVI_REFUSE(TV_ERR_FORMAT, "it holds %zu bytes of data, not %zu", data->size, whole);
    *data = (tvi_bytes_at){data->bytes + offset, size};
    return TV_OK;
}
