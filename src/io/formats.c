// The table of formats: how each is known by its content, and by its name.
#include "io/formats.h"

#include "io/npy.h"

#include <strings.h>

#ifndef TVI_HAVE_SAFETENSORS
const tvi_format TVI_SAFETENSORS = {"safetensors", .needs = "json-c"};
const tvi_format TVI_CHECKPOINT = {"safetensors", .needs = "json-c"};
#endif
#ifndef TVI_HAVE_ZARR
const tvi_format TVI_ZARR = {"zarr", .needs = "json-c, zstd, libdeflate, c-blosc, lz4 and ISA-L"};
#endif
#ifndef TVI_HAVE_ZIP
const tvi_format TVI_NPZ = {"npz", .needs = "libzip and ISA-L"};
#endif
#ifndef TVI_HAVE_TIFF
const tvi_format TVI_TIFF = {"tiff", .needs = "libtiff 4.5 and json-c"};
#endif
#ifndef TVI_HAVE_PNG
const tvi_format TVI_PNG = {"png", .needs = "libpng"};
#endif
#ifndef TVI_HAVE_JPEG
const tvi_format TVI_JPEG = {"jpeg", .needs = "libjpeg-turbo"};
#endif

#define READ                                                                                       \
    ".npy, .npz, safetensors, Zarr, TIFF, PNG and JPEG, and raw data given its type and shape"
#define WRITTEN ".npy, .npz, .safetensors, .zarr, .tif, .png and .raw"

#define MAGIC(text) text, sizeof(text) - 1
static const struct {
    const char *start;
    size_t length;
    const tvi_format *format;
    const char *what; ///< for a format that tenview does not read
} MAGICS[] = {
    {MAGIC(TVI_NPY_MAGIC), &TVI_NPY, NULL},
    {MAGIC("PK\3\4"), &TVI_NPZ, NULL},
    {MAGIC("PK\5\6"), &TVI_NPZ, NULL},
    {MAGIC("II*\0"), &TVI_TIFF, NULL},
    {MAGIC("MM\0*"), &TVI_TIFF, NULL},
    {MAGIC("II+\0"), &TVI_TIFF, NULL},
    {MAGIC("MM\0+"), &TVI_TIFF, NULL},
    {MAGIC("\x89PNG"), &TVI_PNG, NULL},
    {MAGIC("\xff\xd8\xff"), &TVI_JPEG, NULL},
    {MAGIC("version https://git-lfs"), NULL,
     "this is a Git LFS pointer, not the data: run 'git lfs pull'"},
    {MAGIC("\x89HDF"), NULL, "this is an HDF5 file"},
    {MAGIC("GGUF"), NULL, "this is a GGUF file"},
    {MAGIC("\x1f\x8b"), NULL, "this is compressed with gzip"},
    {MAGIC("\x80"), NULL, "this looks like a Python pickle"},
};

static const struct {
    const char *ending;
    const tvi_format *format;
} ENDINGS[] = {
    {".npy", &TVI_NPY},   {".npz", &TVI_NPZ},  {".safetensors", &TVI_SAFETENSORS},
    {".zarr", &TVI_ZARR}, {".tif", &TVI_TIFF}, {".index.json", &TVI_CHECKPOINT},
    {".tiff", &TVI_TIFF}, {".png", &TVI_PNG},  {".jpeg", &TVI_JPEG},
    {".jpg", &TVI_JPEG},  {".raw", &TVI_RAW},
};

static const char *const ZARR_DOCUMENTS[] = {"zarr.json", ".zarray", ".zgroup"};

const tvi_format *tvi_if_built(const tvi_format *format, const char *path)
{
    if (!format->needs)
        return format;
    return TVI_REFUSE_NULL(TV_ERR_UNSUPPORTED,
                           "%s: this tenview was built without the format %s, which needs %s", path,
                           format->name, format->needs);
}

tv_status tvi_is_zarr_directory(const char *path, bool *answer)
{
    *answer = false;
    for (size_t i = 0; !*answer && i < TVI_LENGTH(ZARR_DOCUMENTS); i++) {
        TVI_OWN char *document = tvi_path(path, ZARR_DOCUMENTS[i]);
        TVI_NEED(document);
        struct stat facts;
        TV_TRY(tvi_look(document, &facts));
        *answer = S_ISREG(facts.st_mode);
    }
    return TV_OK;
}

static const tvi_format *format_of_directory(const char *path)
{
    bool is_zarr;
    if (tvi_is_zarr_directory(path, &is_zarr) != TV_OK)
        return NULL;
    return tvi_if_built(is_zarr ? &TVI_ZARR : &TVI_CHECKPOINT, path);
}

static bool is_json(const char *start)
{
    start += strncmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return start[strspn(start, " \t\r\n")] == '{';
}

bool tvi_is_zarr_document(const char *path)
{
    for (size_t i = 0; i < TVI_LENGTH(ZARR_DOCUMENTS); i++)
        if (strcmp(tvi_base_name(path), ZARR_DOCUMENTS[i]) == 0)
            return true;
    return false;
}

const tvi_format *tvi_format_of_content(const tv_file *file)
{
    const char *path = file->path, *problem = NULL;
    if (file->file.descriptor < 0)
        return format_of_directory(path);
    char start[64] = "";
    if (tvi_file_read(&file->file, start, tvi_min_size((size_t)file->size, sizeof start - 1), 0) !=
        TV_OK)
        return NULL;
    // A safetensors file starts with a length, whose low bytes may look like anything.
    if (memcmp(start + 4, "\0\0\0\0", 4) == 0 && is_json(start + 8))
        return tvi_if_built(&TVI_SAFETENSORS, path);
    for (size_t i = 0; !problem && i < TVI_LENGTH(MAGICS); i++) {
        if (memcmp(start, MAGICS[i].start, MAGICS[i].length) != 0)
            continue;
        if (MAGICS[i].format)
            return tvi_if_built(MAGICS[i].format, path);
        problem = MAGICS[i].what;
    }
    if (memcmp(start + 8, "{\"", 2) == 0)
        return tvi_if_built(&TVI_SAFETENSORS, path);
    if (is_json(start))
        return tvi_if_built(tvi_is_zarr_document(path) ? &TVI_ZARR : &TVI_CHECKPOINT, path);
    return TVI_REFUSE_NULL(TV_ERR_FORMAT, "%s: %s; tenview reads " READ, path,
                           file->size == 0 ? "the file is empty"
                           : problem       ? problem
                                           : "the content is of no known format");
}

size_t tvi_zarr_root_length(const char *path)
{
    size_t length = 0;
    for (const char *at = path; (at = strcasestr(at, ".zarr")); at++)
        if (at[5] == '\0' || at[5] == '/')
            length = (size_t)(at - path) + 5;
    return length;
}

static const tvi_format *format_named(const char *name)
{
    for (size_t i = 0; i < TVI_LENGTH(ENDINGS); i++)
        if (strcasecmp(name + (*name == '.'), ENDINGS[i].ending + 1) == 0)
            return ENDINGS[i].format;
    if (strcasecmp(name, "zarr2") == 0 || strcasecmp(name, "zarr3") == 0)
        return &TVI_ZARR;
    if (strcasecmp(name, "model") == 0)
        return &TVI_CHECKPOINT;
    return TVI_REFUSE_NULL(
        TV_ERR_ARGUMENT,
        "unknown format '%.100s': expected npy, npz, safetensors, model, zarr2, zarr3, "
        "tiff, png or raw",
        name);
}

static const tvi_format *format_of_path(const char *path)
{
    for (size_t i = 0; i < TVI_LENGTH(ENDINGS); i++)
        if (tvi_ends_with(path, ENDINGS[i].ending))
            return ENDINGS[i].format;
    if (tvi_zarr_root_length(path) > 0)
        return &TVI_ZARR;
    struct stat facts;
    if (tvi_look(path, &facts) != TV_OK)
        return NULL;
    if (tvi_ends_with(path, "/") || S_ISDIR(facts.st_mode))
        return format_of_directory(path);
    return TVI_REFUSE_NULL(TV_ERR_UNSUPPORTED,
                           "%s: the name does not end in that of a format; tenview writes " WRITTEN
                           ", and a model directory for a name that ends in '/'",
                           path);
}

const tvi_format *tvi_format_to_write(const char *path, const char *name)
{
    if (!path || !*path)
        return TVI_REFUSE_NULL(TV_ERR_ARGUMENT, "the path is empty");
    const tvi_format *format = name ? format_named(name) : format_of_path(path);
    if (format == &TVI_SAFETENSORS && tvi_ends_with(path, ".index.json"))
        format = &TVI_CHECKPOINT;
    if (format == &TVI_JPEG)
        return TVI_REFUSE_NULL(TV_ERR_UNSUPPORTED,
                               "%s: tenview reads JPEG but does not write it; use .png", path);
    return format ? tvi_if_built(format, path) : NULL;
}

const char *tv_file_format_for_path(const char *path, const char *format)
{
    const tvi_format *found = tvi_format_to_write(path, format);
    return found == &TVI_CHECKPOINT ? "model" : found ? found->name : NULL;
}
