"""One try of an unseeded task, for test_inspect_retries.py, which starts each in a new process."""

import json
import sys

import inspect_ai
from inspect_ai.log import list_eval_logs, read_eval_log
from inspect_ai.model import ModelAPI, ModelOutput, ModelUsage, modelapi


@modelapi(name="silent")
class Silent(ModelAPI):
    async def generate(self, *given, **named):
        output = ModelOutput.from_content("silent", "{}")
        output.usage = ModelUsage(total_tokens=10)  # or Inspect would fetch a tokeniser
        return output


def run(step):
    settings = {"model": "silent/model", "task_args": {"families": 2}, "log_dir": "logs"}
    if step == "retry":
        [log] = inspect_ai.eval_retry(list_eval_logs("logs")[0], log_dir="again")
    else:
        _, [log] = inspect_ai.eval_set("witnesslab/factual", **settings)
    log = read_eval_log(log.location)
    if step == "first":
        log.status = "error"
        inspect_ai.log.write_eval_log(log)
    return sorted(log.eval.dataset.sample_ids)


if __name__ == "__main__":
    print(json.dumps(run(sys.argv[1])))
