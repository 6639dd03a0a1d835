import gzip
import random

import numpy as np
import pytest

from tp_rationale.encoders import word_vectors
from tp_rationale.encoders.word_vectors import read_vector_file
from tp_rationale.errors import RationaleError

GLOVE = b"The 1.0 2.0\nhead -0.5 1e-1\nthe 9.0 9.0\n. . . 3.0 4.0\n"


@pytest.fixture
def read(tmp_path):
    def read(content, wanted=()):
        (tmp_path / "vectors").write_bytes(content)
        return read_vector_file(tmp_path / "vectors", wanted)

    return read


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        b"4 2\n" + GLOVE.replace(b"\n", b" \n"),
        b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b"\r\n\r\n"),
        GLOVE.replace(b" ", b"\t"),
        gzip.compress(GLOVE, mtime=0),
    ],
    ids=["glove", "word2vec", "windows", "tabs", "gzip"],
)
def test_formats_read_alike(read, content):
    words, vectors = read(content)
    assert words == [b"the", b"head", b". . ."]
    np.testing.assert_allclose(vectors, [[1, 2], [-0.5, 0.1], [3, 4]])


def test_rare_words_are_kept_only_if_the_corpus_has_them(read, monkeypatch):
    monkeypatch.setattr(word_vectors, "COMMON_WORDS", 1)
    assert read(b"a 1\nb 2\nc 3\n", {b"c"})[0] == [b"a", b"c"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no vectors"),
        (b"word\n", "Line 1 "),
        (b"a 1.0 2.0\nb 1.0\n", "Line 2 .* 2 numbers"),
        (b"a 1.0\nb 1.0 2.0\n", "Line 2 "),
        (b"a 1.0 2.0\nb 1.0 nan\n", "Line 2 "),
        (b"a 1.0 1e39\n", "Line 1 "),
        (b"1 3\nword " + np.array([0.1, -2, 3], np.float32).tobytes(), "binary files"),
        (gzip.compress(GLOVE, mtime=0)[:-12], "Cannot read"),
    ],
)
def test_a_bad_file_is_named(read, content, message):
    with pytest.raises(RationaleError, match=message):
        read(content)


def test_damaged_files_give_sound_vectors_or_one_error(read):
    generator, refused = random.Random(0), 0
    for _ in range(600):
        content = bytearray(generator.choice([GLOVE, b"4 2\n" + GLOVE, gzip.compress(GLOVE, mtime=0)]))
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(content))
            content[at : at + generator.randint(0, 3)] = generator.choice(
                [generator.randbytes(2), b" ", b"\n", b"\r", b"\0", b"inf", b"e99", b"", "²".encode()]
            )
        try:
            words, vectors = read(bytes(content))
        except RationaleError:
            refused += 1
        else:
            assert len(set(words)) == len(vectors) and np.isfinite(vectors).all()
            assert all(word and b"\n" not in word for word in words)
    assert 50 < refused < 580
