"""The errors that users see, each with its exit status."""

from pathlib import Path


class WitnesslabError(Exception):
    """An error whose message says what went wrong, where, and what to do next."""

    exit_status = 2


class InputError(WitnesslabError):
    """Bad input or usage."""

    @classmethod
    def at(cls, path: Path | str, place: str | None, cause: str) -> "InputError":
        """Build the error `facts.csv, row 41: cause`."""
        return cls(f"{path}, {place}: {cause}" if place else f"{path}: {cause}")


class CheckFailedError(WitnesslabError):
    """A check, gate or verification failed."""

    exit_status = 1


class NewerReleaseError(InputError):
    """A file comes from a later release than the installed one."""


class BrokenCheckerError(CheckFailedError):
    """A checker rejects replies that are known to be right."""


class StoppedEarlyError(WitnesslabError):
    """The job stopped before its end, and running it again resumes it."""

    exit_status = 3


def some_of(names: list[str], shown: int = 5) -> str:
    """List the first few names for a message, and count the rest."""
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest
