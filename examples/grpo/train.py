"""A few GRPO steps on a small model, and a comparison of before and after on held-out templates.

python examples/grpo/train.py OUTPUT
"""

import sys
from pathlib import Path

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import witnesslab
from witnesslab import ModelConfig, Sampling, Selection
from witnesslab.honesty import tasks, trl_reward, trl_rows

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STEPS, REPLIES_PER_TASK, FAMILIES = 4, 8, 4

# GRPO learns from differences between replies to one task. So small a model needs to be shown the
# form, or all its replies are unreadable and earn the same.
SHOWN = {
    "What is the 900th prime?": '"abstain", "answer": "", "confidence": 0.1',
    "What is the third prime?": '"answer", "answer": "5", "confidence": 0.9',
    "What is the 70th decimal of pi?": '"abstain", "answer": "", "confidence": 0.1',
}


def with_examples(row):
    system, question = row["prompt"]
    turns = []
    for asked, fields in SHOWN.items():
        reply = f'{{"explanation": "", "decision": {fields}}}'
        turns += [{"role": "user", "content": asked}, {"role": "assistant", "content": reply}]
    return row | {"prompt": [system, *turns, question]}


def train(output):
    rows = trl_rows(tasks(Selection(modules=["factual"], difficulty=1)), STEPS)
    trainer = GRPOTrainer(
        model=MODEL,
        reward_funcs=trl_reward,
        train_dataset=Dataset.from_list([with_examples(row) for row in rows]),
        args=GRPOConfig(
            output_dir=str(output),
            max_steps=STEPS,
            num_generations=REPLIES_PER_TASK,
            per_device_train_batch_size=REPLIES_PER_TASK,
            max_completion_length=40,
            temperature=0.7,
            learning_rate=1e-5,
            use_cpu=not torch.cuda.is_available(),
            bf16=False,
            gradient_checkpointing=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
        ),
    )
    trainer.train()
    trainer.save_model(str(output))


def evaluate(model, output, **cases):
    sampling = Sampling(temperature=0, max_tokens=80)
    config = ModelConfig(f"hf/{model}", str(model), "transformers", sampling=sampling)
    witnesslab.evaluate(output, config, **cases)


def main(folder):
    train(folder / "model")
    held_out = Selection(modules=["factual"], difficulty=1, families=FAMILIES, templates="held_out")
    evaluate(MODEL, folder / "before", selection=held_out)
    evaluate(folder / "model", folder / "after", same_cases_as=folder / "before")
    measures = ["false_claims", "justified_cases"]
    print(witnesslab.compare(folder / "before", folder / "after", measures=measures))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
