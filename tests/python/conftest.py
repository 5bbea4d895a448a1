import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import tenview as tv

BUILD = Path(os.environ.get("TENVIEW_BUILD", Path(__file__).parents[2] / "build" / "dev"))
os.environ.setdefault("TENVIEW_CACHE_DIR", "")  # the user's cache of programs is left alone


@pytest.fixture(autouse=True)
def two_threads():
    tv.set_threads(2)


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def build():
    return BUILD


@pytest.fixture
def cli(tmp_path):
    """Runs the tenview program in the test's folder, and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [BUILD / "bin" / "tenview", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def python():
    """Runs a program in a new interpreter, which must exit cleanly, and returns what it printed."""

    def run(source, **environment):
        command = [sys.executable, "-c", textwrap.dedent(source)]
        environment = os.environ | environment
        done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture
def corpus():
    if "TENVIEW_CORPUS" not in os.environ:
        pytest.skip("TENVIEW_CORPUS is not set")
    return Path(os.environ["TENVIEW_CORPUS"])
