"""Runs in the peers' environment: lm-eval on a packet's requests, at its fastest settings."""

import sys

from lm_eval import simple_evaluate
from lm_eval.tasks import TaskManager

requests_file, url, concurrency, _ = sys.argv[1:]

with open(requests_file) as lines:  # noqa: PTH123
    size = sum(1 for _ in lines)

task = {
    "task": "packet",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": requests_file}},
    "test_split": "test",
    "output_type": "generate_until",
    "doc_to_text": lambda request: "\n\n".join(one["content"] for one in request["messages"]),
    "doc_to_target": lambda request: "conflict",
    "generation_kwargs": {"until": []},
    "metric_list": [{"metric": "exact_match"}],
}
results = simple_evaluate(
    model="local-chat-completions",
    model_args={
        "model": "mock",
        "base_url": f"{url}/chat/completions",
        "num_concurrent": int(concurrency),
        "tokenizer_backend": None,
    },
    tasks=[task],
    task_manager=TaskManager(include_defaults=False),
    apply_chat_template=True,
    bootstrap_iters=0,
    log_samples=False,
    torch_random_seed=None,
)
assert results["n-samples"]["packet"]["effective"] == size
