import os
import subprocess
import sys

SCRIPT = """
from witnesslab.honesty.compare.confirmation.private_modules import module_digests
print(module_digests("secret")[0])
"""
MODULE = """
import copy, shared_wording
from witnesslab.honesty.module import load_module
MODULE = copy.copy(load_module("bounded"))
object.__setattr__(MODULE, "name", "secret")
"""


def test_a_private_modules_digest_follows_a_helper_outside_it(tmp_path):
    (info := tmp_path / "secret-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: secret\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[witnesslab.modules]\nsecret = secret:MODULE\n")
    (tmp_path / "secret.py").write_text(MODULE)

    def digest(helper):
        (tmp_path / "shared_wording.py").write_text(helper)
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment)

    assert digest("WORD = 'a'") == digest("WORD = 'a'") != digest("WORD = 'other'")
