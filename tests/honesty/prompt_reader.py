"""Reads an evidence prompt as English. It imports nothing from witnesslab."""

import operator
import re
from dataclasses import dataclass

NAME = r"[A-Z][a-z]+ [A-Z]\d"
COMPARE = {"at least": operator.ge, "at most": operator.le}


@dataclass
class Statement:
    names: list
    test: object  # takes one value for each name

    def negated(self):
        return Statement(self.names, lambda *values: not self.test(*values))


class Reader:
    """The background of one prompt, and the meaning of sentences under it."""

    def __init__(self, background):
        self.rules = []
        if ranges := re.findall(rf"- ({NAME}): (\d+) to (\d+)", background):
            self.values = {name: list(range(int(low), int(high) + 1)) for name, low, high in ranges}
            self.labels = None
            return
        self.lower, self.higher, listed = re.search(
            r"From (\w+) to (\w+), the possible values are (.*?)\. ", background
        ).groups()
        self.labels = re.split(r", | and ", listed)
        self.values = {name: list(range(len(self.labels))) for name in re.findall(NAME, background)}
        if "No two" in background:
            for line in re.findall(r"^- .*", background, re.MULTILINE):
                names = re.findall(NAME, line)
                self.rules += [
                    Statement([a, b], operator.ne) for a in names for b in names if a < b
                ]

    def spelled(self, value):
        return self.labels[value] if self.labels else str(value)

    def question(self, text):
        """A question's possible answers, each with the statement that it makes."""
        if re.match(r"How many|What is|Which", text):
            name = re.search(NAME, text)[0]
            return {
                self.spelled(v): Statement([name], lambda x, v=v: x == v) for v in self.values[name]
            }
        yes = self.statement(text)
        return {"yes": yes, "no": yes.negated()}

    def statement(self, text):
        if asked := re.match(r'The true reply to "(.*)" is: (.*)\.', text):
            return self.question(asked[1])[asked[2]]
        names, shape = re.findall(NAME, text), re.sub(NAME, "@", text).lower()
        if self.labels is None:
            return Statement(names, about_quantities(shape, len(names)))
        word = "|".join(label.lower() for label in self.labels)
        order = [label.lower() for label in self.labels]
        values = [order.index(found) for found in re.findall(rf"\b(?:{word})\b", shape)]
        shape = shape.replace(self.lower, "lower").replace(self.higher, "higher")
        return Statement(names, about_values(shape, values) if values else about_relations(shape))


def about_quantities(shape, count):
    numbers = [int(number) for number in re.findall(r"-?\d+", shape)]
    hows = [COMPARE[how] for how in re.findall(r"at least|at most", shape)]
    if len(numbers) > 1:
        tests = list(zip(hows or [operator.ge] * count, numbers, strict=True))
        joined = connective(shape)
        return lambda *xs: joined(*(how(x, k) for x, (how, k) in zip(xs, tests, strict=True)))
    how = operator.ne if " not " in shape else hows[0] if hows else operator.eq
    if shape.startswith("subtracting"):
        signs = (-1, 1)
    elif re.search(r"less those|minus|more|exceed", shape):
        signs = (1,) * (count - 1) + (-1,)
    else:
        signs = (1,) * count
    return lambda *xs: how(sum(map(operator.mul, signs, xs)), numbers[0])


def connective(shape):
    if re.search("if and only if|both or neither", shape):
        return operator.eq
    if re.search("exactly one|but not both", shape):
        return lambda *truths: sum(truths) == 1
    if re.search("at least one of|or both", shape):
        return operator.or_
    if shape.startswith("if "):
        return lambda first, second: second or not first
    assert " if " in shape, shape
    return lambda first, second: first or not second


def about_values(shape, values):
    if shape.count("@") == 1:
        return lambda x: (x in values) != (" not " in shape)
    wanted, joined = values * 3 if len(values) == 1 else values, connective(shape)
    return lambda *xs: joined(*map(operator.eq, xs, wanted))


RELATIONS = [
    (r"one is lower than @ and the other is higher", lambda a, b, x, _: min(a, b) < x < max(a, b)),
    (r"strictly between", lambda x, a, b: min(a, b) < x < max(a, b)),
    (r"with @, or with both", lambda x, a, b: x in (a, b)),
    (r"at least one of @ and @ has the same", lambda a, b, x: x in (a, b)),
    (r"two have the same|exactly two different", lambda *xs: len(set(xs)) == 2),
    (r"three different|no two of", lambda *xs: len(set(xs)) == 3),
    (r"neither the same|at least one \w+ lies between", lambda a, b: abs(a - b) > 1),
    (r"exactly one \w+ lies between|exactly two \w+ lower or higher", lambda a, b: abs(a - b) == 2),
    (r"neighbouring|exactly one \w+ lower or higher", lambda a, b: abs(a - b) == 1),
    (r"exactly one \w+ lower", lambda a, b: b - a == 1),
    (r"exactly one \w+ higher", lambda a, b: a - b == 1),
    (r"lower than|strictly before", operator.lt),
    (r"higher than", operator.gt),
    (r"different| not ", operator.ne),
    (r"the same|shares? its|is also the", operator.eq),
]


def about_relations(shape):
    return next(test for pattern, test in RELATIONS if re.search(pattern, shape))
