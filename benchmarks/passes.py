"""What a pass over long texts costs in training. It uses only what the earlier commit offers too."""

import contextlib
import json
import os
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import tp_rationale
from benchmarks.processes import Figures

_TEXTS, _STEPS, _BATCH_WORDS = 200, 8, 12_000


class _Enough(Exception):
    pass


def _reviews(words: int) -> tuple[list[str], list[str]]:
    """Return texts of one length, cut from the film reviews of each class laid end to end."""
    lines = Path(os.environ["TP_RATIONALE_DATA"], "movies/train.jsonl").read_text("utf-8").splitlines()
    by_label = defaultdict(list)
    for row in map(json.loads, lines):
        by_label[row["label"]] += [word for word in row["text"].split() if word.isalpha() or word == "."]
    starts = range(0, words * _TEXTS // len(by_label), words)
    rows = [(" ".join(own[at : at + words]), label) for at in starts for label, own in by_label.items()]
    return [text for text, _ in rows], [label for _, label in rows]


def one_pass(words: int, out: str) -> Figures:
    """Return each phase's processor seconds for a pass, from its median step, which leaves tracing and checks out."""
    clock = defaultdict(list)

    class Watch(tp_rationale.Listener):
        def advanced(self, phase: str, step: int, steps: int) -> None:
            clock[phase].append(time.process_time())
            if (phase, step) == ("game", _STEPS):
                raise _Enough

    settings = {"vectors": "corpus", "fraction": 0.2, "checks": 1, "pretraining_steps": 0, "unit": "token"}
    settings |= {"classifier_steps": 2 * _STEPS, "game_steps": _STEPS, "batch_words": _BATCH_WORDS}
    with contextlib.suppress(_Enough):
        tp_rationale.train(*_reviews(words), out=f"{out}/passes-{os.getpid()}", progress=Watch(), **settings)
    steps = _TEXTS / (_BATCH_WORDS // words)
    return {phase: steps * np.median(np.diff(clock[phase])) for phase in ("classifier", "game")}
