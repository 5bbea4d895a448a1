"""TIFF, PNG and JPEG, against tifffile, Pillow and OpenCV."""

import contextlib
import os

import cv2
import numpy as np
import pytest
import tifffile
from oracle import assert_same, counting, random_bits
from PIL import Image

import tenview as tv

pytestmark = pytest.mark.usefixtures("in_folder")

STACK = counting(2, 3, 2, 37, 50, name="uint16")
RGB = random_bits(np.random.default_rng(0), (37, 50, 3), "uint8")


@pytest.mark.parametrize(
    "options",
    [{}, {"codec": "lzw"}, {"codec": "deflate:9", "chunks": (16, 32)}, {"codec": "zstd"}],
)
def test_tifffile_reads_what_is_saved(options):
    rng = np.random.default_rng(0)
    for name in ["uint8", "int16", "float16", "float32", "uint64", "complex64"]:
        for shape in [(37, 50), (1, 1), (5, 20, 33), (2, 1, 20, 33, 3), (20, 33, 4), (3, 9, 1)]:
            x = random_bits(rng, shape[::-1], name).T
            tv.save("x.tif", x, **options)
            assert_same(tifffile.imread("x.tif"), x)
            assert_same(tv.open("x.tif"), x)


def test_pages_are_written_in_order_from_any_source():
    x = counting(40, 300, 600, name="uint16")
    tv.save("x.zarr", x.T, chunks=(100, 64, 40))
    tv.save("x.npy", x.T)
    for source in (tv.open("x.zarr").T, tv.open("x.npy").T, tv.concat([x[:, :7], x[:, 7:]], 1)):
        tv.save("x.tif", source.with_axes("zyx"), budget=1 << 20)
        assert_same(tifffile.imread("x.tif"), x)
    assert tifffile.TiffFile("x.tif").series[0].axes == "ZYX"


@pytest.mark.parametrize(
    ("options", "axes"),
    [
        ({"imagej": True, "metadata": {"axes": "TZCYX"}}, tuple("tzcyx")),
        ({"imagej": True, "truncate": True, "byteorder": ">"}, tuple("tzcyx")),
        ({"imagej": True, "compression": "zlib"}, tuple("tzcyx")),
        ({"bigtiff": True, "tile": (16, 32), "compression": "lzw", "predictor": True}, None),
        ({"rowsperstrip": 5, "compression": "packbits", "byteorder": ">"}, None),
        ({"planarconfig": "separate", "compression": "zstd"}, None),
        ({"metadata": {"axes": "ABCYX"}, "truncate": True}, tuple("abcyx")),
    ],
)
def test_what_tifffile_writes_is_read_by_region(options, axes):
    tifffile.imwrite("x.tif", STACK, photometric="minisblack", **options)
    view = tv.open("x.tif")
    assert view.axes == axes
    assert_same(view, STACK)
    assert_same(view[1, ::-2, :, 30:, 7::9].T, STACK[1, ::-2, :, 30:, 7::9].T)


def test_ome_is_a_stack_of_its_pages():
    tifffile.imwrite("x.ome.tif", STACK, photometric="minisblack")
    assert_same(tv.open("x.ome.tif"), STACK.reshape(-1, 37, 50))


def test_pages_that_differ_are_tensors_of_their_own_and_thumbnails_are_skipped():
    with tifffile.TiffWriter("x.tif") as writer:
        for page in STACK[0, :, 0]:
            writer.write(page, metadata=None)
            writer.write(page[::4, ::4], subfiletype=1, metadata=None)
        writer.write(RGB, metadata=None)
    assert list(tv.File("x.tif")) == ["0", "1"]
    assert_same(tv.open("x.tif", "0"), STACK[0, :, 0])
    assert_same(tv.open("x.tif", "1"), RGB)


def test_every_tiff_of_the_corpus_reads(corpus):
    paths = list(corpus.glob("tiff/**/*.tif*"))
    assert len(paths) > 70
    for path in paths:
        if "jpeg" in path.name:
            np.testing.assert_allclose(tv.open(path), tifffile.imread(path).astype(int), atol=2)
        else:
            assert_same(tv.open(path), tifffile.imread(path), path)


@pytest.mark.parametrize("name", ["uint8", "uint16"])
@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_png_goes_both_ways(name, channels):
    x = random_bits(np.random.default_rng(0), (*channels, 700, 600), name).T
    swapped = x[..., [2, 1, 0, 3][: channels[0]]] if channels else x
    tv.save("ours.png", x)
    assert_same(cv2.imread("ours.png", cv2.IMREAD_UNCHANGED), swapped)
    cv2.imwrite("theirs.png", swapped)
    assert_same(tv.open("theirs.png")[5:, ::-3].T, x[5:, ::-3].T)


@pytest.mark.parametrize(("mode", "plain"), [("P", "RGB"), ("1", "L"), ("LA", "LA")])
def test_palettes_and_bits_are_expanded(mode, plain):
    picture = Image.fromarray(RGB).convert(mode)
    picture.save("x.png")
    assert_same(tv.open("x.png"), picture.convert(plain))


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("progressive", [False, True])
def test_jpeg_is_read(mode, progressive):
    picture = Image.fromarray(RGB).convert(mode)
    picture.save("x.jpg", progressive=progressive, comment=bytes(40000))
    np.testing.assert_allclose(tv.open("x.jpg"), np.asarray(Image.open("x.jpg"), int), atol=2)


def test_many_pictures_stack():
    for i in range(12):
        Image.fromarray(RGB // (i + 1)).save(f"{i}.png")
    stack = tv.stack([tv.open(f"{i}.png") for i in range(12)])
    for _ in range(2):
        assert_same(stack, np.stack([RGB // (i + 1) for i in range(12)]))


@pytest.mark.parametrize(
    ("path", "x", "options", "cause"),
    [
        ("x.png", RGB.astype("f4"), {}, "uint8 or uint16, not float32"),
        ("x.png", STACK[0, 0], {}, r"not \(2, 37, 50\)"),
        ("x.jpg", RGB, {}, "does not write it"),
        ("x.tif", RGB[0, 0], {}, "a height and a width"),
        ("x.tif", RGB > 0, {}, "no type for bool"),
        ("x.tif", RGB, {"chunks": (10, 10)}, "multiples of 16"),
        ("x.tif", RGB, {"codec": "blosc"}, "no codec 'blosc'"),
        ("x.tif", {"a": RGB, "b": RGB}, {}, "holds one tensor, not 2"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(path, x, options, cause):
    with pytest.raises(tv.Error, match=f"{path}: .*{cause}"):
        tv.save(path, x, **options)
    assert os.listdir() == []


@pytest.mark.parametrize("options", [{}, {"imagej": True}, None])
def test_a_stack_that_is_cut_anywhere_is_not_taken_for_a_smaller_one(options):
    x = np.ones((6, 7, 5), "uint8")
    tv.save("t.tif", x) if options is None else tifffile.imwrite("t.tif", x, **options)
    expected = np.asarray(tv.open("t.tif"))
    for size in reversed(range(os.path.getsize("t.tif"))):
        os.truncate("t.tif", size)
        with contextlib.suppress(tv.Error):
            assert_same(tv.open("t.tif"), expected, size)


def test_imagej_counts_that_disagree_give_a_plain_stack():
    pages = STACK[0, :, 0]
    description = "ImageJ=1.54\nimages=3\nslices=2\n"
    tifffile.imwrite("x.tif", pages, description=description, metadata=None, photometric=1)
    assert_same(tv.open("x.tif"), pages)
    assert tv.open("x.tif").axes == ("i", "y", "x")


def test_subsampled_colours_are_refused_outside_jpeg():
    tifffile.imwrite("x.tif", RGB, photometric="ycbcr", subsampling=(1, 1))
    assert_same(tv.open("x.tif"), RGB)
    with tifffile.TiffFile("x.tif", mode="r+") as file:
        file.pages[0].tags["YCbCrSubSampling"].overwrite((2, 2))
    with pytest.raises(tv.UnsupportedError, match="subsampled YCbCr"):
        tv.open("x.tif")


@pytest.mark.parametrize("tile", [None, (16, 16)])
def test_a_page_that_claims_more_than_2_to_the_63_bytes_is_refused(tile):
    tifffile.imwrite("x.tif", RGB.astype("f8"), photometric="rgb", tile=tile, metadata=None)
    with tifffile.TiffFile("x.tif", mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(2**31 - 1)
        file.pages[0].tags["ImageLength"].overwrite(2**28)
    with pytest.raises(tv.Error, match=r"x\.tif: "):
        tv.open("x.tif")


def test_cmyk_is_refused():
    Image.fromarray(RGB).convert("CMYK").save("x.jpg")
    with pytest.raises(tv.UnsupportedError, match="4 components"):
        tv.open("x.jpg")


@pytest.mark.parametrize("path", ["x.png", "x.jpg"])
def test_a_picture_that_grows_under_its_view_is_refused(path):
    Image.fromarray(RGB[:8]).save(path)
    view = tv.open(path)
    Image.fromarray(RGB).save(path)
    with pytest.raises(tv.FormatError, match="changed since it was opened"):
        np.asarray(view)


def test_a_last_axis_of_space_is_not_colours(tmp_path):
    tv.save(tmp_path / "a.tif", tv.zeros((5, 6, 3), "uint8", axes="xyz"))
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert [page.shape for page in file.pages] == [(6, 3)] * 5
