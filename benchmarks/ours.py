"""Parts of our own training, each meant to be the only work of its process."""

import itertools
import time
from typing import TYPE_CHECKING, Any

import numpy as np

import tp_rationale
from benchmarks.processes import Figures
from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.datasets.sources import dataset_from_memory, load_dataset
from tp_rationale.examples import Dataset
from tp_rationale.runtime import load_tensorflow
from tp_rationale.settings.presets import load_config
from tp_rationale.training.events import Listener, Row

if TYPE_CHECKING:
    from tp_rationale.training.cases import Texts
    from tp_rationale.training.loop import Phase, Run

PRESET = "beer-single"


def start(dataset: Dataset | None = None, **settings: Any) -> tuple["Run", "Texts"]:
    """Return the preset's run before its first step, and its training and dev texts."""
    config = load_config(PRESET, settings)
    dataset = dataset or load_dataset(config)
    load_tensorflow()
    from tp_rationale.training.checkpoints import Checkpoints
    from tp_rationale.training.preparation import prepare
    from tp_rationale.training.replicas import find_replicas
    from tp_rationale.training.start import start_run

    listener = Listener()
    prepared = prepare(config, dataset, listener.notice)
    return start_run(prepared, find_replicas(), Checkpoints(None), listener), prepared.texts


class _Reached(Exception):
    pass


def to_accuracy(wanted: float, out: str, settings: dict[str, Any]) -> Figures:
    """Train as a user does, and stop at the first check of the rationales that reaches `wanted`."""

    class Watch(Listener):
        def checked(self, row: Row) -> None:
            if row.get("accuracy", 0) >= wanted:
                raise _Reached(row)

    try:
        scores = tp_rationale.train(PRESET, out=out, progress=Watch(), **settings).scores
    except _Reached as reached:
        scores = reached.args[0]
    found = {key: scores[key] for key in ("accuracy", "complement_accuracy")}
    return found | {"reached": scores["accuracy"] >= wanted}


def time_steps(phase: "Phase", batches: list[np.ndarray]) -> float:
    """Return the processor seconds that a phase's step takes on these rows, batching included and tracing not."""
    from tp_rationale.game.batch import Controls

    run, controls = phase.run, Controls(*np.zeros(len(Controls._fields), np.float32))

    def make(rows: np.ndarray) -> Any:
        return phase.training_set.batch(run.feeder, rows, *run.replicas.share(rows))

    step = run.replicas.compile(phase.step, make(batches[0]))
    step(make(batches[0]), controls, np.zeros(2, np.int32))
    started = time.process_time()
    for number, rows in enumerate(batches):
        step(make(rows), controls, np.array([0, 1000 * number], np.int32))
    return time.process_time() - started


def game_at_budget(run: "Run", train: "Texts") -> "Phase":
    """Return the game, with a generator that selects the budget's share of words at random."""
    from tp_rationale.game.mask_cost import Budget
    from tp_rationale.training.batches import TrainingSet
    from tp_rationale.training.phases import Playing

    budget, lengths = Budget.of(run.config, train.corpus.lengths), train.corpus.lengths
    share = budget.mean_words / lengths.mean()
    run.team.generator.start_at(np.log(share / (1 - share)))
    truth, ones = train.truth[:, 0], np.ones(len(train), np.float32)
    material = (
        TrainingSet(  # the truth stands in for the classifier's guess: a step takes as long with either
            train.corpus,
            weights=ones,
            focus=ones,
            which=np.zeros(len(train), np.int32),
            targets=truth,
            full_text=truth,
            guess=truth,
            evidence=np.zeros(len(train.corpus.ids), np.float32),
        )
    )
    players = {name: run.team.players[name] for name in ("generator", "predictor", "complement")}
    return Playing(run, material, budget, None, "game", **players)  # its rates are zero, so the share stays


def epoch(rows: int, repeats: int) -> Figures:
    """Time one epoch of the game on synthetic texts, each made of `repeats` reviews."""
    reviews = beer_reviews(rows * repeats)
    texts = [" ".join(each.text for each in reviews[row::rows]) for row in range(rows)]
    labels = [each.label for each in reviews[:rows]]
    dataset = dataset_from_memory(load_config(None, {}), texts, labels)
    run, both = start(dataset, words=8 * repeats, pieces=4 * repeats)
    from tp_rationale.training.batches import batch_order

    game = game_at_budget(run, both.part(dev=False))
    corpus = game.training_set.corpus
    order, batches = batch_order(corpus.lengths, np.arange(len(corpus)), run.config, "game"), []
    while sum(map(len, batches)) < len(corpus):
        batches += itertools.islice(order, 1)
    arrays = [
        each
        for part in (corpus, game.training_set)
        for each in vars(part).values()
        if hasattr(each, "nbytes")
    ]
    return {
        "epoch_seconds": time_steps(game, batches),
        "words": len(corpus.ids),
        "data_gigabytes": (sum(each.nbytes for each in arrays) + sum(map(len, texts))) / 1e9,
    }


def game_speed(steps: int, material: str) -> Figures:
    """Time the default step, and store the rows, the vectors and the batches for PyTorch."""
    run, texts = start()
    import tensorflow as tf

    from tp_rationale.training.batches import batch_order

    train, config = texts.part(dev=False), run.config
    corpus = train.corpus
    order = batch_order(corpus.lengths, np.arange(len(corpus)), config, "game")
    batches = list(itertools.islice(order, steps))
    np.savez(
        material,
        vectors=run.feeder.vectors.numpy(),
        batch_rows=np.concatenate(batches),
        batch_sizes=[len(rows) for rows in batches],
        sizes=[config.units, config.masks, config.words, config.pieces],
        dropout=config.dropout,
        **{
            f"{name}_{part}": values
            for name, rows in (("train", train), ("dev", texts.part(dev=True)))
            for part, values in (
                ("ids", rows.corpus.ids),
                ("lengths", rows.corpus.lengths),
                ("truth", rows.truth[:, 0]),
            )
        },
    )
    seconds = time_steps(game_at_budget(run, train), batches)

    square, times = tf.ones([2048, 2048]), []
    for _ in range(5):
        started = time.process_time()
        tf.matmul(square, square).numpy()
        times.append(time.process_time() - started)
    return {
        "texts_a_second": sum(map(len, batches)) / seconds,
        "step_seconds": seconds / steps,
        "peak_gflops": 2 * 2048**3 / min(times) / 1e9,
    }
