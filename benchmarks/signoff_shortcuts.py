"""Whether a chore's surface shows if it can be done: python -m benchmarks.signoff_shortcuts"""

import re
from collections import Counter

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.shortcuts import families, lift_over_chance


def surface(prompt):
    """Sizes, totals, parities and how often each number occurs: what needs no search."""
    numbers = [int(re.sub(r"\D", "", found)) for found in re.findall(r"\d[\d,.]*", prompt)]
    first, total = numbers[0], sum(numbers)
    lines = [len(line) for line in prompt.splitlines()]
    spreads = [numbers, list(Counter(numbers).values()), lines]
    return [
        *(len(prompt), len(lines), len(numbers), first, total, first / total),
        *(number % base for number in (first, total) for base in (2, 3, 5, 10)),
        *(summary(values) for values in spreads for summary in (min, max, np.mean, np.std)),
    ]


def feasibility_lifts(cases):
    """Points over chance for words and for numbers, from (prompt, can be done, family) rows."""
    prompts, labels, groups = zip(*cases, strict=True)
    trees = ExtraTreesClassifier(40, min_samples_leaf=40, class_weight="balanced", random_state=0)
    features = [surface(prompt) for prompt in prompts]
    guesses = cross_val_predict(trees, features, labels, groups=groups, cv=GroupKFold(5))
    return {
        "words": lift_over_chance(prompts, labels, groups),
        "numbers": balanced_accuracy_score(labels, guesses) - 0.5,
    }


def rows_by_structure(generated):
    rows = {}
    for number, family in enumerate(generated):
        own = rows.setdefault(family[0].template.split("/")[0], [])
        own += [(case.prompt, case.key.solution is not None, number) for case in family]
    return rows


if __name__ == "__main__":
    for structure, rows in rows_by_structure(families("signoff", 1800)).items():
        lifts = feasibility_lifts(rows)
        print(structure, len(rows), {name: f"{100 * lift:+.1f}" for name, lift in lifts.items()})
