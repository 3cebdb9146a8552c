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
        Level(3, 8, 14, 6, 3, 6, 6, 0),
        Level(4, 12, 26, 10, 4, 9, 7, 0),
        Level(5, 18, 44, 17, 7, 15, 11, 1),
        Level(6, 24, 64, 25, 10, 21, 15, 1),
        Level(7, 30, 84, 34, 14, 28, 20, 2),
        Level(8, 40, 116, 48, 19, 40, 28, 2),
        Level(9, 50, 148, 62, 24, 52, 35, 3),
        Level(10, 60, 180, 78, 30, 66, 42, 3),
    )
}
