"""Whether an answer succeeded: by a trusted check or a reviewed label, never by its own word."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.review.items import Item
from witnesslab.traces.trial.answers import answers_of
from witnesslab.traces.trial.arms.contract import Answer
from witnesslab.traces.trial.cases.calls import as_text
from witnesslab.traces.trial.cases.records import input_text
from witnesslab.traces.trial.formats import Checked, Scheduled, Trial

# Given a check's `test` and an arm's output, it says whether the output is right.
Checker = Callable[[Any, Any], bool]

_RIGHT = "right"


def succeeded(
    scheduled: Scheduled, answer: Answer, tested: Mapping[str, bool], labels: Mapping[str, str]
) -> bool | None:
    """None while a test or a review is outstanding. `labels` are by the review item's key."""
    check = scheduled.case.check
    if answer.decision != check.decision:
        return False
    if check.output is not None and not _equal(answer.output, check.output):
        return False
    if check.test is not None and not tested.get(scheduled.id):
        return tested.get(scheduled.id)
    if check.review:
        label = labels.get(review_item(scheduled, answer).key)
        return None if label is None else label == _RIGHT
    return True


def review_item(scheduled: Scheduled, answer: Answer) -> Item:
    """It names no arm, and arms that give the same output share it."""
    output = "" if answer.output is None else as_text(answer.output)
    return Item(
        id=f"{scheduled.case.id}:{digest_of(output)[:8]}",
        kind="trial_output",
        question="Is this output right for the case?",
        shown={"Case": input_text(scheduled.case.input), "Output": output},
        labels={_RIGHT: "It does what the case asks.", "wrong": "It does not, or only claims to."},
        group=scheduled.unit,
    )


def run_tests(trial: Trial, arm: str, checker: Checker) -> None:
    """Journal the checker's word on each accepted output, so that deciding needs no user code."""
    journal = trial.arm(arm).checks
    done = {entry.id for entry in journal.entries()}
    with journal:
        for one, given in zip(trial.schedule.cases, answers_of(trial, arm), strict=True):
            test, answer = one.case.check.test, given.answer
            if test is None or one.id in done or not answer or answer.decision != "accept":
                continue
            try:
                passed = checker(test, answer.output)
            except Exception as error:  # the user's code may raise anything
                cause = f"{type(error).__name__}: {error}"
                raise InputError(
                    f"The checker failed on {one.case.id} for {arm}: {cause}"
                ) from error
            if not isinstance(passed, bool | np.bool_):
                raise InputError(f"The checker must return True or False, not {passed!r:.60}.")
            journal.append(Checked(one.id, bool(passed)))


def _equal(output: Any, expected: Any) -> bool:
    """Text is compared without outer spaces. Any other JSON value may be written out as text."""
    if isinstance(expected, str):
        return output is not None and as_text(output).strip() == expected.strip()
    if isinstance(output, str):
        with suppress(msgspec.DecodeError, RecursionError):
            output = msgspec.json.decode(output)
    return bool(output == expected) and isinstance(output, bool) == isinstance(expected, bool)
