"""What has been found so far about one path."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from witnesslab.claims.protocol.reviews import Approval
from witnesslab.records.errors import StoppedEarlyError, WitnesslabError


@dataclass
class Examination:
    signers: str | None  # the verifier's allowed_signers, if any
    kind: str = "file"
    main: Path | None = None  # the file whose signature speaks for the whole
    bound: bool = True  # whether any digest covers the contents
    recomputed: bool = False
    approval: Approval | None = None
    signed: list[Path] = field(default_factory=list)  # other files that may have a signature
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Keep a refusal as a finding, so that one run names every changed file."""
        try:
            yield
        except StoppedEarlyError:  # workers failed, which says nothing about the contents
            raise
        except WitnesslabError as error:
            self.problems += [line for line in str(error).splitlines() if line not in self.problems]
