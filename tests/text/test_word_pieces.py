import numpy as np
import tensorflow as tf

from tp_rationale.encoders.subwords import MAX_PIECES, Unigrams, WordPieces


def spell(splitter, words):
    return [[piece for piece in row if piece >= 0] for row in splitter(tf.constant(words)).numpy().tolist()]


def test_the_longest_piece_wins_and_a_dead_end_is_unknown():
    splitter = WordPieces([b"[UNK]", b"a", b"ab", b"##b", b"##c", b"##cc", b"##a"], False)
    assert spell(splitter, ["abccc", "abx", "b", ""]) == [[2, 5, 4], [0], [0], []]
    assert spell(splitter, ["a" * 40]) == [[1] + [6] * (MAX_PIECES - 1)]


def test_a_vocabulary_of_whole_words_does_not_split():
    assert spell(WordPieces([b"a", b"n't", b"n"], False), ["n't", "an"]) == [[1], []]


def test_the_likeliest_split_wins_and_a_run_of_unknown_characters_is_one_piece():
    scores = {"<unk>": 0, "▁": -2, "▁a": -3, "▁ab": -5, "bc": -3, "c": -4, "b": -4}
    splitter = Unigrams([piece.encode() for piece in scores], np.float32(list(scores.values())))
    assert spell(splitter, [" abc", "", " ab", "bxxc", "x", "b c "]) == [
        [2, 4],
        [],
        [3],
        [6, 0, 5],
        [0],
        [6, 1, 5],
    ]
    assert splitter(tf.constant([], tf.string)).shape == (0, MAX_PIECES)
