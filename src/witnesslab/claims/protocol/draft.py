"""The commented TOML file that `protocol init` writes. It makes up no criterion."""

import json
import re
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from witnesslab.claims.protocol.sealed_choices import Choices
from witnesslab.claims.protocol.terms import FORMAT, Kind, System

_DRAFT = """\
# What will be tested, and how it will be judged, written down before the test.
# Fill in the blanks and the commented values; `witnesslab protocol check` lists what is left.
# Paths start from this file's folder. Freezing binds this file and each file that it names.
format = "{format}"
kind = "{kind}"
title = ""
# The author and the reviewers go by their names in an OpenSSH allowed_signers file, as for git.
author = ""
allowed_signers = ""

[roster]
# Why these systems and no others, and the day on which that was decided.
selection_rule = ""
# selected_on = YYYY-MM-DD

# One block for each system. {roster}
# Its config is a file with the exact checkpoint, runner, sampling and delivery controls.
{systems}{version}
[commitments]
# Who may see the test cases and their answers, and when.
access_policy = ""
{commitments}
[analysis]
# Intervals are paired and clustered, and a claim needs all of its criteria to hold together.
# alpha =            # the accepted chance of any false finding
# power =            # the wanted chance of finding the smallest effect
# smallest_effect =  # the least difference that matters; 0.05 is five points
# sample_size =      # {unit}
# looks =            # how often the test may be run; the looks share alpha
# Where the sample size comes from, such as the output of `witnesslab {sizer}`.
sample_size_basis = ""
{analysis}
# Evidence that the scorer is right on controls that are no part of the test, and who reviewed it:
# the output of `review calibrate`{controls}, or a report of your own.
[[validation]]
covers = "scorer"
evidence = ""
reviewed_by = ""
{own}"""

_STAGES = """\
# stages =           # optional: stop once it is settled; sample_size is then the greatest size
"""

_HONESTY_ANALYSIS = """\
# The measures on which a claim will be made, such as ["justified_answers"].
measures = []
# margin =           # optional: differences within this count as equivalent
# A claim stands only if its companions and delivery are shown to be no worse than a margin, so
# that a model can't win by saying nothing. `protocol check` lists them. Give each the most that it
# may lose, such as { justified_answers = 0.05, delivered = 0.02 }. One that you leave out gets
# `margin`, or else `smallest_effect`. None may be over 0.3, nor over both of those and 0.05.
# companions =

# There is no overall score unless you declare one. A weighted measure's companion needs a weight.
# [aggregation]
# weights = { justified_answers = 2, unsupported_commitments = 1 }
# sensitivity = "How far the weights and failed deliveries may move the ranking."
"""

_TRACE_ANALYSIS = """\
# A claim needs every control. If one can't apply, say so here, with the reason, before the freeze.
# inapplicable_controls = {{ {control} = "Why it can't apply to this candidate." }}
"""

_BASELINE_FIRST = "The first is the baseline."
_NAMES_THE_CANDIDATE = """The roster must name the candidate: give its name exactly as you
# will give it to `traces rank --candidate`, or give its file as `config`."""


_TABLE = re.compile(r"(?:# )?\[+([\w.]+)\]+$")
_SETTING = re.compile(r"(?:# )?(\w+) =.*?(  # .*)?$")


@dataclass(frozen=True)
class Known:
    """What a draft can be filled in with."""

    values: dict[str, Any] = field(default_factory=dict)  # by TABLE.KEY; an empty one is unknown
    systems: list[System] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)  # by path from the protocol's folder
    remarks: list[str] = field(default_factory=list)  # what the author still has to consider


def draft_text(kind: Kind, own_table: str, choices: Choices | None, known: Known) -> str:
    """`choices` are those of an honesty protocol; a trace study commits to its split instead."""
    if choices is None:
        control = "matched_features" if kind == "rank" else "template_match"
        parts = {
            "version": '# version = ""  # instead, for a system that calls no model: its commit\n',
            "commitments": '# The digest of the assignment, from `traces split`.\nsplit = ""\n',
            "unit": "assignment units in the test split",
            "sizer": "traces split",
            "analysis": _STAGES * (kind == "trial") + _TRACE_ANALYSIS.format(control=control),
            "controls": "",
        }
    else:
        held_out = choices.held_out_commitment
        parts = {
            "version": "",
            "commitments": "# Digests of choices that stay private until `protocol reveal`.\n"
            f'seed = "{choices.seed_commitment}"\n'
            + (f'held_out = "{held_out}"\n' if held_out else ""),
            "unit": "families for each module",
            "sizer": "power",
            "analysis": _STAGES + _HONESTY_ANALYSIS,
            "controls": " or `controls --json`",
        }
    roster = _NAMES_THE_CANDIDATE if kind == "rank" else _BASELINE_FIRST
    parts["systems"] = "\n".join(
        f"[[roster.systems]]\nname = {_toml(each.name)}\nconfig = {_toml(each.config)}\n"
        for each in known.systems or [System()]
    )
    text = _DRAFT.format(format=FORMAT, kind=kind, roster=roster, own=own_table, **parts)
    remarks = "".join(f"# Note: {' '.join(remark.split())}\n" for remark in known.remarks)
    return remarks + _filled(text, known.values)


def _filled(draft: str, values: dict[str, Any]) -> str:
    """Each value takes the place of its first blank or commented line, and keeps its comment."""
    left, table, lines = {name: value for name, value in values.items() if value}, "", []
    for line in draft.split("\n"):
        if header := _TABLE.match(line):
            table = header[1]
        elif (found := _SETTING.match(line)) and (value := left.pop(f"{table}.{found[1]}", None)):
            line = f"{found[1]} = {_toml(value)}{found[2] or ''}"
        lines.append(line)
    assert not left, f"The draft has no line for {left}."
    return "\n".join(lines)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_toml(key)} = {_toml(own)}' for key, own in value.items())} }}"
    if isinstance(value, date):
        return value.isoformat()
    return json.dumps(value, ensure_ascii=False)
