// The View type: its life, properties and protocols.
#include "binding.h"

PyTypeObject *view_type;
static PyObject *dtype_objects[TV_DTYPE_END];

PyObject *new_view(tv_view *view)
{
    if (!view)
        return raise_last();
    view_object *self = PyObject_New(view_object, view_type);
    if (!self) {
        tv_release(view);
        return NULL;
    }
    self->view = view;
    self->parent = NULL;
    self->as_bits = false;
    return (PyObject *)self;
}

PyObject *new_subtensor(tv_view *view, PyObject *parent)
{
    PyObject *self = new_view(view);
    if (self)
        ((view_object *)self)->parent = Py_NewRef(parent);
    return self;
}

static void dealloc(PyObject *object)
{
    view_object *self = (view_object *)object;
    PyObject *parent = self->parent;
    tv_release(self->view);
    PyObject_Free(self);
    Py_DECREF(view_type);
    // A loop, since windows may be nested deeper than the stack.
    while (parent && Py_REFCNT(parent) == 1) {
        PyObject *next = ((view_object *)parent)->parent;
        ((view_object *)parent)->parent = NULL;
        Py_DECREF(parent);
        parent = next;
    }
    Py_XDECREF(parent);
}

static PyObject *repr(PyObject *self)
{
    char text[1024];
    tv_describe(view_of(self), text, sizeof text);
    return call_support("view_repr", "(N)", from_text(text));
}

static GETTER(get_shape)
{
    tv_extents shape = tv_shape(view_of(self));
    return from_extents(&shape);
}

static GETTER(get_ndim)
{
    return PyLong_FromLong(tv_rank(view_of(self)));
}

static GETTER(get_size)
{
    return PyLong_FromLongLong(tv_count(view_of(self)));
}

static GETTER(get_dtype)
{
    return Py_NewRef(dtype_objects[tv_dtype_of(view_of(self))]);
}

static GETTER(get_itemsize)
{
    return PyLong_FromSize_t(tv_dtype_size(tv_dtype_of(view_of(self))));
}

static GETTER(get_nbytes)
{
    return PyLong_FromSize_t(tv_packed_size(tv_dtype_of(view_of(self)), tv_count(view_of(self))));
}

static GETTER(get_axes)
{
    bool any = false;
    OWNED *names = PyTuple_New(tv_rank(view_of(self)));
    for (int i = 0; names && i < tv_rank(view_of(self)); i++) {
        const char *name = tv_axis_name(view_of(self), i);
        PyObject *item = name ? from_text(name) : Py_NewRef(Py_None);
        if (!item || PyTuple_SetItem(names, i, item) != 0)
            return NULL;
        any |= name != NULL;
    }
    return names ? Py_NewRef(any ? names : Py_None) : NULL;
}

static GETTER(get_layout)
{
    char name[TV_MAX_RANK + 1];
    return tv_layout_name(view_of(self), name, sizeof name) > 0 ? from_text(name)
                                                                : Py_NewRef(Py_None);
}

static GETTER(get_capabilities)
{
    return call_support("capability_names", "(I)", tv_capabilities(view_of(self)));
}

static GETTER(get_strides)
{
    tv_extents strides;
    return succeeded(tv_strides(view_of(self), &strides)) ? from_extents(&strides) : NULL;
}

static GETTER(get_bit_strides)
{
    tv_extents strides;
    return succeeded(tv_bit_strides(view_of(self), &strides)) ? from_extents(&strides) : NULL;
}

static GETTER(get_contiguous)
{
    return PyBool_FromLong(tv_is_contiguous(view_of(self)));
}

static GETTER(get_allocated)
{
    return PyBool_FromLong(tv_is_allocated(view_of(self)));
}

static GETTER(get_parent)
{
    PyObject *parent = ((view_object *)self)->parent;
    return Py_NewRef(parent ? parent : Py_None);
}

static GETTER(get_origin)
{
    tv_extents origin = tv_origin(view_of(self));
    return from_extents(&origin);
}

static GETTER(get_padding)
{
    tv_padding padding = tv_padding_of(view_of(self));
    return call_support("padding_pairs", "(NN)", from_extents(&padding.before),
                        from_extents(&padding.after));
}

static GETTER(get_valid_region)
{
    tv_region region = tv_valid_region(view_of(self));
    return Py_BuildValue("(NN)", from_extents(&region.origin), from_extents(&region.size));
}

static int set_valid_region(PyObject *self, PyObject *value, void *closure)
{
    (void)closure;
    tv_region region;
    bool whole = !value || value == Py_None;
    if (!whole && (!PyTuple_Check(value) || PyTuple_Size(value) != 2)) {
        raise_status(TV_ERR_TYPE, "the valid region is a tuple (origin, size), or None");
        return -1;
    }
    if (!whole && !(to_extents(PyTuple_GetItem(value, 0), "origin", &region.origin) &&
                    to_extents(PyTuple_GetItem(value, 1), "size", &region.size)))
        return -1;
    return succeeded(tv_set_valid_region(view_of(self), whole ? NULL : &region)) ? 0 : -1;
}

static GETTER(get_T)
{
    tv_extents order = {.rank = tv_rank(view_of(self))};
    for (int i = 0; i < order.rank; i++)
        order.v[i] = -1 - i;
    return new_view(tv_permute(view_of(self), &order));
}

static GETTER(get__is_quantized)
{
    return PyBool_FromLong(tv_is_quantized(view_of(self)));
}

static GETTER(get__bits)
{
    PyObject *bits = new_view(tv_retain(view_of(self)));
    if (bits)
        ((view_object *)bits)->as_bits = true;
    return bits;
}

// clang-format off
#define PROPERTY(name, doc) {#name, get_##name, NULL, doc, NULL}
static PyGetSetDef properties[] = {
    PROPERTY(shape, "The size along each axis."),
    PROPERTY(ndim, "The number of axes."),
    PROPERTY(size, "The number of elements."),
    PROPERTY(dtype, "The name of the element type; it also equals NumPy's and PyTorch's dtype."),
    PROPERTY(itemsize, "The bytes that one element takes alone."),
    PROPERTY(nbytes, "The bytes in all elements, packed."),
    PROPERTY(axes, "A tuple of the axes' names, or None if none has one."),
    PROPERTY(layout, "One-letter axis names as a word, such as 'NCHW'; or None."),
    PROPERTY(capabilities, "A set of 'read', 'write', 'memory', 'resize' and 'map'."),
    PROPERTY(strides, "The bytes between neighbours on each axis, for a view of memory."),
    PROPERTY(bit_strides, "The same in bits, as elements that share bytes need."),
    PROPERTY(contiguous, "Whether this is memory whose elements lie packed, last axis fastest."),
    PROPERTY(allocated, "False while a deferred tensor has no memory."),
    PROPERTY(parent, "The view that this sub-tensor was made from, or None."),
    PROPERTY(origin, "Where this sub-tensor starts in its parent."),
    PROPERTY(padding, "The room around the elements: (before, after) for each axis."),
    PROPERTY(T, "The view with its axes reversed."),
    PROPERTY(_bits, NULL),
    PROPERTY(_is_quantized, NULL),
    {"quantization", view_quantization, NULL, "The parameters of just this view's codes, or None.", NULL},
    {"device", view_device, NULL, "Where the elements are: 'cpu', or such as 'opencl:0'.", NULL},
    {"format", view_format, NULL, "The pixel format of an image, or None.", NULL},
    {"matrix", view_matrix, NULL, "The colour matrix that was stated for an image, or None.", NULL},
    {"range", view_range, NULL, "The range that was stated for an image, or None.", NULL},
    {"planes", view_planes, NULL, "The planes of an image, as views.", NULL},
    {"chunks", view_chunks, NULL, "The shape of the chunks of a view of a file, or None.", NULL},
    {"source", view_source, NULL, "The file that this is a view of, as a Source; or None.", NULL},
    {"valid_region", get_valid_region, set_valid_region,
     "The (origin, size) of the part that compare() looks at. Set it to None for all.", NULL},
    {0},
};
// clang-format on

static Py_ssize_t length(PyObject *self)
{
    if (tv_rank(view_of(self)) > 0)
        return tv_size(view_of(self), 0);
    raise_status(TV_ERR_TYPE, "a view of rank 0 has no length");
    return -1;
}

static PyObject *iterate(PyObject *self)
{
    return call_support("iterate", "(O)", self);
}

static PyObject *to_number(PyObject *self, PyObject *(*convert)(PyObject *))
{
    OWNED *item = PyObject_CallMethod(self, "item", NULL);
    return item ? convert(item) : NULL;
}

static PyObject *to_int(PyObject *self)
{
    return to_number(self, PyNumber_Long);
}

static PyObject *to_float(PyObject *self)
{
    return to_number(self, PyNumber_Float);
}

static int to_bool(PyObject *self)
{
    OWNED *item = PyObject_CallMethod(self, "item", NULL);
    return item ? PyObject_IsTrue(item) : -1;
}

/// A view of rank 0, such as `v[1, 2]`, compares as its value.
static PyObject *compare(PyObject *self, PyObject *other, int operation)
{
    bool is_values = Py_TYPE(other) == view_type || PyLong_Check(other) || PyFloat_Check(other);
    if (tv_rank(view_of(self)) > 0 && is_values)
        return raise_status(TV_ERR_TYPE,
                            "views do not compare elementwise: use tenview.compare(), or NumPy");
    if (tv_rank(view_of(self)) > 0)
        Py_RETURN_NOTIMPLEMENTED;
    OWNED *item = PyObject_CallMethod(self, "item", NULL);
    return item ? PyObject_RichCompare(item, other, operation) : NULL;
}

static Py_hash_t hash(PyObject *self)
{
    return (Py_hash_t)((uintptr_t)self >> 4);
}

static PyType_Slot slots[] = {
    {Py_tp_doc,
     "N-dimensional data, wherever it is, and a way of looking at it.\n\n"
     "Make one with view(), empty() or open(). Indexing and the other geometry give new\n"
     "views of the same elements; nothing is read until a copy."},
    {Py_tp_dealloc, dealloc},
    {Py_tp_repr, repr},
    {Py_tp_getset, properties},
    {Py_tp_methods, view_methods},
    {Py_tp_iter, iterate},
    {Py_tp_richcompare, compare},
    {Py_tp_hash, hash},
    {Py_mp_length, length},
    {Py_mp_subscript, view_subscript},
    {Py_mp_ass_subscript, view_assign},
    {Py_nb_int, to_int},
    {Py_nb_float, to_float},
    {Py_nb_bool, to_bool},
    {Py_bf_getbuffer, view_get_buffer},
    {Py_bf_releasebuffer, view_release_buffer},
    {0},
};

bool init_view_type(PyObject *module)
{
    static PyType_Spec spec = {"tenview.View", sizeof(view_object), 0,
                               Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE, slots};
    for (tv_dtype dtype = TV_BOOL; dtype < TV_DTYPE_END; dtype++)
        if (!(dtype_objects[dtype] = call_support("DType", "(s)", tv_dtype_name(dtype))))
            return false;
    view_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return view_type && PyModule_AddType(module, view_type) == 0;
}
