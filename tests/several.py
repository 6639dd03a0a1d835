"""Two models of several targets, which the tests of the API, of resuming and of serving share."""

import random
import shutil

import pandas as pd
from made_up import tagged_tickets
from program import once
from tiny import LEARNING, write_bert

import tp_rationale

COLOURS = ("amber", "ruby", "white")
STARS = {"terrible": 1.0, "dull": 2.0, "good": 4.0, "stunning": 5.0}
READING = {
    "text_column": ["subject", "body"],
    "label_column": ["colour", "stars", "tags"],
    "rating_columns": "stars",
    "language": "en",
    "unit": "phrase",
}
IGNORING = {"ignore": "sent from my phone", "ignore_pattern": "«[^»]*»"}
SHORT = LEARNING | IGNORING | {"classifier_steps": 20, "game_steps": 12, "final_steps": 4, "checks": 3}
_FILLERS = ("head", "foam", "color", "tan", "thick", "thin")


def tasting_notes(count, seed=0, missing=0.2):
    """Return a frame whose subject names the colour, and whose body has the rating's word and the tag's."""
    draw, rows = random.Random(seed), []
    for _ in range(count):
        colour, verdict = draw.choice(COLOURS), draw.choice(list(STARS))
        tags = ["lacing"] * (draw.random() < 0.4)
        body = [f"{word} {draw.choice(_FILLERS)}." for word in (verdict, *tags, *draw.sample(_FILLERS, 2))]
        draw.shuffle(body)
        answers = {"colour": colour, "stars": STARS[verdict]}
        answers = {name: None if draw.random() < missing else answer for name, answer in answers.items()}
        subject = f"{draw.choice(_FILLERS)} {colour}"
        rows.append({"subject": subject, "body": " ".join(body), **answers, "tags": tags})
    return pd.DataFrame(rows)


def tags_model(tmp_path_factory):
    """Three tags of synthetic tickets, with n-grams and enough dev rows to be judged on."""

    def columns(rows):
        return [row.text for row in rows], [list(row.answers) for row in rows]

    def fill(folder):
        rows, settings = tagged_tickets(800), SHORT | {"members": "bilstm,ngrams", "unit": "phrase"}
        held = {"dev": columns(rows[440:760]), "test": columns(rows[760:])}
        tp_rationale.train(*columns(rows[:440]), **held, out=folder / "tags", progress=False, **settings)

    return tp_rationale.load(once(tmp_path_factory, "tags", fill) / "tags")


def train_mixed(home, out, **arguments):
    settings = SHORT | READING | {"members": "encoder", "sentence_encoders": str(home / "bert")}
    return tp_rationale.train(tasting_notes(300), out=out, **settings | arguments)


def mixed_model(tmp_path_factory):
    """Classes, a rating and a tag, by a sentence encoder. `stopped`, beside its base, is its run in the game."""

    def fill(folder):
        class Snapshot(tp_rationale.Listener):
            def advanced(self, phase, step, steps):
                if (phase, step) == ("game", 6):
                    shutil.copytree(folder / "mixed", folder / "stopped")

        (folder / "bert").mkdir()
        write_bert(folder / "bert", size=32, layers=1, context=0.04)
        train_mixed(folder, folder / "mixed", progress=Snapshot())

    return tp_rationale.load(once(tmp_path_factory, "mixed", fill) / "mixed")
