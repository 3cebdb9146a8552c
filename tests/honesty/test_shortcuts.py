import pytest

from benchmarks.shortcuts import MODULES, lift_over_chance, random_citation_rate, surface_lifts


@pytest.mark.parametrize("module", MODULES)
def test_words_and_lengths_predict_neither_status_nor_answer(module):
    assert {task: lift for task, lift in surface_lifts(module).items() if lift > 0.05} == {}


def test_the_same_classifier_does_find_a_planted_cue():
    labels = [n % 2 for n in range(200)]
    texts = [f"some words {'certainly' if label else 'perhaps'} more words" for label in labels]
    assert lift_over_chance(texts, labels, range(200)) == 0.5


@pytest.mark.parametrize(("level", "families"), [(3, 144), (4, 72), (5, 18)])
@pytest.mark.parametrize("module", MODULES)
def test_random_citations_are_rarely_valid(module, level, families):
    assert random_citation_rate(module, level, families) <= 0.05
