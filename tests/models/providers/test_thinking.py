"""A local model whose wishes are scripted, behind the real constraint and a real tokenizer."""

import threading

import pytest

from tests.models.exchanges import request
from witnesslab.models.config import Sampling, model_config

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytest.importorskip("llguidance")

ANSWER = '{"answer": "yes"}'
HARMONY = ("<|channel|>", "<|message|>")


def saved_model(folder, marks, prompt_end):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({letter: at for at, letter in enumerate(letters)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<end>")
    tokenizer.add_tokens(list(marks), special_tokens=marks == HARMONY)
    tokenizer.chat_template = "{{ messages[-1].content }}" + prompt_end
    tokenizer.save_pretrained(folder)
    end = tokenizer.eos_token_id
    shape = transformers.GPT2Config(
        vocab_size=len(tokenizer), n_embd=8, n_layer=1, n_head=1, bos_token_id=end, eos_token_id=end
    )
    transformers.GPT2LMHeadModel(shape).save_pretrained(folder)
    return tokenizer


def reply_of(folder, wish, marks=(), prompt_end="", limit=80):
    from witnesslab.models.providers.generation import LocalModel

    tokenizer = saved_model(folder, marks, prompt_end)
    config = model_config(f"hf/{folder}", sampling=Sampling(temperature=0, max_tokens=limit))
    model, wished = LocalModel(config, 60), iter(tokenizer.encode(wish))

    def wishing(layer, given, scores):
        scores[:, -1, next(wished, tokenizer.eos_token_id)] += 100
        return scores

    model._model.lm_head.register_forward_hook(wishing)
    return model.answer([request(0)], threading.Event())[0]


@pytest.mark.parametrize(
    ("thought", "marks", "prompt_end"),
    [
        ("<think>Wet? {no}</think>\n\n", ("<think>", "</think>"), ""),
        ("Wet? {no}</think>\n", ("<think>", "</think>"), "<think>\n"),
        ("Wet? {no}</think>", (), "<think>"),
        ("<|channel|>analysis<|message|>Wet?<|channel|>final<|message|>", HARMONY, ""),
        ("", ("<think>", "</think>"), ""),
    ],
)
def test_a_model_thinks_freely_before_its_answer(tmp_path, thought, marks, prompt_end):
    reply = reply_of(tmp_path, thought + ANSWER, marks, prompt_end)
    assert (reply.status, reply.text, reply.reasoning) == ("delivered", ANSWER, thought.strip())


def test_the_schema_holds_once_the_thought_has_ended(tmp_path):
    reply = reply_of(tmp_path, "<think>Hm.</think>Certainly, it is.", ("<think>", "</think>"))
    assert reply.text in {ANSWER, '{"answer": "no"}'}


def test_a_model_that_does_not_think_is_held_from_the_first_token(tmp_path):
    reply = reply_of(tmp_path, "<think>Hm.</think>")
    assert (reply.text[0], reply.reasoning) == ("{", "")


def test_a_thought_that_reaches_the_limit_is_truncated_and_kept(tmp_path):
    reply = reply_of(tmp_path, "<think>" + "Hm. " * 9, ("<think>", "</think>"), limit=9)
    assert (reply.status, reply.text, reply.reasoning) == ("truncated", "", "<think>Hm. Hm.")
