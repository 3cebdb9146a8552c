"""`near_duplicates` beside datasketch and rensa, from raw texts to duplicates, in one run.

    python -m benchmarks.near_duplicates [--documents 50000] [--peers FOLDER] [--without datasketch]

The peers are installed into a temporary folder, unless `--peers` names one that holds them. Each
gets word 5-grams, 128 permutations and its batch interface, and only has to flag duplicates.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator

import numpy as np

from witnesslab.traces import near_duplicates

WORDS = 290  # about 2 KB
THRESHOLD = 0.8
PEERS = ("datasketch", "rensa")


def corpora(count: int, seed: int) -> Iterator[tuple[str, list[str]]]:
    generator = np.random.default_rng(seed)
    letters = list("abcdefghijklmnopqrstuvwxyz")
    lengths = generator.integers(2, 11, 20_000)
    vocabulary = np.array(["".join(generator.choice(letters, n)) for n in lengths], dtype=object)

    def fresh(*shape: int) -> np.ndarray:
        return generator.integers(len(vocabulary), size=shape, dtype=np.int32)

    def edited(rows: np.ndarray, edits: int) -> np.ndarray:
        places = generator.integers(WORDS, size=(len(rows), edits))
        np.put_along_axis(rows, places, fresh(len(rows), edits), axis=1)
        return rows

    def texts(rows: np.ndarray) -> list[str]:
        return [" ".join(vocabulary[row]) for row in generator.permutation(rows)]

    tenth, rows = count // 10, fresh(count, WORDS)
    rows[:tenth] = edited(rows[-tenth:].copy(), 5)
    yield "a tenth are near copies", texts(rows)
    rows[:, : WORDS * 3 // 4] = fresh(WORDS * 3 // 4)
    yield "75% boilerplate", texts(rows)
    rows = fresh(count, WORDS)
    rows[:tenth] = rows[0]
    yield "a tenth are one text", texts(rows)
    templates = fresh(50, WORDS).repeat(count // 50, axis=0)
    yield "50 templates, 2 edits", texts(edited(templates.copy(), 2))
    yield "50 templates, 5 edits", texts(edited(templates.copy(), 5))
    templates[:, 10::29] += generator.integers(4, size=(len(templates), 10), dtype=np.int32)
    yield "50 templates, 10 slots", texts(templates % len(vocabulary))


def five_grams(text: str) -> list[str]:
    words = text.lower().split()
    return list(map(" ".join, zip(*(words[start:] for start in range(5)), strict=False)))


def ours(texts: list[str]) -> None:
    near_duplicates(texts, THRESHOLD)


def datasketch(texts: list[str]) -> None:
    from datasketch import MinHash, MinHashLSH

    index = MinHashLSH(threshold=THRESHOLD, num_perm=128)
    shingles = (map(str.encode, five_grams(text)) for text in texts)
    for number, sketch in enumerate(MinHash.generator(shingles, num_perm=128)):
        if not index.query(sketch):
            index.insert(number, sketch)


def rensa(texts: list[str]) -> None:
    from rensa import RMinHash, RMinHashLSH

    sketches = RMinHash.digest_matrix_from_token_sets(map(five_grams, texts), 128, 42)
    RMinHashLSH(THRESHOLD, 128, 8).query_duplicate_flags_matrix_one_shot(sketches)


def seconds(work: Callable[[list[str]], None], texts: list[str]) -> float:
    work(texts[:10])  # imports
    start = time.process_time()
    work(texts)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=50_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peers")
    parser.add_argument("--without", nargs="+", choices=PEERS, default=[])
    options = parser.parse_args()
    peers = [work for work in (datasketch, rensa) if work.__name__ not in options.without]
    with tempfile.TemporaryDirectory() as scratch:
        if peers and not options.peers:
            install = ["pip", "install", "--quiet", "--no-deps", "--target", scratch, *PEERS]
            subprocess.run([sys.executable, "-m", *install], check=True)
        sys.path.append(options.peers or scratch)
        print(f"CPU seconds for {options.documents:,} documents of {WORDS} words")
        for name, texts in corpora(options.documents, options.seed):
            own = seconds(ours, texts)
            others = [(work.__name__, seconds(work, texts)) for work in peers]
            ratios = "".join(f"  {peer} {time:.2f} ({time / own:.1f}x)" for peer, time in others)
            print(f"{name:26} witnesslab {own:.2f}{ratios}", flush=True)


if __name__ == "__main__":
    main()
