"""What all followers share."""

from collections.abc import Iterable
from typing import Any

from parsewave.nodes.messages import HeardWord


class Follower:
    """What it gives must depend on the events alone, so that a restart gives the same again."""

    is_over = False
    """No more words are to come."""
    awaited = ""
    """What it is waiting for, if the experimenter should be told when that takes long."""
    keeps_to_script = True
    """Whether the script says which word will follow each."""

    def step(self, event: Any) -> Iterable[HeardWord]:
        raise NotImplementedError
