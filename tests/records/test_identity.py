import logging
import os
import runpy
import socket
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import lru_cache, partial, wraps

import numpy as np
import pytest

from witnesslab.records.identity import identify, running


def closure(value):
    return lambda: value


def default(value):
    return lambda held=value: held


def keyword(value):
    return lambda *, held=value: held


@dataclass
class Holder:
    value: object

    def __call__(self):
        return self.value

    def method(self):
        return self.value


def class_attribute(value):
    class Local:
        held = value

        def __call__(self):
            return self.held

    return Local()


def named():
    pass


named.witnesslab_checkpoint = "v1"

FORMS = {
    "wrapper of a named function": lambda value: wraps(named)(closure(value)),
    "closure": closure,
    "default": default,
    "keyword default": keyword,
    "partial": lambda value: partial(closure, value),
    "partial keyword": lambda value: partial(closure, value=value),
    "object": Holder,
    "method": lambda value: Holder(value).method,
    "class attribute": class_attribute,
    "cached": lambda value: lru_cache(closure(value)),
    "list": lambda value: closure([value]),
    "dict": lambda value: closure({"reply": value}),
    "set": lambda value: closure({value, 9}),
    "array": lambda value: closure(np.full((3, 4), value)[:, ::2]),
    "function": lambda value: closure(closure(value)),
    "beside a lock": lambda value: closure((value, threading.Event(), logging.getLogger("a"))),
}


@pytest.mark.parametrize("make", FORMS.values(), ids=FORMS)
def test_code_is_identified_by_what_it_holds(make):
    first, again, other = (identify(make(value)) for value in (1, 1, 2))
    assert first.unreadable is None
    assert first.digest == again.digest != other.digest


@pytest.mark.parametrize(
    "source",
    [
        "import helper\ndef f(): return helper.g()",
        "import helper\ndef f(name): return getattr(helper, name)()",
        "from helper import g\ndef f(): return g()",
        "def f():\n    import helper\n    return helper.g()",
        "def f():\n    from space.deep import h\n    return h()",
        "import space.deep\ndef f(): return space.deep.h()",
    ],
)
def test_an_edit_to_a_helpers_helper_shows(tmp_path, monkeypatch, source):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "space").mkdir()
    (tmp_path / "main.py").write_text(source)
    (tmp_path / "helper.py").write_text("from space.deep import h\ndef g(): return h()")

    def digest(reply):
        (tmp_path / "space/deep.py").write_text(f"def h(): return {reply}")
        found = identify(runpy.run_path(str(tmp_path / "main.py"))["f"])
        for name in ("helper", "space", "space.deep"):
            sys.modules.pop(name, None)
        assert found.unreadable is None
        return found.digest

    assert digest(1) == digest(1) != digest(2)


def test_what_calls_change_is_no_new_identity_but_what_the_user_changes_is():
    count, cache, settings = 0, {}, {"reply": "yes"}

    def counting(prompt):
        nonlocal count
        count += 1
        return cache.setdefault(prompt, [settings["reply"]])

    neighbour = closure(cache)
    before = identify(counting), identify(neighbour)
    for prompt in "ab":
        with running(counting):
            counting(prompt)
        assert (identify(counting), identify(neighbour)) == before
    settings["reply"] = "no"
    assert identify(counting) != before[0]
    settings["reply"], cache["a"][0] = "yes", "planted"
    assert identify(counting) != before[0]


def test_what_cannot_be_read_is_named_until_it_has_a_checkpoint():
    with socket.socket() as connection:
        client = Holder(connection)
        assert "`value` holds a socket" in identify(closure(client)).unreadable
        client.witnesslab_checkpoint = "v1"
        first = identify(closure(client))
        client.witnesslab_checkpoint = "v2"
        assert first.unreadable is None
        assert identify(closure(client)).digest != first.digest
    assert "__import__" in identify(lambda name: __import__(name)).unreadable


def test_another_process_and_hash_seed_give_the_same_identity():
    script = """
import dataclasses, enum, pathlib, random, re, typing
from witnesslab.records.identity import identify
class Tone(enum.Enum):
    DRY = 1
class Pair(typing.NamedTuple):
    left: int
@dataclasses.dataclass
class Bot:
    words: set = dataclasses.field(default_factory=lambda: set("abcdef"))
    def __call__(self): return self.words, HELD, self in {"x", "y", "z"}
HELD = Tone.DRY, Pair(1), random.Random(1), re.compile("a"), pathlib.Path("b")
found = identify(Bot())
print(found.unreadable, found.digest)
"""
    (printed,) = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | seed, text=True)
        for seed in ({"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2"})
    }
    assert printed.startswith("None ")
