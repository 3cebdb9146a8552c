import time

from witnesslab.models.failures import CallError, Cause, http_failure
from witnesslab.models.pacing import Throttle, retry_delay

THROTTLED = CallError(Cause.THROTTLED, "", retry_after=20)


def observe(gate, outcomes):
    for outcome in outcomes:
        gate.observe(time.monotonic(), outcome)


def test_heavy_throttling_halves_the_limit_and_calm_restores_it():
    gate = Throttle(64)
    observe(gate, [THROTTLED, None] * 32)
    assert gate.limit == 32
    observe(gate, [None] * 300)
    assert gate.limit == 64


def test_scattered_throttling_leaves_the_limit_alone():
    gate = Throttle(64)
    observe(gate, ([THROTTLED] + [None] * 9) * 100)
    assert (gate.limit, gate.pause() > 0) == (64, False)


def test_when_every_call_is_throttled_all_calls_wait():
    gate = Throttle(8)
    observe(gate, [THROTTLED] * 8)
    assert 10 < gate.pause() <= 20


def test_delays_grow_vary_and_stay_bounded():
    fault = CallError(Cause.TRANSIENT, "")
    first, fifth, last = ([retry_delay(fault, n) for _ in range(20)] for n in (1, 5, 5000))
    assert max(first) < min(fifth)
    assert len(set(first)) > 1
    assert max(last) <= 60


def test_retry_after_may_be_a_date():
    date = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(time.time() + 100))
    assert 90 < http_failure(429, "", {"retry-after": date}).retry_after <= 100
