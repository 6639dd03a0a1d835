"""A run is repeated when its plug-in changes. A stand-in takes the place of training."""

import sys
from types import SimpleNamespace

import pytest

from tp_rationale import Listener, plugins
from tp_rationale.research import experiments
from tp_rationale.research.experiments import Plan

PLUGIN = """
import tp_rationale, my_helper
tp_rationale.register_reward("mine", my_helper.part)
tp_rationale.register_generator("mine", my_helper.part)
"""


@pytest.mark.parametrize("edited", ["plugin.py", "my_helper.py"])
def test_only_the_arms_that_use_an_edited_plugin_are_repeated(tmp_path, monkeypatch, edited):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    (tmp_path / "my_helper.py").write_text("def part(): pass\n")
    (tmp_path / "rows.csv").write_text("text,label\n" + "".join(f"word {n},{n % 2}\n" for n in range(60)))
    arms = {"usual": None, "reward": {"reward": "mine"}, "generator": {"generator": "mine"}}
    plan = Plan(name="plan", source=str(tmp_path / "rows.csv"), arms=arms)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(experiments, "code_hash", str)

    def trained():
        """Return the folder of shared phases for each run that a new process would train."""
        found = {}

        def train_on(config, *_, shared, **__):
            found[config.reward, config.generator] = shared
            return SimpleNamespace(config=config, scores={}, evaluate=lambda quick: {})

        monkeypatch.setattr(experiments, "train_on", train_on)
        monkeypatch.setattr(plugins, "_PLUGINS", {"reward": {}, "generator": {}})
        monkeypatch.setattr(plugins, "_CODE", {})
        plugins.load_plugin(tmp_path / "plugin.py")
        del sys.modules["my_helper"]
        list(experiments.run_plan(plan, tmp_path / "runs", None, False, True, Listener))
        return found

    first = trained()
    assert (len(first), trained()) == (3, {})
    with (tmp_path / edited).open("a") as file:
        file.write("changed = True\n")
    shares_with_before = {arm: folder == first[arm] for arm, folder in trained().items()}
    assert shares_with_before == {("mine", "recurrent"): True, ("probability", "mine"): False}
