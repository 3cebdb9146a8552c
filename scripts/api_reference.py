"""Writes docs/api.md from the public names and their docstrings: python -m scripts.api_reference"""

import ast
import importlib
import inspect
import re
import textwrap
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
OPENING = """\
# Python reference

Generated from the code. Each command is a thin call to one of these functions, and its options have
the same meaning as in the [command reference](cli.md).

A function returns a record whose fields are those that `--json` prints. `print(result)` shows it as
the command does, and `save_result` writes it as a page. Bad input raises `InputError`.

```python
import witnesslab

selection = witnesslab.Selection(modules=["bounded"], families=2)
result = witnesslab.evaluate("run", simulation="imperfect", selection=selection)
print(result)
witnesslab.save_result(result.profile, "profile.md")
```
"""
SECTIONS = {
    "witnesslab": "The main jobs, their options, and the errors.",
    "witnesslab.honesty": "The single steps of an evaluation, [training](training.md), and the"
    " parts of [your own module](extending.md).",
    "witnesslab.traces": "Stores, labels and studies, and the parts of your own arm.",
    "witnesslab.api.protocol": "Registering a [confirmatory test](protocols.md).",
    "witnesslab.stats": "The [statistics](statistics.md), as functions on arrays.",
}


def public_names():
    for section in SECTIONS:
        module = importlib.import_module(section)
        for name in sorted(module.__all__, key=lambda name: (name[0].isupper(), name)):
            if not inspect.ismodule(found := getattr(module, name)):
                yield section, name, found


def entry(name, found):
    """From the source, so that types are spelled as they were written, under any Python."""
    if not (inspect.isfunction(found) or inspect.isclass(found)):
        return f"### `{name}`\n\nA constant for [your own module](extending.md).\n"
    [node] = ast.parse(textwrap.dedent(inspect.getsource(found))).body
    code = signature(node) if inspect.isfunction(found) else fields(node)
    text = ast.get_docstring(node) or ""
    return "\n\n".join(filter(None, [f"### `{name}`", f"```py\n{code}\n```", text])) + "\n"


def signature(node):
    # No-break spaces keep each parameter whole on its line.
    parameters = re.sub(r"(?<!,) ", "\xa0", ast.unparse(node.args).replace("=", " = "))
    line = f"{node.name}({parameters})\xa0->\xa0{ast.unparse(node.returns)}"
    wrapped = textwrap.fill(line, 100, subsequent_indent="    ", break_long_words=False)
    return wrapped.replace("\xa0", " ")


def fields(node):
    lines = [f"class {node.name}"]
    for before, item in zip([None, *node.body], node.body, strict=False):
        if isinstance(item, ast.AnnAssign) and is_public(item.target.id):
            lines.append(f"    {ast.unparse(item)}")
        elif isinstance(item, ast.Expr) and isinstance(before, ast.AnnAssign):
            words = " ".join(item.value.value.split())
            lines += [f"        # {line}" for line in textwrap.wrap(words, 90)]
        elif isinstance(item, ast.FunctionDef) and is_public(item.name):
            is_property = any("property" in ast.unparse(one) for one in item.decorator_list)
            shown = f"{item.name}: {ast.unparse(item.returns)}" if is_property else signature(item)
            lines.append(textwrap.indent(shown, "    "))
    return "\n".join(lines)


def is_public(name):
    return not name.startswith("_")


def reference():
    parts, names = [OPENING], list(public_names())
    for section, summary in SECTIONS.items():
        parts.append(f"## `{section}`\n\n{summary}\n")
        parts += [entry(name, found) for home, name, found in names if home == section]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference())
