"""Tensors on an OpenCL device, from Python and the command line. Host memory is the reference."""

import json
import os

import numpy as np
import pytest

import tenview as tv


def there(values, **options):
    return tv.view(np.asarray(values), **options).copy(device="opencl")


def test_a_tensor_goes_to_the_device_and_back():
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    v = there(x, axes="chw")
    assert v.device in [device.id for device in tv.devices()] and v.axes == ("c", "h", "w")
    assert "map" in v.capabilities and "memory" not in v.capabilities
    out = tv.empty((3, 4, 2), "float16", axes="hwc", device=v.device)
    tv.copy(out, v)
    assert out.copy().device == "cpu"
    assert np.asarray(out).tolist() == x.transpose(1, 2, 0).tolist()
    assert v[1, 2, 3].item() == 23


@pytest.mark.parametrize("name", ["opencl", " OpenCL ", "OPENCL:0", "opencl: 0"])
def test_devices_are_named_as_people_type(name):
    assert tv.zeros(2, "int8", device=name).device.startswith("opencl:")


def test_a_listed_device_is_taken_as_it_is():
    assert tv.zeros(2, "int8", device=tv.devices()[-1]).device == tv.devices()[-1].id


def test_an_unknown_device_is_refused_with_those_that_exist():
    with pytest.raises(tv.ArgumentError, match=r"no OpenCL device is 'cuda'.* opencl:0"):
        tv.empty(2, "int8", device="cuda")
    with pytest.raises(tv.ArgumentError, match="blank"):
        tv.empty(2, "int8", device=" ")


def test_without_opencl_the_rest_works(python, cli):
    source = """
        import tenview as tv
        assert tv.devices() == [] and tv.zeros(2, "int8")[0].item() == 0
        try:
            tv.zeros(2, "int8", device="opencl")
        except tv.DeviceError as error:
            print(error)
    """
    absent = {"TENVIEW_OPENCL_LIBRARY": "libNoOpenCL.so"}
    assert "pocl-opencl-icd" in python(source, **absent)
    assert "pocl-opencl-icd" in cli("devices", status=2, env=os.environ | absent).stderr
    assert "kernel void" in cli("kernel", "int8:9,9", "--flip", 1, env=os.environ | absent).stdout


def test_a_forked_child_gets_an_error_and_not_a_hang(python):
    source = """
        import os
        import tenview as tv
        v = tv.zeros(2, "int8", device="opencl")
        if os.fork() == 0:
            try:
                v.copy()
            except tv.DeviceError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
    """
    assert "forked" in python(source)


def test_a_mapping_lasts_for_its_with_statement():
    v = there(np.arange(12).reshape(3, 4))
    with v[1:, ::-2].map() as host:
        array = np.asarray(host)
        array *= -1
        with pytest.raises(tv.BusyError, match="mapped"):
            v[0] = 1
    assert np.asarray(v).tolist() == [[0, 1, 2, 3], [4, -5, 6, -7], [8, -9, 10, -11]]
    with pytest.raises(tv.CapabilityError):
        host.copy()
    with pytest.raises(tv.ArgumentError, match="unmapped already"):
        host.unmap()
    with v.map("r") as host:
        assert not np.asarray(host).flags.writeable
    with pytest.raises(tv.Error, match="'r', 'r\\+' or 'w'"):
        v.map("x")


def test_memory_on_a_device_is_not_exported():
    v = there(np.arange(3))
    with pytest.raises((BufferError, tv.Error), match="device"):
        memoryview(v)
    with pytest.raises((BufferError, tv.Error), match="device"):
        v.__dlpack__(copy=False)


def test_files_and_devices_exchange_values(tmp_path):
    x = np.arange(70 * 90, dtype=">i2").reshape(70, 90)
    np.save(tmp_path / "in.npy", np.asfortranarray(x))
    v = tv.zeros((90, 70), "float32", device="opencl")
    tv.copy(v[::-1], tv.open(tmp_path / "in.npy").T.affine(0.5, 1))
    tv.save(tmp_path / "out.npy", v[::3].astype("float64"))
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), (x.T * 0.5 + 1)[::-1][::3])


def test_compressed_chunks_go_to_and_from_a_device(tmp_path):
    x = np.arange(70 * 90, dtype=np.int16).reshape(70, 90)
    tv.save(tmp_path / "x.zarr", there(x).T, chunks=(16, 16), shards=(32, 32), codec="zstd")
    stored = tv.open(tmp_path / "x.zarr", mode="r+")
    stored[5:40, 3] = there(x[0, :35])
    v = tv.zeros((70, 45), "float32", device="opencl")
    tv.copy(v, stored.T[:, ::-2])
    x[3, 5:40] = x[0, :35]
    np.testing.assert_array_equal(np.asarray(v), x[:, ::-2])


def grow(device):
    parent = tv.zeros((0, 0), "int16", device=device)
    first = parent.subtensor((0, 0), (2, 3), extend_parent=True)
    first[...] = np.arange(6).reshape(2, 3)
    parent.subtensor((1, 3), (2, 2), extend_parent=True)[...] = -1
    first[0, 0] = 9
    return parent


def resize(device):
    v = tv.view(np.arange(6.0).reshape(2, 3)).copy(device=device)
    v.resize((3, 2), "int4")
    return v


def fill_borders(device):
    v = tv.view(np.arange(12, dtype=np.uint8).reshape(3, 4)).copy(device=device)
    v.extend_padding(((1, 2), (2, 1)))
    v.fill_border("constant", 99)
    v[:, :2].fill_border("edge")
    return v.with_padding()


def overlap(device):
    v = tv.view(np.arange(16).reshape(4, 4)).copy(device=device)
    v[:3, :3] = v[:3, :3].T
    v[1:] = v[:-1]
    return v


def write_a_join(device):
    a, b = (tv.zeros((2, n), "uint4", device=device) for n in (3, 2))
    tv.copy(tv.concat([a, b[:, ::-1]], 1), tv.view(np.arange(10).reshape(2, 5)).copy(device=device))
    return tv.concat([a, b], 1)


def derive_scales(device):
    v = tv.view(np.linspace(-3, 5, 64, dtype=np.float32).reshape(4, 16)).copy(device=device)
    codes = tv.empty(v.shape, "int8", device=device)
    codes = codes.quantized(*tv.derive_quantization(v, "int8", block=(1, 8)))
    tv.copy(codes, v)
    return codes[1:, 4:].copy(device=device)


def encode_a_frame(device):
    rgb = np.random.default_rng(0).integers(0, 256, (18, 22, 3), np.uint8)
    source = tv.image("rgb", [tv.view(rgb).copy(device=device)])
    frames = []
    for name, shape in ("nv12", (27, 22)), ("yuyv422", (18, 22, 2)):
        frames.append(tv.zeros(shape, "uint8", device=device))
        image = tv.image(name, [frames[-1]], matrix="bt601", range="full")
        tv.copy(image, source)
        tv.copy(image[3:8, 5:12], source[::-1, ::-1][:5, :7])
    return tv.concat([frame.reshape(-1) for frame in frames])


def prepare_a_frame(device):
    frame = np.random.default_rng(0).integers(0, 256, (27, 22), np.uint8)
    image = tv.image("nv12", [tv.view(frame).copy(device=device)], matrix="bt709", range="limited")
    small = image.to_format("rgb").resample((11, 9, 3)).pad(((0, 0), (1, 1), (0, 0)), value=114)
    return small.affine([0.5, 0.25, 2], -1, axis=2).permute(2, 0, 1).copy(device=device)


STORIES = [grow, resize, fill_borders, overlap, write_a_join, derive_scales]


@pytest.mark.parametrize("story", [*STORIES, encode_a_frame, prepare_a_frame])
def test_the_device_gives_what_the_host_gives(story):
    actual, expected = story("opencl"), np.asarray(story("cpu"))
    assert actual.device != "cpu" and actual.shape == expected.shape
    assert np.asarray(actual).tobytes() == expected.tobytes()


def test_a_value_that_does_not_fit_is_named():
    out = tv.zeros(4, "uint8", device="opencl")
    with pytest.raises(OverflowError, match=r"300 at index \(2"):
        tv.copy(out, there([1, 2, 300, 400]), overflow="error")


def test_a_copy_is_explained_without_running():
    src, dst = there(np.ones((100, 100), np.float32)), there(np.zeros((100, 100), np.float16))
    assert "transposed" in tv.explain(dst, src.T) and "kernel" not in tv.explain(dst, src.T)
    assert "kernel void" in tv.explain(dst, src.T, source=True)
    assert "from the host" in tv.explain(dst, np.ones(100))
    tv.explain(dst, dst[::-1].affine(1, 1))
    assert not np.asarray(dst).any()


def test_the_command_line_lists_devices(cli):
    listed = json.loads(cli("devices", "--json").stdout)
    assert [device["name"] for device in listed] == [device.name for device in tv.devices()]
    assert f"opencl:0  {listed[0]['name']}" in cli("devices").stdout


def test_the_command_line_prints_the_kernel_for_a_copy(cli, tmp_path):
    np.save(tmp_path / "w.npy", np.zeros((300, 200), np.float32))
    steps = ["--permute", "1,0", "--dtype", "float16"]
    text = cli("kernel", "w.npy", *steps).stdout
    assert text.startswith("// float16 (200, 300) in tiles") and "barrier(" in text
    for description in "float32:300,200", "Float32 (300, 200)", "float32[300, 200]":
        assert cli("kernel", description, *steps).stdout == text
    brief = cli("kernel", "w.npy", *steps, "--for", " CPU", "--brief").stdout
    assert "in registers" in brief and brief.count("\n") == 1
    assert "kernel void" in cli("kernel", "w.npy", *steps, "--device", "opencl").stdout
    assert "gpu or cpu" in cli("kernel", "w.npy", "--for", "tpu", status=2).stderr
    assert "nothing.npy" in cli("kernel", "nothing.npy", status=2).stderr
    assert "'flaot32' is not a type" in cli("kernel", "flaot32:3,3", status=2).stderr
    assert "--scale" in cli("kernel", "w.npy", "--quantize", "int8", status=2).stderr
