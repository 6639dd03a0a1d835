"""`train`, from a source to a published version."""

import contextlib
import functools
import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tp_rationale.data.own import Source
from tp_rationale.datasets.sources import dataset_from_memory, load_dataset
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Dataset
from tp_rationale.messages import counted
from tp_rationale.model import SYNTHETIC_NOTICE, Model
from tp_rationale.review.corrections import retraining
from tp_rationale.runtime import lean_imports, load_tensorflow, plain_graphs
from tp_rationale.settings.config import Config
from tp_rationale.settings.presets import load_config, make_config, preset_names
from tp_rationale.store import folders
from tp_rationale.store.stored_rows import rows_folder, split_hashes
from tp_rationale.targets.metrics import wilson_interval
from tp_rationale.training.checkpoints import FILE_SETTINGS, Checkpoints, as_started, digest, open_run
from tp_rationale.training.cluster import worker_number
from tp_rationale.training.events import Listener, Listeners

_EXAMPLES_SHOWN, _MOST_TESTED = 4, 500


def train(
    source: str | Path | Any,
    labels: Any = None,
    *,
    out: str | Path | None = None,
    dev: Any = None,
    test: Any = None,
    data_dir: str | Path | None = None,
    download: bool = False,
    resume: bool = False,
    candidate: bool = False,
    progress: bool | Listener = True,
    tensorboard: str | Path | None = None,
    **settings: Any,
) -> Model:
    """Train a model, add it to `out` as a new version, and return it.

    Args:
        source: a preset's name, a YAML config, a file, a data frame, or texts.
        labels: the texts' labels, when `source` is texts. With the setting `classes`, any or all may be None.
        out: the model's base folder, `saved_models/<name>` by default.
        dev: rows for choosing checkpoints and calibrating. A file; with data in memory also a data
            frame or `(texts, labels)`. Left out, they are split off.
        test: rows to set aside for `evaluate`, in the same forms.
        data_dir: where a preset's files are.
        download: whether the beer reviews may be fetched.
        resume: whether to continue an unfinished run in `out`.
        candidate: whether to keep the model from TF Serving until it is promoted.
        progress: whether to show progress on standard error, or a `Listener` to tell.
        tensorboard: a folder for TensorBoard logs.
        **settings: any of docs/settings.md, such as `words=8` or `variant="lei"`. Besides files,
            `corrections` may be a data frame or a list of dicts.
    """
    listener = _listener(progress, tensorboard)
    if worker_number() is not None:
        listener.notice("Waiting for every worker in TF_CONFIG to start.")
    corrections: list[Any] = []
    if settings.get("corrections") is not None:
        settings["corrections"], corrections = retraining.sorted_out(settings["corrections"])
    if isinstance(source, str | Path):
        files = {key: path for key, path in (("dev_file", dev), ("test_file", test)) if path is not None}
        if labels is not None or not all(isinstance(path, str | Path) for path in files.values()):
            raise UsageError(
                "With a preset or a file as the source, give no labels, and give dev and test as files."
            )
        config = load_config(source, settings | files, notify=listener.notice)
        config = _with_classes(config, out, bool(corrections), listener)
        dataset = load_dataset(
            config, data_dir, download, listener.notice, functools.partial(_same_text_keys, config)
        )
    else:
        config = load_config(None, settings)
        if labels is None or corrections or config.corrections:
            config = _with_classes(config, out, bool(corrections), listener)
        dataset = dataset_from_memory(
            config, source, labels, dev, test, functools.partial(_same_text_keys, config)
        )
    if dataset.synthetic:
        config = load_config(source, {"name": f"{config.name}-sample"} | settings, sample=True)
    for notice in dataset.notices:
        listener.notice(notice)
    base = _base(config, out)
    if folders.is_version(base):
        raise UsageError(f"{base} is one version of a model. Give its base folder, {base.parent}, as --out.")
    given = {"dev": dev is not None or config.dev_file, "test": test is not None or config.test_file}
    chosen = [name for name, rows in given.items() if rows or config.dataset != "table"]
    corrections += dict.fromkeys(config.corrections)
    config, dataset = retraining.with_corrections(
        config, dataset, base, corrections, chosen, listener.notice, _same_text_keys
    )
    retraining.require_marks(config, dataset)
    if resume:
        preset = isinstance(source, str) and source in preset_names()
        started = as_started(base, config, {"name", *settings} if preset else config.model_fields_set)
        if started is not config:
            listener.notice(
                "An earlier release began the unfinished run. Newer settings have no effect on it."
            )
        config = started
    with contextlib.closing(listener):
        return train_on(config, dataset, base, listener, resume=resume, candidate=candidate)


def _base(config: Config, out: str | Path | None) -> Path:
    return folders.SAVED_MODELS / config.name if out is None else Path(out)


def _with_classes(config: Config, out: str | Path | None, corrects: bool, listener: Listener) -> Config:
    """Take over the named classes of the base folder's last model, if this training goes on from that."""
    if "classes" in config.model_fields_set or config.dataset != "table":
        return config
    origin = None if corrects or config.corrections else Source(config.train_file).origin
    if not (named := retraining.named_classes(_base(config, out), origin)):
        return config
    listener.notice(
        f"Keeping the {len(named['classes']):,} named classes of the last model. --class replaces them."
    )
    return make_config(named | config.model_dump(exclude_unset=True))


def _load_tensorflow(config: Config) -> None:
    encodes = config.reads_phrases and "encoder" in config.members and config.vectors != "corpus"
    load_tensorflow(large_matrices=config.uses_transformer or encodes)


def _same_text_keys(config: Config, texts: Sequence[str]) -> list[int]:
    _load_tensorflow(config)
    from tp_rationale.text.same_text import same_text_keys

    if worker_number() is not None:
        from tp_rationale.training.replicas import find_replicas

        find_replicas()  # a cluster cannot be joined once an op has run
    with plain_graphs():
        return same_text_keys(texts, config).tolist()


def train_on(
    config: Config,
    dataset: Dataset,
    base: Path,
    listener: Listener,
    *,
    resume: bool = False,
    candidate: bool = False,
    shared: Path | None = None,
) -> Model:
    """Train on rows that have been read. Runs with the same `shared` folder share their first phases."""
    beside = next(folder for folder in (rows_folder(base), *rows_folder(base).parents) if folder.exists())
    if not worker_number() and not os.access(beside, os.W_OK):
        raise RationaleError(
            f"The rows are kept in {rows_folder(base)}, beside the model, and {beside} cannot be written to. "
            "Give --out a folder inside one that can."
        )
    with lean_imports():
        _load_tensorflow(config)
        from tp_rationale.store.export import export
        from tp_rationale.training.phrases.phrase_trainer import train_phrase_players
        from tp_rationale.training.preparation import prepare, source_hashes
        from tp_rationale.training.replicas import find_replicas
        from tp_rationale.training.start import shared_folder, start_run
        from tp_rationale.training.words.word_trainer import train_word_players

    replicas = find_replicas()
    with plain_graphs():
        prepared = prepare(config, dataset, listener.notice)
    hashes = {
        f"the {name} data": value for name, value in (split_hashes(dataset) | source_hashes(config)).items()
    }
    if dataset.unlabelled:
        hashes["the unlabelled data"] = digest(dataset.unlabelled)
    settings = prepared.config.model_dump(exclude=FILE_SETTINGS)
    manifest = hashes | settings | {"replicas": replicas.count}
    average = " on average" if prepared.config.words or prepared.config.fraction else ""
    listener.notice(
        f"Training {config.name} ({config.variant}) on {replicas.describe()}, to select {prepared.config.unit}s: "
        f"{prepared.config.describe_budget()}{average}{' to start with' if prepared.config.fit_budget else ''}."
    )

    given = config.model_fields_set
    opened = open_run(base, manifest, given, resume, replicas.chief, listener.notice)
    with plain_graphs(), replicas.watch(), opened as folder:
        replicas.agree(manifest, "The workers have different data or settings. Give all of them the same.")
        checkpoints = Checkpoints(folder, replicas.chief, shared and shared_folder(shared, prepared.config))
        run = replace(start_run(prepared, replicas, checkpoints, listener), rows=shared or rows_folder(base))
        if prepared.config.reads_phrases:
            trained = train_phrase_players(run, prepared.texts, prepared.recut)
        else:
            trained = train_word_players(run, prepared.texts, fixed_pieces="pieces" in given)
        if not replicas.chief:
            raise WorkerFinished
        assert folder is not None
        draft = folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        try:
            served = export(draft, trained, dataset, prepared.seen, base)
            model = Model(folders.publish(draft, base / folders.CANDIDATES if candidate else base))
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    model.served = served

    short = [text for text in dataset.probes if len(text) < 700] or [dataset.probes[0][:700]]
    listener.finished(model.explain(short[:: max(len(short) // _EXAMPLES_SHOWN, 1)][:_EXAMPLES_SHOWN]))
    for warning in trained.warnings:
        listener.notice(f"Warning: {warning}")
    if dataset.synthetic:
        listener.notice(SYNTHETIC_NOTICE)
    if dataset.classes:
        listener.notice(_describe_test(model, dataset))
    return model


def _describe_test(model: Model, dataset: Dataset) -> str:
    """Say how accurate a model of named classes is, as far as that is known."""
    if not (rows := dataset.test[:_MOST_TESTED]):
        return (
            "No test row has a label yet, so the accuracy is not known. `review` offers the texts to label."
        )
    answers = model.explain([row.text for row in rows])
    right = np.mean([answer.label == row.label for answer, row in zip(answers, rows, strict=True)])
    low, high = wilson_interval(np.array(right), np.array(len(rows)), 1.96)
    return (
        f"Accuracy on {counted(len(rows), 'test row')}: {right:.0%} (95% interval {low:.0%} to {high:.0%})."
    )


class WorkerFinished(SystemExit):
    """Ends a worker that is not the chief, with status 0: it has played its part, and only the chief exports."""


def _listener(progress: bool | Listener, tensorboard: str | Path | None) -> Listener:
    listeners = [progress] if isinstance(progress, Listener) else []
    if progress is True:
        from tp_rationale.reports.progress import TerminalProgress

        listeners.append(TerminalProgress())
    if not worker_number() and tensorboard is not None:
        from tp_rationale.reports.tensorboard import TensorBoardLog

        listeners.append(TensorBoardLog(Path(tensorboard)))
    return Listeners(listeners)
