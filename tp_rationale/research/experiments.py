"""What a table compares, from a YAML file, and training and scoring the runs that have not been done."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

import pydantic

from tp_rationale.datasets.sources import load_dataset
from tp_rationale.errors import UsageError
from tp_rationale.examples import Dataset
from tp_rationale.files import atomic_file, file_hash
from tp_rationale.pipeline import train_on
from tp_rationale.plugins import plugin_code
from tp_rationale.settings.config import Config
from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.settings.presets import load_config, preset_folder, preset_names, read_yaml, suggest
from tp_rationale.store.stored_rows import rows_folder, split_hashes
from tp_rationale.training.checkpoints import digest
from tp_rationale.training.events import Listener

FULL_TEXT = "all"


class Plan(pydantic.BaseModel):
    """Each arm is `settings` plus its own, trained on `source` with each seed."""

    model_config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    format_version: int = 1
    name: str
    title: str = ""
    source: str
    settings: dict[str, Any] = {}
    seeds: list[int] = pydantic.Field([0], min_length=1)
    arms: dict[str, dict[str, Any] | None] = pydantic.Field(min_length=1)
    reference: str | None = None
    """The arm that the others are compared with. Left out, the first."""
    columns: list[str] = []
    """Keys of `evaluate`'s scores, with a dot for a nested one. Left out, the usual ones."""
    paper: dict[str, dict[str, float]] = {}
    """Published percentages, by arm and column. The arm `all` is the full text."""


def table_names() -> list[str]:
    """Return the names of the tables that come with the project."""
    return sorted(path.stem for path in (preset_folder() / "tables").glob("*.yaml"))


def load_plan(table: str | Path) -> Plan:
    """Read a named table or the user's YAML file. A preset's name stands for three seeds of it."""
    if table in preset_names():
        return Plan(name=str(table), source=str(table), seeds=[0, 1, 2], arms={"default": None})
    path = preset_folder() / "tables" / f"{table}.yaml" if table in table_names() else Path(table)
    if not path.is_file():
        raise UsageError(
            f"{str(table)!r} is neither a table nor a file.{suggest(str(table), table_names())} "
            f"The tables are {', '.join(table_names())}."
        )
    try:
        plan = Plan.model_validate(read_yaml(path) | {"name": path.stem})
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise UsageError(f"{path}, at {place}: {fault['msg']}. docs/reproduce.md shows the form.") from None
    if FULL_TEXT in plan.arms:
        raise UsageError(f"In a table, {FULL_TEXT!r} stands for the full text. Give that arm another name.")
    if plan.reference is not None and plan.reference not in plan.arms:
        raise UsageError(
            f"The reference must be one of the arms ({', '.join(plan.arms)}), got {plan.reference!r}."
        )
    if plan.source not in preset_names() and (path.parent / plan.source).exists():
        plan.source = str(path.parent / plan.source)
    return plan


Result = dict[str, Any]
"""One run: `arm`, `seed`, `key`, `config`, `dev` scores, test `scores` and `seconds`."""

_PRESENTATION = ("commands", "reproduce", "study", "reports")
"""Parts of the package that cannot change a score."""


def code_hash() -> str:
    """Return a hash of the code that trains and scores: ours, and the libraries' versions."""
    package = Path(__file__).parents[1]
    ours = [
        path
        for path in sorted(package.rglob("*.py"))
        if path.relative_to(package).parts[0] not in _PRESENTATION
    ]
    libraries = [version(name) for name in ("keras", "tensorflow-probability", "numpy", "scikit-learn")]
    return digest([file_hash(path) for path in ours] + libraries + [_tensorflow_version()])


def _tensorflow_version() -> str:
    return "; ".join(version(name) for name in packages_distributions().get("tensorflow", []))


def _model_files(config: Config) -> list[str]:
    """Return hashes of the vector file or the model folders that a config names."""
    paths = [Path(config.vectors), Path(config.transformer), *map(Path, config.sentence_encoders)]
    return [file_hash(file) for path in paths for file in [path, *sorted(path.glob("*"))] if file.is_file()]


def _stated(config: Config) -> dict[str, Any]:
    """Return the settings that were given. Naming the default variant, or moving a file, changes nothing."""
    given = config.model_dump(exclude_unset=True, exclude={"train_file", "dev_file", "test_file"})
    return given | config.model_dump(include={"variant", "recipe", "quality"})


def _finished(path: Path) -> Result | None:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):  # not run yet, or damaged: either way it is run
        return None


def run_plan(
    plan: Plan,
    out: Path,
    data_dir: str | None,
    download: bool,
    keep_models: bool,
    listen: Callable[[], Listener],
) -> Iterator[Result]:
    """Yield the result of each arm and seed. A run's key is a hash of its code, settings and data."""
    configs = {
        (arm, seed): load_config(plan.source, plan.settings | (own or {}) | {"seed": seed})
        for seed in plan.seeds
        for arm, own in plan.arms.items()
    }
    code = code_hash()
    datasets: dict[str, tuple[Dataset, dict[str, str]]] = {}
    for number, ((arm, seed), config) in enumerate(configs.items(), 1):
        listener, reading = listen(), digest(config.part(DataSettings))
        if reading not in datasets:
            dataset = load_dataset(config, data_dir, download, listener.notice)
            datasets[reading] = dataset, split_hashes(dataset)
            for notice in dataset.notices:
                listener.notice(notice)
        dataset, hashes = datasets[reading]
        # Runs on one ground share their pre-training too, which a generator's code changes.
        ground = digest([code, hashes, _model_files(config), plugin_code("generator", config.generator)])
        key = digest([ground, plugin_code("reward", config.reward), _stated(config)])
        result = _finished(out / "results" / f"{key}.json")
        listener.notice(f"[{number}/{len(configs)}] {arm}, seed {seed}{': already done' if result else ''}")
        if result is None:
            started, base = time.monotonic(), out / "models" / key
            try:
                resume = (base / "unfinished").exists()
                model = train_on(
                    config, dataset, base, listener, resume=resume, shared=out / "shared" / ground
                )
            finally:
                listener.close()
            seconds = time.monotonic() - started
            scores = dict(model.evaluate(quick=True))
            result = {"key": key, "config": model.config.model_dump(), "dev": model.scores, "scores": scores}
            result["seconds"] = round(seconds, 1)
            with atomic_file(out / "results" / f"{key}.json") as file:
                json.dump(result, file)
            if not keep_models:
                for folder in (base, rows_folder(base)):
                    shutil.rmtree(folder)
        yield {"arm": arm, "seed": seed} | result
