"""Our default step, at the same sizes and on the same batches, in PyTorch."""

import math
import time

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.processes import Figures
from benchmarks.torch_parts import Learner, Player, Split, count_pieces, policy


def _pack(ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Return the selected words with one blank between pieces, and which places are not padding."""
    more_to_come = mask.flip(1).cumsum(dim=1).flip(1) > 0
    slots = mask | (nn.functional.pad(mask, (1, 0))[:, :-1] & more_to_come)
    order = (~slots).byte().argsort(dim=1, stable=True)[:, : max(int(slots.sum(dim=1).max()), 1)]
    return (ids * mask).gather(1, order), slots.gather(1, order)


def game_speed(material: str) -> Figures:
    """Time the step. Also count the matrix work of our form of it, which projects each distinct word once."""
    stored = np.load(material)
    train, vectors = Split(stored, "train"), torch.from_numpy(stored["vectors"])
    units, count, words, pieces = map(int, stored["sizes"])
    generator, predictor, complement = (
        Learner(Player(nn.LSTM, vectors, units, outputs, float(stored["dropout"])), 0.0)
        for outputs in (1, 2, 2)
    )
    share = words / train.lengths.mean()
    nn.init.zeros_(generator.player.head.weight)
    nn.init.constant_(generator.player.head.bias, math.log(share / (1 - share)))
    read: list[tuple[Tensor, bool]] = []

    def step(rows: np.ndarray) -> None:
        ids, valid, labels = train.batch(rows)
        logits = generator.player.choose(ids, labels)
        read.append((ids, True))
        masks = policy(logits).sample((count,)) * valid
        chances = []
        for learner, part in ((predictor, masks > 0), (complement, (masks == 0) & valid)):
            packed = _pack(ids.repeat(count, 1), part.flatten(0, 1))
            with torch.no_grad():
                answers = learner.player.eval().predict(*packed).softmax(dim=1)
            chances.append(answers.gather(1, labels.repeat(count)[:, None]).view(count, -1))
            first = _pack(ids, part[0])
            learner.player.train()
            learner.fit(*first, labels)
            read.extend([(packed[0], False), (first[0], True)])
        rewards = chances[0] - (chances[1] - 0.5).abs()
        advantages = rewards - (rewards.sum(dim=0) - rewards) / (count - 1)
        chosen = logits.sigmoid() * valid
        costs = (chosen.sum(dim=1) / words - 1) ** 2 + count_pieces(chosen) / pieces
        generator.learn(
            costs.mean() - (advantages * (policy(logits).log_prob(masks) * valid).sum(dim=2)).mean()
        )

    batches = np.split(stored["batch_rows"], stored["batch_sizes"].cumsum()[:-1])
    step(batches[0])
    read.clear()
    started = time.process_time()
    for rows in batches:
        step(rows)
    seconds = time.process_time() - started
    products = sum(
        8
        * units
        * (len(ids.unique()) * vectors.shape[1] * (1 + learns) + ids.numel() * units * (1 + 2 * learns))
        for ids, learns in read
    )
    return {
        "texts_a_second": len(stored["batch_rows"]) / seconds,
        "gflop_a_step": 2 * products / len(batches) / 1e9,
    }
