"""Root seeds, the seeds derived from them, and random draws that are stable across releases."""

import hashlib
import hmac
import random
import re
import secrets
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from witnesslab.records.digests import canonical_json
from witnesslab.records.errors import InputError

T = TypeVar("T")


def new_root_seed() -> str:
    return secrets.token_hex(32)


def checked_root_seed(text: str) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", text):
        raise InputError(
            f"A root seed is 64 hexadecimal digits, but this one has {len(text)} characters"
            " or other symbols. Leave it out to get a fresh one."
        )
    return text.lower()


def derive_seed(root_seed: str, *labels: str | int) -> str:
    """HMAC-SHA-256 of the labels under the root seed. The result can serve as a root itself."""
    return hmac.digest(bytes.fromhex(root_seed), canonical_json(labels), "sha256").hex()


def seed_commitment(root_seed: str) -> str:
    """The SHA-256 of the seed's 64 characters, which can be published before the seed is."""
    return hashlib.sha256(root_seed.encode()).hexdigest()


class Draws:
    """Random draws built on `random.random` alone, the one stream that Python keeps stable."""

    def __init__(self, seed: str) -> None:
        self._seed = int(seed, 16)

    @cached_property
    def uniform(self) -> Callable[[], float]:
        """Seeding costs more than most scripted replies, many of which draw nothing."""
        return random.Random(self._seed).random

    def below(self, bound: int) -> int:
        return int(self.uniform() * bound)

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + int(self.uniform() * (high - low + 1))

    def chance(self, probability: float) -> bool:
        return self.uniform() < probability

    def choice(self, options: Sequence[T]) -> T:
        return options[int(self.uniform() * len(options))]

    def sample(self, options: Iterable[T], count: int) -> list[T]:
        pool, uniform = list(options), self.uniform
        return [pool.pop(int(uniform() * len(pool))) for _ in range(count)]

    def shuffled(self, options: Iterable[T]) -> list[T]:
        uniform = self.uniform
        return sorted(options, key=lambda _: uniform())
