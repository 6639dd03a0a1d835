import random
import re

import numpy as np
import pytest
import tensorflow as tf

from tp_rationale.text.corpus import tokenize_corpus
from tp_rationale.text.reading import Reading
from tp_rationale.text.tokenizer import tokenize
from tp_rationale.text.units import OPENS_TEXT, OPENS_UNIT, PADDING, complete, find_roles, is_content, pool


def read(texts, unit, language, entities=False):
    tokens = tokenize(texts, 500, entities)
    return tokens.offsets.numpy(), find_roles(tokens, unit, language).numpy()


def units(text, *how):
    offsets, roles = read([text], *how)
    groups = np.split(offsets, np.flatnonzero(roles & OPENS_UNIT)[1:])
    return [text[group[0, 0] : group[-1, 1]] for group in groups]


def shown(marked, *how):
    """Select the units that the [brackets] touch, and bracket what `complete` makes of them."""
    text = re.sub(r"[][]", "", marked)
    inside = [bool(part % 2) for part, run in enumerate(re.split(r"[][]", marked)) for _ in run]
    offsets, roles = read([text], *how)
    mask = complete(pool(np.float32(inside)[offsets[:, 0]], roles) > 0, roles).numpy()
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    for first, after in edges[::-1]:
        start, end = offsets[first, 0], offsets[after - 1, 1]
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


def test_a_typed_word_is_one_unit():
    typed = """it's I`ve l'eau o’clock well-known @jet_blue #tag $5 5€ 20% -3 10:30 1,5 a_b and/or f**k C++ R&D
    https://a.example/b?c=1 www.a.example/b a.b@c.example node.js e.g. U.S.A. Mr. :) :-( ;D <3 ^_^ 👍🏽 ビール"""
    assert units(typed, "word", "en") == typed.split()


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", "You| won't be| sad|,| it 's| fine|.|We| wo n't go"),
        ("en", "No|,| not bad|:-)| good|—|cheap| (|www.a.example|)|.| Smell|:|(|malty|)"),
        ("fr", "Ce| n'est pas bon|,| j'aime pas ça"),
        ("de", "Es| schmeckt nicht gut|,| kein Wunder"),
        ("pl", "To| nie jest| dobre"),
        ("zh", "非|常|好|，|不好|吃"),
    ],
)
def test_words(language, expected):
    assert units(expected.replace("|", ""), "word", language) == [u.strip() for u in expected.split("|")]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (
            "en",
            'Good soup| but slow staff, "really slow!"| (an hour) at 4.5 stars -| well-made\n-| new line',
        ),
        ("en", "She said:| the soup was not, in truth, good.| Smell: malty, sweet and warm"),
        ("en", "Paid $1,200.50 to Dr. J. Smith of Acme, Inc. on May 3, 2020| via https://a.example/b,c?d=1"),
        ("en", "The bread was stale| and the soup was far too cold.| Oh well, so it is.| Never again"),
        ("en", "... so it goes! :)| Next"),
        ("es", "Muy rico| pero caro.| ¿Volver?| ¡Nunca!"),
        ("de", "Er sagte:| „Gut.“| Wir men gingen"),
        ("zh", "菜很好，|但是太贵。|“不去了”"),
        ("other", "อาหารอร่อย| บริการไม่ดี"),
        ("other", "الطعام جيد،| الخدمة سيئة"),
    ],
)
def test_phrases(language, expected):
    assert units(expected.replace("|", ""), "phrase", language) == [u.strip() for u in expected.split("|")]


def test_sentences():
    expected = (
        'Dr. J. Smith paid $4.50, e.g. at a.example... twice.| "Rubbish?!"| A title\n\n|A wrapped\nline...| Then'
        " mr . bean left .| 好。|खाना अच्छा।| Goodbye\n"
        "|The firm must, by Art. 4 and No. 7:\n|(a) pay in thirty\n(30) days; and\n|b) stay"
    )
    assert units(expected.replace("|", ""), "sentence", "en") == [u.strip() for u in expected.split("|")]


@pytest.mark.parametrize(("unit", "longest"), [("phrase", 30), ("sentence", 70)])
def test_endless_units_are_cut_between_typed_words(unit, longest):
    parts = units("well-known not very good at all " * 50, unit, "en")
    assert all(longest / 3 <= len(re.findall(r"\w+|-", part)) <= longest + 3 for part in parts)
    assert all(
        part.endswith(("well-known", "not very good at", "all")) for part in parts
    )  # a scope is 3 words
    assert {len(part) for part in units("好" * 80, "phrase", "zh")} == {40}


def test_an_entity_tag_is_no_word():
    assert units("a <e1>dog</e1>'s big<e2>bone</e2>", "word", "en", True) == [
        "a",
        "dog</e1>'s",
        "big",
        "bone",
    ]


@pytest.mark.parametrize(
    ("unit", "language", "selected", "expected"),
    [
        ("word", "en", "You [wo]n't be [disappointed]", "You [won't be disappointed]"),
        ("word", "en", "never a [disappointment]", "[never a disappointment]"),
        ("word", "en", "not, in truth, [good] or [bad]", "[not, in truth, good] or [bad]"),
        ("word", "en", "dont think it was [good]", "dont think it was [good]"),
        ("word", "en", "not that I never felt [sick]", "[not that I never felt sick]"),
        ("word", "en", "Why not? [Good] food", "Why not? [Good] food"),
        (
            "word",
            "en",
            "[@jet, late again!] It was [in the] bag [:(]",
            "@jet, [late again]! It was in the bag [:(]",
        ),
        ("word", "en", "[@not_me] [!]", "@not_me !"),
        ("word", "en", "la sopa nunca fue [buena]", "la sopa [nunca fue buena]"),
        ("word", "pt", "no bar [ótimo]", "no bar [ótimo]"),
        ("word", "ru", "совсем не очень [вкусно]", "совсем [не очень вкусно]"),
        ("word", "zh", "菜不是很好[吃]的", "菜[不是很好吃]的"),
        ("word", "zh", "菜特别[好]", "菜特别[好]"),
        ("token", "en", "wo[n't] be [the] [!]", "wo[n't] be [the !]"),
    ],
)
def test_what_is_shown(unit, language, selected, expected):
    assert shown(selected, unit, language) == expected


def test_pooling_passes_gradients_and_padding_is_never_selected():
    roles = np.append(read(["well-known"], "word", "en")[1], np.int32([PADDING, PADDING]))
    scores = tf.constant([1.0, 2, 6, 7, 8])
    with tf.GradientTape() as tape:
        tape.watch(scores)
        first = (pooled := pool(scores, roles))[0]
    assert pooled.numpy().tolist() == [3, 3, 3, 7, 8]
    assert tf.convert_to_tensor(tape.gradient(first, scores)).numpy() == pytest.approx([1 / 3] * 3 + [0, 0])
    assert complete(np.ones(5, bool), roles).numpy().tolist() == [True] * 3 + [False] * 2
    assert is_content(roles).numpy().tolist() == [True] * 3 + [False] * 2


def test_nothing_to_read():
    roles = read(["", " "], "sentence", "en")[1]
    assert complete(np.zeros(0, bool), roles).shape == roles.shape == (0,)


def test_any_selection_of_words_becomes_fit_to_read():
    negations = {"not", "won't", "never"}
    fillers = {"the", "it's", "@a_b", "but"}
    signs = {",", "!", "(", '"'}
    choices = sorted(negations | fillers | signs) + ["good", "well-known", "$5", "food"] * 3
    chance = random.Random(0)
    texts = [chance.choices(choices, k=chance.randint(1, 70)) for _ in range(200)]
    offsets, roles = read([" ".join(words) for words in texts], "word", "en")
    unit_of = np.cumsum(roles & OPENS_UNIT > 0)
    mask = complete(np.random.default_rng(0).random(len(roles) + 1)[unit_of] < 0.3, roles).numpy()
    assert 0.1 < mask.mean() < 0.9
    assert (complete(mask, roles).numpy() == mask).all()
    assert (mask[1:] == mask[:-1])[unit_of[1:] == unit_of[:-1]].all()

    firsts = np.flatnonzero(roles & OPENS_TEXT)[1:]
    for words, starts, chosen in zip(
        texts, np.split(offsets[:, 0], firsts), np.split(mask, firsts), strict=True
    ):
        word_of = np.searchsorted(np.cumsum([len(word) + 1 for word in words]), starts, side="right")
        by_word = [set(chosen[word_of == number]) for number in range(len(words))]
        assert all(len(states) == 1 for states in by_word)
        edges = np.flatnonzero(np.diff([states.pop() for states in by_word], prepend=False, append=False))
        for start, end in edges.reshape(-1, 2):
            assert set(words[start:end]) - fillers - signs
            assert not {words[start], words[end - 1]} & (signs | {"@a_b"})
            if words[start] not in signs:
                before = " ".join(words[:start]).rpartition("!")[2].split()
                assert not negations & set([word for word in before if word not in signs][-3:])
    alone = np.concatenate([read([" ".join(words)], "word", "en")[1] for words in texts[:3]])
    assert (alone == roles[: len(alone)]).all()


@pytest.mark.parametrize("unit", ["word", "phrase", "sentence"])
def test_a_texts_units_do_not_depend_on_the_texts_beside_it(unit):
    chance = random.Random(0)
    words = [
        "🍺",
        ":)",
        ".",
        ",",
        ";",
        ":",
        "!",
        "(",
        ")",
        '"',
        "-",
        "...",
        "not",
        "but",
        "and",
        "The",
        "Smith",
        "good",
        "soup",
        "was",
        "3",
        "\n",
        "好",
        "。",
    ]
    texts = [" ".join(chance.choices(words, k=chance.randint(0, 9))) for _ in range(600)]
    reading = Reading(500, unit=unit, language="en")
    forwards, backwards = (tokenize_corpus(each, reading) for each in (texts, texts[::-1]))
    pairs = zip(
        texts, forwards.per_text(forwards.roles), backwards.per_text(backwards.roles)[::-1], strict=True
    )
    assert [text for text, one, other in pairs if one.tolist() != other.tolist()] == []
