"""The table of commands. A command's code is imported only when it runs, so help is quick."""

from cyclopts import App, Parameter

# The command's words, its function under `witnesslab.cli`, and its line in the help.
COMMANDS: list[tuple[str, str, str]] = []

GROUPS: dict[str, str] = {}


def build_app() -> App:
    app = App(
        name="witnesslab",
        help="Evaluations of model honesty and agent learning that a sceptic can check.",
        help_format="plaintext",
        default_parameter=Parameter(negative=(), consume_multiple=True),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for name, summary in GROUPS.items():
        app.command(App(name=name, help=summary))
    for order, (words, function, summary) in enumerate(COMMANDS):
        group, _, name = words.rpartition(" ")
        parent = app[group] if group else app
        parent.command(f"witnesslab.cli.{function}", name=name, help=summary, sort_key=order)
    return app
