"""Runs `on_a_scheduler.py` where nothing but loopback can be reached."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
WITH_LOOPBACK = ["sh", "-c", 'ip link set lo up && "$@"', "sh"]


def test_sharded_jobs_on_a_real_scheduler(tmp_path):
    pytest.importorskip("distributed", reason='needs the "dask" extra')
    if not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("needs unshare and ip on PATH")
    probe = subprocess.run([*ISOLATED, *WITH_LOOPBACK, "true"], capture_output=True, text=True)
    if probe.returncode:
        pytest.skip(f"needs network namespaces: {probe.stderr.strip()}")
    inner = [sys.executable, "-m", "pytest", Path(__file__).with_name("on_a_scheduler.py")]
    options = ["-x", "-p", "no:cacheprovider", "--basetemp", tmp_path / "inner"]
    done = subprocess.run(
        [*ISOLATED, *WITH_LOOPBACK, *inner, *options], capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout + done.stderr
