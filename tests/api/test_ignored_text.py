"""Ignored text changes nothing but the offsets: in what training is given, in the serving graph and in the probes."""

import dataclasses
import random

import numpy as np
import pytest
from made_up import tagged_tickets
from several import IGNORING, mixed_model, tags_model, tasting_notes
from tiny import TINY

from tp_rationale import UsageError
from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.datasets.sources import dataset_from_memory
from tp_rationale.settings.presets import load_config
from tp_rationale.training.preparation import prepare

EVIDENCE = "«😀 Not ruby.\nStunning lacing, charged twice!»"
"""Every model here would answer otherwise if it read this."""


def plant(text, seed=0):
    """Return a text with ignored parts at its start, inside it and at its end, and where its own characters lie."""
    cut = random.Random(seed).choice([place + 1 for place, each in enumerate(text) if each == " "])
    planted = f"{EVIDENCE}{text[:cut]}{EVIDENCE} {text[cut:]}\nSent from my PHONE"
    size = len(EVIDENCE)
    return planted, [place + (size if place < cut else 2 * size + 1) for place in range(len(text))]


def selected(text, spans):
    return [place for span in spans for place in range(span.start, span.end) if not text[place].isspace()]


def test_training_is_given_what_the_clean_texts_give():
    rows = {row.text: row.label for row in beer_reviews(120)}
    texts, labels = list(rows), list(rows.values())

    def prepared(texts, **settings):
        config = load_config(None, TINY | settings)
        held = (texts[:20], labels[:20])
        dataset = dataset_from_memory(config, texts[40:], labels[40:], held, (texts[20:40], labels[20:40]))
        config, *rest = prepare(config, dataclasses.replace(dataset, unlabelled=texts[20:40]), print)
        targets, arrays, background = rest[0], *map(dataclasses.asdict, rest[1:3])
        del arrays["corpus"]["offsets"], background["offsets"]
        return config.model_dump(exclude=set(IGNORING)), targets.names, arrays, background

    planted = [plant(text, seed)[0] for seed, text in enumerate(texts)]
    np.testing.assert_equal(prepared(planted, **IGNORING), prepared(texts))


@pytest.fixture(scope="module", params=["n-grams", "encoder"])
def case(request, tmp_path_factory):
    if request.param == "encoder":
        notes = tasting_notes(12, seed=2)
        return mixed_model(tmp_path_factory), list(notes.subject + "\n\n" + notes.body)
    return tags_model(tmp_path_factory), [row.text for row in tagged_tickets(12, seed=2)]


def test_a_model_answers_as_from_the_clean_text(case):
    model, texts = case
    planted, places = zip(*(plant(text, seed) for seed, text in enumerate(texts)), strict=True)
    clean, found = (model.explain(list(each), runner_up=True) for each in (texts, planted))
    assert any(each.evidence for each in clean)
    for expected, each, moved in zip(clean, found, places, strict=True):
        assert (each.unfamiliar, each.needs_review) == (expected.unfamiliar, expected.needs_review)
        for name, want in expected.targets.items():
            got = each.targets[name]
            assert (got.probabilities, got.value, got.basis) == (want.probabilities, want.value, want.basis)
            pairs = [(got.evidence, want.evidence)]
            pairs += [(got.runner_up.spans, want.runner_up.spans)] if want.runner_up else []
            for ours, theirs in pairs:
                assert selected(each.text, ours) == [moved[at] for at in selected(expected.text, theirs)]


def test_the_same_words_are_read_where_they_are_not_ignored(case):
    model, texts = case
    plain, read = (model.explain([start + text for text in texts]) for start in ("", f"{EVIDENCE[1:-1]} "))
    assert any(span.start < len(EVIDENCE) - 2 for each in read for span in each.evidence)
    assert [each.targets for each in plain] != [each.targets for each in read]


def test_ignored_text_alone_gives_no_answer(case):
    model, texts = case
    assert model.explain([f"{EVIDENCE} sent from my phone"])[0].status == "empty"
    with pytest.raises(UsageError, match="trained to ignore"):
        model.what_if(plant(texts[0])[0], "my PHONE")
