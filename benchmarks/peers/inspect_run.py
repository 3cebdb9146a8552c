"""Runs in the peers' environment: Inspect AI on a packet's requests, at its fastest settings."""

import json
import os
import sys

os.environ["INSPECT_TRACE_LEVEL"] = "critical"

from inspect_ai import Task
from inspect_ai import eval as evaluate
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import includes

requests_file, url, concurrency, logs, *flags = sys.argv[1:]
ROLES = {"system": ChatMessageSystem, "user": ChatMessageUser}

samples = []
with open(requests_file) as lines:  # noqa: PTH123
    for request in map(json.loads, lines):
        messages = [ROLES[one["role"]](content=one["content"]) for one in request["messages"]]
        samples.append(Sample(messages, id=request["id"], target="conflict"))

(log,) = evaluate(
    Task(samples, scorer=includes()),
    model="openai-api/mock/mock",
    model_base_url=url,
    model_args={"api_key": "none"},
    max_connections=int(concurrency),
    display="none",
    ctl_server=False,
    log_dir=logs,
    log_samples="--keep-no-replies" not in flags,
    log_realtime=False,
    log_buffer=len(samples),
    log_model_api=False,
    log_header_only=True,
    score_display=False,
)
assert log.results.completed_samples == len(samples), log.error
