"""What has been found so far about one path."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from witnesslab.claims.protocol.reviews import Approval
from witnesslab.records.errors import (
    BrokenCheckerError,
    NewerReleaseError,
    StoppedEarlyError,
    WitnesslabError,
)


class NotRecomputed(msgspec.Struct, frozen=True):
    """A result that is as it was sealed, but whose figures nothing here confirms."""

    path: str
    why: str
    today: list[str]  # where today's rules give something else; empty if they can't be applied

    @property
    def lines(self) -> list[str]:
        lead = " Today's rules give:" if self.today else ""
        head = f"{self.path}: NOT recomputed, since {self.why}.{lead}"
        return [head, *(f"  {line}" for line in self.today)]


@dataclass
class Examination:
    signers: str | None  # the verifier's allowed_signers, if any
    kind: str = "file"
    main: Path | None = None  # the file whose signature speaks for the whole
    bound: bool = True  # whether any digest covers the contents
    recomputed: bool = False
    not_recomputed: list[NotRecomputed] = field(default_factory=list)
    approval: Approval | None = None
    signed: list[Path] = field(default_factory=list)  # other files that may have a signature
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Keep a refusal as a finding, so that one run names every changed file."""
        try:
            yield
        except (StoppedEarlyError, NewerReleaseError, BrokenCheckerError):
            raise  # the fault is in this installation, and says nothing about the contents
        except WitnesslabError as error:
            self.problems += [line for line in error.problems if line not in self.problems]
