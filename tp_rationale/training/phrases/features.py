"""Some texts as phrases, and each linear member's features of those, which are computed once."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any

import keras
import numpy as np
import scipy.sparse
import tensorflow as tf

from tp_rationale.encoders import hub, static
from tp_rationale.encoders.sentence_encoder import SentenceEncoder
from tp_rationale.encoders.transformer import read_transformer
from tp_rationale.errors import RationaleError
from tp_rationale.files import Arrays
from tp_rationale.text.corpus import Corpus
from tp_rationale.text.words import Words
from tp_rationale.training.batches import phase_seed
from tp_rationale.training.cases import Texts
from tp_rationale.training.checkpoints import digest
from tp_rationale.training.loop import Run
from tp_rationale.training.phrases.vector_cache import VectorCache, phrase_keys

SENTIMENT = "intfloat/e5-small-v2"
_BOTH_ENCODERS_WORDS, _FEW_CLASSES, _SAVED_EVERY = 40_000, 10, 1000
FEW_A_CLASS = 50
"""With fewer rows a class, its name and its mean vector still help."""
_LEAN_DEPTH, _LEAN_ROWS = 6, 200
_MOST_WORK = 3_400_000
"""An encoder's layers times the words that it reads in a training: about five minutes on one core."""


@dataclass(frozen=True)
class PhraseTexts:
    """`N` texts with `P` phrases."""

    texts: Texts

    @cached_property
    def corpus(self) -> Corpus:
        """Each phrase as a text of its own."""
        return self.texts.corpus.units()

    @cached_property
    def owners(self) -> np.ndarray:
        """`[P]`: each phrase's text."""
        return self.texts.corpus.rows[self.corpus.firsts]

    @cached_property
    def sizes(self) -> np.ndarray:
        """Float `[P]`: and its words."""
        return self.corpus.lengths.astype(np.float32)

    @cached_property
    def marks(self) -> np.ndarray:
        """`[P, T]`: 1 for a marked phrase, 0 for another of a text that has marks, and otherwise -1."""
        texts = self.texts
        marks = np.full((len(self.owners), texts.known.shape[1]), -1, np.int8)
        for row, number in zip(*np.nonzero(texts.marked), strict=True):
            assert texts.marks is not None
            own = slice(*np.searchsorted(self.owners, [row, row + 1]))
            marks[own, number] = texts.marks[row, number][self.corpus.firsts[own] - texts.corpus.firsts[row]]
        return marks

    def of(self, rows: np.ndarray) -> np.ndarray:
        """Return the phrases of the texts that bool `rows [N]` flags."""
        return np.flatnonzero(rows[self.owners])


@dataclass(frozen=True)
class Features:
    """A linear member before it has a kernel. It has read the texts that `read [N]` flags."""

    layer: static.StaticEncoder | SentenceEncoder
    read: np.ndarray
    phrases: np.ndarray  # [R], theirs
    matrix: Any  # [R, size], sparse or of half precision
    title: str
    revision: str = ""
    stored_in: str = ""
    """The folder of an encoder's vectors, beside the rows."""
    names: np.ndarray | None = None
    """`[C, size]`: the direction of each class's name from the others', as an encoder reads them."""

    @property
    def is_encoder(self) -> bool:
        """Whether a transformer reads each phrase, which is slow."""
        return isinstance(self.layer, SentenceEncoder)

    def tunable(self) -> SentenceEncoder:
        """Return a copy of the encoder whose layers can learn."""
        layer = self.layer
        assert isinstance(layer, SentenceEncoder)
        return SentenceEncoder(
            _pretrained(self.title, layer.transformer.window) | {"centre": layer.centre.numpy()}, True
        )

    def of(self, phrases: np.ndarray) -> Any:
        """Return the features of some of its phrases."""
        return self.matrix[np.searchsorted(self.phrases, phrases)].astype(np.float32, copy=False)


def each_phrase(
    run: Run, name: str, layer: keras.layers.Layer, function: Callable[[Words], tf.Tensor], phrases: Corpus
) -> np.ndarray:
    """Return the dense `function` of some phrases, in their order."""
    order, parts, done = [], [], 0
    for rows, values in run.feeder.each_batch(name, layer, function, phrases):
        order.append(rows)
        parts.append(values.numpy())
        done += int(phrases.lengths[rows].sum())
        run.listener.advanced(name, done, len(phrases.ids))
    return np.concatenate(parts)[np.argsort(np.concatenate(order))]


def encode(
    run: Run, cache: VectorCache, layer: SentenceEncoder, phrases: Corpus, phase: str = "encoding"
) -> np.ndarray:
    """Return an encoder's vectors of some phrases. Those that are equal or stored are not read again."""
    keys, firsts, back = np.unique(phrase_keys(phrases), return_index=True, return_inverse=True)
    vectors = np.zeros((len(keys), layer.size), np.float16)
    missing = cache.fill(keys, vectors)
    new, unsaved, done = phrases.take(firsts[missing]), [], 0
    for rows, found in run.feeder.each_batch(
        "encoding", layer, lambda words: tf.reduce_sum(layer(words), 1), new
    ):
        vectors[missing[rows]], done = found.numpy(), done + int(new.lengths[rows].sum())
        unsaved += missing[rows].tolist()
        if len(unsaved) > _SAVED_EVERY or done == len(new.ids):
            cache.add(keys[unsaved], vectors[unsaved])
            unsaved = []
        run.listener.advanced(phase, done, len(new.ids))
    return vectors[back]


def _usual_encoders(run: Run, texts: Texts) -> list[str]:
    """MiniLM is the better at topics and intents, and e5 at sentiment. On little text, both are tried."""
    if run.config.tunes_encoder and "transformer" in run.config.model_fields_set:
        return [run.config.transformer]
    if run.config.vectors == "corpus" and not run.config.tunes_encoder:
        return []  # the user has asked for nothing to be fetched
    if run.config.language != "en":
        return [hub.MULTILINGUAL]
    counted = ~texts.guessed | (run.targets.width > _FEW_CLASSES)  # two readings steady a few names
    if texts.corpus.lengths[counted].sum() <= _BOTH_ENCODERS_WORDS:
        return [SENTIMENT, hub.ENGLISH]
    return [hub.ENGLISH if run.targets.width > 5 or run.targets.are_tags else SENTIMENT]


def is_lean(run: Run, texts: Texts) -> bool:
    """Tell whether the better of MiniLM and the first half of e5 will do, which takes half the time.

    With fewer labels the classes' names count, which only the last layer knows. With more text, it gains a point.
    """
    ours = not (run.config.sentence_encoders or run.config.tunes_encoder or texts.guessed.any())
    labelled = len(texts) >= max(_LEAN_ROWS, FEW_A_CLASS * run.targets.width)
    return ours and labelled and len(texts.corpus.ids) <= _BOTH_ENCODERS_WORDS


def _affordable(run: Run, texts: Texts, first: np.ndarray, layers: int, named: bool = False) -> np.ndarray:
    """Flag the texts that a dense member reads: all if it was `named`, and else a sample, with some of the `first`."""
    order = np.random.default_rng(phase_seed(run.config, "encoded")).permutation(len(texts))
    work = layers * texts.corpus.lengths[order].astype(np.int64)
    early = first[order] & (np.cumsum(work * first[order]) <= _MOST_WORK / 3)
    order, work = (each[np.argsort(~early, kind="stable")] for each in (order, work))
    read = np.zeros(len(texts), bool)
    read[order[np.cumsum(work) <= (np.inf if named else _MOST_WORK)]] = True
    return read


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _pretrained(name: str, window: int, depth: int | None = None) -> Arrays:
    """Return what a `SentenceEncoder` is made from, before it has a centre."""
    arrays = read_transformer(name, window, depth)
    as_trained = "query:" if re.search(r"(?i)(^|[-_])e5([-_]|$)", PurePath(name).name) else ""
    own = {"centre": np.zeros(arrays["word_embeddings"].shape[1], np.float32), "prefix": np.array(as_trained)}
    return own | {f"transformer.{part}": values for part, values in arrays.items()}


def _encoder_features(run: Run, table: PhraseTexts, name: str, held: np.ndarray) -> Features:
    depth = _LEAN_DEPTH if name == SENTIMENT and is_lean(run, table.texts) else None
    arrays = _pretrained(name, run.config.transformer_window, depth)
    layer, revision = SentenceEncoder(arrays), str(arrays["transformer.revision"])
    read = _affordable(run, table.texts, held, layer.depth, bool(run.config.sentence_encoders))
    weights = revision or zlib.crc32(b"".join(each.tobytes() for _, each in sorted(arrays.items())))
    folder = f"vectors-{digest([weights, str(arrays['prefix']), layer.transformer.window, layer.depth])}"
    phrases, cache = table.of(read), VectorCache(run.rows and run.rows / folder, run.replicas.chief)
    states = encode(run, cache, layer, table.corpus.take(phrases))
    centre = (table.sizes[phrases] @ states / table.sizes[phrases].sum()).astype(np.float32)
    matrix, directions = unit_length(states - centre).astype(np.float16), None
    if (names := table.texts.names) is not None:
        shares = (names.classes == np.arange(run.targets.width)[:, None]).astype(np.float32)
        means = unit_length(shares @ unit_length(encode(run, cache, layer, names.corpus, "names") - centre))
        named = shares.any(axis=1)
        directions = unit_length(means - means[named].mean(axis=0)) * named[:, None]
    layer.centre.assign(centre)  # only now, since what is stored must not depend on the other phrases
    return Features(layer, read, phrases, matrix, name, revision, folder, directions)


def static_features(run: Run, table: PhraseTexts, name: str, held: np.ndarray) -> Features:
    """Read the texts with a static encoder. Dense features take as much memory as a sentence encoder's do."""
    layer = static.fit(name, table.texts.corpus, run.feeder.vectors.numpy(), run.targets.outputs)
    read = np.ones(len(held), bool) if layer.sparse else _affordable(run, table.texts, held, 1)
    phrases, order, parts = table.of(read), [], []
    for rows, found in run.feeder.each_batch(
        name, layer, lambda words: layer(words.compact()), table.corpus.take(phrases)
    ):
        order.append(rows)
        parts.append(
            scipy.sparse.csr_matrix((found.values.numpy(), found.indices.numpy().T), (len(rows), layer.size))
            if layer.sparse
            else found.numpy().astype(np.float16)
        )
    matrix = scipy.sparse.vstack(parts, "csr") if layer.sparse else np.concatenate(parts)
    return Features(layer, read, phrases, matrix[np.argsort(np.concatenate(order))], layer.title)


def encoder_features(run: Run, table: PhraseTexts, held: np.ndarray) -> dict[str, Features]:
    """Return the sentence encoders to try. Each reads the `held [N]` texts before any others."""
    found = {}
    for number, name in enumerate(run.config.sentence_encoders or _usual_encoders(run, table.texts), 1):
        try:
            found[f"encoder-{number}"] = _encoder_features(run, table, name, held)
        except hub.HubUnreachableError as error:
            if run.config.sentence_encoders or run.config.tunes_encoder:
                raise
            if table.texts.guessed.any():
                raise RationaleError(
                    f"{error} Only a sentence encoder can read the classes' names. Train once with a connection, "
                    "or give a saved one's folder with --set sentence_encoders=DIR."
                ) from error
            run.listener.notice(
                f"{error} Training without a sentence encoder, which can cost 10 points on a few hundred texts."
            )
            break
    return found
