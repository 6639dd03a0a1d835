"""Building frozen word vectors: a pretrained half joined with a half from the corpus's own statistics."""

import gzip
import re
import unicodedata
import zlib
from collections.abc import Callable, Container
from pathlib import Path

import numpy as np
import scipy.sparse
import tensorflow as tf
from sklearn.utils.extmath import randomized_svd

from tp_rationale.encoders import hub
from tp_rationale.encoders.lexicon import HALF_LENGTH, mean_piece
from tp_rationale.encoders.subwords import WordPieces, hashed, pack_strings
from tp_rationale.errors import RationaleError
from tp_rationale.files import Arrays
from tp_rationale.text.characters import fold
from tp_rationale.text.corpus import Corpus
from tp_rationale.text.languages import is_english

MAX_WORDS = 50_000
MAX_PIECES = 60_000
_WINDOW = 5


def build_vectors(
    corpus: Corpus, source: str, pretrained_size: int, corpus_size: int, notify: Callable[[str], None]
) -> Arrays:
    """Return what a `Lexicon` is made from.

    `source` is `auto`, `corpus`, a vector file, or a model on the hub or in a folder.
    """
    counts = np.bincount(corpus.ids, minlength=len(corpus.types))
    order = np.argsort(-counts, kind="stable")
    common = order[: max((counts >= 2).sum(), 1)][:MAX_WORDS]
    words = [corpus.types[number] for number in common]
    own = _rescale(_corpus_half(corpus, common, corpus_size))
    arrays: Arrays = {"keys": hashed([b"", *words]).numpy()}
    halves = [own]
    if found := _pretrained(corpus, counts, source, notify):
        pieces, piece_vectors, strip_accents, revision = found
        spelling = WordPieces(pieces, strip_accents)(tf.constant(words))
        if b"[UNK]" in pieces:
            piece_vectors[pieces.index(b"[UNK]")] = piece_vectors.mean(axis=0)
        piece_vectors = _reduce(piece_vectors, mean_piece(piece_vectors, spelling).numpy(), pretrained_size)
        pretrained = _rescale(mean_piece(piece_vectors, spelling).numpy())
        ridge = pretrained.T @ pretrained + 50 * np.eye(pretrained.shape[1])
        arrays |= {
            "pieces": pack_strings(pieces),
            "piece_vectors": piece_vectors,
            "strip_accents": np.array(strip_accents),
            "revision": np.array(revision),
            "to_corpus_half": np.linalg.solve(ridge, pretrained.T @ own).astype(np.float32),
        }
        # A rare word's own statistics are noise: lean on what its pretrained half suggests.
        trust = (counts[common] / (counts[common] + 3))[:, None]
        halves = [pretrained, trust * own + (1 - trust) * pretrained @ arrays["to_corpus_half"]]
    arrays["vectors"] = np.pad(np.hstack(halves), [(1, 0), (0, 0)]).astype(np.float16)
    return arrays


def _pretrained(
    corpus: Corpus, counts: np.ndarray, source: str, notify: Callable[[str], None]
) -> tuple[list[bytes], np.ndarray, bool, str] | None:
    if source == "corpus":
        return None
    if Path(source).is_file():
        words, vectors = read_vector_file(Path(source), set(corpus.types))
        known = set(words)
        covered = counts[[word in known for word in corpus.types]].sum() / counts.sum()
        doubt = " Check that it is for this language." if covered < 0.5 else ""
        notify(
            f"Word vectors: {Path(source).name}, which has {covered:.0%} of the training text's words.{doubt}"
        )
        return words, vectors, False, ""
    if source != "auto" and not Path(source).is_dir() and (source.count("/") != 1 or source[0] in "./~"):
        raise RationaleError(
            f"There are no vectors at {source}. Give a GloVe or word2vec text file, a model's folder, "
            "its `owner/name` on the Hugging Face hub, `corpus` or `auto`."
        )
    english = is_english(corpus.word_counts())
    try:
        model = hub.open_pretrained(
            (hub.ENGLISH if english else hub.MULTILINGUAL) if source == "auto" else source
        )
    except hub.HubUnreachableError as error:
        if source != "auto":
            raise
        notify(f"{error} Using vectors from the training text alone, which is usually less accurate.")
        return None
    notify(f"Word vectors: {model.name}, joined with the corpus's own.")
    vectors = next(iter(model.tensors("word_embeddings.weight").values()))
    numbers = _useful_pieces(model, corpus)
    return list(numbers), vectors[list(numbers.values())], model.strip_accents, model.revision


def _useful_pieces(model: hub.Pretrained, corpus: Corpus) -> dict[bytes, int]:
    """Return the rows of a model's vocabulary that folded words in the corpus's scripts can reach."""

    def script(character: str) -> str:
        return unicodedata.name(character, "").split(" ")[0] if character.isalpha() else ""

    seen = set(b"".join(corpus.types).decode())
    scripts = {"", "LATIN"} | set(map(script, seen))
    allowed = {character for character in set("".join(model.pieces)) if script(character) in scripts}
    numbers = {b"[UNK]": model.pieces.index("[UNK]")} if "[UNK]" in model.pieces else {}
    usable = [(number, piece) for number, piece in enumerate(model.pieces) if allowed.issuperset(piece)]
    # Lower-case forms and single characters come first, so that they survive the cut.
    for number, piece in sorted(usable, key=lambda pair: (pair[1] != pair[1].lower(), len(pair[1]) > 3)):
        if piece.removeprefix("##") and piece.isprintable() and len(numbers) < MAX_PIECES:
            key = fold(piece).encode()
            if key not in numbers or key == piece.encode():  # `№` folds to `no`, and must not stand for it
                numbers[key] = number
    if not model.word_piece:  # scripts without spaces have few pieces that begin a word
        for key, number in list(numbers.items()):
            if key.startswith(b"##") and len(key.decode()) == 3:
                numbers.setdefault(key[2:], number)
    return numbers


def _reduce(pieces: np.ndarray, words: np.ndarray, size: int) -> np.ndarray:
    """Centre the pieces' vectors, and keep the `size` directions along which the corpus's words differ."""
    words = words[words.any(axis=1)]
    sample = np.vstack([words, pieces[:: max(len(pieces) // 2000, 1)]])  # a small corpus spans too few
    centre = sample.mean(axis=0)
    _, directions = np.linalg.eigh(((sample - centre).T @ (sample - centre)).astype(np.float64))
    reduced = (pieces - centre) @ directions[:, ::-1][:, :size].astype(np.float32)
    return (reduced / max(reduced.std(), 1e-12)).astype(np.float16)


def _corpus_half(corpus: Corpus, common: np.ndarray, size: int) -> np.ndarray:
    """Return an SVD of the positive pointwise mutual information of neighbouring words."""
    numbers = np.full(len(corpus.types), -1, np.int32)
    numbers[common] = np.arange(len(common))
    ids, rows = numbers[corpus.ids], corpus.rows
    shape = (len(common), len(common))
    pairs = scipy.sparse.csr_matrix(shape, dtype=np.float32)
    for gap in range(1, _WINDOW + 1):
        near = (rows[gap:] == rows[:-gap]) & (ids[gap:] >= 0) & (ids[:-gap] >= 0)
        weights = np.full(near.sum(), 1 / gap, np.float32)
        pairs += scipy.sparse.csr_matrix((weights, (ids[:-gap][near], ids[gap:][near])), shape)
    pairs = (pairs + pairs.T).tocoo()
    totals = np.asarray(pairs.sum(axis=1)).ravel() + 1e-6
    contexts = totals**0.75 / (totals**0.75).sum()
    pairs.data = np.maximum(np.log(pairs.data / totals[pairs.row] / contexts[pairs.col]), 0)
    pairs.eliminate_zeros()
    left, strengths, _ = randomized_svd(pairs.tocsr(), min(size, len(common)), n_iter=3, random_state=0)
    vectors = left * np.sqrt(strengths)
    if len(vectors) > 1:
        vectors -= vectors.mean(axis=0)
    return np.pad(vectors, [(0, 0), (0, size - vectors.shape[1])])


def _rescale(vectors: np.ndarray) -> np.ndarray:
    return HALF_LENGTH * vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)


COMMON_WORDS = 100_000
"""How many words from the top of a file are kept although the corpus lacks them."""
_LONGEST_LINE = 1_000_000
_NUMBER = re.compile(r"-?\d+\.\d+(e-?\d+)?")


def read_vector_file(path: Path, wanted: Container[bytes]) -> tuple[list[bytes], np.ndarray]:
    """Return the file's commonest words and those in `wanted`, folded, with their vectors."""
    vectors: dict[bytes, np.ndarray] = {}
    size = number = 0
    try:
        with path.open("rb") as raw:
            opener = gzip.open if raw.read(2) == b"\x1f\x8b" else open
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
                fields = [field for field in line.strip("\r\n").replace("\t", " ").split(" ") if field]
                if not fields or (number == 1 and len(fields) == 2 and all(map(str.isdigit, fields))):
                    continue
                size = size or len(fields) - 1
                if not 0 < size < len(fields) or len(line) == _LONGEST_LINE:
                    raise ValueError("the wrong number of values")
                spelling = fields[:-size]  # a few GloVe words hold spaces
                if len(spelling) > 1 and _NUMBER.fullmatch(spelling[-1]):
                    raise ValueError("too many values")
                word = fold(" ".join(spelling)).encode()
                if word.startswith(b"##"):  # no text has such a word, and it would pass for a word piece
                    continue
                if word not in vectors and (number <= COMMON_WORDS or word in wanted):
                    values = np.array(fields[-size:], np.float64)
                    if not (np.abs(values) < 1e6).all():
                        raise ValueError("a value that is out of range")
                    vectors[word] = values.astype(np.float32)
    except (OSError, EOFError, zlib.error) as error:
        raise RationaleError(f"Cannot read the vectors in {path}: {error}. Check the file.") from error
    except ValueError as error:
        raise RationaleError(
            f"Line {number} of {path} is not a word followed by {size or 'some'} numbers. "
            "Give vectors in the text format of GloVe or word2vec; binary files are not read."
        ) from error
    if not vectors:
        raise RationaleError(f"{path} holds no vectors. Give a GloVe or word2vec text file.")
    return list(vectors), np.stack(list(vectors.values()))
