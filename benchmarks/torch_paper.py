"""The authors' published settings in PyTorch: GRUs of 200 units, batches of 40, one mask, a 0/1 reward."""

import collections
import itertools
import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from benchmarks.processes import Figures
from benchmarks.torch_parts import Learner, Player, Split, count_pieces, policy

_UNITS, _BATCH, _STEPS, _CHECK_EVERY, _MARGIN = 200, 40, 40_000, 200, 1.0


def _epoch(split: Split, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield batches of similar length, so that little time goes on padding."""
    groups = np.array_split(random.permutation(len(split.lengths)), -(-len(split.lengths) // (40 * _BATCH)))
    rows = np.concatenate([group[np.argsort(split.lengths[group])] for group in groups])
    for start in random.permutation(np.arange(0, len(rows), _BATCH)):
        yield rows[start : start + _BATCH]


@torch.no_grad()
def _check(
    dev: Split, classifier: Player, generator: Player, predictor: Player, words: int
) -> list[tuple[float, float]]:
    """Return accuracy and pieces for two thresholds that keep to the budget of words."""
    batches = [dev.batch(rows) for rows in np.array_split(np.argsort(dev.lengths), 16)]
    logits = [
        generator.choose(ids, classifier.predict(ids, valid).argmax(dim=1)).masked_fill(~valid, -1e9)
        for ids, valid, _ in batches
    ]
    flat = torch.cat([each.flatten() for each in logits])
    within_budget = float(flat.topk(words * len(dev.lengths) + 1).values[-1])
    found = []
    for threshold in (within_budget, max(within_budget, 0.0)):  # all of it spent, or the policy's own
        right = pieces = 0.0
        for (ids, valid, labels), scores in zip(batches, logits, strict=True):
            mask = scores > threshold
            right += float((predictor.predict(ids * mask, valid).argmax(dim=1) == labels).sum())
            pieces += float(count_pieces(mask.float()).sum())
        found.append((right / len(dev.lengths), pieces / len(dev.lengths)))
    return found


def to_accuracy(material: str, wanted: float, limit_seconds: float) -> Figures:
    """Train a classifier for an epoch, then play until dev accuracy reaches `wanted` or time is up."""
    started, stored, random = time.perf_counter(), np.load(material), np.random.default_rng(0)
    torch.manual_seed(0)
    train, dev, vectors = Split(stored, "train"), Split(stored, "dev"), torch.from_numpy(stored["vectors"])
    words, pieces = map(int, stored["sizes"][2:])
    classifier, generator, predictor, complement = (
        Learner(Player(nn.GRU, vectors, _UNITS, outputs, 0.0), rate)
        for outputs, rate in ((2, 1e-3), (1, 1e-4), (2, 1e-3), (2, 1e-3))
    )
    for rows in _epoch(train, random):
        classifier.fit(*train.batch(rows))
    guesses = torch.zeros_like(train.labels)
    with torch.no_grad():
        for rows in _epoch(train, random):
            guesses[rows] = classifier.player.predict(*train.batch(rows)[:2]).argmax(dim=1)

    recent, best = collections.deque([0.0], maxlen=200), 0.0
    order = itertools.chain.from_iterable(_epoch(train, random) for _ in itertools.count())
    for step, rows in enumerate(itertools.islice(order, _STEPS), 1):
        ids, valid, labels = train.batch(rows)
        masks = policy(generator.player.choose(ids, guesses[rows]))
        mask = masks.sample() * valid
        own, rest = (
            predictor.fit(ids * (mask > 0), valid, labels),
            complement.fit(ids * (mask == 0), valid, labels),
        )
        size = (mask.sum(dim=1) - words).relu() + 2 * (count_pieces(mask) - pieces).relu()
        rewards = own - (rest - own + _MARGIN).relu() - size / valid.sum(dim=1)
        generator.learn(-((rewards - np.mean(recent)) * (masks.log_prob(mask) * valid).sum(dim=1)).mean())
        recent.append(float(rewards.mean()))
        late = time.perf_counter() - started > limit_seconds
        if late or step % _CHECK_EVERY == 0:
            found = _check(dev, classifier.player, generator.player, predictor.player, words)
            best = max([best] + [accuracy for accuracy, used in found if used <= pieces])
            if late or best >= wanted:
                break
    return {"reached": best >= wanted, "accuracy": best, "steps": step}
