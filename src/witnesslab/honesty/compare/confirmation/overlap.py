"""Keeps a confirmatory test apart from the pilots that shaped it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from witnesslab.claims.protocol.sealed_choices import Choices
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.folder import Packet, open_packet
from witnesslab.honesty.packet.manifest import ScheduledCase
from witnesslab.honesty.profile.gathering import fingerprint


def open_pilots(folders: Iterable[Path]) -> list[Packet]:
    """The pilots, and those that `--difficulty auto` ran inside them."""
    return [
        open_packet(each)
        for folder in folders
        for each in (folder, *sorted((folder / files.PILOT).glob("level-*")))
    ]


def overlaps(
    cases: Iterable[ScheduledCase], pilots: Sequence[Packet], choices: Choices
) -> Iterator[str]:
    """A sentence for each way in which a pilot has already seen part of the test."""
    tested = {fingerprint(case): case.module for case in cases}
    for pilot in pilots:
        seen = list(pilot.cases())
        if pilot.manifest.design.seed_commitment == choices.seed_commitment:
            yield f"The pilot {pilot.folder} used the confirmation seed."
        elif shared := [tested[key] for key in set(map(fingerprint, seen)) if key in tested]:
            yield (
                f"{len(shared):,} of the test's cases, from {', '.join(sorted(set(shared)))},"
                f" overlap the pilot {pilot.folder}. Questions from a bank need a separate bank or"
                " held-out topics; generated ones need a higher difficulty or a new protocol."
            )
        domains = {case.template.rpartition("/")[2] for case in seen} & set(choices.domains)
        if used := sorted(domains | ({case.module for case in seen} & set(choices.modules))):
            yield f"The pilot {pilot.folder} used {', '.join(used)}, so that is not held out."
