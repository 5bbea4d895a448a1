// What the files of the extension module share. It uses Python's stable ABI, and tenview's public
// headers. Unless said otherwise, a function that returns false or NULL has raised an exception.
#pragma once

#define Py_LIMITED_API 0x030b0000
#include <Python.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenview/backend.h>
#include <tenview/io.h>
#include <tenview/tenview.h>

static inline void release_object(PyObject **object)
{
    Py_XDECREF(*object);
}

/// A reference that is dropped when the variable goes out of scope.
#define OWNED __attribute__((cleanup(release_object), unused)) PyObject

/// The parameters of a METH_FASTCALL | METH_KEYWORDS function, after the first.
#define FASTCALL PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames
#define GETTER(name) PyObject *name(PyObject *self, __attribute__((unused)) void *closure)
#define METHOD(name, function, doc)                                                                \
    {name, (PyCFunction)(void (*)(void))(function), METH_FASTCALL | METH_KEYWORDS, doc}

// errors.c

bool init_errors(void);

/// Raises the thread's last tenview failure, unless a callback has raised something already.
void *raise_last(void);
void *raise_status(tv_status status, const char *format, ...);

/// Both protocols of export ask for a BufferError. Takes over `message`.
void *refuse_export(PyObject *message);

bool succeeded(tv_status status);
PyObject *none_or_raise(tv_status status);

/// Calls a function of tenview._support.
#define call_support(name, ...) PyObject_CallMethod(support, name, __VA_ARGS__)
extern PyObject *support;

// arguments.c

/// Sorts the arguments into `values`, by the signature "function required1 required2 | optional".
/// An optional argument that is absent or None is NULL.
bool parse_arguments(FASTCALL, const char *signature, PyObject **values);
#define PARSE(signature, values) parse_arguments(args, nargs, kwnames, signature, values)

// Each of these takes NULL, and then gives the default.
bool to_integer(PyObject *object, const char *what, int64_t *value);
bool to_size(PyObject *object, const char *what, size_t *value);
bool to_flag(PyObject *object, bool *value);
bool to_text(PyObject *object, const char *what, const char **text);
bool to_dtype(PyObject *object, tv_dtype *dtype);
bool to_scalar(PyObject *object, tv_scalar *scalar);
bool to_rules(PyObject *rounding, PyObject *overflow, tv_rounding *rounding_out,
              tv_overflow *overflow_out);
bool to_padding(PyObject *object, int rank, tv_padding *padding);

/// A sequence of integers, or one integer.
bool to_extents(PyObject *object, const char *what, tv_extents *extents);

/// An axis by number or by name.
bool to_axis(PyObject *object, const tv_view *view, int *axis);

typedef struct axis_names {
    const char *text; ///< "nchw", or NULL
    bool listed;
    const char *list[TV_MAX_RANK];
} axis_names;

/// Reads a string, or a sequence of strings and None. They last as long as the object returned.
PyObject *to_axis_names(PyObject *axes, int rank, axis_names *names);

PyObject *from_extents(const tv_extents *extents);
PyObject *from_scalar(const tv_scalar *scalar);
PyObject *from_text(const char *text);

// view.c

typedef struct view_object {
    PyObject_HEAD
    tv_view *view;
    PyObject *parent; ///< of a sub-tensor
    bool as_bits;     ///< the buffer protocol shows its elements as unsigned integers
} view_object;

extern PyTypeObject *view_type;
bool init_view_type(PyObject *module);

static inline tv_view *view_of(PyObject *self)
{
    return ((view_object *)self)->view;
}

/// Takes over the reference. Raises the last failure if `view` is NULL.
PyObject *new_view(tv_view *view);

/// The same for a sub-tensor of `parent`.
PyObject *new_subtensor(tv_view *view, PyObject *parent);

// methods.c

extern PyMethodDef view_methods[];

/// Takes over `view`, and returns it with `axes`, or as it is if that is NULL.
tv_view *name_axes(tv_view *view, PyObject *axes);

// values.c

PyObject *view_astype(PyObject *self, FASTCALL);
PyObject *view_affine(PyObject *self, FASTCALL);
PyObject *view_resample(PyObject *self, FASTCALL);
PyObject *view_quantized(PyObject *self, FASTCALL);
PyObject *view_quantize(PyObject *self, FASTCALL);
PyObject *view_stored(PyObject *self, FASTCALL);
GETTER(view_quantization);
extern PyMethodDef value_functions[];

// images.c

PyObject *view_to_format(PyObject *self, FASTCALL);
PyObject *view_frame(PyObject *self, FASTCALL);
GETTER(view_format);
GETTER(view_matrix);
GETTER(view_range);
GETTER(view_planes);
extern PyMethodDef image_functions[];

// devices.c

static inline void release_device(tv_device **device)
{
    tv_device_release(*device);
}
#define AUTO_DEVICE __attribute__((cleanup(release_device))) tv_device

/// Sets `*device` to a new reference; or to NULL, for None and "cpu".
bool to_device(PyObject *object, tv_device **device);

PyObject *view_map(PyObject *self, FASTCALL);
PyObject *view_unmap(PyObject *self, FASTCALL);
PyObject *view_enter(PyObject *self, FASTCALL);
PyObject *view_exit(PyObject *self, FASTCALL);
GETTER(view_device);
extern PyMethodDef device_functions[];

// files.c

GETTER(view_chunks);
GETTER(view_source);
PyObject *view_reduce(PyObject *self, FASTCALL);
PyObject *view_token(PyObject *self, FASTCALL);
extern PyMethodDef file_functions[];

// subscript.c

PyObject *view_subscript(PyObject *self, PyObject *key);
int view_assign(PyObject *self, PyObject *key, PyObject *value);

// import.c

/// A new reference to a view of anything that tenview.view() takes. With `as_source`, also of
/// numbers, lists and whatever NumPy can convert.
tv_view *to_view(PyObject *object, bool as_source);

/// A source that no other thread can resize while this one works on it without the GIL. tv_copy()
/// sees to that itself.
tv_view *to_steady_view(PyObject *object);

/// Drops a reference to a Python object, from any thread and at any time.
void release_from_anywhere(void *object);

extern PyMethodDef import_functions[];

// export.c

#define VERSIONED_CAPSULE "dltensor_versioned"
#define LEGACY_CAPSULE "dltensor"
enum {
    DLPACK_CPU = 1
};

/// The type that a format of the buffer protocol stands for, or TV_NO_DTYPE. Raises nothing.
tv_dtype dtype_of_format(const char *format, Py_ssize_t item_size, tv_byte_order *order);

int view_get_buffer(PyObject *self, Py_buffer *buffer, int flags);
void view_release_buffer(PyObject *self, Py_buffer *buffer);
PyObject *view_dlpack(PyObject *self, FASTCALL);

// arrays.c

PyObject *view_array(PyObject *self, FASTCALL);
extern PyMethodDef array_functions[];

// copy.c

/// Options for a copy that looks for signals now and then. It must stay where it is made.
typedef struct interruptible {
    tv_copy_options options;
    int64_t last_look;
} interruptible;

tv_copy_options *make_interruptible(interruptible *state);

/// True for a copy that keeps the GIL.
bool is_small_copy(const tv_view *dst, const tv_view *src);

/// Copies, releasing the GIL unless the copy is small. `options` may be NULL.
bool copy_views(tv_view *dst, tv_view *src, const tv_copy_options *options);

/// Makes a call without the GIL, and gives its result.
#define WITHOUT_GIL(call)                                                                          \
    ({                                                                                             \
        PyThreadState *thread_ = PyEval_SaveThread();                                              \
        typeof(call) result_ = (call);                                                             \
        PyEval_RestoreThread(thread_);                                                             \
        result_;                                                                                   \
    })

extern PyMethodDef copy_functions[];
bool init_plan_type(PyObject *module);

// storage.c

extern PyMethodDef storage_functions[];
