import socket
from contextlib import ExitStack

import pytest

from tests.trials import make_lab
from witnesslab.records.errors import InputError
from witnesslab.traces import open_study
from witnesslab.traces.trial.arms.contract import Answer, Prepared
from witnesslab.traces.trial.arms.loading import load_arm
from witnesslab.traces.trial.formats import trials_of


def deciding(decision, client=None):
    asked = []

    def answer(question, guidance):
        asked.append((question.id, bool(client)))
        return Answer(decision)

    return lambda development: Prepared(answer=answer)


@pytest.fixture
def trials_after(tmp_path):
    lab = make_lab(tmp_path, workflows=10)

    def run(arm, **options):
        lab.run(arm, split="calibration", **options)
        return len(trials_of(open_study(lab.study)))

    return run


def test_two_closures_are_two_arms_and_each_is_taken_up_again(trials_after):
    first = deciding("accept")
    arms = (first, first, deciding("reject"), deciding("accept"))
    assert list(map(trials_after, arms)) == [1, 1, 2, 2]


def test_an_unreadable_arm_gets_no_old_trial_until_the_user_vouches(trials_after):
    with socket.socket() as client:
        arm = deciding("accept", client)
        assert trials_after(arm) == 1
        with pytest.raises(InputError, match="`client` holds a socket") as refusal:
            trials_after(arm)
        assert trials_after(arm, again=True) == 2
        arm.witnesslab_checkpoint = str(refusal.value).split('"')[-2]
        assert trials_after(arm) == 2


def test_a_commands_digest_follows_the_helpers_of_its_script(tmp_path):
    (tmp_path / "arm.py").write_text("import json, policy")

    def digest(helper):
        (tmp_path / "policy.py").write_text(helper)
        with ExitStack() as cleanup:
            return load_arm(f"command:python {tmp_path / 'arm.py'}", None, cleanup).config.digest

    assert digest("LIMIT = 1") == digest("LIMIT = 1") != digest("LIMIT = 2")
