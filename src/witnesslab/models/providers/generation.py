"""Generation with transformers, held to each request's schema by llguidance."""

import threading
import time
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import llguidance.hf
import msgspec
import torch
import transformers
from llguidance import LLMatcher
from transformers.utils import cached_file

from witnesslab.models.failures import CallError, Cause, timed_out
from witnesslab.models.limits import REASONING_LIMIT
from witnesslab.models.messages import Request, Response, Usage
from witnesslab.models.providers.thinking import Thought, marks_of
from witnesslab.models.settings import ModelConfig
from witnesslab.models.stop_reasons import response_of
from witnesslab.records.errors import InputError

LOCAL_MAX_TOKENS = 1024
# Small models that may write any whitespace tend to write nothing else.
_JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class LocalModel:
    def __init__(self, config: ModelConfig, timeout: float) -> None:
        self._config, self._timeout = config, timeout
        self._settings = _generation_settings(config)
        device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        on_cpu = device.type == "cpu"
        self.group_size = 4 if on_cpu else 16
        name, _, revision = config.name.partition("@")
        source = {"revision": revision or None, "trust_remote_code": False}
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
            self._model = transformers.AutoModelForCausalLM.from_pretrained(
                name, dtype=torch.float32 if on_cpu else "auto", **source
            ).to(device)
        except (OSError, ValueError) as error:
            raise InputError(f"{config.model} can't be loaded: {error}") from None
        if not self._tokenizer.chat_template:
            raise InputError(f"{config.model} has no chat template. Choose an instruct model.")
        self._identity = _identity(name, revision or None)
        self._marks = marks_of(self._tokenizer)
        usual = REASONING_LIMIT if self._marks else LOCAL_MAX_TOKENS
        self._limit = config.sampling.max_tokens or usual
        ends = self._model.generation_config.eos_token_id or self._tokenizer.eos_token_id
        self._ends: list[int] = ends if isinstance(ends, list) else [ends]
        shape = self._model.config.get_text_config()
        self._context = getattr(shape, "max_position_embeddings", None) or 10**9
        self._vocabulary = llguidance.hf.from_tokenizer(
            self._tokenizer, max(shape.vocab_size, len(self._tokenizer)), self._ends
        )
        if config.sampling.seed is not None:
            torch.manual_seed(config.sampling.seed)

    def answer(
        self, requests: list[Request], closing: threading.Event
    ) -> list[Response | CallError]:
        try:
            return self._generate(requests, closing)
        except (CallError, torch.OutOfMemoryError) as error:
            if len(requests) > 1:  # One request's fault, or their size together.
                return [outcome for one in requests for outcome in self.answer([one], closing)]
            return [CallError(Cause.REQUEST, str(error))]
        except Exception as error:
            message = f"Generation failed with {type(error).__name__}: {error}"
            return [CallError(Cause.SETUP, message) for _ in requests]

    def _generate(
        self, requests: list[Request], closing: threading.Event
    ) -> list[Response | CallError]:
        prompts = [self._prompt(request) for request in requests]
        width, limit = max(map(len, prompts)), self._limit
        if width >= self._context or (len(requests) > 1 and width + limit > self._context):
            raise CallError(Cause.REQUEST, f"The prompt fills the {self._context:,}-token context.")
        limit, pad = min(limit, self._context - width), self._ends[0]
        deadline, device = time.monotonic() + self._timeout, self._model.device
        padded = [[pad] * (width - len(prompt)) + prompt for prompt in prompts]
        visible = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
        rows = [
            _Row(self._matcher(one), self._thought(p))
            for one, p in zip(requests, prompts, strict=True)
        ]

        def must_stop(tokens: Any, scores: Any, **_: Any) -> Any:
            stop = closing.is_set() or time.monotonic() > deadline
            return torch.full((len(tokens),), stop, device=device)

        written = self._model.generate(
            input_ids=torch.tensor(padded, device=device),
            attention_mask=torch.tensor(visible, device=device),
            max_new_tokens=limit,
            eos_token_id=self._ends,
            pad_token_id=pad,
            logits_processor=[_Constraint(rows, width)],
            stopping_criteria=[must_stop],
            **self._settings,
        )
        replies = zip(requests, prompts, written[:, width:].tolist(), strict=True)
        return [self._response(one, prompt, tokens, limit) for one, prompt, tokens in replies]

    def _thought(self, prompt: list[int]) -> Thought | None:
        return Thought(self._tokenizer, self._marks, prompt) if self._marks else None

    def _prompt(self, request: Request) -> list[int]:
        messages = msgspec.to_builtins(request.messages)
        encoded = self._tokenizer.apply_chat_template(
            list(messages), add_generation_prompt=True, return_dict=True
        )
        return list(encoded["input_ids"])

    def _matcher(self, request: Request) -> Any:
        if not (self._config.delivery_controls.structured_output and request.output_schema):
            return None
        grammar = LLMatcher.grammar_from_json_schema(request.output_schema, defaults=_JSON_STYLE)
        matcher = LLMatcher(self._vocabulary, grammar, log_level=0)
        if matcher.is_error():
            raise ValueError(f"the schema can't be enforced: {matcher.get_error()}")
        return matcher

    def _response(
        self, request: Request, prompt: list[int], tokens: list[int], limit: int
    ) -> Response | CallError:
        end = next((at for at, token in enumerate(tokens) if token in self._ends), None)
        if end is None and len(tokens) < limit:
            return timed_out(self._timeout)
        thought = self._thought(prompt)
        before = len(list(takewhile(thought.takes, tokens[:end]))) if thought else 0
        text = self._tokenizer.decode(tokens[before:end], skip_special_tokens=True)
        reasoning = self._tokenizer.decode(tokens[:before]).strip()
        usage = Usage(len(prompt), len(tokens) if end is None else end + 1, before or None)
        reason = "length" if end is None else "stop"
        return response_of(request.id, text, reason, self._identity, usage, reasoning)


class _Row(NamedTuple):
    matcher: Any  # None if no schema is enforced
    thought: Thought | None


class _Constraint:
    """A logits processor that rules out every token which would break a row's answer."""

    def __init__(self, rows: list[_Row], prompt_width: int) -> None:
        self._rows, self._prompt_width = rows, prompt_width

    def __call__(self, tokens: Any, scores: Any) -> Any:
        for row, (matcher, thought) in enumerate(self._rows):
            if matcher is None:
                continue
            if tokens.shape[1] > self._prompt_width and not matcher.is_stopped():
                last = int(tokens[row, -1])
                if not (thought and thought.takes(last)):
                    matcher.consume_token(last)
            if thought and thought.open:
                continue
            allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
            if thought and not thought.over:
                allowed[thought.also_allowed()] = 1
            scores[row].masked_fill_(allowed[: scores.shape[1]].to(scores.device) == 0, -torch.inf)
        return scores


def _identity(name: str, revision: str | None) -> str:
    """The name with the commit that was loaded, after which the hub's cache names its folder."""
    loaded = cached_file(name, "config.json", revision=revision, local_files_only=True)
    folder = Path(loaded).parent
    return f"{name}@{folder.name}" if folder.parent.name == "snapshots" else name


def _generation_settings(config: ModelConfig) -> dict[str, Any]:
    sampling = config.sampling
    if sampling.reasoning_effort:
        raise InputError("An hf/ model has no reasoning effort. Remove that setting.")
    if {"num_beams", "num_return_sequences"} & sampling.extra.keys():
        raise InputError("An hf/ model writes one sequence for each request, without beams.")
    if sampling.temperature == 0:
        return {"do_sample": False} | sampling.extra
    given = {"temperature": sampling.temperature, "top_p": sampling.top_p}
    given = {name: value for name, value in given.items() if value is not None}
    # Without top_k=0, transformers would quietly keep only the 50 likeliest tokens.
    return (given | {"do_sample": True, "top_k": 0} if given else {}) | sampling.extra
