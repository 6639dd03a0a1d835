"""A training's progress on standard error: a bar with the time left, and the dev scores as they come."""

from collections.abc import Sequence
from dataclasses import replace

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.text import Text

from tp_rationale.inference.results import Explanation
from tp_rationale.messages import printable
from tp_rationale.reports.tables import figure
from tp_rationale.reports.terminal import highlight
from tp_rationale.training.events import Listener, Row

_READERS = {"": "rationale", "complement_": "complement", "full_text_": "full text"}
_MEASURES = {"micro_f1": "micro F1", "accuracy": "accuracy", "mse": "squared error"}


def _line(first: str, cells: Sequence[str]) -> str:
    widths = (29 - len(first), 12, 11, 7, 8)
    return (
        first + "".join(f" {cell}".rjust(width) for cell, width in zip(cells, widths, strict=True))
    ).rstrip()


class TerminalProgress(Listener):
    """Draws the bar on a terminal, and prints plain lines elsewhere."""

    def __init__(self) -> None:
        self.console = Console(stderr=True, highlight=False, markup=False, emoji=False)
        self.bar = Progress(
            TextColumn("{task.description:<11}"),
            BarColumn(bar_width=30),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("gone,"),
            TimeRemainingColumn(),
            TextColumn("left"),
            console=self.console,
            transient=True,
            refresh_per_second=2,
            speed_estimate_period=90,
            disable=not (self.console.is_terminal or self.console.is_jupyter),
        )
        self.task = self.bar.add_task("", start=False)
        self.costs: dict[str, float] = {}
        self.heading = ""

    def _print(self, text: Text) -> None:
        self.console.print(text, soft_wrap=not self.console.is_terminal)

    def notice(self, message: str) -> None:
        lines = "\n".join(map(printable, message.split("\n")))
        self._print(Text(lines, style="yellow" if message.startswith("Warning") else ""))

    def planned(self, costs: dict[str, float]) -> None:
        self.costs = costs
        self.bar.reset(self.task, total=sum(costs.values()), description=next(iter(costs), ""))
        self.bar.start()

    def advanced(self, phase: str, step: int, steps: int) -> None:
        if phase not in self.costs:
            self.bar.update(self.task, description=phase)
            return
        names = list(self.costs)
        before = sum(self.costs[name] for name in names[: names.index(phase)])
        # The bar stops short of its end, where its clock would stop while the model is being saved.
        done = min(before + self.costs[phase] * step / max(steps, 1), 0.99 * sum(self.costs.values()))
        saving = phase == names[-1] and step == steps
        self.bar.update(self.task, description="saving" if saving else phase, completed=done)

    def checked(self, row: Row) -> None:
        """Print a line for each measure in the row: targets of classes and of ratings may be mixed."""
        measures = [name for name in _MEASURES if any(prefix + name in row for prefix in _READERS)]
        if not measures and "mean_words" not in row:
            return
        first, *others = measures or [self.heading or "accuracy"]
        if first == "micro_f1":  # most tags are absent, so their accuracy says little
            others = []
        if first != self.heading:
            self.heading = first
            heading = _line(f"Dev {_MEASURES[first]}", [*_READERS.values(), "words", "pieces"])
            self._print(Text(f"\n{heading}", style="bold"))

        def scores(measure: str, *sizes: str) -> list[str]:
            keys = [*(prefix + measure for prefix in _READERS), *sizes]
            return [figure(key, row[key]) if key in row else "" for key in keys]

        title = f"{row['phase']} {row['step']:>{max(16 - len(row['phase']), 1)}}"
        self._print(Text(_line(title, scores(first, "mean_words", "mean_pieces"))))
        for measure in others:
            self._print(Text(_line(f"  {_MEASURES[measure]}", [*scores(measure), "", ""])))

    def finished(self, examples: Sequence[Explanation]) -> None:
        self.close()
        self._print(Text("\nExamples", style="bold"))
        for example in examples:
            self._print(highlight(replace(example, synthetic=False)))  # one notice follows for them all
        self.console.print()

    def close(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()
