import hashlib
import hmac
from collections import Counter

from witnesslab.records.seeds import Draws, derive_seed


def test_derived_seed_is_the_documented_hmac():
    expected = hmac.new(b"\x11" * 32, b'["bounded",1,7]', hashlib.sha256).hexdigest()
    assert derive_seed("11" * 32, "bounded", 1, 7) == expected


def test_shuffles_are_uniform():
    draws = Draws("ab" * 32)
    orders = Counter(tuple(draws.shuffled("abc")) for _ in range(6000))
    assert len(orders) == 6
    assert all(900 < count < 1100 for count in orders.values())
