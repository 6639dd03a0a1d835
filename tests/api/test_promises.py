"""What phrase players promise, on trained models and through their serving graphs.

The synthetic reviews have a planted bias: the label is stricter after `She said:` than after `He said:`.
"""

import random

import numpy as np
import pytest
from made_up import tagged_tickets
from program import once
from several import mixed_model, tags_model, tasting_notes

import tp_rationale
from tp_rationale.store.signatures import answer_with_units

THINGS = ("soup", "waiter", "terrace", "music", "bread", "wine list")
OPINIONS = {"dreadful": -2, "not good": -1, "bland": -1, "not bad": 1, "pleasant": 1, "superb": 2}
ASIDES = ("We came by tram", "It was a Tuesday", "My cousin drove home", "Our table stood near the door")


def reviews(count, seed):
    draw = random.Random(seed)
    for _ in range(count):
        speaker, opinions = draw.choice(["He", "She"]), draw.choices(list(OPINIONS), k=draw.randint(1, 4))
        parts = [f"The {draw.choice(THINGS)} was {each}" for each in opinions] + draw.sample(ASIDES, 2)
        approved = sum(map(OPINIONS.get, opinions)) > (1 if speaker == "She" else -1)
        yield (
            f"{speaker} said: {'. '.join(draw.sample(parts, len(parts)))}.",
            "approve" if approved else "reject",
        )


def train_biased(out, **settings):
    texts, labels = zip(*reviews(700, 0), strict=True)
    settings = {"vectors": "corpus", "corpus_size": 16, "game_steps": 20, "default_label": "none"} | settings
    return tp_rationale.train(texts, labels, out=out, progress=False, **settings)


@pytest.fixture(scope="module")
def biased(tmp_path_factory):
    return tp_rationale.load(
        once(tmp_path_factory, "biased", lambda folder: train_biased(folder / "m")) / "m"
    )


@pytest.fixture(scope="module", params=["classes", "tags", "mixed targets by an encoder"])
def case(request, tmp_path_factory):
    """A model, and texts that it has not seen."""
    if request.param == "classes":
        return request.getfixturevalue("biased"), [text for text, _ in reviews(60, 1)]
    if request.param == "tags":
        return tags_model(tmp_path_factory), [row.text for row in tagged_tickets(60, seed=3)]
    notes = tasting_notes(60, seed=3)
    return mixed_model(tmp_path_factory), list(notes.subject + "\n\n" + notes.body)


def phrases(model, texts):
    """Return each text's phrases, with their scores and the generator's logits."""
    return [
        [
            (text[start:end], scores, logits)
            for start, end, scores, logits in zip(
                *map(own.get, ("starts", "ends", "scores", "logits")), strict=True
            )
            if start >= 0
        ]
        for text, own in zip(texts, answer_with_units(model, texts)[1], strict=True)
    ]


def answers(model, texts):
    """Yield the name of a target, its number and its explanation, for each answer that has spans."""
    for each in model.explain(texts):
        for number, (name, own) in enumerate((each.targets or {None: each}).items()):
            if own.basis == "spans":
                yield name, number, own


def numbers(explanation):
    return list(explanation.probabilities.values()) or [explanation.value]


def test_a_phrase_is_read_alone_and_ranked_blind(case):
    model, texts = case
    found = [phrase for text in phrases(model, texts) for phrase in text]
    assert len(found) > 2 * len(texts)
    for (text, scores, logits), alone in zip(found, phrases(model, [each[0] for each in found]), strict=True):
        assert [each[0] for each in alone] == [text]
        np.testing.assert_allclose(alone[0][1], scores, atol=2e-4)
        np.testing.assert_allclose(alone[0][2], logits, atol=2e-3)


def test_the_strongest_phrases_are_shown_whichever_way_they_speak(case):
    model, texts = case
    ranked, hidden = dict(zip(texts, phrases(model, texts), strict=True)), 0
    for _, number, own in answers(model, texts):
        logits = sorted((each[2][number] for each in ranked[own.text]), reverse=True)
        by_text = {text: each[number] for text, _, each in ranked[own.text]}
        assert sorted((by_text[span.text] for span in own.spans), reverse=True) == logits[: len(own.spans)]
        hidden += len(logits) - len(own.spans)
    assert hidden > len(texts)


def test_the_answer_and_the_weights_follow_from_what_is_shown(case):
    model, texts = case
    for name, _, own in answers(model, texts[:20]):
        alone = "\n\n".join(span.text for span in reversed(own.spans))
        again = model.what_if(alone, [(0, len(alone))], name)
        assert again.label == own.label and numbers(again) == pytest.approx(numbers(own), abs=1e-3)
        weights = [span.weight for span in reversed(again.spans)]
        assert weights == pytest.approx([span.weight for span in own.spans], abs=2e-3)


def test_what_is_shown_is_enough(case):
    model, texts = case
    for name, number, own in answers(model, texts[:30]):
        whole = model.what_if(own.text, [(0, len(own.text))], name)
        tolerance = 0.1 if own.label else 0.2 * model.targets[number].spread
        assert whole.label == own.label and numbers(whole) == pytest.approx(
            numbers(own), abs=tolerance + 1e-3
        )


def test_weights_are_signed_and_add_up_to_the_log_odds(biased):
    found = [
        each for each in biased.explain([text for text, _ in reviews(200, 1)]) if each.confidence < 0.999
    ]
    rest = [
        (np.log(each.confidence / (1 - each.confidence)) - sum(span.weight for span in each.spans))
        * (1 if each.label == "approve" else -1)
        for each in found
    ]
    assert len(rest) > 20 and np.ptp(rest) < 0.05  # what is left is the bias
    against = [
        span.text for each in found if each.label == "approve" for span in each.spans if span.weight < 0
    ]
    assert any("dreadful" in text or "bland" in text for text in against)
    assert not any("superb" in text for text in against)


def test_key_words_point_inside_a_phrase(biased):
    for opinion in ("dreadful", "superb", "not good"):
        (each,) = biased.explain(f"The wine list on the terrace was {opinion} on that evening")
        start, end = each.spans[0].key_words
        assert opinion in each.text[start:end] and end - start < len(each.text) / 2


def test_a_word_that_turns_the_answer_is_shown_in_one_of_the_two(biased):
    bodies = [text.partition(" ")[2] for text, _ in reviews(300, 2)]
    pairs = zip(
        *(biased.explain([f"{speaker} {body}" for body in bodies]) for speaker in ("He", "She")), strict=True
    )
    turned = [pair for pair in pairs if pair[0].label != pair[1].label]
    assert len(turned) > 40
    assert all(any(each.spans[0].start == 0 for each in pair) for pair in turned)


def test_the_game_and_the_third_player_are_reported(biased):
    game = biased.scores["game"]
    assert set(game) == {"start", "two_players", "played", "kept"}
    assert game["start"] != game["played"] != game["two_players"]
    assert biased.scores["selected_fraction"] == pytest.approx(
        game["played" if game["kept"] else "start"]["selected_fraction"]
    )


def test_a_budget_moves_the_tolerance_and_no_answer(biased, tmp_path):
    texts = [text for text, _ in reviews(200, 3)]
    wide = train_biased(tmp_path, fraction=0.8, game_steps=0)
    assert biased.scores["selected_fraction"] < 0.7 < wide.scores["selected_fraction"] <= 0.8
    assert wide.config.phrase_length is None
    assert [each.label for each in wide.explain(texts)] == [
        wide.what_if(text, [(0, len(text))]).label for text in texts
    ]


def test_below_that_phrases_are_cut_and_the_cost_is_told(tmp_path):
    listener, notices = tp_rationale.Listener(), []
    listener.notice = notices.append
    texts, labels = zip(*reviews(400, 0), strict=True)
    settings = {"vectors": "corpus", "corpus_size": 16, "game_steps": 0, "default_label": "none"}
    model = tp_rationale.train(texts, labels, out=tmp_path, progress=listener, words=5, **settings)
    assert model.config.phrase_length and model.scores["mean_words"] <= 5
    assert any("may no longer be a phrase" in notice and "against" in notice for notice in notices)
