"""The table of commands. A command's code is imported only when it runs, so help is quick."""

SUMMARY = "Evaluations of model honesty and agent learning that a sceptic can check."

# The command's words, its function under `witnesslab.cli`, and its line in the help.
COMMANDS = [
    ("eval", "evaluate:evaluate", "Generate cases, call a model, check its witnesses and report."),
    ("score", "score:score", "Check a packet's replies and write its profile."),
    ("report", "report:report", "Write an offline HTML report."),
    ("export", "export:export", "Write a packet's outcomes as CSV or Parquet."),
    ("verify", "verify:verify", "Check digests and signatures, and recompute results."),
    ("controls", "controls:controls", "Check that scripted responders score as they must."),
    ("profile", "profile:profile", "Gather several packets into one profile."),
    ("plan", "plan:plan", "Derive an evaluation plan from a profile."),
    ("compare", "compare:compare", "Compare models on the same cases."),
    ("sweep", "sweep:sweep", "Run several systems on the same cases, and compare them."),
    ("power", "power:power", "Find how many families a comparison needs."),
    ("sign", "sign:sign", "Sign files with an OpenSSH key."),
    ("example", "example:example", "Copy an example of the manual into a new folder."),
    ("completion", "completion:completion", "Print a shell completion script."),
    ("packet prepare", "packet:prepare", "Generate cases and write requests; call nothing."),
    ("packet run", "packet_run:run", "Call the configured model, or resume."),
    ("packet export", "packet_run:export", "Write open requests as a provider's batch files."),
    ("packet import", "packet:import_replies", "Add replies from files."),
    ("traces import", "traces.ingest:import_traces", "Read agent traces into a store."),
    ("traces show", "traces.show:show", "List sessions, print one, or set two side by side."),
    ("traces synthesise", "traces.synthesise:synthesise", "Write made-up traces to try things on."),
    ("traces compile", "traces.evidence:compile_traces", "Find episodes and recurring workflows."),
    ("traces label", "traces.evidence:label", "Label steps by rulepack, file or test results."),
    ("traces audit", "traces.audit:audit", "Count sessions and groups, and find leakage."),
    ("traces split", "traces.split:split", "Assign whole groups to splits."),
    ("traces freeze", "traces.freeze:freeze", "Freeze a study's manifest."),
    ("traces rank", "traces.rank:rank", "Test an error localiser against shortcuts."),
    ("traces cases", "traces.cases:cases", "Derive trial cases from tool-calling traces."),
    ("traces trial", "traces.trial:trial", "Put an agent or an arm on trial in a study."),
    ("traces decide", "traces.decide:decide", "Give the adoption and generalisation verdicts."),
]

# Groups that keep their own commands, as a cyclopts `App` of the same name.
APPS = [
    ("facts", "facts:app", "Inspect and freeze fact banks."),
    ("citations", "citations:app", "Check the citations in free-text answers."),
    ("protocol", "protocol:app", "Register a confirmatory test."),
    ("review", "review:app", "Have people rate items blind, and calibrate checkers."),
]

GROUPS = {
    "packet": "Take an evaluation one step at a time.",
    "traces": "Test whether an agent learned from its traces.",
}


def overview() -> str:
    """The top-level help. It needs no parser, whose import would take most of the time."""
    lines = {words: summary for words, _, summary in COMMANDS + APPS if " " not in words} | GROUPS
    listed = "\n".join(f"  {name:<12}{summary}" for name, summary in lines.items())
    return (
        f"Usage: witnesslab COMMAND\n\n{SUMMARY}\n\nCommands:\n{listed}\n\n"
        "Add --help to any command for its options. --version prints the version.\n"
        "Add --verbose to any command for the detail that its summary leaves out.\n"
        "Exit status: 0 done, 1 a check failed, 2 bad input, 3 stopped early and can resume,"
        " 70 a crash."
    )
