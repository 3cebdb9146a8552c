"""The confirmation seed and anything held out: committed to before the run, revealed after it."""

from witnesslab.claims.protocol.frozen import Record
from witnesslab.claims.protocol.terms import Commitments
from witnesslab.records.digests import digest_of
from witnesslab.records.documents import Sealed, read_document, write_document
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import make_private_folder
from witnesslab.records.seeds import seed_commitment

KEPT, REVEALED = "private/choices.json", "revealed.json"


class Choices(Sealed, frozen=True, kw_only=True, tag="protocol-choices/v1"):
    seed: str
    domains: tuple[str, ...] = ()
    modules: dict[str, str] = {}  # noqa: RUF012 - private modules, with the digest of their source

    @property
    def seed_commitment(self) -> str:
        return seed_commitment(self.seed)

    @property
    def held_out_commitment(self) -> str:
        """Salted with the seed, since a short list of names could be found by trying them all."""
        held_out = self.domains or self.modules
        return digest_of([self.seed, self.domains, self.modules]) if held_out else ""


def keep_choices(record: Record, choices: Choices) -> None:
    make_private_folder((record.folder / KEPT).parent)
    write_document(record.folder / KEPT, choices, private=True)


def read_choices(record: Record, commitments: Commitments) -> Choices:
    """The revealed choices or else the kept ones, checked against what was committed to."""
    paths = [path for name in (REVEALED, KEPT) if (path := record.folder / name).is_file()]
    if not paths:
        cause = "is missing. Until they are revealed, only the author has the seed and choices."
        raise InputError.at(record.folder / KEPT, None, cause)
    choices = read_document(paths[0], Choices)
    opened = (choices.seed_commitment, choices.held_out_commitment)
    if opened != (commitments.seed, commitments.held_out):
        raise CheckFailedError(f"{paths[0]}: is not what the protocol's [commitments] commit to.")
    return choices


def can_read_choices(record: Record) -> bool:
    return is_revealed(record) or (record.folder / KEPT).is_file()


def is_revealed(record: Record) -> bool:
    return (record.folder / REVEALED).is_file()


def reveal_choices(record: Record, commitments: Commitments) -> Choices:
    return write_document(record.folder / REVEALED, read_choices(record, commitments))
