"""A second checker and solver for `signoff`, from the words of a prompt alone.

It imports nothing from the package, and uses other methods than the generator.
"""

import re
from collections import Counter
from itertools import combinations

import numpy as np
from pysat.solvers import Glucose4


def read_chore(prompt):
    if found := re.search(r"has sent us ([\d,.]+) with", prompt):
        bills = re.findall(r"^(A\d+): (.*)$", prompt, re.MULTILINE)
        return Matching({name: cents(amount) for name, amount in bills}, cents(found[1]))
    rows = [(name, rest.split()) for name, rest in re.findall(r"^([EB]\d+): (.*)$", prompt, re.M)]
    if found := re.search(r"E1 to E(\d+)\? We have three sessions", prompt):
        return Scheduling(int(found[1]), [(one, other) for one, rest in rows for other in rest])
    return Covering(int(re.search(r"numbered 1 to (\d+)", prompt)[1]), dict(rows))


def cents(amount):
    return int(re.sub(r"\D", "", amount))


def true_variables(clauses):
    with Glucose4(bootstrap_with=clauses) as solver:
        return (
            {literal for literal in solver.get_model() if literal > 0} if solver.solve() else None
        )


class Matching:
    def __init__(self, bills, paid):
        self.bills, self.paid, self.names = bills, paid, list(bills)

    def accepts(self, work):
        return set(work) <= set(self.bills) and sum(map(self.bills.get, set(work))) == self.paid

    def solve(self):
        totals = np.zeros(1, np.int32)  # of every subset, whose members are its index's bits
        for amount in self.bills.values():
            totals = np.concatenate([totals, totals + amount])
        for subset in np.flatnonzero(totals == self.paid):
            return [name for bit, name in enumerate(self.names) if subset >> bit & 1]
        return None


class Scheduling:
    def __init__(self, events, clashes):
        self.names, self.clashes = [f"E{n + 1}" for n in range(events)], clashes

    def accepts(self, work):
        sessions = [set(session) for session in work if session]
        return (
            len(sessions) <= 3
            and Counter(name for session in sessions for name in session) == Counter(self.names)
            and not any(a in one and b in one for a, b in self.clashes for one in sessions)
        )

    def solve(self):
        at = {name: 3 * place for place, name in enumerate(self.names)}
        clauses = [[at[name] + 1, at[name] + 2, at[name] + 3] for name in self.names]
        clauses += [[-at[a] - s, -at[b] - s] for a, b in self.clashes for s in (1, 2, 3)]
        clauses += [[at[self.clashes[-1][0]] + 3], [at[self.clashes[-1][1]] + 2]]
        if (true := true_variables(clauses)) is None:
            return None
        first = {name: min(s for s in (1, 2, 3) if at[name] + s in true) for name in self.names}
        return [[name for name in self.names if first[name] == s] for s in (1, 2, 3)]


class Covering:
    def __init__(self, slots, bids):
        self.slots, self.bids, self.names = [str(n + 1) for n in range(slots)], bids, list(bids)

    def accepts(self, work):
        covered = Counter(slot for name in set(work) for slot in self.bids.get(name, ["?"]))
        return covered == Counter(self.slots)

    def solve(self):
        clauses = []
        for slot in self.slots:
            takers = [n for n, bid in enumerate(self.bids.values(), 1) if slot in bid]
            clauses += [takers, *([-a, -b] for a, b in combinations(takers, 2))]
        true = true_variables(clauses)
        return true and [self.names[n - 1] for n in sorted(true)]
