import shutil

import pytest

from benchmarks.ranking_verdicts import frozen_study
from witnesslab.records.files import write_jsonl
from witnesslab.traces.synthetic import desk_sessions


@pytest.fixture(scope="session")
def fixtures():
    return desk_sessions(1, tasks=1)


@pytest.fixture(scope="session")
def _frozen(tmp_path_factory, fixtures):
    return frozen_study(tmp_path_factory.mktemp("desk"), fixtures).parent


@pytest.fixture
def study(_frozen, tmp_path):
    """A frozen study of the synthetic suite that nobody has looked at."""
    return shutil.copytree(_frozen, tmp_path / "desk") / "study"


@pytest.fixture
def jsonl(tmp_path):
    def save(name, records):
        write_jsonl(tmp_path / name, records)
        return tmp_path / name

    return save
