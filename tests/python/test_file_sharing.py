"""Several views, threads or processes on one file, while it is added to or replaced."""

import os
import subprocess
import threading

import numpy as np
import pytest
from oracle import assert_same, counting
from safetensors.numpy import load_file

import tenview as tv

pytestmark = pytest.mark.usefixtures("in_folder")

X = counting(6, 5, name="int32")


@pytest.mark.parametrize("path", ["x.safetensors", "model/", "x.safetensors.index.json"])
def test_a_view_keeps_writing_after_tensors_are_added(path):
    views = {name: tv.create(path, X.shape, "int32", name=name) for name in "cab"}
    for i, view in enumerate(views.values()):
        view[...] = X + i
    tv.save(path, X, name="d")
    views["c"][0] = -1
    expected = {"c": np.where(X < 5, -1, X), "a": X + 1, "b": X + 2, "d": X}
    for name, view in [*views.items(), *tv.File(path).items()]:
        assert_same(view, expected[name])


@pytest.mark.parametrize("path", ["x.npy", "x.raw", "x.safetensors"])
def test_a_writable_view_follows_its_path_or_fails(path):
    layout = {"dtype": "int32", "shape": X.shape} if path == "x.raw" else {}
    view = tv.create(path, X.shape, "int32")
    before = tv.open(path, **layout)
    tv.save(path, X)
    view[0] = 0
    for shown in (view, tv.open(path, **layout)):
        assert_same(shown, np.where(X < 5, 0, X))
    assert not np.asarray(before).any()
    for change in (lambda: tv.save(path, X.astype("i2")), lambda: os.remove(path)):
        change()
        with pytest.raises(OSError, match=f"{path}.*removed or replaced"):
            view[0] = 1


def test_a_view_writes_to_a_moved_file_but_does_not_choose_between_two():
    view = tv.create("x.npy", X.shape, "int32")
    os.rename("x.npy", "old.npy")
    view[...] = X
    tv.save("x.npy", X)
    with pytest.raises(OSError, match="has been replaced"):
        view[...] = 0
    assert_same(np.load("old.npy"), X)
    assert_same(np.load("x.npy"), X)


def test_a_view_does_not_write_with_scales_that_have_changed():
    tv.save("q.safetensors", {"w": tv.view(X.astype("i1")).quantized(2.0)})
    view = tv.open("q.safetensors", mode="r+")
    tv.save("q.safetensors", {"w": tv.view(X.astype("i1")).quantized(3.0)})
    with pytest.raises(OSError, match="scales"):
        view[...] = 6.0


def test_a_view_that_has_followed_is_known_to_overlap_its_new_file():
    x = counting(300, 300, name="int32")
    view = tv.create("x.npy", x.shape, "int32")
    tv.save("x.npy", x)
    tv.copy(view, tv.open("x.npy")[::-1], budget=10_000)
    assert_same(np.load("x.npy"), x[::-1])


def test_nothing_is_added_under_a_writable_mapping():
    tv.save("x.safetensors", {"a": X})
    mapped = tv.open("x.safetensors", mode="r+", mmap=True)
    with pytest.raises(tv.Error, match="mapped for writing"):
        tv.save("x.safetensors", X, name="b")
    del mapped
    tv.save("x.safetensors", X, name="b")


def test_a_write_while_the_file_is_rewritten_is_kept():
    view = tv.create("x.safetensors", X.shape, "int32", name="a")
    writer = threading.Thread(target=tv.copy, args=(view, X))

    class Late:
        """It is saved after "a" has been carried over."""

        shape, dtype = X.shape, X.dtype

        def __getitem__(self, key):
            writer.start()
            while not load_file("x.safetensors")["a"].any():
                pass
            return X[key]

    tv.save("x.safetensors", Late(), name="b")
    writer.join()
    assert_same(load_file("x.safetensors")["a"], X)


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("path", ["x.safetensors", "x.npz", "model/"])
def test_processes_that_add_to_one_file_lose_nothing(build, path, exists):
    tv.save("v.npy", counting(500, 500, name="int32"))
    names = [f"t{i}" for i in range(6)]
    if exists:
        tv.save(path, {"old": X})
    copy = [build / "bin/tenview", "copy", "v.npy"]
    processes = [subprocess.Popen([*copy, f"{path}:{name}"]) for name in names]
    assert [process.wait() for process in processes] == [0] * 6
    assert sorted(tv.File(path)) == ["old"] * exists + names
    assert sorted(os.listdir()) == sorted(["v.npy", path.rstrip("/")])


def test_forked_readers_of_one_archive_do_not_mix_up_its_members(python):
    tv.save("x.npz", {name: np.full(99, ord(name), "u1") for name in "abc"}, codec="deflate")
    program = """
        import os, numpy as np, tenview as tv
        file = tv.File("x.npz")
        np.asarray(file["a"])
        wait, go = os.pipe()
        if os.fork() == 0:
            os.read(wait, 1)
            os._exit(np.asarray(file["c"])[0])
        np.asarray(file["b"])
        os.write(go, b"!")
        print(chr(os.waitstatus_to_exitcode(os.wait()[1])), chr(np.asarray(file["b"])[0]))
    """
    assert python(program) == "c b"


OPENINGS = {
    "file": lambda path: tv.open(path, mode="r+"),
    "mapped": lambda path: tv.open(path, mode="r+", mmap=True),
    "memmap": lambda path: np.load(path, mmap_mode="r+"),
    "array over a memmap": lambda path: np.asarray(np.load(path, mmap_mode="r+")),
}


@pytest.mark.parametrize("reader", OPENINGS)
@pytest.mark.parametrize("writer", OPENINGS)
@pytest.mark.parametrize("budget", [None, 1 << 20])
def test_overlap_is_seen_between_any_two_openings_of_a_file(tmp_path, reader, writer, budget):
    path, x = tmp_path / "a.npy", np.arange(3_000_000, dtype=np.int32)
    np.save(path, x)
    tv.copy(OPENINGS[writer](path), OPENINGS[reader](path)[::-1], budget=budget)
    assert np.array_equal(np.load(path), x[::-1])


def test_parts_of_one_mapping_need_no_temporary(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    rows = np.memmap(tmp_path / "a.raw", np.uint8, "w+", shape=(3, 5000))
    rows[0] = 7
    tv.copy(tv.concat([rows[1], rows[2]], 0), tv.concat([rows[0], rows[0]], 0), budget=100)
    assert (rows == 7).all()
