"""How settings are layered, and which ones follow from the data."""

import json
from pathlib import Path

import numpy as np
import pytest

from tp_rationale.errors import UsageError
from tp_rationale.settings.config import Config
from tp_rationale.settings.defaults import Profile, fill_defaults
from tp_rationale.settings.presets import load_config, preset_names


def decided(counts, length, data=None, **given):
    """Return the config of word players, or with `unit=None` of those that the data calls for."""
    given = {key: value for key, value in ({"unit": "word"} | given).items() if value is not None}
    profile = Profile(np.broadcast_to(length, sum(counts)), np.array(counts), **data or {})
    return fill_defaults(load_config(None, given), profile)


def test_every_setting_is_in_the_manual():
    docs = Path(__file__).parents[2] / "docs"
    manual = "".join((docs / page).read_text("utf-8") for page in ("settings.md", "data.md", "research.md"))
    assert [name for name in Config.model_fields if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("preset", preset_names())
def test_best_changes_a_preset_and_the_user_has_the_last_word(preset):
    fast, best = load_config(preset, {}), load_config(preset, {"quality": "best"})
    assert best.model_dump(exclude={"quality"}) != fast.model_dump(exclude={"quality"})
    assert load_config(preset, {"quality": "best", "game_steps": 7}).game_steps == 7


def test_a_recipe_overrides_the_preset():
    config = load_config("beer-single", {"recipe": "paper"})
    assert (config.masks, config.complement_weight, config.game_steps, config.words) == (1, 1, 40_000, 8)


def test_one_form_of_the_budget_replaces_the_other():
    config = load_config("beer-single", {"fraction": 0.3})
    assert (config.words, config.fraction) == (None, 0.3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"game_step": 3}, "Did you mean game_steps"),
        ({"fraction": "20"}, "fraction cannot be '20'"),
        ({"words": 8, "max_words": 4}, "max_words must be at least words"),
        ({"teacher_vote": 0.5}, "teacher_vote is gone.*CHANGELOG"),
        ({"members": ""}, "members cannot be .* at least 1"),
        ({"members": "bilstm,ngram"}, "members cannot be .ngram.*ngrams"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(UsageError, match=message):
        load_config(None, settings)


def test_short_texts_and_many_classes_get_a_larger_share_of_words():
    assert decided([500, 500], 400).words == 26
    assert decided([500, 500], 16).words == 5.2
    assert decided([50] * 20, 16).words == 8.8
    assert decided([500, 500], 1).words == 1
    assert decided([500, 500], 400, max_words=10).words == 10


def test_only_skewed_classes_and_tags_are_weighted():
    assert decided([600, 400], 20, unit=None).class_weighting == 0
    assert decided([900, 100], 20, {"skewed": True}, unit=None).class_weighting == 0.5
    assert decided([600, 400], 20, {"tags": True}).class_weighting == 0.5
    assert decided([900, 100], 20, {"skewed": True}, class_weighting=0).class_weighting == 0


def test_steps_grow_with_the_rows_up_to_a_bound():
    small, usual, large, huge = (decided([rows // 2] * 2, 30) for rows in (300, 20_000, 300_000, 600_000))
    assert 200 == small.classifier_steps < usual.classifier_steps < large.classifier_steps
    assert huge.classifier_steps == large.classifier_steps


def test_the_budget_starts_from_what_people_mark():
    assert decided([500, 500], 40, {"marked_words": 2.5}).words == 2.5
    assert decided([500, 500], 40, {"marked_words": 2.5}, words=6).words == 6


def test_typical_data_gets_the_fields_own_defaults():
    config = decided([5000, 5000], 30)
    fitted = {"unit", "words", "pieces", "fit_budget", "classifier_rounds"}
    assert config.model_dump(exclude=fitted) == Config().model_dump(exclude=fitted)


def test_one_huge_text_does_not_move_the_budget():
    assert decided([500, 500], [22] * 999 + [100_000]).words == decided([500, 500], 22).words == 6.1


def test_only_a_budget_that_is_left_open_is_fitted():
    assert decided([500, 500], 30).fit_budget
    assert not any(decided([500, 500], 30, **given).fit_budget for given in ({"words": 8}, {"fraction": 0.2}))


@pytest.mark.parametrize(
    ("length", "data", "given", "unit"),
    [
        (15, {}, {}, "phrase"),
        (40, {"sentences": 3}, {"words": 8}, "phrase"),
        (40, {"sentences": 1}, {}, "sentence"),
        (400, {"sentences": 30}, {}, "sentence"),
        (400, {}, {"unit": "phrase"}, "phrase"),
        (400, {}, {"recipe": "paper"}, "token"),
        (15, {}, {"recipe": "dr"}, "word"),
        (15, {"language": "es"}, {"task": "relation"}, "word"),
    ],
)
def test_the_unit_follows_from_the_length_and_the_task(length, data, given, unit):
    config = decided([500, 500], length, data, **{"unit": None} | given)
    assert (config.unit, config.language) == (unit, data.get("language", "en"))


@pytest.mark.parametrize(
    ("classes", "members", "units"),
    [(5, "bilstm", 64), (6, "bilstm", 128), (10, "bilstm,ngrams", 64), (11, "bilstm,ngrams", 128)],
)
def test_many_classes_widen_the_network_sooner_if_it_is_alone(classes, members, units):
    assert decided([500] * classes, 20, unit=None, members=members).units == units


def test_steps_that_the_user_gives_are_taken_once():
    assert decided([5000, 5000], 30).classifier_rounds > 1
    assert decided([5000, 5000], 30, classifier_steps=50).classifier_rounds == 1


@pytest.mark.parametrize("members", ["bilstm,ngrams", " bilstm, ngrams,", ["bilstm", "ngrams", "bilstm"]])
def test_names_come_as_a_list_or_joined_by_commas(members):
    config = load_config(None, {"members": members, "sentence_encoders": ""})
    assert (config.members, config.sentence_encoders) == (("bilstm", "ngrams"), ())
    assert config.model_dump() == json.loads(json.dumps(config.model_dump()))


def test_no_in_yaml_is_a_name_or_false_as_the_setting_needs(tmp_path):
    (tmp_path / "own.yaml").write_text("language: no\ndefault_label: No\npacking: no\nfit_budget: true\n")
    config = load_config(tmp_path / "own.yaml", {})
    assert (config.language, config.default_label) == ("no", "No")
    assert (config.packing, config.fit_budget) == (False, True)
