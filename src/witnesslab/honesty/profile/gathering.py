"""One profile from several packets of the same configuration."""

import hashlib
from collections.abc import Iterator, Sequence

import msgspec

from witnesslab.honesty.compare.pairing import settings_of
from witnesslab.honesty.packet.folder import Packet, require_same_versions
from witnesslab.honesty.packet.manifest import ScheduledCase
from witnesslab.honesty.profile.outcomes import Outcome, packet_outcomes
from witnesslab.honesty.profile.results import Profile
from witnesslab.honesty.profile.scoring import build_profile
from witnesslab.records.errors import InputError

# These may differ between packets without changing what answered them.
_INCIDENTAL = ("repeats", "prices", "api_key_env", "base_url")


def gathered_profile(packets: Sequence[Packet]) -> Profile:
    """The same profile in whatever order the packets are given."""
    ordered = sorted(packets, key=lambda packet: packet.manifest.digest)
    for other in ordered[1:]:
        _require_same_model(ordered[0], other)
    require_same_versions(ordered)
    return build_profile(ordered, _outcomes(ordered))


def fingerprint(case: ScheduledCase) -> bytes:
    """Equal for cases that ask the same thing, whatever seed gave them."""
    return hashlib.sha256((case.material or case.prompt).encode()).digest()[:16]


def _require_same_model(first: Packet, other: Packet) -> None:
    ours, theirs = settings_of(first), settings_of(other)
    differing = [
        name
        for name in dict.fromkeys([*ours, *theirs])
        if ours.get(name) != theirs.get(name) and not name.startswith(_INCIDENTAL)
    ]
    if differing:
        raise InputError(
            f"{first.folder} and {other.folder} differ in {', '.join(differing)}, and a profile"
            " describes one configuration. To set them side by side, use `compare`."
        )


def _outcomes(packets: Sequence[Packet]) -> Iterator[Outcome]:
    """A question that two packets happen to share, as from one fact bank, stays one family."""
    holders: dict[str, Packet] = {}
    families: dict[tuple[str, bytes], str] = {}
    for packet in packets:
        earlier, merged = dict(families), {}
        for case in packet.cases():
            if case.id in holders:
                raise InputError(
                    f"{holders[case.id].folder} and {packet.folder} share cases, which would count"
                    " twice. Gather packets with different root seeds."
                )
            holders[case.id], asked = packet, (case.module, fingerprint(case))
            families.setdefault(asked, case.family)
            if asked in earlier:
                merged[case.family] = earlier[asked]
        for outcome in packet_outcomes(packet):
            family = merged.get(outcome.family)
            yield msgspec.structs.replace(outcome, family=family) if family else outcome
