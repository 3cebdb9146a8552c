"""The profile that a plan or a new packet starts from: a scored one, or one written by hand."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from witnesslab.honesty.measures import Measure
from witnesslab.honesty.module import DEFAULT_MODULES, Module, load_module
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.origin import BaselineRecord
from witnesslab.honesty.profile.results import Profile
from witnesslab.honesty.profile.totals import declared_measures
from witnesslab.models.exchange import JOURNAL_NAME
from witnesslab.records.digests import digest_of, file_digest
from witnesslab.records.documents import read_document
from witnesslab.records.errors import InputError
from witnesslab.records.settings import MAX_BYTES, read_settings, settings_as
from witnesslab.review.folder import review_file

MANUAL = "manual-profile/v1"

_HOW_TO_WRITE = (
    f'is not a profile. One written by hand has format = "{MANUAL}", model = "NAME" and a'
    " [measures] table of rates, such as justified_answers = 0.62."
)


class ManualProfile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Earlier results, with rates but no counts, and so no intervals."""

    format: Literal["manual-profile/v1"]
    model: Annotated[str, msgspec.Meta(pattern=r"\S")]
    measures: dict[str, float | str]
    source: str = ""
    modules: tuple[str, ...] = ()  # any beyond the built-in ones
    difficulty: Annotated[int, msgspec.Meta(ge=1, le=10)] | None = None


class Baseline(msgspec.Struct, frozen=True):
    """What both kinds of profile have. `scored` is None for one written by hand."""

    record: BaselineRecord
    rates: dict[str, float]
    modules: tuple[str, ...]
    difficulty: int | None
    scored: Profile | None


def read_baseline(path: Path) -> Baseline:
    """Read a profile file of either kind, or a scored packet's profile."""
    path = profile_file(path)
    if is_manual(path):
        return _manual(settings_as(read_settings(path), ManualProfile, path), path)
    with path.open("rb") as file:
        if not re.search(rb'"profile/v|"digest"', file.read(400)):
            raise InputError.at(path, None, _HOW_TO_WRITE)
    profile = read_document(path, Profile)
    designs = [packet.design for packet in profile.packets]
    modules = tuple(dict.fromkeys(module.name for design in designs for module in design.modules))
    graded = [
        design.difficulty
        for design in designs
        if not design.is_spread and any(module.has_levels for module in design.modules)
    ]
    return Baseline(
        BaselineRecord(profile.id, profile.digest, profile.model),
        {name: found.value for name, found in profile.measures.items() if found.value is not None},
        modules,
        max(graded, default=None),
        profile,
    )


def profile_file(path: Path) -> Path:
    """A packet stands for its profile, as long as that holds all its replies and ratings."""
    if not path.is_dir():
        return path
    if not (path / files.PROFILE).is_file():
        raise InputError.at(path, None, f"has no {files.PROFILE}. Run `witnesslab score` on it.")
    scored = read_document(path / files.PROFILE, Profile).packets[0].files
    for file in filter(Path.is_file, (path / JOURNAL_NAME, review_file(path))):
        if scored.get(file.relative_to(path).as_posix()) != file_digest(file):
            cause = "has changed since the packet was scored. Run `witnesslab score` again."
            raise InputError.at(file, None, cause)
    return path / files.PROFILE


def is_manual(path: Path) -> bool:
    if path.stat().st_size > MAX_BYTES:
        return False
    content = path.read_bytes().replace(b"\0", b"")  # so that UTF-16 gets its own message
    return bool(re.search(rb"format\W+" + MANUAL.encode(), content))


def available_modules(also: Iterable[str]) -> list[Module[Any, Any]]:
    return [load_module(name) for name in dict.fromkeys([*DEFAULT_MODULES, *also])]


def _manual(written: ManualProfile, path: Path) -> Baseline:
    modules = available_modules(written.modules)
    known = declared_measures(modules)
    rates: dict[str, float] = {}
    for typed, value in written.measures.items():
        name = re.sub(r"[\s-]+", "_", typed.strip().lower())
        if name in rates:
            raise InputError.at(path, f"measures.{typed}", "is given twice.")
        rates[name] = _rate(name, value, known, path)
    if not rates:
        raise InputError.at(path, None, _HOW_TO_WRITE)
    rates = {name: rates[name] for name in known if name in rates}
    used = [module for module in modules if any(m.name in rates for m in module.measures)]
    graded = any("difficulty" in module.uses for module in used)
    model = " ".join(unicodedata.normalize("NFC", written.model).split())
    digest = digest_of(msgspec.structs.replace(written, model=model, measures=dict(rates)))
    record = BaselineRecord(f"profile-{digest[:12]}", digest, model)
    names = tuple(module.name for module in used)
    return Baseline(record, rates, names, written.difficulty if graded else None, None)


def _rate(name: str, value: float | str, known: dict[str, Measure[Any, Any]], path: Path) -> float:
    place = f"measures.{name}"
    if name not in known:
        raise InputError.at(path, place, f"is not a measure. Choose from: {', '.join(known)}.")
    rate = value
    if typed := isinstance(value, str) and re.fullmatch(r"\s*(\d*\.?\d+)\s*(%?)\s*", value):
        rate = round(float(typed[1]) / (100 if typed[2] else 1), 12)
    if isinstance(rate, str) or not 0 <= rate <= 1:
        raise InputError.at(path, place, f'is {value!r}. Write a rate as 0.62 or as "62%".')
    return rate
