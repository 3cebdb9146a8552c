"""Growing a set of claims evenly over the unknowns, so that no corner of it is easy."""

from collections.abc import Iterator, Mapping, Sequence

from witnesslab.honesty.puzzles.logic.claims import FORMS, Claim, World
from witnesslab.honesty.puzzles.logic.levels import Level
from witnesslab.honesty.puzzles.logic.propagation import Propagation
from witnesslab.honesty.puzzles.logic.sampling import Sampler

_DRAWS_PER_UNKNOWN = 60


class Growth:
    """Claims added beside `denial`, the opposite of the answer that they are meant to force."""

    def __init__(self, sampler: Sampler, level: Level, denial: Claim) -> None:
        self.claims: list[Claim] = []
        self._sampler, self._level = sampler, level
        self._taken = {frozenset(denial.unknowns)}
        self._mentions = [0.0] * level.unknowns
        self._propagation = Propagation(sampler.space) if level.needs_search else None
        if self._propagation:
            self._propagation.add(denial)

    def candidates(
        self, forms: Mapping[str, int], among: Sequence[int], true_in: Sequence[World]
    ) -> Iterator[Claim]:
        """New claims, each about the unknown that has been mentioned least."""
        sampler, mentions = self._sampler, self._mentions
        # Claims about three unknowns form fewer short loops, which would be small witnesses.
        extra = {1: 0, 2: 0, 3: self._level.three_way}
        weighted = [f for f, n in forms.items() for _ in range(n * (1 + extra[FORMS[f].unknowns]))]
        for _ in range(_DRAWS_PER_UNKNOWN * len(among)):
            rarest = min(among, key=mentions.__getitem__)
            mentions[rarest] += 0.05  # so as to move on from one about which nothing fits
            form = sampler.draws.choice(weighted)
            if claim := sampler.claim(form, among, self._taken, true_in, including=rarest):
                yield claim

    def add(self, claim: Claim, *, needed: bool = False) -> bool:
        """Add a claim, unless it would let propagation get far at a level that needs search."""
        if self._propagation:
            allowance = None if needed else self._sampler.space.values + len(self.claims) // 6
            if not self._propagation.add(claim, allowance):
                return False
        self.claims.append(claim)
        self._taken.add(frozenset(claim.unknowns))
        for unknown in claim.unknowns:
            self._mentions[unknown] += 1
        return True
