"""The live graph: which nodes a session has, and which of them share a process."""

from parsewave.errors import InputError, spelling_hint
from parsewave.nodes.live_settings import opening_seconds
from parsewave.nodes.messages import Plan
from parsewave.nodes.node import NodeSpec

MOVABLE = {
    "parser": "parsewave.nodes.parser:Parser",
    "regression": "parsewave.nodes.regression:Regression",
}
"""The built-in nodes that a second machine can run."""
_STAND_IN = "parsewave.nodes.remote.stand_in:StandIn"
_SHARING = [["clock", "words"], ["dashboard", "mqtt"]]


def nodes_of(plan: Plan) -> list[NodeSpec]:
    config, live = plan.config, plan.is_live
    calibration = ["calibration"] * (live or bool(opening_seconds(config, live)))
    measured = ["words", "metrics"]
    outlet = live if config["outlet"]["enabled"] is None else config["outlet"]["enabled"]
    built_in = [
        ("intake", calibration * (live and config["live"]["play"]), ["eeg", "arrivals"], "source"),
        ("clock", ["arrivals"], ["events"], "analysis"),
        ("words", ["events"], ["words"], "analysis"),
        ("parser", ["words"], ["metrics", "parses"], "analysis"),
        ("calibration", ["eeg"], calibration, "analysis" * bool(calibration)),
        ("regression", [*measured, "eeg", "events", *calibration], ["results"], "analysis"),
        (
            "dashboard",
            [*measured, "eeg", "parses", "results", *calibration],
            [],
            "view" * bool(plan.dashboard_url),
        ),
        ("mqtt", [*measured, "results"], [], "view" * bool(config["mqtt"]["host"])),
        ("outlet", measured, [], "view" * outlet),
    ]
    specs = [
        NodeSpec(
            name,
            f"parsewave.nodes.{'views.' * (role == 'view')}{name}:{name.title()}",
            inputs,
            outputs,
            role,
        )
        for name, inputs, outputs, role in built_in
        if role
    ]
    specs += [NodeSpec(name, **own) for name, own in config["nodes"].items()]
    _check_topics(specs)
    moved = config["remote"]["nodes"]
    return [spec._replace(factory=_STAND_IN) if spec.name in moved else spec for spec in specs]


def processes_of(specs: list[NodeSpec], config: dict) -> list[list[NodeSpec]]:
    """A stand-in has a process to itself, since it starts over by leaving it."""
    groups = [[name for name in group if name != "replay"] for group in config["processes"]]
    named = {name for group in groups for name in group}
    groups += [group for group in _SHARING if not named & set(group)]
    groups = [[name for name in group if name not in config["remote"]["nodes"]] for group in groups]
    groups += [[spec.name] for spec in specs if not any(spec.name in group for group in groups)]
    filled = ([spec for spec in specs if spec.name in group] for group in groups)
    return sorted(filter(None, filled), key=lambda group: specs.index(group[0]))


def _check_topics(specs: list[NodeSpec]) -> None:
    topics = [topic for spec in specs for topic in spec.outputs]
    for spec in specs:
        for topic in spec.inputs:
            if topic not in topics:
                raise InputError(
                    f"The {spec.name} node reads '{topic}', which no node publishes. "
                    f"Topics: {', '.join(topics)}.{spelling_hint(topic, topics)}"
                )
    for topic in topics:
        if topics.count(topic) > 1 or topic == "plan":
            raise InputError(f"The topic '{topic}' is taken. Give your node's another name.")
