import os
import signal
import time

import pytest

from witnesslab.records.errors import InputError, StoppedEarlyError
from witnesslab.records.shards import map_shards


def test_results_keep_shard_order_whichever_finishes_first():
    def slow_if_even(number):
        time.sleep(0.05 * (number % 2 == 0))
        return number * number

    assert list(map_shards(slow_if_even, range(9), large=True)) == [n * n for n in range(9)]


@pytest.fixture
def two_processes(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 2)


def test_the_work_of_a_process_that_dies_is_done_again(two_processes, tmp_path):
    def die_once(number):
        if number == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return -number

    assert list(map_shards(die_once, range(9), large=True)) == [-n for n in range(9)]
    assert (tmp_path / "died").exists()


def test_work_that_always_kills_its_process_ends_in_a_clear_error(two_processes, capfd):
    with pytest.raises(StoppedEarlyError, match="died 3 times"):
        list(map_shards(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(9), large=True))
    assert "Traceback" not in capfd.readouterr().err


def test_an_error_raised_in_a_process_arrives_unchanged(two_processes):
    def refuse(_):
        raise InputError.at("a.jsonl", "line 7", "has no id.")

    with pytest.raises(InputError) as raised:
        list(map_shards(refuse, range(9), large=True))
    assert str(raised.value) == "a.jsonl, line 7: has no id."


def test_only_a_few_shards_are_read_ahead(two_processes):
    shards = iter(range(1000))
    assert next(map_shards(abs, shards, large=True)) == 0
    assert next(shards) < 10
