// Storage whose regions are read and written by Python: see tenview._storage.
#include "binding.h"

/// Leaves the exception on this thread, for the call that started the copy to find.
static tv_status failed_in_python(void)
{
    return tv_fail(TV_ERR_IO, "a Python storage raised an exception");
}

static PyObject *from_steps(const tv_extents *steps)
{
    return steps ? from_extents(steps) : Py_NewRef(Py_None);
}

static tv_status read_steps(void *adapter, const tv_region *region, const tv_extents *steps,
                            void *buffer, size_t size)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *block = PyObject_CallMethod(adapter, "read", "(NNN)", from_extents(&region->origin),
                                          from_extents(&region->size), from_steps(steps));
    tv_view *view = block ? to_view(block, false) : NULL;
    Py_XDECREF(block);
    tv_status status = view ? WITHOUT_GIL(tv_read(view, NULL, buffer, size)) : failed_in_python();
    tv_release(view);
    PyGILState_Release(gil);
    return status;
}

static tv_status write_steps(void *adapter, const tv_region *region, const tv_extents *steps,
                             const void *buffer, size_t size)
{
    // Python may keep what it is given, so it gets memory of its own.
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *block = PyObject_CallMethod(adapter, "new_block", "(N)", from_extents(&region->size));
    tv_view *view = block ? to_view(block, false) : NULL;
    PyObject *done = NULL;
    if (view && succeeded(WITHOUT_GIL(tv_write(view, NULL, buffer, size))))
        done = PyObject_CallMethod(adapter, "write", "(NNO)", from_extents(&region->origin),
                                   from_steps(steps), block);
    tv_status status = done ? TV_OK : failed_in_python();
    tv_release(view);
    Py_XDECREF(done);
    Py_XDECREF(block);
    PyGILState_Release(gil);
    return status;
}

static tv_status read_region(void *adapter, const tv_region *region, void *buffer, size_t size)
{
    return read_steps(adapter, region, NULL, buffer, size);
}

static tv_status write_region(void *adapter, const tv_region *region, const void *buffer,
                              size_t size)
{
    return write_steps(adapter, region, NULL, buffer, size);
}

static PyObject *from_adapter(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *adapter, *given_dtype, *given_shape, *chunks;
    int writable, steps, thread_safe;
    unsigned long long identity;
    tv_dtype dtype;
    tv_extents shape, piece;
    tv_storage_options options = {};
    if (!PyArg_ParseTuple(arguments, "OsOOOpppK", &adapter, &options.name, &given_dtype,
                          &given_shape, &chunks, &writable, &steps, &thread_safe, &identity) ||
        !to_dtype(given_dtype, &dtype) || !to_extents(given_shape, "shape", &shape) ||
        (chunks != Py_None && !to_extents(chunks, "chunks", &piece)))
        return NULL;
    options.piece = chunks != Py_None ? &piece : NULL;
    options.thread_safe = thread_safe;
    options.identity[0] = UINT64_MAX; // no file is on that device
    options.identity[1] = identity;
    tv_storage_ops ops = {.read = read_region,
                          .write = writable ? write_region : NULL,
                          .read_steps = steps ? read_steps : NULL,
                          .write_steps = writable && steps ? write_steps : NULL,
                          .release = release_from_anywhere};
    tv_view *view = tv_from_storage(&ops, adapter, dtype, &shape, &options);
    if (view)
        Py_INCREF(adapter);
    return new_view(view);
}

PyMethodDef storage_functions[] = {
    {"from_adapter", from_adapter, METH_VARARGS, NULL},
    {0},
};
