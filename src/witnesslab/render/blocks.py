"""What a view is made of. A result is worded once, as blocks, and every output shows those.

Blocks hold plain text and never markup. A terminal shows the gist, so it leaves out folds, details
and notes unless it is verbose; a page and Markdown show everything that they can.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from witnesslab.render.transcript import Transcript

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from witnesslab.render.charts import IntervalRow, Intervals

Style = Literal["", "strong", "muted", "code", "quote", "good", "warn", "bad"]
# Which of an explorer's cases: the name of a set under "show", and a value under any facet.
Query = Mapping[str, str]


@dataclass(frozen=True)
class Span:
    """A word or number with something attached to it."""

    text: str
    style: Style = ""
    note: str = ""  # small print under it
    bar: float | None = None  # from 0 to 1, drawn before it on a page
    link: str = ""  # a file that a page links it to, as a path from the page's folder
    opens: Query | None = None  # the cases behind it, on a page that has an explorer
    interval: "IntervalRow | None" = None  # from 0 to 1, drawn after it on a page
    off_page: bool = False  # it says where the cases are, so a page that has them leaves it out


Text = str | Span | tuple[str | Span, ...]


class Slot(str):
    """In a layout that many cases share, the number of one of each case's own texts."""

    __slots__ = ()


@dataclass(frozen=True)
class Summary:
    """What a result opens with."""

    finding: Text
    uncertainty: Text
    next_step: Text

    @property
    def blocks(self) -> Sequence["Paragraph"]:
        then = self.next_step and (Span("Next: ", "strong"), *spans(self.next_step))
        return [Paragraph(text) for text in (self.finding, self.uncertainty, then) if text]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: Text
    notice: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]
    to_tick: bool = False
    most: int | None = None  # that a terminal shows
    left_out: int = 0  # further items, which only the JSON has


@dataclass(frozen=True)
class Command:
    text: str


@dataclass(frozen=True)
class Verbatim:
    text: str
    by_field: bool = False  # a page sets out a JSON object's fields, one under another


@dataclass(frozen=True)
class Grid:
    headers: Sequence[str]
    rows: Sequence[Sequence[Text]]
    text_columns: Sequence[int] = (0,)
    folded: str = ""  # short for a `Fold` of this title around the table
    detail_columns: Sequence[int] = ()
    most: int | None = None  # rows that a terminal shows
    marked: Sequence[int] = ()  # rows that a page highlights


@dataclass(frozen=True)
class Chart:
    """Drawn only for a page or an image, since matplotlib is slow to start."""

    draw: Callable[[], "Figure"]
    caption: str = ""
    name: str = "chart"  # of its image files
    intervals: "Intervals | None" = None  # which a page lays out itself, to fit any width
    on_page: bool = True


class Check(NamedTuple):
    group: str
    name: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""


@dataclass(frozen=True)
class Checks:
    """What a gate judged: the test cases in JUnit, and a table elsewhere."""

    checks: Sequence[Check]
    notes: Sequence[str] = ()  # what a CI summary, which has only the checks, must say beside them
    shown_as: Sequence["Block"] | None = None  # in place of the plain table

    @property
    def blocks(self) -> Sequence["Block"]:
        if self.shown_as is not None:
            return self.shown_as
        styles: dict[str, Style] = {"passed": "good", "failed": "bad", "skipped": "warn"}
        rows = [(c.group, c.name, Span(c.status, styles[c.status]), c.detail) for c in self.checks]
        return [Grid(("Group", "Check", "Result", "Detail"), rows, range(4))]


@dataclass(frozen=True)
class Explorer:
    """Cases to filter and read on a page, as `render.explorer` packs them. A view has one."""

    index: str
    chunks: Sequence[str]


@dataclass(frozen=True)
class Columns:
    """Titled parts, side by side where there is room."""

    columns: Sequence[tuple[Text, Sequence["Block"]]]

    @property
    def blocks(self) -> Sequence["Block"]:
        return [one for title, inner in self.columns for one in (Paragraph(title), *inner)]


@dataclass(frozen=True)
class Fold:
    title: Text
    blocks: Sequence["Block"]
    opened: bool = False


@dataclass(frozen=True)
class Detail:
    """Blocks that a page shows in place, and a terminal leaves out."""

    blocks: Sequence["Block"]


Block = (
    Summary
    | Heading
    | Paragraph
    | Bullets
    | Command
    | Verbatim
    | Grid
    | Chart
    | Columns
    | Checks
    | Explorer
    | Transcript
    | Fold
    | Detail
)
B = TypeVar("B", bound=Block)


@dataclass(frozen=True)
class View:
    title: str
    blocks: Sequence[Block] = ()
    private: bool = (
        False  # it may hold answer keys or trace text, so only its owner reads its files
    )

    def every(self, kind: type[B]) -> list[B]:
        """The blocks of one kind, however deep they lie."""
        return [block for block in _walk(self.blocks) if isinstance(block, kind)]


def sentences(title: str, *lines: Text) -> View:
    """The view of a result that takes only a few lines. Empty ones are left out."""
    return View(title, [Paragraph(line) for line in lines if line])


def listed(title: str, items: Sequence[Text], most: int | None = None) -> list[Block]:
    """A list under its heading, or nothing if it is empty."""
    return [Heading(title, 3), Bullets(items, most=most)] if items else []


def spans(text: Text) -> list[Span]:
    parts = text if isinstance(text, tuple) else (text,)
    return [part if isinstance(part, Span) else Span(part) for part in parts]


def step(words: str, command: str) -> Text:
    """A next step that ends in its command, with no full stop to be copied along."""
    return f"{words}: ", Span(command, "code")


def plain(text: Text) -> str:
    return "".join(span.text for span in spans(text))


def linked(text: str, *phrases: Text) -> tuple[str | Span, ...]:
    """Stored words, with each phrase that they hold, in turn, given the counts that open cases."""
    parts: list[str | Span] = []
    for phrase in phrases:
        before, found, after = text.partition(plain(phrase))
        if found and not (before[-1:].isdigit() or after[:1].isdigit()):
            parts, text = [*parts, before, *spans(phrase)], after
    return (*parts, text)


def count(number: float, query: Query | None, style: Style = "") -> Span:
    """A count that opens the cases behind it."""
    return Span(f"{round(number, 1):,}".removesuffix(".0"), style, opens=query if number else None)


def groups(number: int, query: Query | None) -> Span:
    """A count of clusters, such as families, that opens their cases."""
    return count(number, None if query is None else {**query, "count": "groups"})


def out_of(
    part: float, whole: float, name: str, where: Query | None = None
) -> tuple[Span, str, Span]:
    """A fraction whose parts open the set `name`, and the set that it is counted among."""
    own, every = ({"show": each, **(where or {})} for each in (name, among(name)))
    return count(part, own), "/", count(whole, every)


def among(name: str) -> str:
    return f"{name} (all that could count)"


def glossary(terms: Mapping[str, str], title: str = "What the words mean") -> Fold:
    return Fold(title, [Bullets([(Span(term, "strong"), f": {terms[term]}") for term in terms])])


def _walk(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Fold | Detail | Checks | Columns):
            yield from _walk(block.blocks)
