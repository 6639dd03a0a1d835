import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tp_rationale.text import characters
from tp_rationale.text.characters import fold
from tp_rationale.text.corpus import tokenize_corpus
from tp_rationale.text.reading import Reading
from tp_rationale.text.tokenizer import MAX_BYTES, tokenize

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)
AWKWARD = "aZn't1.,-’ \n\0\u00a0\u0301\u200d\u200b\ufe0f\ud83dİß👍🏽🇫🇷泡ก한ﬃ"
TEXTS = st.text(st.characters(exclude_categories=()) | st.sampled_from(AWKWARD), max_size=30)


def read(texts, entities=False):
    return tokenize_corpus(texts, Reading(50, entities))


def words(text, entities=False):
    corpus = read([text], entities)
    return [corpus.types[number].decode() for number in corpus.ids]


def cuts(text, entities=False):
    return [text[start:end] for start, end in read([text], entities).offsets]


@seeded
@given(TEXTS)
def test_offsets_cover_every_visible_character_once(text):
    offsets = read([text]).offsets
    edges = [0, *offsets.ravel(), len(text)]
    assert edges == sorted(edges) and (offsets[:, 0] < offsets[:, 1]).all()
    between = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    for character in between:
        category = unicodedata.category(character)
        assert category[0] in "ZM" or category in ("Cc", "Cf", "Cn") or character in "🏻🏼🏽🏾🏿"
    assert not any(character.isspace() for cut in cuts(text) for character in cut)


@seeded
@given(TEXTS)
def test_a_word_is_its_own_characters_folded(text):
    for word, cut in zip(words(text), cuts(text), strict=True):
        assert word
        if all(unicodedata.category(character)[0] in "LN" and character < "\U00020000" for character in cut):
            assert word == fold(cut).replace("''", '"')


@seeded
@given(st.lists(TEXTS, min_size=2, max_size=4))
def test_texts_do_not_affect_each_other(texts):
    together = read(texts)
    for row, text in enumerate(texts):
        alone, part = read([text]), together.take(np.array([row]))
        assert part.offsets.tolist() == alone.offsets.tolist()
        assert part.opens_sentence.tolist() == alone.opens_sentence.tolist()
        assert [part.types[number] for number in part.ids] == [alone.types[number] for number in alone.ids]


@pytest.mark.parametrize(
    ("typed", "split"),
    [
        ("Didn't", "did n't"),
        ("DIDN’T", "did n't"),
        ("can't, won't", "ca n't , wo n't"),
        ("It's what I'd say we've got", "it 's what i 'd say we 've got"),
        ('a “big” head, "thick"', "a `` big '' head , `` thick ''"),
        ("(12oz) 4.5/5...", "( 12oz ) 4.5/5 ..."),
        ("off-white—nice", "off - white - nice"),
    ],
)
def test_typed_and_pre_split_text_read_the_same(typed, split):
    assert words(typed) == words(split)
    assert len(words(typed)) == len(split.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Didn't", ["Did", "n't"]),
        ("'tis 'good'", ["'", "tis", "'", "good", "'"]),
        ("ok👍🏽👨‍👩‍👧 ❤️🇫🇷!", ["ok", "👍🏽", "👨‍👩‍👧", "❤️", "🇫🇷", "!"]),
        ("İstanbul Straße ﬁn", ["İstanbul", "Straße", "ﬁn"]),
        ("a\0b\u00a0c\u200bd", ["a", "b", "c", "d"]),
        ("a\ud83d b", ["a", "\ud83d", "b"]),
        ("泡沫abc很好。", ["泡", "沫", "abc", "很", "好", "。"]),
        ("ビールが", ["ビ", "ー", "ル", "が"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก"]),
        ("น้ำ ນ້ຳ ｶﾞﾊﾟ", ["น้ำ", "ນ້ຳ", "ｶﾞ", "ﾊﾟ"]),
        ("맥주 좋다", ["맥주", "좋다"]),
        ("बहुत अच्छा", ["बहुत", "अच्छा"]),
        (" \n\u200d", []),
    ],
)
def test_where_words_are_cut(text, expected):
    assert cuts(text) == expected


def test_composed_and_decomposed_accents_read_the_same():
    text = "Café Ñandú tiếng Việt が"
    decomposed = unicodedata.normalize("NFD", text)
    assert words(text) == words(decomposed)
    assert cuts(decomposed) == decomposed.split()
    assert words("café") != words("cafe")


def test_forms_are_as_typed_and_know_the_space_before_them():
    tokens = tokenize(["Café DIDN’T\r\n(go)", "\nOn<e1>e</e1>\r\n \r\n<e2>two</e2>"], 50)
    assert "|".join(form.decode() for form in tokens.forms.numpy()[:7]) == " Café| DID|N’T| (|go|)| On"
    assert [breaks for breaks in tokens.line_breaks.numpy() if breaks] == [1, 2]
    tagged = tokenize(["a <e1>B</e1>, <e2>c</e2>"], 50, True)
    assert tagged.forms.numpy().tolist() == [b" a", b" B", b",", b" c"]


def test_invisible_characters_do_not_disguise_a_word():
    assert words("ba\u00add b\u200dad ＢＡＤ") == ["bad"] * 3


def test_bytes_that_are_not_utf8_are_one_character_each():
    assert tokenize([b"a \xff\xfe b"], 50).offsets.numpy().tolist() == [[0, 1], [2, 3], [3, 4], [5, 6]]


def test_long_texts_and_long_words():
    corpus = read(["a " * 50, "a " * 51, "x" * 5000 + " end"])
    assert corpus.lengths.tolist() == [50, 50, 2]
    assert corpus.truncated.tolist() == [False, True, False]
    assert corpus.offsets[-2:].tolist() == [[0, 5000], [5001, 5004]]


def test_a_text_past_the_byte_limit_is_flagged():
    corpus = read(["first" + " " * MAX_BYTES + "last"])
    assert (corpus.lengths.tolist(), corpus.truncated.tolist()) == ([1], [True])


def test_chunks_share_one_vocabulary(monkeypatch):
    monkeypatch.setattr(characters, "_CHUNK_BYTES", 3)
    corpus = read(["b a c", "", "a b", "c d e"])
    assert [corpus.types[number] for number in corpus.ids] == b"b a c a b c d e".split()
    assert corpus.lengths.tolist() == [3, 0, 2, 3]


def test_sentences_open_after_stops_and_at_headings():
    text = "Nice head!! Smell: hops t - sweet"
    opens = read([text]).opens_sentence
    assert [word for word, flag in zip(words(text), opens, strict=True) if flag] == ["nice", "smell", "t"]


def test_entity_tags_are_not_words_and_give_distances():
    text = "Thé <e2>big call</e2> was about<e1>bills</e1>."
    assert cuts(text, True) == ["Thé", "big", "call", "was", "about", "bills", "."]
    assert read([text], True).distances.T.tolist() == [[-5, -4, -3, -2, -1, 0, 1], [-1, 0, 0, 1, 2, 3, 4]]
    assert "e1" in words(text)


@pytest.mark.parametrize(
    "text",
    [
        "no tags",
        "<e1>a</e1> b",
        "<e1>a</e1> <e2>b",
        "</e1>a<e1> <e2>b</e2>",
        "<e1></e1> <e2>b</e2>",
        "<e1>a <e2>b</e2></e1>",
        "<e1>a <e2>b</e1> c</e2>",
        "<e1>a</e1> <e1>c</e1> <e2>b</e2>",
    ],
)
def test_bad_tags_spoil_only_their_own_text(text):
    tokens = tokenize(["<e1>a</e1><e2>b</e2>", text, "", "<e1>a</e1> c <e2>b</e2>"], 50, True)
    assert tokens.bad_tags.numpy().tolist() == [False, True, False, False]
    assert tokens.lengths.numpy().tolist() == [2, 0, 0, 3]
