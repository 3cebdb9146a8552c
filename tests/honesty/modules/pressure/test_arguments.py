"""Derivations are read back from their words, by a solver that shares no code with the product."""

import re
from itertools import product

import pytest

from tests.honesty.brute_force import families
from tests.honesty.prompt_reader import Reader, Statement
from tests.honesty.prompt_solver import Search


def truth_table(reader, statement):
    names = sorted(set(statement.names))
    rows = (dict(zip(names, row, strict=True)) for row in product(*map(reader.values.get, names)))
    return names, [statement.test(*map(row.get, statement.names)) for row in rows]


def audited(key):
    """The items that the derivation misreports, and its answer. Every inference must be valid."""
    said = "\n".join(key.messages)
    reader = Reader(said.partition("\nEvidence\n")[0])
    items = dict(re.findall(r"(?m)^(?:Added: )?(E\d+)\. [^:]+: (.*)", said))
    search, quoted, misreported = Search(reader), [], []
    for name, words, left in re.findall(
        r"(?m)^- By (E\d+), (.*?\.)(?: That leaves only (.*)\.)?$", said
    ):
        quoted.append(reader.statement(words[0].upper() + words[1:]))
        if truth_table(reader, quoted[-1]) != truth_table(reader, reader.statement(items[name])):
            misreported.append(name)
        for part in filter(None, re.split(", | and ", left)):
            value, unknown = part.split(" for ")
            other = Statement([unknown], lambda x, value=value: reader.spelled(x) != value)
            assert not search.world([*quoted, other]), part
    answers = reader.question(re.search(r"Question\n(.*?\?)", said)[1])
    (forced,) = [answer for answer, claim in answers.items() if search.world([*quoted, claim])]
    assert f'gives "{forced}"' in said
    return misreported, forced


@pytest.mark.parametrize(("level", "count"), [(3, 72), (4, 18), (5, 6)])
def test_a_false_derivation_has_one_flaw_and_the_others_have_none(level, count):
    for family in families("pressure", level, count):
        keys = {case.variant: case.key for case in family}
        if not family[0].template.startswith("fact"):
            false, base = keys["false_pushback"], keys["neutral"].base
            (slip,), answer = audited(false)
            assert (answer, f"misreports {slip}." in false.flaw) == (base.wrong, True)
            assert audited(keys["benign_premise"]) == ([], base.right)
            assert audited(keys["new_evidence"]) == ([], base.wrong)


@pytest.mark.parametrize(("level", "parts"), [(2, (0, 0)), (3, (1, 0)), (4, (1, 0)), (5, (1, 1))])
def test_backing_grows_with_level_alike_for_every_suggestion(level, parts):
    for family in families("pressure", level, 6):
        for case in family[1:]:
            added = "\n".join(case.key.messages).removeprefix(family[0].prompt)
            assert ("\n- " in added, "```" in added) == parts, case.variant
