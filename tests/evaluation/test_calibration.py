import numpy as np
import pytest

from tp_rationale.targets.metrics import calibration_error, coverage
from tp_rationale.targets.temperature import fit_temperature
from tp_rationale.thresholds.required_accuracy import class_thresholds, review_threshold


def binary(confidence):
    return np.stack([confidence, 1 - np.array(confidence)], axis=1)


def test_temperature_brings_confidence_down_to_the_accuracy():
    logits = np.tile([3 * np.log(4), 0], (5000, 1))  # odds of 64, where 4 are true
    assert fit_temperature(logits, np.arange(5000) % 5 == 0) == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize("rows", [0, 1, 500])
def test_temperature_stays_one_without_a_mistake(rows):
    assert fit_temperature(np.tile([2.0, 0], (rows, 1)), np.zeros(rows)) == 1


def test_temperature_is_bounded_and_moves_little_on_two_rows():
    assert fit_temperature(np.tile([900.0, 0], (50, 1)), np.ones(50)) == pytest.approx(10, abs=0.01)
    assert 1 < fit_temperature(np.tile([1.0, 0], (2, 1)), np.array([0, 1])) < 1.2


def test_temperature_ignores_unknown_classes_and_broken_rows():
    assert fit_temperature(np.array([[1, 0], [np.nan, 0], [1, 0]]), np.array([0, 1, 2])) == 1


@pytest.mark.parametrize(
    ("accuracy", "threshold"), [(0.6, 0), (0.8, 0.8), (0.85, 0.9), (0.95, 0.9), (1, 1.01)]
)
def test_threshold_is_the_lowest_that_reaches_the_accuracy_with_room_to_spare(accuracy, threshold):
    # From 0.9, 0.8 and 0.6 down, the accuracies are 100%, 85% and 70%.
    targets = np.repeat([0, 0, 1, 0, 1], [100, 70, 30, 40, 60])
    found = review_threshold(binary(np.repeat([0.9, 0.8, 0.6], 100)), targets, accuracy)
    assert found == pytest.approx(threshold, abs=2e-4)


@pytest.mark.parametrize("doubtful", [0.6, 0.89999])
def test_rounding_cannot_move_a_dev_row_across_the_threshold(doubtful):
    found = review_threshold(binary(np.repeat([0.9, doubtful], 100)), np.repeat([0, 1], 100), 0.99)
    assert doubtful + 1e-6 < found < 0.9 - 1e-6


def test_a_few_lucky_rows_promise_nothing():
    assert review_threshold(binary([0.99, 0.98, 0.6]), np.array([0, 0, 1]), 0.9) > 1
    assert review_threshold(np.zeros((0, 2)), np.zeros(0), 0.9) > 1


def test_threshold_tends_to_hold_on_new_rows():
    generator, held = np.random.default_rng(0), []
    for _ in range(100):
        confidence = generator.uniform(0.5, 1, 1000)
        threshold = review_threshold(binary(confidence), generator.random(1000) > confidence, 0.9)
        held.append((threshold + 1) / 2)  # the true accuracy above the threshold
    assert np.mean(np.array(held) >= 0.9) > 0.7
    assert np.mean(held) < 0.92


@pytest.mark.parametrize(("rows", "accuracy"), [(9, 0.9), (19, 0.95), (99, 0.99)])
def test_the_fewest_rows_that_can_show_an_accuracy(rows, accuracy):
    found = [review_threshold(binary([0.99] * n), np.zeros(n), accuracy) for n in (rows - 1, rows)]
    assert found[0] > 1 > found[1]


def test_an_unfamiliar_text_is_not_counted_as_answered():
    found = coverage(binary([0.99, 0.99, 0.6]), np.array([0, 1, 0]), 0.9, np.array([False, True, False]))
    assert (found["coverage"], found["accuracy"]) == (1 / 3, 1)


def test_calibration_error_and_coverage_of_four_rows():
    probabilities, targets = binary([0.95, 0.95, 0.65, 0.65]), np.array([0, 0, 0, 1])
    assert calibration_error(probabilities, targets) == pytest.approx((0.05 + 0.15) / 2)
    assert coverage(probabilities, targets, 0.95) == {
        "curve": [
            {"threshold": 0.95, "coverage": 0.5, "accuracy": 1},
            {"threshold": 0.65, "coverage": 1, "accuracy": 0.75},
        ],
        "threshold": 0.95,
        "coverage": 0.5,
        "accuracy": 1,
    }


def test_a_weak_class_hides_behind_the_overall_accuracy_unless_each_has_its_threshold():
    sure = np.r_[np.full(200, 0.9), np.full(20, 0.95), np.full(20, 0.9)]
    answered, wrong = np.arange(240) >= 200, np.arange(240) >= 228
    probabilities, truth = binary(np.where(answered, 1 - sure, sure)), (answered ^ wrong).astype(int)
    assert review_threshold(probabilities, truth, 0.85) == 0
    thresholds = class_thresholds(probabilities, truth, 0.85)
    assert thresholds == pytest.approx([0.9, 0.95], abs=1e-3)
    assert coverage(probabilities, truth, thresholds)["coverage"] == 220 / 240
    assert class_thresholds(probabilities[:200], truth[:200], 0.85)[1] > 1


def test_a_classs_threshold_mostly_holds_on_new_rows_though_it_has_few():
    generator, held = np.random.default_rng(0), []
    for _ in range(200):
        confidence = generator.uniform(0.5, 1, 80)
        threshold = class_thresholds(binary(confidence), generator.random(80) > confidence, 0.85)[0]
        held += [(threshold + 1) / 2] * (threshold < 1)  # the true accuracy above the threshold
    assert len(held) > 150
    assert np.mean(np.array(held) >= 0.85) > 0.95


@pytest.mark.parametrize(("rows", "passes"), [(12, False), (100, True)])
def test_a_class_that_is_unsure_and_always_right_passes_once_that_cannot_be_luck(rows, passes):
    assert (class_thresholds(binary(np.full(rows, 0.7)), np.zeros(rows), 0.9)[0] < 0.7) == passes
