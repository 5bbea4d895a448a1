"""Writes the fuzzers' first inputs, and a dictionary for each, into the folder that is named.

The files come from NumPy, zarr-python and the like. Each fuzzer's source says how it reads them.
"""

import io
import itertools
import json
import random
import re
import struct
import sys
import warnings
import zipfile
from pathlib import Path

import numcodecs
import numpy as np
import tifffile
import zarr
from PIL import Image
from zarr import codecs

EXTREMES = [0, -1, 2**31 - 1, 2**31, 2**32, 2**56, 2**62, 2**63 - 1, -(2**63), 2**64, 1e999, 1.5]


def ramp(shape, dtype="uint8"):
    return np.arange(1, 1 + np.prod(shape, dtype=int)).reshape(shape).astype(dtype)


def written(write, *arguments, **options):
    stream = io.BytesIO()
    write(stream, *arguments, **options)
    return stream.getvalue()


def npy():
    for dtype, shape in itertools.product(
        ["|b1", "<i2", ">f8", "<c8", "<U2", "<M8[s]", "u1,u1"], [(), (0, 3), (2, 3, 4)]
    ):
        array = ramp(shape, dtype).T
        yield written(np.save, array)[10:]
        for version in (1, 0), (2, 0), (3, 0):
            yield written(np.lib.format.write_array, array, version)[6:]


def safetensors():
    bits = {"F32": 32, "BF16": 16, "I8": 8, "U8": 8, "F8_E4M3": 8, "F8_E8M0": 8, "F4": 4, "I64": 64}
    for tensors in [
        {},
        {"a": ("F32", []), "b\u00e9\U0001f600": ("BF16", [2, 3]), "c": ("I64", [0, 2])},
        {"w": ("I8", [4, 2]), "w_scale": ("F32", [4, 1]), "w_zero_point": ("I8", [4, 1])},
        {"w": ("F8_E4M3", [3, 4]), "w_scale_inv": ("BF16", [2, 2])},
        {"w": ("F4", [2, 6]), "w_scale": ("F8_E8M0", [2, 2]), "w_scale_block": ("I64", [2])},
        {"w": ("U8", [4]), "w_scale": ("F32", []), "w_scale_2": ("F32", [])},
    ]:
        header, data = {"__metadata__": {"format": "pt"}}, b""
        for name, (dtype, shape) in tensors.items():
            size = int(np.prod(shape)) * bits[dtype] // 8
            offsets = [len(data), len(data) + size]
            header[name] = {"dtype": dtype, "shape": shape, "data_offsets": offsets}
            data += struct.pack("<2q", 1, 4) if "block" in name else b"\x3c" * size
        text = json.dumps(header, separators=(",", ":")).encode() + b"\n"
        yield text + data
        yield struct.pack("<Q", len(text)) + text + data


def zarr_stores():
    turned = [codecs.TransposeCodec(order=(1, 0))]
    inner = codecs.ShardingCodec(chunk_shape=(1, 2))
    for dtype, options in [
        ("uint8", {"compressors": None, "dimension_names": ["y", "x"], "attributes": {"a": [1]}}),
        ("float32", {"fill_value": np.nan, "filters": turned}),
        ("complex64", {"fill_value": 1 + 2j, "compressors": [codecs.Crc32cCodec()]}),
        ("int16", {"compressors": [codecs.BloscCodec()], "chunk_key_encoding": {"name": "v2"}}),
        ("bool", {"shards": (2, 8), "compressors": None}),
        ("uint8", {"serializer": codecs.ShardingCodec(chunk_shape=(2, 2), codecs=[inner])}),
        (">f2", {"zarr_format": 2, "order": "F", "compressors": numcodecs.Zlib()}),
        (
            "<u8",
            {"zarr_format": 2, "filters": [numcodecs.Shuffle(8)], "compressors": numcodecs.LZ4()},
        ),
    ]:
        values = {}
        zarr.create_array(values, data=ramp((2, 5), dtype), chunks=(2, 4), **options)
        yield values
    for version in 2, 3:
        values = {}
        group = zarr.create_group(values, zarr_format=version)
        for name, array in ("g/weight", ramp((2, 2), "i1")), ("g/weight_scale", ramp((2, 1), "f4")):
            group.create_array(name, data=array, compressors=None)
        yield values
        zarr.consolidate_metadata(values)
        yield values


def plain(key, value):
    data = value.to_bytes()
    is_json = key.endswith("json") or ".z" in key
    return json.dumps(json.loads(data), separators=(",", ":")).encode() if is_json else data


def zarr_metadata():
    for values in zarr_stores():
        yield b"".join(b"%s\n%s\n@@" % (k.encode(), plain(k, values[k])) for k in sorted(values))


def shard():
    for flags in range(64):
        first, big, checksum, compressed, nested, wrapped = (flags >> i & 1 for i in range(6))
        index = [codecs.BytesCodec(endian="big" if big else "little")]
        inner = [codecs.BytesCodec()] + [codecs.ZstdCodec()] * compressed
        if nested:
            inner = [codecs.ShardingCodec(chunk_shape=(1, 2), index_codecs=[codecs.BytesCodec()])]
        sharding = codecs.ShardingCodec(
            chunk_shape=(2, 2),
            codecs=inner,
            index_codecs=index + [codecs.Crc32cCodec()] * checksum,
            index_location="start" if first else "end",
        )
        values, array = {}, ramp((4, 4))
        array[2:, :2] = 7
        zarr.create_array(
            values,
            data=array,
            chunks=(4, 4),
            fill_value=7,
            serializer=sharding,
            compressors=[codecs.ZstdCodec()] * wrapped,
        )
        yield bytes([flags, flags]) + values["c/0/0"].to_bytes()


def containers():
    stack = ramp((2, 3, 4, 5), "uint16")
    yield written(tifffile.imwrite, stack, imagej=True, metadata={"axes": "TZYX"})
    yield written(tifffile.imwrite, stack, photometric="minisblack", metadata={"axes": "TZYX"})
    yield written(tifffile.imwrite, ramp((3, 4, 5)), photometric="rgb", planarconfig="separate")
    yield written(tifffile.imwrite, ramp((17, 5)), tile=(16, 16), compression="zlib", bigtiff=True)
    yield written(tifffile.imwrite, ramp((5, 9), bool), rowsperstrip=2, byteorder=">")
    picture = Image.fromarray(ramp((5, 6, 3)))
    for mode, kind in ("RGB", "png"), ("P", "png"), ("1", "png"), ("RGB", "jpeg"), ("L", "jpeg"):
        yield written(picture.convert(mode).save, kind)
    arrays = {"a.npy": written(np.save, ramp((2, 3))), "b.npy": written(np.save, ramp((40,)))}
    store = {key: plain(key, value) for key, value in sorted(next(zarr_stores()).items())}
    for members, method in itertools.product([arrays, store], [0, zipfile.ZIP_DEFLATED]):
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for name, data in members.items():
                archive.writestr(zipfile.ZipInfo(name), data, method)
        yield stream.getvalue()


def options():
    for text in [
        "0:10, ::2", "[..., -1, None]", "1:None:\u22121, np.newaxis, \u2026", "(2, 0, 1)", "4x-1",
        "((1, 1), (0, 2), (3, 0))", "0.5, 1e-3, 1/255", "1.5 GiB", "whc", "time, y, x", "Chw4c",
        "cH2h", "torch.bfloat16",
    ]:  # fmt: skip
        yield text.encode()


def calls():
    chance = random.Random(0)
    for size in range(200):
        yield chance.randbytes(8 + size // 4)


FUZZERS = {
    "npy": npy,
    "safetensors": safetensors,
    "zarr": zarr_metadata,
    "shard": shard,
    "containers": containers,
    "options": options,
    "calls": calls,
}


def dictionary(seeds):
    words = {word for seed in seeds for word in re.findall(rb"""["'][\w<>|.]{1,30}["']""", seed)}
    words |= {json.dumps(value).encode() for value in [*EXTREMES, None, True, [], {}, ""]}
    return "".join('"{}"\n'.format("".join(f"\\x{c:02x}" for c in word)) for word in sorted(words))


def main(root):
    warnings.simplefilter("ignore")
    for name, make in FUZZERS.items():
        seeds = list(make())
        (root / name).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (root / name / f"seed-{number:03}").write_bytes(seed)
        (root / f"{name}.dict").write_text(dictionary(seeds))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
