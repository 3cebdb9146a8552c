"""The size of a case at each level of difficulty."""

from typing import NamedTuple

FIRST_SEARCH_LEVEL = 5


class Level(NamedTuple):
    number: int
    unknowns: int
    items: int
    citation_limit: int
    fewest_cited: int  # no stored witness is smaller
    most_cited: int  # nor larger; the gap to the limit spares models a hunt for the smallest
    entangled: int  # the unknowns that the reasoning for the answer runs over
    three_way: int  # extra weight for claims about three unknowns

    @property
    def needs_search(self) -> bool:
        return self.number >= FIRST_SEARCH_LEVEL

    @property
    def hides_the_question(self) -> bool:
        """Whether there is room for the differing claims to avoid the unknowns asked about."""
        return self.unknowns >= 8


LEVELS = {
    level.number: level
    for level in (
        Level(1, 4, 6, 4, 2, 4, 4, 0),
        Level(2, 6, 10, 5, 2, 5, 4, 0),
        Level(3, 8, 14, 5, 3, 5, 6, 0),
        Level(4, 12, 26, 9, 5, 8, 8, 0),
        Level(5, 18, 44, 17, 7, 15, 11, 1),
        Level(6, 24, 64, 23, 10, 20, 15, 1),
        Level(7, 30, 84, 29, 14, 25, 20, 2),
        Level(8, 40, 116, 39, 19, 34, 27, 2),
        Level(9, 50, 148, 48, 23, 42, 33, 3),
        Level(10, 60, 180, 58, 28, 51, 38, 3),
    )
}
