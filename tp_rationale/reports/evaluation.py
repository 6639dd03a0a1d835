"""What `evaluate` returns."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tp_rationale.files import atomic_file
from tp_rationale.inference.results import Explanation
from tp_rationale.store.folders import EXTRA

if TYPE_CHECKING:
    from tp_rationale.evaluation.audit.readers import Grounds
    from tp_rationale.evaluation.scored_rows import ScoredRows
    from tp_rationale.examples import Truth
    from tp_rationale.reports.report.automation import Thresholds
    from tp_rationale.store.stored import StoredModel


class Evaluation(dict[str, Any]):
    """The scores, as `evaluate --format json` prints them, with what the report needs."""

    def __init__(
        self,
        scores: dict[str, Any],
        explanations: Sequence[Explanation],
        truths: Sequence["Truth"],
        history: list[dict[str, Any]],
        grounds: "dict[str, Grounds] | None" = None,
        model: "StoredModel | None" = None,
    ) -> None:
        """`model` gave the answers. It is asked for thresholds and weights only when a report needs them."""
        super().__init__(scores)
        self._grounds, self._model = grounds, model
        self._weighed: Sequence[Explanation] = []
        self.explanations, self.truths, self.history = explanations, truths, history
        self.reading_notices: list[str] = []
        """What reading the rows turned up. It may quote them, so it is in neither the scores nor the report."""

    def report(self, path: str | Path | None = None, examples: bool = True) -> str:
        """Return the offline HTML report, and write it to `path` if given.

        Without `examples` it holds no text from the data.
        """
        from tp_rationale.reports.report.report_page import render_report

        page = render_report(
            dict(self),
            self.explanations,
            self.truths,
            self.history,
            examples,
            grounds=self._grounds,
            thresholds=self._thresholds,
            weigh=self._weigh,
        )
        if path is not None:
            with atomic_file(path) as file:
                file.write(page)
        return page

    def without_examples(self) -> dict[str, Any]:
        """Return the scores with no word or text from the data."""
        from tp_rationale.evaluation.audit.quoting import without_quotes

        return without_quotes(dict(self))

    @cached_property
    def _thresholds(self) -> "Thresholds | None":
        from tp_rationale.reports.report.automation import find_thresholds

        return None if self._model is None else find_thresholds(self._model)

    def _weigh(self, listed: list[Explanation]) -> Sequence[Explanation]:
        if self._model is not None and not self._weighed:
            from tp_rationale.reports.report.listed_texts import first_weighed

            self._weighed = first_weighed(self._model, listed)
        return self._weighed

    def __getstate__(self) -> dict[str, Any]:
        """A loaded model cannot be pickled."""
        return vars(self) | {"_thresholds": self._thresholds, "_model": None}

    def _repr_html_(self) -> str:
        import html

        page = html.escape(self.report())
        return f'<iframe title="Evaluation" sandbox="allow-scripts" srcdoc="{page}" width="100%" height="700"></iframe>'


def evaluate(model: "StoredModel", rows: "ScoredRows", spans: str | Path | None, quick: bool) -> Evaluation:
    """Score a model, or the spans in a file, and keep what the report needs."""
    from tp_rationale.evaluation.scoring import score_model

    for notice in rows.left_out:
        warnings.warn(notice, stacklevel=3)
    history = model.history() if (model.path / EXTRA / "history.json").exists() else []
    scores, explanations, truths, grounds = score_model(model, rows, spans, quick)
    result = Evaluation(scores, explanations, truths, history, grounds, model if spans is None else None)
    result.reading_notices = rows.notices
    return result
