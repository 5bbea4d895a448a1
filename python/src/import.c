// Views of Python objects. Plain NumPy arrays and numbers are taken here, for speed; tenview._adopt
// decides about the rest, and comes back for buffers and capsules.
#include "binding.h"

/// The start of an ndarray. Every compiled extension reads these fields, so NumPy keeps them fixed
/// throughout versions 1 and 2.
typedef struct ndarray {
    PyObject_HEAD
    char *data;
    int rank;
    Py_ssize_t *shape, *strides;
    PyObject *base, *descr;
    int flags;
} ndarray;

enum {
    NUMPY_WRITEABLE = 0x400,
    KNOWN_DESCRS = 32
};

static PyTypeObject *ndarray_type; ///< NULL until the first array has been seen

static struct known_descr {
    PyObject *descr;
    tv_dtype dtype;
    tv_byte_order order;
} known[KNOWN_DESCRS];

// Dropping an array can drop a view of another array, and so on without end. Past some depth, the
// objects are put on a list for the outermost call to drop.
void release_from_anywhere(void *object)
{
    enum {
        DEEPEST = 50
    };
    static thread_local int depth;
    static thread_local PyObject *postponed;
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE gil = PyGILState_Ensure();
    if (++depth > DEEPEST && (postponed || (postponed = PyList_New(0))))
        PyList_Append(postponed, object);
    Py_DECREF((PyObject *)object);
    while (depth == 1 && postponed)
        Py_CLEAR(postponed);
    depth--;
    PyGILState_Release(gil);
}

static bool look_up_descr(PyObject *descr, struct known_descr *found)
{
    static unsigned next;
    for (int i = 0; i < KNOWN_DESCRS && known[i].descr; i++) {
        if (known[i].descr == descr) {
            *found = known[i];
            return true;
        }
    }
    OWNED *held = Py_NewRef(descr);
    OWNED *native = PyObject_GetAttrString(descr, "isnative");
    if (!native || !to_dtype(descr, &found->dtype))
        return false;
    found->order = native == Py_True ? TV_NATIVE_ENDIAN : TV_BIG_ENDIAN;
    found->descr = Py_NewRef(descr);
    struct known_descr *slot = &known[next++ % KNOWN_DESCRS];
    OWNED *evicted = slot->descr;
    *slot = *found;
    return true;
}

/// Wraps memory that is given by its first element. On success the view owns the release callback.
static tv_view *wrap_strided(char *first, tv_dtype dtype, int rank, const Py_ssize_t *sizes,
                             const Py_ssize_t *steps, tv_wrap_options *options)
{
    tv_extents shape, strides;
    if (tv_extents_from(&shape, sizes, (size_t)rank) != TV_OK ||
        (steps && tv_extents_from(&strides, steps, (size_t)rank) != TV_OK))
        return raise_last();
    // The exporter vouches for its elements, so all that matters is where the lowest one is.
    size_t size = SIZE_MAX;
    for (int i = 0; steps && i < rank && size == SIZE_MAX; i++)
        if (steps[i] < 0 &&
            tv_strided_span(dtype, &shape, &strides, &options->offset, &size) != TV_OK)
            return raise_last();
    options->strides = steps ? &strides : NULL;
    tv_view *view = tv_wrap(first ? first - options->offset : NULL, size, dtype, &shape, options);
    options->strides = NULL;
    return view ? view : raise_last();
}

/// An np.memmap, and any plain array over one, maps a file.
static bool find_mapping(PyObject *array, tv_wrap_options *options)
{
    while (array && Py_TYPE(array) == ndarray_type)
        array = ((const ndarray *)array)->base;
    if (!array || !PyObject_TypeCheck(array, ndarray_type))
        return true;
    OWNED *found = call_support("mapping_of", "(O)", array);
    PyObject *mapping = NULL;
    if (!found || (found != Py_None && !PyArg_ParseTuple(found, "KKO", &options->identity[0],
                                                         &options->identity[1], &mapping)))
        return false;
    options->mapping = mapping;
    return true;
}

static tv_view *from_ndarray(PyObject *object)
{
    const ndarray *array = (const ndarray *)object;
    struct known_descr type;
    if (!look_up_descr(array->descr, &type))
        return NULL;
    tv_wrap_options options = {.byte_order = type.order,
                               .unpacked = true,
                               .read_only = !(array->flags & NUMPY_WRITEABLE),
                               .release = release_from_anywhere,
                               .release_context = object};
    if (!find_mapping(object, &options))
        return NULL;
    tv_view *view =
        wrap_strided(array->data, type.dtype, array->rank, array->shape, array->strides, &options);
    if (view)
        Py_INCREF(object);
    return view;
}

static tv_view *from_number(PyObject *object)
{
    tv_scalar value = TV_SCALAR((bool)(object == Py_True));
    if (PyFloat_Check(object)) {
        value = TV_SCALAR(PyFloat_AsDouble(object));
    } else if (PyComplex_Check(object)) {
        value = tv_scalar_of(
            TV_C128, (double[]){PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)});
    } else if (!PyBool_Check(object)) {
        int overflow;
        value = TV_SCALAR(PyLong_AsLongLongAndOverflow(object, &overflow));
        if (overflow)
            value = TV_SCALAR(PyLong_AsUnsignedLongLong(object));
        if (PyErr_Occurred())
            return raise_status(TV_ERR_OVERFLOW,
                                "an integer does not fit 64 bits; pass it as a float");
    }
    TV_AUTO tv_view *view = tv_empty(value.dtype, TV_EXTENTS(), NULL);
    return succeeded(tv_write(view, NULL, value.bytes, sizeof value.bytes)) ? tv_retain(view)
                                                                            : NULL;
}

tv_view *to_view(PyObject *object, bool as_source)
{
    if (Py_TYPE(object) == view_type)
        return tv_retain(view_of(object));
    if (Py_TYPE(object) == ndarray_type)
        return from_ndarray(object);
    if (as_source && (PyLong_Check(object) || PyFloat_Check(object) || PyComplex_Check(object)))
        return from_number(object);
    OWNED *adopted = call_support("adopt", "(ON)", object, PyBool_FromLong(as_source));
    if (adopted && ndarray_type && PyObject_TypeCheck(adopted, ndarray_type))
        return from_ndarray(adopted);
    return adopted ? to_view(adopted, false) : NULL;
}

tv_view *to_steady_view(PyObject *object)
{
    TV_AUTO tv_view *view = to_view(object, true);
    tv_view *steady = view ? tv_select(view, NULL, 0) : NULL;
    return steady ? steady : raise_last();
}

static PyObject *view(PyObject *module, FASTCALL)
{
    (void)module;
    PyObject *given[2] = {nargs == 1 ? args[0] : NULL};
    if ((nargs != 1 || kwnames) && !PARSE("view x | axes", given))
        return NULL;
    if (Py_TYPE(given[0]) == view_type && !given[1])
        return Py_NewRef(given[0]);
    return new_view(name_axes(to_view(given[0], false), given[1]));
}

static PyObject *learn_ndarray(PyObject *module, PyObject *type)
{
    (void)module;
    if (!PyType_Check(type))
        return raise_status(TV_ERR_TYPE, "expected numpy.ndarray");
    ndarray_type = (PyTypeObject *)Py_NewRef(type);
    Py_RETURN_NONE;
}

/// Returns a memoryview that keeps the buffer, and describes the buffer in `b` and `options`. The
/// view that is made with those options must be given a reference to the memoryview.
static PyObject *take_buffer(PyObject *object, int flags, Py_buffer *b, tv_wrap_options *options)
{
    OWNED *keeper = PyMemoryView_FromObject(object);
    if (!keeper || PyObject_GetBuffer(keeper, b, flags) != 0)
        return raise_status(TV_ERR_TYPE, "%R does not offer %s buffer of numbers", Py_TYPE(object),
                            flags == PyBUF_SIMPLE ? "a contiguous" : "a");
    PyBuffer_Release(b); // what it points to is the memoryview's, which no one else can release
    *options = (tv_wrap_options){
        .read_only = b->readonly, .release = release_from_anywhere, .release_context = keeper};
    return Py_NewRef(keeper);
}

static PyObject *view_keeping(tv_view *view, PyObject *keeper)
{
    if (view)
        Py_INCREF(keeper);
    return new_view(view);
}

static PyObject *from_typed_buffer(PyObject *module, PyObject *object)
{
    (void)module;
    Py_buffer b = {};
    tv_wrap_options options;
    OWNED *keeper = take_buffer(object, PyBUF_RECORDS_RO, &b, &options);
    if (!keeper)
        return NULL;
    tv_dtype dtype = dtype_of_format(b.format, b.itemsize, &options.byte_order);
    if (!dtype)
        return raise_status(TV_ERR_TYPE, "tenview has no type for the buffer format '%s'",
                            b.format);
    return view_keeping(wrap_strided(b.buf, dtype, b.ndim, b.shape, b.strides, &options), keeper);
}

static PyObject *from_bytes(PyObject *module, FASTCALL)
{
    (void)module;
    PyObject *given[9];
    tv_dtype dtype;
    tv_extents shape, strides;
    tv_padding padding;
    size_t offset;
    bool big_endian, in_bits, unpacked;
    tv_wrap_options options;
    if (!PARSE("from_bytes buffer dtype shape | strides offset big_endian padding in_bits unpacked",
               given) ||
        !to_dtype(given[1], &dtype) || !to_extents(given[2], "shape", &shape) ||
        (given[3] && !to_extents(given[3], "strides", &strides)) ||
        !to_size(given[4], "offset", &offset) || !to_flag(given[5], &big_endian) ||
        !to_padding(given[6], shape.rank, &padding) || !to_flag(given[7], &in_bits) ||
        !to_flag(given[8], &unpacked))
        return NULL;
    Py_buffer b = {};
    OWNED *keeper = take_buffer(given[0], PyBUF_SIMPLE, &b, &options);
    if (!keeper)
        return NULL;
    options.strides = given[3] ? &strides : NULL;
    options.offset = offset;
    options.in_bits = in_bits;
    options.unpacked = unpacked;
    options.byte_order = big_endian ? TV_BIG_ENDIAN : TV_LITTLE_ENDIAN;
    options.padding = given[6] ? &padding : NULL;
    return view_keeping(tv_wrap(b.buf, (size_t)b.len, dtype, &shape, &options), keeper);
}

static PyObject *from_capsule(PyObject *module, PyObject *capsule)
{
    (void)module;
    bool versioned = PyCapsule_IsValid(capsule, VERSIONED_CAPSULE);
    void *tensor = PyCapsule_GetPointer(capsule, versioned ? VERSIONED_CAPSULE : LEGACY_CAPSULE);
    if (!tensor)
        return raise_status(TV_ERR_TYPE, "expected a DLPack capsule that has not been used");
    tv_view *imported = versioned ? tv_from_dlpack(tensor) : tv_from_dlpack_legacy(tensor);
    if (imported)
        PyCapsule_SetName(capsule, versioned ? "used_" VERSIONED_CAPSULE : "used_" LEGACY_CAPSULE);
    return new_view(imported);
}

PyMethodDef import_functions[] = {
    METHOD(
        "view", view,
        "view(x, axes=None)\n--\n\n"
        "A view of x, with no copy: a NumPy array, a PyTorch tensor, any DLPack or buffer object,\n"
        "or anything with shape, dtype and slicing. axes names the axes, as in 'nchw'."),
    METHOD("from_bytes", from_bytes, NULL),
    {"from_typed_buffer", from_typed_buffer, METH_O, NULL},
    {"from_capsule", from_capsule, METH_O, NULL},
    {"learn_ndarray", learn_ndarray, METH_O, NULL},
    {0},
};
