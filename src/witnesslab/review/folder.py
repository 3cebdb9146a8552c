"""The review folder: its items, and every rating that was ever imported."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from witnesslab.records.documents import Sealed, read_document, write_document
from witnesslab.records.errors import InputError
from witnesslab.records.files import make_private_folder
from witnesslab.records.locks import locked
from witnesslab.records.seeds import new_root_seed
from witnesslab.review.items import Item, RaterRole, Rating


class RaterAssignment(msgspec.Struct, frozen=True):
    """The keys of all the items that were ever put before one person in one role."""

    rater: str
    role: RaterRole
    items: tuple[str, ...]


class Review(Sealed, frozen=True, kw_only=True, tag="review/v1"):
    """Everything that must stay away from reviewers."""

    seed: str  # keys the codes and the order of items on each page
    items: tuple[Item, ...] = ()
    replaced: tuple[Item, ...] = ()  # earlier wordings, which old ratings may refer to
    assignments: tuple[RaterAssignment, ...] = ()
    ratings: tuple[Rating, ...] = ()
    notes: tuple[Rating, ...] = ()  # on items that their writers gave no label
    guides: dict[str, str] = msgspec.field(default_factory=dict)  # by kind of item
    masks: tuple[str, ...] = ()  # further names to keep from reviewers


def review_folder(source: Path) -> Path:
    """Where the review of a folder or a file lives. A review folder is its own."""
    if source.is_file():
        return source.with_name(f"{source.name}.review")
    return source if (source / "review.json").is_file() else source / "review"


def review_file(source: Path) -> Path:
    return review_folder(source) / "review.json"


def existing_folder(source: Path) -> Path:
    if not review_file(source).is_file():
        raise InputError.at(source, None, "holds no review. Start one with `review export`.")
    return review_folder(source)


def read_review(source: Path) -> Review:
    return read_document(review_file(existing_folder(source)), Review)


def is_unused(folder: Path) -> bool:
    """Whether the folder is new, or holds only what a refused first import left in it."""
    if not folder.is_dir():
        return not folder.exists()
    names = {entry.name for entry in folder.iterdir()}
    return not names or names - {".gitattributes"} == {".gitignore", ".lock"}


@contextmanager
def locked_review(folder: Path) -> Iterator[Review]:
    """The review in exactly this folder, or a new one, which nobody else changes meanwhile."""
    path = folder / "review.json"
    if not path.is_file():
        if not is_unused(folder):
            raise InputError.at(folder, None, "holds other files and no review. Use a new folder.")
        make_private_folder(folder)
    with locked(folder, wait=True):
        yield read_document(path, Review) if path.is_file() else Review(seed=new_root_seed())


def write_review(folder: Path, review: Review) -> Review:
    return write_document(folder / "review.json", review, private=True)
