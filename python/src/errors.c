// From tenview's failures to Python's exceptions.
#include "binding.h"

PyObject *support;
static PyObject *classes; ///< by status
static PyObject *export_error;

bool init_errors(void)
{
    OWNED *errors = PyImport_ImportModule("tenview._errors");
    classes = errors ? PyObject_GetAttrString(errors, "BY_STATUS") : NULL;
    export_error = classes ? PyObject_GetAttrString(errors, "ExportError") : NULL;
    return export_error != NULL;
}

static PyObject *class_of(tv_status status)
{
    return PyTuple_GetItem(classes, (Py_ssize_t)status < PyTuple_Size(classes) ? status : TV_OK);
}

void *raise_last(void)
{
    if (!PyErr_Occurred()) {
        OWNED *message = from_text(tv_last_error());
        if (message)
            PyErr_SetObject(class_of(tv_last_status()), message);
    }
    return NULL;
}

void *raise_status(tv_status status, const char *format, ...)
{
    PyErr_Clear();
    va_list arguments;
    va_start(arguments, format);
    PyErr_FormatV(class_of(status), format, arguments);
    va_end(arguments);
    return NULL;
}

void *refuse_export(PyObject *message)
{
    if (message && !PyErr_Occurred())
        PyErr_SetObject(export_error, message);
    Py_XDECREF(message);
    return NULL;
}

bool succeeded(tv_status status)
{
    if (status != TV_OK)
        raise_last();
    return status == TV_OK;
}

PyObject *none_or_raise(tv_status status)
{
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}
