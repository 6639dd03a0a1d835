"""What does not need TensorFlow does not wait for it."""

import pytest
from program import invoke, run

from tp_rationale.commands.main import program


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("--help", 0, "Train text classifiers that show their evidence"),
        ("check rows.csv --format json", 0, '"rows": 40'),
        ("train beer-singel", 2, "Error: 'beer-singel' is neither"),
        ("explain text", 1, "Error: There is no model in saved_models/ yet. Train one first"),
    ],
)
def test_tensorflow_is_not_loaded(arguments, status, said, tmp_path):
    rows = "".join(f"a few words about beer {number},{'ab'[number % 2]}\n" for number in range(40))
    (tmp_path / "rows.csv").write_text("text,label\n" + rows)
    result = run(*arguments.split(), folder=tmp_path, python=["-X", "importtime"])
    assert result.exit_code == status and said in (result.stderr if status else result.stdout)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "click" in imported and not imported & {"tensorflow", "keras", "tensorflow_probability"}


def test_the_help_of_train_has_every_option_and_those_for_research_apart():
    usual, _, research = invoke("train", "--help").stdout.partition("For research")
    assert all(f"{option.opts[0]} " in usual + research for option in program.commands["train"].params[1:])
    listed = [option for option in program.commands["train"].params if f"\n  {option.opts[0]} " in usual]
    assert len(listed) <= 25 and "--variant" in research


def test_the_help_lists_the_research_commands_apart():
    listed = invoke("--help").stdout.partition("Commands:\n")[2].split("\nFor research:\n")
    users, research = ([line.split()[0] for line in part.splitlines()] for part in listed)
    assert (users[0], research) == ("train", ["reproduce", "study"])
    assert sorted(users + research) == sorted(program.commands)
