import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("form", ["--json", ""])
def test_a_closed_pipe_is_quiet_but_no_success(tmp_path, form):
    reader, writer = os.pipe()
    os.close(reader)
    program = Path(sys.executable).with_name("witnesslab")
    arguments = f"packet prepare --simulation --modules bounded --families 1 {form} --output"
    done = subprocess.run(
        [program, *arguments.split(), tmp_path], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, b"")
