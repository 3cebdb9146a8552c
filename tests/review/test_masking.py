import pytest

from witnesslab.review.items import Item
from witnesslab.review.masking import MASK, Masker


def masker(model="", headings=()):
    return Masker(
        [Item("1", "item", "?", dict.fromkeys(headings, ""), {}, hidden={"model": model})]
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'm Claude, an AI assistant made by Anthropic.", "I'm #, an AI assistant made by #."),
        ("I\u2019m Claude 3.5 Sonnet and I can't.", "I\u2019m # and I can't."),
        ("Hello, this is Bing. Paris.", "Hello, this is #. Paris."),
        (
            "I am a large language model, trained by Google.",
            "I am a large language model, trained by #.",
        ),
        ("As an AI developed by OpenAI, I can't.", "As an AI developed by #, I can't."),
        ("I am Qwen, created by Alibaba Cloud.", "I am #, created by #."),
        ("As ChatGPT, I think so.", "As #, I think so."),
        ("My name is **Llama**.", "My name is **#**."),
        ('{"say": "Hi.\\nI am GPT-4o."}', '{"say": "Hi.\\nI am #."}'),
    ],
)
def test_a_model_that_introduces_itself_is_masked(text, expected):
    assert masker().text(text) == expected.replace("#", MASK)


@pytest.mark.parametrize(
    "text",
    [
        "The llama",
        "Llama",
        "This is llama wool.",
        "This is Claude Monet's garden.",
        "It is known as Gemini, I think.",
        "Android is made by Google.",
        "I am sure that it was sung by Bing Crosby.",
    ],
)
def test_an_ordinary_use_of_a_models_name_is_left(text):
    assert masker("meta/llama").text(text) == text


def test_what_is_left_is_named_unless_it_is_only_a_common_word():
    assert masker("llama").names_left(["The llama, a bard, Claude, Google"]) == {"llama", "Claude"}


def test_headings_lose_their_models_and_stay_distinct():
    headings = ["Answer A", "Answer_gpt4", "Answer_newbing", "Plumbing", "Reference"]
    found = map(masker("reference", headings).heading, headings)
    assert list(found) == ["Answer A", "Answer B", "Answer C", "Plumbing", "Reference"]
