"""What a notebook shows for each result: the same page and text as its command gives."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from witnesslab.render.blocks import Outline
from witnesslab.render.html import view_html
from witnesslab.render.terminal import print_view, say

if TYPE_CHECKING:
    from witnesslab.api.results import Result
    from witnesslab.honesty.evaluation import Evaluation
    from witnesslab.honesty.profile.results import Profile
    from witnesslab.traces.grouping.audit import Audit
    from witnesslab.traces.ranking.results import Ranking
    from witnesslab.traces.trial.decide.decision import TrialDecision

# A frame keeps the page's styles and security policy apart from the notebook's.
_FRAME = Markup(
    '<iframe title="witnesslab result" sandbox="allow-scripts" srcdoc="{}"'
    ' style="width: 100%; height: 640px; border: 1px solid #dde2e8; resize: vertical"></iframe>'
)


class View(NamedTuple):
    page: Callable[[], str]
    show: Callable[[], None]  # prints

    def html(self) -> str:
        # Without a base, a link to a heading would load the notebook into the frame.
        return _FRAME.format(self.page().replace("<head>", '<head><base href="about:srcdoc">', 1))

    def text(self) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            self.show()
        return printed.getvalue().rstrip()


def profile_view(profile: "Profile") -> View:
    from witnesslab.honesty.profile.page import profile_page
    from witnesslab.honesty.profile.view import print_profile

    return View(partial(profile_page, profile), partial(print_profile, profile))


def evaluation_view(evaluation: "Evaluation") -> View:
    """The page is the profile's: the full report holds every case, and their answers."""
    view = profile_view(evaluation.profile)

    def show() -> None:
        view.show()
        say(f"Report: {evaluation.report}")

    return View(view.page, show)


def claim_view(result: "Result") -> View:
    from witnesslab.api.results import outline_of

    return _outline_view(outline_of(result))


def audit_view(audit: "Audit") -> View:
    from witnesslab.traces.grouping.page import audit_page
    from witnesslab.traces.grouping.view import print_audit

    page = partial(audit_page, audit, "traces")
    return View(page, partial(print_audit, audit, Path("STORE"), None))


def ranking_view(ranking: "Ranking") -> View:
    from witnesslab.traces.ranking.page import ranking_page
    from witnesslab.traces.ranking.view import print_ranking

    return View(partial(ranking_page, ranking), partial(print_ranking, ranking))


def decision_view(decision: "TrialDecision") -> View:
    """Like a study's page, it leaves out trace text, since notebooks get shared."""
    from witnesslab.traces.trial.decide.view import decision_blocks

    title = f"Trial {decision.trial}" if decision.trial else "Trials"
    return _outline_view(Outline(title, decision_blocks(decision, with_text=False)))


def _outline_view(outline: Outline) -> View:
    return View(partial(view_html, outline), partial(print_view, outline))
