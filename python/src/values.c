// The value steps of View, and quantization.
#include "binding.h"

PyObject *view_astype(PyObject *self, FASTCALL)
{
    PyObject *given[3];
    tv_dtype dtype;
    tv_cast_options options = {};
    if (!PARSE("astype dtype | rounding overflow", given) || !to_dtype(given[0], &dtype) ||
        !to_rules(given[1], given[2], &options.rounding, &options.overflow))
        return NULL;
    return new_view(tv_astype(view_of(self), dtype, &options));
}

/// A view of a number, a list of numbers or a tensor. `object` may be NULL, and then so is `*view`.
static bool to_numbers(PyObject *object, tv_view **view)
{
    bool is_list = object && (PyList_Check(object) || PyTuple_Check(object));
    OWNED *tensor = is_list ? call_support("numbers", "(O)", object) : Py_XNewRef(object);
    *view = tensor ? to_steady_view(tensor) : NULL;
    return *view || !object;
}

/// Finds the axis that a vector lies along. Unless that is given, it broadcasts as in NumPy.
static bool place_vector(const tv_view *vector, bool axis_given, int *axis, int64_t *count)
{
    if (!vector || tv_count(vector) == 1)
        return true;
    int along = -1;
    while (tv_size(vector, along) == 1)
        along--;
    if (tv_size(vector, along) != tv_count(vector) ||
        (*count != 1 && (*count != tv_count(vector) || (!axis_given && *axis != along))))
        return raise_status(TV_ERR_SHAPE,
                            "scale and offset are each one number, or lie along the same one axis");
    *axis = axis_given ? *axis : along;
    *count = tv_count(vector);
    return true;
}

static tv_status read_doubles(tv_view *vector, int64_t count, double *values)
{
    TV_AUTO tv_view *line = tv_reshape(vector, TV_EXTENTS(-1));
    TV_AUTO tv_view *to = tv_wrap(values, SIZE_MAX, TV_F64, TV_EXTENTS(count), NULL);
    return tv_copy(to, line, NULL);
}

PyObject *view_affine(PyObject *self, FASTCALL)
{
    PyObject *given[3];
    TV_AUTO tv_view *scale = NULL;
    TV_AUTO tv_view *offset = NULL;
    int axis;
    int64_t count = 1;
    if (!PARSE("affine | scale offset axis", given) || !to_numbers(given[0], &scale) ||
        !to_numbers(given[1], &offset) || !to_axis(given[2], view_of(self), &axis) ||
        !place_vector(scale, given[2], &axis, &count) ||
        !place_vector(offset, given[2], &axis, &count))
        return NULL;
    double *values = PyMem_Calloc((size_t)count + 1, 2 * sizeof(double));
    if (!values)
        return PyErr_NoMemory();
    bool read = (!scale || WITHOUT_GIL(read_doubles(scale, count, values)) == TV_OK) &&
                (!offset || WITHOUT_GIL(read_doubles(offset, count, values + count)) == TV_OK);
    tv_view *result = read ? tv_affine(view_of(self), axis, scale ? values : NULL,
                                       offset ? values + count : NULL, (size_t)count)
                           : NULL;
    PyMem_Free(values);
    return new_view(result);
}

PyObject *view_resample(PyObject *self, FASTCALL)
{
    PyObject *given[2];
    const char *name;
    tv_extents shape;
    tv_resample_method method = TV_LINEAR;
    if (!PARSE("resample shape | method", given) || !to_extents(given[0], "shape", &shape) ||
        !to_text(given[1], "method", &name) ||
        (name && !succeeded(tv_resample_method_from_name(name, &method))))
        return NULL;
    return new_view(tv_resample(view_of(self), &shape, method));
}

/// As in ONNX, one size with an axis stands for blocks along that axis alone.
static bool to_block(PyObject *block, PyObject *axis_object, const tv_view *view, int *axis,
                     tv_extents *out)
{
    out->rank = 0;
    if (!to_axis(axis_object, view, axis) || (block && !to_extents(block, "block", out)))
        return false;
    if (!block || !axis_object)
        return true;
    if (out->rank != 1)
        return raise_status(TV_ERR_ARGUMENT,
                            "block is a size for each axis, or one size together with axis");
    if (!succeeded(tv_size(view, *axis) >= 0 ? TV_OK : TV_ERR_RANGE))
        return false;
    int64_t size = out->v[0];
    for (out->rank = 0; out->rank < tv_rank(view); out->rank++)
        out->v[out->rank] = out->rank == *axis || out->rank == *axis + tv_rank(view) ? size : 1;
    return true;
}

#define AUTO_QUANTIZATION __attribute__((cleanup(tv_quantization_release))) tv_quantization

/// `given` has the scale, zero point, axis, block and skip.
static bool to_quantization(PyObject *const *given, const tv_view *view, tv_quantization *q)
{
    if (!to_numbers(given[0], &q->scales) || !to_numbers(given[1], &q->zero_points) ||
        !to_block(given[3], given[2], view, &q->axis, &q->block) ||
        (given[4] && !to_extents(given[4], "skip", &q->skip)))
        return false;
    if (!given[2] && !given[3] && tv_rank(q->scales) == 1 && tv_count(q->scales) != 1 &&
        tv_rank(view) > 1)
        return raise_status(TV_ERR_ARGUMENT,
                            "there are %lld scales: give the axis that they lie along",
                            (long long)tv_count(q->scales));
    return true;
}

PyObject *view_quantized(PyObject *self, FASTCALL)
{
    PyObject *given[5];
    AUTO_QUANTIZATION q = {};
    if (!PARSE("quantized scale | zero_point axis block skip", given) ||
        !to_quantization(given, view_of(self), &q))
        return NULL;
    // The view may be one that can be resized, and then needs the GIL; user storage needs it gone.
    for (int i = 0; i < 2; i++) {
        tv_view **parameter = i ? &q.zero_points : &q.scales;
        TV_AUTO tv_view *lazy =
            *parameter && !tv_supports(*parameter, TV_CAN_ACCESS_MEMORY) ? *parameter : NULL;
        if (lazy && !(*parameter = WITHOUT_GIL(tv_clone(lazy, NULL))))
            return raise_last();
    }
    return new_view(tv_quantized(view_of(self), &q));
}

PyObject *view_quantize(PyObject *self, FASTCALL)
{
    PyObject *given[8];
    tv_dtype dtype;
    tv_cast_options options = {};
    AUTO_QUANTIZATION q = {};
    if (!PARSE("quantize dtype scale | zero_point axis block skip rounding overflow", given) ||
        !to_dtype(given[0], &dtype) || !to_quantization(given + 1, view_of(self), &q) ||
        !to_rules(given[6], given[7], &options.rounding, &options.overflow))
        return NULL;
    TV_AUTO tv_view *view = to_steady_view(self);
    return new_view(WITHOUT_GIL(tv_quantize(view, dtype, &q, &options)));
}

PyObject *view_stored(PyObject *self, FASTCALL)
{
    return PARSE("stored", NULL) ? new_view(tv_stored(view_of(self))) : NULL;
}

static PyObject *view_or_number(tv_view *view, float number, bool is_integer)
{
    return view         ? new_view(tv_retain(view))
           : is_integer ? PyLong_FromDouble(number)
                        : PyFloat_FromDouble(number);
}

static PyObject *from_quantization(const tv_quantization *q, tv_dtype dtype)
{
    bool has_block = q->block.rank > 0;
    return call_support(
        "quantization", "(NNNNN)", view_or_number(q->scales, q->scale, false),
        view_or_number(q->zero_points, q->zero_point, tv_dtype_kind(dtype) != TV_KIND_FLOAT),
        q->scales && !has_block ? PyLong_FromLong(q->axis) : Py_NewRef(Py_None),
        has_block ? from_extents(&q->block) : Py_NewRef(Py_None), from_extents(&q->skip));
}

GETTER(view_quantization)
{
    AUTO_QUANTIZATION q = {};
    if (!tv_is_quantized(view_of(self)))
        Py_RETURN_NONE;
    return succeeded(tv_quantization_of(view_of(self), &q))
               ? from_quantization(&q, tv_dtype_of(view_of(self)))
               : NULL;
}

static PyObject *derive_quantization(PyObject *module, FASTCALL)
{
    (void)module;
    PyObject *given[6];
    tv_dtype dtype;
    tv_extents block;
    bool symmetric;
    interruptible state = {};
    tv_derive_options options = {.copy = make_interruptible(&state)};
    AUTO_QUANTIZATION q = {};
    TV_AUTO tv_view *view =
        PARSE("derive_quantization x dtype | axis block symmetric scale_dtype", given)
            ? to_steady_view(given[0])
            : NULL;
    if (!view || !to_dtype(given[1], &dtype) ||
        !to_block(given[3], given[2], view, &options.axis, &block) ||
        !to_flag(given[4], &symmetric) || !to_dtype(given[5], &options.scale_dtype))
        return NULL;
    options.per_axis = given[2] && !given[3];
    options.block = given[3] ? &block : NULL;
    options.symmetry = !given[4] ? TV_SYMMETRY_DEFAULT : symmetric ? TV_SYMMETRIC : TV_ASYMMETRIC;
    return succeeded(WITHOUT_GIL(tv_derive_quantization(view, dtype, &options, &q)))
               ? from_quantization(&q, dtype)
               : NULL;
}

PyMethodDef value_functions[] = {
    METHOD(
        "derive_quantization", derive_quantization,
        "derive_quantization(x, dtype, axis=None, block=None, symmetric=None, "
        "scale_dtype=None)\n--\n\n"
        "Scales and zero points under which the values of x fit codes of dtype: one for all, one\n"
        "for each index of axis, or one for each block. By default only unsigned codes are\n"
        "asymmetric. Use the result as in x.quantize(dtype, *result)."),
    {0},
};
