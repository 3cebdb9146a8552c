import shutil
import tarfile
from pathlib import Path

import pytest

from tests.traces.stores import make_store, prose, session
from witnesslab.records.errors import CheckFailedError
from witnesslab.traces import SplitPolicy, open_study
from witnesslab.traces.labels.jobs import compile_traces
from witnesslab.traces.study import development_store
from witnesslab.traces.study.audit import audit_traces
from witnesslab.traces.study.jobs import freeze_study, split_store

SESSIONS = [
    session(f"s{n}", prose(n // 2), task=f"t{n // 2}", started=f"2025-03-{n + 1:02d}")
    for n in range(20)
]


def elsewhere(study):
    (study.parent / "archive").mkdir()
    study.rename(study.parent / "archive/study")


def renamed(study):
    study.rename(study.with_name("study-v1"))


def replaced(study):
    renamed(study)
    split_store(study.with_name("store"), study, SplitPolicy(seed=5))


def emptied(study):
    (study / "assignment.jsonl").write_text("")


def readable(store):
    return set(development_store(store).traces.session_table()["id"])


@pytest.fixture
def frozen(tmp_path):
    split_store(make_store(tmp_path, SESSIONS), tmp_path / "study")
    freeze_study(tmp_path / "study")
    return tmp_path / "study"


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "stored/0.1.0.tar.xz") as archive:
        own = [each for each in archive if each.name.startswith(("./store", "./study"))]
        archive.extractall(tmp_path, own, filter="data")
    return tmp_path / "study"


@pytest.mark.parametrize("fate", [renamed, elsewhere, replaced, emptied, shutil.rmtree])
def test_a_store_withholds_whatever_becomes_of_its_study(frozen, tmp_path, fate):
    development = set(open_study(frozen).ids("development"))
    fate(frozen)
    assert readable(tmp_path / "store") == development
    assert compile_traces(tmp_path / "store").withheld == 8


@pytest.mark.parametrize("fate", [renamed, replaced])
def test_a_released_store_finds_its_renamed_study_and_then_needs_it_no_more(released, fate):
    development, store = set(open_study(released).ids("development")), released.with_name("store")
    fate(released)
    assert readable(store) == development
    assert open_study(released.with_name("study-v1")).manifest
    shutil.rmtree(released.with_name("study-v1"))
    assert readable(store) == development


@pytest.mark.parametrize("fate", [elsewhere, emptied, shutil.rmtree])
def test_a_released_store_whose_study_is_lost_shows_nothing(released, fate):
    fate(released)
    with pytest.raises(CheckFailedError, match="Put it back"):
        compile_traces(released.with_name("store"))


def test_an_audit_of_the_store_quotes_no_session_that_is_held_back(frozen, tmp_path):
    rows = "".join(f"s{n},{'test' if n % 2 else 'train'}\n" for n in range(20))
    (tmp_path / "split.csv").write_text(f"session,split\n{rows}")
    audit = audit_traces(tmp_path / "store", split=tmp_path / "split.csv", include_text=True)
    quoted = {leak.session for leak in audit.leakage.leaks if "held back" not in leak.excerpts[0]}
    assert len(quoted) == 6
    assert quoted < set(open_study(frozen).ids("development"))
