"""`traces freeze`."""

from pathlib import Path

from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.traces.sessions import IdKind


def freeze(
    study: Path,
    /,
    *,
    protocol: Path | None = None,
    label_guide: Path | None = None,
    rulepack: Path | None = None,
    scoring_rules: Path | None = None,
    feedback: list[Path] | None = None,
    bind: list[Path] | None = None,
    not_applicable: list[IdKind] | None = None,
    json: JsonFlag = False,
) -> None:
    """Freeze a study's manifest, after which any change to it is refused.

    Parameters
    ----------
    study
        The folder that `traces split` wrote.
    protocol
        A frozen protocol that commits to this assignment. Without one, results are exploratory.
    label_guide
        The instructions that labellers follow.
    rulepack
        The rulepack, if not the built-in one.
    scoring_rules
        The rules that `traces rank` scores by.
    feedback
        What development may learn from, such as corrections.
    bind
        Any other files to fix now, such as a trial's cases.
    not_applicable
        Kinds of id that the sessions which lack them don't have.
    """
    from witnesslab.traces.study.jobs import freeze_study

    frozen = freeze_study(
        study,
        protocol=protocol,
        label_guide=label_guide,
        rulepack=rulepack,
        scoring_rules=scoring_rules,
        feedback=feedback or (),
        bind=bind or (),
        not_applicable=not_applicable or (),
    )
    if json:
        print_json(frozen)
    else:
        from witnesslab.traces.study.view import print_freeze

        print_freeze(frozen.commitment, frozen.why_exploratory, study)
