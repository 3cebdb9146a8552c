"""A frozen study of synthetic sessions with planted rules, ready for a trial."""

from pathlib import Path

import msgspec

from witnesslab.api.protocol import freeze_protocol
from witnesslab.records.files import require_empty_folder, write_atomic, write_jsonl
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.study.jobs import freeze_study, split_store
from witnesslab.traces.synthetic import write_fixtures
from witnesslab.traces.synthetic.policy_desk import policy_sessions

_PROTOCOL = """\
# An example for the synthetic suite. Nobody has reviewed it, and its figures suit no real study.
format = "protocol-draft/v1"
kind = "trial"
title = "Example: does the reference candidate learn the planted rules?"
author = "author@example.org"
allowed_signers = "allowed_signers"

[roster]
selection_rule = "The built-in arms."
selected_on = 2025-01-01
systems = [{{ name = "reference", version = "built in" }}]

[commitments]
access_policy = "The cases are synthetic, and anyone can make them again."
split = "{split}"

[analysis]
alpha = 0.05
power = 0.8
smallest_effect = 0.15
sample_size = 30
sample_size_basis = "A fifth of the suite's 150 workflows."
looks = 1

[[validation]]
covers = "scorer"
evidence = "validation.txt"
reviewed_by = "reviewer-1@example.org"

[trial]
candidates = ["reference"]
checkpoint = "none"

[trial.cost]
unit = "characters"
per = "verified_success"
spread_preparation_over = 1000
baselines = ["raw_history", "explicit_rules"]
max_ratio = 0.8

[trial.limits]
lost_success = 0.15
false_acceptance = 0.25

[trial.budget]
dollars = 0
context_characters = 20000
output_tokens = 100
seconds = 30
preparation_seconds = 300
"""


class TrialSuite(msgspec.Struct, frozen=True):
    study: str
    cases: str


def write_trial_suite(output: Path | str, *, seed: int = 0) -> TrialSuite:
    """Write traces and cases, then import, split and freeze them under an example protocol.

    The sessions are marked as synthetic, so a trial on them is a control and supports no claim.
    """
    folder = Path(output)
    require_empty_folder(folder)
    study, cases, protocol = folder / "study", folder / "cases.jsonl", folder / "protocol.toml"
    fixtures, written = policy_sessions(seed)
    write_fixtures(folder / "traces.jsonl", fixtures)
    write_jsonl(cases, written)
    import_traces([folder / "traces.jsonl"], folder / "store")
    split = split_store(folder / "store", study)
    write_atomic(protocol, _PROTOCOL.format(split=split.assignment_digest))
    write_atomic(folder / "allowed_signers", "# An example: it names no reviewer.\n")
    write_atomic(folder / "validation.txt", "An example: the cases' answers were planted.\n")
    freeze_protocol(protocol)
    freeze_study(study, protocol=protocol, bind=[cases])
    return TrialSuite(str(study), str(cases))
