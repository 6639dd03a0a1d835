"""A transformer's pieces, against those of the model's own tokenizer."""

import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.encoders import hub
from tp_rationale.encoders.transformer import Backbone, read_transformer
from tp_rationale.text.tokenizer import tokenize

SYNTHETIC = [
    "Café naïve ÅNGSTRÖM unaffable antidisestablishmentarianism it's 1,000.50 3/4 x86_64 $ 5 sooooooo",
    "¿Dónde está mi tarjeta? Straße cœur ﬁn… l’été (İstanbul) tiếng Việt ＢＡＤ ba\u00add",
    "배송이 빠르고 품질도 좋아요! Привет, мир. ΟΔΟΣ Ελλάδα बहुत अच्छा 👍 ☃ 𓀀 泡 €",
]


def spell(backbone, text):
    tokens = tokenize([text], 5000)
    pieces = backbone(tokens.forms).numpy()
    return pieces[pieces >= 0].tolist()


def with_tokenizer(tiny_bert, folder, tokenizer):
    """Return the backbone of the tiny BERT with another tokenizer, and embeddings enough for it."""
    shutil.copytree(tiny_bert, folder, dirs_exist_ok=True)
    (folder / "tokenizer.json").write_text(tokenizer)
    weights = hub.open_pretrained(str(tiny_bert)).tensors()
    weights["embeddings.word_embeddings.weight"] = np.zeros((260_000, 1), np.float32)
    save_file(weights, folder / "model.safetensors")
    return Backbone(read_transformer(str(folder), 8))


@pytest.mark.parametrize("name", [hub.ENGLISH, hub.MULTILINGUAL])
def test_pieces_equal_the_reference_tokenizers(name, tiny_bert, tmp_path):
    revision = hub.open_pretrained(name).revision
    described = Path(hf_hub_download(name, "tokenizer.json", revision=revision)).read_text()
    backbone, reference = with_tokenizer(tiny_bert, tmp_path, described), Tokenizer.from_str(described)
    reference.no_padding()
    reference.no_truncation()
    beer = " ".join(
        sorted({word for row in beer_reviews(200) for word in row.text.split() if word.isalpha()})
    )
    for text in [*SYNTHETIC, beer]:
        expected = reference.encode(text, add_special_tokens=False).ids
        assert spell(backbone, text) == spell(backbone, unicodedata.normalize("NFD", text)) == expected
    assert spell(backbone, "I didn't") == spell(backbone, "I did n't") == spell(backbone, "I did't")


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
