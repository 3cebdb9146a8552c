import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scripted import peeking_model
from tests.servers.chat import chat_server

PAGE = (Path(__file__).parents[2] / "docs" / "claims.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen on PATH")
def test_the_walk_through_ends_in_a_verified_confirmatory_claim(tmp_path):
    def half_hearted(case, level):
        return "oracle" if int(case.id, 16) % 10 == 0 else "always_commit"

    models = {
        "current": peeking_model(tmp_path, half_hearted),
        "candidate": peeking_model(tmp_path, lambda case, level: "oracle"),
    }
    with chat_server(lambda call: models[call.body["model"]](call.body["messages"], {})) as server:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        finished = subprocess.run(
            ["sh", "-ec", "\n".join(blocks("shell"))],
            cwd=tmp_path,
            env=os.environ | {"MODEL_URL": server.url, "PATH": path},
            capture_output=True,
            text=True,
        )
    assert finished.returncode == 0, finished.stdout[-2000:] + finished.stderr[-2000:]
    comparison = json.loads((tmp_path / "test/comparison.json").read_text())
    assert comparison["status"] == "confirmatory"
    assert comparison["candidates"][0]["measures"]["unsupported_commitments"]["verdict"] == "better"
    assert any("One module says little" in note for note in comparison["notes"])
    assert "Contents: intact, and recomputed." in finished.stdout
    assert "The committed seed gives exactly these cases." in finished.stdout
    assert 'Good "witnesslab" signature for author@example.org' in finished.stdout


def test_the_hand_written_profile_gives_a_plan(cli, tmp_path):
    (tmp_path / "old.toml").write_text(blocks("toml")[0])
    measures = cli("plan", tmp_path / "old.toml", "--json").json["measures"]
    assert measures["unsupported_commitments"]["value"] == 0.21
