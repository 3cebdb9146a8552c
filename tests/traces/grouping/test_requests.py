import random

import numpy as np

from tests.traces.study.test_default_links import asked, make_store
from witnesslab.traces.grouping.requests import one_word_apart
from witnesslab.traces.study.audit import audit_traces

ASK = "Please refund the blue kettle from order 7731 to my card"


def is_near(first, second):
    short, long = sorted((first.split(), second.split()), key=len)
    if len(short) == len(long):
        return len(short) >= 4 and sum(a != b for a, b in zip(short, long, strict=True)) <= 1
    return len(short) >= 4 and any(long[:at] + long[at + 1 :] == short for at in range(len(long)))


def test_partners_are_those_that_comparing_all_pairs_finds():
    rng = random.Random(0)
    texts = [" ".join(rng.choices("abc", k=rng.randint(0, 8))) for _ in range(300)]
    sides = np.array([rng.randint(-1, 2) for _ in texts])
    partners = one_word_apart(texts, sides)
    assert 30 < (partners >= 0).sum() < 200
    for at, text in enumerate(texts):
        others = np.flatnonzero((sides >= 0) & (sides != sides[at]) & (sides[at] >= 0))
        assert partners[at] in ([n for n in others if is_near(text, texts[n])] or [-1])


def test_an_audit_shows_a_request_that_is_one_word_from_a_training_one(tmp_path, cli):
    requests = ASK, ASK.replace("Please", "Kindly"), f"{ASK} today", "Where is my parcel now?"
    sessions = [asked(name, text, task=name) for name, text in zip("abcd", requests, strict=True)]
    store, split = make_store(tmp_path, sessions), tmp_path / "split.csv"
    split.write_text("session,split\na,train\nb,test\nc,train\nd,test\n")
    done = cli("traces", "audit", store, "--split", split)
    assert (done.status, "b [test] opens almost like a [train]" in done.out) == (0, True)
    assert len(audit_traces(store, split=split).similar_requests) == 1
    assert [one.session for one in audit_traces(store).similar_requests] == ["a", "b", "c"]
