import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.api.test_inspect_tasks import WITHOUT_NETWORK

pytestmark = pytest.mark.skipif(not find_spec("inspect_ai"), reason="needs the inspect extra")


def test_a_retry_or_a_resumed_set_keeps_its_cases(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*WITHOUT_NETWORK, "true"]).returncode:
        pytest.skip("needs a network namespace")
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "INSPECT_DISPLAY": "none"}
    command = [*WITHOUT_NETWORK, sys.executable, Path(__file__).with_name("inspect_retries.py")]

    def cases(step):
        done = subprocess.run(
            [*command, step], env=environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return json.loads(done.stdout.splitlines()[-1])

    first = cases("first")
    assert len(first) == 2 * 5  # families, and the cases of each
    assert (cases("retry"), cases("resume")) == (first, first)
