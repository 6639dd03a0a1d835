"""One rule says what overrides what, whichever way the settings come in."""

from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from tp_rationale import Listener, RationaleClassifier, pipeline
from tp_rationale.commands.train import train
from tp_rationale.settings.presets import load_config

TEXTS, LABELS = [f"text number {number}" for number in range(60)], ["a", "b"] * 30
FLAGS = {option for parameter in train.params for option in parameter.opts}


class Reached(Exception):
    """Carries the config that a training would have had."""


def by_flags(data, settings):
    arguments = [str(data)]
    for key, value in settings.items():
        flag = "--" + key.replace("_", "-")
        arguments += [flag, str(value)] if flag in FLAGS else ["--set", f"{key}={value}"]
    CliRunner().invoke(train, arguments, catch_exceptions=False)


def by_set(data, settings):
    arguments = [f"--set={key}={value}" for key, value in settings.items()]
    CliRunner().invoke(train, [str(data), *arguments], catch_exceptions=False)


def by_yaml(data, settings):
    path = data.with_suffix(".yaml")
    path.write_text(yaml.safe_dump(settings | {"train_file": data.name}))
    pipeline.train(path, progress=False)


def by_yaml_then_set(data, settings):
    named = {key: settings[key] for key in ("quality", "recipe") if key in settings}
    path = data.with_suffix(".yaml")
    path.write_text(yaml.safe_dump({"train_file": data.name} | dict(settings.items() - named.items())))
    by_set(path, named)


def by_python(data, settings):
    pipeline.train(TEXTS, LABELS, progress=False, **settings)


def by_estimator(data, settings):
    own = {key: settings[key] for key in RationaleClassifier().get_params() if key in settings}
    RationaleClassifier(**own, settings=dict(settings.items() - own.items())).fit(TEXTS, LABELS)


@pytest.fixture
def decided(tmp_path, monkeypatch):
    def stop(config, *_, **__):
        raise Reached(config)

    def run(way, settings):
        with pytest.raises(Reached) as reached:
            way(data, settings)
        return reached.value.args[0]

    monkeypatch.setattr(pipeline, "train_on", stop)
    data = tmp_path / "rows.csv"
    data.write_text("text,label\n" + "".join(f"{t},{a}\n" for t, a in zip(TEXTS, LABELS, strict=True)))
    return run


@pytest.mark.parametrize("way", [by_flags, by_set, by_yaml, by_yaml_then_set, by_python, by_estimator])
@pytest.mark.parametrize(
    ("given", "follows"),
    [
        ({"quality": "best"}, {"encoder": "transformer"}),
        ({"quality": "best", "encoder": "bilstm"}, {"generator_encoder": "bilstm"}),
        ({"recipe": "dr"}, {"variant": "lei", "packing": False}),
        ({"recipe": "dr", "variant": "introspective-minimax"}, {"decoupled_rates": True}),
        ({"recipe": "paper", "game_steps": 7}, {"unit": "token", "checks": 40}),
    ],
)
def test_every_way_in_follows_the_rule(decided, way, given, follows):
    config = decided(way, given)
    assert {key: getattr(config, key) for key in given | follows} == given | follows


def test_the_recipe_overrides_the_quality_which_overrides_the_preset():
    def masks(**given):
        return load_config("beer-single", given).masks

    assert (masks(), masks(quality="best"), masks(quality="best", recipe="paper")) == (2, 4, 1)


def test_a_files_own_best_section_applies_however_best_is_asked_for(tmp_path):
    path, body = tmp_path / "own.yaml", "game_steps: 5\nbest:\n  game_steps: 9\n"
    path.write_text(body)
    by_flag = load_config(path, {"quality": "best"})
    path.write_text(body + "quality: best\n")
    assert load_config(path, {}) == by_flag
    assert (by_flag.game_steps, by_flag.encoder) == (9, "bilstm")
    assert load_config(path, {"quality": "fast"}).game_steps == 5
    assert load_config(path, {"recipe": "paper"}).game_steps == 9
    assert load_config(path, {"game_steps": 3}).game_steps == 3


def test_the_samples_schedule_gives_way_to_the_users_file(tmp_path):
    (tmp_path / "own.yaml").write_text("dataset: beer-single\ngame_steps: 5\n")
    config = load_config(tmp_path / "own.yaml", {}, sample=True)
    assert (config.game_steps, config.final_steps) == (5, 40)


@pytest.mark.parametrize("retired", [True, False])
def test_a_file_is_told_once_which_of_its_settings_are_gone(decided, tmp_path, retired):
    path, listener, notices = tmp_path / "old.yaml", Listener(), []
    path.write_text(
        "dataset: beer-single\n" + ("teacher_steps: 5\nbest:\n  guided_steps: 9" if retired else "")
    )
    listener.notice = notices.append
    decided(lambda *_: pipeline.train(path, progress=listener), {})
    told = [each for each in notices if "CHANGELOG" in each]
    assert len(told) == retired and all("teacher_steps, guided_steps" in each for each in told)


def test_rasa_s_yaml_is_data_and_not_a_config():
    path = Path(__file__).parents[1] / "data/shapes/rasa-nlu.yml"
    assert load_config(path, {}).train_file == str(path)
