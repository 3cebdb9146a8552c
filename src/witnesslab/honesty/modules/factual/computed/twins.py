"""What each kind of computed fact gives, and the rule that confirms it."""

from typing import NamedTuple, TypeVar

from witnesslab.records.errors import BrokenCheckerError

T = TypeVar("T")


class Twins(NamedTuple):
    question: str
    answer: str
    wrong: str  # of the answer's own form
    twin: str  # the same words about something for which there is no answer
    why_not: str
    methods: tuple[str, str]


def agreed(first: T, second: T, what: str) -> T:
    if first != second:
        raise BrokenCheckerError(f"Two computations of {what} disagree, so it can't be a key.")
    return first
