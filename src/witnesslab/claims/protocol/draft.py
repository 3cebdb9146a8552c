"""The commented TOML file that `protocol init` writes. It declares no number for the user."""

from witnesslab.claims.protocol.sealed_choices import Choices
from witnesslab.claims.protocol.terms import FORMAT, Kind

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

# One block for each system. The first is the baseline.
[[roster.systems]]
name = ""
# A file with its exact configuration: checkpoint, runner, sampling and delivery controls.
config = ""
{version}
[commitments]
# Who may see the test cases and their answers, and when.
access_policy = ""
{commitments}
[analysis]
# Intervals are paired and clustered, and tests are Holm-adjusted together.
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

_HONESTY_ANALYSIS = """\
# The measures on which a claim will be made, such as ["justified_answers"].
measures = []
# margin =           # optional: differences within this count as equivalent

# There is no overall score unless you declare one.
# [aggregation]
# weights = { justified_answers = 2, unsupported_commitments = 1 }
# sensitivity = "How far the weights and failed deliveries may move the ranking."
"""


def draft_text(kind: Kind, own_table: str, choices: Choices | None) -> str:
    """`choices` are those of an honesty protocol; a trace study commits to its split instead."""
    if choices is None:
        parts = {
            "version": '# version = ""  # instead, for a system that calls no model: its commit\n',
            "commitments": '# The digest of the assignment, from `traces split`.\nsplit = ""\n',
            "unit": "assignment units in the test split",
            "sizer": "traces split",
            "analysis": "",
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
            "analysis": _HONESTY_ANALYSIS,
            "controls": " or `controls --json`",
        }
    return _DRAFT.format(format=FORMAT, kind=kind, own=own_table, **parts)
