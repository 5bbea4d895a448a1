// Between Python objects and tenview's plain values.
#include "binding.h"

static size_t word_length(const char *word)
{
    return strcspn(word, " ");
}

static const char *next_word(const char *word)
{
    word += word_length(word);
    return word + strspn(word, " |");
}

static bool refuse_call(const char *signature, const char *problem, const char *name)
{
    char function[32];
    snprintf(function, sizeof function, "%.*s", (int)word_length(signature), signature);
    char argument[64];
    snprintf(argument, sizeof argument, "%.*s", (int)word_length(name), name);
    raise_status(TV_ERR_TYPE, "%s() %s%s", function, problem, argument);
    return false;
}

static bool place_keyword(const char *signature, PyObject *keyword, PyObject *value,
                          PyObject **values)
{
    const char *name = PyUnicode_AsUTF8AndSize(keyword, NULL);
    if (!name)
        return false;
    for (const char *word = next_word(signature); *word; word = next_word(word), values++) {
        if (strlen(name) != word_length(word) || strncmp(name, word, strlen(name)) != 0)
            continue;
        if (*values)
            return refuse_call(signature, "got two values for ", name);
        *values = value;
        return true;
    }
    return refuse_call(signature, "has no argument named ", name);
}

bool parse_arguments(FASTCALL, const char *signature, PyObject **values)
{
    Py_ssize_t count = 0, required = -1;
    for (const char *c = signature; *c; c++) {
        if (*c == '|')
            required = count;
        else if (*c == ' ' && c[1] != '|')
            count++;
    }
    required = required < 0 ? count : required;
    if (nargs > count)
        return refuse_call(signature, "got too many arguments", "");
    for (Py_ssize_t i = 0; i < count; i++)
        values[i] = i < nargs ? args[i] : NULL;
    for (Py_ssize_t i = 0; kwnames && i < PyTuple_Size(kwnames); i++)
        if (!place_keyword(signature, PyTuple_GetItem(kwnames, i), args[nargs + i], values))
            return false;

    for (Py_ssize_t i = 0; i < count; i++) {
        if (i >= required && values[i] == Py_None)
            values[i] = NULL;
        if (i < required && !values[i]) {
            const char *word = signature;
            for (Py_ssize_t k = 0; k <= i; k++)
                word = next_word(word);
            return refuse_call(signature, "needs the argument ", word);
        }
    }
    return true;
}

bool to_integer(PyObject *object, const char *what, int64_t *value)
{
    int overflow = 0;
    *value = object ? PyLong_AsLongLongAndOverflow(object, &overflow) : 0;
    if (overflow)
        raise_status(TV_ERR_LIMIT, "%s does not fit 64 bits: %R", what, object);
    else if (*value == -1 && PyErr_Occurred())
        raise_status(TV_ERR_TYPE, "%s takes integers, not %R", what, Py_TYPE(object));
    else
        return true;
    return false;
}

bool to_size(PyObject *object, const char *what, size_t *value)
{
    int64_t integer;
    if (!to_integer(object, what, &integer))
        return false;
    if (integer < 0)
        raise_status(TV_ERR_ARGUMENT, "%s cannot be negative", what);
    *value = (size_t)integer;
    return integer >= 0;
}

bool to_flag(PyObject *object, bool *value)
{
    int truth = object ? PyObject_IsTrue(object) : 0;
    *value = truth > 0;
    return truth >= 0;
}

bool to_text(PyObject *object, const char *what, const char **text)
{
    Py_ssize_t length = 0;
    *text = object ? PyUnicode_AsUTF8AndSize(object, &length) : NULL;
    if (!object || (*text && strlen(*text) == (size_t)length))
        return true;
    raise_status(TV_ERR_TYPE, "%s must be a string of text, not %.100R", what, object);
    return false;
}

bool to_dtype(PyObject *object, tv_dtype *dtype)
{
    *dtype = TV_NO_DTYPE;
    if (!object)
        return true;
    OWNED *name =
        PyUnicode_Check(object) ? Py_NewRef(object) : call_support("dtype_name", "(O)", object);
    const char *text;
    if (!name || !to_text(name, "dtype", &text))
        return false;
    *dtype = tv_dtype_from_name(text);
    return succeeded(*dtype ? TV_OK : TV_ERR_TYPE);
}

bool to_scalar(PyObject *object, tv_scalar *scalar)
{
    *scalar = (tv_scalar){};
    TV_AUTO tv_view *view = object ? to_steady_view(object) : NULL;
    if (!view)
        return !object;
    if (tv_count(view) != 1) {
        raise_status(TV_ERR_SHAPE, "value must be one number");
        return false;
    }
    TV_AUTO tv_view *real = tv_is_quantized(view) ? tv_astype(view, TV_F32, NULL) : tv_retain(view);
    scalar->dtype = tv_dtype_of(real);
    return succeeded(WITHOUT_GIL(tv_read(real, NULL, scalar->bytes, sizeof scalar->bytes)));
}

bool to_rules(PyObject *rounding, PyObject *overflow, tv_rounding *rounding_out,
              tv_overflow *overflow_out)
{
    const char *name;
    *rounding_out = TV_ROUND_DEFAULT;
    *overflow_out = TV_OVERFLOW_DEFAULT;
    if (rounding && !(to_text(rounding, "rounding", &name) &&
                      succeeded(tv_rounding_from_name(name, rounding_out))))
        return false;
    return !overflow || (to_text(overflow, "overflow", &name) &&
                         succeeded(tv_overflow_from_name(name, overflow_out)));
}

bool to_padding(PyObject *object, int rank, tv_padding *padding)
{
    padding->before.rank = padding->after.rank = 0;
    OWNED *sides = object ? call_support("padding_sides", "(Oi)", object, rank) : NULL;
    if (!sides)
        return !object;
    return to_extents(PyTuple_GetItem(sides, 0), "padding", &padding->before) &&
           to_extents(PyTuple_GetItem(sides, 1), "padding", &padding->after);
}

bool to_extents(PyObject *object, const char *what, tv_extents *extents)
{
    Py_ssize_t count = PySequence_Check(object) ? PySequence_Size(object) : -1;
    if (count < 0) {
        PyErr_Clear();
        extents->rank = 1;
        return to_integer(object, what, extents->v);
    }
    if (count > TV_MAX_RANK) {
        raise_status(TV_ERR_LIMIT, "%s has rank %zd; the limit is %d", what, count, TV_MAX_RANK);
        return false;
    }
    for (extents->rank = 0; extents->rank < count; extents->rank++) {
        OWNED *item = PySequence_GetItem(object, extents->rank);
        if (!item || !to_integer(item, what, &extents->v[extents->rank]))
            return false;
    }
    return true;
}

bool to_axis(PyObject *object, const tv_view *view, int *axis)
{
    const char *name;
    int64_t number;
    if (object && PyUnicode_Check(object))
        return to_text(object, "axis", &name) &&
               succeeded((*axis = tv_find_axis(view, name)) >= 0 ? TV_OK : TV_ERR_RANGE);
    if (!to_integer(object, "axis", &number))
        return false;
    *axis = (int)number;
    if (*axis != number)
        raise_status(TV_ERR_RANGE, "axis %R is out of range", object);
    return *axis == number;
}

PyObject *to_axis_names(PyObject *axes, int rank, axis_names *names)
{
    names->text = NULL;
    names->listed = axes && !PyUnicode_Check(axes);
    if (!names->listed)
        return to_text(axes, "axes", &names->text) ? Py_NewRef(Py_None) : NULL;
    OWNED *items = PySequence_Check(axes) ? PySequence_Tuple(axes) : NULL;
    if (!items)
        return raise_status(TV_ERR_TYPE, "axes must be a string, or a name for each axis");
    if (PyTuple_Size(items) != rank)
        return raise_status(TV_ERR_SHAPE, "there are %zd names for %d axes", PyTuple_Size(items),
                            rank);
    for (int i = 0; i < rank; i++) {
        PyObject *name = PyTuple_GetItem(items, i);
        if (!to_text(name == Py_None ? NULL : name, "an axis name", &names->list[i]))
            return NULL;
    }
    return Py_NewRef(items);
}

PyObject *from_extents(const tv_extents *extents)
{
    PyObject *tuple = PyTuple_New(extents->rank);
    for (int i = 0; tuple && i < extents->rank; i++) {
        PyObject *value = PyLong_FromLongLong(extents->v[i]);
        if (!value || PyTuple_SetItem(tuple, i, value) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *from_scalar(const tv_scalar *scalar)
{
    union {
        int64_t integer;
        uint64_t natural;
        double parts[2];
    } value;
    TV_AUTO tv_view *stored =
        tv_wrap((void *)scalar->bytes, sizeof scalar->bytes, scalar->dtype, TV_EXTENTS(), NULL);
    TV_AUTO tv_view *wide = tv_astype(stored, tv_dtype_widest(scalar->dtype), NULL);
    if (!succeeded(tv_read(wide, NULL, &value, sizeof value)))
        return NULL;
    switch (tv_dtype_kind(scalar->dtype)) {
    case TV_KIND_BOOL: return PyBool_FromLong(value.integer);
    case TV_KIND_INT: return PyLong_FromLongLong(value.integer);
    case TV_KIND_UINT: return PyLong_FromUnsignedLongLong(value.natural);
    case TV_KIND_FLOAT: return PyFloat_FromDouble(value.parts[0]);
    default: return PyComplex_FromDoubles(value.parts[0], value.parts[1]);
    }
}

PyObject *from_text(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}
