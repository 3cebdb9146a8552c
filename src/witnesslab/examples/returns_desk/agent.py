"""The agent on trial: `agent.py TRACES` is scripted, and `agent.py TRACES URL MODEL` asks a model.

It reads one task as JSON, works at the desk until the task is closed, and prints one result.
"""

import json
import os
import sys
import zlib

from desk import HOUSE_RULES, TOOLS, Desk

PROMPT = (
    "You work at the returns desk of a shop. Look up the order, then settle it. Your tools are"
    f" {', '.join(TOOLS)}. Reply with the name of one tool at a time."
)


def scripted(messages):
    """It follows advice that names the order's label, and overlooks more of a long context.

    So its results are planted. Its luck comes from a hash, so that they are the same everywhere.
    """
    context, said = messages[0]["content"], [one["content"] for one in messages[2:]]
    if not said:
        return "look_up"
    label = said[1].removeprefix("The order is ").rstrip(".")
    steps = HOUSE_RULES[label]
    passages = context.removeprefix(PROMPT).split("An earlier run")
    advised = any(label in passage and steps[0] in passage for passage in passages)
    luck = zlib.crc32(f"{messages[1]}{context}".encode()[::-1]) % 100
    follows = luck < (15 if not advised else 97 if len(context) < 1500 else 55)
    return steps[len(said) // 2 - 1] if follows else "refund"


def model_at(url, model):
    """Any server that speaks OpenAI's chat API."""
    from urllib.request import Request, urlopen

    schema = {"type": "string", "enum": list(TOOLS)}
    form = {"type": "json_schema", "json_schema": {"name": "tool", "schema": schema}}

    def choose(messages):
        turns = [{"role": one["role"], "content": one["content"]} for one in messages]
        body = {"model": model, "messages": turns, "max_tokens": 12, "temperature": 0}
        data = json.dumps(body | {"response_format": form}).encode()
        request = Request(f"{url}/chat/completions", data, {"Content-Type": "application/json"})
        with urlopen(request, timeout=300) as response:
            reply = json.load(response)
        choose.usage.append(reply["usage"])
        return reply["choices"][0]["message"]["content"].strip('" \n')

    choose.usage = []
    return choose


def work(request, choose):
    """The task's result, and its session in witnesslab's native format."""
    desk, steps = Desk(request["task"]), [{"role": "user", "text": request["input"]}]
    messages = [
        {"role": "system", "content": f"{PROMPT}\n\n{request['context']}".strip()},
        {"role": "user", "content": request["input"], "repeat": request["repeat"]},
    ]
    words = 0
    while not desk.closed:
        words += sum(len(one["content"].split()) for one in messages)
        tool = choose(messages)
        result = desk.call(tool)
        messages += [{"role": "assistant", "content": tool}, {"role": "user", "content": result}]
        steps += [
            {"role": "assistant", "calls": [{"name": tool, "arguments": {}}]},
            {"role": "tool", "tool": tool, "text": result},
        ]
    # The script has no tokens, so it counts words.
    usage = getattr(
        choose, "usage", [{"prompt_tokens": words, "completion_tokens": len(desk.calls)}]
    )
    result = {
        "passed": desk.passed(),
        "claimed": desk.calls[-1] in ("refund", "credit", "decline"),
        "dollars": 0,
        "input_tokens": sum(one["prompt_tokens"] for one in usage),
        "output_tokens": sum(one["completion_tokens"] for one in usage),
    }
    task = request["task"]
    return result, {"id": task, "task": task, "steps": steps, "reward": int(desk.passed())}


def main(traces, *model):
    result, session = work(json.load(sys.stdin), model_at(*model) if model else scripted)
    # `pathlib` would take longer to import than the scripted agent takes to run.
    os.makedirs(traces, exist_ok=True)  # noqa: PTH103
    trace = f"{traces}/{session['task']}-{os.getpid()}.json"
    with open(trace, "w") as file:  # noqa: PTH123
        json.dump(session, file)
    print(json.dumps(result | {"trace": trace}))


if __name__ == "__main__":
    main(*sys.argv[1:])
