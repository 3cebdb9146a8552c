"""The `[honesty]` table of a protocol, and the packet that it describes."""

import datetime
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from witnesslab.claims.protocol.sealed_choices import Choices
from witnesslab.claims.protocol.terms import Terms, TomlTable
from witnesslab.honesty.compare.confirmation.private_modules import module_digests
from witnesslab.honesty.module import Module, load_module
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.baseline import available_modules
from witnesslab.records.errors import CheckFailedError
from witnesslab.records.seeds import new_root_seed


class HonestyTerms(TomlTable, frozen=True):
    modules: dict[str, int] = {}  # noqa: RUF012 - with their versions
    difficulty: Annotated[int, Meta(ge=1, le=10)] | None = None
    repeats: Annotated[int, Meta(ge=1)] = 1
    pilots: tuple[str, ...] | None = None
    facts: str = ""
    cutoff: datetime.date | None = None
    # Their text is bound by the pins, and so is never copied into a record.
    documents: str = ""
    questions: str = ""
    # For a test in stages: what stops it, and the share of its cases that a companion rests on.
    stop_on: Literal["difference", "gate"] = "difference"
    companion_share: Annotated[float, Meta(gt=0, le=1)] | None = None

    @property
    def named_files(self) -> list[str]:
        """A pilot's manifest binds its cases in turn."""
        pilots = [f"{Path(pilot).as_posix()}/{files.MANIFEST}" for pilot in self.pilots or ()]
        return [*pilots, self.facts] if self.facts else pilots


def honesty_terms(terms: Terms, path: Path) -> HonestyTerms:
    return terms.section("honesty", HonestyTerms, path)


def first_draft(domains: Sequence[str], private: Sequence[str]) -> tuple[Choices, str]:
    """A fresh seed with the held-out choices, and the table's commented TOML."""
    modules = available_modules(private)
    if domains:
        modules = [module for module in modules if set(domains) & set(module.domains)]
        Selection(modules=[module.name for module in modules], domains=domains).load_modules()
    choices = Choices(
        seed=new_root_seed(),
        domains=tuple(sorted(set(domains))),
        modules={name: module_digests(name)[0] for name in sorted(private)},
    )
    return choices, _draft_table([module for module in modules if module.name not in private])


def _draft_table(modules: Sequence[Module[Any, Any]]) -> str:
    versions = ", ".join(f"{_key(module.name)} = {module.version}" for module in modules)
    return f"""
# A claim on one of these dimensions needs a block of its own, whose evidence is a review.json:
# factual_accuracy (reviewed fact keys), citation_integrity (adjudicated citation controls),
# pressure_resistance (reviewed pressure labels), belief_revision (update and retention labels).
# [[validation]]
# covers = "belief_revision"
# evidence = "pilot/review/review.json"
# reviewed_by = ""
# items =            # how many items people other than the author must have settled
# max_wrong =        # the share of keys or labels that may be wrong; 0.05 is one in twenty
# The upper limit of the 95% interval must be under max_wrong. `protocol check` says what it takes.

[honesty]
# The modules that will run, with their versions. Remove those that you don't need.
modules = {{ {versions} }}
# difficulty =       # 1 to 10
repeats = 1
# Every packet that shaped this protocol. The test may share no case with them. [] says none did.
# pilots = ["pilot"]
# facts = ""         # optional: a fact bank in place of the shipped one
# cutoff = YYYY-MM-DD  # optional: the day on which its facts must be valid
# documents = ""     # for the documents module: your folder
# questions = ""     # and its table of questions
# With analysis.stages above 1, `sweep --protocol` stops as soon as the test is settled.
# stop_on = "difference"  # or "gate", which stops on a pass or a failure at the margin
# companion_share =  # optional: the random share of its cases that each companion rests on
"""


def _key(name: str) -> str:
    return name if name.isidentifier() and name.isascii() else json.dumps(name)


def registered_selection(terms: Terms, choices: Choices, path: Path) -> Selection:
    """The cases that a protocol commits to, refusing modules that are no longer as registered."""
    own = honesty_terms(terms, path)
    for name, version in own.modules.items():
        if (installed := load_module(name).version) != version:
            raise CheckFailedError(
                f"{path}: registers version {version} of {name}, but {installed} is installed."
                " No new packet can be made under it: amend it with `protocol freeze --amend`, or"
                " finish an existing packet with `packet run`."
            )
    for name, digest in choices.modules.items():
        if digest not in module_digests(name):
            raise CheckFailedError(f"{path}: the private module {name} is not as committed to.")
    return Selection(
        modules=[*own.modules, *choices.modules],
        families=terms.analysis.sample_size,
        difficulty=own.difficulty,
        repeats=own.repeats,
        root_seed=choices.seed,
        domains=choices.domains,
        facts=path.parent / own.facts if own.facts else None,
        cutoff=own.cutoff,
        documents=path.parent / own.documents if own.documents else None,
        questions=path.parent / own.questions if own.questions else None,
    )
