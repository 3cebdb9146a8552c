"""A folder of documents, cut into passages and indexed by their terms."""

import os
import textwrap
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from math import log
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from witnesslab.honesty.modules.documents.formats import READERS, Block, read_blocks
from witnesslab.honesty.modules.documents.words import sentences, terms
from witnesslab.honesty.packet.manifest import MANIFEST, UNFINISHED
from witnesslab.records.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SHORTEST, LONGEST = 400, 2_000  # characters of a passage, where its section allows
MAX_FILE_BYTES = 200 << 20


class Passage(NamedTuple):
    title: str  # the document's, and the headings above it
    text: str

    @property
    def whole(self) -> str:
        return f"{self.title}\n{self.text}"


class Library:
    def __init__(self, folder: Path, questions: Path) -> None:
        self.passages: list[Passage] = []
        self.documents = 0
        self.skipped = Counter[str]()
        self._named: dict[str, list[range]] = defaultdict(list)
        self._holders: dict[str, array[int]] = defaultdict(partial(array, "i"))
        for path in self._files(folder, questions.resolve()):
            self._add(path.relative_to(folder), list(_passages(path.stem, read_blocks(path))))
        if not self.passages:
            kinds = ", ".join(READERS)
            raise InputError.at(folder, None, f"holds no text in files that end in {kinds}.")

    def named(self, name: str) -> list[int]:
        """The passages of the documents with this path, file name or title."""
        return [number for numbers in self._documents(name) for number in numbers]

    def has(self, name: str) -> bool:
        return bool(self._documents(name))

    def _documents(self, name: str) -> list[range]:
        """A longer path or an address counts by its end."""
        parts = _folded(name).split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((self._named[one] for one in endings if one in self._named), [])

    def weights(self, wanted: Iterable[str]) -> dict[str, float]:
        """Each term's share of the whole. Rare ones weigh more, and unknown ones little."""
        counts = {term: len(self._holders.get(term, ())) for term in sorted(wanted)}
        rarity = {t: log(1 + len(self.passages) / n) if n else 0.5 for t, n in counts.items()}
        total = sum(rarity.values())
        return {term: weight / total for term, weight in rarity.items()}

    def shares(self, weights: dict[str, float]) -> "NDArray[np.float64]":
        """For each passage, the sum of the weights of the terms that it has."""
        import numpy as np

        shares = np.zeros(len(self.passages))
        for term, weight in weights.items():
            if term in self._holders:
                shares[np.frombuffer(self._holders[term], np.intc)] += weight
        return shares

    def _files(self, folder: Path, questions: Path) -> Iterator[Path]:
        if not folder.is_dir():
            raise InputError.at(folder, None, "is not a folder. --documents takes one.")
        inside = folder.resolve()
        for parent, folders, names in os.walk(folder):
            if MANIFEST in names or UNFINISHED in names:  # a run's report would give its keys away
                folders.clear()
                continue
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (Path(parent, n) for n in sorted(names) if not n.startswith((".", "~$"))):
                if (real := path.resolve()) == questions:
                    continue
                if path.suffix.lower() not in READERS or not real.is_file():
                    self.skipped["of another type"] += 1
                elif not real.is_relative_to(inside):
                    self.skipped["linked from outside the folder"] += 1
                elif real.stat().st_size > MAX_FILE_BYTES:
                    raise InputError.at(
                        path, None, f"is over {MAX_FILE_BYTES >> 20} MiB. Split it."
                    )
                else:
                    yield path

    def _add(self, path: Path, passages: list[Passage]) -> None:
        numbers = range(len(self.passages), len(self.passages) + len(passages))
        names = {path.as_posix(), path.with_suffix("").as_posix(), path.name, path.stem}
        names |= {passage.title.partition(" > ")[0] for passage in passages[:1]}
        for name in {_folded(name) for name in names}:
            self._named[name].append(numbers)
        self.documents += bool(passages)
        self.skipped.update(["without text"] * (not passages))
        self.passages += passages
        for number, passage in zip(numbers, passages, strict=True):
            for term in terms(passage.whole):
                self._holders[term].append(number)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").strip("/ ")


def _passages(stem: str, blocks: list[Block]) -> Iterator[Passage]:
    """Short paragraphs are joined, and so are a list or table and the words that lead into it."""
    headings = {1: " ".join(os.fsencode(stem).decode(errors="replace").replace("_", " ").split())}
    lines: list[str] = []
    for block in [*blocks, Block("", 1)]:
        text = unicodedata.normalize("NFC", block.text)
        for piece in [text] if block.level or len(text) <= LONGEST else _pieces(text):
            size = sum(map(len, lines))
            goes_on = piece.startswith("- ") or " | " in piece or "".join(lines[-1:])[-1:] == ":"
            is_full = size + len(piece) > LONGEST or (size >= SHORTEST and not goes_on)
            if lines and (block.level or is_full):
                yield Passage(" > ".join(dict.fromkeys(headings.values())), "\n".join(lines))
                lines = []
            if block.level:
                headings = {n: one for n, one in headings.items() if n < block.level}
                headings[block.level] = piece
            else:
                lines.append(piece)


def _pieces(paragraph: str) -> list[str]:
    pieces = [""]
    for sentence in sentences(paragraph):
        if len(pieces[-1]) > LONGEST / 2:
            pieces.append("")
        pieces[-1] += sentence
    return [part for piece in pieces for part in textwrap.wrap(piece, LONGEST)]
