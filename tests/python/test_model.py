"""Sub-tensors, growth, padding, valid regions and axis names."""

import itertools

import numpy as np
import pytest
from oracle import assert_same, counting

import tenview as tv

MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]


def owned(values, **options):
    view = tv.zeros(values.shape, values.dtype, **options)
    view[...] = values
    return view


def test_a_subtensor_knows_its_parent_and_its_place():
    parent = owned(counting(6, 8)).flip(1)
    window = parent.subtensor((1, 2), (4, 5))
    inner = window.subtensor((2, 1), (2, 2))
    assert (inner.parent, inner.origin) == (window, (2, 1))
    assert (window.parent, window.origin, parent.parent) == (parent, (1, 2), None)
    assert_same(inner, counting(6, 8)[:, ::-1][3:5, 3:5])


@pytest.mark.parametrize("deferred", [False, True])
def test_windows_shape_an_empty_parent(deferred):
    parent = tv.empty((0, 0, 0), "int32", axes="hwc", deferred=deferred)
    parts = [counting(4, 5, channels) + 100 * channels for channels in (3, 1, 2)]
    windows = [
        parent.subtensor((0, 0, parent.shape[2]), x.shape, extend_parent=True) for x in parts
    ]
    assert parent.allocated != deferred
    windows[0].allocate()
    for window, part in zip(windows, parts, strict=True):
        window[...] = part
    assert_same(parent, np.concatenate(parts, 2))


def test_a_deferred_tensor_settles_before_it_takes_memory():
    parent = tv.empty((1 << 20, 1 << 20), "uint8", deferred=True)
    window = parent.subtensor((0, 0), (2, 3))
    parent.resize((2, 3), "float32")
    window.extend_padding(((1, 1), (0, 2)))
    with pytest.raises(tv.CapabilityError, match="allocate it first"):
        np.asarray(window)
    parent.allocate()
    assert (window.dtype, window.strides) == ("float32", (20, 4))
    assert_same(window, np.zeros((2, 3), np.float32))


def test_a_filled_parent_grows_under_its_earlier_views():
    parent = owned(counting(3, 4), padding=1)
    parent.fill_border(value=-1)
    earlier, turned = parent.subtensor((1, 1), (2, 2)), parent.T[::-1]
    expected = counting(3, 4)
    for origin in [(4, 0), (0, 5), (6, 6), (7, 6), (8, 6)]:
        parent.subtensor(origin, (1, 1), extend_parent=True)[...] = 7
        parent.fill_border(value=-1)
        expected = np.pad(
            expected, [(0, max(o + 1 - n, 0)) for o, n in zip(origin, expected.shape, strict=True)]
        )
        expected[origin] = 7
        assert_same(parent, expected)
        assert_same(earlier, expected[1:3, 1:3])
        assert_same(turned, expected[:3, :4].T[::-1])


def test_growth_passes_up_through_windows_that_allow_it():
    root = tv.zeros((4,), "int8")
    growing, fixed = root.subtensor(1, 2, extend_parent=True), root.subtensor(1, 2)
    fixed.subtensor(2, 1, extend_parent=True)
    with pytest.raises(tv.RangeError, match="its own parent"):
        fixed.subtensor(3, 1, extend_parent=True)
    assert (root.shape, fixed.shape) == ((4,), (3,))
    growing.subtensor(5, 2, extend_parent=True)[...] = 1
    assert (root.shape, growing.shape) == ((8,), (7,))
    assert np.asarray(root).tolist() == [0] * 6 + [1, 1]
    with pytest.raises(tv.CapabilityError, match="cannot be resized"):
        tv.view(np.zeros(2)).subtensor(1, 2, extend_parent=True)


@pytest.mark.parametrize("axis", [0, 1])
def test_repeated_growth_moves_the_data_only_now_and_then(axis):
    parent, moves, place = tv.empty((0, 0), "int32"), 0, None
    for i in range(2000):
        window = parent.subtensor((0, i)[:: 2 * axis - 1], (3, 1)[:: 2 * axis - 1], True)
        window[...] = i
        moves += place != (place := np.asarray(parent).ctypes.data)
    assert moves < 16
    assert (np.moveaxis(np.asarray(parent), axis, 1) == np.arange(2000)).all()


def test_resize_keeps_coordinates_and_converts():
    view = owned(counting(2, 3, name="float32") * 100, axes="hw")
    view.resize((3, 2), "uint8")
    assert np.asarray(view).tolist() == [[0, 100], [255, 255], [0, 0]]
    assert view.axes == ("h", "w")
    view.resize((2, 2, 2))
    assert_same(view, np.zeros((2, 2, 2), np.uint8))
    assert view.axes is None


@pytest.mark.parametrize(
    "hold",
    [
        np.asarray,
        memoryview,
        np.from_dlpack,
        lambda v: v[1:].reshape(-1),
        lambda v: v.astype("float64"),
        lambda v: v.pad(1),
        lambda v: v.with_padding(),
        lambda v: tv.concat([v, v]),
        lambda v: tv.plan(np.empty((2, 3)), v),
    ],
)
def test_the_layout_cannot_change_under_what_depends_on_it(hold):
    view = owned(counting(2, 3))
    held = hold(view)
    for change in [
        lambda: view.resize((4, 4)),
        lambda: view.subtensor((2, 0), (1, 3), extend_parent=True),
        lambda: view.extend_padding(1),
        lambda: view.align_rows(64),
    ]:
        with pytest.raises(tv.BusyError, match="in use"):
            change()
        assert view.strides == (12, 4)
        assert_same(view, counting(2, 3))
    del held
    view.resize((4, 4))


def test_a_resize_that_would_break_a_view_is_refused():
    view = owned(counting(4, 4))
    window = view[2:0:-1, :2]
    for shape, dtype, cause in [
        ((2, 4), None, "cut off"),
        ((16,), None, "rank"),
        ((4, 4), "int8", "type"),
    ]:
        with pytest.raises(tv.BusyError, match=cause):
            view.resize(shape, dtype)
    with pytest.raises(MemoryError):
        view.resize((1 << 25, 1 << 25))
    assert_same(view, counting(4, 4))
    view.resize((3, 2))
    assert_same(window, counting(4, 4)[2:0:-1, :2])


def test_windows_nest_deeper_than_the_stack():
    window = root = owned(counting(2))
    for _ in range(200_000):
        window = window.subtensor(0, 2)
    window[1] = 5
    del window
    assert root[1] == 5


def test_padding_extends_to_the_larger_on_each_side_and_keeps_values():
    view = owned(counting(2, 3), padding=((1, 0), (2, 1)))
    view.fill_border(value=9)
    view.extend_padding(((0, 2), (1, 3)))
    assert view.padding == ((1, 2), (2, 3))
    expected = np.pad(np.pad(counting(2, 3), ((1, 0), (2, 1)), constant_values=9), (0, 2))
    assert_same(view.with_padding(), expected)
    assert view.T.flip(0).padding == ((3, 2), (1, 2))
    assert view[:, ::2].padding == ((1, 2), (0, 0))
    with pytest.raises(tv.RangeError, match="does not reach the edge"):
        view[:, :2].extend_padding(4)
    assert view.padding == ((1, 2), (2, 3))


@pytest.mark.parametrize("alignment", [4, 64, 4096])
def test_rows_are_aligned_with_or_without_padding(alignment):
    late = owned(counting(3, 5, 7, name="int16"), padding=3)
    late.align_rows(alignment)
    for view in (owned(counting(3, 5, 7, name="int16"), row_alignment=alignment), late):
        array = np.asarray(view)
        assert array.ctypes.data % alignment == array.strides[1] % alignment == 0
        assert_same(array, counting(3, 5, 7, name="int16"))


@pytest.mark.parametrize("mode", MODES)
def test_border_fill_includes_the_corners(mode):
    widths, x = ((1, 0), (2, 3), (4, 1)), counting(2, 3, 4)
    view = owned(x, padding=widths)
    view.fill_border(mode, 7)
    extra = {"constant_values": 7} if mode == "constant" else {}
    assert_same(view.with_padding(), np.pad(x, widths, mode, **extra))


def test_border_fill_and_fill_leave_a_windows_neighbours_alone():
    parent = owned(counting(4, 4), padding=1)
    expected = np.pad(counting(4, 4), 1)
    window = parent.subtensor((0, 2), (2, 2))
    window.fill(-1)
    window.fill_border("replicate")
    expected[:3, 3:] = -1
    assert_same(parent.with_padding(), expected)


def test_the_valid_region_follows_geometry():
    rng = np.random.default_rng(0)
    view, mask = tv.zeros((9, 8, 7), "uint8"), np.zeros((9, 8, 7), bool)
    view.valid_region, mask[2:7, 1:8, 3:5] = ((2, 1, 3), (5, 7, 2)), True
    keys = [np.s_[:], np.s_[::-1], np.s_[1::3], np.s_[5:0:-2], 0, 4]
    for key in itertools.product(keys, repeat=3):
        order = rng.permutation(mask[key].ndim + 1).tolist()
        part, expected = (
            view[key][None].permute(order).astype("int8"),
            mask[key][None].transpose(order),
        )
        actual = np.zeros(part.shape, bool)
        actual[tuple(np.s_[o : o + n] for o, n in zip(*part.valid_region, strict=True))] = True
        assert np.array_equal(actual, expected), key
    assert view.pad(1).valid_region == ((3, 2, 4), (5, 7, 2))
    with pytest.raises(tv.ShapeError, match="valid"):
        view.reshape(-1)


def test_names_follow_geometry_and_are_never_guessed():
    view = tv.zeros((1, 3, 4, 5), "uint8", axes="NCHW")
    assert (view.axes, view.layout) == (("n", "c", "h", "w"), "NCHW")
    assert view.permute("nhwc").layout == view.permute("n", "h", 3, "C").layout == "NHWC"
    assert view[0, :, None].flip("w").astype("int8").axes == ("c", None, "h", "w")
    assert view.reshape(1, 3, 20).axes == ("n", "c", None)
    assert view[:, :1].reshape(1, 4, 5).axes == (None, "h", "w")
    assert tv.zeros((1, 3, 4, 5), "uint8").axes is None


@pytest.mark.parametrize("axes", ["time,y", " time , y ", "time y", ("time", "y"), ["time", "y"]])
def test_ways_to_write_names(axes):
    assert tv.zeros((2, 3), "uint8", axes=axes).axes == ("time", "y")


@pytest.mark.parametrize(
    ("axes", "cause"), [("chw", "3 axes"), ("hH", "both named"), (["h"], "1 names")]
)
def test_bad_names_are_refused(axes, cause):
    with pytest.raises(tv.ShapeError, match=cause):
        tv.view(np.zeros((2, 3)), axes=axes)


@pytest.mark.parametrize("hold", [np.asarray, lambda w: w.pad(2), lambda w: w.reshape(-1)])
def test_a_window_cannot_grow_under_what_depends_on_its_size(hold):
    window = tv.view(counting(10)).subtensor(0, 3)
    held = hold(window)
    with pytest.raises(tv.BusyError, match="in use"):
        window.subtensor(0, 6, extend_parent=True)
    assert window.shape == (3,)
    del held
    assert window.subtensor(0, 6, extend_parent=True).parent.shape == (6,)
