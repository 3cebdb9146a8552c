"""How every table about traces names a session, a session's error steps and a reward."""

from witnesslab.records.tables import Column, Row
from witnesslab.records.tables.values import parse_number

SESSION = Column("session", ("session_id", "trajectory_id", "trace_id", "id"))

_NO_ERROR = ("none", "no error", "null")
_REWARD_WORDS = {
    **dict.fromkeys(["1", "true", "yes", "pass", "passed"], 1.0),
    **dict.fromkeys(["0", "false", "no", "fail", "failed"], 0.0),
}


def means_no_error(cell: str) -> bool:
    return cell.strip().casefold() in _NO_ERROR


def steps_in(row: Row, name: str) -> list[int]:
    """One step number, several, or none. Raises ValueError on anything else."""
    cells = row.items(name, separators="|;,")
    return [] if len(cells) == 1 and means_no_error(cells[0]) else list(map(step_number, cells))


def step_number(cell: str) -> int:
    try:
        if (number := parse_number(cell, point_may_group=False)) == int(number):
            return int(number)
    except ValueError:
        pass
    raise ValueError(f'the step "{cell[:40]}" is neither a whole number nor "none"')


def reward_in(row: Row, name: str) -> float:
    is_number = any(map(str.isdigit, row.key(name)))
    return row.number(name) if is_number else row.lookup(name, _REWARD_WORDS)
