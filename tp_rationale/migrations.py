"""Formats 1 and 2 of models, checkpoints and configs in the terms of format 3. The stored files are never changed."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from tp_rationale.files import Arrays

FORMAT_1 = {
    "unit": "token",
    "default_label": "none",
    "members": ["bilstm"],
    "classifier_rounds": 1,
    "fit_budget": False,
    "evidence": "gradient",
    "variant": "introspective-minimax",
}
"""What format 1 did where it had no setting, or had another default."""
RETIRED = ("teacher", "teacher_weight", "teacher_steps", "teacher_vote", "guided_steps", "smoothing_steps")
"""The settings of mechanisms that format 3 does not have."""

_TYPES = {"labels": list, "warnings": list, "fingerprint": str, "synthetic": bool} | dict.fromkeys(
    ("config", "files", "data", "calibration", "scores"), dict
)
_KEYS = {
    "config": "name dataset aspect task max_length blank_label",
    "data": "origin text_column label_column rows hashes",
    "calibration": "threshold piece_gain",
}


def defaults(stored: dict[str, Any]) -> dict[str, Any]:
    """Return what a config's format implies. A recipe, and whatever the config states, go above it."""
    if stored.get("format_version") == 2 and stored.get("members") in ("bilstm", ["bilstm"]):
        return {"unit": "word"}
    return dict(FORMAT_1) if stored.get("format_version") == 1 else {}


def current(stored: dict[str, Any]) -> dict[str, Any]:
    """Return a config without what format 3 has no use for. One that states no format may be of any."""
    if stored.get("format_version") not in (None, 1, 2):
        return stored
    kept = {key: value for key, value in stored.items() if key not in RETIRED}
    if kept.get("evidence") == "members":
        kept["evidence"] = "auto"
    only_words = kept.get("task") == "relation" or kept.get("generator", "recurrent") != "recurrent"
    if only_words and kept.get("unit") in ("phrase", "sentence"):
        kept["unit"] = "word"
    return kept | ({"best": current(kept["best"])} if isinstance(kept.get("best"), dict) else {})


def dropped(stored: dict[str, Any]) -> list[str]:
    """Return the retired settings that `current` takes out of a config and its `best:` section."""
    best = stored["best"] if isinstance(stored.get("best"), dict) else {}
    older = stored.get("format_version") in (None, 1, 2)
    return [key for key in RETIRED if older and (key in stored or key in best)]


def outdated_stages(manifest: dict[str, Any], phrases: bool) -> list[str]:
    """Return patterns for the files of an older run that no longer apply, now that it has `phrases` or words."""
    if phrases or manifest.get("teacher", "none") != "none":
        return ["*.npz"]
    if manifest.get("members", ["bilstm"]) != ["bilstm"]:  # they were played with a prior
        return [
            f"{name}*.npz"
            for name in ("members", "evidence", "pretraining", "smoothing", "marks", "game", "final")
        ]
    return []


def settings(stored: dict[str, Any]) -> dict[str, Any]:
    """Return a config's settings with the meaning that they had when they were written."""
    return current(defaults(stored) | stored)


def metadata(stored: dict[str, Any]) -> dict[str, Any]:
    """Return the content of `model.json`. Format 1 has one target.

    It has no checksum either, so a KeyError or a TypeError says that it lacks something.
    """
    if "rows" not in stored:
        inside = {Path(name).name: checksum for name, checksum in dict(stored["files"]).items()}
        stored = stored | {
            "rows": {n.split(".")[0]: each for n, each in inside.items() if n.endswith(".jsonl.gz")}
        }
    if stored["format_version"] > 1:
        return stored
    for key, kind in _TYPES.items():
        if not isinstance(stored[key], kind) or not all(
            name in stored[key] for name in _KEYS.get(key, "").split()
        ):
            raise TypeError(key)
    if not {"train", "dev", "test"} <= stored["rows"].keys():
        raise KeyError("rows")
    target = {"kind": "classes" if stored["labels"] else "rating", "labels": stored["labels"]}
    target |= {name: float(stored["rating"][name]) for name in ("mean", "spread")}
    target |= {name: float(stored["calibration"][name]) for name in ("temperature", "review_threshold")}
    return stored | {"config": FORMAT_1 | stored["config"], "targets": [target]}


def named_arrays(arrays: Arrays, prefix: str, names: list[str]) -> Arrays:
    """Return arrays among which those of `prefix` have names. Format 1 numbered them, in the order of `names`."""
    if f"{prefix}.0" not in arrays:
        return arrays
    numbered = {name: f"{prefix}.{number}" for number, name in enumerate(names)}
    return {f"{prefix}.{name}": arrays[key] for name, key in numbered.items() if key in arrays}


def word_vectors(arrays: Arrays, keys_of: Callable[[Any], Any]) -> Arrays:
    """Return a checkpoint's vectors with their words' keys. Formats 1 and 2 had the words themselves."""
    return arrays | {"keys": keys_of(arrays["words"])} if "words" in arrays else arrays


def stage_file(run: Path, name: str) -> Path:
    """Return a run's file. Format 1 put each further attempt at the aspect teacher in a folder of its own."""
    attempts = sorted(run.glob("attempt-*")) if name.startswith("aspects") else []
    return (attempts[-1] if attempts else run) / name
