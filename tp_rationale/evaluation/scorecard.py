"""Every score of one target on one test set. `docs/evaluation.md` defines the keys."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tp_rationale.evaluation.audit.readers import audit
from tp_rationale.evaluation.keyword_model import Features, LinearReader
from tp_rationale.evaluation.masks import Masks, filled, with_spans
from tp_rationale.evaluation.observations import Method, Observations
from tp_rationale.evaluation.pooled_scores import TargetAnswers, rare_recall
from tp_rationale.targets import Scores, metrics
from tp_rationale.targets.metrics import bootstrap


class Attempt(NamedTuple):
    """One method's answers and rationales for the test texts."""

    answers: np.ndarray
    masks: Masks
    tokens: np.ndarray
    """`metrics.token_counts` of the texts that a person marked."""
    truths_of_tokens: np.ndarray


class Scorecard:
    """The method and its baselines on one target. `seen` has only test texts whose answer is known."""

    def __init__(self, seen: Observations, linear: tuple[LinearReader, Scores] | None) -> None:
        self.seen, self._target, self._truths = seen, seen.target, seen.test.truths
        self._with_spans = with_spans(seen.method.masks)
        self._methods = {"model": seen.method, "all": self._all_words(), **seen.baselines}
        self.attempts = {
            name: self._attempt(
                seen.target.decide(each.outputs), each.masks, each.annotated_masks, each.support
            )
            for name, each in self._methods.items()
        }
        self.linear_full_text: np.ndarray | None = None
        self._about_linear: Scores = {}
        if linear:
            self._try_linear(*linear)

    def scores(self, features: Features | None, thorough: bool) -> Scores:
        """Return the method's scores, with its baselines and its audit."""
        seen, target, measure = self.seen, self._target, self._target.measure
        findings = audit(seen, features, thorough)
        findings["grounds"].rows.update(self._second_opinions())
        baselines = {name: self._method_scores(name) for name in self.attempts}
        if self.linear_full_text is not None:
            whole = self._answer_scores(self.linear_full_text)
            baselines["linear"] |= {
                f"full_text_{key}": value for key, value in whole.items()
            } | self._about_linear
        card = {
            "kind": target.kind,
            "examples": len(self._truths),
            f"complement_{measure}": None,
            **baselines.pop("model"),
            **absence_scores(seen.method.masks, seen.test.lengths),
            f"full_text_{measure}": baselines["all"][measure],
            f"fresh_complement_{measure}": findings[f"fresh_complement_{measure}"],
            target.constant_key: target.score(self._truths, seen.constant_answers),
            "sufficiency": self._change(seen.classifier_on_rationale),
            "comprehensiveness": self._change(seen.classifier_on_complement),
            **target.details(self._truths, seen.method.outputs, seen.unfamiliar),
        }
        own, whole_text = self.attempts["model"], np.array([mask is None for mask in seen.method.masks])
        for number, label in enumerate(target.labels):
            inside = self._truths == number
            card["per_class"][label] |= metrics.token_scores(own.tokens[own.truths_of_tokens == number])
            card["per_class"][label]["whole_text_fraction"] = metrics.ratio(
                whole_text[inside].sum(), inside.sum()
            )
        if "rare_recall" in card:
            self._add_recall(card["coverage"])
        return card | {"baselines": baselines, "audit": findings}

    def intervals(self) -> dict[str, list[float]]:
        """Return a 95% interval for each main score."""
        target = self._target
        truths = self._truths
        own = self.attempts["model"]
        measure = self._target.measure
        full_text = np.abs(target.utilities(truths, self.attempts["all"].answers))
        by_text = {
            f"full_text_{measure}": full_text,
            f"{measure}_minus_full_text": np.abs(target.utilities(truths, own.answers)) - full_text,
        }

        skewed = target.headline == "accuracy" and self._answered(own.answers).rare.any()
        compared = [target.headline, "macro_f1"] if skewed else [target.headline]

        def of_answers(rows: np.ndarray) -> dict[str, float]:
            found = target.main_scores(truths[rows], own.answers[rows])
            if self.linear_full_text is not None:
                linear = target.main_scores(truths[rows], self.linear_full_text[rows])
                found |= {f"{key}_minus_linear": found[key] - linear[key] for key in compared}
            return found | {name: values[rows].mean() for name, values in by_text.items()}

        found = bootstrap(of_answers, len(truths)) | token_intervals(own.tokens)
        if (complement := self._complement_utilities(self.seen.method)) is not None:
            found |= bootstrap(
                lambda rows: {f"complement_{measure}": complement[rows].mean()}, len(complement)
            )
        return found

    def _answered(self, answers: np.ndarray) -> TargetAnswers:
        return TargetAnswers(self._target, np.arange(len(answers)), self._truths, answers)

    def _answer_scores(self, answers: np.ndarray) -> Scores:
        return self._target.scores(self._truths, answers) | rare_recall([self._answered(answers)])

    def _add_recall(self, coverage: Scores) -> None:
        """Give each point the share of the rare classes' texts that get their class, or are left for review."""
        own, decided = self._answered(self.seen.answers), self._target.decided(self.seen.method.outputs)
        passed = [metrics.passes(decided, point["threshold"]) for point in coverage["curve"]]
        passed.append(metrics.passes(decided, self._target.thresholds) & ~self.seen.unfamiliar)
        for point, handled in zip([*coverage["curve"], coverage], passed, strict=True):
            point["recall_with_review"] = 1 - (handled & (own.answers != own.truths))[own.rare].mean()

    def _method_scores(self, name: str) -> Scores:
        attempt = self.attempts[name]
        card = self._answer_scores(attempt.answers)
        if (
            name in self._methods
            and (complement := self._complement_utilities(self._methods[name])) is not None
        ):
            card[f"complement_{self._target.measure}"] = complement.mean()
        return card | rationale_scores([attempt])

    def _complement_utilities(self, method: Method) -> np.ndarray | None:
        rows = self._with_spans
        if method.complement_outputs is None or not len(rows):
            return None
        return np.abs(
            self._target.utilities(self._truths[rows], self._target.decide(method.complement_outputs[rows]))
        )

    def _change(self, part: np.ndarray) -> float | None:
        rows = self._with_spans
        return self._target.change(self.seen.full_text_outputs[rows], part[rows]) if len(rows) else None

    def _attempt(
        self, answers: np.ndarray, masks: Masks, annotated_masks: Masks | None, support: Masks | None = None
    ) -> Attempt:
        """A baseline is compared with people on the same texts as the method. A missed tag is not compared."""
        seen, compared = self.seen, support or masks
        texts, own = seen.test, seen.method.masks
        if seen.annotated is not None and seen.method.annotated_masks is not None:
            texts, own, compared = seen.annotated, seen.method.annotated_masks, annotated_masks or []
        rows = [
            row
            for row, marked in enumerate(texts.human[: len(compared)])
            if marked is not None and marked.any() and (own[row] is not None or self._target.kind != "tag")
        ]
        marked = texts.take(np.array(rows, int))
        tokens = metrics.token_counts(filled([compared[row] for row in rows], marked.lengths), marked.human)
        return Attempt(answers, masks, tokens, marked.truths)

    def _all_words(self) -> Method:
        def everything(like: Masks) -> Masks:
            return [None if mask is None else np.ones(len(mask), bool) for mask in like]

        method = self.seen.method
        annotated = method.annotated_masks and everything(method.annotated_masks)
        return Method(everything(method.masks), self.seen.full_text_outputs, annotated_masks=annotated)

    def _second_opinions(self) -> dict[str, np.ndarray]:
        """Return the texts on which the full-text classifier and the linear model side with or against the label."""
        target, linear = self._target, self.linear_full_text
        rows = {"label_unlikely": target.rules_out(self._truths, self.seen.full_text_outputs)}
        if linear is not None and target.labels:
            rows["linear_right"] = np.flatnonzero(linear == self._truths)
            rows["linear_agrees"] = np.flatnonzero(linear == self.seen.answers)
        elif linear is not None:
            rows["linear_agrees"] = target.rules_out(self._truths, linear[:, None])
        return rows

    def _try_linear(self, reader: LinearReader, about: Scores) -> None:
        seen, annotated_masks, self._about_linear = self.seen, None, about
        self.linear_full_text = reader.decide(reader.features.of(seen.test.words))
        if seen.annotated and seen.method.annotated_masks:
            annotated_masks = reader.top_words(seen.annotated.words, seen.method.annotated_masks)
        answers, masks = self.linear_full_text.copy(), list(seen.method.masks)
        if len(rows := self._with_spans):
            tested = seen.take(rows)
            top = reader.top_words(tested.test.words, tested.method.masks)
            # A few strong words at the length of a whole text would overshoot any rating.
            shares = np.array(
                [1.0 if seen.target.labels or mask is None or not mask.any() else mask.mean() for mask in top]
            )
            answers[rows] = reader.decide(
                reader.features.of(tested.test.words, top).multiply(np.sqrt(shares)[:, None])
            )
            for row, mask in zip(rows, top, strict=True):
                masks[row] = mask
        self.attempts["linear"] = self._attempt(answers, masks, annotated_masks)


def rationale_scores(attempts: Sequence[Attempt]) -> Scores:
    """Return the size of the rationales and their token scores, pooled over one or more targets."""
    masks = [mask for each in attempts for mask in each.masks if mask is not None]
    sizes = metrics.mask_sizes(masks)
    tokens = metrics.token_scores(np.concatenate([each.tokens for each in attempts]))
    return (sizes if masks else dict.fromkeys(sizes)) | tokens


def absence_scores(masks: Masks, lengths: Sequence[int]) -> Scores:
    """Return the share of answers from the whole text, and of words selected when those count in full."""
    words = (length if mask is None else mask.sum() for mask, length in zip(masks, lengths, strict=True))
    return {
        "whole_text_fraction": 1 - len(with_spans(masks)) / len(masks),
        "selected_fraction_with_whole_texts": metrics.ratio(sum(words), sum(lengths)),
    }


def token_intervals(tokens: np.ndarray) -> dict[str, list[float]]:
    """Return intervals for the token scores, if people marked any text."""

    def scores(rows: np.ndarray) -> dict[str, float]:
        values = metrics.precision_recall_f1(*tokens[rows, :3].sum(axis=0))
        return dict(zip(("token_precision", "token_recall", "token_f1"), values, strict=True))

    return bootstrap(scores, len(tokens)) if len(tokens) else {}
