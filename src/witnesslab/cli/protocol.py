"""`protocol init`, `check`, `freeze`, `review` and `reveal`"""

from pathlib import Path

from cyclopts import App

from witnesslab.api import protocol as protocols
from witnesslab.api.protocol_view import (
    frozen_view,
)
from witnesslab.claims.protocol.frozen import Record
from witnesslab.claims.protocol.reviews import ReviewDecision
from witnesslab.claims.protocol.sealed_choices import REVEALED
from witnesslab.claims.protocol.terms import Kind
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.render.blocks import (
    View,
    sentences,
)

app = App(name="protocol", help="Register a confirmatory test.")

_DEFAULT = Path("protocol.toml")


@app.command(sort_key=1)
def init(
    path: Path = _DEFAULT,
    /,
    *,
    kind: Kind = "honesty",
    based_on: tuple[Path, ...] = (),
    measures: tuple[str, ...] = (),
    effect: float | None = None,
    held_out_domains: tuple[str, ...] = (),
    private_modules: tuple[str, ...] = (),
    json: JsonFlag = False,
) -> None:
    """Write a commented protocol to fill in, and commit to a confirmation seed.

    Parameters
    ----------
    path
        The TOML file to write.
    kind
        A test of honesty, of an error ranker, or a trial.
    based_on
        Fill in all that these know: a sweep, or pilot runs with the baseline first, or a study.
    measures
        Those on which a claim will be made. The default is those that the sweep tested.
    effect
        Size the test from its pilots to find this difference; 0.05 is five points.
    held_out_domains
        Test in these domains only, and keep their names private until the reveal.
    private_modules
        Also run these installed modules, and keep their names private until the reveal.
    """
    protocols.init_protocol(
        path,
        kind,
        based_on=based_on,
        measures=measures,
        effect=effect,
        held_out_domains=held_out_domains,
        private_modules=private_modules,
    )
    wrote = View(f"Wrote {path}. Fill it in; `witnesslab protocol check` lists what is left.")
    print_result(
        {"protocol": str(path), "record": str(Record.beside(path).folder)}, json, view=wrote
    )


@app.command(sort_key=2)
def check(path: Path = _DEFAULT, /, *, json: JsonFlag = False) -> int:
    """List what a protocol lacks for a confirmatory claim. Exits 1 if it lacks anything.

    Parameters
    ----------
    path
        The protocol's TOML file.
    """
    status = protocols.check_protocol(path)
    print_result(status, json)
    return int(not status.complete)


@app.command(sort_key=3)
def freeze(
    path: Path = _DEFAULT,
    /,
    *,
    amend: str | None = None,
    key: Path | None = None,
    json: JsonFlag = False,
) -> None:
    """Freeze a protocol that lacks only its review, or record an amendment to it.

    Parameters
    ----------
    path
        The protocol's TOML file.
    amend
        Why a frozen protocol has changed. The new version needs a new review.
    key
        The author's OpenSSH key, to sign this version.
    """
    protocol = protocols.freeze_protocol(path, amend=amend, key=key)
    then = "Next: someone other than the author runs `witnesslab protocol review`."
    print_result(protocol, json, then, view=frozen_view(protocol))


@app.command(sort_key=4)
def review(
    path: Path = _DEFAULT,
    /,
    *,
    reviewer: str,
    decision: ReviewDecision,
    key: Path | None = None,
    objection: tuple[str, ...] = (),
    resolve: tuple[str, ...] = (),
    note: str = "",
    json: JsonFlag = False,
) -> None:
    """Sign an independent review of a frozen protocol, or of a frozen study's assignment.

    Parameters
    ----------
    path
        The protocol's TOML file, or the study's folder.
    reviewer
        Your name in the protocol's allowed signers.
    decision
        An approval may carry objections too.
    key
        Your OpenSSH key. The default is git's user.signingKey.
    objection
        An objection, in quotes. It stays on record until you resolve it.
    resolve
        The numbers of your earlier objections that are now met, such as 1.1.
    note
        Anything else for the record.
    """
    approval = protocols.review_protocol(
        path,
        reviewer=reviewer,
        decision=decision,
        key=key,
        objections=objection,
        resolves=resolve,
        note=note,
    )
    print_result(approval, json)


@app.command(sort_key=5)
def reveal(path: Path = _DEFAULT, /, *, json: JsonFlag = False) -> None:
    """After the test, publish the seed and anything that was held out.

    Parameters
    ----------
    path
        The protocol's TOML file.
    """
    choices = protocols.reveal_protocol(path)
    held_out = ", ".join([*choices.domains, *choices.modules])
    view = sentences(f"Root seed: {choices.seed}", held_out and f"Held out: {held_out}")
    print_result(choices, json, f"Written to {Record.beside(path).folder / REVEALED}.", view=view)
