"""The live graph: which nodes a session has, and which of them share a process."""

from parsewave.errors import InputError, spelling_hint
from parsewave.nodes.messages import Plan
from parsewave.nodes.node import NodeSpec
from parsewave.pipelines.config import MOVABLE_NODES

_BUILT_IN = [
    NodeSpec("intake", "intake:Intake", ["calibration"], ["eeg", "arrivals"], "source"),
    NodeSpec("clock", "clock:Clock", ["arrivals"], ["events"]),
    NodeSpec("words", "words:Words", ["events"], ["words"]),
    NodeSpec("parser", "parser:Parser", ["words"], ["metrics", "parses"]),
    NodeSpec("calibration", "calibration:Calibration", ["eeg"], ["calibration"]),
    NodeSpec(
        "regression",
        "regression:Regression",
        ["words", "metrics", "eeg", "events", "calibration"],
        ["results"],
    ),
    NodeSpec(
        "dashboard",
        "views.dashboard:Dashboard",
        ["words", "metrics", "parses", "eeg", "results", "calibration"],
        [],
        "view",
    ),
    NodeSpec("mqtt", "views.mqtt:Mqtt", ["words", "metrics", "results"], [], "view"),
    NodeSpec("outlet", "views.outlet:Outlet", ["words", "metrics"], [], "view"),
]
_PACKAGE = "parsewave.nodes."
_STAND_IN = _PACKAGE + "remote.stand_in:StandIn"
_SHARING = [["clock", "words"], ["dashboard", "mqtt"]]
MOVABLE = {s.name: _PACKAGE + s.factory for s in _BUILT_IN if s.name in MOVABLE_NODES}


def nodes_of(plan: Plan) -> list[NodeSpec]:
    config, outlet = plan.config, plan.config["outlet"]["enabled"]
    is_wanted = {
        "calibration": plan.is_live or not plan.is_settled,
        "dashboard": plan.dashboard_url,
        "mqtt": config["mqtt"]["host"],
        "outlet": plan.is_live if outlet is None else outlet,
    }
    specs = [
        spec._replace(
            factory=_PACKAGE + spec.factory,
            inputs=[topic for topic in spec.inputs if is_wanted.get(topic, True)],
        )
        for spec in _BUILT_IN
        if is_wanted.get(spec.name, True)
    ]
    specs += [NodeSpec(name, **own) for name, own in config["nodes"].items()]
    _check_topics(specs)
    moved = config["remote"]["nodes"]
    return [spec._replace(factory=_STAND_IN) if spec.name in moved else spec for spec in specs]


def processes_of(specs: list[NodeSpec], config: dict) -> list[list[NodeSpec]]:
    """A stand-in has a process to itself, since it starts over by leaving it."""
    named = {name for group in config["processes"] for name in group}
    groups = config["processes"] + [group for group in _SHARING if not named & set(group)]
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
