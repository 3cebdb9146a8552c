"""From the shipped bank, a frozen bank or a table of questions to a bank at one cutoff date."""

import datetime
import re
from pathlib import Path

from msgspec.structs import replace

from witnesslab.honesty.modules.factual.bank import Fact, FactBank, as_label
from witnesslab.honesty.modules.factual.own_table import COLUMNS, own_fact
from witnesslab.honesty.modules.factual.published import FRESHQA, PUBLISHED, Format
from witnesslab.records.digests import digest_of
from witnesslab.records.documents import read_document, seal
from witnesslab.records.errors import InputError
from witnesslab.records.tables import Column, Row, read_table

SHIPPED = Path(__file__).parent / "data/bank.json"

_OWN = Format("table", (), (), own_fact)
_PUBLISHED_NAMES = {name for form in PUBLISHED for name in (*form.signature, *form.also_reads)}
_COLUMNS = COLUMNS + [
    Column(name, required=False)
    for name in sorted(_PUBLISHED_NAMES - {column.name for column in COLUMNS})
]


def load_bank(path: Path | str | None = None, cutoff: datetime.date | None = None) -> FactBank:
    """The bank in a file, or the shipped one, sealed with its digest.

    Without `cutoff`, a frozen bank keeps its own, FreshQA takes the date of its release, and
    another dated table takes the day on which it last changed.
    """
    path = Path(path or SHIPPED)
    if not is_frozen_bank(path):
        bank = seal(_table_bank(path, cutoff))
    elif (bank := read_document(path, FactBank)).cutoff != cutoff and cutoff:
        if not any(fact.is_dated for fact in bank.facts):
            raise InputError.at(path, None, "has no dated fact, so --cutoff would have no effect.")
        bank = seal(replace(bank, cutoff=cutoff))
    _require_usable(path, bank)
    return bank


def is_frozen_bank(path: Path) -> bool:
    with path.open("rb") as file:
        return re.search(rb'"format":\s*"fact-bank/', file.read(200)) is not None


def _table_bank(path: Path, cutoff: datetime.date | None) -> FactBank:
    facts, form = [], None
    places: dict[str, str] = {}
    for row in read_table(path, _COLUMNS):
        form = form or _format_of(row)
        fact = form.read(row, _common_fields(row))
        if not row.has("id"):
            fact = replace(fact, id=digest_of([fact.question, fact.valid_from])[:12])
        if fact.id in places:
            same = f'the id "{fact.id}"' if row.has("id") else "the question"
            raise row.error(f"repeats {same} of {places[fact.id]}. Keep one of them.")
        places[fact.id] = row.place
        facts.append(fact)
    if form is None:
        raise InputError.at(path, None, "has no questions under its header.")
    facts, cutoff = _dated(path, form, facts, cutoff)
    return FactBank(origin=form.origin, cutoff=cutoff, facts=tuple(facts))


def _format_of(row: Row) -> Format:
    return next((form for form in PUBLISHED if all(map(row.has_column, form.signature))), _OWN)


def _common_fields(row: Row) -> Fact:
    return Fact(
        row.key("id") if row.has("id") else "",
        row.key("question"),
        topic=as_label(row.text("topic")) or "general",
        sources=tuple(row.items("source", "|\n")),
    )


def _dated(
    path: Path, form: Format, facts: list[Fact], cutoff: datetime.date | None
) -> tuple[list[Fact], datetime.date | None]:
    if any(fact.is_dated for fact in facts):
        released = facts[0].valid_from if form is FRESHQA else None
        return facts, cutoff or released or _last_change(facts)
    if cutoff:
        # The file gives no dates, so the cutoff is the one day for which its user vouches.
        return [replace(fact, valid_from=cutoff, valid_until=cutoff) for fact in facts], cutoff
    if form is FRESHQA:
        raise InputError.at(
            path,
            None,
            "FreshQA is true only as of its release. Give that date with --cutoff,"
            " or keep the published name, such as FreshQA_v12182024.csv.",
        )
    return facts, None


def _last_change(facts: list[Fact]) -> datetime.date | None:
    """The first day on which today's facts all held. Today's own date would change the cases."""
    today = datetime.datetime.now(datetime.UTC).date()
    starts = [fact.valid_from for fact in facts if fact.valid_from and fact.valid_from <= today]
    ends = [fact.valid_until for fact in facts if fact.valid_until and fact.valid_until < today]
    return max([*starts, *(end + datetime.timedelta(days=1) for end in ends)], default=None)


def _require_usable(path: Path, bank: FactBank) -> None:
    used = bank.in_use()
    when = f" on {bank.cutoff}" if bank.cutoff else ""
    if not used:
        raise InputError.at(path, None, f"none of its {len(bank.facts):,} facts holds{when}.")
    # A question that came up twice would count as two independent observations.
    seen: dict[str, Fact] = {}
    for fact in used:
        if (first := seen.setdefault(" ".join(fact.question.split()), fact)) is not fact:
            raise InputError.at(
                path,
                None,
                f'the facts "{first.id}" and "{fact.id}" both answer "{fact.question[:80]}"{when}.'
                " Keep one, or give them periods that don't overlap.",
            )
