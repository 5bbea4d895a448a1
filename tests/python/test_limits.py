"""What lies beyond docs/limits.md is refused at once, and what lies just within it works.

Each case runs in a process of its own, under a cap on memory and on CPU time.
"""

import json
import os
import resource
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile

pytestmark = pytest.mark.usefixtures("in_folder")

# AddressSanitizer reserves terabytes of addresses.
CAPS = {resource.RLIMIT_CPU: 10} | (
    {} if "asan" in os.environ.get("LD_PRELOAD", "") else {resource.RLIMIT_AS: 400 << 20}
)


def apply_caps():
    for kind, cap in CAPS.items():
        resource.setrlimit(kind, (cap, cap))


def npy(shape, length=None):
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    Path("x").write_bytes(b"\x93NUMPY\2\0" + struct.pack("<I", length or len(header)) + header)
    os.truncate("x", 12 + (length or len(header)) + 1)


def safetensors(header, length=None):
    Path("x").write_bytes(struct.pack("<Q", length or len(header)) + header.encode())
    os.truncate("x", 8 + (length or len(header)))


def empty_tensors(count):
    tensor = {"dtype": "U8", "shape": [0], "data_offsets": [0, 0]}
    safetensors(json.dumps({f"t{i}": tensor for i in range(count)}))


def zarr(shape=(1,), chunks=(1,), codecs=({"name": "bytes"},), **more):
    document = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": shape,
        "data_type": "uint8",
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunks}},
        "chunk_key_encoding": {"name": "default"},
        "fill_value": 0,
        "codecs": codecs,
    }
    os.mkdir("x")
    Path("x/zarr.json").write_text(json.dumps(document | more))


def shards(depth):
    plain = [{"name": "bytes", "configuration": {"endian": "little"}}]
    if depth == 0:
        return plain
    configuration = {"chunk_shape": [1], "codecs": shards(depth - 1), "index_codecs": plain}
    return [{"name": "sharding_indexed", "configuration": configuration}]


def checksums(count):
    return [{"name": "bytes"}] + [{"name": "crc32c"}] * count


def groups(depth):
    os.makedirs("x" + "/g" * depth)
    for level in range(depth + 1):
        Path("x" + "/g" * level, ".zgroup").write_text('{"zarr_format": 2}')


def nested(depth):
    return json.loads('{"a":' * (depth - 1) + "{}" + "}" * (depth - 1))


def huge_png():
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">2I5B", 2**31 - 1, 2**31 - 1, 8, 0, 0, 0, 0))
    Path("x").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0")))


def huge_tile():
    tifffile.imwrite("x", np.zeros((16, 16), "u1"), tile=(16, 16), compression="zlib")
    with tifffile.TiffFile("x", mode="r+") as file:
        for name in "TileWidth", "TileLength":
            file.pages[0].tags[name].overwrite(65520)


WITHIN = {
    "rank": lambda: npy((1,) * 32),
    "npy header": lambda: npy((1,), 1 << 20),
    "tensors": lambda: empty_tensors(20_000),
    "nesting": lambda: zarr(attributes=nested(199)),
    "size": lambda: zarr([2**57 - 1]),
    "chunk": lambda: zarr(chunks=[2_000_000_000]),
    "chunks in a shard": lambda: zarr(chunks=[2**24], codecs=shards(1)),
    "shards": lambda: zarr(codecs=shards(3)),
    "codecs": lambda: zarr(codecs=checksums(8)),
    "groups": lambda: groups(32),
}

BEYOND = {
    "rank": (lambda: npy((1,) * 33), "limit of 32"),
    "rank in JSON": (lambda: zarr([1] * 33), "limit of 32"),
    "npy header": (lambda: npy((1,), (1 << 20) + 1), "the limit is 1048576"),
    "JSON": (lambda: safetensors("{}", 100_000_001), "the limit is 100000000"),
    "values": (lambda: safetensors('{"a":[' + "{}," * 2**21 + "0]}"), "limit of 4194304"),
    "nesting": (lambda: zarr(attributes=nested(200)), "limit of 200"),
    "size": (lambda: zarr([2**57]), "too large"),
    "elements": (lambda: npy((2**40, 2**40)), "too large"),
    "chunk": (lambda: zarr(chunks=[2_000_000_001]), "limit of 2000000000"),
    "chunks in a shard": (lambda: zarr(chunks=[2**24 + 1], codecs=shards(1)), "limit of 16777216"),
    "shards": (lambda: zarr(codecs=shards(4)), "more than 3 deep"),
    "codecs": (lambda: zarr(codecs=checksums(9)), "more than 8 codecs"),
    "groups": (lambda: groups(33), "more than 32 deep"),
    "tile": (huge_tile, "above 2 GB"),
    "picture": (huge_png, "too short for the size"),
}


@pytest.mark.parametrize("case", WITHIN)
def test_a_file_just_within_a_limit_is_listed(cli, case):
    WITHIN[case]()
    assert cli("info", "x", preexec_fn=apply_caps).stdout


@pytest.mark.parametrize("case", BEYOND)
def test_a_file_beyond_a_limit_is_refused(cli, case):
    write, words = BEYOND[case]
    write()
    assert words in cli("info", "x", status=2, preexec_fn=apply_caps).stderr


def test_a_chunk_that_unpacks_to_more_than_it_should_is_refused(cli):
    zarr(codecs=[{"name": "bytes"}, {"name": "gzip", "configuration": {"level": 1}}])
    os.mkdir("x/c")
    Path("x/c/0").write_bytes(zlib.compress(bytes(1 << 20), wbits=31) * 1000)
    assert "c/0" in cli("copy", "x", "y.npy", status=2, preexec_fn=apply_caps).stderr


@pytest.fixture
def capped(python):
    caps = "; ".join(f"resource.setrlimit({kind}, ({cap}, {cap}))" for kind, cap in CAPS.items())
    return lambda source: python(f"if True:\n        import resource; {caps}" + source)


@pytest.mark.parametrize(
    ("step", "most"),
    [
        ("v.unsqueeze(0)", 31),
        ("v.astype(('int8', 'uint8')[count % 2])", 16),
        ("v.pad(1)", 64),
        ("tv.concat([v, v.flip(0)])", 56),
    ],
)
def test_views_pile_up_to_a_limit_and_can_then_be_read(capped, step, most):
    program = f"""
        import itertools, tenview as tv
        v = tv.view(b"a")
        try:
            for count in itertools.count():
                v = {step}
        except tv.LimitError:
            print(count, v[len(v) // 2].item())
    """
    assert capped(program) == f"{most} 97"


def test_memory_that_is_not_there_is_an_error(capped):
    program = """
        import tenview as tv
        v = tv.zeros(3, "uint8")
        for call in v.broadcast_to(2**50, 3).copy, lambda: v.resize(2**50):
            try:
                call()
            except MemoryError:
                print(v.shape)
    """
    assert capped(program).split() == ["(3,)"] * 2
