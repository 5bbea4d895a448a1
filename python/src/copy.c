// Copies, plans and comparisons: the calls that can take long.
#include "binding.h"

#include <time.h>

/// Below this many elements, a copy takes less time than another thread would keep the GIL.
enum {
    SMALL_COPY = 16384
};

/// Taking the GIL can mean a wait of several milliseconds, so signals are looked for only so often.
static constexpr int64_t MILLISECONDS_BETWEEN_LOOKS = 50;

static bool signal_was_raised(void *context)
{
    interruptible *state = context;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1000000;
    if (state->last_look == 0)
        state->last_look = now;
    if (now - state->last_look < MILLISECONDS_BETWEEN_LOOKS)
        return false;
    state->last_look = now;
    PyGILState_STATE gil = PyGILState_Ensure();
    bool raised = PyErr_CheckSignals() != 0;
    PyGILState_Release(gil);
    return raised;
}

tv_copy_options *make_interruptible(interruptible *state)
{
    state->options.cancelled = signal_was_raised;
    state->options.context = state;
    state->last_look = 0;
    return &state->options;
}

// A user's storage may need the GIL while it waits for its turn, so it is never called with it.
bool is_small_copy(const tv_view *dst, const tv_view *src)
{
    return tv_count(dst) < SMALL_COPY &&
           (tv_capabilities(dst) & tv_capabilities(src) & TV_CAN_ACCESS_MEMORY);
}

bool copy_views(tv_view *dst, tv_view *src, const tv_copy_options *options)
{
    if (is_small_copy(dst, src))
        return succeeded(tv_copy(dst, src, options));
    interruptible state = {.options = options ? *options : (tv_copy_options){}};
    return succeeded(WITHOUT_GIL(tv_copy(dst, src, make_interruptible(&state))));
}

static PyObject *copy(PyObject *module, FASTCALL)
{
    (void)module;
    PyObject *given[5];
    tv_copy_options options;
    bool plain = nargs == 2 && !kwnames;
    if (!plain) {
        options = (tv_copy_options){};
        if (!PARSE("copy dst src | rounding overflow budget", given) ||
            !to_rules(given[2], given[3], &options.rounding, &options.overflow) ||
            !to_size(given[4], "budget", &options.budget))
            return NULL;
        args = given;
    }
    TV_AUTO tv_view *dst = to_view(args[0], false);
    TV_AUTO tv_view *src = dst ? to_view(args[1], true) : NULL;
    return src && copy_views(dst, src, plain ? NULL : &options) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *compare(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *a, *b;
    interruptible state = {};
    tv_compare_options options = {.copy = make_interruptible(&state)};
    tv_comparison result;
    if (!PyArg_ParseTuple(arguments, "OOddd", &a, &b, &options.atol, &options.rtol,
                          &options.allowed_fraction))
        return NULL;
    TV_AUTO tv_view *actual = to_steady_view(a);
    TV_AUTO tv_view *expected = actual ? to_steady_view(b) : NULL;
    if (!expected || !succeeded(WITHOUT_GIL(tv_compare(actual, expected, &options, &result))))
        return NULL;
    if (result.worst_error == 0)
        return Py_BuildValue("(NLL)", PyBool_FromLong(result.close), result.count,
                             result.mismatches);
    return Py_BuildValue("(NLLdNNN)", PyBool_FromLong(result.close), result.count,
                         result.mismatches, result.worst_error, from_extents(&result.worst_index),
                         from_scalar(&result.actual), from_scalar(&result.expected));
}

typedef struct plan_object {
    PyObject_HEAD
    tv_plan *plan;
    bool small;
} plan_object;

static PyTypeObject *plan_type;

/// A plan may run on several threads at once, so each thread keeps its own time.
static thread_local interruptible plan_state;

static bool plan_was_interrupted(void *context)
{
    (void)context;
    return signal_was_raised(&plan_state);
}

static PyObject *plan(PyObject *module, FASTCALL)
{
    (void)module;
    PyObject *given[4];
    tv_copy_options options = {.cancelled = plan_was_interrupted};
    if (!PARSE("plan dst src | rounding overflow", given) ||
        !to_rules(given[2], given[3], &options.rounding, &options.overflow))
        return NULL;
    TV_AUTO tv_view *dst = to_view(given[0], false);
    TV_AUTO tv_view *src = dst ? to_view(given[1], false) : NULL;
    plan_object *self = src ? PyObject_New(plan_object, plan_type) : NULL;
    if (!self)
        return NULL;
    OWNED *result = (PyObject *)self;
    self->small = tv_count(dst) < SMALL_COPY;
    self->plan = tv_plan_copy(dst, src, &options);
    return self->plan ? Py_NewRef(result) : raise_last();
}

static PyObject *run_plan(PyObject *object, FASTCALL)
{
    const plan_object *self = (plan_object *)object;
    PyObject *given[2];
    TV_AUTO tv_view *dst = PARSE("run dst src", given) ? to_view(given[0], false) : NULL;
    TV_AUTO tv_view *src = dst ? to_view(given[1], false) : NULL;
    if (!src)
        return NULL;
    return none_or_raise(self->small ? tv_plan_run_views(self->plan, dst, src)
                                     : WITHOUT_GIL(tv_plan_run_views(self->plan, dst, src)));
}

static PyObject *describe_plan(PyObject *self)
{
    char text[4096];
    tv_plan_describe(((plan_object *)self)->plan, text, sizeof text);
    return from_text(text);
}

static void free_plan(PyObject *self)
{
    tv_plan_free(((plan_object *)self)->plan);
    PyObject_Free(self);
    Py_DECREF(plan_type);
}

bool init_plan_type(PyObject *module)
{
    static PyMethodDef methods[] = {
        METHOD(
            "run", run_plan,
            "run($self, dst, src)\n--\n\n"
            "Run on other arrays. Each stands for the whole array under the planned view, and has\n"
            "its type, shape and strides: the plan applies its own slices and conversions."),
        {0},
    };
    static PyType_Slot slots[] = {{Py_tp_doc, "A copy that is planned once. str() describes it."},
                                  {Py_tp_dealloc, free_plan},
                                  {Py_tp_str, describe_plan},
                                  {Py_tp_methods, methods},
                                  {0}};
    static PyType_Spec spec = {"tenview.Plan", sizeof(plan_object), 0,
                               Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE, slots};
    plan_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return plan_type && PyModule_AddType(module, plan_type) == 0;
}

PyMethodDef copy_functions[] = {
    METHOD(
        "copy", copy,
        "copy(dst, src, rounding=None, overflow=None, budget=None)\n--\n\n"
        "Copy src into dst in one pass, converting layout and type.\n\n"
        "src broadcasts to dst; where both name their axes, axes match by name.\n"
        "rounding, from float to integer: 'toward_zero' (default), 'nearest_even', "
        "'nearest_away'.\n"
        "overflow: 'saturate', 'wrap' or 'error'. By default integers and 8-bit floats saturate,\n"
        "and wider floats become infinite. budget bounds the bytes used to reach files."),
    METHOD("plan", plan,
           "plan(dst, src, rounding=None, overflow=None)\n--\n\n"
           "Plan a copy between views of memory, to run it many times on other arrays."),
    {"compare", compare, METH_VARARGS, NULL},
    {0},
};
