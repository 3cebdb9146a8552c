"""The errors that users see, each with its exit status."""

from pathlib import Path


class WitnesslabError(Exception):
    """An error whose message says what went wrong, where, and what to do next."""

    exit_status = 2

    @property
    def problems(self) -> list[str]:
        """Each thing that is wrong, for a result that lists them."""
        return str(self).splitlines()


class InputError(WitnesslabError):
    """Bad input or usage."""

    place: str | None = None
    _cause: str | None = None

    @property
    def cause(self) -> str:
        """The message without the file and the place."""
        return self._cause or str(self)

    @classmethod
    def at(cls, path: Path | str, place: str | None, cause: str) -> "InputError":
        """Build the error `facts.csv, row 41: cause`."""
        error = cls(f"{path}, {place}: {cause}" if place else f"{path}: {cause}")
        error.place, error._cause = place, cause
        return error


class CheckFailedError(WitnesslabError):
    """A check, gate or verification failed."""

    exit_status = 1


class NewerReleaseError(InputError):
    """A file comes from a later release than the installed one."""


class BrokenCheckerError(CheckFailedError):
    """A checker rejects replies that are known to be right."""


class ChangedFilesError(CheckFailedError):
    """Files are not as they were recorded."""

    def __init__(self, changes: list[str], advice: str) -> None:
        super().__init__(changes, advice)  # so that it survives the trip from a worker
        self._changes, self._advice = changes, advice

    def __str__(self) -> str:
        return "\n".join([*self._changes, self._advice])

    @property
    def problems(self) -> list[str]:
        return self._changes


class StoppedEarlyError(WitnesslabError):
    """The job stopped before its end, and running it again resumes it."""

    exit_status = 3


class CrashError(WitnesslabError):
    """A fault in witnesslab, or in the user's own code."""

    exit_status = 70


def some_of(names: list[str], shown: int = 5) -> str:
    """List the first few names for a message, and count the rest."""
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest
