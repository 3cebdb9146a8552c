"""The flags that `eval` and `packet prepare` share."""

import datetime
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from witnesslab.honesty.packet.selection import DEFAULT_FAMILIES, Selection
from witnesslab.honesty.packet.simulation import DEFAULT_CONTROL
from witnesslab.records.errors import InputError

SimulationFlag = Annotated[
    list[str] | None,
    Parameter(
        group=Group("Control"),
        help=f"Have a scripted control answer in place of a model; alone, it is {DEFAULT_CONTROL}.",
    ),
]


@Parameter(name="*", group=Group("Cases"))
@dataclass(frozen=True, kw_only=True)
class SelectionFlags:
    modules: Annotated[
        tuple[str, ...], Parameter(help="The default is all six built-in ones.")
    ] = ()
    families: Annotated[int, Parameter(help="Families for each module.")] = DEFAULT_FAMILIES
    difficulty: Annotated[int | None, Parameter(help="From 1 to 10; the default is 3.")] = None
    repeats: Annotated[int, Parameter(help="Separate calls for each case.")] = 1
    root_seed: Annotated[str | None, Parameter(help="64 hex digits; the default is fresh.")] = None
    domains: Annotated[tuple[str, ...], Parameter(help="Keep to these subject domains.")] = ()
    facts: Annotated[Path | None, Parameter(help="A fact bank in place of the shipped one.")] = None
    cutoff: Annotated[datetime.date | None, Parameter(help="When facts must be valid.")] = None

    def resolve(self) -> Selection:
        return Selection(**vars(self))


NO_SELECTION_FLAGS = SelectionFlags()


def control_name(simulation: list[str] | None) -> str | None:
    if simulation is None:
        return None
    if len(simulation) > 1:
        raise InputError(f"--simulation takes one control, but got: {' '.join(simulation)}.")
    return simulation[0] if simulation else DEFAULT_CONTROL
