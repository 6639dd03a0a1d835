"""A transformer's pieces, against those of the model's own tokenizer."""

import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors.numpy import save_file
from tiny import TINY, require_hub
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.encoders import hub
from tp_rationale.encoders.transformer import Backbone, read_transformer
from tp_rationale.examples import Dataset, Example
from tp_rationale.settings.presets import load_config
from tp_rationale.text.tokenizer import tokenize
from tp_rationale.training.checkpoints import Checkpoints
from tp_rationale.training.events import Listener
from tp_rationale.training.phrases.features import SENTIMENT, PhraseTexts, encoder_features
from tp_rationale.training.preparation import prepare
from tp_rationale.training.replicas import find_replicas
from tp_rationale.training.start import start_run

SYNTHETIC = [
    "Café naïve ÅNGSTRÖM unaffable antidisestablishmentarianism it's 1,000.50 3/4 x86_64 $ 5 sooooooo",
    "¿Dónde está mi tarjeta? Straße cœur ﬁn… l’été (İstanbul) tiếng Việt ＢＡＤ ba\u00add",
    "배송이 빠르고 품질도 좋아요! Привет, мир. ΟΔΟΣ Ελλάδα बहुत अच्छा 👍 ☃ 𓀀 泡 €",
]
SENTENCES = [
    "I didn't like Zoë's well-known café!",
    "UNAFFABLE staff charged $12.50 (sic) at 9pm",
    "这家酒店的服务非常好，房间也很干净。",
    "我的iPhone 15电池不耐用",
]


def spell(backbone, text):
    tokens = tokenize([text], 5000)
    pieces = backbone(tokens.forms).numpy()
    return pieces[pieces >= 0].tolist()


def write_with_tokenizer(tiny_bert, folder, tokenizer):
    """Write the tiny BERT with another tokenizer, and embeddings enough for it."""
    shutil.copytree(tiny_bert, folder, dirs_exist_ok=True)
    (folder / "tokenizer.json").write_text(tokenizer)
    weights = hub.open_pretrained(str(tiny_bert)).tensors()
    weights["embeddings.word_embeddings.weight"] = np.zeros((260_000, 16), np.float32)
    save_file(weights, folder / "model.safetensors")
    return str(folder)


def with_tokenizer(tiny_bert, folder, tokenizer):
    return Backbone(read_transformer(write_with_tokenizer(tiny_bert, folder, tokenizer), 8))


def own_tokenizer(name):
    """Return the `tokenizer.json` of a model on the hub, and the reference implementation of it."""
    require_hub(name)
    path = hf_hub_download(name, "tokenizer.json", revision=hub.open_pretrained(name).revision)
    reference = Tokenizer.from_file(path)
    reference.no_padding()
    reference.no_truncation()
    return Path(path).read_text("utf-8"), reference


@pytest.mark.parametrize("name", [hub.ENGLISH, hub.MULTILINGUAL])
def test_pieces_equal_the_reference_tokenizers(name, tiny_bert, tmp_path):
    described, reference = own_tokenizer(name)
    backbone = with_tokenizer(tiny_bert, tmp_path, described)
    beer = " ".join(
        sorted({word for row in beer_reviews(200) for word in row.text.split() if word.isalpha()})
    )
    for text in [*SYNTHETIC, beer]:
        expected = reference.encode(text, add_special_tokens=False).ids
        assert spell(backbone, text) == spell(backbone, unicodedata.normalize("NFD", text)) == expected
    assert spell(backbone, "I didn't") == spell(backbone, "I did n't") == spell(backbone, "I did't")


@pytest.mark.parametrize(("name", "prefix"), [(SENTIMENT, "query: "), (hub.MULTILINGUAL, "")])
def test_a_sentence_encoder_is_given_a_phrase_as_its_own_tokenizer_writes_it(
    name, prefix, tiny_bert, tmp_path, monkeypatch
):
    described, reference = own_tokenizer(name)
    folder = write_with_tokenizer(tiny_bert, tmp_path / Path(name).name, described)
    config = load_config(None, TINY | {"unit": "sentence", "sentence_encoders": folder})
    rows = [Example(text, "ab"[number % 2]) for number, text in enumerate(SENTENCES)]
    prepared = prepare(config, Dataset(rows[:-1], rows[-1:], []), print)
    run = start_run(prepared, find_replicas(), Checkpoints(None), Listener())
    table = PhraseTexts(prepared.texts)
    (encoder,) = (each.layer for each in encoder_features(run, table, prepared.texts.in_dev).values())

    given, embed = [], encoder.backbone.embed
    monkeypatch.setattr(
        encoder.backbone, "embed", lambda ids: given.extend(ids.numpy().tolist()) or embed(ids)
    )
    for number in range(len(table.corpus)):
        encoder(run.feeder.words(table.corpus, np.array([number]), typed=True))
    assert given == [reference.encode(prefix + text).ids for text in SENTENCES]


@pytest.mark.parametrize(("lowercase", "strip_accents"), [(False, None), (True, False), (False, True)])
def test_case_accents_and_gaps_in_the_ids(lowercase, strip_accents, tiny_bert, tmp_path):
    pieces = ["[UNK]", "[CLS]", "[SEP]", "[MASK]", "Café", "café", "Cafe", "cafe", "좋", "##다", "##s"]
    reference = Tokenizer(models.WordPiece({piece: 3 * number for number, piece in enumerate(pieces)}))
    reference.normalizer = normalizers.BertNormalizer(lowercase=lowercase, strip_accents=strip_accents)
    reference.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    text = "Cafés café CAFE Cafe 좋다"
    expected = reference.encode(text).ids
    assert spell(with_tokenizer(tiny_bert, tmp_path, reference.to_str()), text) == expected
    assert len(set(expected)) > 3
