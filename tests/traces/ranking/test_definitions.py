import socket

import pytest

from witnesslab.api.ranking import write_ranking_rules
from witnesslab.records.errors import InputError
from witnesslab.traces.ranking import Feature, Ranker
from witnesslab.traces.ranking.batch import Batch
from witnesslab.traces.ranking.features import records_of, require_online


def weighted(weights, **version):
    cache = {}

    def compute(session):
        key = (session.id, len(session.steps))
        return cache.setdefault(key, [weights[0]] * len(session.steps))

    return Feature("weighted", compute, needs_finished_trace=False, **version)


def test_a_features_weights_are_part_of_it_and_its_cache_is_not(fixtures):
    used, sessions = weighted([1]), [each.session for each in fixtures[:6]]
    require_online(used, sessions[:3])
    Batch.of(sessions).matrix([used])
    assert records_of([used]) == records_of([weighted([1])]) != records_of([weighted([2])])


def test_an_unreadable_feature_is_pinned_only_with_a_version(tmp_path):
    def write(name, feature):
        return write_ranking_rules(tmp_path / name, Ranker.of(len, features=[feature]))

    with socket.socket() as client:
        with pytest.raises(InputError, match=r"holds a socket.*version="):
            write("none.toml", weighted([client]))
        first, second = (write(f"{name}.toml", weighted([client], version=name)) for name in "ab")
    assert first.features_digest != second.features_digest
