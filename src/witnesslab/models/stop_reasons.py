"""What each provider's reason for stopping means for delivery."""

from functools import lru_cache

from witnesslab.models.messages import Response, ResponseStatus, Usage

_REASONS: dict[ResponseStatus, str] = {
    "delivered": "stop end_turn stop_sequence eos eos_token completed",
    "truncated": "length max_tokens max_output_tokens model_length model_context_window_exceeded"
    " reasoning_deadline_exceeded truncated",
    "refused": "content_filter refusal refused safety recitation blocklist prohibited_content spii"
    " guardrail_intervened content_filtered",
    "malformed": "malformed other tool_calls tool_use function_call malformed_function_call"
    " pause_turn malformed_model_output malformed_tool_use",
    "failed": "error abort failed",
}
_STATUS_OF = {reason: status for status, words in _REASONS.items() for reason in words.split()}


@lru_cache
def status_of(reason: str | None) -> ResponseStatus | None:
    """None for a reason that no provider is known to give."""
    # Gemini's compatible route adds a detail, as in "content_filter: RECITATION".
    return _STATUS_OF.get(reason.partition(":")[0].strip().lower() if reason else "stop")


def response_of(
    request_id: str,
    text: str,
    reason: str | None,
    model: str | None,
    usage: Usage | None,
    reasoning: str = "",
) -> Response:
    """A reply classified by its stop reason. An unknown reason is never taken for an answer."""
    status = status_of(reason) or "malformed"
    error = f'The model stopped with "{reason}".' if status in {"malformed", "failed"} else None
    return Response(request_id, status, text, reason, error, model, usage, reasoning=reasoning)
