"""A training's progress on standard error: a bar with the time left, and the dev scores as they come."""

from collections.abc import Sequence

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

from tp_rationale.data.messages import printable
from tp_rationale.inference.results import Explanation
from tp_rationale.reports.tables import figure
from tp_rationale.reports.terminal import highlight
from tp_rationale.training.events import Listener, Row

_READERS = {"": "rationale", "complement_": "complement", "full_text_": "full text"}


def describe_check(row: Row) -> str:
    """Return a row's dev scores as one line, or nothing if it has none."""
    measure = "mse" if "full_text_mse" in row else "accuracy"
    keys = {f"{prefix}{measure}": name for prefix, name in _READERS.items()}
    parts = [f"{name} {figure(key, row[key])}" for key, name in keys.items() if key in row]
    size = (
        f"; {row['mean_words']:.1f} words in {row['mean_pieces']:.1f} pieces" if "mean_words" in row else ""
    )
    return (
        f"dev {'squared error' if measure == 'mse' else measure}: {', '.join(parts)}{size}" if parts else ""
    )


class TerminalProgress(Listener):
    """Draws the bar on a terminal, and prints plain lines elsewhere."""

    def __init__(self) -> None:
        self.console = Console(stderr=True, highlight=False, markup=False, emoji=False)
        self.bar = Progress(
            TextColumn("{task.description:<11}"),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("time left"),
            TimeRemainingColumn(),
            console=self.console,
            transient=True,
            refresh_per_second=2,
            speed_estimate_period=90,
            disable=not (self.console.is_terminal or self.console.is_jupyter),
        )
        self.task = self.bar.add_task("", start=False)
        self.costs: dict[str, float] = {}

    def _print(self, text: Text) -> None:
        self.console.print(text, soft_wrap=not self.console.is_terminal)

    def notice(self, message: str) -> None:
        lines = "\n".join(map(printable, message.split("\n")))
        self._print(Text(lines, style="yellow" if message.startswith("Warning") else ""))

    def planned(self, costs: dict[str, float]) -> None:
        self.costs = costs
        self.bar.reset(self.task, total=sum(costs.values()), description=next(iter(costs)))
        self.bar.start()

    def advanced(self, phase: str, step: int, steps: int) -> None:
        names = list(self.costs)
        before = sum(self.costs[name] for name in names[: names.index(phase)])
        self.bar.update(self.task, description=phase, completed=before + self.costs[phase] * step / steps)

    def checked(self, row: Row) -> None:
        if scores := describe_check(row):
            self._print(Text.assemble((f"{row['phase']:<10} {row['step']:>4}  ", "dim"), scores))

    def finished(self, examples: Sequence[Explanation]) -> None:
        self.close()
        self._print(Text("\nExamples from dev", style="bold"))
        for example in examples:
            self._print(highlight(example))
        self.console.print()

    def close(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()
