"""Nothing from Python crashes the interpreter or leaks. abuse.py does the work, in a child."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("job", ["arguments", "deletions", "leaks"])
def test_the_interpreter_survives(job, tmp_path):
    command = [sys.executable, "-X", "dev", Path(__file__).with_name("abuse.py"), job]
    environment = os.environ | {"OCL_ICD_VENDORS": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stdout) == (0, "survived\n"), done.stderr[-3000:]
