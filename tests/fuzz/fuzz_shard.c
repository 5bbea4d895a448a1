// The input is a byte of flags, a byte that picks an element, and the only shard of a 4 by 4 array
// of uint8 in chunks of 2 by 2. Where the flags leave the index plain, it is read here as well.
#include "fuzz.h"
#include "memory_store.h"

enum {
    INDEX_FIRST = 1,
    BIG_ENDIAN_INDEX = 2,
    CHECKSUM = 4,
    COMPRESSED = 8,
    NESTED = 16,
    WRAPPED = 32
};

enum {
    FILL = 7,
    INDEX_BYTES = 4 * 16
};

#define BYTES "{\"name\":\"bytes\"}"
#define ZSTD ",{\"name\":\"zstd\",\"configuration\":{\"level\":1,\"checksum\":false}}"
#define SHARDING(shape, codecs, endian, checksum, location)                                        \
    "{\"name\":\"sharding_indexed\",\"configuration\":{\"chunk_shape\":" shape                     \
    ",\"codecs\":[" codecs "],\"index_codecs\":[{\"name\":\"bytes\",\"configuration\":"            \
    "{\"endian\":\"" endian "\"}}" checksum "],\"index_location\":\"" location "\"}}"

static void put_metadata(unsigned flags)
{
    char text[1024];
    int length = snprintf(
        text, sizeof text,
        "{\"zarr_format\":3,\"node_type\":\"array\",\"shape\":[4,4],\"data_type\":\"uint8\","
        "\"chunk_grid\":{\"name\":\"regular\",\"configuration\":{\"chunk_shape\":[4,4]}},"
        "\"chunk_key_encoding\":{\"name\":\"default\"},\"fill_value\":%d,"
        "\"codecs\":[" SHARDING("[2,2]", "%s", "%s", "%s", "%s") "%s]}",
        FILL,
        flags & NESTED       ? SHARDING("[1,2]", BYTES, "little", "", "end")
        : flags & COMPRESSED ? BYTES ZSTD
                             : BYTES,
        flags & BIG_ENDIAN_INDEX ? "big" : "little",
        flags & CHECKSUM ? ",{\"name\":\"crc32c\"}" : "", flags & INDEX_FIRST ? "start" : "end",
        flags & WRAPPED ? ZSTD : "");
    memory_store_put("zarr.json", text, (size_t)length);
}

/// The element by the specification, or -1 if the shard is damaged there.
static int expected_element(unsigned flags, const uint8_t *shard, size_t size, int element)
{
    if (size < INDEX_BYTES)
        return -1;
    int row = element / 4, column = element % 4;
    uint64_t entry[2];
    memcpy(entry,
           shard + (flags & INDEX_FIRST ? 0 : size - INDEX_BYTES) + 16 * (row / 2 * 2 + column / 2),
           sizeof entry);
    for (int i = 0; flags & BIG_ENDIAN_INDEX && i < 2; i++)
        entry[i] = __builtin_bswap64(entry[i]);
    if (entry[0] == UINT64_MAX && entry[1] == UINT64_MAX)
        return FILL;
    if (entry[1] != 4 || entry[0] > size - 4)
        return -1;
    return shard[entry[0] + (size_t)(row % 2 * 2 + column % 2)];
}

static int read_element(tv_view *array, int element)
{
    uint8_t value;
    return WORKS(TV_GET(array, TV_EXTENTS(element / 4, element % 4), &value) == TV_OK) ? value : -1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    unsigned flags = data[0] % (2 * WRAPPED);
    int chosen = data[1] % 16, before[16];
    bool writable = flags < NESTED;
    tv_set_threads(1);
    put_metadata(flags);
    memory_store_put("c/0/0", data + 2, size - 2);
    tv_view *array =
        tv_open("store", &(tv_open_options){.store = &MEMORY_STORE, .writable = writable});
    REQUIRE(array);
    check_reads_agree(array);
    for (int i = 0; i < 16; i++) {
        before[i] = read_element(array, i);
        REQUIRE(flags >= CHECKSUM || before[i] == expected_element(flags, data + 2, size - 2, i));
    }
    if (writable && WORKS(TV_SET(array, TV_EXTENTS(chosen / 4, chosen % 4), data[1]) == TV_OK))
        before[chosen] = data[1];
    for (int i = 0; writable && i < 16; i++)
        REQUIRE(read_element(array, i) == before[i]);
    tv_release(array);
    memory_store_clear();
    return 0;
}
