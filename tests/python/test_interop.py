"""NumPy, the buffer protocol, DLPack and PyTorch."""

import array
import ctypes
import gc
import hashlib
import sys
import weakref

import numpy as np
import pytest
from oracle import HALVES, TYPES, assert_same, counting, dtype, random_bits

import tenview as tv


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="PyTorch is not installed; .ci/run installs it")


@pytest.mark.parametrize("name", TYPES)
def test_arrays_of_every_type_go_in_and_out_with_no_copy(name):
    x = random_bits(np.random.default_rng(0), (4, 5), name)
    out = np.asarray(tv.view(x[::-1]).T)
    assert out.dtype == dtype(name) == tv.view(x).dtype
    assert (out.ctypes.data, out.strides) == (x[::-1].ctypes.data, x[::-1].T.strides)
    assert not np.shares_memory(np.array(tv.view(x)), x)


def test_a_lazy_view_is_read_unless_numpy_forbids_a_copy():
    lazy = tv.view(counting(3)).astype("bfloat16")
    assert_same(lazy, counting(3, name="bfloat16"))
    with pytest.raises(ValueError, match="no memory"):
        np.asarray(lazy, copy=False)


def test_read_only_stays_read_only():
    x = counting(3)
    x.flags.writeable = False
    for view in (tv.view(x), tv.view(b"abc"), tv.view(counting(3)).broadcast_to(2, 3)):
        assert not np.asarray(view).flags.writeable
        assert not np.from_dlpack(view).flags.writeable
        with pytest.raises(ValueError, match="cannot be written"):
            view[0] = 1


@pytest.mark.parametrize(
    ("buffer", "name", "values"),
    [
        (bytearray(b"ab"), "uint8", [97, 98]),
        (array.array("l", [-1, 2]), "int64", [-1, 2]),
        (memoryview(array.array("f", [1, 2, 3]))[::-2], "float32", [3, 1]),
        ((ctypes.c_int16.__ctype_be__ * 2)(1, 2), "int16", [1, 2]),
    ],
)
def test_buffers_go_in(buffer, name, values):
    view = tv.view(buffer)
    assert (view.dtype, [x.item() for x in view]) == (name, values)


def test_raw_bytes_take_any_layout():
    view = tv.from_buffer(bytes(range(9)), "uint16", 3, strides=(-3,), offset=7, byte_order="big")
    assert np.asarray(view).tolist() == [0x0708, 0x0405, 0x0102]
    with pytest.raises(ValueError, match="needs 12 bytes, and it has 9"):
        tv.from_buffer(bytes(9), "float32", 3)


def test_a_consumer_of_plain_bytes_gets_them_only_if_they_are_contiguous():
    x = counting(2, 3)
    assert hashlib.sha1(tv.view(x)).digest() == hashlib.sha1(x).digest()
    with pytest.raises(BufferError, match="not contiguous"):
        hashlib.sha1(tv.view(x).T)


def test_numbers_and_lists_are_sources_and_elements_are_numbers():
    view = tv.zeros((2, 3), "uint64")
    view[0], view[1, 0], view[1, 1], view[1, 2] = [1, 2, 3], 2**64 - 1, np.float32(2.5), True
    assert np.asarray(view).tolist() == [[1, 2, 3], [2**64 - 1, 2, 1]]
    assert view[0, 1] == 2 and int(view[1, 0]) == 2**64 - 1 and float(view[0, 2]) == 3.0
    with pytest.raises(TypeError, match="cannot view a list"):
        tv.copy([0, 0], view[0, :2])


@pytest.mark.parametrize(
    "call",
    [
        lambda v: v[1.5],
        lambda v: v[[0, 1]],
        lambda v: v[True],
        lambda v: v[np.array([1])],
        lambda v: v == v.copy(),
        lambda v: v[1 << 70],
        lambda v: v["a":],
        lambda v: v.permute("xy"),
        lambda v: v.permute(0, 1 << 40),
        lambda v: v.reshape(2.0, 3),
        lambda v: v.astype(object),
        lambda v: v.astype("int8", speed=1),
        lambda v: v.subtensor((0, 0)),
        lambda v: v.item(),
        lambda v: tv.view(np.array(["a"])),
        lambda v: tv.view(np.zeros(2, "f4,f4")),
        lambda v: tv.view(None),
        lambda v: tv.copy(v, "text"),
        lambda v: tv.copy(v, 1 << 64),
        lambda v: tv.empty(2, "uint8", device="tpu"),
        lambda v: tv.empty(2, "uint8", row_alignment=3),
        lambda v: tv.set_threads(-1),
        lambda v: tv.concat(3),
    ],
)
def test_bad_arguments_raise_tenviews_errors(call):
    with pytest.raises(tv.Error):
        call(tv.view(counting(2, 3)))


def test_names_stay_text_in_a_repr():
    assert "\x1b" not in repr(tv.zeros(1, "uint8", axes=["\x1b[2J"]))


def test_an_array_lives_exactly_as_long_as_its_last_user():
    x = counting(6).copy()
    alive, before = weakref.ref(x), sys.getrefcount(x)
    tv.view(x).__dlpack__(max_version=(1, 0))
    tv.compare(tv.concat([x, x]).pad(1)[1:7], x)
    assert sys.getrefcount(x) == before
    last = np.from_dlpack(tv.view(x)[2:])
    del x
    gc.collect()
    assert alive() is not None and last[0] == 2
    del last
    assert alive() is None


def test_a_producer_from_before_dlpack_1():
    class Old:
        def __dlpack__(self, stream=None):
            return x.__dlpack__()

    x = counting(2, 3)
    tv.view(Old())[1, 1] = -1
    assert x[1, 1] == -1


def test_the_package_works_without_numpy(python):
    assert (
        python("""
        import array, sys
        sys.modules["numpy"] = None
        import tenview as tv
        out = array.array("d", [0, 0])
        tv.copy(out, tv.view(b"\\x01\\x02")[::-1])
        print(list(out))
    """)
        == "[2.0, 1.0]"
    )


def test_bfloat16_without_ml_dtypes_is_an_error(python):
    assert "install ml_dtypes" in python("""
        import sys, numpy as np, tenview as tv
        sys.modules["ml_dtypes"] = None
        try:
            np.asarray(tv.zeros(2, "bfloat16"))
        except TypeError as error:
            print(error)
    """)


def test_pairs_of_float4_from_torch_are_two_elements(torch):
    pairs = torch.tensor([[0x21, 0xF7]], dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    assert np.asarray(tv.view(pairs).astype("float32")).tolist() == [[0.5, 1, 6, -6]]


@pytest.mark.parametrize("name", [name for name in TYPES if name not in HALVES])
def test_tensors_of_every_type_go_in_and_out_of_torch_with_no_copy(torch, name):
    tensor = torch.arange(1, 7).reshape(2, 3).to(getattr(torch, name))
    view = tv.view(tensor.T)
    assert view.dtype == tensor.dtype == view.astype(tensor.dtype).dtype
    assert_same(view.astype("complex128"), tensor.to(torch.complex128).numpy().T)
    back = torch.from_dlpack(view)
    assert (back.dtype, back.data_ptr(), back.stride()) == (tensor.dtype, tensor.data_ptr(), (1, 3))


def test_what_torch_cannot_share_is_copied_or_refused(torch):
    x = counting(3, 4)
    for view in (tv.view(x).flip(1), tv.view(x).astype("int64"), tv.view(x.astype(">i4"))):
        assert torch.from_dlpack(view).tolist() == np.asarray(view).tolist()
        with pytest.raises(BufferError, match="without a copy"):
            view.__dlpack__(copy=False)
    for tensor in (torch.ones(2, requires_grad=True), torch.tensor([1j]).conj().imag):
        with pytest.raises(tv.Error):
            tv.view(tensor)


def test_a_clean_exit_while_torch_holds_a_numpy_array(torch, python):
    assert (
        python("""
        import numpy as np, tenview as tv, torch
        kept = torch.from_dlpack(tv.view(np.arange(4.0)))
        torch.kept = tv.view(kept), torch.from_dlpack(tv.view(bytearray(4)))
        print(kept.sum().item())
    """)
        == "6.0"
    )


@pytest.mark.parametrize("export", ["np.asarray", "np.from_dlpack", "memoryview"])
def test_a_long_chain_of_wrappings_is_released(python, export):
    assert (
        python(f"""
        import weakref, numpy as np, tenview as tv
        v = np.zeros(3)
        first = weakref.ref(v)
        for _ in range(100_000):
            v = {export}(tv.view(v))
        del v
        print(first())
    """)
        == "None"
    )


class Converts:
    def __init__(self, x):
        self.x = x

    def __array__(self, dtype=None, copy=None):
        return self.x


@pytest.mark.parametrize(
    "call",
    [
        tv.view,
        lambda x: tv.copy(np.zeros(3), x),
        lambda x: tv.copy(np.zeros(3), Converts(x)),
        lambda x: tv.copy(x, 0),
        lambda x: tv.zeros(3, "float32").fill(x[1]),
        lambda x: tv.save("x.npy", x),
        lambda x: tv.save("x.npz", {"x": x}),
    ],
)
def test_a_mask_is_never_dropped(call, in_folder):
    tv.view(np.zeros(3))
    with pytest.raises(tv.DTypeError, match=r"masked elements.*\.filled.*\.data"):
        call(np.ma.array([1.0, 2.0, 3.0], mask=[0, 1, 0]))


@pytest.mark.parametrize("mask", [np.ma.nomask, False])
def test_an_array_whose_mask_hides_nothing_is_shared(mask):
    x = np.ma.array([1, 2, 3], mask=mask)
    tv.view(x)[1] = 7
    assert x.tolist() == [1, 7, 3]


def test_raw_bytes_take_the_byte_order_of_a_numpy_type():
    assert_same(tv.from_buffer(b"\1\2\3\4", np.dtype(">u2"), 2), np.uint16([0x102, 0x304]))


def test_a_buffer_of_pointers_is_refused():
    with pytest.raises(tv.DTypeError, match="buffer format 'P'"):
        tv.view(memoryview(bytes(8)).cast("P"))


def test_an_element_of_bool_is_a_bool():
    assert tv.view(np.array([False, True]))[1].item() is True


@pytest.mark.parametrize(("flags", "orders"), [(0x38, "C"), (0x58, "F"), (0x98, "CF")])
def test_a_buffer_is_given_only_in_the_order_that_is_asked_for(flags, orders):
    def is_given(view):
        buffer = ctypes.create_string_buffer(128)
        try:
            ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(view), buffer, flags)
        except BufferError:
            return False
        ctypes.pythonapi.PyBuffer_Release(buffer)
        return True

    view = tv.zeros((2, 3), "int8")
    given = [is_given(view), is_given(view.T), is_given(view[:, ::2])]
    assert given == ["C" in orders, "F" in orders, False]
