// view[...] and view[...] = value.
#include "binding.h"

enum {
    MOST_ITEMS = 2 * TV_MAX_RANK + 1
};

static bool to_range(PyObject *slice, tv_selector *selector)
{
    Py_ssize_t start, stop, step;
    if (PySlice_Unpack(slice, &start, &stop, &step) != 0) {
        bool zero_step = PyErr_ExceptionMatches(PyExc_ValueError);
        raise_status(zero_step ? TV_ERR_ARGUMENT : TV_ERR_TYPE,
                     "a slice takes integers, and a step other than 0: %R", slice);
        return false;
    }
    // The lowest number means "left out" to tenview, but to Python only as a backward stop.
    *selector = (tv_selector)TV_SLICE(start + (start == TV_END), stop + (stop == TV_END), step);
    return true;
}

static bool to_selector(PyObject *item, tv_selector *selector)
{
    if (PySlice_Check(item))
        return to_range(item, selector);
    if (item == Py_None || item == Py_Ellipsis) {
        selector->kind = item == Py_None ? TV_SELECT_NEW_AXIS : TV_SELECT_ELLIPSIS;
        return true;
    }
    selector->kind = TV_SELECT_INDEX;
    OWNED *verdict = PyMapping_Check(item) && PyType_GetSlot(Py_TYPE(item), Py_mp_length)
                         ? call_support("is_index", "(O)", item)
                         : Py_NewRef(Py_True);
    if (verdict == Py_True && !PyBool_Check(item) &&
        ((selector->start = PyNumber_AsSsize_t(item, NULL)) != -1 || !PyErr_Occurred()))
        return true;
    raise_status(TV_ERR_RANGE, "a view takes integers, slices, ... and None as indices, not %R",
                 Py_TYPE(item));
    return false;
}

static tv_view *select_key(PyObject *self, PyObject *key)
{
    tv_selector selectors[MOST_ITEMS];
    bool is_tuple = PyTuple_CheckExact(key) || (!PySlice_Check(key) && PyTuple_Check(key));
    Py_ssize_t count = is_tuple ? PyTuple_Size(key) : 1;
    if (count > MOST_ITEMS)
        return raise_status(TV_ERR_RANGE, "too many indices: %zd", count);
    for (Py_ssize_t i = 0; i < count; i++)
        if (!to_selector(is_tuple ? PyTuple_GetItem(key, i) : key, &selectors[i]))
            return NULL;
    tv_view *view = tv_select(view_of(self), selectors, (size_t)count);
    return view ? view : raise_last();
}

PyObject *view_subscript(PyObject *self, PyObject *key)
{
    return new_view(select_key(self, key));
}

int view_assign(PyObject *self, PyObject *key, PyObject *value)
{
    if (!value) {
        raise_status(TV_ERR_TYPE, "elements of a view cannot be deleted");
        return -1;
    }
    TV_AUTO tv_view *dst = select_key(self, key);
    TV_AUTO tv_view *src = dst ? to_view(value, true) : NULL;
    return src && copy_views(dst, src, NULL) ? 0 : -1;
}
