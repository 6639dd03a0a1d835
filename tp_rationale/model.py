"""A stored model, as Python programs use it."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tp_rationale.errors import UsageError
from tp_rationale.inference.results import Explanation, Explanations, Span
from tp_rationale.runtime import lean_imports, plain_graphs
from tp_rationale.store import folders
from tp_rationale.store.stored import StoredModel

if TYPE_CHECKING:
    from tp_rationale.reports.evaluation import Evaluation
    from tp_rationale.review.queue import Queue

SYNTHETIC_NOTICE = (
    "This model was trained on the synthetic sample, not on real reviews: its answers and scores only show "
    "that the program works. For the real data, train with --download or --data-dir DIR."
)


class Model(StoredModel):
    """One version of a model. Get one from `tp_rationale.train` or `tp_rationale.load`."""

    def explain(
        self,
        texts: str | Iterable[str] | Any,
        text_column: str | list[str] | None = None,
        *,
        weights: bool = False,
        runner_up: bool = False,
        passages: bool = False,
    ) -> Explanations:
        """Return one explanation for each text, in order. `texts` may be a data frame.

        `weights` gives word players' spans their weights, as phrases always have.
        `runner_up` adds the second most likely class, with its evidence.
        `passages` answers each sentence by itself, and lists those that are not of the default class.
        """
        source = texts
        if not (isinstance(texts, list) and all(isinstance(text, str) for text in texts)):
            from tp_rationale.datasets.sources import texts_from_memory

            trained_on = self.metadata["data"]["text_column"]
            texts = [texts] if isinstance(texts, str) else texts_from_memory(texts, text_column, trained_on)
        if passages and runner_up:
            raise UsageError(
                "A document has no one runner-up. Ask for passages or for the runner-up, not both."
            )
        explanations = self.passages(texts) if passages else self.answer(texts)
        weights &= not self.reads_phrases  # theirs come with every answer
        if not (weights or runner_up):
            return explanations.indexed_like(source)
        self.load_tensorflow()
        from tp_rationale.attribution.occlusion import add_weights, extended
        from tp_rationale.attribution.runner_up import add_runners_up

        probes = ((add_weights, weights), (add_runners_up, runner_up))
        chosen = [probe for probe, wanted in probes if wanted]
        return extended(self, explanations, chosen).indexed_like(source)

    def what_if(
        self, text: str, spans: Sequence[str | Span | tuple[int, int]], target: str | None = None
    ) -> Explanation:
        """Predict from spans that you choose: offsets, `Span`s, or phrases that occur once in the text.

        A model of several targets answers each from them, or the one `target` alone.
        """
        self.load_tensorflow()
        from tp_rationale.attribution.what_if import what_if

        return what_if(self, text, spans, target)

    def evaluate(
        self,
        data: Any = None,
        labels: Any = None,
        *,
        data_dir: str | Path | None = None,
        spans: str | Path | None = None,
        quick: bool = False,
        **settings: Any,
    ) -> "Evaluation":
        """Score the model on a file, a data frame, texts with `labels`, or else its own test split.

        `spans` is a file of another method's spans, to be scored in place of the model's. `quick` leaves
        out the trained baselines. `settings` say how to read the data, such as `rationale_column`.
        """
        from tp_rationale.evaluation.scored_rows import rows_to_score, without_learnt

        rows = rows_to_score(self, data, labels, data_dir, settings)
        with lean_imports():
            self.load_tensorflow()
            from tp_rationale.reports.evaluation import evaluate
        with plain_graphs():
            return evaluate(self, without_learnt(self, rows), spans, quick)

    def review(
        self,
        input: Any = None,
        *,
        limit: int | None = None,
        output: str | Path | None = None,
        format: str | None = None,
        **settings: Any,
    ) -> "Queue":
        """Rank the training rows whose label is probably wrong, or the texts of `input` that are worth labelling.

        `input` is a file, a data frame or some texts, and `settings` say how to read it, such as `text_column`.
        With named classes and no `input`, the texts are those that had no label. `limit` is then 50, and else 100.
        With `output`, the queue is also saved there.
        """
        from tp_rationale.review.queue import format_of, make_queue, read_inputs

        if input is None and settings:
            raise UsageError(f"{', '.join(settings)} would say how to read a file. Give the texts as well.")
        if format and not output:
            raise UsageError("format says how to write the queue. Give output as well.")
        chosen = output and format_of(output, format)
        inputs = None if input is None else read_inputs(self, input, settings, warnings.warn)
        queue = make_queue(self, inputs, limit, warnings.warn)
        if output:
            queue.save(output, str(chosen))
        return queue


def load(path: str | Path | None = None) -> Model:
    """Open a base folder's highest version, one version, or else the newest model in `saved_models/`."""
    return Model(folders.find_model(path))
