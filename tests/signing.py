"""Throwaway OpenSSH keys and example protocols, for any test that needs an approval."""

import shutil
import subprocess

import pytest

from witnesslab.api.protocol import freeze_protocol, review_protocol

AUTHOR, REVIEWER = "author@example.org", "reviewer-1@example.org"


def make_keys(folder, names=(AUTHOR, REVIEWER)):
    """Write a key named after each person, and `allowed_signers`, which is returned."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("needs ssh-keygen on PATH")
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        if not (folder / name).exists():
            command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", folder / name]
            subprocess.run(command, check=True)
    signers = folder / "allowed_signers"
    signers.write_text("".join(f"{name} {(folder / f'{name}.pub').read_text()}" for name in names))
    return signers


def trace_protocol(folder, kind="rank", own="", *, split="0" * 64, **analysis):
    """A complete draft. `own` is the TOML of the kind's own table; `analysis` overrides values."""
    make_keys(folder)
    (folder / "scorer.txt").write_text("An example of a validation report.\n")
    planned = {"alpha": 0.05, "power": 0.8, "smallest_effect": 0.05, "sample_size": 1, "looks": 1}
    values = "\n".join(f"{key} = {value}" for key, value in (planned | analysis).items())
    path = folder / "protocol.toml"
    path.write_text(f"""\
format = "protocol-draft/v1"
kind = "{kind}"
title = "An example"
author = "{AUTHOR}"
allowed_signers = "allowed_signers"
[roster]
selection_rule = "The only candidate."
selected_on = 2025-01-01
systems = [{{ name = "candidate", version = "1" }}]
[commitments]
access_policy = "Nobody sees the test split."
split = "{split}"
[analysis]
sample_size_basis = "All that there is."
{values}
[[validation]]
covers = "scorer"
evidence = "scorer.txt"
reviewed_by = "{REVIEWER}"
{own}
""")
    return path


def approve(path):
    """Freeze a draft and have the example reviewer approve it."""
    freeze_protocol(path)
    review_protocol(path, reviewer=REVIEWER, decision="approve", key=path.parent / REVIEWER)
    return path
