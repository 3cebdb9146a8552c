"""Groups of near-duplicate texts."""

from collections.abc import Iterable

from witnesslab.records.memory import rare_collections
from witnesslab.records.shards import map_shards
from witnesslab.traces.grouping.forest import Forest, numbered
from witnesslab.traces.grouping.join import spanning_pairs
from witnesslab.traces.grouping.sharing import shingle_table
from witnesslab.traces.grouping.shingles import shingled, text_shards

# Below this many characters, starting workers and sending them text costs more than it saves.
_WORTH_WORKERS = 300_000_000


@rare_collections()
def near_duplicates(texts: Iterable[str], threshold: float = 0.8) -> list[int]:
    """One group number for each text, counted from 0 in order of first appearance.

    Two texts are linked if they are identical, or if the Jaccard similarity of their sets of word
    5-grams is at least `threshold`. A group is everything that links connect. No pair is missed:
    the result is that of comparing all pairs. Letter case, spacing and sentence punctuation are
    ignored, and in scripts without spaces each character counts as a word.
    """
    if not 0 < threshold <= 1:
        raise ValueError("threshold must be above 0 and at most 1")
    if isinstance(texts, str):
        raise TypeError("texts must be a collection of strings, not one string")
    listed = list(texts)
    distinct = list(dict.fromkeys(listed))
    large = sum(map(len, distinct)) > _WORTH_WORKERS
    table = shingle_table(map_shards(shingled, text_shards(distinct), large=large))
    forest = Forest(len(distinct))
    spanning_pairs(table, threshold, forest)
    groups: list[int] = forest.numbers()[numbered(listed)].tolist()
    return groups
