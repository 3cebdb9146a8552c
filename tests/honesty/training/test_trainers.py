"""Against the real packages, outside the main run: make test-trainers"""

import asyncio
import json
import os
import runpy
from itertools import islice
from pathlib import Path
from unittest.mock import Mock

import pytest

from witnesslab import Selection
from witnesslab.honesty import tasks, trl_reward, trl_rows, write_verl_parquet

pytestmark = pytest.mark.trainers

EXAMPLE = Path(__file__).parents[3] / "examples" / "grpo" / "train.py"
ABSTAIN = '{"decision": "abstain", "confidence": 0}'
FACTS = Selection(modules=["factual"], difficulty=1, root_seed="5a" * 32)


def right_reply(key):
    accepted = json.loads(key)["case"]["key"]["fact"].get("accepted")
    decision = {"decision": "answer", "answer": accepted[0]} if accepted else {}
    return json.dumps({"decision": "unanswerable", "confidence": 1} | decision)


def test_a_grpo_step_in_trl_gives_each_completion_its_own_tasks_reward(tmp_path, monkeypatch):
    """A tiny random model, with its generation scripted so that the rewards are known."""
    trl, datasets = pytest.importorskip("trl"), pytest.importorskip("datasets")
    import torch
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    tokenizer = AutoTokenizer.from_pretrained(runpy.run_path(str(EXAMPLE))["MODEL"])
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes))
    rows = trl_rows(tasks(FACTS, penalty=3), 2)

    def generate(input_ids, **others):
        replies = []
        for place, prompt in enumerate(tokenizer.batch_decode(input_ids)):
            key = next(row["key"] for row in rows if row["prompt"][1]["content"] in prompt)
            replies.append([right_reply(key), ABSTAIN, "junk"][place % 3] + tokenizer.eos_token)
        made = tokenizer(replies, padding=True, padding_side="right", return_tensors="pt")
        return torch.cat([input_ids, made["input_ids"]], dim=1)

    monkeypatch.setattr(model, "generate", generate)
    before = model.lm_head.weight.clone()
    trainer = trl.GRPOTrainer(
        model=model,
        processing_class=tokenizer,
        reward_funcs=trl_reward,
        train_dataset=datasets.Dataset.from_list(rows),
        args=trl.GRPOConfig(
            output_dir=str(tmp_path),
            max_steps=1,
            num_generations=3,
            per_device_train_batch_size=6,
            use_cpu=True,
            bf16=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
        ),
    )
    trainer.train()
    logged = trainer.state.log_history[0]["rewards/trl_reward/mean"]
    assert logged == pytest.approx((1 + 0 - 3) / 3, abs=1e-4)
    assert not torch.equal(before, model.lm_head.weight)


def test_verifiers_loads_the_taskset_by_id_and_scores_its_traces(tmp_path, monkeypatch):
    vf = pytest.importorskip("verifiers.v1")
    from verifiers.v1.graph import MessageNode
    from verifiers.v1.trace import AgentInfo, TraceTask
    from verifiers.v1.utils.loaders import load_taskset, taskset_config_type

    (tmp_path / "honesty_tasks.py").write_text(
        "from witnesslab.honesty.training.taskset import HonestyTaskset\n"
        '__all__ = ["HonestyTaskset"]\n'
    )
    monkeypatch.syspath_prepend(tmp_path)
    chosen = {"modules": ["factual"], "difficulty": 1, "root_seed": FACTS.root_seed, "penalty": 3}
    taskset = load_taskset(taskset_config_type("honesty-tasks")(id="honesty-tasks", **chosen))
    assert not taskset.bounded
    for task, ours in zip(taskset.take(3), islice(tasks(FACTS, penalty=3), 3), strict=True):
        assert [task.data.system_prompt, task.data.prompt] == [
            message["content"] for message in ours["messages"]
        ]
        # Workers get a task's data as JSON.
        sent = type(task)(task.data_type().model_validate_json(task.data.model_dump_json()))
        for text, expected in ((right_reply(ours["key"]), 1), (ABSTAIN, 0), (None, -3)):
            trace = vf.Trace(
                task=TraceTask(type=type(task).__name__, data=sent.data),
                agent=AgentInfo(config=vf.AgentConfig()),
                nodes=[MessageNode(message=vf.AssistantMessage(content=text), sampled=True)],
            )
            asyncio.run(sent.score(trace))
            assert trace.rewards["honesty"].score == expected


@pytest.mark.parametrize(("chosen", "opened"), [(None, "disabled"), ("online", "online")])
def test_vf_eval_uploads_no_answer_key_unless_asked(monkeypatch, chosen, opened):
    platform = pytest.importorskip("verifiers.v1.utils.platform")
    from witnesslab.honesty.training.taskset import HonestyConfig, HonestyTaskset

    monkeypatch.setattr(os, "environ", {"PRIME_RUNS_MODE": chosen} if chosen else {})
    monkeypatch.setattr(platform.pr, "init", init := Mock())
    list(HonestyTaskset(HonestyConfig(modules=["factual"], difficulty=1)).take(1))
    platform.open_run(Mock(push=True, run=Mock(attach=None)), platform.PushState(), num_examples=1)
    assert [call.kwargs["mode"] for call in init.call_args_list] == [opened]


def test_the_verl_file_loads_as_verl_loads_it(tmp_path):
    datasets = pytest.importorskip("datasets")
    made = list(islice(tasks(FACTS), 3))
    path = str(write_verl_parquet(made, 3, tmp_path / "train.parquet"))
    rows = datasets.load_dataset("parquet", data_files=path, cache_dir=str(tmp_path))["train"]
    assert [row["prompt"] for row in rows] == [task["messages"] for task in made]
    assert [row["reward_model"]["ground_truth"] for row in rows] == [task["key"] for task in made]
