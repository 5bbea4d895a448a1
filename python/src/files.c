// Opening, listing and saving files, for tenview._files.
#include "binding.h"

#define FILE_CAPSULE "tenview.file"

static PyObject *text_or_none(const char *text)
{
    return text ? from_text(text) : Py_NewRef(Py_None);
}

static PyObject *extents_or_none(const tv_extents *extents)
{
    return extents->rank > 0 ? from_extents(extents) : Py_NewRef(Py_None);
}

static bool to_optional_extents(PyObject *object, const char *what, tv_extents *extents)
{
    return !object || to_extents(object, what, extents);
}

// Reading -----------------------------------------------------------------------------------------

static void close_file(PyObject *capsule)
{
    tv_file_close(PyCapsule_GetPointer(capsule, FILE_CAPSULE));
}

static int to_file(PyObject *capsule, void *file)
{
    return (*(tv_file **)file = PyCapsule_GetPointer(capsule, FILE_CAPSULE)) != NULL;
}

static bool to_raw_layout(PyObject *fields, tv_raw_layout *raw)
{
    PyObject *dtype, *shape, *offset;
    int big_endian, first_axis_fastest;
    if (!PyArg_ParseTuple(fields, "OOOpp", &dtype, &shape, &offset, &big_endian,
                          &first_axis_fastest))
        return false;
    *raw = (tv_raw_layout){.byte_order = big_endian ? TV_BIG_ENDIAN : TV_LITTLE_ENDIAN,
                           .first_axis_fastest = first_axis_fastest};
    return to_dtype(dtype, &raw->dtype) && to_extents(shape, "shape", &raw->shape) &&
           to_integer(offset, "offset", &raw->offset);
}

static PyObject *from_raw_layout(const tv_raw_layout *raw)
{
    if (!raw)
        return Py_NewRef(Py_None);
    return Py_BuildValue("(sNLNN)", tv_dtype_name(raw->dtype), from_extents(&raw->shape),
                         raw->offset, PyBool_FromLong(raw->byte_order == TV_BIG_ENDIAN),
                         PyBool_FromLong(raw->first_axis_fastest));
}

static PyObject *open_file(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *path;
    int writable, scales, map;
    PyObject *layout;
    tv_raw_layout raw;
    if (!PyArg_ParseTuple(arguments, "ypppO", &path, &writable, &scales, &map, &layout) ||
        (layout != Py_None && !to_raw_layout(layout, &raw)))
        return NULL;
    tv_open_options options = {.writable = writable,
                               .raw = layout == Py_None ? NULL : &raw,
                               .ignore_scales = !scales,
                               .map = map};
    tv_file *file = WITHOUT_GIL(tv_file_open(path, &options));
    if (!file)
        return raise_last();
    PyObject *capsule = PyCapsule_New(file, FILE_CAPSULE, close_file);
    if (!capsule)
        tv_file_close(file);
    return capsule;
}

static PyObject *file_header(PyObject *module, PyObject *capsule)
{
    (void)module;
    tv_file *file;
    return to_file(capsule, &file)
               ? Py_BuildValue("(sN)", tv_file_format(file), text_or_none(tv_file_attributes(file)))
               : NULL;
}

static PyObject *file_list(PyObject *module, PyObject *capsule)
{
    (void)module;
    tv_file *file;
    const tv_member *members;
    size_t count;
    if (!to_file(capsule, &file) || !succeeded(WITHOUT_GIL(tv_file_list(file, &members, &count))))
        return NULL;
    OWNED *list = PyList_New(0);
    for (const tv_member *m = members; list && m < members + count; m++) {
        OWNED *item =
            Py_BuildValue("(NNNN)", from_text(m->name), text_or_none(m->attributes),
                          PyBool_FromLong(m->is_group), PyBool_FromLong(m->scales_of != NULL));
        if (!item || PyList_Append(list, item) != 0)
            return NULL;
    }
    return Py_XNewRef(list);
}

static PyObject *file_view(PyObject *module, PyObject *arguments)
{
    (void)module;
    tv_file *file;
    PyObject *given;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&O", to_file, &file, &given) ||
        !to_text(given, "name", &name))
        return NULL;
    return new_view(WITHOUT_GIL(tv_file_view(file, name)));
}

static PyObject *file_set_attributes(PyObject *module, PyObject *arguments)
{
    (void)module;
    tv_file *file;
    PyObject *given;
    const char *name, *attributes;
    if (!PyArg_ParseTuple(arguments, "O&Os", to_file, &file, &given, &attributes) ||
        !to_text(given, "name", &name))
        return NULL;
    return none_or_raise(WITHOUT_GIL(tv_file_set_attributes(file, name, attributes)));
}

static PyObject *file_facts(PyObject *module, PyObject *object)
{
    (void)module;
    TV_AUTO tv_view *view = to_view(object, false);
    tv_file_info f;
    if (!tv_file_info_of(view, &f))
        return view ? Py_NewRef(Py_None) : NULL;
    return Py_BuildValue("(yssNNNNsNNN)", f.path, f.name, f.format, text_or_none(f.attributes),
                         from_raw_layout(f.raw), extents_or_none(&f.encoding.chunks),
                         extents_or_none(&f.encoding.shards), f.encoding.codec,
                         from_extents(&f.map.origin), from_extents(&f.map.axes),
                         from_extents(&f.map.steps));
}

static PyObject *file_version(PyObject *module, PyObject *object)
{
    (void)module;
    TV_AUTO tv_view *view = to_view(object, false);
    uint64_t version = 0;
    return view && succeeded(WITHOUT_GIL(tv_file_version(view, &version)))
               ? PyLong_FromUnsignedLongLong(version)
               : NULL;
}

// Writing -----------------------------------------------------------------------------------------

/// Both functions take the path and two arguments of their own, and then these.
#define WRITE_KEYWORDS                                                                             \
    " | name attributes format overwrite sync budget shard_size chunks shards order codec "        \
    "checksum fill_value big_endian"
enum {
    WRITE_ARGUMENTS = 17
};

typedef struct writing {
    const char *path;
    tv_write_options options;
    tv_encoding encoding;
    interruptible state;
} writing;

static bool to_writing(PyObject *const *given, writing *w)
{
    tv_write_options *o = &w->options;
    tv_encoding *e = &w->encoding;
    *w = (writing){.path = PyBytes_AsString(given[0]), .options.encoding = e};
    o->copy = make_interruptible(&w->state);
    bool overwrite = false, big_endian = false;
    bool sound = w->path && to_text(given[3], "name", &o->name) &&
                 to_text(given[4], "attributes", &o->attributes) &&
                 to_text(given[5], "format", &o->format) && to_flag(given[6], &overwrite) &&
                 to_flag(given[7], &o->sync) &&
                 to_size(given[8], "budget", &w->state.options.budget) &&
                 to_size(given[9], "shard_size", &o->shard_size) &&
                 to_optional_extents(given[10], "chunks", &e->chunks) &&
                 to_optional_extents(given[11], "shards", &e->shards) &&
                 to_optional_extents(given[12], "order", &e->order) &&
                 to_text(given[13], "codec", &e->codec) && to_flag(given[14], &e->checksum) &&
                 to_scalar(given[15], &e->fill) && to_flag(given[16], &big_endian);
    o->byte_order = big_endian ? TV_BIG_ENDIAN : TV_LITTLE_ENDIAN;
    o->if_exists = !given[6]   ? TV_IF_EXISTS_DEFAULT
                   : overwrite ? TV_IF_EXISTS_REPLACE
                               : TV_IF_EXISTS_FAIL;
    return sound;
}

static PyObject *create(PyObject *module, FASTCALL)
{
    (void)module;
    PyObject *given[WRITE_ARGUMENTS + 1];
    writing w;
    tv_extents shape;
    tv_dtype dtype;
    axis_names names;
    if (!PARSE("create path shape dtype" WRITE_KEYWORDS " axes", given) || !to_writing(given, &w) ||
        !to_extents(given[1], "shape", &shape) || !to_dtype(given[2], &dtype))
        return NULL;
    OWNED *keeper = to_axis_names(given[WRITE_ARGUMENTS], shape.rank, &names);
    w.options.axes = names.text;
    w.options.axis_names = names.listed ? names.list : NULL;
    return keeper ? new_view(WITHOUT_GIL(tv_create(w.path, dtype, &shape, &w.options))) : NULL;
}

/// `names` and `tensors` are tuples of one length.
static bool to_entries(PyObject *names, PyObject *tensors, tv_entry *entries)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(names); i++)
        if (!to_text(PyTuple_GetItem(names, i), "a tensor's name", &entries[i].name) ||
            !(entries[i].view = to_steady_view(PyTuple_GetItem(tensors, i))))
            return false;
    return true;
}

static PyObject *save(PyObject *module, FASTCALL)
{
    (void)module;
    PyObject *given[WRITE_ARGUMENTS];
    writing w;
    if (!PARSE("save path names tensors" WRITE_KEYWORDS, given) || !to_writing(given, &w))
        return NULL;
    size_t count = (size_t)PyTuple_Size(given[1]);
    tv_entry *entries = PyMem_Calloc(count + 1, sizeof *entries);
    if (!entries)
        return PyErr_NoMemory();
    bool saved = to_entries(given[1], given[2], entries) &&
                 succeeded(WITHOUT_GIL(tv_save_all(w.path, entries, count, &w.options)));
    for (size_t i = 0; i < count; i++)
        tv_release(entries[i].view);
    PyMem_Free(entries);
    return saved ? Py_NewRef(Py_None) : NULL;
}

// Properties of views -----------------------------------------------------------------------------

GETTER(view_chunks)
{
    tv_file_info info;
    return tv_file_info_of(view_of(self), &info) ? extents_or_none(&info.encoding.chunks)
                                                 : Py_NewRef(Py_None);
}

GETTER(view_source)
{
    return call_support("source_of", "(O)", self);
}

PyObject *view_reduce(PyObject *self, FASTCALL)
{
    return PARSE("__reduce__", NULL) ? call_support("reduce", "(O)", self) : NULL;
}

PyObject *view_token(PyObject *self, FASTCALL)
{
    return PARSE("__dask_tokenize__", NULL) ? call_support("token", "(O)", self) : NULL;
}

PyMethodDef file_functions[] = {
    {"open_file", open_file, METH_VARARGS, NULL},
    {"file_header", file_header, METH_O, NULL},
    {"file_list", file_list, METH_O, NULL},
    {"file_view", file_view, METH_VARARGS, NULL},
    {"file_set_attributes", file_set_attributes, METH_VARARGS, NULL},
    {"file_facts", file_facts, METH_O, NULL},
    {"file_version", file_version, METH_O, NULL},
    METHOD("create", create, NULL),
    METHOD("save", save, NULL),
    {0},
};
