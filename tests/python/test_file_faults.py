"""What goes wrong with files: damage, full disks, signals, and the wrong destination."""

import contextlib
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from oracle import assert_same, random_bits
from PIL import Image

import tenview as tv

pytestmark = pytest.mark.usefixtures("in_folder")

X = random_bits(np.random.default_rng(0), (64, 48, 3), "uint8")
KINDS = {
    "x.npy": {},
    "x.npz": {},
    "deflated.npz": {"codec": "deflate"},
    "x.safetensors": {},
    "model/": {},
    "x.tif": {},
    "tiled.tif": {"codec": "deflate", "chunks": (16, 16)},
    "x.png": {},
    "x.zarr": {"chunks": (64, 48, 3)},
    "blosc.zarr": {"codec": "blosc-lz4", "format": "zarr2"},
    "sharded.zarr": {"chunks": (16, 16, 3), "shards": (64, 48, 3), "codec": "lz4"},
}


def files_of(path):
    return [p for p in (Path(path), *sorted(Path(path).rglob("*"))) if p.is_file()]


def save(path):
    if path.endswith(".jpg"):
        Image.fromarray(X).save(path)
    else:
        tv.save(path, X, **KINDS[path])


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("path", [*KINDS, "x.jpg"])
def test_a_file_cut_anywhere_is_named_or_reads_as_it_did(path):
    save(path)
    expected, refused = np.asarray(tv.open(path)), 0
    for file in files_of(path):
        data = file.read_bytes()
        for size in [*range(0, len(data), 211), *range(max(len(data) - 60, 0), len(data))]:
            file.write_bytes(data[:size])
            try:
                assert_same(tv.open(path), expected, size)
            except tv.Error as error:
                assert path.rstrip("/") in str(error)
                refused += 1
        file.write_bytes(data)
    assert refused > 40


@pytest.mark.parametrize("path", [*KINDS, "x.jpg"])
def test_damage_gives_an_error_or_values_but_no_crash(path):
    save(path)
    rng, refused = np.random.default_rng(0), 0
    for file in files_of(path):
        data = file.read_bytes()
        for _ in range(150):
            damaged = np.frombuffer(data, np.uint8).copy()
            damaged[rng.integers(-200, 200, 2) % len(data)] = rng.choice(
                [0, 1, 48, 57, 127, 255], 2
            )
            file.write_bytes(damaged.tobytes())
            try:
                view = tv.open(path)
                np.asarray(view[(slice(100),) * view.ndim])
            except tv.Error as error:
                assert path.rstrip("/") in str(error)
                refused += 1
        file.write_bytes(data)
    assert refused > 0


@pytest.mark.parametrize("path", [*KINDS, "x.jpg"])
def test_a_file_cut_short_under_its_view_gives_an_error(path):
    save(path)
    view = tv.open(path)
    os.truncate(max(files_of(path), key=os.path.getsize), 1000)
    with pytest.raises(tv.Error, match=path.rstrip("/")):
        tv.save("out.npy", view)
    assert os.listdir() == [path.rstrip("/")]


@pytest.mark.parametrize("path", KINDS)
def test_a_write_that_fails_leaves_what_was_there(cli, path):
    save(path)
    np.save("new.npy", X[::-1])
    before = snapshot()
    cap = (resource.RLIMIT_FSIZE, (5000, 5000))
    arguments = "copy", "new.npy", path, "--force"
    done = cli(*arguments, status=2, preexec_fn=lambda: resource.setrlimit(*cap))
    assert path.rstrip("/") in done.stderr and "File too large" in done.stderr
    assert snapshot() == before


@pytest.mark.parametrize("path", ["x.npy", "x.npz", "x.safetensors", "x.tif", "x.png", "x.zarr"])
def test_a_full_disk_gives_an_error(build, path):
    np.save("in.npy", random_bits(np.random.default_rng(0), (1000, 1000), "uint16"))
    os.mkdir("disk")
    private, mount = ["unshare", "-rm", "sh", "-c"], "mount -t tmpfs -o size=256k none disk"
    if subprocess.run([*private, mount], capture_output=True).returncode != 0:
        pytest.skip("cannot mount a small file system")
    script = f'{mount}; "$0" copy in.npy disk/{path}; echo $?; ls -A disk'
    done = subprocess.run([*private, script, build / "bin/tenview"], capture_output=True, text=True)
    assert done.stdout == "2\n"
    assert path in done.stderr and "No space left on device" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("path", ["x.npz", "model/", "x.tif", "x.png", "x.zarr"])
def test_a_signal_leaves_what_was_there(build, path, number):
    save(path)
    tv.create("huge.zarr", (1 << 15, 1 << 15), "uint16", fill_value=1)
    before, names = snapshot(), os.listdir()
    command = [build / "bin/tenview", "copy", "huge.zarr", path, "--force", "--pad", "1"]
    heed = signal.SIGINT, signal.SIG_DFL  # which a shell turns off in the background
    process = subprocess.Popen(command, preexec_fn=lambda: signal.signal(*heed))
    while os.listdir() == names and process.poll() is None:
        time.sleep(0.001)
    process.send_signal(number)
    assert process.wait() == -number
    after = snapshot()
    assert {path: after[path] for path in before} == before
    drafts = {path.parts[0] for path in after.keys() - before.keys()}
    assert [name[:9] for name in drafts] == [".tenview-"] * (number == signal.SIGKILL)


@pytest.mark.parametrize("path", KINDS)
def test_a_file_is_copied_onto_itself(cli, path):
    save(path)
    assert "--force" in cli("copy", path, path, "--flip", "0", status=2).stderr
    cli("copy", path, path, "--flip", "0", "--force")
    assert_same(tv.open(path), X[::-1])
    assert os.listdir() == [path.rstrip("/")]


def test_a_store_opened_twice_is_known_to_overlap():
    tv.save("g.zarr", {"a": X[:48]}, chunks=(5, 7, 2))
    tv.copy(tv.open("g.zarr/a", mode="r+"), tv.open("g.zarr", "a").permute(1, 0, 2), budget=500)
    assert_same(tv.open("g.zarr"), X[:48].swapaxes(0, 1))


@pytest.mark.parametrize("stray", ["best_model.safetensors", "zarr.json", ".zgroup", ".zarray"])
@pytest.mark.parametrize("path", ["mine", "mine/", "mine.zarr", "mine.zarr:a", "mine.npy"])
def test_force_never_deletes_a_directory_that_is_not_a_store(cli, path, stray):
    save("x.npy")
    folder = Path(path.partition(":")[0])
    folder.mkdir()
    (folder / "thesis.txt").write_text("years of work")
    (folder / stray).write_text('{"my": 1}')
    if stray.endswith(".safetensors"):
        tv.save(folder / stray, X)
    before = snapshot()
    assert folder.name in cli("copy", "x.npy", path, "--force", status=2).stderr
    assert snapshot() == before


def test_names_in_a_file_do_not_lead_out_of_the_destination(cli):
    os.mkdir("out")
    tv.save("x.safetensors", {"../../escaped": X})
    for path in ("out/x.zarr", "out/x.npz"):
        assert "../../escaped" in cli("copy", "x.safetensors", path, status=2).stderr
    assert sorted(map(str, snapshot())) == ["out", "x.safetensors"]


@pytest.mark.parametrize("path", KINDS)
def test_no_file_stays_open(path):
    def work():
        save(path)
        np.asarray(tv.open(path))
        with contextlib.suppress(tv.Error):
            tv.open(path, "absent")
        return os.listdir("/proc/self/fd")

    assert len(work()) == len(work())
