"""The members that a model gets, and what they make of texts that they did not learn from."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, fields

import numpy as np

from tp_rationale.arrays import Arrays, under
from tp_rationale.errors import UsageError
from tp_rationale.players.members.committee import ALONE, NETWORK, Votes
from tp_rationale.players.members.linear import FEATURES, kind_of
from tp_rationale.training.cases import Cases, Guessed, Texts
from tp_rationale.training.checkpoints import pack_json, unpack_json
from tp_rationale.training.classifier import Classified
from tp_rationale.training.loop import Run
from tp_rationale.training.material import phase_seed
from tp_rationale.training.members.candidates import find_candidates
from tp_rationale.training.members.linear import Candidate, Setting, out_of_fold, text_features
from tp_rationale.training.members.trial import trial_rows
from tp_rationale.training.members.voting import ENOUGH_DEV, Ballot

_LEAST_DEV = 50
"""Fewer dev rows cannot show that the network adds anything."""
_FOLDS = {True: 5, False: 3}
_UNASKED_EVERY = 3
_BARS = {"encoder": (0.02, 1.0), "ngrams": (0.003, 0.0), NETWORK: (0.005, 0.0)}
"""A member's least gain, as a share of the loss and in standard errors. The slower it is, the more it must add."""
_NETWORK_ON_LITTLE_DEV = (0.02, 2.0)


@dataclass(frozen=True)
class Panel:
    """The classifier's members. `kernels` has a fit for each fold left out, and last the one that is served."""

    run: Run
    linear: dict[str, Candidate]
    kernels: dict[str, np.ndarray]
    votes: Votes
    cross_validated: bool
    """Whether every row, and not dev alone, is held out from some fit of every member."""
    cues: Mapping[str, float] = field(default_factory=dict)
    """The weights in the generator's prior. It has none without them."""

    @property
    def encodes(self) -> bool:
        """Whether reading a text runs a sentence encoder."""
        return "encoder" in map(kind_of, self.linear)

    def read(self, cases: Cases, mask: np.ndarray) -> dict[str, np.ndarray]:
        """Return each of the predictor's members' outputs `[P, T·C]` on the words under a flat mask."""
        feeder, folds = self.run.feeder, cases.texts.folds[cases.owners]
        outputs = {
            name: out_of_fold(
                text_features(feeder, member.layer, cases.corpus, mask), self.kernels[name], folds
            )
            for name, member in self.linear.items()
        }
        if NETWORK in self.votes.weights:
            outputs[NETWORK] = feeder.predict(self.run.team.predictor, cases.corpus, mask).reshape(
                len(cases), -1
            )
        return outputs

    def held_out(self, texts: Guessed) -> np.ndarray:
        """Return the linear members' outputs `[N, T, C]` on all the whole texts, as if they alone had votes."""
        weights = self.votes.weights
        scale = sum(weights.values()) / sum(weights[name] for name in self.linear)
        outputs = {
            name: out_of_fold(member.by_text, self.kernels[name], texts.folds)
            for name, member in self.linear.items()
        }
        votes = Votes({name: scale * weights[name] for name in outputs}, self.votes.bias)
        return self.run.targets.split(votes.count(outputs)).numpy()

    def arrays(self) -> Arrays:
        """Return the linear members as they are served, and the weights of the prior."""
        return {f"cues.{name}": np.array(weight) for name, weight in self.cues.items()} | {
            f"{name}.{key}": values
            for name, member in self.linear.items()
            for key, values in (member.arrays | {"kernel": self.kernels[name][-1]}).items()
        }

    def describe(self) -> str:
        """Name the members."""
        names = {NETWORK: "the BiLSTM", "ngrams": "n-grams"}
        return ", ".join(
            names.get(name) or str(self.linear[name].arrays["name"]) for name in self.votes.weights
        )


def _folds(run: Run, texts: Texts, pooled: bool) -> np.ndarray:
    """Deal the groups out class by class. Dev rows that no fit learns from get the served fit's number."""
    _, first, group = np.unique(texts.groups, return_index=True, return_inverse=True)
    noise = np.random.default_rng(phase_seed(run.config, "folds")).random(len(first))
    classes = texts.truth[first].argmax(axis=2)[:, :8]
    dealt = np.argsort(np.lexsort((noise, *classes.T))) % _FOLDS[pooled]
    return np.where(texts.in_dev & (not pooled), _FOLDS[pooled], dealt[group])


def _elect(run: Run, texts: Texts, network: np.ndarray, candidates: dict[str, Candidate]) -> Arrays:
    """Fit the candidates, and return the kernels, the votes and the held-out outputs of those that are kept."""
    config, targets = run.config, run.targets
    pooled = bool(candidates) and texts.in_dev.sum() < ENOUGH_DEV
    folds, served = _folds(run, texts, pooled), _FOLDS[pooled]

    @functools.cache
    def fit(name: str, setting: Setting, fold: int) -> np.ndarray:
        return candidates[name].fit(targets, setting, (folds != fold) & (folds < served))

    def held_out(name: str, setting: Setting, rows: np.ndarray) -> np.ndarray:
        needed, own = np.unique(folds[rows], return_inverse=True)
        kernels = np.stack([fit(name, setting, fold) for fold in needed])
        return out_of_fold(candidates[name].by_text[rows], kernels, own).reshape(-1, *network.shape[1:])

    def ballot(rows: np.ndarray) -> tuple[Ballot, np.ndarray]:
        return Ballot.of(targets, texts, rows, config.class_weighting), texts.known[rows]

    def elect(rows: np.ndarray, with_network: bool) -> tuple[dict, np.ndarray]:
        held, known = ballot(rows)
        members: dict[str, dict] = {
            name: {
                (name, setting): held_out(name, setting, rows)[known]
                for setting in candidate.settings(targets)
            }
            for name, candidate in candidates.items()
        }
        own = {NETWORK: {(NETWORK, None): network[rows][known]}} if with_network else {}
        bars = _BARS | ({NETWORK: _NETWORK_ON_LITTLE_DEV} if pooled else {})
        if config.evidence == "members":  # the cheapest one stays to give it
            bars[kind_of(list(candidates)[-1])] = (-np.inf, -np.inf)
        return held.elect(own | members if pooled else members | own, lambda name: bars[kind_of(name)])

    judged, weights, bias = texts.in_dev, {(NETWORK, None): 1.0}, np.zeros_like(targets.real)
    on_dev = bool(candidates) and NETWORK in config.members and judged.sum() >= _LEAST_DEV
    if on_dev or (candidates and not pooled):
        weights, bias = elect(judged, on_dev)
    cross_validated = pooled and not (on_dev and (NETWORK, None) in weights)
    if cross_validated:
        judged = np.ones(len(texts), bool)
        weights, bias = elect(judged, with_network=False)

    stored: Arrays = {}
    votes = {name: sum(weight for key, weight in weights.items() if key[0] == name) for name, _ in weights}
    outputs = {NETWORK: network.reshape(len(texts), -1)}
    for name in [name for name in votes if name != NETWORK]:
        own = {
            setting: weight / votes[name] for (member, setting), weight in weights.items() if member == name
        }
        kernels = np.stack(
            [
                sum(share * fit(name, setting, fold) for setting, share in own.items())
                for fold in range(served + 1)
            ]
        )
        outputs[name] = out_of_fold(candidates[name].by_text, kernels, folds)
        stored |= {
            f"{name}.{key}": values
            for key, values in (candidates[name].arrays | {"kernels": kernels}).items()
        }

    def full_text(bias: np.ndarray) -> np.ndarray:
        return targets.split(Votes(votes, bias.ravel()).count(outputs)).numpy()

    held, known = ballot(judged)
    bias = bias + held.shifts(full_text(bias)[judged][known], np.zeros(len(targets)))
    about = {"votes": Votes(votes, bias.ravel()).to_json(), "cross_validated": bool(cross_validated)}
    return stored | {"about": pack_json(about), "full_text": full_text(bias), "folds": folds}


def convene(run: Run, texts: Texts, classified: Classified) -> tuple[Panel, Guessed]:
    """Choose and weigh the classifier's members. Return them, and the texts with their guesses."""
    candidates: dict[str, Candidate] = {}

    def elect() -> Arrays:
        candidates.update(find_candidates(run, texts, classified.outputs))
        if not candidates and NETWORK not in run.config.members:
            raise UsageError(
                "No member is left to answer. Name an encoder in sentence_encoders, or add ngrams to members."
            )
        return _elect(run, texts, classified.outputs, candidates)

    stored = run.checkpoints.stage("members", elect)
    about = unpack_json(stored["about"])
    votes, linear, kernels = Votes(**about["votes"]), {}, {}
    for name in [name for name in votes.weights if name != NETWORK]:
        arrays = under(f"{name}.", stored)
        kernels[name] = arrays.pop("kernels")
        linear[name] = candidates.get(name) or Candidate(
            run.feeder, FEATURES[kind_of(name)](arrays), arrays, texts
        )
        if name not in candidates and "centre" in arrays:  # a resumed run must round as the first one did
            linear[name].first = trial_rows(run, texts)
            linear[name].layer.centre.assign(0 * arrays["centre"])
            linear[name].centre()
    guessed = Guessed(
        **{each.name: getattr(texts, each.name) for each in fields(texts)},
        full_text=stored["full_text"],
        taught=classified.taught,
        folds=stored["folds"],
    )
    return Panel(run, linear, kernels, votes, about["cross_validated"]), guessed


def weigh_predictor(panel: Panel, cases: Cases, mask: np.ndarray) -> tuple[Votes, np.ndarray]:
    """Return the predictor's votes, fitted on held-out rationales, and its outputs `[P, C]` on those."""
    targets, read = cases.targets, panel.read(cases, mask)

    own = cases.pick
    held = Ballot(targets, cases.which, cases.truth, cases.weights(panel.run.config.class_weighting))
    weights, bias = dict(ALONE.weights), np.zeros_like(targets.real)
    if panel.linear:
        weights, bias, _ = held.fit({name: own(outputs) for name, outputs in read.items()})
    # The threshold suits the cases that it will be asked about. Were it fitted on those alone, it could pass
    # any words at all, and the answer would no longer rest on them.
    asked = cases.asked | (np.arange(len(cases)) % _UNASKED_EVERY == 0)
    missed = np.bincount(
        cases.which[~asked & ~targets.is_default(cases.truth, cases.which)], minlength=len(targets)
    )
    outputs = own(Votes(weights, bias.ravel()).count(read))
    bias = bias + Ballot(targets, *(values[asked] for values in held[1:])).shifts(outputs[asked], missed)
    votes = Votes(weights, bias.ravel())
    return votes, own(votes.count(read))
