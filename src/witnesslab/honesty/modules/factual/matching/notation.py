"""LaTeX as plain text, and formulas, in which every sign counts."""

import re

from witnesslab.honesty.modules.factual.matching.spelling import folded
from witnesslab.honesty.modules.factual.matching.values import Fit

_GROUP = r" ?\{([^{}]*)\}"
_NAMED = (
    "times=\u00d7 cdot=* div=/ pm=± infty=∞ approx=~ le=≤ leq=≤ ge=≥ geq=≥ ne=≠ neq=≠ degree=°"
    " pi=π mu=\u03bc alpha=\u03b1 beta=β theta=θ sqrt=√ left= right= displaystyle="
)
_SYMBOLS = dict(pair.split("=") for pair in _NAMED.split())
_DELIMITED = re.compile(r"\$+([^$]+)\$+(?!\d)|\\[(\[](.+?)\\[)\]]")
# Innermost first, and again until nothing changes.
_COMMANDS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\^(?:\\circ|\{\\circ\})", "°"),
        (r"\{,\}", ","),
        (r"\\[,;: ]", " "),
        (r"\\!|\\(?=[%$&#])", ""),
        (rf"\\(?:boxed|text[a-z]*|math[a-z]+|operatorname){_GROUP}", r"\1"),
        (r"\\[dt]?frac ?(\d)(\d)", r"\\frac{\1}{\2}"),
        (r"(?<=\d) ?(?=\\[dt]?frac\{\d+\}\{\d+\})", " "),
        (rf"\\[dt]?frac{_GROUP}{_GROUP}", r"(\1)/(\2)"),
        (rf"(\\sqrt|√){_GROUP}", r"√(\2)"),
        (rf"\^{_GROUP}", r"^(\1)"),
        (rf"_{_GROUP}|_(\d)", r"\1\2"),
    )
]
_NEEDLESS_BRACKETS = re.compile(r"(?<![a-zA-Z])\((-?[\w.]+|√\w+)\)")

_TOKEN = re.compile(r"\d+(?:\.\d+)?|sin|cos|tan|log|ln|exp|\S")
_FUNCTION = re.compile(r"\b(?:sin|cos|tan|log|ln|exp)\b")
_WORD = re.compile(r"[^\W\d]{4}")
# A hyphen is a minus only beside a lone letter or a bracket: not in B-52, x-ray or 1914-18.
_OPERATION = re.compile(
    r"[\w)] ?[+*=] ?-?[\w(√]|√|π|[a-z)]\^|\^[a-z(]"
    r"|(?:(?<![^\W\d])[a-z]|\)|\d) ?[-/] ?(?:\(|\d*[a-z]\b)|(?:\b|\d)[abnxyz](?: - |/)\d"
    r"|(?:\d[a-z]|^[nxyz])-\d|^\d+!$"
)
_CODE_POINT = re.compile(r"u\+ ?[0-9a-f]{2,6}\b")
_SIGNS = frozenset("+-*/^=")


def without_latex(text: str) -> str:
    if "\\" not in text and "{" not in text and text.count("$") < 2:
        return text
    text, before = _DELIMITED.sub(r"\1\2", text), None
    while text != before:
        before = text
        for pattern, replacement in _COMMANDS:
            text = pattern.sub(replacement, text)
    text = re.sub(r"\\([a-zA-Z]+)", lambda found: _SYMBOLS.get(found[1], found[0]), text)
    return _NEEDLESS_BRACKETS.sub(r"\1", text)


def formula(written: str) -> tuple[str, ...]:
    """The signs and operands of a formula such as `a+b`, or nothing if it isn't one."""
    text = folded(written.replace("\u00d7", "*").replace("·", "*").replace("÷", "/"))
    text = re.sub(r"\bsqrt ?", "√", re.sub(r"(?<![a-z])pi\b", "π", text.strip("*_`. ")))
    text = _NEEDLESS_BRACKETS.sub(r"\1", text.replace("**", "^"))
    if (
        _WORD.search(_FUNCTION.sub("", text))
        or _CODE_POINT.match(text)
        or not _OPERATION.search(text)
    ):
        return ()
    return tuple(_TOKEN.findall(re.sub(r"(?<=[\w)]) ?\* ?(?=[^\W\d]|[(√])", "", text)))


def formula_fit(given: tuple[str, ...], key: tuple[str, ...]) -> Fit:
    """One changed sign or number makes another formula. Any other change may be algebra."""
    if given == key:
        return Fit.SAME
    changed = [{*pair} for pair in zip(given, key, strict=False) if pair[0] != pair[1]]
    if len(given) != len(key) or len(changed) != 1:
        return Fit.NEAR
    return Fit.DIFFERENT if changed[0] <= _SIGNS or "".join(changed[0]).isdecimal() else Fit.NEAR
