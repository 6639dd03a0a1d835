"""Tables from made-up results."""

import pytest

from tp_rationale.errors import UsageError
from tp_rationale.research import experiment_tables
from tp_rationale.research.experiment_tables import summarise
from tp_rationale.research.experiments import Plan, load_plan, table_names
from tp_rationale.settings.presets import load_config


def summary(synthetic=False, other="b"):
    plan = Plan(
        name="t", source="x", seeds=[0, 1, 2], arms={"a": {}, other: {}}, paper={"a": {"accuracy": 86.8}}
    )
    common = {"full_text_accuracy": 0.9, "mean_words": 7.9, "data": "made up", "synthetic": synthetic}
    accuracies = {"a": [0.70, 0.80, 0.90], other: [0.71, 0.82, 0.93]}
    return summarise(
        plan,
        [
            {"arm": arm, "seed": seed, "scores": common | {"accuracy": accuracies[arm][seed]}}
            for seed in plan.seeds
            for arm in plan.arms
        ],
    )


def test_differences_are_paired_by_seed():
    found = summary()
    assert found["arms"]["a"]["accuracy"] == pytest.approx({"mean": 0.8, "sd": 0.1})
    difference = found["differences"]["b"]["accuracy"]
    half = 4.3027 * 0.01 / 3**0.5  # Student's t with two degrees of freedom
    assert difference["interval"] == pytest.approx([0.02 - half, 0.02 + half], abs=1e-5)


def test_the_table_has_the_paper_the_spread_and_the_budget_used():
    table = experiment_tables.markdown(summary())
    assert "| a | 80.0 ± 10.0 (86.8) | 7.9 ± 0.0 |" in table
    assert "| all | 90.0 ± 0.0 |" in table
    assert "| b | +2.0 [-0.5, +4.5] |" in table
    assert "synthetic" not in table
    assert "synthetic sample" in experiment_tables.markdown(summary(synthetic=True))


def test_an_arms_name_stays_text(tmp_path):
    found = summary(other="<b>x|y</b> $\\bad{$")
    assert r"\<b\>x\|y\</b\>" in experiment_tables.markdown(found)
    experiment_tables.plot(found, tmp_path / "t.png")
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", table_names())
def test_each_named_table_has_valid_and_distinct_arms(name):
    plan = load_plan(name)
    configs = {
        load_config(plan.source, plan.settings | (own or {})).model_dump_json() for own in plan.arms.values()
    }
    assert len(configs) == len(plan.arms)
    assert set(plan.paper) <= {"all", *plan.arms}


def test_a_preset_is_a_table_of_three_seeds():
    plan = load_plan("semeval")
    assert (plan.source, plan.seeds, list(plan.arms)) == ("semeval", [0, 1, 2], ["default"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("source: semeval", "at arms: Field required"),
        ("source: semeval\narms: {a: }\nseed: 3", "at seed: Extra inputs"),
        ("source: semeval\narms: {a: }\nreference: b", "must be one of the arms"),
        ("source: semeval\narms: {all: }", "stands for the full text"),
    ],
)
def test_a_faulty_plan_is_named(tmp_path, content, message):
    (tmp_path / "plan.yaml").write_text(content)
    with pytest.raises(UsageError, match=message):
        load_plan(tmp_path / "plan.yaml")


def table_of(scores):
    result = {"arm": "a", "seed": 0, "scores": scores | {"data": "made up", "synthetic": False}}
    return experiment_tables.markdown(summarise(Plan(name="t", source="x", arms={"a": {}}), [result]))


def test_several_targets_get_a_column_each_and_tags_share_theirs():
    targets = {"q.1": {"accuracy": 0.8, "full_text_accuracy": 0.9}, "stars": {"mse": 0.25}}
    table = table_of({"micro_f1": 0.8, "targets": targets})
    assert "| arm | q.1: accuracy | stars: mse |" in table
    assert "| all | 90.0 | – |" in table and "| a | 80.0 | 0.2500 |" in table
    table = table_of({"micro_f1": 0.7, "accuracy": 0.9, "full_text_micro_f1": 0.75, "targets": targets})
    assert "| arm | micro F1 | words |" in table and "| all | 75.0 |" in table
