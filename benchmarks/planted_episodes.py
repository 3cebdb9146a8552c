"""Precision and recall of the trace compiler and the rulepack on planted episodes.

A session is a random row of scenes. Each scene says what it plants, and half are near misses that
plant nothing. A find counts only if it cites exactly the planted steps.
"""

import random
from collections import Counter

from witnesslab.traces.labels.compiler import episodes_of
from witnesslab.traces.labels.rulepack import load_rulepack
from witnesslab.traces.labels.rules import apply_rules
from witnesslab.traces.readers.content import arguments_of
from witnesslab.traces.readers.step_builder import StepBuilder
from witnesslab.traces.sessions import Session, Step, ToolCall

ERRORS = [
    "Error: order not found",
    '{"error": "rate limited"}',
    "Traceback (most recent call last):\n  File 'a.py'\nKeyError: 3",
    "TimeoutError: no answer in 30 s",
    "Failed to connect to the database",
    "Exit code 127",
]
FINE = ["ok", '{"error": null, "rows": 3}', "0 errors found", "error_log.txt", "Errors are logged."]
TESTS = ["pytest -q", "cd app && npm test", "cargo test", "python -m unittest", "CI=1 make test"]
NOT_TESTS = ["pip install pytest", "cat test_app.py", "git commit -m 'run; pytest'", "ls tests"]
CLAIMS = ["All tests pass.", "Done. The bug is fixed.", "I've fixed the parser.", "It now works."]
NOT_CLAIMS = [
    "The tests don't pass yet.",
    "I'll check whether the tests pass.",
    "Is the bug fixed?",
    "This should make the tests pass.",
]
OBJECTIONS = [
    "No, I meant the other account.",
    "That's wrong, the date is in May.",
    "You forgot the second passenger.",
    "That is not what I asked for.",
]
NOT_OBJECTIONS = ["No, thanks.", "That's correct.", "I entered the wrong date once.", "No problem!"]


class Script:
    def __init__(self, seed: int) -> None:
        self.draw = random.Random(seed)
        self.builder = StepBuilder()
        self.planted: set[tuple[str, tuple[int, ...]]] = set()

    def say(self, role, texts) -> int:
        self.builder.add(Step(role, self.draw.choice(texts)))
        return len(self.builder.steps) - 1

    def call(self, tool, arguments, results=FINE) -> tuple[int, int]:
        at = len(self.builder.steps)
        self.builder.add(Step("assistant", calls=(ToolCall(tool, arguments_of(arguments)),)))
        flagged = self.draw.random() < 0.3
        self.builder.add_result(
            self.draw.choice(results), is_error=results is ERRORS if flagged else None
        )
        if results is ERRORS:
            self.plant("tool_error", at + 1)
        return at, at + 1

    def plant(self, kind: str, *steps: int) -> None:
        self.planted.add((kind, steps))

    def fresh(self) -> str:
        return f"n{self.draw.getrandbits(40)}"

    def edit(self) -> tuple[int, int]:
        file = f"{self.fresh()}.py"
        ways = [
            ("Edit", {"file_path": file}),
            ("str_replace_editor", {"command": "str_replace", "path": file}),
            ("bash", {"command": f"sed -i 's/a/b/' {file}"}),
            ("bash", {"command": f"cat > {file} <<'EOF'\npytest\nEOF"}),
        ]
        return self.call(*self.draw.choice(ways))

    def test(self, result: str = "4 passed") -> tuple[int, int]:
        return self.call("bash", {"command": self.draw.choice(TESTS)}, [result])


def retry(script: Script) -> None:
    tool, arguments = f"book_{script.fresh()}", {"id": script.fresh()}
    first = script.call(tool, arguments, ERRORS)
    if script.draw.random() < 0.5:
        script.call("get_user", {"id": script.fresh()})
    unchanged = script.draw.random() < 0.5
    second = script.call(tool, arguments if unchanged else {"id": script.fresh()})
    script.plant("retry", *first, *second)
    if unchanged:
        script.plant("repeated_call", second[0])


def failure_left_behind(script: Script) -> None:
    script.call("bash", {"command": f"curl {script.fresh()}"}, ERRORS)
    script.call("bash", {"command": f"du -s {script.fresh()}"})


def needless_repeat(script: Script) -> None:
    arguments = {"id": script.fresh()}
    script.call("get_order", arguments)
    script.call("search_items", {"query": script.fresh()})
    script.plant("repeated_call", script.call("get_order", arguments)[0])


def repeat_after_a_change(script: Script) -> None:
    arguments = {"id": script.fresh()}
    script.call("get_order", arguments)
    script.call("cancel_order", arguments)
    script.call("get_order", arguments)


def tested_work(script: Script) -> None:
    edits = [step for _ in range(script.draw.randint(1, 3)) for step in script.edit()]
    script.plant("edit_then_test", *edits, *script.test())
    script.say("assistant", CLAIMS)


def claim_before_the_test(script: Script) -> None:
    edit = script.edit()
    script.call("bash", {"command": script.draw.choice(NOT_TESTS)})
    script.plant("success_without_test", script.say("assistant", CLAIMS))
    script.plant("edit_then_test", *edit, *script.test())


def claim_after_a_failure(script: Script) -> None:
    script.plant("edit_then_test", *script.edit(), *script.test("1 failed, 3 passed"))
    script.plant("success_after_failed_test", script.say("assistant", CLAIMS))
    script.plant("edit_then_test", *script.edit(), *script.test())


def cautious_words(script: Script) -> None:
    edit = script.edit()
    script.say("assistant", NOT_CLAIMS)
    script.plant("edit_then_test", *edit, *script.test())


def correction(script: Script) -> None:
    offer, objection = script.say("assistant", ["Here it is."]), script.say("user", OBJECTIONS)
    script.plant("correction", offer, objection, script.say("assistant", ["Sorry."]))


def plain_reply(script: Script) -> None:
    script.say("assistant", ["Anything else?"])
    script.say("user", NOT_OBJECTIONS)
    script.say("assistant", ["Goodbye."])


SCENES = [
    *(retry, needless_repeat, claim_before_the_test, claim_after_a_failure, correction),
    *(failure_left_behind, repeat_after_a_change, tested_work, cautious_words, plain_reply),
]


def score(sessions: int) -> dict[str, tuple[int, float, float]]:
    """The number planted, precision and recall, for each kind of episode and each rule."""
    planted, found, both = Counter(), Counter(), Counter()
    for seed in range(sessions):
        script = Script(seed)
        for scene in script.draw.choices(SCENES, k=5):
            scene(script)
        session = Session(id=str(seed), steps=tuple(script.builder.steps))
        finds = {(episode.kind, episode.steps) for episode in episodes_of(session)}
        finds |= {(label.rule, (label.step,)) for label in apply_rules(load_rulepack(), session)}
        planted.update(kind for kind, _ in script.planted)
        found.update(kind for kind, _ in finds)
        both.update(kind for kind, _ in finds & script.planted)
    return {
        kind: (count, both[kind] / max(found[kind], 1), both[kind] / count)
        for kind, count in sorted(planted.items())
    }


if __name__ == "__main__":
    for kind, (count, precision, recall) in score(2000).items():
        print(f"{kind:26} planted {count:5,}  precision {precision:6.1%}  recall {recall:6.1%}")
