"""Every kind of storage, for the conformance suite.

A back end takes an array's values, and returns a view that has them together with a function that
reads the storage's contents without going through that view. Add a new kind of storage here.
"""

import h5py
import numpy as np
import safetensors.numpy
import tensorstore
import tifffile
from PIL import Image

import tenview as tv


class Sliced:
    """An object that offers slicing and nothing else, and logs what it is asked for."""

    def __init__(self, array):
        self.array, self.shape, self.dtype = array, array.shape, array.dtype
        self.reads, self.writes = [], []

    def __getitem__(self, key):
        self.reads.append(key)
        return self.array[key].copy()

    def __setitem__(self, key, value):
        self.writes.append(key)
        self.array[key] = value


def _new_path(rng, folder, ending):
    return folder / f"{rng.integers(1 << 60)}{ending}"


def _filled(view, values):
    tv.copy(view, values)
    return view, lambda: np.asarray(view)


def owned(values, rng, folder):
    return _filled(tv.empty(values.shape, values.dtype), values)


def padded(values, rng, folder):
    widths = rng.integers(0, 3, (values.ndim, 2)).tolist()
    return _filled(tv.zeros(values.shape, values.dtype, padding=widths, row_alignment=32), values)


def grown(values, rng, folder, device=None):
    parent = tv.empty((1,) * values.ndim, values.dtype, device=device)
    window = parent.subtensor((1,) * values.ndim, values.shape, extend_parent=True)
    tv.copy(window, values)
    for extra in (2, 3):
        parent.resize([size + extra for size in values.shape])
    return window, lambda: np.asarray(parent)[tuple(np.s_[1 : 1 + size] for size in values.shape)]


def wrapped(values, rng, folder):
    raw = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype.newbyteorder(">"))
    array = raw[::-1].reshape(values.shape[::-1]).T
    array[...] = values
    return tv.view(array), lambda: array


def callback(values, rng, folder):
    target = Sliced(values.copy())
    return tv.view(target), lambda: target.array


def callback_without_steps(values, rng, folder):
    target = Sliced(values.copy())
    chunks = rng.integers(1, 5, values.ndim).tolist()
    return tv.storage(target, steps=False, chunks=chunks), lambda: target.array


def hdf5(values, rng, folder):
    dataset = h5py.File(folder / f"{rng.integers(1 << 60)}.h5", "w").create_dataset(
        "x", data=values
    )
    return tv.view(dataset), lambda: dataset[()]


def npy(values, rng, folder):
    path = _new_path(rng, folder, ".npy")
    order, byte_order = rng.choice(["C", "F"]), rng.choice(["<", ">"])
    np.save(path, values.astype(values.dtype.newbyteorder(byte_order), order=order))
    return tv.open(path, mode="r+"), lambda: np.load(path)


def raw(values, rng, folder):
    path, dtype = _new_path(rng, folder, ".raw"), values.dtype.newbyteorder(">")
    path.write_bytes(bytes(3) + values.astype(dtype).tobytes())
    view = tv.open(path, mode="r+", dtype=dtype, shape=values.shape, offset=3)
    return view, lambda: np.fromfile(path, dtype, offset=3).reshape(values.shape)


def mapped(values, rng, folder):
    np.save(path := _new_path(rng, folder, ".npy"), values)
    return tv.open(path, mode="r+", mmap=True), lambda: np.load(path)


def safetensor(values, rng, folder):
    path = _new_path(rng, folder, ".safetensors")
    safetensors.numpy.save_file({"a": np.ones(3, values.dtype), "x": values.copy()}, path)
    return tv.open(path, "x", "r+"), lambda: safetensors.numpy.load_file(path)["x"]


def _zarr(values, rng, folder, driver, metadata):
    spec = {"driver": driver, "kvstore": f"file://{_new_path(rng, folder, '.zarr')}/"}
    spec |= {"metadata": metadata, "context": {"file_io_sync": False}}
    store = tensorstore.open(spec, create=True, dtype=values.dtype, shape=values.shape).result()
    store[...] = values
    return tv.open(store.kvstore.path, mode="r+"), lambda: store.read().result()


def _chunks(values, rng):
    return [int(rng.integers(size // 3 + 1, size + 2)) for size in values.shape]


def zarr2(values, rng, folder):
    metadata = {"chunks": _chunks(values, rng), "order": str(rng.choice(["C", "F"]))}
    metadata["order"] = "C" if values.ndim == 1 else metadata["order"]
    metadata |= {"dtype": values.dtype.newbyteorder(">").str, "compressor": {"id": "zlib"}}
    return _zarr(values, rng, folder, "zarr", metadata)


def _zarr3(values, rng, folder, cell, around):
    order = {"order": rng.permutation(values.ndim).tolist()}
    codecs = [{"name": "transpose", "configuration": order}, "bytes", "zstd"][: rng.integers(2, 4)]
    grid = {"name": "regular", "configuration": {"chunk_shape": cell}}
    return _zarr(values, rng, folder, "zarr3", {"chunk_grid": grid, "codecs": around(codecs)})


def zarr3(values, rng, folder):
    return _zarr3(values, rng, folder, _chunks(values, rng), list)


def sharded(values, rng, folder):
    chunks = _chunks(values, rng)
    inside = {"chunk_shape": chunks, "index_location": str(rng.choice(["start", "end"]))}

    def around(codecs):
        return [{"name": "sharding_indexed", "configuration": inside | {"codecs": codecs}}]

    return _zarr3(values, rng, folder, [n * int(rng.integers(1, 3)) for n in chunks], around)


def npz(values, rng, folder):
    path = _new_path(rng, folder, ".npz")
    rng.choice([np.savez, np.savez_compressed])(path, a=values.T, x=values)
    return tv.open(path, "x"), lambda: values


def tiff(values, rng, folder):
    options = rng.choice([{}, {"tile": (16, 16)}, {"rowsperstrip": 2, "compression": "zlib"}])
    path = _new_path(rng, folder, ".tif")
    tifffile.imwrite(path, values[None], photometric="minisblack", **options)
    return tv.open(path)[0], lambda: values


def png(values, rng, folder):
    path = _new_path(rng, folder, ".png")
    Image.fromarray(values.reshape(len(values), -1).astype(np.uint8)).save(path)
    return tv.open(path).reshape(values.shape).astype(values.dtype), lambda: values


def on_device(values, rng, folder):
    widths = rng.integers(0, 3, (values.ndim, 2)).tolist()
    view = tv.zeros(values.shape, values.dtype, padding=widths, device="opencl")
    tv.copy(view, values)

    def contents():
        with view.map("r") as host:
            return np.array(host)

    return view, contents


def grown_on_device(values, rng, folder):
    return grown(values, rng, folder, "opencl")


def joined_on_device(values, rng, folder):
    return concatenated(values, rng, folder, [on_device, on_device, owned])


def converted_on_device(values, rng, folder):
    return on_device(values.astype(np.float64), rng, folder)[0].astype(values.dtype), lambda: values


def _parts(arrays, rng, folder, kinds=None):
    kinds = kinds or [owned, padded, wrapped, callback, npy]
    return zip(*(rng.choice(kinds)(array, rng, folder) for array in arrays), strict=True)


def concatenated(values, rng, folder, kinds=None):
    axis = int(rng.integers(values.ndim))
    edges = np.sort(rng.integers(0, values.shape[axis] + 1, 2))
    views, readers = _parts(np.split(values, edges, axis), rng, folder, kinds)
    return tv.concat(views, axis), lambda: np.concatenate([read() for read in readers], axis)


def stacked(values, rng, folder):
    views, readers = _parts([values[..., i] for i in range(values.shape[-1])], rng, folder)
    return tv.stack(views, -1), lambda: np.stack([read() for read in readers], -1)


def reshaped(values, rng, folder):
    view, read = concatenated(values.reshape(values.shape[::-1]), rng, folder)
    return view.reshape(values.shape), lambda: read().reshape(values.shape)


def blocked(values, rng, folder):
    letters = "abcde"[: values.ndim]
    layout = f"{letters}3{letters[0]}2{letters[-1]}"
    stored = tv.view(values, axes=letters).to_layout(layout).copy()
    view = stored.from_layout(layout, values.shape).with_axes(None)
    return view, lambda: np.asarray(stored.from_layout(layout, values.shape))


def converted(values, rng, folder):
    return callback(values.astype(np.float64), rng, folder)[0].astype(values.dtype), lambda: values


def lazily_padded(values, rng, folder):
    widths = rng.integers(0, 3, (values.ndim, 2))
    view = npy(values, rng, folder)[0].pad(widths, rng.choice(["constant", "reflect"]))
    return view.subtensor(widths[:, 0], values.shape), lambda: values


WRITABLE = [owned, padded, grown, wrapped, callback, callback_without_steps, hdf5, npy]
WRITABLE += [concatenated, stacked, reshaped, blocked]
WRITABLE += [on_device, grown_on_device, joined_on_device]
WRITABLE += [raw, mapped, safetensor, zarr2, zarr3, sharded]
READ_ONLY = [npz, tiff, png, converted, lazily_padded, converted_on_device]
