// The .npy format. Its header is a magic string, a version, a length, and a Python dict literal.
#include "io/npy.h"

#include "io/raw.h"

#include <errno.h>
#include <stdio.h>

enum {
    MAGIC_SIZE = sizeof TVI_NPY_MAGIC - 1,
    LARGEST_HEADER = 1 << 20,
    ALIGNMENT = 64,
    GROWTH_DIGITS = 21, ///< NumPy leaves room for the first size to grow in place
};

static const struct {
    tv_dtype dtype;
    const char *code;
    const char *aliases; ///< NumPy's other names for it on 64-bit Linux, each between spaces
} TYPES[] = {
    {TV_BOOL, "b1", " ? "},
    {TV_I8, "i1", " b byte "},
    {TV_U8, "u1", " B ubyte "},
    {TV_I16, "i2", " h short "},
    {TV_U16, "u2", " H ushort "},
    {TV_I32, "i4", " i intc "},
    {TV_U32, "u4", " I uintc "},
    {TV_I64, "i8", " l q p int long longlong "},
    {TV_U64, "u8", " L Q P uint ulong ulonglong "},
    {TV_F16, "f2", " e half "},
    {TV_F32, "f4", " f single "},
    {TV_F64, "f8", " d float double "},
    {TV_C64, "c8", " F csingle "},
    {TV_C128, "c16", " D complex cdouble "},
};
enum {
    TYPE_COUNT = TVI_LENGTH(TYPES)
};

typedef struct parser {
    const char *at; ///< in a string that ends with a zero
    const char *path;
} parser;

static tv_status malformed(const parser *p, const char *expected)
{
    tv_fail(TV_ERR_FORMAT, "%s: malformed .npy header: expected %s at '%.*s'", p->path, expected,
            (int)strnlen(p->at, 20), p->at);
    return TV_ERR_FORMAT;
}

static bool accept(parser *p, const char *token)
{
    p->at += strspn(p->at, " \t\r\n");
    if (strncmp(p->at, token, strlen(token)) != 0)
        return false;
    p->at += strlen(token);
    return true;
}

static tv_status parse_string(parser *p, char *text, size_t size)
{
    accept(p, "u"); // Python 2
    const char *quote = accept(p, "'") ? "'" : accept(p, "\"") ? "\"" : NULL;
    size_t length = quote ? strcspn(p->at, quote) : 0;
    if (!quote || p->at[length] == '\0' || length >= size)
        return malformed(p, "a short string");
    memcpy(text, p->at, length);
    text[length] = '\0';
    p->at += length + 1;
    return TV_OK;
}

static const char *meaning_of_foreign_type(const char *code)
{
    switch (code[0]) {
    case 'U':
    case 'S': return "strings";
    case 'M':
    case 'm': return "dates or durations";
    case 'V':
        return "opaque bytes (NumPy saves bfloat16 and float8 that way, and loses their type)";
    default: return "values of a type that tenview does not have";
    }
}

tv_status tvi_npy_parse_type(const char *path, const char *descr, tv_dtype *dtype,
                             tv_byte_order *order)
{
    const char *code = descr + (descr[0] != '\0' && strchr("<>=|", descr[0]));
    *order = descr[0] == '>' ? TV_BIG_ENDIAN : TV_LITTLE_ENDIAN;
    char spaced[64];
    snprintf(spaced, sizeof spaced, " %s ", code);
    for (int i = 0; i < TYPE_COUNT; i++) {
        *dtype = TYPES[i].dtype;
        if (strcmp(code, TYPES[i].code) == 0 || strcmp(code, tv_dtype_name(*dtype)) == 0 ||
            strstr(TYPES[i].aliases, spaced))
            return TV_OK;
    }
    if (code[0] == 'O' || strcmp(code, "object") == 0)
        return tv_fail(TV_ERR_UNSUPPORTED, "%s: holds pickled Python objects, not numbers", path);
    return tv_fail(TV_ERR_UNSUPPORTED, "%s: has type '%s': %s", path, descr,
                   meaning_of_foreign_type(code));
}

bool tvi_npy_format_type(tv_dtype dtype, char descr[8])
{
    for (int i = 0; i < TYPE_COUNT; i++)
        if (TYPES[i].dtype == dtype)
            return snprintf(descr, 8, "%c%s", tv_dtype_size(dtype) > 1 ? '<' : '|', TYPES[i].code) >
                   0;
    return false;
}

static tv_status parse_type(parser *p, tv_raw_layout *array)
{
    if (accept(p, "[") || accept(p, "("))
        return tv_fail(TV_ERR_UNSUPPORTED, "%s: holds records with fields, not numbers", p->path);
    char descr[64];
    TV_TRY(parse_string(p, descr, sizeof descr));
    return tvi_npy_parse_type(p->path, descr, &array->dtype, &array->byte_order);
}

static tv_status parse_order(parser *p, tv_raw_layout *array)
{
    array->first_axis_fastest = accept(p, "True");
    return array->first_axis_fastest || accept(p, "False") ? TV_OK : malformed(p, "True or False");
}

static tv_status parse_shape(parser *p, tv_raw_layout *array)
{
    tv_extents *shape = &array->shape;
    if (!accept(p, "("))
        return malformed(p, "a tuple");
    for (shape->rank = 0; !accept(p, ")");) {
        if (*p->at < '0' || *p->at > '9')
            return malformed(p, "a size");
        if (shape->rank == TV_MAX_RANK)
            return tv_fail(TV_ERR_LIMIT, "%s: has more axes than the limit of %d", p->path,
                           TV_MAX_RANK);
        char *end;
        errno = 0;
        shape->v[shape->rank++] = strtoll(p->at, &end, 10);
        if (errno == ERANGE)
            return tv_fail(TV_ERR_LIMIT, "%s: a size in its header overflows", p->path);
        p->at = end + (*end == 'L'); // Python 2
        if (!accept(p, ",") && *p->at != ')')
            return malformed(p, "',' or ')'");
    }
    return TV_OK;
}

static tv_status parse_dict(parser *p, tv_raw_layout *array)
{
    static const struct {
        const char *key;
        tv_status (*parse)(parser *p, tv_raw_layout *array);
    } FIELDS[3] = {{"descr", parse_type}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    bool seen[3] = {false};
    if (!accept(p, "{"))
        return malformed(p, "'{'");
    while (!accept(p, "}")) {
        char key[64];
        TV_TRY(parse_string(p, key, sizeof key));
        int field = 0;
        while (field < 3 && strcmp(key, FIELDS[field].key) != 0)
            field++;
        if (field == 3 || seen[field])
            return tv_fail(TV_ERR_FORMAT, "%s: malformed .npy header: unknown or repeated key '%s'",
                           p->path, key);
        seen[field] = true;
        TV_TRY(accept(p, ":") ? FIELDS[field].parse(p, array) : malformed(p, "':'"));
        if (!accept(p, ",") && *p->at != '}')
            return malformed(p, "',' or '}'");
    }
    for (int field = 0; field < 3; field++)
        if (!seen[field])
            return tv_fail(TV_ERR_FORMAT, "%s: malformed .npy header: '%s' is missing", p->path,
                           FIELDS[field].key);
    return p->at[strspn(p->at, " \t\r\n")] == '\0' ? TV_OK : malformed(p, "its end");
}

/// Sets where the dict starts, and where the data does.
static tv_status read_preamble(const tvi_npy_source *file, int64_t size, int64_t *start,
                               int64_t *end)
{
    uint8_t bytes[MAGIC_SIZE + 6] = {};
    if (size < (int64_t)sizeof bytes)
        return tv_fail(TV_ERR_FORMAT,
                       "%s: truncated: the file ends in its header, after %" PRId64 " bytes",
                       file->path, size);
    TV_TRY(file->read(file->context, 0, bytes, sizeof bytes));
    if (memcmp(bytes, TVI_NPY_MAGIC, MAGIC_SIZE) != 0)
        return tv_fail(TV_ERR_FORMAT, "%s: does not start as an .npy file does", file->path);
    const uint8_t *version = bytes + MAGIC_SIZE;
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        return tv_fail(TV_ERR_UNSUPPORTED, "%s: .npy version %d.%d is unknown", file->path,
                       version[0], version[1]);
    uint32_t length = 0;
    size_t length_size = version[0] == 1 ? 2 : 4;
    memcpy(&length, version + 2, length_size);
    *start = MAGIC_SIZE + 2 + (int64_t)length_size;
    *end = *start + length;
    if (*end > size)
        return tv_fail(TV_ERR_FORMAT,
                       "%s: truncated: its header should take %" PRId64 " bytes, file has %" PRId64,
                       file->path, *end, size);
    if (length > LARGEST_HEADER)
        return tv_fail(TV_ERR_LIMIT, "%s: its header takes %" PRIu32 " bytes; the limit is %d",
                       file->path, length, LARGEST_HEADER);
    return TV_OK;
}

tv_status tvi_npy_read_header(const tvi_npy_source *file, int64_t size, tv_raw_layout *array)
{
    int64_t start = 0;
    TV_TRY(read_preamble(file, size, &start, &array->offset));
    size_t length = (size_t)(array->offset - start);
    TVI_OWN char *text = tvi_zeros(length);
    TVI_NEED(text);
    TV_TRY(file->read(file->context, start, text, length));
    TV_TRY(parse_dict(&(parser){text, file->path}, array));

    int64_t promised = tvi_tensor_bytes(array->dtype, &array->shape);
    if (promised < 0)
        return tv_fail(tv_last_status(), "%s: %s", file->path, tv_last_error());
    if (promised > size - array->offset)
        return tv_fail(TV_ERR_FORMAT,
                       "%s: truncated: header promises %" PRId64
                       " bytes of data, file has %" PRId64,
                       file->path, promised, size - array->offset);
    return TV_OK;
}

tv_status tvi_npy_make_header(const tv_view *view, char header[TVI_NPY_HEADER_ROOM], size_t *size)
{
    char descr[8];
    if (!tvi_npy_format_type(tv_dtype_of(view), descr))
        return TVI_REFUSE(TV_ERR_TYPE,
                          "the .npy format has no type for %s; convert it to float32, "
                          "which holds every such value",
                          tv_dtype_name(tv_dtype_of(view)));
    tv_extents extents = tv_shape(view);
    tvi_shape_text shape = tvi_shape_of(&extents);
    const size_t start = MAGIC_SIZE + 4;
    size_t used = start + (size_t)snprintf(header + start, TVI_NPY_HEADER_ROOM - start,
                                           "{'descr': '%s', 'fortran_order': False, 'shape': %s, }",
                                           descr, shape.chars);
    size_t spare = extents.rank > 0 ? GROWTH_DIGITS - strcspn(shape.chars + 1, ",") : 0;
    *size = ((used + spare + 1) / ALIGNMENT + 1) * ALIGNMENT;
    memset(header + used, ' ', *size - used);
    header[*size - 1] = '\n';
    uint16_t length = (uint16_t)(*size - start);
    memcpy(header, TVI_NPY_MAGIC "\x01", MAGIC_SIZE + 2);
    memcpy(header + MAGIC_SIZE + 2, &length, sizeof length);
    return TV_OK;
}

static tv_status read_file(void *file, int64_t offset, void *buffer, size_t size)
{
    return tvi_file_read(file, buffer, size, offset);
}

static tv_status open_npy(tv_file *file)
{
    return tvi_npy_read_header(&(tvi_npy_source){file->path, read_file, &file->file}, file->size,
                               &file->layout);
}

static tv_status write_npy(const tvi_saving *saving, const tvi_file *file)
{
    char header[TVI_NPY_HEADER_ROOM];
    size_t size;
    TV_TRY(tvi_npy_make_header(saving->entries->view, header, &size));
    TV_TRY(tvi_file_write(file, header, size, 0));
    return tvi_raw_write_all(file, (int64_t)size, saving->entries, 1, TV_LITTLE_ENDIAN,
                             saving->options->copy);
}

const tvi_format TVI_NPY = {"npy", .open = open_npy, .view = tvi_raw_file_view, .write = write_npy,
                            .updates = true};
