"""Zarr reads and writes against TensorStore, zarrs and zarr-python. Nobody syncs, and all files
are in the page cache."""

import ctypes
import ctypes.util
import itertools
import re
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import tensorstore
import zarr
from harness import Call, duration, medians, print_head, print_row
from zarr.buffer import cpu

import tenview as tv

SIZE, CROP, CROPS, THREADS = 512, 64, 200, 2
Key = tuple[slice, ...]

# Codec, chunk and shard.
STORES = {
    "raw": ("none", 64, None),
    "zstd": ("zstd:3", 64, None),
    "blosc-lz4": ("blosc-lz4:5", 64, None),
    "sharded zstd": ("zstd:3", 32, 256),
}
JOBS = ("read all", "200 crops", "read, axes reversed", "write all")


def _volume() -> Any:
    """Smooth shapes under shot noise, as from a microscope."""
    z, y, x = np.ogrid[:SIZE, :SIZE, :SIZE]
    light = np.float32(np.sin(z / 31)) * np.float32(np.cos(y / 23) * np.sin(x / 17) * 300) + 400
    noise = np.random.default_rng(0).standard_normal(light.shape, np.float32)
    return (light + noise * np.sqrt(light)).astype(np.uint16)


def _box(corner: Any, size: int) -> Key:
    return tuple(slice(int(start), int(start) + size) for start in corner)


class _Codec:
    """The libraries that tenview links, called on buffers that stay in the cache."""

    def __init__(self, name: str, size: int) -> None:
        self.is_zstd, self.size = name.startswith("zstd"), size
        self.library = ctypes.CDLL(ctypes.util.find_library("zstd" if self.is_zstd else "blosc"))
        self.buffer = ctypes.create_string_buffer(2 * size)
        if self.is_zstd:
            makers = self.library.ZSTD_createCCtx, self.library.ZSTD_createDCtx
            for make in makers:
                make.restype = ctypes.c_void_p
            self.contexts = [ctypes.c_void_p(make()) for make in makers]

    def encode(self, data: bytes) -> int:
        size, room = ctypes.c_size_t(self.size), ctypes.c_size_t(2 * self.size)
        if self.is_zstd:
            context = self.contexts[0]
            return int(self.library.ZSTD_compressCCtx(context, self.buffer, room, data, size, 3))
        item, block = ctypes.c_size_t(2), ctypes.c_size_t(0)
        arguments = 5, 1, item, size, data, self.buffer, room, b"lz4", block, 1
        return int(self.library.blosc_compress_ctx(*arguments))

    def decode(self, data: bytes) -> int:
        size, given = ctypes.c_size_t(self.size), ctypes.c_size_t(len(data))
        if self.is_zstd:
            context = self.contexts[1]
            return int(self.library.ZSTD_decompressDCtx(context, self.buffer, size, data, given))
        return int(self.library.blosc_decompress_ctx(data, self.buffer, size, 1))


def _codec_alone(x: Any, name: str, chunk: int, keys: list[Key], encode: bool) -> Call:
    """Codes each chunk that each key touches, with the chunks dealt out evenly to the threads."""
    coders = [_Codec(name, 2 * chunk**3) for _ in range(THREADS)]
    touched = [
        cell
        for key in keys
        for cell in itertools.product(
            *(range(s.start // chunk * chunk, s.stop, chunk) for s in key)
        )
    ]
    data = {cell: x[_box(cell, chunk)].tobytes() for cell in set(touched)}
    for cell in () if encode else data:
        data[cell] = ctypes.string_at(coders[0].buffer, coders[0].encode(data[cell]))
    pool = ThreadPoolExecutor(THREADS)

    def share(thread: int) -> None:
        code = coders[thread].encode if encode else coders[thread].decode
        if not all(code(data[cell]) > 0 for cell in touched[thread::THREADS]):
            raise AssertionError("the codec has failed")

    return lambda: list(pool.map(share, range(THREADS)))


def _tensorstore(path: Path) -> Any:
    limits = {f"{kind}_concurrency": {"limit": THREADS} for kind in ("data_copy", "file_io")}
    context = {"file_io_sync": False, **limits}
    spec = {"driver": "zarr3", "kvstore": f"file://{path}/", "context": context}
    return tensorstore.open(spec).result()


def _zarr_python(
    path: Path, pipeline: str = "zarr.core.codec_pipeline.BatchedCodecPipeline"
) -> Any:
    with zarr.config.set({"codec_pipeline.path": pipeline}):
        return zarr.open_array(path)


OPENERS: dict[str, Callable[[Path], Any]] = {
    "tenview": lambda path: tv.open(path, mode="r+"),
    "TensorStore": _tensorstore,
    "zarrs": lambda path: _zarr_python(path, "zarrs.ZarrsCodecPipeline"),
    "zarr-python": _zarr_python,
}


def _readers(name: str, array: Any, out: Any, turned: bool) -> dict[str, Callable[[Key], Any]]:
    """A library's ways to get a packed result: one that it returns, or else in `out`."""
    target = out.T if turned else out
    if name == "tenview":
        return {name: lambda key: tv.copy(target, array[key])}
    if name == "TensorStore":
        sink = tensorstore.array(target, copy=False, write=True)
        return {
            name: lambda key: (array[key].T if turned else array[key]).read().result(),
            f"{name}, in place": lambda key: sink.write(array[key].translate_to[0]).result(),
        }
    if turned:
        return {name: lambda key: np.copyto(target, array[key])}
    buffer = cpu.NDBuffer.from_numpy_array(out)
    return {name: lambda key: array.get_basic_selection(key, out=buffer)}


@dataclass
class _Race:
    x: Any
    path: Path
    options: dict[str, Any]

    def reads(self, keys: list[Key], turned: bool) -> dict[str, Call]:
        tv.save(self.path, self.x, **self.options)
        expected = self.x[keys[0]].T if turned else self.x[keys[0]]
        out, calls = np.empty(expected.shape, expected.dtype), {}
        for library, open_array in OPENERS.items():
            for name, read in _readers(library, open_array(self.path), out, turned).items():
                out[...] = 0
                result = read(keys[0])
                if not np.array_equal(out if result is None else result, expected):
                    raise AssertionError(f"the result of {name} is wrong")
                calls[name] = self._reading_all(read, keys)
        return calls

    @staticmethod
    def _reading_all(read: Callable[[Key], Any], keys: list[Key]) -> Call:
        return lambda: [read(key) is None for key in keys]

    def writes(self) -> dict[str, Call]:
        """Each write goes into a new, empty array."""

        def writer(library: str) -> Callable[[], Path]:
            def write() -> Path:
                path = self.path.with_stem("written")
                tv.create(path, self.x.shape, self.x.dtype, **self.options)
                OPENERS[library](path)[...] = self.x
                return path

            return write

        for library in OPENERS:
            path = writer(library)()
            if not np.array_equal(_tensorstore(path).read().result(), self.x):
                raise AssertionError(f"the result of {library} is wrong")
            self.remove_written()
        return {library: writer(library) for library in OPENERS}

    def remove_written(self) -> None:
        shutil.rmtree(self.path.with_stem("written"), ignore_errors=True)


def _measure(x: Any, store: str, job: str) -> dict[str, float]:
    codec, chunk, shard = STORES[store]
    options = {"codec": codec, "chunks": (chunk,) * 3, "shards": shard and (shard,) * 3}
    corners = np.random.default_rng(1).integers(0, SIZE - CROP, (CROPS, 3))
    keys = [_box(c, CROP) for c in corners] if job == JOBS[1] else [_box((0, 0, 0), SIZE)]
    with tempfile.TemporaryDirectory() as folder:
        race = _Race(x, Path(folder, "x.zarr"), options)
        calls = race.writes() if job == JOBS[3] else race.reads(keys, job == JOBS[2])
        peers = [name for name in calls if name != "tenview"]
        if codec != "none":
            calls["codec"] = _codec_alone(x, codec, chunk, keys, job == JOBS[3])
        return medians(calls, peers, tidy=race.remove_written)


def run(only: str) -> None:
    cases = [(s, j) for s in STORES for j in JOBS if re.search(only, f"{s}: {j}")]
    if not cases:
        return
    peers = list(OPENERS)[1:]
    title = f"Zarr v3, uint16 {SIZE}³, {THREADS} threads"
    print_head(title, "tenview", *peers, "speed-up", "codec ÷ peer", "tenview ÷ codec")
    tv.set_threads(THREADS)
    zarr.config.set({"threading.max_workers": THREADS})
    x, gains = _volume(), []
    for store, job in cases:
        times = _measure(x, store, job)
        theirs = [min(t for name, t in times.items() if name.split(",")[0] == p) for p in peers]
        ours, codec = times["tenview"], times.get("codec")
        gains.append(min(theirs) / ours)
        shares = (f"{codec / min(theirs):.2f}", f"{ours / codec:.2f}") if codec else ("", "")
        print_row(f"{store}: {job}", *map(duration, (ours, *theirs)), f"{gains[-1]:.2f}", *shares)
    print_row("**geometric mean**", *[""] * 4, f"**{geometric_mean(gains):.2f}**", "", "")
