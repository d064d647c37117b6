"""What a node is, and what the runner gives it."""

import asyncio
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from parsewave.nodes.bus import Publisher, Subscription
from parsewave.nodes.messages import Plan


class NodeSpec(NamedTuple):
    name: str
    factory: str
    """`module:Class`; imported only in the process that runs it."""
    inputs: list[str]
    outputs: list[str]


@dataclass
class Port:
    inputs: dict[str, Subscription]
    outputs: dict[str, Publisher]
    stop: asyncio.Event
    """Set when sources should end early. Other nodes just run until their inputs end."""
    progress: dict[str, Any] = field(default_factory=dict)
    """Sent to the launcher a few times a second."""


class Node(Protocol):
    def __init__(self, plan: Plan) -> None:
        """Load and connect. No data flows until every node has been built."""

    async def run(self, port: Port) -> None:
        """Return once all the work is done; the runner then ends the node's topics."""
