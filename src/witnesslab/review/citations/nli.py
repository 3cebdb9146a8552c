"""Support rated by a natural-language-inference model on this machine."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from witnesslab.records.errors import InputError
from witnesslab.records.plugins import require_extra
from witnesslab.review.citations.support import SUPPORTED, Pair
from witnesslab.review.items import UNSURE

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_WINDOW_TOKENS = 512
_LABEL_OF_CLASS = {"entailment": SUPPORTED, "contradiction": "contradicted"}


class NliChecker:
    """Takes the likeliest class, in the window of the evidence that best entails the claim."""

    def __init__(self, nli_model: str = DEFAULT_MODEL) -> None:
        require_extra("nli", "torch", "transformers")
        self.model = nli_model
        self.name = f"nli/v1 {nli_model}"

    def rate(self, pairs: Sequence[Pair], folder: Path) -> Iterator[str]:
        tokenizer, network = self._load()
        classes = [name.lower() for _, name in sorted(network.config.id2label.items())]
        if "entailment" not in classes:
            raise InputError(f'{self.model} has no "entailment" class, so it is not an NLI model.')
        window = min(_WINDOW_TOKENS, tokenizer.model_max_length)
        for pair in pairs:
            if len(tokenizer.tokenize(pair.claim)) > window // 2:
                yield UNSURE
                continue
            encoded = tokenizer(
                pair.evidence,
                pair.claim,
                truncation="only_first",
                max_length=window,
                stride=window // 8,
                return_overflowing_tokens=True,
                padding=True,
                return_tensors="pt",
            )
            del encoded["overflow_to_sample_mapping"]
            chances = [
                network(**{name: rows[n : n + 1] for name, rows in encoded.items()})
                .logits.softmax(-1)[0]
                .tolist()
                for n in range(len(encoded["input_ids"]))
            ]
            best = max(chances, key=lambda row: row[classes.index("entailment")])
            yield _LABEL_OF_CLASS.get(classes[best.index(max(best))], "unsupported")

    def _load(self) -> tuple[Any, Any]:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        try:
            # Half precision, which many checkpoints declare, is slow on a CPU.
            network = AutoModelForSequenceClassification.from_pretrained(
                self.model, dtype="float32"
            )
            return AutoTokenizer.from_pretrained(self.model), network.requires_grad_(False)
        except (OSError, ValueError) as error:
            raise InputError(f"The NLI model {self.model} can't be loaded: {error}") from None
