// One safetensors file: a length, a JSON header, and the tensors with no gap between them.
#include "io/json.h"
#include "io/raw.h"

#include <stdckdint.h>
#include <stdio.h>

#define METADATA "__metadata__"

/// With a tensor's name after it, a key of the metadata: that tensor is no other's scales.
#define ALONE "tenview.not_scales:"

/// In the order of the reference writer, which puts the last first, and so aligns them all.
static const struct {
    const char *name;
    tv_dtype dtype;
} TYPES[] = {
    {"BOOL", TV_BOOL},
    {"F4", TV_F4_E2M1FN},
    {"U8", TV_U8},
    {"I8", TV_I8},
    {"F8_E5M2", TV_F8_E5M2},
    {"F8_E4M3", TV_F8_E4M3FN},
    {"F8_E8M0", TV_F8_E8M0FNU},
    {"F8_E4M3FNUZ", TV_F8_E4M3FNUZ},
    {"F8_E5M2FNUZ", TV_F8_E5M2FNUZ},
    {"I16", TV_I16},
    {"U16", TV_U16},
    {"F16", TV_F16},
    {"BF16", TV_BF16},
    {"I32", TV_I32},
    {"U32", TV_U32},
    {"F32", TV_F32},
    {"C64", TV_C64},
    {"F64", TV_F64},
    {"I64", TV_I64},
    {"U64", TV_U64},
};

/// The file's state is one of these for each member.
typedef struct slot {
    tv_raw_layout layout; ///< with no type if tenview lacks it
    int64_t end;
    const char *name; ///< while the header is read
    char type[16];
    bool stands_alone;
} slot;

static bool is_own_key(const char *key)
{
    return strncmp(key, ALONE, strlen(ALONE)) == 0;
}

// Reading -----------------------------------------------------------------------------------------

static tv_status parse_slot(json_object *fields, slot *s)
{
    const char *type = tvi_json_string(fields, "dtype");
    tv_extents range;
    if (!type)
        return TVI_REFUSE(TV_ERR_FORMAT, "it has no 'dtype'");
    TV_TRY(tvi_json_extents(fields, "shape", 0, &s->layout.shape));
    TV_TRY(tvi_json_extents(fields, "data_offsets", 0, &range));
    if (range.rank != 2 || range.v[0] > range.v[1])
        return TVI_REFUSE(TV_ERR_FORMAT, "its 'data_offsets' %s are no range",
                          tvi_shape_of(&range).chars);
    s->layout.offset = range.v[0];
    s->end = range.v[1];
    snprintf(s->type, sizeof s->type, "%s", type);
    for (size_t i = 0; i < TVI_LENGTH(TYPES); i++)
        s->layout.dtype = strcmp(type, TYPES[i].name) == 0 ? TYPES[i].dtype : s->layout.dtype;
    if (!s->layout.dtype)
        return TV_OK;
    int64_t bytes = tvi_tensor_bytes(s->layout.dtype, &s->layout.shape);
    TVI_NEED(bytes >= 0);
    if (8 * bytes != tv_extents_count(&s->layout.shape) * tv_dtype_bits(s->layout.dtype) ||
        bytes != s->end - s->layout.offset)
        return TVI_REFUSE(TV_ERR_FORMAT, "%s %s does not take the %" PRId64 " bytes of its offsets",
                          type, tvi_shape_of(&s->layout.shape).chars, s->end - s->layout.offset);
    return TV_OK;
}

static int compare_slots(const void *first, const void *second)
{
    const slot *a = first, *b = second;
    if (a->layout.offset != b->layout.offset)
        return a->layout.offset < b->layout.offset ? -1 : 1;
    return a->end != b->end ? (a->end < b->end ? -1 : 1) : strcmp(a->name, b->name);
}

static tv_status add_slots(tv_file *file, slot *slots, size_t count, int64_t start)
{
    qsort(slots, count, sizeof *slots, compare_slots);
    int64_t end = 0;
    for (slot *s = slots; s < slots + count; end = s++->end) {
        if (s->layout.offset != end)
            return TVI_REFUSE(TV_ERR_FORMAT,
                              "'%s' starts at byte %" PRId64 " of the data, but what is before it "
                              "ends at %" PRId64,
                              s->name, s->layout.offset, end);
        s->layout.offset += tvi_min(start, INT64_MAX - s->end);
        TV_TRY(tvi_add_member(file, tvi_print("%s", s->name), NULL, false));
    }
    if (end != file->size - start)
        return TVI_REFUSE(TV_ERR_FORMAT,
                          "%sheader promises %" PRId64 " bytes of data, file has %" PRId64,
                          end > file->size - start ? "truncated: " : "", end, file->size - start);
    return TV_OK;
}

static tv_status find_if_alone(json_object *metadata, slot *s)
{
    TVI_OWN char *key = tvi_print(ALONE "%s", s->name);
    TVI_NEED(key);
    s->stands_alone = tvi_json_string(metadata, key) != NULL;
    return TV_OK;
}

static tv_status take_attributes(tv_file *file, json_object *metadata)
{
    TVI_JSON *attributes = tvi_json_object();
    TVI_NEED(attributes);
    TVI_JSON_EACH (entry, metadata)
        if (!is_own_key(entry.key))
            TV_TRY(tvi_json_share(attributes, entry.key, entry.val));
    return tvi_json_copy_text(attributes, &file->attributes);
}

static tv_status parse_header(tv_file *file, json_object *header, int64_t start)
{
    json_object *metadata = tvi_json_get(header, METADATA, json_type_object);
    if (metadata)
        TV_TRY(take_attributes(file, metadata));
    slot *slots = NULL;
    size_t count = 0;
    TVI_JSON_EACH (entry, header) {
        if (strcmp(entry.key, METADATA) == 0)
            continue;
        TV_TRY(tvi_make_room(&file->state, count, sizeof *slots));
        slots = file->state;
        slots[count] = (slot){.name = entry.key};
        TV_TRY(find_if_alone(metadata, &slots[count]));
        if (parse_slot(entry.val, &slots[count++]) != TV_OK)
            return tv_fail(tv_last_status(), "tensor '%s': %s", entry.key, tv_last_error());
    }
    return add_slots(file, slots ? slots : &(slot){}, count, start);
}

static tv_status read_header(tv_file *file)
{
    uint64_t length = 0;
    TV_TRY(tvi_file_read(&file->file, &length, (size_t)tvi_min(file->size, 8), 0));
    if (memcmp(&length, "version ", sizeof length) == 0)
        return TVI_REFUSE(TV_ERR_FORMAT, "is a Git LFS pointer, with no data; run 'git lfs pull'");
    if (file->size < 8 || length > (uint64_t)file->size - 8)
        return TVI_REFUSE(TV_ERR_FORMAT,
                          "truncated: its header should take %" PRIu64 " bytes, file has %" PRId64,
                          length, file->size);
    if (length > TVI_LARGEST_JSON)
        return TVI_REFUSE(TV_ERR_LIMIT, "its header takes %" PRIu64 " bytes; the limit is %d",
                          length, TVI_LARGEST_JSON);
    TVI_OWN char *text = tvi_bytes(length);
    TVI_NEED(text);
    TV_TRY(tvi_file_read(&file->file, text, length, 8));
    TVI_JSON *header = tvi_json_parse(text, length, "its header");
    TVI_NEED(header);
    return parse_header(file, header, 8 + (int64_t)length);
}

static tv_status open_file(tv_file *file)
{
    return tvi_blame(file->path, read_header(file));
}

static tv_view *view_member(tv_file *file, const char *name, size_t member)
{
    const slot *s = (const slot *)file->state + member;
    if (!s->layout.dtype)
        return TVI_REFUSE_NULL(TV_ERR_UNSUPPORTED,
                               "%s:%s: has type %s, which tenview does not have", file->path, name,
                               s->type);
    return tvi_raw_view(file, name, &file->file, &s->layout, NULL, NULL);
}

static bool stands_alone(const tv_file *file, size_t member)
{
    return ((const slot *)file->state)[member].stands_alone;
}

static void close_file(tv_file *file)
{
    free(file->state);
}

// Writing -----------------------------------------------------------------------------------------

static int rank_of(const tv_entry *entry)
{
    int rank = TVI_LENGTH(TYPES) - 1;
    while (rank >= 0 && TYPES[rank].dtype != tv_dtype_of(entry->view))
        rank--;
    return rank;
}

static int compare_entries(const void *a, const void *b)
{
    int by_type = rank_of(b) - rank_of(a);
    return by_type ? by_type : strcmp(((const tv_entry *)a)->name, ((const tv_entry *)b)->name);
}

/// The format takes only strings, so any other value goes in as its JSON text.
static tv_status describe_metadata(json_object *header, const char *text)
{
    TVI_JSON *attributes = tvi_json_attributes(text);
    TVI_NEED(attributes);
    json_object *metadata = tvi_json_put_object(header, METADATA);
    TVI_NEED(metadata);
    TVI_JSON_EACH (entry, attributes) {
        if (is_own_key(entry.key))
            continue;
        TVI_OWN char *printed = tvi_json_print(entry.val, JSON_C_TO_STRING_SPACED, &(size_t){});
        TVI_NEED(printed);
        TV_TRY(tvi_json_put(metadata, entry.key,
                            json_object_is_type(entry.val, json_type_string)
                                ? json_object_get(entry.val)
                                : json_object_new_string(printed)));
    }
    return TV_OK;
}

static tv_status note_alone(json_object *header, const char *name)
{
    TVI_OWN char *key = tvi_print(ALONE "%s", name);
    TVI_NEED(key);
    json_object *metadata = tvi_json_get(header, METADATA, json_type_object);
    return tvi_json_put_string(metadata ? metadata : tvi_json_put_object(header, METADATA), key,
                               "true");
}

static tv_status describe_tensor(json_object *header, const tv_entry *entry, int64_t *offset)
{
    tv_dtype dtype = tv_dtype_of(entry->view);
    tv_extents shape = tv_shape(entry->view);
    if (rank_of(entry) < 0)
        return TVI_REFUSE(TV_ERR_TYPE, "'%s' is %s, for which safetensors has no type", entry->name,
                          tv_dtype_name(dtype));
    if (tv_count(entry->view) * tv_dtype_bits(dtype) % 8 != 0)
        return TVI_REFUSE(TV_ERR_SHAPE, "'%s' ends in half a byte, which safetensors forbids",
                          entry->name);
    if (strcmp(entry->name, METADATA) == 0)
        return TVI_REFUSE(TV_ERR_ARGUMENT, "a tensor cannot be named '" METADATA "'");
    int64_t begin = *offset;
    if (ckd_add(offset, begin, tvi_tensor_bytes(dtype, &shape)))
        return TVI_REFUSE(TV_ERR_LIMIT, "the size of the file overflows");
    json_object *fields = tvi_json_put_object(header, entry->name);
    TV_TRY(tvi_json_put_string(fields, "dtype", TYPES[rank_of(entry)].name));
    TV_TRY(tvi_json_put(fields, "shape", tvi_json_list(&shape)));
    TV_TRY(tvi_json_put(fields, "data_offsets", tvi_json_list(TV_EXTENTS(begin, *offset))));
    return TV_OK;
}

static tv_status write_file(const tvi_saving *saving, const tvi_file *file)
{
    TVI_OWN tv_entry *entries = tvi_bytes(saving->count * sizeof *entries);
    TVI_NEED(entries);
    for (size_t i = 0; i < saving->count; i++)
        entries[i] = saving->entries[i];
    qsort(entries, saving->count, sizeof *entries, compare_entries);

    TVI_JSON *header = tvi_json_object();
    TVI_NEED(header);
    if (saving->options->attributes)
        TV_TRY(describe_metadata(header, saving->options->attributes));
    for (size_t i = 0; i < saving->count; i++)
        if (entries[i].scales_of == TVI_STANDS_ALONE)
            TV_TRY(note_alone(header, entries[i].name));
    int64_t offset = 0;
    for (size_t i = 0; i < saving->count; i++)
        TV_TRY(describe_tensor(header, &entries[i], &offset));
    size_t size;
    TVI_OWN char *text = tvi_json_text(header, false, &size);
    TVI_NEED(text);
    uint64_t length = (size + 7) / 8 * 8;
    TV_TRY(tvi_file_write(file, &length, sizeof length, 0));
    TV_TRY(tvi_file_write(file, text, size, 8));
    TV_TRY(tvi_file_write(file, "       ", length - size, 8 + (int64_t)size));
    return tvi_raw_write_all(file, 8 + (int64_t)length, entries, saving->count, TV_LITTLE_ENDIAN,
                             saving->options->copy);
}

const tvi_format TVI_SAFETENSORS = {
    "safetensors",      .named = true,       .updates = true,     .has_attributes = true,
    .open = open_file,  .view = view_member, .close = close_file, .stands_alone = stands_alone,
    .write = write_file};
