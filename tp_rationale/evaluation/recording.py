"""Running the players on the test texts, and handing what they did to the scores, target by target."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from tp_rationale.attribution.what_if import answered, as_spans
from tp_rationale.evaluation.masked_cases import MaskedCases, Rationales, TokenizedSplit
from tp_rationale.evaluation.observations import Method, Observations, picked
from tp_rationale.inference.results import Explanation
from tp_rationale.inference.unpacking import together
from tp_rationale.store.session import Outputs
from tp_rationale.store.signatures import read_spans
from tp_rationale.store.stored import StoredModel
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


class Recording:
    """The method's rationales `own`, and any baselines'. The players' outputs are `[test texts, T, C]`."""

    def __init__(
        self,
        model: StoredModel,
        splits: dict[str, TokenizedSplit],
        explanations: Sequence[Explanation],
        own: Rationales,
        baselines: dict[str, Rationales],
    ) -> None:
        self.explanations, self._splits, self._own, self._targets = explanations, splits, own, model.targets
        cases, others = own["test"], [each["test"] for each in baselines.values()]
        self._full_text, (shown, rest, *read) = _read(
            model, splits["test"], [cases, cases.with_mask(~cases.mask), *others]
        )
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
            answers, masks = (
                target.answers(outputs[:, number, : target.size]),
                self._own["test"].of_target(number),
            )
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
        longer = {name: own + [1.0] * len(unseen) for name in ("class_thresholds", "offsets") if (own := getattr(target, name))}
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
