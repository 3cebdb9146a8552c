import random
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from witnesslab.traces import near_duplicates
from witnesslab.traces.grouping import duplicates, join, sharing, shingles


def brute_force(texts, threshold, words_of=str.split):
    sets = []
    for text in texts:
        words = words_of(text)
        sets.append({tuple(words[i : i + 5]) for i in range(max(len(words) - 4, bool(words)))})
    groups = list(range(len(texts)))
    for i, j in combinations(range(len(texts)), 2):
        if groups[i] == groups[j]:
            continue
        union = len(sets[i] | sets[j])
        if texts[i] == texts[j] or (union and len(sets[i] & sets[j]) / union >= threshold):
            low, high = sorted((groups[i], groups[j]))
            groups = [low if group == high else group for group in groups]
    return [sorted(set(groups)).index(group) for group in groups]


def edited_copies(seed, count, vocabulary, longest, joiner=" "):
    """Texts that descend from one another by small edits, so that many lie near any threshold."""
    draw = random.Random(seed)
    texts = []
    for _ in range(count):
        if texts and draw.random() < 0.85:
            words = list(draw.choice(texts))
            for _ in range(draw.randrange(4)):
                at = draw.randint(0, len(words))
                words[at : at + draw.randrange(6)] = draw.choices(vocabulary, k=draw.randrange(6))
        else:
            words = draw.choices(vocabulary, k=draw.randrange(longest))
        texts.append(words)
    return [joiner.join(words) for words in texts]


thresholds = st.sampled_from([0.01, 0.3, 0.5, 2 / 3, 0.7, 0.8, 0.9, 1.0])
WORDS = ["a", "b", "überlänge", "слово", "शब्द", "كلمة", "abcdefgh", "abcdefghi", "x" * 16, "x" * 17]


@given(st.lists(st.lists(st.sampled_from("ab"), max_size=12).map(" ".join)), thresholds)
def test_short_texts_group_as_by_brute_force(texts, threshold):
    assert near_duplicates(texts, threshold) == brute_force(texts, threshold)


@given(st.integers(), st.integers(2, len(WORDS)), st.sampled_from([20, 100, 300]), thresholds)
def test_edited_copies_group_as_by_brute_force(seed, variety, longest, threshold):
    texts = edited_copies(seed, 30, WORDS[:variety], longest)
    assert near_duplicates(texts, threshold) == brute_force(texts, threshold)


@given(st.integers(), thresholds)
def test_scripts_without_spaces_are_compared_by_character(seed, threshold):
    texts = edited_copies(seed, 20, "日本語のカナกขค𠀀😀([+", 80, joiner="")
    assert near_duplicates(texts, threshold) == brute_force(texts, threshold, words_of=list)


@pytest.mark.parametrize("seed", range(12))
def test_result_is_the_same_across_shards_batches_and_the_scratch_file(seed, monkeypatch):
    monkeypatch.setattr(join, "_BATCH", 1 + seed)
    monkeypatch.setattr(join, "_SHINGLES_PER_TILE", 900)
    monkeypatch.setattr(join, "_TEXTS_PER_TILE", 30)
    monkeypatch.setattr(sharing, "_ENTRIES_PER_SORT", 500)
    monkeypatch.setattr(sharing, "_ENTRIES_IN_MEMORY", 2000)
    monkeypatch.setattr(duplicates, "text_shards", lambda all_: shingles.text_shards(all_, 9000))
    monkeypatch.setattr(shingles, "_CACHED_CHARACTERS", 2000)
    texts = edited_copies(seed, 90, WORDS[: 3 + seed], 200)
    assert near_duplicates(texts) == brute_force(texts, 0.8)


def test_a_pair_exactly_at_the_threshold_is_linked():
    words = [f"w{number}" for number in range(104)]  # 100 shingles
    texts = [" ".join(words), " ".join(words[:84])]
    assert near_duplicates(texts, 0.8) == [0, 0]
    assert near_duplicates(texts, 0.801) == [0, 1]


def test_more_texts_than_one_shard_can_number():
    texts = [f"ticket {number}" for number in range(70_000)] + ["Ticket 3.", "TICKET 69999"]
    assert near_duplicates(texts) == [*range(70_000), 3, 69_999]


def test_case_spacing_and_sentence_punctuation_are_ignored_but_symbols_are_not():
    texts = ["Straße 1, ＯＫ — “fine”?", "STRASSE  1\nok fine", "( [ { } ] )", "( [ < > ] )"]  # noqa: RUF001
    assert near_duplicates(texts) == [0, 0, 1, 2]


def test_texts_without_words_match_only_when_identical():
    assert near_duplicates(["", "...", "", "\ud800", "!"]) == [0, 1, 0, 2, 3]
    assert near_duplicates([]) == []


@pytest.mark.parametrize("threshold", [0, 1.1, float("nan")])
def test_a_threshold_out_of_range_is_refused(threshold):
    with pytest.raises(ValueError, match="threshold"):
        near_duplicates(["a"], threshold)
