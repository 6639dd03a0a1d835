"""Running the players on the test texts, and handing what they did to the scores, target by target."""

import dataclasses
from collections.abc import Sequence

import keras
import numpy as np

from tp_rationale.evaluation.baselines import Rationales
from tp_rationale.evaluation.cases import MaskedCases, TokenizedSplit
from tp_rationale.evaluation.kinds import SCORERS, part_for
from tp_rationale.evaluation.observations import Method, Observations
from tp_rationale.inference.feeder import Feeder
from tp_rationale.inference.results import Explanation
from tp_rationale.inference.unpacking import together
from tp_rationale.probes.what_if import answered, as_spans
from tp_rationale.store.stored import StoredModel


class Recording:
    """The method's rationales `own`, and any baselines'. The players' outputs are `[test texts, T, C]`."""

    def __init__(
        self,
        model: StoredModel,
        splits: dict[str, TokenizedSplit],
        explanations: Sequence[Explanation],
        own: Rationales,
        feeder: Feeder,
    ) -> None:
        self.explanations, self._splits, self._own = explanations, splits, own
        self._targets, players, cases = model.targets, model.players, own["test"]
        self._feeder = feeder
        self._full_text = self._feeder.predict(players.classifier, splits["test"].corpus)
        rest = cases.with_mask(~cases.mask)
        self._on_parts = self._read(players.classifier, cases), self._read(players.classifier, rest)
        self._complement: np.ndarray | None = self._read(players.team.complement, rest)
        self._baselines: dict[str, tuple[Rationales, np.ndarray]] = {}

    def add_baseline(self, name: str, rationales: Rationales, predictor: keras.Model) -> None:
        """Let a predictor answer from other words."""
        self._baselines[name] = rationales, self._read(predictor, rationales["test"])

    def answer_anew(self, predictor: keras.Model) -> None:
        """Replace the served answers by those of a predictor that reads the method's spans. It has no third player."""
        outputs, test = self._read(predictor, self._own["test"]), self._splits["test"]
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
                anew = answered(target, part_for(served, target.name), spans, answer)
                by_target[-1].append(dataclasses.replace(anew, basis="whole_text") if mask is None else anew)
        self.explanations = [together(self._targets, answers) for answers in zip(*by_target, strict=True)]
        self._complement = None

    def observations(self, unsampled: int) -> dict[str, Observations]:
        """Return what there is to score for each target."""
        return {
            target.name: self._of_target(number, unsampled) for number, target in enumerate(self._targets)
        }

    def _read(self, player: keras.Model, cases: MaskedCases) -> np.ndarray:
        """An answer that has no rationale is the classifier's."""
        outputs = self._full_text.copy()
        outputs[cases.owners, cases.which] = self._feeder.predict(
            player, cases.corpus, cases.mask, cases.which
        )
        return outputs

    def _of_target(self, number: int, unsampled: int) -> Observations:
        target, test, question = self._targets[number], self._splits["test"], self._targets[number].question
        # A preset's test split may have a class that training never saw. It gets a column that never wins.
        seen = {
            str(answer)
            for row in test.examples
            if target.labels and (answer := row.answer(question)) is not None
        }
        unseen = sorted(seen - set(target.labels))
        scorer = SCORERS[target.kind](target.labels + unseen, target.default, target.mean)
        served = scorer.outputs([part_for(each, target.name) for each in self.explanations])

        def answers(outputs: np.ndarray) -> np.ndarray:
            own = np.pad(target.answers(outputs[:, number, : target.size]), [(0, 0), (0, len(unseen))])
            return np.where(test.corpus.lengths[:, None] > 0, own, served)

        def method(
            rationales: Rationales, outputs: np.ndarray, complement: np.ndarray | None = None
        ) -> Method:
            annotated = rationales["annotated"].of_target(number) if "annotated" in rationales else None
            return Method(rationales["test"].of_target(number), outputs, complement, annotated)

        texts = {
            name: split.answered(target, scorer, marks=name in ("test", "annotated"))
            for name, split in self._splits.items()
            if name != "annotated" or name in self._own
        }
        return Observations(
            scorer,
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
            review_threshold=target.class_thresholds or target.review_threshold,
            **texts,
        )
