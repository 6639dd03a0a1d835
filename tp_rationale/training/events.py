"""How a training tells the outside what is going on."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from tp_rationale.inference.results import Explanation

Row = dict[str, Any]
"""One line of the history: `phase`, `step`, means of the steps' reports, and scores on dev."""


class Listener:
    """Override what you want to hear. Nothing is done by default."""

    def notice(self, message: str) -> None:
        """Something that the user should know."""

    def planned(self, costs: dict[str, float]) -> None:
        """The phases to come, with the relative time that each should take."""

    def advanced(self, phase: str, step: int, steps: int) -> None:
        """A step has been taken."""

    def checked(self, row: Row) -> None:
        """The players have been scored on dev."""

    def finished(self, examples: Sequence[Explanation]) -> None:
        """The model has been saved, and has explained a few dev texts."""

    def close(self) -> None:
        """The training is over, well or not."""


class Listeners(Listener):
    """Tells several listeners."""

    def __init__(self, listeners: Sequence[Listener]) -> None:
        for name in ("notice", "planned", "advanced", "checked", "finished", "close"):
            setattr(self, name, functools.partial(self._tell, [getattr(each, name) for each in listeners]))

    @staticmethod
    def _tell(methods: list[Callable[..., None]], *arguments: Any) -> None:
        for method in methods:
            method(*arguments)
