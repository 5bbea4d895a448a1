// The module tenview._core: new tensors, joins and settings.
#include "binding.h"

static PyObject *new_tensor(FASTCALL, const char *signature,
                            tv_view *(*make)(tv_dtype, const tv_extents *,
                                             const tv_alloc_options *))
{
    PyObject *given[7];
    AUTO_DEVICE *device = NULL;
    tv_extents shape;
    tv_dtype dtype;
    tv_padding padding;
    tv_alloc_options options = {.padding = &padding};
    axis_names names;
    if (!PARSE(signature, given) || !to_extents(given[0], "shape", &shape) ||
        !to_dtype(given[1], &dtype) || !to_padding(given[3], shape.rank, &padding) ||
        !to_device(given[4], &device) ||
        !to_size(given[5], "row_alignment", &options.row_alignment) ||
        !to_flag(given[6], &options.deferred))
        return NULL;
    OWNED *keeper = to_axis_names(given[2], shape.rank, &names);
    if (!keeper)
        return NULL;
    options.device = device;
    options.axes = names.text;
    options.axis_names = names.listed ? names.list : NULL;
    return new_view(make(dtype, &shape, &options));
}

#define TENSOR_ARGUMENTS " shape dtype | axes padding device row_alignment deferred"

static PyObject *empty(PyObject *module, FASTCALL)
{
    (void)module;
    return new_tensor(args, nargs, kwnames, "empty" TENSOR_ARGUMENTS, tv_empty);
}

static PyObject *zeros(PyObject *module, FASTCALL)
{
    (void)module;
    return new_tensor(args, nargs, kwnames, "zeros" TENSOR_ARGUMENTS, tv_zeros);
}

static PyObject *join(FASTCALL, const char *signature,
                      tv_view *(*make)(tv_view *const *, size_t, int))
{
    PyObject *given[2];
    if (!PARSE(signature, given))
        return NULL;
    OWNED *items = call_support("as_tuple", "(O)", given[0]);
    if (!items)
        return NULL;
    Py_ssize_t count = PyTuple_Size(items), taken = 0;
    tv_view **views = PyMem_Calloc((size_t)count + 1, sizeof(tv_view *));
    if (!views)
        return PyErr_NoMemory();
    while (taken < count && (views[taken] = to_view(PyTuple_GetItem(items, taken), false)))
        taken++;
    int axis = 0;
    PyObject *result = NULL;
    if (taken == count && (count == 0 || to_axis(given[1], views[0], &axis)))
        result = new_view(make(views, (size_t)count, axis));
    while (taken > 0)
        tv_release(views[--taken]);
    PyMem_Free(views);
    return result;
}

static PyObject *concat(PyObject *module, FASTCALL)
{
    (void)module;
    return join(args, nargs, kwnames, "concat views | axis", tv_concat);
}

static PyObject *stack(PyObject *module, FASTCALL)
{
    (void)module;
    return join(args, nargs, kwnames, "stack views | axis", tv_stack);
}

static PyObject *set_threads(PyObject *module, FASTCALL)
{
    (void)module;
    PyObject *given;
    size_t count;
    if (!PARSE("set_threads n", &given) ||
        !to_size(given == Py_None ? NULL : given, "the number of threads", &count))
        return NULL;
    return none_or_raise(tv_set_threads(count < TV_MAX_THREADS ? (int)count : TV_MAX_THREADS));
}

static PyObject *get_threads(PyObject *module, FASTCALL)
{
    (void)module;
    return PARSE("get_threads", NULL) ? PyLong_FromLong(tv_threads()) : NULL;
}

static PyObject *tier(PyObject *module, FASTCALL)
{
    (void)module;
    const char *name = PARSE("tier", NULL) ? tv_tier() : NULL;
    return name ? from_text(name) : raise_last();
}

#define TENSOR_SIGNATURE                                                                           \
    "(shape, dtype, axes=None, padding=None, device=None, row_alignment=0, "                       \
    "deferred=False)\n--\n\n"

static PyMethodDef functions[] = {
    METHOD(
        "empty", empty,
        "empty" TENSOR_SIGNATURE "A new tensor, with unspecified values.\n\n"
        "padding is room around the elements, given as widths are to np.pad. With row_alignment,\n"
        "each row starts on a multiple of that many bytes. A deferred tensor takes no memory\n"
        "until allocate(). device is 'cpu' for host memory, or 'opencl', 'opencl:1' and so on."),
    METHOD("zeros", zeros, "zeros" TENSOR_SIGNATURE "A new tensor of zeros. See empty()."),
    METHOD(
        "concat", concat,
        "concat(views, axis=0)\n--\n\nA lazy view of views of one type, end to end along an axis."),
    METHOD("stack", stack,
           "stack(views, axis=0)\n--\n\nA lazy view of views of one type and shape, along a new "
           "axis."),
    METHOD("set_threads", set_threads,
           "set_threads(n)\n--\n\nUse at most n threads in a copy; 0 restores the default."),
    METHOD("get_threads", get_threads, "get_threads()\n--\n\nThe most threads that a copy uses."),
    METHOD("tier", tier,
           "tier()\n--\n\nThe kernels in use: 'portable', 'avx2', 'avx512' or 'neon'."),
    {0},
};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tenview._core", .m_size = -1,
                                     .m_methods = functions};
    OWNED *module = PyModule_Create(&definition);
    bool ready = module && init_errors() && (support = PyImport_ImportModule("tenview._support")) &&
                 init_view_type(module) && init_plan_type(module) &&
                 PyModule_AddFunctions(module, import_functions) == 0 &&
                 PyModule_AddFunctions(module, copy_functions) == 0 &&
                 PyModule_AddFunctions(module, storage_functions) == 0 &&
                 PyModule_AddFunctions(module, file_functions) == 0 &&
                 PyModule_AddFunctions(module, array_functions) == 0 &&
                 PyModule_AddFunctions(module, value_functions) == 0 &&
                 PyModule_AddFunctions(module, image_functions) == 0 &&
                 PyModule_AddFunctions(module, device_functions) == 0 &&
                 PyModule_AddStringConstant(module, "__version__", tv_version()) == 0;
    return ready ? Py_NewRef(module) : NULL;
}
