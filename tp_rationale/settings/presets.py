"""From a preset's name, a YAML file or a data file, plus the user's overrides, to a `Config`.

One rule holds for flags, YAML, Python and the estimator. Each of these overrides those before it:
the defaults, what follows from the data, the preset, the quality, the recipe, the user's YAML file,
and the user's flags or keywords.
"""

import contextlib
import difflib
import functools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pydantic
import yaml

from tp_rationale import migrations
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.messages import Notify, ignore
from tp_rationale.settings.config import FORMAT_VERSION, Config

Settings = dict[str, Any]
_MAX_YAML_BYTES = 1_000_000
_FILE_SETTINGS = ("train_file", "dev_file", "test_file", "vectors", "transformer")

RECIPES: dict[str, Settings] = {
    "default": {},
    "paper": {
        "unit": "token",
        "default_label": "none",
        "reward": "accuracy",
        "masks": 1,
        "baseline": "moving",
        "penalty": "hinge",
        "packing": False,
        "warm_start": False,
        "pretraining_steps": 0,
        "final_steps": 0,
        "anchor": 0.0,
        "sentence_weight": 0.0,
        "evidence": "gradient",
        "batch_size": 40,
        "generator_rate": 1e-4,
        "predictor_rate": 1e-3,
        "complement_rate": 1e-3,
        "entropy": 0.0,
        "distillation": 0.0,
        "complement_weight": 1.0,
        "rate_decay": False,
        "game_steps": 40_000,
        "checks": 40,
    },
    "dr": {"variant": "lei", "estimator": "straight-through", "reward": "hinge", "decoupled_rates": True},
    "mcd": {"variant": "minimax", "estimator": "straight-through", "reward": "mcd"},
}
BEST: Settings = {"encoder": "transformer", "generator_encoder": "bilstm"}
"""What `quality: best` means where the config has no `best:` section of its own."""
FASTEST: Settings = {"members": ("ngrams", "vectors")}
SAMPLE: Settings = {
    "classifier_steps": 150,
    "aspect_steps": 300,
    "pretraining_steps": 80,
    "game_steps": 150,
    "final_steps": 40,
}
"""A preset's schedule on the synthetic sample, which is small and easy."""


def preset_folder() -> Path:
    """Return `configs/`: inside the package when installed, beside it in a checkout."""
    here = Path(__file__).parents[1]
    return here / "configs" if (here / "configs").is_dir() else here.parent / "configs"


def preset_names() -> list[str]:
    """Return the names that `train` takes in place of a file."""
    return sorted(path.stem for path in preset_folder().glob("*.yaml"))


def suggest(name: str, known: Iterable[str]) -> str:
    """Return ` Did you mean ...?`, or nothing."""
    close = difflib.get_close_matches(name, list(known), 1)
    return f" Did you mean {close[0]}?" if close else ""


class _PlainLoader(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # a few nested aliases can stand for gigabytes
            raise yaml.YAMLError("aliases (*name) are not supported")
        return super().compose_node(parent, index)


# `no` is a label and a language too. The setting's type decides whether it means false.
_PlainLoader.add_constructor("tag:yaml.org,2002:bool", lambda _, node: node.value)


def read_yaml(path: Path) -> Settings:
    """Read a mapping of plain values. No tag in it can run code."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_YAML_BYTES + 1)
        if len(content) > _MAX_YAML_BYTES:
            raise yaml.YAMLError("it is larger than 1 MB")
        found = yaml.load(content, _PlainLoader)
    except OSError as error:
        raise RationaleError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        reason = " ".join(str(error).split())[:300]
        raise UsageError(f"{path} is not plain YAML: {reason}. Write one `setting: value` a line.") from error
    if not isinstance(found, dict):
        raise UsageError(f"{path} holds no settings. Write one `setting: value` a line.")
    version = found.get("format_version", FORMAT_VERSION)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise RationaleError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade tp_rationale."
        )
    return {str(key): value for key, value in found.items()}


def parse_assignments(assignments: Iterable[str]) -> Settings:
    """Read `--set KEY=VALUE` options. Values stay text until the config gives them their types."""
    settings: Settings = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set takes KEY=VALUE, got {assignment!r}. For example: --set game_steps=200")
        settings[key.strip().replace("-", "_")] = None if value == "null" else value
    return settings


def _holds_rasa_examples(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:  # reading it as a config says what is wrong
        return bool(re.search(rb"(?m)^(\xef\xbb\xbf)?nlu:", file.read(_MAX_YAML_BYTES)))
    return False


def _source_settings(source: str | Path | None, notify: Notify) -> tuple[Settings, Settings]:
    """Return what a source sets as a preset or by its format, and what it sets as the user's own file."""
    if source is None:
        return {}, {}
    if isinstance(source, str) and source in preset_names():
        return {"name": source} | read_yaml(preset_folder() / f"{source}.yaml"), {}
    path = Path(source)
    if not path.exists():
        raise UsageError(
            f"{str(source)!r} is neither a preset nor a file.{suggest(str(source), preset_names())} "
            f"The presets are {', '.join(preset_names())}."
        )
    name = re.sub(r"[^\w-]+", "-", path.resolve().name.split(".")[0]).strip("-") or "model"
    if path.suffix.lower() not in (".yaml", ".yml") or _holds_rasa_examples(path):
        return {}, {"name": name, "train_file": str(path)}
    settings = {"name": name} | read_yaml(path)
    for key in _FILE_SETTINGS:  # a config's files are looked for beside it first
        if isinstance(settings.get(key), str) and (path.parent / settings[key]).exists():
            settings[key] = str(path.parent / settings[key])
    if "corrections" in settings:
        files = make_config({"corrections": settings["corrections"]}).corrections
        settings["corrections"] = [str(path.parent / f) if (path.parent / f).exists() else f for f in files]
    if gone := migrations.dropped(settings):
        notify(f"{path} has settings that are gone, and have no effect: {', '.join(gone)}. See CHANGELOG.md.")
    return migrations.defaults(settings), migrations.current(settings)


def override(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> Settings:
    """Lay one layer of settings over another. A lower value that contradicts the upper layer gives way."""
    kept = dict(lower)
    if upper.get("words") or upper.get("fraction"):
        kept = {key: value for key, value in kept.items() if key not in ("words", "fraction")}
    if upper.get("max_words") and kept.get("words"):
        cap = make_config({"max_words": upper["max_words"]}).max_words
        kept["words"] = min(cap or 0, make_config({"words": kept["words"]}).words or 0)
    return kept | {key: str(value) if isinstance(value, Path) else value for key, value in upper.items()}


def load_config(
    source: str | Path | None, overrides: Mapping[str, Any], sample: bool = False, notify: Notify = ignore
) -> Config:
    """Apply the rule to a source and the user's flags or keywords. `fill_defaults` adds the data's layer."""
    preset, own = _source_settings(source, notify)
    # A `best:` section in the user's file is the user's own too, and takes the place of the usual one.
    best, own_best = preset.pop("best", {} if "best" in own else BEST), own.pop("best", {})
    if not isinstance(own_best, dict):
        raise UsageError(f"`best:` in {source} must hold settings, got {own_best!r}. Indent them under it.")
    if {**preset, **own, **overrides}.get("quality") != "best":
        best, own_best = {}, {}
    best = FASTEST if {**preset, **own, **overrides}.get("quality") == "fastest" else best
    recipe = RECIPES.get(str({**preset, **best, **own, **own_best, **overrides}.get("recipe")), {})
    layers = [SAMPLE if sample else {}, best, recipe, own, own_best, overrides]
    settings = functools.reduce(override, layers, preset)
    # Some choices leave only one sensible value for another setting.
    if settings.get("estimator") == "straight-through":
        settings.setdefault("packing", False)
    if str(settings.get("masks")) == "1":
        settings.setdefault("baseline", "moving")
    return make_config(settings)


def check_names(settings: Iterable[str]) -> None:
    """Refuse a name that is not a setting."""
    for key in settings:
        if key in migrations.RETIRED:
            raise UsageError(
                f"The setting {key} is gone, with what it set. Leave it out, and see CHANGELOG.md."
            )
        if key not in Config.model_fields:
            raise UsageError(
                f"There is no setting {key!r}.{suggest(key, Config.model_fields)} See docs/settings.md."
            )


def make_config(settings: Mapping[str, Any]) -> Config:
    """Check settings, and turn the first fault into one message."""
    check_names(settings)
    try:
        return Config.model_validate(dict(settings))
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0]) if fault["loc"] else ""
        if key:
            message = f"The setting {key} cannot be {repr(fault['input'])[:80]}. {fault['msg']}."
        else:
            message = f"These settings do not go together: {fault['msg'].removeprefix('Value error, ')}."
        raise UsageError(message) from None
