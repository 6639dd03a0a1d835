import numpy as np
import pytest
from evaluation.synthetic import corpus, first_cue, observed

from tp_rationale.evaluation.audit import readers
from tp_rationale.evaluation.keyword_model import Features
from tp_rationale.evaluation.observations import Method
from tp_rationale.targets import Classes


def first_or_last(words, target):
    return np.arange(len(words)) == (0 if target else len(words) - 1)


def punctuation(words, target):
    return np.array(words) == ("," if target else ".")


def first_filler(words, target):
    return np.arange(len(words)) == np.argmax(np.char.startswith(words, "filler"))


def audit(observations, thorough=True):
    return readers.audit(observations, Features.presence(observations.train.words), thorough)


def test_real_evidence_is_sound():
    found = audit(observed())
    assert found["verdict"] == "sound"
    assert found["reader_on_rationale"] == 1
    assert found["reader_on_full_text"] > 0.9
    blind = ("reader_on_complement", "reader_on_random", "fresh_complement_accuracy", "mask_shape_accuracy")
    assert max(found[key] for key in blind) < 0.65


@pytest.mark.parametrize("code", [first_or_last, punctuation])
@pytest.mark.parametrize("classes", [2, 0], ids=["labels", "ratings"])
@pytest.mark.parametrize("thorough", [True, False])
def test_a_private_code_is_degenerate(code, classes, thorough):
    found = audit(observed(code, classes=classes), thorough=thorough)
    assert found["verdict"] == "degenerate"
    assert "private code" in found["reasons"][0]


def test_the_shape_reader_decodes_positions_and_not_punctuation():
    found = audit(observed(first_or_last))
    assert found["mask_shape_accuracy"] == 1 > 0.65 > found["text_length_accuracy"]
    assert audit(observed(punctuation))["mask_shape_accuracy"] < 0.65


def test_a_code_is_caught_even_when_the_reader_happens_to_decode_it():
    train = corpus(2000, 0)
    by_turns = np.stack([np.flatnonzero(train.truths == each)[:900] for each in (0, 1)], axis=1)
    train = train.take(by_turns.ravel())  # so that no prior outweighs a slight lean
    for words, target in zip(train.words[:40], train.truths, strict=False):
        words.remove("." if target else ",")
    found = audit(observed(punctuation, train))
    assert found["reader_on_rationale"] == 1
    assert found["verdict"] == "degenerate"


def test_a_code_word_beside_real_evidence_is_named():
    found = audit(
        observed(lambda words, target: first_cue(words, target) | (np.array(words) == "start") & bool(target))
    )
    assert found["reader_on_rationale"] == 1
    assert (found["verdict"], found["code_word"], found["code_gap"]) == ("doubtful", "start", 1)
    assert "'start'" in found["reasons"][0] and "'class1'" in found["reasons"][0]


@pytest.mark.parametrize(("missed", "verdict"), [(0, "sound"), (0.6, "doubtful")])
def test_absence_may_not_answer_far_more_texts_than_have_its_class(missed, verdict):
    observations = observed(
        lambda words, target: first_cue(words, target) if target else None,
        classes=3,
        target=Classes("", ["none", "one", "two"], "none"),
    )
    for row in range(int(200 * missed)):
        observations.method.masks[row], observations.method.outputs[row] = None, [1, 0, 0]
    found = audit(observations)
    assert (found["verdict"], found["reader_on_rationale"]) == (verdict, 1)
    assert ("from the whole text" in found["reasons"][0]) == bool(missed)


def test_evidence_that_a_long_text_repeats_is_no_fault():
    found = audit(observed(first_cue, corpus(400, 0, cues=6, length=80), corpus(200, 1, cues=6, length=80)))
    assert found["reader_on_complement"] > 0.95
    assert found["verdict"] == "sound"


def test_selecting_everything_is_not_called_a_code():
    assert audit(observed(lambda words, _: np.ones(len(words), dtype=bool)))["verdict"] == "sound"


def test_too_few_texts_or_a_reader_that_cannot_read_settle_nothing():
    assert audit(observed(test=corpus(20, 1)))["verdict"] == "inconclusive"
    found = audit(observed(first_filler, corpus(400, 0, cues=0), corpus(200, 1, cues=0)))
    assert found["verdict"] == "inconclusive"


def test_a_model_no_better_than_a_constant_is_doubtful():
    observations = observed()
    observations.method = Method(observations.method.masks, np.tile([1.0, 0], (200, 1)))
    found = audit(observations)
    assert found["verdict"] == "doubtful"
    assert "always giving the same answer" in found["reasons"][0]


@pytest.mark.parametrize(
    ("choose", "verdict"),
    [(first_cue, "sound"), (lambda words, target: np.arange(len(words)) == 4 + target, "degenerate")],
)
def test_distances_to_the_entities_are_audited(choose, verdict):
    observations = observed(choose)
    for texts in (observations.train, observations.test):
        texts.distances = [np.arange(len(words))[:, None] - [2, 8] for words in texts.words]
    found = audit(observations)
    assert found["verdict"] == verdict
    assert (found["position_accuracy"] > 0.95) == (verdict == "degenerate")
    assert found["unmasked_position_accuracy"] < 0.65


def test_the_tag_of_an_entity_is_no_code_word():
    observations = observed(lambda words, target: np.isin(np.arange(len(words)), [1, 2]) & bool(target))
    test = observations.test
    for row, offsets in enumerate(test.offsets):
        test.texts[row] = test.texts[row][: offsets[2, 0]] + "<e1>" + test.texts[row][offsets[2, 0] :]
        offsets[2:] += 4
    assert audit(observations, thorough=False)["code_gap"] < 0.35
    for offsets in test.offsets:
        offsets[2, 0] -= 4  # as if the tag were read
    assert audit(observations, thorough=False)["code_gap"] == 1


def test_spans_for_the_test_texts_alone_are_still_audited():
    found = audit(observed(first_or_last, train_masks=None))
    assert (found["fresh_complement_accuracy"], found["mask_shape_accuracy"]) == (None, 1)
    assert found["verdict"] == "degenerate"


def test_a_flagged_sentence_may_be_its_own_rationale():
    def whole(words, truth):
        return np.ones(len(words), bool) if truth else None

    found = audit(observed(whole, target=Classes("", ["fair", "unfair"], "fair")))
    assert found["verdict"] == "sound" and "as is normal" in found["reasons"][0]
    assert "as is normal" not in audit(observed(lambda words, _: whole(words, True)))["reasons"][0]
