// The methods of View.
#include "binding.h"

tv_view *name_axes(tv_view *view, PyObject *axes)
{
    if (!view || !axes)
        return view;
    TV_AUTO tv_view *unnamed = view;
    axis_names names;
    OWNED *keeper = to_axis_names(axes, tv_rank(view), &names);
    if (!keeper)
        return NULL;
    return names.listed ? tv_with_axis_names(unnamed, names.list, (size_t)tv_rank(view))
                        : tv_with_axes(unnamed, names.text);
}

static PyObject *with_axes(PyObject *self, FASTCALL)
{
    PyObject *axes;
    if (!PARSE("with_axes axes", &axes))
        return NULL;
    return new_view(axes == Py_None ? tv_with_axes(view_of(self), NULL)
                                    : name_axes(tv_retain(view_of(self)), axes));
}

/// Reads `f(1, 2)`, `f((1, 2))` and `f(keyword=(1, 2))` alike. With a view, values are its axes.
static bool parse_listed(FASTCALL, const char *signature, const tv_view *view, tv_extents *values)
{
    const char *what = strchr(signature, ' ') + 1;
    OWNED *items = NULL;
    if (kwnames || (nargs == 1 && PySequence_Check(args[0]) && !PyUnicode_Check(args[0]))) {
        PyObject *only;
        if (!PARSE(signature, &only))
            return false;
        if (!view || !(PyTuple_Check(only) || PyList_Check(only)))
            return to_extents(only, what, values);
        if (!(items = PySequence_Tuple(only)))
            return false;
        nargs = PyTuple_Size(items);
    }
    if (nargs > TV_MAX_RANK)
        return raise_status(TV_ERR_LIMIT, "%s has rank %zd; the limit is %d", what, nargs,
                            TV_MAX_RANK);
    for (values->rank = 0; values->rank < nargs; values->rank++) {
        PyObject *item = items ? PyTuple_GetItem(items, values->rank) : args[values->rank];
        int axis = 0;
        if (view ? !to_axis(item, view, &axis) : !to_integer(item, what, &values->v[values->rank]))
            return false;
        if (view)
            values->v[values->rank] = axis;
    }
    return true;
}

static PyObject *permute(PyObject *self, FASTCALL)
{
    const char *names;
    tv_extents order;
    if (nargs == 1 && !kwnames && PyUnicode_Check(args[0]))
        return to_text(args[0], "axes", &names) ? new_view(tv_permute_named(view_of(self), names))
                                                : NULL;
    if (!parse_listed(args, nargs, kwnames, "permute axes", view_of(self), &order))
        return NULL;
    return new_view(tv_permute(view_of(self), &order));
}

static PyObject *flip(PyObject *self, FASTCALL)
{
    tv_extents axes;
    if (!parse_listed(args, nargs, kwnames, "flip axis", view_of(self), &axes))
        return NULL;
    if (nargs == 0 && !kwnames)
        for (; axes.rank < tv_rank(view_of(self)); axes.rank++)
            axes.v[axes.rank] = axes.rank;
    tv_view *view = tv_select(view_of(self), NULL, 0);
    for (int i = 0; i < axes.rank; i++) {
        TV_AUTO tv_view *before = view;
        view = tv_flip(before, axes.v[i] == (int)axes.v[i] ? (int)axes.v[i] : INT_MAX);
    }
    return new_view(view);
}

static PyObject *reshape(PyObject *self, FASTCALL)
{
    tv_extents shape;
    if (!parse_listed(args, nargs, kwnames, "reshape shape", NULL, &shape))
        return NULL;
    return new_view(tv_reshape(view_of(self), &shape));
}

static PyObject *broadcast_to(PyObject *self, FASTCALL)
{
    tv_extents shape;
    if (!parse_listed(args, nargs, kwnames, "broadcast_to shape", NULL, &shape))
        return NULL;
    return new_view(tv_broadcast(view_of(self), &shape));
}

static PyObject *on_axis(PyObject *self, FASTCALL, const char *signature,
                         tv_view *(*operation)(tv_view *, int))
{
    PyObject *given;
    int axis;
    if (!PARSE(signature, &given) || !to_axis(given, view_of(self), &axis))
        return NULL;
    return new_view(operation(view_of(self), axis));
}

static PyObject *unsqueeze(PyObject *self, FASTCALL)
{
    return on_axis(self, args, nargs, kwnames, "unsqueeze axis", tv_insert_axis);
}

static PyObject *squeeze(PyObject *self, FASTCALL)
{
    return on_axis(self, args, nargs, kwnames, "squeeze axis", tv_drop_axis);
}

static PyObject *subtensor(PyObject *self, FASTCALL)
{
    PyObject *given[3];
    tv_region region;
    bool extend;
    if (!PARSE("subtensor origin size | extend_parent", given) ||
        !to_extents(given[0], "origin", &region.origin) ||
        !to_extents(given[1], "size", &region.size) || !to_flag(given[2], &extend))
        return NULL;
    return new_subtensor(tv_subtensor(view_of(self), &region, extend ? TV_EXTEND_PARENT : 0), self);
}

/// Takes over the views.
static PyObject *list_of_parts(PyObject *parent, tv_view **parts, size_t count)
{
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; i < count; i++) {
        PyObject *part = list ? new_subtensor(tv_retain(parts[i]), parent) : NULL;
        tv_release(parts[i]);
        if (!part || PyList_SetItem(list, (Py_ssize_t)i, part) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *split(PyObject *self, FASTCALL)
{
    PyObject *given[2];
    int axis;
    size_t count;
    if (!PARSE("split sizes | axis", given) || !to_axis(given[1], view_of(self), &axis))
        return NULL;
    OWNED *items = NULL;
    if (PySequence_Check(given[0]) ? !(items = PySequence_Tuple(given[0]))
                                   : !to_size(given[0], "sizes", &count))
        return NULL;
    count = items ? (size_t)PyTuple_Size(items) : count;
    int64_t *sizes = PyMem_Calloc(count, sizeof *sizes);
    tv_view **parts = PyMem_Calloc(count, sizeof(tv_view *));
    bool ready = sizes && parts;
    if (!ready)
        raise_status(TV_ERR_MEMORY, "out of memory for %zu parts", count);
    for (size_t i = 0; ready && items && i < count; i++)
        ready = to_integer(PyTuple_GetItem(items, (Py_ssize_t)i), "sizes", &sizes[i]);
    ready = ready && succeeded(tv_split(view_of(self), axis, items ? sizes : NULL, parts, count));
    PyObject *list = ready ? list_of_parts(self, parts, count) : NULL;
    PyMem_Free(sizes);
    PyMem_Free(parts);
    return list;
}

static PyObject *resize(PyObject *self, FASTCALL)
{
    PyObject *given[2];
    tv_extents shape;
    tv_dtype dtype;
    if (!PARSE("resize shape | dtype", given) || !to_extents(given[0], "shape", &shape) ||
        !to_dtype(given[1], &dtype))
        return NULL;
    // The GIL stays held here: it keeps other threads from looking at the view while it changes.
    return none_or_raise(tv_resize(view_of(self), &shape, dtype));
}

static PyObject *allocate(PyObject *self, FASTCALL)
{
    return PARSE("allocate", NULL) ? none_or_raise(tv_allocate(view_of(self))) : NULL;
}

static PyObject *extend_padding(PyObject *self, FASTCALL)
{
    PyObject *widths;
    tv_padding padding;
    if (!PARSE("extend_padding widths", &widths) ||
        !to_padding(widths, tv_rank(view_of(self)), &padding))
        return NULL;
    return none_or_raise(tv_extend_padding(view_of(self), &padding));
}

static PyObject *align_rows(PyObject *self, FASTCALL)
{
    PyObject *given;
    size_t alignment;
    if (!PARSE("align_rows alignment", &given) || !to_size(given, "alignment", &alignment))
        return NULL;
    return none_or_raise(tv_align_rows(view_of(self), alignment));
}

static PyObject *with_padding(PyObject *self, FASTCALL)
{
    return PARSE("with_padding", NULL) ? new_view(tv_with_padding(view_of(self))) : NULL;
}

static bool to_border(PyObject *mode, PyObject *value, tv_border_options *options)
{
    const char *name;
    *options = (tv_border_options){};
    return to_text(mode, "mode", &name) &&
           (!name || succeeded(tv_border_from_name(name, &options->mode))) &&
           to_scalar(value, &options->value);
}

static PyObject *fill_border(PyObject *self, FASTCALL)
{
    PyObject *given[2];
    tv_border_options options;
    if (!PARSE("fill_border | mode value", given) || !to_border(given[0], given[1], &options))
        return NULL;
    TV_AUTO tv_view *view = to_steady_view(self);
    return none_or_raise(WITHOUT_GIL(tv_fill_border(view, &options)));
}

static PyObject *pad(PyObject *self, FASTCALL)
{
    PyObject *given[3];
    tv_padding widths;
    tv_border_options options;
    if (!PARSE("pad widths | mode value", given) ||
        !to_padding(given[0], tv_rank(view_of(self)), &widths) ||
        !to_border(given[1], given[2], &options))
        return NULL;
    return new_view(tv_pad(view_of(self), &widths, &options));
}

static PyObject *fill(PyObject *self, FASTCALL)
{
    PyObject *value;
    TV_AUTO tv_view *src = PARSE("fill value", &value) ? to_view(value, true) : NULL;
    return src && copy_views(view_of(self), src, NULL) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *to_layout(PyObject *self, FASTCALL)
{
    PyObject *given;
    const char *layout;
    if (!PARSE("to_layout layout", &given) || !to_text(given, "layout", &layout))
        return NULL;
    return new_view(tv_to_layout(view_of(self), layout));
}

static PyObject *from_layout(PyObject *self, FASTCALL)
{
    PyObject *given[2];
    const char *layout;
    tv_extents shape;
    if (!PARSE("from_layout layout | shape", given) || !to_text(given[0], "layout", &layout) ||
        (given[1] && !to_extents(given[1], "shape", &shape)))
        return NULL;
    return new_view(tv_from_layout(view_of(self), layout, given[1] ? &shape : NULL));
}

static PyObject *item(PyObject *self, FASTCALL)
{
    tv_scalar value;
    if (!PARSE("item", NULL))
        return NULL;
    if (tv_count(view_of(self)) != 1)
        return raise_status(TV_ERR_SHAPE,
                            "only a view of one element is a number; this one has %lld",
                            (long long)tv_count(view_of(self)));
    return to_scalar(self, &value) ? from_scalar(&value) : NULL;
}

static PyObject *to_complex(PyObject *self, FASTCALL)
{
    OWNED *value = item(self, args, nargs, kwnames);
    return value ? PyObject_CallFunctionObjArgs((PyObject *)&PyComplex_Type, value, NULL) : NULL;
}

static PyObject *copy(PyObject *self, FASTCALL)
{
    interruptible state = {};
    PyObject *given;
    AUTO_DEVICE *device = NULL;
    TV_AUTO tv_view *view =
        PARSE("copy | device", &given) && to_device(given, &device) ? to_steady_view(self) : NULL;
    if (!view)
        return NULL;
    return new_view(!device && is_small_copy(view, view)
                        ? tv_clone(view, NULL)
                        : WITHOUT_GIL(tv_clone_to(view, device, make_interruptible(&state))));
}

static PyObject *dlpack_device(PyObject *self, FASTCALL)
{
    (void)self;
    return PARSE("__dlpack_device__", NULL) ? Py_BuildValue("(ii)", DLPACK_CPU, 0) : NULL;
}

#define SIGNED(name, function, parameters, doc)                                                    \
    METHOD(name, function, name "($self" parameters ")\n--\n\n" doc)
#define DOCUMENTED(function, parameters, doc) SIGNED(#function, function, parameters, doc)
#define ELSEWHERE(name, parameters, doc) SIGNED(#name, view_##name, parameters, doc)

PyMethodDef view_methods[] = {
    DOCUMENTED(with_axes, ", axes",
               "The same view with its axes named: 'nchw', a name for each, or None."),
    DOCUMENTED(permute, ", *axes",
               "Reorder the axes, by number or by name: permute(2, 0, 1), permute('chw')."),
    DOCUMENTED(flip, ", *axis", "Reverse the given axes, or all of them."),
    DOCUMENTED(reshape, ", *shape",
               "The same elements under a new shape. Raises if that would take a copy."),
    DOCUMENTED(broadcast_to, ", *shape",
               "Repeat axes of size 1, as NumPy does. The result is read-only."),
    DOCUMENTED(unsqueeze, ", axis", "Add an axis of size 1."),
    DOCUMENTED(squeeze, ", axis", "Remove an axis of size 1."),
    DOCUMENTED(subtensor, ", origin, size, extend_parent=False",
               "A window that knows its parent. With extend_parent, the parent grows to hold it."),
    DOCUMENTED(split, ", sizes, axis=0",
               "Sub-tensors along an axis: of these sizes, or this many equal ones."),
    DOCUMENTED(
        resize, ", shape, dtype=None",
        "Change the shape or type in place. Values keep their coordinates; new ones are zero."),
    DOCUMENTED(allocate, "", "Take the memory of a tensor that was made with deferred=True."),
    DOCUMENTED(extend_padding, ", widths", "Make the room around the elements at least this wide."),
    DOCUMENTED(align_rows, ", alignment", "Make each row start on a multiple of this many bytes."),
    DOCUMENTED(with_padding, "", "A view of the elements together with their padding."),
    DOCUMENTED(fill_border, ", mode='constant', value=0",
               "Write the padding, with a mode of pad()."),
    DOCUMENTED(pad, ", widths, mode='constant', value=0",
               "A lazy, larger view, as from np.pad. The modes are constant, edge (or replicate),\n"
               "reflect, symmetric and wrap."),
    DOCUMENTED(fill, ", value", "Set every element."),
    ELSEWHERE(astype, ", dtype, rounding=None, overflow=None",
              "A lazy, read-only view of the values as another type. See copy() for the options."),
    ELSEWHERE(
        affine, ", scale=1, offset=0, axis=None",
        "A lazy view of x * scale + offset, in float32; in float64 for that and for wide "
        "integers.\n"
        "Each is a number, or a vector along axis. Without axis, vectors broadcast as in NumPy."),
    ELSEWHERE(resample, ", shape, method='linear'",
              "A lazy view with new sizes on up to two axes, by 'linear' or 'nearest'."),
    ELSEWHERE(quantized, ", scale, zero_point=None, axis=None, block=None, skip=None",
              "The same elements, taken as codes for (code - zero_point) * scale.\n"
              "scale is a number, a vector along axis, or a tensor with a value for each block."),
    ELSEWHERE(quantize,
              ", dtype, scale, zero_point=None, axis=None, block=None, skip=None, rounding=None, "
              "overflow=None",
              "A lazy view of the values, quantized to dtype. See quantized()."),
    ELSEWHERE(stored, "", "The codes of a quantized view, as a plain one."),
    ELSEWHERE(
        to_format, ", format, matrix=None, range=None",
        "A lazy image in another pixel format. By default it has this one's matrix and range."),
    ELSEWHERE(frame, "", "The planes of an image below each other, as OpenCV keeps them."),
    DOCUMENTED(to_layout, ", layout",
               "A view of named axes in a layout such as 'NHWC' or 'nChw8c'."),
    DOCUMENTED(from_layout, ", layout, shape=None",
               "The plain view of data that is in a blocked layout."),
    DOCUMENTED(item, "",
               "The only element, as a Python number: its real value, if it is quantized."),
    DOCUMENTED(copy, ", device='cpu'",
               "A copy in new, packed memory, with the same quantization or pixel format."),
    ELSEWHERE(map, ", mode='r+'",
              "A host view of a view on a device, until the end of a with statement or unmap().\n"
              "mode is 'r', 'r+', or 'w' if every element will be overwritten."),
    ELSEWHERE(unmap, "", "End the mapping that this view shows."),
    METHOD("__enter__", view_enter, NULL),
    METHOD("__exit__", view_exit, NULL),
    METHOD("__reduce__", view_reduce, NULL),
    METHOD("__dask_tokenize__", view_token, NULL),
    METHOD("__complex__", to_complex, NULL),
    METHOD("__array__", view_array, NULL),
    METHOD("__dlpack__", view_dlpack, NULL),
    METHOD("__dlpack_device__", dlpack_device, NULL),
    {0},
};
