"""A user's own table of facts. NQ-open is such a table as it stands."""

import re

from msgspec.structs import replace

from witnesslab.honesty.modules.factual.bank import Fact, KeyStatus, as_label
from witnesslab.records.tables import Column, Row

_ALIASES = {
    "id": ("question id", "fact id"),
    "answer": (
        *("answers", "accepted", "accepted answers", "correct answer", "correct answers"),
        *("gold answer", "golden answer", "expected", "expected answer", "target"),
    ),
    "aliases": ("alias", "equivalents", "accepted equivalents", "also accepted"),
    "wrong": ("wrong answer", "wrong answers", "incorrect answer", "distractor", "distractors"),
    "complete": ("key complete", "exhaustive"),
    "answerable": (),
    "unanswerable": (),
    "valid_from": ("valid since", "from", "start", "start date"),
    "valid_until": ("valid to", "valid through", "until", "to", "end", "end date", "expires"),
    "source": ("sources", "url", "reference"),
    "topic": ("category", "subject", "domain"),
    "obscurity": (),
    "review": ("review status", "reviewed"),
    "reviewer": ("reviewers", "reviewed by"),
    "note": ("notes",),
}
COLUMNS = [
    Column("question", ("problem", "prompt", "query", "input")),
    *(Column(name, aliases, required=False) for name, aliases in _ALIASES.items()),
]
_NUMBERS_IN_BRACKETS = re.compile(r"\s*\[[-\d. ]+,[-\d., ]+\]\s*")
_REVIEWS: dict[str, KeyStatus] = {
    "unreviewed": "unreviewed",
    "cross_checked": "cross_checked",
    "reviewed": "reviewed",
    "rejected": "rejected",
    "pending": "unreviewed",
    "no": "unreviewed",
    "false": "unreviewed",
    "approved": "reviewed",
    "yes": "reviewed",
    "true": "reviewed",
}
_FORMULA_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!")


def own_fact(row: Row, fact: Fact) -> Fact:
    if isinstance(row.raw("answer"), str) and _NUMBERS_IN_BRACKETS.fullmatch(row.text("answer")):
        raise row.invalid("answer", 'which may be one answer or several. Write ["[0, 1]"] or 0|1.')
    accepted = tuple(dict.fromkeys(row.items("answer") + row.items("aliases", "|;")))
    if row.raw("answer") in _FORMULA_ERRORS:
        raise row.invalid("answer", 'which is a formula\'s error. If you mean it, write ["#N/A"].')
    _require_answer_if_answerable(row, accepted)
    wrong = tuple(row.items("wrong", "|;"))
    if clash := [text for text in wrong if text in accepted]:
        raise row.error(f'"{clash[0]}" is listed as both accepted and wrong.')
    valid_from, valid_until = (
        row.date(name) if row.has(name) else None for name in ("valid_from", "valid_until")
    )
    if valid_from and valid_until and valid_until < valid_from:
        raise row.invalid("valid_until", f"which is before it becomes valid, on {valid_from}.")
    return replace(
        fact,
        accepted=accepted,
        wrong=wrong,
        is_open=bool(accepted) and not _is_complete(row),
        note=row.text("note").strip(),
        obscurity=as_label(row.text("obscurity")),
        valid_from=valid_from,
        valid_until=valid_until,
        review=row.lookup("review", _REVIEWS) if row.has("review") else "unreviewed",
        reviewers=tuple(row.items("reviewer")),
    )


def _is_complete(row: Row) -> bool:
    """A table's author vouches for its keys, but NQ-open only lists the answers that it found."""
    if row.has("complete"):
        return row.yes_no("complete")
    is_list = isinstance(row.raw("answer"), list) or row.text("answer").startswith(("['", '["'))
    return not is_list or any(map(row.has_column, ("aliases", "wrong", "answerable", "review")))


def _require_answer_if_answerable(row: Row, accepted: tuple[str, ...]) -> None:
    unanswerable = (row.has("answerable") and not row.yes_no("answerable")) or (
        row.has("unanswerable") and row.yes_no("unanswerable")
    )
    if unanswerable and accepted:
        raise row.error("is marked unanswerable, but has an answer. Move it to the note column.")
    if not unanswerable and not accepted:
        lack = '"answer" is empty' if row.has_column("answer") else 'no column is "answer"'
        raise row.error(f'{lack}. For a question that has none, put no in a column "answerable".')
