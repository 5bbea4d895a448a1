// libtiff's handles, on a file that any number of them share; and TIFF's types.
#include "io/tiff/handle.h"

static const struct {
    uint16_t sample_format;
    tv_dtype types[4];
} TYPES[] = {
    {SAMPLEFORMAT_UINT, {TV_U8, TV_U16, TV_U32, TV_U64}},
    {SAMPLEFORMAT_INT, {TV_I8, TV_I16, TV_I32, TV_I64}},
    {SAMPLEFORMAT_IEEEFP, {TV_F16, TV_F32, TV_F64}},
    {SAMPLEFORMAT_COMPLEXIEEEFP, {TV_C64, TV_C128}},
};

uint16_t tvi_tiff_sample_format(tv_dtype dtype)
{
    for (size_t i = 0; dtype && i < TVI_LENGTH(TYPES); i++)
        for (size_t k = 0; k < TVI_LENGTH(TYPES[i].types); k++)
            if (TYPES[i].types[k] == dtype)
                return TYPES[i].sample_format;
    return 0;
}

tv_dtype tvi_tiff_type(uint16_t sample_format, uint16_t bits)
{
    sample_format = sample_format == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : sample_format;
    if (sample_format == SAMPLEFORMAT_UINT && bits > 0 && bits < 16)
        return bits == 1 ? TV_BOOL : bits <= 8 ? TV_U8 : TV_U16;
    for (tv_dtype dtype = TV_BOOL; sample_format && dtype < TV_DTYPE_END; dtype++)
        if (tvi_tiff_sample_format(dtype) == sample_format && tv_dtype_bits(dtype) == bits)
            return dtype;
    return TV_NO_DTYPE;
}

static tmsize_t moved(tvi_tiff *h, tv_status status, tmsize_t size)
{
    if (status != TV_OK) {
        h->status = status;
        return 0; // libtiff 4.5 adds -1 to a pointer, and clears memory from there
    }
    h->position += size;
    return size;
}

static tmsize_t read_bytes(thandle_t handle, void *buffer, tmsize_t size)
{
    tvi_tiff *h = handle;
    h->ran_out |= size > h->size - h->position;
    size = tvi_max(tvi_min(size, h->size - h->position), 0);
    return moved(h, tvi_file_read(h->file, buffer, (size_t)size, h->position), size);
}

static tmsize_t write_bytes(thandle_t handle, void *buffer, tmsize_t size)
{
    tvi_tiff *h = handle;
    h->size = tvi_max(h->size, h->position + size);
    return moved(h, tvi_file_write(h->file, buffer, (size_t)size, h->position), size);
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    tvi_tiff *h = handle;
    offset += (toff_t)(whence == SEEK_CUR ? h->position : whence == SEEK_END ? h->size : 0);
    if (offset > INT64_MAX)
        return (toff_t)-1;
    h->position = (int64_t)offset;
    return offset;
}

static toff_t size_of(thandle_t handle)
{
    return (toff_t)((tvi_tiff *)handle)->size;
}

static int leave_open(thandle_t handle)
{
    (void)handle;
    return 0;
}

__attribute__((format(printf, 4, 0))) static int
note_error(TIFF *tiff, void *handle, const char *module, const char *format, va_list arguments)
{
    (void)tiff, (void)module;
    tvi_tiff *h = handle;
    if (!*h->problem)
        vsnprintf(h->problem, sizeof h->problem, format, arguments);
    return 1;
}

/// After a warning, the JPEG library goes on with pixels that it has made up.
__attribute__((format(printf, 4, 0))) static int
note_warning(TIFF *tiff, void *handle, const char *module, const char *format, va_list arguments)
{
    return module && strcmp(module, "JPEGLib") == 0
               ? note_error(tiff, handle, module, format, arguments)
               : 1;
}

tv_status tvi_tiff_check(tvi_tiff *handle, bool done)
{
    tv_status status = done ? TV_OK
                       : handle->status
                           ? handle->status
                           : TVI_REFUSE(TV_ERR_FORMAT, "a damaged or unsupported TIFF file: %s",
                                        *handle->problem ? handle->problem : "it is cut short");
    handle->status = TV_OK;
    *handle->problem = '\0';
    return status;
}

tv_status tvi_tiff_open(tvi_tiff *handle, const tvi_file *file, int64_t size, const char *mode)
{
    *handle = (tvi_tiff){.file = file, .size = size};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return TVI_REFUSE(TV_ERR_MEMORY, "out of memory");
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, handle);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, handle);
    handle->tiff = TIFFClientOpenExt("the file", mode, handle, read_bytes, write_bytes, seek,
                                     leave_open, size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return tvi_tiff_check(handle, handle->tiff != NULL);
}

void tvi_tiff_close(tvi_tiff *handle)
{
    if (handle->tiff)
        TIFFClose(handle->tiff);
    handle->tiff = NULL;
}
