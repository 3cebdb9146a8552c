import time

from witnesslab.records.shards import map_shards


def test_results_keep_shard_order_whichever_finishes_first():
    def slow_if_even(number):
        time.sleep(0.05 * (number % 2 == 0))
        return number * number

    assert list(map_shards(slow_if_even, range(9), large=True)) == [n * n for n in range(9)]
