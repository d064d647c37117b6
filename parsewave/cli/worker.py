from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parsewave.cli.options import Assignments, ConfigName


def worker(
    address: Annotated[str, Argument(metavar="HOST:PORT", help="This machine's, to listen on.")],
    keys: Annotated[
        Path | None, Option(metavar="DIR", help="From `parsewave keys`. Required off loopback.")
    ] = None,
    config: ConfigName = None,
    assignments: Assignments = None,
) -> None:
    """Run nodes for sessions on another machine, until Ctrl-C."""
    import asyncio

    from parsewave.cli.terminal import console
    from parsewave.nodes.remote.worker import serve
    from parsewave.pipelines.config import load_config
    from parsewave.pipelines.graph import MOVABLE

    settings = load_config(config, assignments or ())
    factories = MOVABLE | {name: own.factory for name, own in settings.nodes.items()}
    ready = f"Listening on {address} for: {', '.join(factories)}."
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(
            serve(address, keys or settings.remote.keys, factories, lambda: console.print(ready))
        )
