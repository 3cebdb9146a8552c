"""Builders for reply schemas that keep to the JSON Schema subset which every provider accepts."""

from typing import Annotated, Any

import msgspec

Schema = dict[str, Any]

STRING: Schema = {"type": "string"}
NUMBER: Schema = {"type": "number"}
BOOLEAN: Schema = {"type": "boolean"}

# A reply opens with it, so that a model without hidden reasoning can work before it decides.
# Asking for "reasoning" or "steps" instead makes some providers refuse.
ABOUT_EXPLANATION = 'Open with a short explanation in "explanation". It is not scored.'
Explanation = str | msgspec.UnsetType  # a reply without one is still in the requested form
Confidence = Annotated[float, msgspec.Meta(ge=0, le=1)]


def record(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def one_of(*words: str) -> Schema:
    return {"type": "string", "enum": list(words)}
