"""Running the players on the test texts, and handing what they did to the scores, target by target."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tp_rationale.attribution.what_if import answered, as_spans
from tp_rationale.evaluation.masked_cases import MaskedCases, Rationales, TokenizedSplit
from tp_rationale.evaluation.observations import Method, Observations, picked
from tp_rationale.inference.results import Explanation
from tp_rationale.inference.unpacking import together
from tp_rationale.players.pooling import Pooling
from tp_rationale.store.session import Outputs
from tp_rationale.store.signatures import read_spans
from tp_rationale.store.stored import StoredModel
from tp_rationale.targets import Targets
from tp_rationale.text.corpus import offsets_of


def _read(
    model: StoredModel, test: TokenizedSplit, parts: list[MaskedCases]
) -> tuple[np.ndarray, list[Outputs]]:
    """Return the classifier's outputs on the whole texts, and its and the third player's on each of some parts.

    An answer that has no rationale is the whole text's. All is asked at once, so that a text's readings share a
    batch, in which a phrase is encoded once.
    """
    rows = np.concatenate([np.arange(len(test.texts)), *(cases.owners for cases in parts)])
    spans = [[(0, len(text))] for text in test.texts] + [
        offsets_of(test.offsets[row], np.flatnonzero(mask))
        for cases in parts
        for row, mask in zip(cases.owners, cases.corpus.per_text(cases.mask), strict=False)
    ]
    order = np.argsort(rows, kind="stable")
    read = read_spans(
        model, picked(test.texts, rows[order]), picked(spans, order), ("classifier", "complement")
    )
    read = {name: outputs[np.argsort(order)] for name, outputs in read.items()}
    full_text, first, found = read["classifier"][: len(test.texts)], len(test.texts), []
    for cases in parts:
        found.append({name: full_text.copy() for name in read})
        for name, outputs in read.items():
            found[-1][name][cases.owners, cases.which] = outputs[
                first + np.arange(len(cases.which)), cases.which
            ]
        first += len(cases.which)
    return full_text, found


def _pool(
    targets: Targets, test: TokenizedSplit, units: list[Outputs], parts: list[MaskedCases]
) -> tuple[np.ndarray, list[Outputs]]:
    """Return the same as `_read` for masks of whole phrases, from their scores, so that none is encoded again."""
    pooling, corpus = Pooling(targets), test.corpus
    flat = {
        name: np.concatenate([each[name][each["starts"] >= 0] for each in units])
        for name in ("scores", "complement_scores", "sizes")
    }
    # The graph's own phrases count: a later release may cut a text elsewhere.
    starts = [each["starts"][each["starts"] >= 0] for each in units]
    bias = np.stack([each["bias"] for each in units])
    owners = np.repeat(np.arange(len(units)), list(map(len, starts)))
    within = [
        np.searchsorted(own[1:], words[:, 0], "right")
        for own, words in zip(starts, test.offsets, strict=True)
    ]
    numbers = np.concatenate(within) + np.searchsorted(owners, corpus.rows)

    def pooled(name: str, kept: np.ndarray) -> np.ndarray:
        terms = pooling.terms(flat[name], flat["sizes"]) * kept[..., None]
        sums = (
            tf.math.unsorted_segment_sum(each, owners, len(units))
            for each in (terms, kept * flat["sizes"][:, None])
        )
        return pooling.outputs(next(sums), next(sums)[..., None], bias).numpy()

    everything, found = np.ones((len(owners), len(targets)), np.float32), []
    for cases in parts:
        kept = everything.copy()
        kept[numbers[corpus.places(cases.owners)], cases.which[cases.corpus.rows]] = cases.mask
        found.append({"classifier": pooled("scores", kept), "complement": pooled("complement_scores", kept)})
    return pooled("scores", everything), found


class Recording:
    """The method's rationales `own`, and any baselines'. The players' outputs are `[test texts, T, C]`."""

    def __init__(
        self,
        model: StoredModel,
        splits: dict[str, TokenizedSplit],
        explanations: Sequence[Explanation],
        own: Rationales,
        baselines: dict[str, Rationales],
        units: list[Outputs],
    ) -> None:
        self.explanations, self._splits, self._own, self._targets = explanations, splits, own, model.targets
        cases, others = own["test"], [each["test"] for each in baselines.values()]
        test, parts = splits["test"], [cases, cases.with_mask(~cases.mask), *others]
        found = _pool(model.targets, test, units, parts) if units else _read(model, test, parts)
        self._full_text, (shown, rest, *read) = found
        self._on_parts, self._complement = (shown["classifier"], rest["classifier"]), rest.get("complement")
        self._baselines = {
            name: (each, outputs["classifier"])
            for (name, each), outputs in zip(baselines.items(), read, strict=True)
        }

    def answer_anew(self) -> None:
        """Replace the served answers by the classifier's from the method's spans. It favours no way of selecting."""
        outputs, test = self._on_parts[0], self._splits["test"]
        by_target: list[list[Explanation]] = []
        for number, target in enumerate(self._targets):
            answers = target.answers(outputs[:, number, : target.size])
            masks = self._own["test"].of_target(number)
            by_target.append([])
            for served, offsets, mask, answer in zip(
                self.explanations, test.offsets, masks, answers, strict=True
            ):
                spans = as_spans(served.text, offsets, np.ones(len(offsets), bool) if mask is None else mask)
                anew = answered(target, served.parts[target.name], spans, answer)
                by_target[-1].append(dataclasses.replace(anew, basis="whole_text") if mask is None else anew)
        self.explanations = [together(self._targets, answers) for answers in zip(*by_target, strict=True)]
        self._complement = None

    def observations(self, unsampled: int) -> dict[str, Observations]:
        """Return what there is to score for each target."""
        return {
            target.name: self._of_target(number, unsampled) for number, target in enumerate(self._targets)
        }

    def _of_target(self, number: int, unsampled: int) -> Observations:
        target, test, question = self._targets[number], self._splits["test"], self._targets[number].question
        # A preset's test split may have a class that training never saw. It gets a column that never wins.
        seen = {
            str(answer)
            for row in test.examples
            if target.labels and (answer := row.answer(question)) is not None
        }
        unseen = sorted(seen - set(target.labels))
        longer = {
            name: own + [1.0] * len(unseen)
            for name in ("class_thresholds", "offsets")
            if (own := getattr(target, name))
        }
        widened = dataclasses.replace(target, labels=target.labels + unseen, **longer)
        served = widened.answers_in([each.parts[target.name] for each in self.explanations])

        def answers(outputs: np.ndarray) -> np.ndarray:
            own = np.pad(target.answers(outputs[:, number, : target.size]), [(0, 0), (0, len(unseen))])
            return np.where(test.corpus.lengths[:, None] > 0, own, served)

        def method(
            rationales: Rationales, outputs: np.ndarray, complement: np.ndarray | None = None
        ) -> Method:
            annotated = rationales["annotated"].of_target(number) if "annotated" in rationales else None
            support = rationales["support"].of_target(number) if "support" in rationales else None
            return Method(rationales["test"].of_target(number), outputs, complement, annotated, support)

        texts = {
            name: split.answered(widened, marks=name in ("test", "annotated"))
            for name, split in self._splits.items()
            if name != "annotated" or name in self._own
        }
        return Observations(
            widened,
            method=method(self._own, served, None if self._complement is None else answers(self._complement)),
            full_text_outputs=answers(self._full_text),
            classifier_on_rationale=answers(self._on_parts[0]),
            classifier_on_complement=answers(self._on_parts[1]),
            unfamiliar=np.array([each.unfamiliar for each in self.explanations]),
            train_masks=self._own["train"].of_target(number) if "train" in self._own else None,
            unsampled=unsampled,
            baselines={
                name: method(each, answers(outputs)) for name, (each, outputs) in self._baselines.items()
            },
            **texts,
        )
