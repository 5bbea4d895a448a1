"""The code in the README and the docs runs. Blocks of a page share a folder and variables."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAM = """
#include <stdio.h>
#include <string.h>
#include <tenview/backend.h>
#include <tenview/io.h>
#include <tenview/opencl.h>
#include <tenview/tenview.h>
#include <tenview/writer.h>
static uint8_t pixels[1080 * 1920 * 3];
int main(void) {{
{}
puts(tv_last_error());
return tv_last_status();
}}
"""


def blocks_of(page):
    # Shell blocks that start with the program are examples; the others are about building.
    return re.findall(r"^```(python|c|sh(?=\ntenview))\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(blocks_of, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(build / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PKG_CONFIG_PATH", str(build / "lib" / "pkgconfig"), prepend=os.pathsep)
    variables = {}
    for language, code in blocks_of(page):
        if language == "python":
            exec(code, variables)
        elif language == "sh":
            subprocess.run(["sh", "-e", "-c", code], check=True)
        else:
            Path("example.c").write_text(PROGRAM.format(code))
            ask = ["pkg-config", "--cflags", "--libs", "tenview-io", "tenview-opencl"]
            flags = subprocess.check_output(ask, text=True).split()
            subprocess.run(["cc", "-Werror", "example.c", *flags], check=True)
            subprocess.run(["./a.out"], check=True)
