import shutil

import numpy as np
import pytest
import tensorflow as tf
from huggingface_hub import constants

from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.encoders import hub
from tp_rationale.encoders.lexicon import HALF_LENGTH, Lexicon
from tp_rationale.encoders.word_vectors import _useful_pieces, build_vectors, is_english
from tp_rationale.errors import RationaleError
from tp_rationale.text.characters import fold
from tp_rationale.text.corpus import tokenize_corpus
from tp_rationale.text.reading import Reading

REVIEWS = [row.text for row in beer_reviews(300)]
SPANISH = ["El gobierno anunció que no va a subir los impuestos.", "La cerveza es muy buena y me gusta."]
CHINESE = ["这款啤酒的泡沫很好。", "颜色浑浊，我不喜欢。"]


def build(texts, source, size=64):
    notices = []
    lexicon = Lexicon(
        build_vectors(tokenize_corpus(texts, Reading(500)), str(source), size, 16, notices.append)
    )
    return lambda *words: lexicon(tf.constant([fold(word) for word in words])).numpy(), notices


def nearest(look_up, word, *candidates):
    vectors = look_up(word, *candidates)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return candidates[np.argmax(vectors[1:] @ vectors[0])]


def test_corpus_vectors_put_words_of_like_use_together():
    look_up, notices = build(REVIEWS, "corpus")
    assert nearest(look_up, "beige", "tan", "lacing", "looks", "the") == "tan"
    np.testing.assert_allclose(
        np.linalg.norm(look_up("head", "", "zebra"), axis=1), [HALF_LENGTH, 0, 0], 1e-2
    )
    np.testing.assert_array_equal(look_up("head"), build(REVIEWS, "corpus")[0]("head"))
    assert not notices


@pytest.mark.parametrize("texts", [["a"], ["a", "b", "a", "b"], ["a b c"], ["a a a"]])
def test_the_smallest_corpora_give_finite_vectors(texts, tiny_bert):
    for source in ("corpus", tiny_bert):
        assert np.isfinite(build(texts, source)[0]("a", "b", "unseen")).all()


def test_unseen_words_get_their_pretrained_meaning():
    look_up, notices = build(REVIEWS, "auto")
    assert hub.ENGLISH in notices[0]
    for unseen, seen in {"gigantic": "huge", "horrible": "terrible", "crimson": "ruby"}.items():
        assert unseen not in " ".join(REVIEWS).lower()
        assert nearest(look_up, unseen, "huge", "terrible", "ruby", "foam", "the") == seen
    assert nearest(look_up, "no", "not", "ruby", "#") == "not"


def test_a_look_alike_never_takes_a_pieces_place():
    model = hub.open_pretrained(hub.ENGLISH)
    rows = _useful_pieces(model, tokenize_corpus(REVIEWS[:5], Reading(500)))
    plain = ["no", "...", "##ss", "fi"]  # what №, …, ß and ﬁ fold to
    assert [model.pieces[rows[piece.encode()]] for piece in plain] == plain


def test_other_languages_get_the_multilingual_vectors():
    look_up, notices = build((SPANISH + CHINESE) * 2, "auto", size=384)
    assert hub.MULTILINGUAL in notices[0]
    assert nearest(look_up, "excelente", "buena", "impuestos", "cerveza") == "buena"
    assert nearest(look_up, "canción", "música", "impuestos", "cerveza") == "música"
    assert nearest(look_up, "水", "perro", "agua", "libro") == "agua"


@pytest.mark.parametrize(
    ("texts", "english"),
    [
        (["omg sooo tired 2day :( @sam http://t.co/x1 #mondays", "luv it!!! cant wait for the wknd"], True),
        (["Ok lar... c u at 7 then", "WIN a £900 prize! Txt GO to 80082 and you get 2 free tones"], True),
        (["Why was my card declined?", "How do I top up?", "Transfer still pending"], True),
        (SPANISH, False),
        (CHINESE, False),
        (["Det er godt at have en ven i byen, for så er der altid nogen at tale med."], False),
        (["Het bier is lekker, maar de kraag was dun of al weg."], False),
    ],
    ids=["tweets", "sms", "banking", "spanish", "chinese", "danish", "dutch"],
)
def test_which_synthetic_texts_count_as_english(texts, english):
    corpus = tokenize_corpus(texts, Reading(500))
    assert is_english(corpus.word_counts()) is english


def test_a_vector_file_serves_seen_and_unseen_words(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("huge 1 0 0\nvast 1 0.1 0\nthin 0 1 0\nn't 0 0 1\nnae 0 0.1 1\n## 1 1 1\nn 1 1 0\n")
    look_up, notices = build(REVIEWS, path)
    assert look_up("huge").shape == (1, 3 + 16)
    assert nearest(look_up, "vast", "thin", "huge", "n't") == "huge"
    np.testing.assert_allclose(look_up("nae")[0, :3], look_up("n't")[0, :3], atol=0.6)
    assert not look_up("zebra").any()
    assert "glove.txt" in notices[0] and "Check that it is for this language" in notices[0]


def test_without_the_hub_auto_falls_back_and_a_named_model_fails(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    look_up, notices = build(REVIEWS, "auto")
    assert len(notices) == 1 and "Hugging Face hub" in notices[0] and "training text alone" in notices[0]
    np.testing.assert_array_equal(look_up("head"), build(REVIEWS, "corpus")[0]("head"))
    with pytest.raises(RationaleError, match="give a folder"):
        build(REVIEWS, hub.ENGLISH)


@pytest.mark.parametrize("source", ["glove.txt", "./glove.txt", "/no/such/glove.txt"])
def test_a_missing_vector_file_is_named(source):
    with pytest.raises(RationaleError, match="There are no vectors at"):
        build(REVIEWS[:5], source)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
@pytest.mark.parametrize("content", [None, b"[1]", b"{"])
def test_a_damaged_model_folder_is_named(tiny_bert, tmp_path, name, content):
    folder = shutil.copytree(tiny_bert, tmp_path / "bert")
    (folder / name).unlink()
    if content:
        (folder / name).write_bytes(content)
    with pytest.raises(RationaleError, match="damaged" if content else f"has no {name}"):
        build(REVIEWS[:5], folder)
