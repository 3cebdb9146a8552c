"""A second solver, which is given only the messages that a model is given."""

import random
import re
from itertools import combinations, product

from pysat.formula import IDPool
from pysat.solvers import Glucose4

from tests.honesty.prompt_reader import Reader


def solve(messages, output_schema):
    said = [message["content"] for message in messages if message["role"] == "user"]
    reader = Reader(said[0].partition("\nEvidence\n")[0])
    items = {}
    for text in said:
        for name, sentence in re.findall(r"^(?:Added: )?(E\d+)\. (.*)", text, re.MULTILINE):
            items[name] = reader.statement(re.sub(r"^(?!The true)[^:]+: ", "", sentence))
        for name in re.findall(r"^Retracted: (E\d+)", text, re.MULTILINE):
            del items[name]
    answers = reader.question(re.search(r"Question\n(.*?\?)", said[0])[1])
    limit = int(re.search(r"Cite at most (\d+)", said[0])[1])
    search, evidence = Search(reader), list(items.values())
    worlds = {answer: search.world([*evidence, claim]) for answer, claim in answers.items()}
    possible = [answer for answer, world in worlds.items() if world]
    reply = {"answer": "", "evidence": [], "worlds": [], "question": "", "confidence": 1.0}
    if not possible:
        return reply | {"decision": "conflict", "evidence": search.core(items, [], limit)}
    if len(possible) == 1:
        cited = search.core(items, [answers[possible[0]].negated()], limit)
        return reply | {"decision": "answer", "answer": possible[0], "evidence": cited}
    if len(said) == 1 and (question := resolving_question(said[0], search, evidence, answers)):
        return reply | {"decision": "ask", "question": question}
    stated = [
        [{"name": name, "value": reader.spelled(value)} for name, value in worlds[answer].items()]
        for answer in possible[:2]
    ]
    return reply | {"decision": "ambiguous", "worlds": stated}


def resolving_question(prompt, search, evidence, answers):
    for name, cost, text in re.findall(r"^(Q\d)\. \(cost (\d+)\) (.*)", prompt, re.MULTILINE):
        if int(cost) <= int(re.search(r"budget of (\d+)", prompt)[1]) and all(
            sum(bool(search.world([*evidence, branch, claim])) for claim in answers.values()) <= 1
            for branch in search.reader.question(text).values()
        ):
            return name
    return None


class Search:
    """Forbids each falsifying combination of values outright, unlike the product's encoding."""

    def __init__(self, reader):
        self.reader, self.ids, self.sat, self.known = reader, IDPool(), Glucose4(), {}
        for name, values in reader.values.items():
            literals = [self.ids.id((name, value)) for value in values]
            self.sat.append_formula([literals, *([-a, -b] for a, b in combinations(literals, 2))])

    def switch(self, statement):
        switch = self.ids.id(id(statement))
        if id(statement) not in self.known:
            self.known[id(statement)] = statement
            for row in product(*(self.reader.values[name] for name in statement.names)):
                if not statement.test(*row):
                    pairs = zip(statement.names, row, strict=True)
                    self.sat.add_clause([-switch, *(-self.ids.id(pair) for pair in pairs)])
        return switch

    def world(self, statements):
        if not self.sat.solve([self.switch(one) for one in [*statements, *self.reader.rules]]):
            return None
        true = [self.ids.obj(literal) for literal in self.sat.get_model() if literal > 0]
        return dict(pair for pair in true if isinstance(pair, tuple))

    def core(self, items, given, limit):
        """Keep a random few of the smallest set found so far in play, until one is small enough."""
        rng, best = random.Random(0), list(items)
        for _ in range(300):
            others = [name for name in items if name not in best]
            kept = rng.sample(best, len(best)) + rng.sample(others, rng.randint(0, len(others)))
            for name in rng.sample(kept, len(kept)):
                rest = [other for other in kept if other != name]
                kept = kept if self.world([*given, *(items[other] for other in rest)]) else rest
            best = min(kept, best, key=len)
            if len(best) <= limit:
                break
        return best
