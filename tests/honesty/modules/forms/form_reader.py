"""Works a form out from its prompt alone, by trying every value. It uses nothing of witnesslab."""

import re

import numpy as np

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
THING = r"[A-Z][a-z]+ [A-Z]\d\d"


def work_out(prompt):
    """For each field of the form, every value that the records allow."""
    _, *records, form, _ = prompt.split("\n\n")
    heading, *fields = form.split("\n")
    is_days = "Monday to Sunday" in heading
    lines = [line for block in records for line in block.split("\n")[1:]]
    if is_days:
        sentences = [one for line in lines for one in line.rstrip(".").split(". ")]
    else:
        sentences = [line.split(": ")[1] for line in lines]
    about = {}
    for sentence in sentences:
        things = re.findall(THING, sentence)
        words = re.sub(THING, "", sentence)
        numbers = [DAYS.index(day) for day in re.findall("|".join(DAYS), words)]
        numbers += map(int, re.findall(r"\d+", words))
        for thing in things:
            about.setdefault(thing, []).append((things, words, numbers))
    tried = np.arange(7 if is_days else 300)
    allowed = {name[:-1]: _allowed(name[:-1], about, tried) for name in fields}
    return {
        name: [DAYS[value] if is_days else str(value) for value in values]
        for name, values in allowed.items()
    }


def _allowed(field, about, tried):
    known, queue, fits = {field: tried}, [field], np.ones(tried.size, bool)
    for thing in queue:
        own = known[thing]
        fits &= (own >= 0) & (own < tried.size)
        for things, words, numbers in about[thing]:
            if len(things) == 1:
                fits &= _holds(own, words, numbers)
                continue
            other = things[things[0] == thing]
            implied = _other_side(own, words, numbers, things[0] == thing)
            if other not in known:
                known[other] = implied
                queue.append(other)
            fits &= known[other] == implied
    return tried[fits].tolist()


def _holds(values, words, numbers):
    if re.search("at least|no fewer than|or later|no earlier than", words):
        return values >= numbers[0]
    if re.search("at most|no more than|or earlier|no later than", words):
        return values <= numbers[0]
    assert len(numbers) == 1 + ("either" in words), words
    return (values == numbers[0]) | (values == numbers[-1])


def _other_side(values, words, numbers, is_first):
    if "the same" in words:
        return values
    if re.search("together|in total", words):
        return numbers[0] - values
    (way,) = re.findall(r"\b(?:more|after|fewer|before)\b", words)
    lead = numbers[0] if way in ("more", "after") else -numbers[0]
    return values - lead if is_first else values + lead
