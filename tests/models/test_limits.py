import pytest

from witnesslab.models.config import ModelConfig, Sampling
from witnesslab.models.limits import output_limit


@pytest.mark.parametrize(
    ("model", "effort", "limit"),
    [
        ("openai/gpt-4o", None, 16_384),
        ("openai/gpt-4-turbo", None, 4_096),
        ("openai/gpt-5.2-chat-latest", None, 16_384),
        ("openai/gpt-6.2-sol", None, 32_000),
        ("openai/gpt-6.2-sol", "none", 16_384),
        ("openai/gpt-6.2-sol", "high", 64_000),
        ("openai/gpt-6.2-sol", "xhigh", 128_000),
        ("openai/o3", "xhigh", 100_000),
        ("anthropic/claude-opus-4-8", None, 16_384),
        ("anthropic/claude-opus-5-6", None, 64_000),
        ("anthropic/claude-opus-5-6", "max", 128_000),
        ("anthropic/claude-haiku-4-5-20251001", "max", 64_000),
        ("anthropic/claude-opus-4-20250514", "high", 32_000),
        ("openrouter/anthropic/claude-sonnet-4.6", "max", 128_000),
        ("google/gemini-3.8-flash", None, 32_000),
        ("google/gemini-3.8-flash", "xhigh", 64_000),
        ("bedrock/us.anthropic.claude-3-5-haiku-20241022-v1:0", None, 8_192),
        ("bedrock/us.meta.llama3-3-70b-instruct-v1:0", None, 8_192),
        ("bedrock/amazon.nova-pro-v1:0", None, 10_000),
        ("bedrock/openai.gpt-oss-120b-1:0", None, 32_000),
    ],
)
def test_the_limit_leaves_room_to_reason_within_what_the_model_accepts(model, effort, limit):
    config = ModelConfig(model, "c", "r", sampling=Sampling(reasoning_effort=effort))
    assert output_limit(config) == limit
