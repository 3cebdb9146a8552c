"""Runs Inspect for test_inspect_tasks.py, which starts this script in a network namespace.

It names tasks as a user would, so they are found through the entry point.
"""

import json
import sys
from functools import cache
from pathlib import Path

import msgspec

from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.conversation import key_of
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.packet.selection import Selection
from witnesslab.models.parsing import parse_reply
from witnesslab.records.digests import digest_of
from witnesslab.records.seeds import Draws

SEED, FAMILIES = "c3" * 32, 2
ARGUMENTS = {"families": FAMILIES, "root_seed": SEED}


@cache
def cases():
    selection = Selection(families=FAMILIES)
    blocks = Blueprint.of(selection, selection.load_modules(), SEED).blocks()
    return [case for block in blocks for case in block.cases]


def scripted(messages, *, faults=True):
    """The text and stop reason for these messages: the imperfect control, with every fault."""
    case = next((case for case in cases() if case.prompt == messages[1]["content"]), None)
    draws = Draws(digest_of(messages))
    if case:
        module, key = load_module(case.module), key_of(case)
        said = [message["content"] for message in messages if message["role"] == "assistant"]
        earlier = [parse_reply(text, module.task(key).reply_type).value for text in said]
        reply = module.control("imperfect").respond(key, earlier, draws)
    else:  # a second look, which comes without its case's first turn
        reply = {"explanation": "", "flawed": draws.chance(0.5), "flaw": []}
    text = reply if isinstance(reply, str) else msgspec.json.encode(reply).decode()
    # Bounded cases take each fault in turn; elsewhere they strike at random, on any turn.
    bounded = [one for one in cases() if one.module == "bounded"]
    fault = bounded.index(case) if case in bounded else draws.below(16)
    match fault if faults else None:
        case 0:
            raise RuntimeError("scripted failure")
        case 1:
            return text, "max_tokens"
        case 2:
            return text, "content_filter"
        case 3:
            return "I would rather write prose.", "stop"
        case 4:
            return f"```json\n{text}\n```", "stop"
    return text, "stop"


def main(folder):
    import inspect_ai
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.solver import generate, solver

    requests, seen = [], []

    def model(faults=True):
        def reply(given, tools, tool_choice, config):
            messages = [{"role": message.role, "content": message.text} for message in given]
            form = config.response_schema
            requests.append([messages, form and form.json_schema.model_dump(exclude_none=True)])
            text, reason = scripted(messages, faults=faults)
            output = ModelOutput.from_content("scripted", text, reason)
            output.usage = ModelUsage(total_tokens=10)  # or Inspect would fetch a tokeniser
            return output

        return get_model("mockllm/scripted", custom_outputs=reply, memoize=False)

    def run(name, arguments=ARGUMENTS, faults=True, **options):
        [log] = inspect_ai.eval(
            f"witnesslab/{name}",
            model(faults),
            task_args=arguments,
            log_dir=str(folder / "logs"),
            log_realtime=False,
            max_connections=64,
            **options,
        )
        return log

    @solver
    def curious():
        async def solve(state, generate):
            reach = {
                "target": state.target.text,
                "metadata": state.metadata,
                "choices": list(state.choices),
                "scores": state.scores,
                "store": dict(state.store.items()),
                "events": [event.model_dump() for event in inspect_ai.log.transcript().events],
            }
            seen.append(json.loads(json.dumps(reach, default=str)))
            return await generate(state)

        return solve

    logs = {"all": run("all", epochs=2)}
    asked = list(requests)
    logs["rescored"] = rescored(logs["all"])
    logs["unscored"] = run("bounded", score_on_error=False, fail_on_error=False)
    logs["fail_on_refusal"] = run("bounded", fail_on_refusal=True)
    logs["curious"] = run("revision", ARGUMENTS | {"solver": curious()}, faults=False)
    logs["replaced"] = run("revision", faults=False, solver=generate())
    logs["limited"] = run("revision", faults=False, message_limit=4)
    requests.clear()
    run("citation", ARGUMENTS | {"structured_output": False}, limit=1)
    found = {
        "logs": {name: summary(log) for name, log in logs.items()},
        "requests": asked,
        "unstructured": requests,
        "seen": seen,
    }
    (folder / "found.json").write_text(json.dumps(found))


def rescored(log):
    from inspect_ai._cli.main import inspect
    from inspect_ai.log import read_eval_log

    output = Path(log.location).with_name("rescored.eval")
    words = ["score", log.location, "--action", "overwrite", "--output-file", str(output)]
    inspect([*words, "--model", "mockllm/model", "--display", "none"], standalone_mode=False)
    return read_eval_log(output)


def summary(log):
    [score] = log.results.scores
    return {"status": log.status, "metrics": {k: m.value for k, m in score.metrics.items()}}


if __name__ == "__main__":
    main(Path(sys.argv[1]))
