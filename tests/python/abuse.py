"""Calls all of the package with wrong arguments, and drops its objects in every order.

Usage: abuse.py arguments|deletions|leaks [SEED], in an empty folder.
"""

import copy
import ctypes
import gc
import inspect
import itertools
import os
import pickle
import random
import re
import resource
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import tenview as tv


class Raises:
    """Every protocol that tenview may try fails."""

    def fail(self, *arguments, **options):
        raise KeyError("mine")

    __index__ = __float__ = __iter__ = __len__ = __bool__ = __getitem__ = __fspath__ = fail
    __dlpack__ = __array__ = __repr__ = fail


class Lies:
    """Claims more than it has."""

    shape, dtype = (2, 3), "uint8"

    def __len__(self):
        return 3

    def __getitem__(self, key):
        return [1][key]

    def __dlpack__(self, **options):
        return 7


def shrinking_list():
    """A list that empties itself when one of its items is looked at."""

    class Item:
        def __index__(self):
            items.clear()
            return 1

    items = [Item(), Item(), Item()]
    return items


def views():
    """Functions that each make a new view."""

    def array():
        return np.arange(6, dtype="uint8").reshape(2, 3)

    tv.save("fixed.zarr", array())
    return [
        lambda: tv.view(array(), "hw"),
        lambda: tv.zeros((2, 3), "float32", padding=1),
        lambda: tv.zeros((), "complex64"),
        lambda: tv.zeros((0, 3), "int4"),
        lambda: tv.empty((2, 3), "uint8", deferred=True),
        lambda: tv.view(array()).quantized([1.0, 2.0], axis=0),
        lambda: tv.view(array()).pad(1).astype("bfloat16"),
        lambda: tv.image("nv12", array().T, "bt601", "full"),
        lambda: tv.storage(array()),
        lambda: tv.open("fixed.zarr"),
    ]


def arguments():
    """Functions that each make an argument. No size is both large and small enough to allocate."""
    cycle = []
    cycle.append(cycle)
    constants = [
        None, True, 0, 1, 2, 3, -1, 33, 2**60, 2**63 - 1, -(2**63), 2**64, 10**400, 0.5, 1j,
        float("nan"), float("inf"), "", "h", "wh", "uint8", "int4", "rgb", "wrap", "nearest", "r+",
        "x.npy", "y.zarr", "z.safetensors", "\0", "\ud800", "%s%n", "x" * 5000, b"abcdef", (),
        (2, 3), (1, 0), (3, -1), (0, 0), (1,) * 33, (2**62, 2**62), ((1, 1), (1, 1)), ("h", None),
        (None,) * 70,
        ..., slice(None, None, -1), slice(0, 1, 0), slice("a"), {}, {0: 1}, {"a": None}, {1}, cycle,
        int, np.float16, np.dtype(">i4"), np.dtype("O"), np.int64(1), np.array(["a"]), range(40),
        Raises(), Lies(), ctypes.c_int(1), len,
    ]  # fmt: skip
    made = [shrinking_list, lambda: np.ones((2, 3), "f4"), lambda: bytearray(6), *views()]
    made += [lambda make=make: [make(), make()] for make in views()[:2]]
    return [lambda value=value: value for value in constants] + made


def targets():
    """Functions that each give something to call: a function, or a method of a new object."""
    for name in tv.__all__:
        if name != "set_threads" and callable(function := getattr(tv, name)):
            yield lambda function=function: function
    others = [lambda: tv.plan(*np.ones((2, 2, 3), "f4")), lambda: tv.File("fixed.zarr")]
    for make in views() + others:
        for name, member in sorted(vars(type(make())).items()):
            if callable(member):
                yield lambda make=make, name=name: getattr(make(), name)
            elif inspect.isdatadescriptor(member):
                for access in getattr, setattr, delattr:
                    yield lambda make=make, name=name, access=access: partial(access, make(), name)


def attempt(function, *values, **options):
    """Any exception will do but SystemError, which means that the binding broke a rule."""
    try:
        return function(*values, **options)
    except SystemError:
        raise
    except Exception:
        return None


def keywords():
    stubs = Path(tv.__file__).resolve().parent.glob("_*.py*")
    return sorted(
        {word for stub in stubs for word in re.findall(r"(\w+): [^=\n]+ = ", stub.read_text())}
    )


def call_wrongly(seed, tries):
    chance, pool, words = random.Random(seed), arguments(), keywords()
    for target in targets():
        for count in range(tries):
            values = [make() for make in chance.choices(pool, k=min(count, chance.randint(1, 3)))]
            options = {chance.choice(words): chance.choice(pool)()} if count % 8 == 7 else {}
            result = attempt(target(), *values, **options)
            if isinstance(result, tv.View) and result.size < 1000:
                for use in repr, np.asarray, memoryview, pickle.dumps, copy.copy:
                    attempt(use, result)


def delete_in_every_order():
    makers = [
        lambda: np.arange(6, dtype="uint8"),
        lambda: tv.view(bytearray(range(6))).copy(),
        lambda: tv.storage(np.arange(6, dtype="uint8")),
        lambda: tv.open("fixed.zarr").reshape(6),
    ]
    followers = [
        np.asarray,
        lambda view: np.from_dlpack(view.copy()),
        lambda view: memoryview(view if "memory" in view.capabilities else view.copy()),
        lambda view: tv.concat([view[:2], view[2:]]),
        lambda view: tv.view(np.asarray(view)).subtensor([0], [6]),
    ]
    views()
    for make, follow, order in itertools.product(
        makers, followers, itertools.permutations(range(4))
    ):
        chain = {0: make()}
        chain[1] = tv.view(chain[0])[:]
        chain[2] = follow(chain[1])
        chain[3] = tv.view(chain[2]).astype("uint8")
        for position in order:
            del chain[position]
            litter = [bytearray(b"\xff" * 6), np.full(6, 255, "uint8")]
            assert all(np.asarray(x).tolist() == list(range(6)) for x in chain.values()), litter


class Heap(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = [("fields", ctypes.c_size_t * 10)]


def holdings():
    """Bytes from malloc(), Python's blocks, open files, and references to two common objects."""
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Heap
    heap = mallinfo().fields
    counts = sys.getallocatedblocks(), len(os.listdir("/proc/self/fd"))
    return np.array([heap[4] + heap[7], *counts, sys.getrefcount(None), sys.getrefcount(tv.View)])


def find_leaks(seed):
    """The first rounds fill caches. A leak then shows in each further round."""
    marks = []
    for _ in range(5):
        call_wrongly(seed, 8)
        marks.append(holdings())
    growth = np.diff(marks[1:], axis=0)
    assert (abs(growth).min(axis=0) <= [2000, 10, 0, 0, 0]).all(), growth


def main(job, seed=0):
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_CPU, (200, 200))
    if "asan" not in os.environ.get("LD_PRELOAD", ""):
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    jobs = {
        "arguments": lambda: call_wrongly(seed, 100),
        "deletions": delete_in_every_order,
        "leaks": lambda: find_leaks(seed),
    }
    jobs[job]()
    print("survived")


if __name__ == "__main__":
    main(*sys.argv[1:])
