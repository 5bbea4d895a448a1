// Handing a view's memory to others: the buffer protocol and DLPack capsules.
#include "binding.h"

/// A native format may be of any size; with a byte order, "l" has 4 bytes.
static const struct {
    tv_dtype dtype;
    const char *native, *big_endian;
} FORMATS[] = {
    {TV_BOOL, "?", "?"},   {TV_I8, "b", "b"},      {TV_U8, "B", "B"},   {TV_I16, "h", ">h"},
    {TV_U16, "H", ">H"},   {TV_I32, "i", ">i"},    {TV_U32, "I", ">I"}, {TV_I64, "l", ">q"},
    {TV_U64, "L", ">Q"},   {TV_F16, "e", ">e"},    {TV_F32, "f", ">f"}, {TV_F64, "d", ">d"},
    {TV_C64, "Zf", ">Zf"}, {TV_C128, "Zd", ">Zd"},
};
enum {
    FORMAT_COUNT = sizeof FORMATS / sizeof FORMATS[0]
};

tv_dtype dtype_of_format(const char *format, Py_ssize_t item_size, tv_byte_order *order)
{
    *order = *format == '>' || *format == '!' ? TV_BIG_ENDIAN : TV_LITTLE_ENDIAN;
    format += strspn(format, "@=<>!");
    bool one_letter = strlen(format) == 1;
    tv_kind integer = !one_letter                  ? TV_NO_KIND
                      : strchr("bhilqn", *format)  ? TV_KIND_INT
                      : strchr("BHILQNc", *format) ? TV_KIND_UINT
                                                   : TV_NO_KIND;
    for (int i = 0; i < FORMAT_COUNT; i++)
        if (tv_dtype_size(FORMATS[i].dtype) == (size_t)item_size &&
            (tv_dtype_kind(FORMATS[i].dtype) == integer || strcmp(format, FORMATS[i].native) == 0))
            return FORMATS[i].dtype;
    return TV_NO_DTYPE;
}

static const char *format_of(const tv_accessor *accessor, bool as_bits)
{
    tv_dtype dtype = !as_bits ? accessor->dtype : accessor->element_size == 1 ? TV_U8 : TV_U16;
    bool swapped = accessor->byte_order == TV_BIG_ENDIAN;
    for (int i = 0; i < FORMAT_COUNT && !(swapped && as_bits); i++)
        if (FORMATS[i].dtype == dtype && tv_dtype_size(dtype) == accessor->element_size)
            return swapped ? FORMATS[i].big_endian : FORMATS[i].native;
    return NULL;
}

static bool meets_request(const Py_buffer *buffer, int flags)
{
    if ((flags & PyBUF_STRIDES) != PyBUF_STRIDES ||
        (flags & PyBUF_C_CONTIGUOUS) == PyBUF_C_CONTIGUOUS)
        return PyBuffer_IsContiguous(buffer, 'C');
    if ((flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS)
        return PyBuffer_IsContiguous(buffer, 'F');
    return (flags & PyBUF_ANY_CONTIGUOUS) != PyBUF_ANY_CONTIGUOUS ||
           PyBuffer_IsContiguous(buffer, 'A');
}

static tv_status fill_buffer(PyObject *self, tv_accessor *accessor, Py_buffer *buffer, int flags)
{
    static char nothing;
    // An accessor would map it, for as long as some array happens to live.
    if (tv_supports(view_of(self), TV_CAN_MAP))
        return tv_fail(TV_ERR_CAPABILITY, "the view is on a device: map it, or copy it");
    TV_TRY(tv_accessor_open(accessor, view_of(self),
                            flags & PyBUF_WRITABLE ? TV_CAN_READ_WRITE : TV_CAN_READ));
    if (accessor->quantized)
        return tv_fail(TV_ERR_CAPABILITY,
                       "a buffer cannot carry scales: export the codes, from stored()");
    if (accessor->element_bits < 8)
        return tv_fail(TV_ERR_TYPE, "the buffer protocol cannot show elements that share bytes");
    *buffer = (Py_buffer){.buf = accessor->data ? (void *)accessor->data : &nothing,
                          .len = accessor->count * (Py_ssize_t)accessor->element_size,
                          .itemsize = (Py_ssize_t)accessor->element_size,
                          .readonly = !tv_supports(view_of(self), TV_CAN_WRITE),
                          .ndim = accessor->shape.rank,
                          .format = (char *)format_of(accessor, ((view_object *)self)->as_bits),
                          .shape = accessor->shape.v,
                          .strides = accessor->strides.v,
                          .internal = accessor};
    if (!buffer->format && (flags & PyBUF_FORMAT))
        return tv_fail(TV_ERR_TYPE, "the buffer protocol has no format for %s",
                       tv_dtype_name(accessor->dtype));
    if (!meets_request(buffer, flags))
        return tv_fail(TV_ERR_SHAPE, "the view is not contiguous");
    if (!(flags & PyBUF_FORMAT))
        buffer->format = NULL;
    if ((flags & PyBUF_STRIDES) != PyBUF_STRIDES)
        buffer->strides = NULL;
    if (!(flags & PyBUF_ND)) {
        buffer->shape = NULL;
        buffer->ndim = 1;
    }
    return TV_OK;
}

int view_get_buffer(PyObject *self, Py_buffer *buffer, int flags)
{
    buffer->obj = NULL;
    // NumPy asks this of every view before it reads it, so the refusal must be quick.
    if (!(tv_capabilities(view_of(self)) & (TV_CAN_ACCESS_MEMORY | TV_CAN_MAP))) {
        refuse_export(PyUnicode_FromString("the view has no memory access: copy it first"));
        return -1;
    }
    tv_accessor *accessor = PyMem_Calloc(1, sizeof *accessor);
    if (!accessor) {
        PyErr_NoMemory();
        return -1;
    }
    if (fill_buffer(self, accessor, buffer, flags) != TV_OK) {
        tv_accessor_close(accessor);
        PyMem_Free(accessor);
        refuse_export(from_text(tv_last_error()));
        return -1;
    }
    buffer->obj = Py_NewRef(self);
    return 0;
}

void view_release_buffer(PyObject *self, Py_buffer *buffer)
{
    (void)self;
    tv_accessor_close(buffer->internal);
    PyMem_Free(buffer->internal);
}

/// A consumer renames the capsule, and then deletes the tensor itself.
static void destroy_capsule(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, VERSIONED_CAPSULE))
        tv_dlpack_delete(PyCapsule_GetPointer(capsule, VERSIONED_CAPSULE));
    else if (PyCapsule_IsValid(capsule, LEGACY_CAPSULE))
        tv_dlpack_delete_legacy(PyCapsule_GetPointer(capsule, LEGACY_CAPSULE));
}

PyObject *view_dlpack(PyObject *self, FASTCALL)
{
    PyObject *given[4];
    tv_extents version = {}, device = TV_EXTENTS_INIT(DLPACK_CPU, 0);
    bool copy;
    if (!PARSE("__dlpack__ | stream max_version dl_device copy", given) ||
        (given[1] && !to_extents(given[1], "max_version", &version)) ||
        (given[2] && !to_extents(given[2], "dl_device", &device)) || !to_flag(given[3], &copy))
        return NULL;
    if (given[0] || device.v[0] != DLPACK_CPU) {
        tv_fail(TV_ERR_UNSUPPORTED, "a view is exported on the host only, with no stream");
        return refuse_export(from_text(tv_last_error()));
    }
    tv_export how = !given[3] ? TV_EXPORT_SHARE_OR_COPY : copy ? TV_EXPORT_COPY : TV_EXPORT_SHARE;
    bool versioned = version.v[0] >= 1;
    TV_AUTO tv_view *view = to_steady_view(self);
    void *tensor =
        WITHOUT_GIL(versioned ? (void *)tv_to_dlpack(view, how) : tv_to_dlpack_legacy(view, how));
    if (!tensor)
        return tv_last_status() == TV_ERR_CAPABILITY ? refuse_export(from_text(tv_last_error()))
                                                     : raise_last();
    PyObject *capsule =
        PyCapsule_New(tensor, versioned ? VERSIONED_CAPSULE : LEGACY_CAPSULE, destroy_capsule);
    if (!capsule && versioned)
        tv_dlpack_delete(tensor);
    else if (!capsule)
        tv_dlpack_delete_legacy(tensor);
    return capsule;
}
