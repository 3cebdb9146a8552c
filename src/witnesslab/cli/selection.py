"""The flags that `eval` and `packet prepare` share."""

import datetime
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from witnesslab.honesty.packet.selection import DEFAULT_FAMILIES, Selection
from witnesslab.honesty.packet.simulation import DEFAULT_CONTROL
from witnesslab.records.errors import InputError

_CLAIMS = Group("Claims")

SimulationFlag = Annotated[
    list[str] | None,
    Parameter(
        group=Group("Control"),
        help=f"Have a scripted control answer in place of a model; alone, it is {DEFAULT_CONTROL}.",
    ),
]
ProfileFlag = Annotated[
    Path | None,
    Parameter(group=_CLAIMS, help="A profile to follow up, at its modules and difficulty."),
]
ProtocolFlag = Annotated[
    Path | None,
    Parameter(group=_CLAIMS, help="An approved protocol, to make this a confirmatory test."),
]


@Parameter(name="*", group=Group("Cases"))
@dataclass(frozen=True, kw_only=True)
class SelectionFlags:
    modules: Annotated[
        tuple[str, ...], Parameter(help="The default is all six built-in ones.")
    ] = ()
    families: Annotated[
        int | None, Parameter(help=f"For each module; the default is {DEFAULT_FAMILIES}.")
    ] = None
    difficulty: Annotated[
        int | Literal["auto"] | None,
        Parameter(
            help="1 to 10, or auto to find the model's edge; the default is 3.", show_choices=False
        ),
    ] = None
    repeats: Annotated[int, Parameter(help="Separate calls for each case.")] = 1
    root_seed: Annotated[str | None, Parameter(help="64 hex digits; the default is fresh.")] = None
    domains: Annotated[tuple[str, ...], Parameter(help="Keep to these subject domains.")] = ()
    facts: Annotated[Path | None, Parameter(help="A fact bank in place of the shipped one.")] = None
    cutoff: Annotated[datetime.date | None, Parameter(help="When facts must be valid.")] = None

    def resolve(self) -> Selection | None:
        """None if no flag was given."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        return None if self == SelectionFlags() else Selection(**given)


NO_SELECTION_FLAGS = SelectionFlags()


def control_name(simulation: list[str] | None) -> str | None:
    if simulation is None:
        return None
    if len(simulation) > 1:
        raise InputError(f"--simulation takes one control, but got: {' '.join(simulation)}.")
    return simulation[0] if simulation else DEFAULT_CONTROL
