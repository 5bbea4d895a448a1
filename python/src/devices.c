// Devices, mapping, and explaining a copy.
#include "binding.h"

#include <tenview/opencl.h>

bool to_device(PyObject *object, tv_device **device)
{
    const char *name;
    *device = NULL;
    if (object && PyTuple_Check(object) && PyObject_HasAttrString(object, "id")) // a tv.Device
        object = PyTuple_GetItem(object, 0);
    if (!to_text(object, "device", &name))
        return false;
    char word[5] = "", more;
    if (!name || (sscanf(name, "%4s %c", word, &more) == 1 && strcasecmp(word, "cpu") == 0))
        return true;
    if (!*word)
        return raise_status(TV_ERR_ARGUMENT, "device is blank: say 'cpu' or 'opencl'") != NULL;
    return (*device = WITHOUT_GIL(tv_device_open(name))) || raise_last();
}

GETTER(view_device)
{
    return from_text(tv_device_name(tv_device_of(view_of(self))));
}

PyObject *view_map(PyObject *self, FASTCALL)
{
    PyObject *given;
    const char *mode;
    if (!PARSE("map | mode", &given) || !to_text(given, "mode", &mode))
        return NULL;
    tv_view *view = view_of(self);
    unsigned access = !mode                         ? tv_capabilities(view) & TV_CAN_READ_WRITE
                      : strcasecmp(mode, "r") == 0  ? TV_CAN_READ
                      : strcasecmp(mode, "w") == 0  ? TV_CAN_WRITE
                      : strcasecmp(mode, "r+") == 0 ? TV_CAN_READ_WRITE
                                                    : 0;
    if (access == 0 && mode)
        return raise_status(TV_ERR_ARGUMENT, "mode is 'r', 'r+' or 'w', not %R", given);
    return new_view(WITHOUT_GIL(tv_map(view, access)));
}

PyObject *view_unmap(PyObject *self, FASTCALL)
{
    return PARSE("unmap", NULL) ? none_or_raise(WITHOUT_GIL(tv_unmap(view_of(self)))) : NULL;
}

PyObject *view_enter(PyObject *self, FASTCALL)
{
    if (!PARSE("__enter__", NULL))
        return NULL;
    return tv_mapped_device(view_of(self))
               ? Py_NewRef(self)
               : raise_status(TV_ERR_TYPE,
                              "only a view from map() can be used in a with statement");
}

PyObject *view_exit(PyObject *self, FASTCALL)
{
    (void)args, (void)nargs, (void)kwnames;
    bool is_mapped = tv_supports(view_of(self), TV_CAN_READ);
    return is_mapped ? view_unmap(self, NULL, 0, NULL) : Py_NewRef(Py_None);
}

static PyObject *describe_device(const tv_device_info *d)
{
    static const char *const KINDS[] = {
        [TV_DEVICE_OTHER] = "other", [TV_DEVICE_CPU] = "cpu", [TV_DEVICE_GPU] = "gpu"};
    char features[128];
    tv_features_text(d->features, features, sizeof features);
    return call_support("device_record", "(iNsNNnns)", d->index, from_text(d->name), KINDS[d->kind],
                        from_text(d->platform), from_text(d->driver), (Py_ssize_t)d->memory,
                        (Py_ssize_t)d->largest_buffer, features);
}

static PyObject *devices(PyObject *module, FASTCALL)
{
    (void)module;
    size_t count;
    if (!PARSE("devices", NULL))
        return NULL;
    if (WITHOUT_GIL(tv_list_devices(NULL, 0, &count)) != TV_OK)
        return PyList_New(0);
    tv_device_info *all = PyMem_Calloc(count, sizeof *all);
    OWNED *list = all ? PyList_New((Py_ssize_t)count) : PyErr_NoMemory();
    bool filled = all && list && succeeded(tv_list_devices(all, count, &count));
    for (size_t i = 0; filled && i < count; i++) {
        PyObject *item = describe_device(&all[i]);
        filled = item && PyList_SetItem(list, (Py_ssize_t)i, item) == 0;
    }
    PyMem_Free(all);
    return filled ? Py_NewRef(list) : NULL;
}

static PyObject *explain(PyObject *module, FASTCALL)
{
    (void)module;
    PyObject *given[5];
    tv_copy_options options = {};
    bool source;
    if (!PARSE("explain dst src | rounding overflow source", given) ||
        !to_rules(given[2], given[3], &options.rounding, &options.overflow) ||
        !to_flag(given[4], &source))
        return NULL;
    TV_AUTO tv_view *dst = to_view(given[0], false);
    TV_AUTO tv_view *src = dst ? to_view(given[1], true) : NULL;
    char *text = src ? tv_explain_copy(dst, src, &options, source ? TV_EXPLAIN_SOURCE : 0) : NULL;
    PyObject *result = text ? from_text(text) : raise_last();
    free(text);
    return result;
}

PyMethodDef device_functions[] = {
    METHOD("devices", devices, "devices()\n--\n\nThe OpenCL devices; none if there is no OpenCL."),
    METHOD("explain", explain,
           "explain(dst, src, rounding=None, overflow=None, source=False)\n--\n\n"
           "How copy() would fill a view on a device: a line for each piece, and with source,\n"
           "the OpenCL C of its kernel."),
    {0},
};
