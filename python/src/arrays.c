// Reading views into new NumPy arrays. tenview._numpy does the rest of __array__.
#include "binding.h"

/// numpy.empty, and NumPy's object for each type that has been asked for.
static PyObject *empty, *numpy_types[TV_DTYPE_END];

static PyObject *new_array(PyObject *module, PyObject *object)
{
    (void)module;
    TV_AUTO tv_view *view = to_view(object, false);
    if (!view)
        return NULL;
    tv_dtype dtype = tv_dtype_of(view);
    if (!numpy_types[dtype]) {
        PyObject *type;
        OWNED *pair = call_support("array_maker", "(s)", tv_dtype_name(dtype));
        if (!pair || !PyArg_ParseTuple(pair, "OO", &empty, &type))
            return NULL;
        Py_INCREF(empty);
        numpy_types[dtype] = Py_NewRef(type);
    }
    tv_extents sizes = tv_shape(view);
    OWNED *shape = from_extents(&sizes);
    OWNED *array =
        shape ? PyObject_CallFunctionObjArgs(empty, shape, numpy_types[dtype], NULL) : NULL;
    TV_AUTO tv_view *dst = array ? to_view(array, false) : NULL;
    return dst && copy_views(dst, view, NULL) ? Py_NewRef(array) : NULL;
}

PyObject *view_array(PyObject *self, FASTCALL)
{
    PyObject *given[2];
    if (!PARSE("__array__ | dtype copy", given))
        return NULL;
    if (!given[0] && !given[1] && !tv_supports(view_of(self), TV_CAN_ACCESS_MEMORY) &&
        !tv_is_quantized(view_of(self)))
        return new_array(NULL, self);
    return call_support("to_array", "(OOO)", self, given[0] ? given[0] : Py_None,
                        given[1] ? given[1] : Py_None);
}

PyMethodDef array_functions[] = {{"new_array", new_array, METH_O, NULL}, {0}};
