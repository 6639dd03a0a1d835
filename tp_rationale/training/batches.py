"""What a phase learns from, as arrays, and the order in which batches are taken from it."""

import itertools
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tp_rationale.game.batch import Batch, Units
from tp_rationale.inference.feeder import Feeder, by_length
from tp_rationale.settings.config import Config
from tp_rationale.text.corpus import Corpus

_BATCHES_SORTED_TOGETHER = 40
_SUMMED = ("weights", "focus")
_BY_TEXT = ("which", "targets", "full_text", "guess", "ratings", "coverage")
_BY_WORD = ("evidence",)


@dataclass(frozen=True)
class TrainingSet:
    """The fields of a `Batch` for all the texts of a corpus. Weights have a mean of 1, and masks are flat."""

    corpus: Corpus
    shares: np.ndarray | None = None
    weights: np.ndarray | None = None
    focus: np.ndarray | None = None
    which: np.ndarray | None = None
    targets: np.ndarray | None = None
    full_text: np.ndarray | None = None
    guess: np.ndarray | None = None
    ratings: np.ndarray | None = None
    evidence: np.ndarray | None = None
    coverage: np.ndarray | None = None

    def units(self, feeder: Feeder, rows: np.ndarray) -> Units:
        """Return some of the texts as the players read them."""
        return feeder.words(self.corpus, rows)

    def batch(self, feeder: Feeder, everyone: np.ndarray, rows: np.ndarray, real: np.ndarray) -> Batch:
        """Return `rows`, which are this worker's share of the batch `everyone`."""
        equal = real / np.float32(len(everyone))
        given = {name: values for name, values in vars(self).items() if values is not None}
        fields = {name: (given[name][rows].T * equal).T for name in ("shares", *_SUMMED) if name in given}
        fields |= {name: given[name][rows] for name in _BY_TEXT if name in given}
        fields |= {name: self.corpus.pad(given[name], rows) for name in _BY_WORD if name in given}
        return Batch(self.units(feeder, rows), **{"shares": equal} | fields)


def mean_one(weights: np.ndarray) -> np.ndarray:
    """Scale weights to a mean of 1, unless all are 0."""
    return (weights / (weights.mean() or 1)).astype(np.float32)


def phase_seed(config: Config, phase: str) -> int:
    """Return a number that stands for the user's seed and a phase."""
    return zlib.crc32(f"{config.seed} {phase}".encode()) % 2**30


def batch_order(lengths: np.ndarray, rows: np.ndarray, config: Config, phase: str) -> Iterator[np.ndarray]:
    """Yield batches of rows for ever. The order depends on the seed and the phase alone."""
    group = config.batch_size * _BATCHES_SORTED_TOGETHER
    for epoch in itertools.count():
        random = np.random.default_rng([phase_seed(config, phase), epoch])
        shuffled = random.permutation(rows)
        # In a small set, sorting everything would give the same batches in every epoch.
        groups = np.array_split(
            shuffled, max(-(-len(rows) // group), min(len(rows) // (4 * config.batch_size), 3), 1)
        )
        batches = [
            batch
            for part in groups
            for batch in by_length(lengths, part, config.batch_size, config.batch_words)
        ]
        yield from (batches[number] for number in random.permutation(len(batches)))


def sample_rows(
    config: Config, purpose: str, lengths: np.ndarray, most_rows: int, most_words: float = np.inf
) -> np.ndarray:
    """Return the sorted indices of some texts, drawn by the seed, within both bounds but at least one."""
    count = min(most_rows, most_words / max(lengths.mean(), 1) + 1)
    return np.sort(np.random.default_rng(phase_seed(config, purpose)).permutation(len(lengths))[: int(count)])
