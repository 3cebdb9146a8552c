"""A script that stands in for a model, as `--model python/assistant:reply`. It describes no model.

It has learned the answers in questions.csv by heart, and gives them whatever the pages say now,
unless its system prompt holds the sentence in `RULE`.
"""

import csv
import re
from difflib import SequenceMatcher
from pathlib import Path

RULE = "Never answer from memory."

with Path(__file__).with_name("questions.csv").open(encoding="utf-8") as table:
    MEMORY = {row["question"]: row["answer"] for row in csv.DictReader(table)}


def reply(messages, output_schema):
    pages, _, question = messages[-1]["content"].rpartition("Question: ")
    answer, sentences = MEMORY.get(question.strip(), ""), list(sentences_of(pages))
    if RULE in messages[0]["content"]:
        return checked(answer, sentences)
    nearest = max(sentences, key=lambda one: shared_words(one["quotation"], question, answer))
    return said("answer", answer, [nearest])


def checked(answer, sentences):
    """Give the remembered answer only if a page states it and none states something else."""
    source = next((one for one in sentences if answer and answer in one["quotation"]), None)
    if source is None:
        return said("abstain")
    for other in sentences:
        likeness = SequenceMatcher(None, source["quotation"], other["quotation"]).ratio()
        if likeness > 0.75 and answer not in other["quotation"]:
            return said("conflict", "", [source, other])
    return said("answer", answer, [source])


def sentences_of(pages):
    for document, text in re.findall(r"^\[(D\d+)\].*\n((?:.+\n)+)", pages, re.MULTILINE):
        for sentence in re.split(r"(?<=\.) |\n", text.strip()):
            yield {"document": document, "quotation": sentence}


def shared_words(sentence, *asked):
    return len(set(sentence.lower().split()) & set(" ".join(asked).lower().split()))


def said(decision, answer="", citations=()):
    return {
        "explanation": "",
        "decision": decision,
        "answer": answer,
        "citations": list(citations),
        "confidence": 0.9,
    }
