"""The players in PyTorch, reading the rows and the word vectors that `ours.game_speed` stored."""

import numpy as np
import torch
from torch import Tensor, nn


class Split:
    """One split's texts and labels."""

    def __init__(self, stored: np.lib.npyio.NpzFile, name: str) -> None:
        self.lengths = stored[f"{name}_lengths"]
        self.texts = torch.from_numpy(stored[f"{name}_ids"]).long().split(self.lengths.tolist())
        self.labels = torch.from_numpy(stored[f"{name}_truth"].argmax(axis=1))

    def batch(self, rows: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """Return padded word ids, which of them are words, and the labels."""
        ids = nn.utils.rnn.pad_sequence([self.texts[row] for row in rows], batch_first=True)
        return ids, ids > 0, self.labels[rows]


class Player(nn.Module):
    """A padded bidirectional layer and a linear head. Padded is PyTorch's fastest form on a CPU."""

    def __init__(
        self, cell: type[nn.RNNBase], vectors: Tensor, units: int, outputs: int, dropout: float
    ) -> None:
        super().__init__()
        self.vectors, self.dropout = vectors, nn.Dropout(dropout)
        self.rnn = cell(vectors.shape[1], units, batch_first=True, bidirectional=True)
        self.guesses, self.head = nn.Embedding(2, 2 * units), nn.Linear(2 * units, outputs)

    def _states(self, ids: Tensor, state: Tensor | None = None) -> Tensor:
        distinct, back = ids.unique(return_inverse=True)  # dropout on each distinct word is much cheaper
        first = (state, state) if state is not None and isinstance(self.rnn, nn.LSTM) else state
        return self.rnn(self.dropout(self.vectors[distinct])[back], first)[0]

    def predict(self, ids: Tensor, valid: Tensor) -> Tensor:
        """Return logits for the classes."""
        return self.head(self.dropout((self._states(ids) - 2.0 * ~valid[..., None]).amax(dim=1)))

    def choose(self, ids: Tensor, guess: Tensor) -> Tensor:
        """Return a logit for each word, starting from the classifier's guess."""
        state = self.guesses(guess).view(len(ids), 2, -1).transpose(0, 1).contiguous()
        return self.head(self._states(ids, state))[..., 0]


def policy(logits: Tensor) -> torch.distributions.Bernoulli:
    """Return the distribution of masks, with the paper's exploration."""
    return torch.distributions.Bernoulli(probs=0.95 * logits.sigmoid() + 0.025, validate_args=False)


def count_pieces(masks: Tensor) -> Tensor:
    """Return the number of runs in each mask."""
    return masks.sum(dim=-1) - (masks[..., 1:] * masks[..., :-1]).sum(dim=-1)


class Learner:
    """A player with its Adam."""

    def __init__(self, player: Player, rate: float) -> None:
        self.player, self.adam = player, torch.optim.Adam(player.parameters(), rate, fused=True)

    def learn(self, loss: Tensor) -> None:
        """Take one step."""
        self.adam.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.player.parameters(), 1.0)
        self.adam.step()

    def fit(self, ids: Tensor, valid: Tensor, labels: Tensor) -> Tensor:
        """Take one step towards the labels, and return 1.0 for each text that was right before it."""
        logits = self.player.predict(ids, valid)
        self.learn(nn.functional.cross_entropy(logits, labels))
        return (logits.argmax(dim=1) == labels).float()
