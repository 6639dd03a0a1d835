"""`reproduce` on a user's own plan, with two tiny trainings."""

import csv
import json
import shutil

import pytest
import yaml
from click.testing import CliRunner
from tiny import TINY

from tp_rationale.commands.reproduce import reproduce
from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.research import experiments


class Trains(Exception):
    pass


def write_rows(path, count):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(
            [("text", "label"), *((row.text, row.label) for row in beer_reviews(count))]
        )


def run(folder, *options):
    arguments = [str(folder / "plan.yaml"), "--out", str(folder / "runs"), *options]
    return CliRunner().invoke(reproduce, arguments, catch_exceptions=False)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plan")
    write_rows(folder / "rows.csv", 300)
    arms = {"eight": {"words": 8}, "random": {"words": 4, "generator": "random", "pretraining_steps": 0}}
    settings = TINY | {"game_steps": 0, "pieces": None, "unit": "token"}  # as in the paper's tables
    plan = {"source": "rows.csv", "settings": settings, "arms": arms}
    (folder / "plan.yaml").write_text(yaml.safe_dump(plan))
    return folder, run(folder)


@pytest.fixture
def again(finished, tmp_path, monkeypatch):
    """A copy of the finished folder, in which any training raises."""

    def refuse(*_, **__):
        raise Trains

    monkeypatch.setattr(experiments, "train_on", refuse)
    return shutil.copytree(finished[0], tmp_path / "copy")


def test_it_writes_json_markdown_and_a_plot(finished):
    folder, result = finished
    summary = json.loads((folder / "runs/plan.json").read_text())
    assert 7.6 <= summary["runs"][0]["dev"]["mean_words"] <= 8
    assert 3.8 <= summary["runs"][1]["dev"]["mean_words"] <= 4
    assert list(summary["differences"]) == ["random"]
    assert result.stdout.strip() == (folder / "runs/plan.md").read_text().strip()
    assert (folder / "runs/plan.png").stat().st_size > 5000


def test_the_arms_share_one_classifier(finished):
    assert len(list((finished[0] / "runs/shared").rglob("classifier.npz"))) == 1


def test_finished_runs_are_skipped(finished, again):
    result = run(again)
    assert result.stderr.count("already done") == 2
    assert result.stdout == finished[1].stdout


@pytest.mark.parametrize("options", [("--set", "dropout=0.3"), ("--seed", "1"), ("--set", "split_seed=1")])
def test_other_settings_are_not_taken_for_finished(again, options):
    with pytest.raises(Trains):
        run(again, *options)


def test_nor_is_other_data(again):
    write_rows(again / "rows.csv", 301)
    with pytest.raises(Trains):
        run(again)


def test_nor_is_other_code(again, monkeypatch):
    hash_of = experiments.file_hash
    monkeypatch.setattr(
        experiments, "file_hash", lambda path: "edited" if path.name == "rewards.py" else hash_of(path)
    )
    with pytest.raises(Trains):
        run(again)
