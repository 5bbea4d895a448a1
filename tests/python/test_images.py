"""Pixel formats, against the formulas of the ITU in float64, and against OpenCV's layouts."""

import itertools

import cv2
import numpy as np
import pytest
from oracle import assert_same, random_bits
from test_conformance import GEOMETRY, random_chain

import tenview as tv

pytestmark = pytest.mark.engine

MATRICES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
COLOURS = list(itertools.product(MATRICES, ["limited", "full"]))
SHIFTS = {"yuyv422": (0, 1), "uyvy422": (0, 1), "nv12": (1, 1), "nv21": (1, 1), "iyuv": (1, 1)}
YUV = [*SHIFTS, "yuv444"]
FORMATS = ["grey", "rgb", "bgr", "rgba", "bgra", *YUV]


def yuv_matrix(matrix, levels):
    red, blue = MATRICES[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    rows = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    if levels == "full":
        return rows, np.array([0, 128, 128])
    return rows * np.array([[219], [224], [224]]) / 255, np.array([16, 128, 128])


def plane_shapes(name, h, w):
    half = (h + 1) // 2, (w + 1) // 2
    if name in ("nv12", "nv21"):
        return [(h, w), (*half, 2)]
    if name in ("iyuv", "yuv444"):
        return [(h, w), *2 * [half if name == "iyuv" else (h, w)]]
    return [(h, 2 * half[1], 2) if name in SHIFTS else (h, w, 1 if name == "grey" else len(name))]


def random_planes(rng, name, h, w):
    """Each has a pitch of its own."""
    wide = [
        (s, random_bits(rng, (s[0], s[1] + rng.integers(9), *s[2:]), "uint8"))
        for s in plane_shapes(name, h, w)
    ]
    return [plane[:, : shape[1]] for shape, plane in wide]


def components(name, planes):
    """Views of Y, U and V, each at its own size."""
    if name in ("yuyv422", "uyvy422"):
        luma, chroma = (planes[0][..., i] for i in ((0, 1) if name == "yuyv422" else (1, 0)))
        return luma, chroma[:, ::2], chroma[:, 1::2]
    if name in ("nv12", "nv21"):
        return planes[0], *(planes[1][..., i] for i in ((0, 1) if name == "nv12" else (1, 0)))
    return planes


def channels(name, planes):
    if name not in YUV:
        return planes[0]
    luma, *chroma = components(name, planes)
    rows, columns = (
        np.arange(n) >> s for n, s in zip(luma.shape, SHIFTS.get(name, (0, 0)), strict=True)
    )
    return np.stack([luma, *(c[rows][:, columns] for c in chroma)], -1)


def exact(pixels, old, old_colour, new, new_colour):
    """The channels of the new format, for every pixel, neither rounded nor clipped."""
    pixels = pixels.astype(float)
    if old in YUV:
        rows, offset = yuv_matrix(*old_colour)
        rgb = (pixels - offset) @ np.linalg.inv(rows).T
    else:
        rgb = pixels[..., [0, 0, 0] if old == "grey" else [old.index(c) for c in "rgb"]]
    if new in YUV:
        rows, offset = yuv_matrix(*new_colour)
        return rgb @ rows.T + offset
    if new == "grey":
        return rgb @ yuv_matrix(new_colour[0], "full")[0][:1].T
    alpha = pixels[..., 3:] if pixels.shape[-1] == 4 else np.full_like(rgb[..., :1], 255)
    return np.concatenate([rgb, alpha], -1)[..., ["rgba".index(c) for c in new]]


def block_means(values, name, top=0, left=0):
    """Gives each pixel the mean chroma of those in its block."""
    values = values.copy()
    for axis, (shift, start) in enumerate(zip(SHIFTS.get(name, (0, 0)), (top, left), strict=True)):
        at = np.arange(values.shape[axis])
        partner = np.clip(((at + start) ^ shift) - start, 0, len(at) - 1)
        values[..., 1:] = (
            (values + values.take(partner, axis))[..., 1:] / 2 if shift else values[..., 1:]
        )
    return values


def assert_near(actual, expected):
    assert actual.shape == expected.shape
    assert np.abs(np.asarray(actual) - expected.clip(0, 255)).max() < 0.65


def random_crop(rng, name):
    h, w = (int(size) for size in rng.integers(1, rng.choice([5, 40, 150]), 2))
    planes = random_planes(rng, name, h, w)
    top, left = (int(rng.integers(size)) * int(rng.integers(2)) for size in (h, w))
    return planes, np.s_[top:h, left:w]


@pytest.mark.parametrize("old", FORMATS)
@pytest.mark.parametrize("new", FORMATS)
def test_any_format_converts_to_any_other(old, new):
    rng = np.random.default_rng(0)
    for turn in range(12):
        colour, other = COLOURS[turn % 6], COLOURS[turn % 6 if turn < 9 else turn - 8]
        other = colour if new[:3] in ("rgb", "bgr") else other
        planes, crop = random_crop(rng, old)
        image, pixels = tv.image(old, planes, *colour)[crop], channels(old, planes)[crop]
        assert_same(image, pixels)
        expected = block_means(exact(pixels, old, colour, new, other), new)
        result = image.to_format(new, *other)
        assert (result.format, result.matrix, result.range) == (new, *other)
        assert_near(result, expected)
        made = [np.asarray(plane) for plane in result.planes]
        assert [plane.shape for plane in made] == plane_shapes(new, *pixels.shape[:2])
        assert_same(channels(new, made)[:, : pixels.shape[1]], result)
        assert_same(result.copy(), result)
        assert result.copy().format == new


@pytest.mark.parametrize("old", ["bgr", "nv12", "yuyv422"])
@pytest.mark.parametrize("new", FORMATS)
def test_a_copy_into_a_crop_converts_and_writes_only_its_samples(old, new):
    rng = np.random.default_rng(1)
    for colour in 3 * COLOURS:
        planes, crop = random_crop(rng, new)
        before = channels(new, planes).copy()
        h, w = before[crop].shape[:2]
        given = random_planes(rng, old, h, w)
        source, target = tv.image(old, given, *colour)[:, :w], tv.image(new, planes, *colour)[crop]
        if rng.random() < 0.3:
            source, target = source.flip(1).permute("cwh"), target.flip(1).permute("wch")
        tv.copy(target, source)
        top, left = crop[0].start, crop[1].start
        expected = exact(channels(old, given)[:, :w], old, colour, new, colour)
        after = channels(new, planes)
        assert_near(after[crop], block_means(expected, new, top, left))
        outside = np.ones(before.shape, bool)
        outside[crop] = False
        dy, dx = SHIFTS.get(new, (0, 0))
        outside[top & ~dy :, left & ~dx :, 1:] = False
        assert np.array_equal(after[outside], before[outside])


@pytest.mark.parametrize("colour", COLOURS)
def test_the_corners_and_a_million_other_colours_are_within_one(colour):
    pixels = random_bits(np.random.default_rng(2), (1000, 1001, 3), "uint8")
    pixels[0, :216] = list(itertools.product([0, 16, 128, 235, 240, 255], repeat=3))
    for old, new in [("yuv444", "rgb"), ("rgb", "yuv444"), ("rgb", "nv12"), ("yuv444", "grey")]:
        expected = block_means(exact(pixels, old, colour, new, colour), new)
        assert_near(tv.image(old, pixels, *colour).to_format(new), expected)


def test_conversion_commutes_with_geometry():
    rng = np.random.default_rng(3)
    for name in 20 * ["nv21", "iyuv", "uyvy422", "rgba"]:
        image = tv.image(name, random_planes(rng, name, 9, 14), "bt709", "full")
        expected = np.asarray(image.to_format("bgr"))
        view, model = random_chain(rng, image.to_format("bgr"), GEOMETRY[:-1])
        assert_same(view, expected.reshape(-1)[model])
        key = np.s_[None, 7:0:-2, int(rng.integers(14))]
        assert_same(image[key].T.to_format("bgr"), expected[key].T)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("nv12", "NV12"),
        ("nv21", "NV21"),
        ("iyuv", "I420"),
        ("yuyv422", "YUY2"),
        ("uyvy422", "UYVY"),
    ],
)
def test_frames_are_laid_out_as_in_opencv(name, code):
    shape = (30, 44, 2) if name.endswith("422") else (45, 44)
    frame = np.random.default_rng(4).integers(16, 236, shape).astype(np.uint8)
    image = tv.image(name, frame, "bt601", "limited")
    expected = cv2.cvtColor(frame, getattr(cv2, f"COLOR_YUV2RGB_{code}"))
    assert np.abs(np.asarray(image.to_format("rgb")).astype(int) - expected).max() <= 1
    assert_same(image.frame(), frame)
    assert_same(image.to_format("yuv444").copy().to_format(name).frame(), frame)


def test_cases_that_other_tools_got_wrong():
    rng = np.random.default_rng(5)
    wide = random_bits(rng, (1620, 2048), "uint8")
    pitched, packed = (
        tv.image("nv21", x, "bt709", "limited") for x in (wide[:, :1920], wide[:, :1920].copy())
    )
    assert_same(pitched.to_format("rgb"), packed.to_format("rgb"))
    small = tv.image("rgb", np.zeros((3, 3, 3), np.uint8)).to_format("iyuv", "bt601", "full")
    assert [plane.shape for plane in small.planes] == [(3, 3), (2, 2), (2, 2)]
    red = tv.image("yuv444", np.uint8([[[63, 102, 240]]]), "bt709", "limited").to_format("rgb")
    assert np.abs(np.asarray(red).astype(int) - [255, 1, 0]).max() <= 1


def test_a_frame_becomes_a_quantized_input_in_one_copy_or_one_plan():
    frames = random_bits(np.random.default_rng(6), (2, 1620, 1920), "uint8")
    scale, offset = [0.017, 0.018, 0.019], [-2.1, -2, -1.8]

    def steps(frame, settle):
        view = settle(tv.image("nv12", tv.view(frame), "bt709", "limited").to_format("rgb"))
        view = settle(settle(view.resample((360, 640, 3))).pad([(140,), (0,), (0,)], value=114))
        return settle(view.affine(scale, offset))

    codes = np.zeros((2, 1, 3, 640, 640), np.int8)
    target = tv.view(codes[0], "nchw").quantized(0.02, -5)
    plan = tv.plan(target, steps(frames[0], lambda view: view))
    tv.copy(target, steps(frames[0], lambda view: view))
    plan.run(codes[1], frames[1])
    for frame, result in zip(frames, codes, strict=True):
        expected = steps(frame, tv.View.copy).quantize("int8", 0.02, -5).stored()
        assert_same(result[0], expected.permute("chw"))


def test_an_image_can_be_mirrored_in_place_and_filled():
    frame = random_bits(np.random.default_rng(7), (30, 40), "uint8")
    image = tv.image("nv12", frame)
    expected = np.asarray(image)[:, ::-1]
    tv.copy(image, image.flip("w"))
    assert_same(image, expected)
    image[...] = [16, 100, 200]
    assert (np.asarray(image) == [16, 100, 200]).all()


def test_the_format_lasts_while_the_channels_are_whole():
    image = tv.image("rgb", np.zeros((4, 6, 3), np.uint8))
    kept = [
        image[1:, ::2],
        image.T,
        image[None],
        image.resample((2, 2, 3)),
        image.pad([(1,), (1,), (0,)]),
    ]
    lost = [image[..., ::-1], image[..., :2], image.astype("float32"), image.pad(1)]
    assert [view.format for view in kept + lost] == 5 * ["rgb"] + 4 * [None]
    assert (image.axes, "memory" in image.capabilities) == (("h", "w", "c"), True)
    assert tv.image("nv12", np.zeros((6, 4), np.uint8)).resample((2, 2, 3)).format == "yuv444"


def test_names_are_read_as_people_write_them():
    frame = np.zeros((6, 4), np.uint8)
    image = tv.image(" I420", frame, "BT.709", "TV")
    assert (image.format, image.matrix, image.range) == ("iyuv", "bt709", "limited")
    assert image.to_format("Gray").format == "grey"


def test_bad_input_is_refused():
    luma, chroma = np.zeros((4, 6), np.uint8), np.zeros((2, 3, 2), np.uint8)
    image = tv.image("nv12", [luma, chroma])
    overlapping = tv.from_buffer(bytearray(99), "uint8", (4, 6), strides=(5, 1))
    for call, cause in [
        (lambda: tv.image("nv16", luma), "choose grey, rgb"),
        (lambda: tv.image("nv12", [luma, chroma], "bt999"), "bt601, bt709 or bt2020"),
        (lambda: tv.image("nv12", [luma] * 5), "2 planes, not 5"),
        (lambda: tv.image("nv12", [luma, chroma[:1]]), r"needs shape \(2, 3, 2\)"),
        (lambda: tv.image("nv12", luma), r"\(3h / 2, w\)"),
        (lambda: tv.image("rgb", luma), r"needs shape \(4, 6, 3\)"),
        (lambda: tv.image("yuyv422", np.zeros((2, 3, 2), np.uint8)), r"needs shape \(2, 4, 2\)"),
        (lambda: tv.image("grey", luma.astype("f4")), "not plain uint8"),
        (lambda: tv.image("nv12", [overlapping, chroma]), "pitch of 5 bytes, below its row of 6"),
        (lambda: image.to_format("rgb"), "state the source's matrix"),
        (lambda: tv.image("grey", luma).to_format("nv12", "bt601"), "and range"),
        (lambda: tv.image("uv88", chroma).to_format("rgb"), "no colour format"),
        (lambda: tv.view(luma).to_format("rgb"), "no pixel format"),
        (lambda: image[::2].fill(0), "share chroma"),
        (lambda: image[..., 0].fill(0), "share chroma"),
        (lambda: tv.concat([image, image]).fill(0), "share chroma"),
        (lambda: image.flip(0).planes, "plain crop"),
        (lambda: image[1:].frame(), "even"),
        (lambda: tv.copy(image, np.ones((3, 6, 3), np.uint8)), "broadcast"),
    ]:
        with pytest.raises(tv.Error, match=cause):
            call()
    assert not luma.any()


@pytest.mark.parametrize("name", ["yuyv422", "uyvy422"])
@pytest.mark.parametrize("in_file", [False, True])
def test_a_wide_crop_at_an_odd_origin_can_be_written(name, in_file, tmp_path):
    shape = (480, 1920, 2)
    plane = tv.create(tmp_path / "a.npy", shape, "uint8") if in_file else tv.zeros(shape, "uint8")
    image = tv.image(name, plane)
    image[:, 1:-1] = (16, 100, 200)
    assert (np.asarray(image[:, 1:-1]) == (16, 100, 200)).all() and image[0, 0, 0] == 0


def test_what_would_be_misread_is_refused():
    with pytest.raises(tv.ShapeError, match="permute its channels"):
        tv.image("rgb", tv.zeros((3, 8, 3), "uint8", axes="chw"))
    nv12 = tv.image("nv12", tv.zeros((6, 4), "uint8"), matrix="bt709", range="limited")
    with pytest.raises(tv.ArgumentError, match="rgb has no matrix"):
        nv12.to_format("rgb", matrix="bt601")
