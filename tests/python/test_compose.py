"""Lazy pad, concat, stack and split, and named layouts."""

import numpy as np
import pytest
from backends import Sliced
from oracle import assert_same, counting

import tenview as tv

pytestmark = pytest.mark.engine


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
def test_pad_equals_numpy_also_where_margins_are_wider_than_the_tensor(mode):
    rng = np.random.default_rng(0)
    extra = {"constant_values": -3} if mode == "constant" else {}
    for _ in range(100):
        x = counting(*rng.integers(1, 6, rng.integers(1, 4)))
        widths = rng.integers(0, 12, (x.ndim, 2))
        view, expected = tv.view(x).pad(widths, mode, -3), np.pad(x, widths, mode, **extra)
        assert_same(view, expected)
        assert_same(view.T[::-3], expected.T[::-3])
        assert_same(view.reshape(-1)[1::5], expected.reshape(-1)[1::5])


@pytest.mark.parametrize("widths", [2, (2,), (1, 2), ((1, 2),), ((1,), (2,)), [[1, 2], [3, 0]], 0])
def test_widths_are_written_as_for_numpy(widths):
    assert_same(tv.view(counting(2, 3)).pad(widths), np.pad(counting(2, 3), widths))


def test_bad_padding_is_refused():
    view = tv.view(counting(0, 3))
    for widths, mode, cause in [
        (-1, "edge", "negative"),
        ((1, 2, 3), "edge", "widths"),
        (1, "edge", "empty"),
        (1, "mean", "unknown mode"),
        (1 << 62, "edge", "overflows"),
    ]:
        with pytest.raises(tv.Error, match=cause):
            view.pad(widths, mode)
    assert_same(view.pad(1, value=2), np.full((2, 5), 2, np.int32))


def test_a_huge_pad_costs_only_what_is_read():
    view = tv.view(counting(3)).pad(1 << 50, "wrap")
    assert np.asarray(view[: 1 << 50][-4:]).tolist() == [2, 0, 1, 2]


def test_joins_match_axes_by_name_and_split_undoes_them():
    a, b = counting(2, 3, 4), counting(5, 2, 3) + 50
    joined = tv.concat([tv.view(a, axes="hwc"), tv.view(b, axes="chw")], "c")
    assert joined.axes == ("h", "w", "c")
    assert_same(joined, np.concatenate([a, b.transpose(1, 2, 0)], 2))
    first, second = joined.split([4, 5], "c")
    assert (second.parent, second.origin) == (joined, (0, 0, 4))
    assert_same(first, a)
    assert_same(tv.stack(joined.split(3, 1), -1), np.stack(np.split(np.asarray(joined), 3, 1), -1))


def test_parts_that_do_not_go_together_are_refused():
    a = counting(2, 3)
    for call, cause in [
        (lambda: tv.concat([]), "no views"),
        (lambda: tv.concat([a, a.astype("f4")]), "int32 and float32"),
        (lambda: tv.concat([a, a.T]), "differ on axis 1"),
        (lambda: tv.stack([a, a[:1]]), "differ on axis 0"),
        (lambda: tv.concat([a, a[0]]), "same axes"),
        (lambda: tv.concat([a, a], 2), "axis 2"),
        (lambda: tv.view(a).split(2, 1), "equal parts"),
        (lambda: tv.view(a).split([4, -1], 1), "add up"),
        (lambda: tv.copy(tv.concat([a, a[1:]]), 0), "overlaps itself"),
        (lambda: tv.copy(tv.concat([a, tv.view(a).pad(((1, 0), (0, 0)))]), 0), "result of pad"),
    ]:
        with pytest.raises(tv.Error, match=cause):
            call()
    assert_same(a, counting(2, 3))


def test_appending_in_a_loop_does_not_nest():
    joined = tv.view(counting(1))
    for i in range(1, 300):
        joined = tv.concat([joined, np.array([i], np.int32)])
    assert_same(joined, counting(300))


def test_each_element_of_the_destination_is_written_once():
    view = tv.concat([counting(5, 4), counting(5, 3)], 1).pad(((2, 1), (3, 9)), "reflect").T
    target, writes = Sliced(np.zeros(view.shape, np.int32)), np.zeros(view.shape, int)
    tv.copy(target, view)
    for key in target.writes:
        writes[key] += 1
    assert (writes == 1).all()


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 3, 1), (0, 3, 1, 2)])
@pytest.mark.parametrize("batch", [1, 13])
@pytest.mark.parametrize("target", ["float32", "float64"])
def test_large_composites_on_threads(order, batch, target):
    rng = np.random.default_rng(1)
    parts = [rng.random((batch, 41, 61, channels), np.float32) for channels in (70, 3, 37)]
    widths = ((0, 0), (1, 2), (3, 1), (0, 1))
    joined, whole = tv.concat(parts, -1), np.concatenate(parts, -1)
    for view, expected in [
        (joined, whole),
        (joined.pad(widths, value=2), np.pad(whole, widths, constant_values=2)),
        (tv.view(whole).pad(widths, "edge"), np.pad(whole, widths, "edge")),
    ]:
        out = np.zeros(expected.size + 2, target)
        tv.copy(out[1:-1].reshape(expected.transpose(order).shape), view.permute(order))
        assert np.array_equal(out[1:-1], expected.transpose(order).reshape(-1))
        assert out[0] == out[-1] == 0
    parts[1][-1, 7, 8, 2] = 300
    with pytest.raises(OverflowError, match=rf"300 at index \({batch - 1}, 7, 8, 72\)"):
        tv.copy(np.empty(whole.shape, np.uint8), joined, overflow="error")


def test_a_partial_block_has_a_tail_of_zeros():
    x = counting(1, 7, 1, 5, name="float32") + 1
    blocked = tv.view(x, axes="nchw").to_layout("nChw8c")
    assert (blocked.shape, blocked.axes) == ((1, 1, 1, 5, 8), ("n", "c/8", "h", "w", "c%8"))
    out = np.full(blocked.shape, np.nan, np.float32)
    tv.copy(out, blocked)
    assert (np.count_nonzero(out), np.count_nonzero(out == 0)) == (35, 5)
    assert_same(out[0, 0, 0, :, :7], x[0, :, 0].T)
    assert_same(tv.view(out).from_layout("nChw8c", x.shape), x)


def test_layouts_with_several_blocks():
    x = counting(3, 21, 35, 2)
    blocked = tv.view(x, axes="hoiw").to_layout("OIhw4i16o4i")
    padded = np.pad(x.transpose(1, 2, 0, 3), ((0, 11), (0, 13), (0, 0), (0, 0)))
    assert_same(blocked, padded.reshape(2, 16, 3, 4, 4, 3, 2).transpose(0, 2, 5, 6, 3, 1, 4))
    assert_same(blocked.copy().from_layout("OIhw4i16o4i", (21, 35, 3, 2)).permute("hoiw"), x)


def test_plain_layout_names_and_bad_ones():
    view = tv.view(counting(2, 3, 4, 5, 6), axes="NCDHW")
    assert_same(view.to_layout("NDHWC"), counting(2, 3, 4, 5, 6).transpose(0, 2, 3, 4, 1))
    for layout in ["nCdhw8", "ncdhw8x", "nccdhw", "nCdhw0c", "nchw"]:
        with pytest.raises(tv.Error, match=r"not a layout|names 4 axes"):
            view.to_layout(layout)
    with pytest.raises(tv.ShapeError, match="names 4 axes"):
        tv.view(counting(6), axes=["nchw"]).to_layout("nChw2c")
    with pytest.raises(tv.ShapeError, match="nChw8c"):
        view.from_layout("nChw8c")


def test_widths_by_axis():
    assert_same(
        tv.view(counting(2, 3)).pad({0: 1, -1: (0, 3)}), np.pad(counting(2, 3), ((1, 1), (0, 3)))
    )


def test_a_composite_is_put_together_before_it_goes_to_storage():
    planes = [counting(300, 400, name="uint8") + np.uint8(i) for i in range(3)]
    target = Sliced(np.zeros((302, 402, 5), np.uint8))
    tv.copy(tv.storage(target, steps=False), tv.stack(planes, -1).pad(1))
    assert len(target.writes) == 1
    assert_same(target.array, np.pad(np.stack(planes, -1), 1))


def test_many_windows_side_by_side_are_told_apart():
    rng = np.random.default_rng(2)
    whole = np.zeros((3, 4, 50_000), np.int32)
    order = np.concatenate([[0, 1], 2 + rng.permutation(49_998)])
    columns = tv.view(whole).split(50_000, 2)
    tv.concat([columns[i] for i in order], 2)[...] = counting(50_000)
    assert (whole[..., order] == counting(50_000)).all()
    for extra in (columns[0], columns[777][::-1], tv.view(whole)[..., 49_990:]):
        with pytest.raises(ValueError, match="overlaps itself"):
            tv.concat([*columns[:2000], columns[-1], extra], 2).fill(0)


@pytest.mark.parametrize("seed", range(4))
def test_random_composites_of_strided_parts(seed):
    rng = np.random.default_rng(seed)
    for _ in range(100):
        shape, axis = rng.integers(1, 12, 4), int(rng.integers(4))
        parts = []
        for _ in range(rng.choice([1, 2, 3, 20])):
            shape[axis] = rng.integers(1, 9)
            part = rng.integers(0, 99, shape, np.int16)
            kinds = [
                part,
                part,
                np.flip(part, rng.integers(4)),
                np.broadcast_to(part[:1, :, :1], shape),
            ]
            parts.append(kinds[rng.integers(4)])
        widths, mode = (
            rng.integers(0, 3, (4, 2)) * rng.integers(0, 2, (4, 1)),
            rng.choice(["constant", "edge"]),
        )
        expected = np.pad(np.concatenate(parts, axis), widths, mode)
        room = np.full(np.add(expected.shape, rng.integers(0, 2, 4)), -1, np.int16)
        out = np.flip(
            room[tuple(map(slice, expected.shape))], rng.integers(4, size=rng.integers(2))
        )
        tv.copy(out, tv.concat(parts, axis).pad(widths, mode))
        assert_same(out, expected)
        assert np.count_nonzero(room >= 0) == expected.size


@pytest.mark.parametrize("name", ["uint8", "int16", "float32", "complex128"])
def test_planes_joined_into_pixels_beyond_the_cache(name):
    rng, itemsize = np.random.default_rng(3), np.dtype(name).itemsize
    planes = [
        rng.integers(0, 99, (3, size // itemsize, 171, 203), np.uint8).astype(name)
        for size in (80, 32, 16, 48)
    ]
    parts = [
        planes[0],
        planes[1][:, ::-1],
        planes[2],
        planes[3].transpose(0, 2, 3, 1).copy().transpose(0, 3, 1, 2),
    ]
    widths = ((0, 0), (1, 2), (0, 0), (0, 0))
    expected = np.pad(np.concatenate(parts, 1), widths).transpose(0, 2, 3, 1)
    for spare in (0, 1):
        room = np.full((*expected.shape[:3], expected.shape[3] + spare), 100, name)
        tv.copy(room[..., : expected.shape[3]], tv.concat(parts, 1).pad(widths).permute(0, 2, 3, 1))
        assert np.array_equal(room[..., : expected.shape[3]], expected)
        assert (room[..., expected.shape[3] :] == 100).all()


def test_the_valid_region_of_a_join_ends_at_its_first_gap():
    def part(*region):
        view = tv.zeros((4, 6), "uint8")
        view.valid_region = region
        return view

    whole, head, tail = part((0, 0), (4, 6)), part((0, 1), (3, 5)), part((1, 0), (3, 4))
    assert tv.concat([tail, whole, head], 0).valid_region == ((1, 1), (10, 3))
    assert tv.concat([whole, tail, whole], 0).valid_region == ((0, 0), (4, 4))
    assert tv.concat([head, whole], 0).valid_region == ((0, 1), (3, 5))
