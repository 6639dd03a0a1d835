"""The folder of an unfinished run: finished stages, and the place in the current one.

Each file is written whole or not at all, so a run that is killed at any moment can go on.
"""

import contextlib
import hashlib
import json
import shutil
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from tp_rationale import migrations
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.files import Arrays, CannotWrite, atomic_file, read_arrays, write_arrays, writing
from tp_rationale.settings.config import Config
from tp_rationale.settings.presets import make_config

FORMAT_VERSION = 3
UNFINISHED = "unfinished"
FILE_SETTINGS = {"train_file", "dev_file", "test_file", "corrections"}
"""A manifest has the hashes of their rows instead."""
Manifest = dict[str, Any]
"""All that a run's result depends on, flat, so that a change can be named."""


class Checkpoints:
    """Reads and writes one run's stages. With no folder it does neither."""

    def __init__(self, folder: Path | None, writes: bool = True, shared: Path | None = None) -> None:
        self.folder, self.writes, self.shared = folder, writes, shared

    def shared_under(self, key: str | None) -> "Checkpoints":
        """Return the same place, shared only with runs of the same key, or with no run."""
        return Checkpoints(self.folder, self.writes, self.shared / key if self.shared and key else None)

    def _path(self, name: str, shareable: bool) -> Path | None:
        folder = self.shared if shareable and self.shared else self.folder
        return folder and migrations.stage_file(folder, f"{name}.npz")

    def read(self, name: str, shareable: bool = False) -> Arrays | None:
        """Return what was stored under a name, if anything."""
        path = self._path(name, shareable)
        if path is None or not path.exists():
            return None
        return read_arrays(path, "Delete that file and resume: only its part of the training is done again.")

    def write(self, name: str, arrays: Arrays, shareable: bool = False) -> None:
        """Store arrays under a name."""
        if self.writes and (path := self._path(name, shareable)):
            write_arrays(path, arrays)

    def discard(self, name: str) -> None:
        """Remove what is no longer needed."""
        if self.writes and (path := self._path(name, False)):
            path.unlink(missing_ok=True)

    def stage(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        """Return a stored result that runs may share, or compute and store it."""
        arrays = self.read(name, shareable=True)
        if arrays is None:
            arrays = compute()
            self.write(name, arrays, shareable=True)
        return arrays


def pack_json(value: Any) -> np.ndarray:
    """Return a value as an array, to be stored beside weights."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpack_json(array: np.ndarray) -> Any:
    """Undo `pack_json`."""
    return json.loads(array.tobytes())


def digest(value: Any) -> str:
    """Return a short hash of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _read_run(folder: Path) -> dict[str, Any]:
    try:
        stored = json.loads((folder / "run.json").read_bytes())
        version = int(stored["format_version"])
        manifest = dict(stored["manifest"]) if version <= FORMAT_VERSION else {}
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise RationaleError(
            f"The checkpoint {folder / 'run.json'} is damaged. Delete its folder, or train without --resume."
        ) from error
    if version > FORMAT_VERSION:
        raise RationaleError(
            f"The checkpoint in {folder} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade tp_rationale."
        )
    return stored | {"format_version": version, "manifest": manifest}


def _has_phrases(manifest: Manifest) -> bool:
    return manifest.get("unit") in ("phrase", "sentence")


def _changes(folder: Path, manifest: Manifest, given: Collection[str]) -> list[str]:
    """Name what differs. A setting that is newer than the checkpoint does not count.

    An older run that goes on with phrases is done again, so only its data and what the user gives now must agree.
    """
    run = _read_run(folder)
    stored, anew = migrations.current(run["manifest"]), run["format_version"] < 3 and _has_phrases(manifest)
    return [
        f"{key} has changed"
        if key.endswith(" data")
        else f"{key} was {value!r} and is now {manifest.get(key)!r}"
        for key, value in stored.items()
        if manifest.get(key) != value and key != "format_version"
        if not anew or key.endswith(" data") or key in given
    ]


def as_started(base: Path, config: Config, asked: Collection[str]) -> Config:
    """Return the config of an earlier release's newest unfinished run that agrees on the settings `asked`.

    Presets and defaults have changed since, so the same command no longer gives the config that it did. A setting's
    own default is what was done before the setting came. A run of linear members goes on with today's phrases.
    """
    given = config.model_dump(exclude_unset=True, exclude={"format_version"})
    for folder in _runs(base):
        with contextlib.suppress(RationaleError):
            run = _read_run(folder)
            stored = migrations.settings(run["manifest"])
            stored = {key: value for key, value in stored.items() if key in Config.model_fields}
            if all(stored.get(key, value) == value for key, value in given.items() if key in asked):
                on_phrases = _has_phrases(stored) or (
                    "unit" not in given and stored.get("members") != ["bilstm"]
                )
                if run["format_version"] == FORMAT_VERSION or on_phrases:
                    return config
                if stored.get("fit_budget") and "pieces" not in given:
                    # It follows from `words` again, whereas a stated one would not be fitted.
                    del stored["pieces"]
                newer = make_config({}).model_dump(exclude={*stored, "pieces", *FILE_SETTINGS})
                return make_config(given | newer | stored)
    return config


def _drop_outdated(folder: Path, manifest: Manifest, notify: Callable[[str], None]) -> None:
    """Delete, once, the stages of an earlier release's run that today's players cannot use."""
    run = _read_run(folder)
    if run["format_version"] < FORMAT_VERSION and not run.get("migrated"):
        patterns = migrations.outdated_stages(run["manifest"], _has_phrases(manifest))
        if outdated := {path for pattern in patterns for path in folder.glob(pattern)}:
            notify("An earlier release began this run. The phases that have changed since are done again.")
        with writing(folder):
            for path in outdated:
                path.unlink()
        with atomic_file(folder / "run.json") as file:
            json.dump(run | {"migrated": True}, file, indent=1)


def _runs(base: Path) -> list[Path]:
    return sorted((path.parent for path in (base / UNFINISHED).glob("*/run.json")), reverse=True)


def _in_use(folder: Path) -> bool:
    try:
        with filelock.FileLock(folder / "lock", blocking=False):
            return False
    except filelock.Timeout:
        return True


def _choose(runs: list[Path], manifest: Manifest, given: set[str]) -> Path:
    """Return the newest run that has this manifest, or say what is wrong with the newest of all."""
    for run in runs:
        with contextlib.suppress(RationaleError):
            if not _changes(run, manifest, given):
                return run
    changes = _changes(runs[0], manifest, given)
    # Settings that merely follow from the data or from another setting would bury the cause.
    causes = [change for change in changes if change.split()[0] in given or " data " in change] or changes
    raise UsageError(
        f"Cannot resume the run in {runs[0]}: {'; '.join(causes[:6])}. "
        "Give the same data and settings, or leave out --resume to start a new run."
    )


@contextlib.contextmanager
def open_run(
    base: Path, manifest: Manifest, given: set[str], resume: bool, chief: bool, notify: Callable[[str], None]
) -> Iterator[Path | None]:
    """Yield the folder of a new run, or of the one to resume. It is removed once the block ends well."""
    home, runs = base / UNFINISHED, _runs(base)
    if not chief:
        yield _choose(runs, manifest, given) if resume and runs else None
        return
    ours = [home] if base.exists() else [home, base]
    with writing(base):
        idle = [run for run in runs if not _in_use(run)]
    if resume and runs and not idle:
        raise RationaleError(f"The run in {runs[0]} is still going. Wait for it, or stop it and resume.")
    if resume and idle:
        folder = _choose(idle, manifest, given)
        notify(f"Resuming the run in {folder}.")
    else:
        folder = home / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
        if resume:
            notify(f"There is no unfinished run in {base}, so this one starts from the beginning.")
        elif idle:
            notify(f"Starting afresh. The unfinished run in {idle[0]} is kept: --resume continues it.")
    lock = filelock.FileLock(folder / "lock", blocking=False)
    with writing(base):
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    try:
        if folder not in runs:
            with atomic_file(folder / "run.json") as file:
                json.dump({"format_version": FORMAT_VERSION, "manifest": manifest}, file, indent=1)
        _drop_outdated(folder, manifest, notify)
        yield folder
        (folder / "run.json").unlink()
    except CannotWrite as error:
        if any(folder.glob("*.npz")):
            raise CannotWrite(f"{error} The run is kept, and --resume continues it.") from error
        raise
    finally:
        lock.release()
        if not (folder / "run.json").exists() or not any(folder.glob("*.npz")):
            shutil.rmtree(folder, ignore_errors=True)
            for empty in ours:
                with contextlib.suppress(OSError):
                    empty.rmdir()
