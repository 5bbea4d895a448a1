// Images: making them, converting them, and their planes.
#include "binding.h"

static bool to_format(PyObject *name, PyObject *matrix, PyObject *range, tv_pixel_format *format,
                      tv_colour *colour)
{
    const char *text;
    *colour = (tv_colour){};
    return to_text(name, "format", &text) && succeeded(tv_pixel_format_from_name(text, format)) &&
           to_text(matrix, "matrix", &text) &&
           (!text || succeeded(tv_colour_matrix_from_name(text, &colour->matrix))) &&
           to_text(range, "range", &text) &&
           (!text || succeeded(tv_colour_range_from_name(text, &colour->range)));
}

static PyObject *image(PyObject *module, FASTCALL)
{
    (void)module;
    enum {
        MOST = 3
    };
    PyObject *given[4];
    tv_pixel_format format;
    tv_colour colour;
    if (!PARSE("image format planes | matrix range", given) ||
        !to_format(given[0], given[2], given[3], &format, &colour))
        return NULL;
    bool listed = PyList_Check(given[1]) || PyTuple_Check(given[1]);
    OWNED *items = listed ? PySequence_Tuple(given[1]) : PyTuple_Pack(1, given[1]);
    if (!items)
        return NULL;
    tv_view *planes[MOST];
    Py_ssize_t count = PyTuple_Size(items), wanted = count < MOST ? count : MOST, taken = 0;
    while (taken < wanted && (planes[taken] = to_view(PyTuple_GetItem(items, taken), false)))
        taken++;
    // With too many planes, this fails before it looks at any.
    PyObject *result =
        taken == wanted ? new_view(tv_image(format, planes, (size_t)count, &colour)) : NULL;
    while (taken > 0)
        tv_release(planes[--taken]);
    return result;
}

PyObject *view_to_format(PyObject *self, FASTCALL)
{
    PyObject *given[3];
    tv_pixel_format format;
    tv_colour colour;
    if (!PARSE("to_format format | matrix range", given) ||
        !to_format(given[0], given[1], given[2], &format, &colour))
        return NULL;
    return new_view(tv_to_pixel_format(view_of(self), format, &colour));
}

PyObject *view_frame(PyObject *self, FASTCALL)
{
    return PARSE("frame", NULL) ? new_view(tv_frame(view_of(self))) : NULL;
}

static PyObject *name_or_none(bool has_one, const char *name)
{
    return has_one ? from_text(name) : Py_NewRef(Py_None);
}

GETTER(view_format)
{
    tv_pixel_format format = tv_pixel_format_of(view_of(self));
    return name_or_none(format, tv_pixel_format_name(format));
}

GETTER(view_matrix)
{
    tv_colour_matrix matrix = tv_colour_of(view_of(self)).matrix;
    return name_or_none(matrix, tv_colour_matrix_name(matrix));
}

GETTER(view_range)
{
    tv_colour_range range = tv_colour_of(view_of(self)).range;
    return name_or_none(range, tv_colour_range_name(range));
}

GETTER(view_planes)
{
    int count = tv_plane_count(tv_pixel_format_of(view_of(self)));
    PyObject *planes = PyTuple_New(count);
    for (int i = 0; planes && i < count; i++) {
        PyObject *plane = new_view(tv_plane(view_of(self), i));
        if (!plane || PyTuple_SetItem(planes, i, plane) != 0)
            Py_CLEAR(planes);
    }
    return planes;
}

PyMethodDef image_functions[] = {
    METHOD(
        "image", image,
        "image(format, planes, matrix=None, range=None)\n--\n\n"
        "A view (h, w, c) of uint8 planes that knows its pixel format: grey, rgb, bgr, rgba, "
        "bgra,\n"
        "uv88, yuyv422, uyvy422, nv12, nv21, iyuv or yuv444. planes is a list, or one array with\n"
        "all of them below each other. To convert YUV, state matrix ('bt601', 'bt709', 'bt2020')\n"
        "and range ('limited', 'full')."),
    {0},
};
