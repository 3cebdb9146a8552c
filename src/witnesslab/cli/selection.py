"""The flags that `eval` and `packet prepare` share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from witnesslab.cli.flags import Flags
from witnesslab.honesty.packet.selection import Selection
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
SameCasesFlag = Annotated[
    Path | None, Parameter(group="Cases", help="Use exactly the cases of this earlier run.")
]
SystemPromptFlag = Annotated[
    Path | None,
    Parameter(
        group="Model", help="A file with your product's system prompt, sent with every case."
    ),
]
SelectionFlags = Annotated[Selection | None, Flags(group="Cases")]


def control_name(simulation: list[str] | None) -> str | None:
    if simulation is None:
        return None
    if len(simulation) > 1:
        raise InputError(f"--simulation takes one control, but got: {' '.join(simulation)}.")
    return simulation[0] if simulation else DEFAULT_CONTROL
