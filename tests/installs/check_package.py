"""Checks the tenview that is installed beside this interpreter. scripts/installs runs it."""

import importlib.metadata
import inspect
import subprocess
import sys
from pathlib import Path

import tenview as tv

PREFIX = Path(sys.prefix)
PACKAGE = Path(tv.__file__).parent
PIXELS = bytes(range(24))
PLANES = PIXELS[0::3] + PIXELS[1::3] + PIXELS[2::3]


def check_a_copy():
    planes = tv.empty((3, 2, 4), "uint8", axes="chw")
    tv.copy(planes, tv.from_buffer(PIXELS, "uint8", (2, 4, 3)).with_axes("hwc"))
    assert bytes(planes) == PLANES


def check_the_command_on_each_format():
    for ending in "npy", "npz", "safetensors", "zarr", "tif", "png":
        image = tv.from_buffer(PIXELS, "uint8", (2, 4, 3))
        tv.save(f"in.{ending}", {"x": image} if ending in ("npz", "safetensors") else image)
        command = ["copy", f"in.{ending}", "out.npy", "--permute", "2,0,1", "--force"]
        subprocess.run([PREFIX / "bin" / "tenview", *command], check=True)
        assert bytes(tv.open("out.npy").copy()) == PLANES, ending


def check_what_comes_with_it():
    assert importlib.metadata.version("tenview") == tv.__version__
    for path in PACKAGE / "py.typed", PACKAGE / "_core.pyi", PREFIX / "share/man/man1/tenview.1":
        assert path.is_file(), path
    public = {name: getattr(tv, name) for name in tv.__all__}
    for owner in filter(inspect.isclass, list(public.values())):
        public |= {f"{owner.__name__}.{name}": item for name, item in vars(owner).items()}
    bare = [
        name
        for name, item in public.items()
        if not name.rpartition(".")[2].startswith("_") and not item.__doc__
    ]
    assert not bare, f"no docstring: {bare}"


def check_that_it_is_self_contained():
    """Beyond the wheel, only libraries that every manylinux system has are loaded."""
    everywhere = (
        "ld-linux",
        "libc.",
        "libdl.",
        "libm.",
        "libpthread.",
        "libz.",
        "libstdc++",
        "libgcc_s",
    )
    files = [Path(file.locate()).resolve() for file in importlib.metadata.files("tenview")]
    for binary in PACKAGE / "_core.abi3.so", PACKAGE.with_suffix(".scripts") / "tenview":
        for word in subprocess.check_output(["ldd", binary], text=True).split():
            if word.startswith("/"):
                assert Path(word).resolve() in files or Path(word).name.startswith(everywhere), word
    bundled = [file for file in files if file.parent.name == "tenview.libs"]
    assert 0 < len(bundled) == len([file for file in files if file.name == "copyright"])


check_a_copy()
check_the_command_on_each_format()
check_what_comes_with_it()
if "--self-contained" in sys.argv:
    check_that_it_is_self_contained()
