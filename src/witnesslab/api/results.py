"""Saving a result in the form that a file's name asks for."""

from pathlib import Path

from witnesslab.honesty.compare.power_view import power_outline
from witnesslab.honesty.compare.results import Comparison
from witnesslab.honesty.compare.sizing import PowerAnalysis
from witnesslab.honesty.compare.view import comparison_outline
from witnesslab.honesty.profile.plan import Plan
from witnesslab.honesty.profile.plan_view import plan_outline
from witnesslab.records.documents import require_same_format, write_document
from witnesslab.records.errors import InputError
from witnesslab.records.files import write_atomic
from witnesslab.render.blocks import Chart, Outline
from witnesslab.render.markdown import view_markdown

Result = Plan | Comparison | PowerAnalysis


def outline_of(result: Result) -> Outline:
    if isinstance(result, Plan):
        return plan_outline(result)
    return comparison_outline(result) if isinstance(result, Comparison) else power_outline(result)


def save_result(result: Result, *paths: Path | str) -> None:
    """Write a result as .json, .md or .html, or its chart as .svg or .png."""
    outline, targets = outline_of(result), [Path(path) for path in paths]
    kinds = [".json", ".md", ".html", *([".svg", ".png"] if outline.every(Chart) else [])]
    for path in targets:
        if path.suffix.lower() not in kinds:
            raise InputError.at(path, None, f"the name must end in one of {', '.join(kinds)}.")
        if path.suffix.lower() == ".json":
            require_same_format(path, result)
    for path in targets:
        match path.suffix.lower():
            case ".json":
                write_document(path, result)
            case ".md":
                write_atomic(path, view_markdown(outline))
            case ".html":
                from witnesslab.render.html import view_html

                write_atomic(path, view_html(outline))
            case _:
                from witnesslab.render.charts import save_chart

                save_chart(outline.every(Chart)[0].draw(), path)
