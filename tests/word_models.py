"""Three models of word players, which the tests of the API and of the C++ runtime share."""

import random

from made_up import relation_sample
from program import once
from tiny import LEARNING, write_bert

import tp_rationale
from tp_rationale.datasets.sample import beer_reviews

RATINGS = {"terrible": 100.0, "dull": 120.0, "good": 160.0, "stunning": 180.0}
_FILLERS = ["head", "foam", "lacing", "amber", "body", "color", "tan", "white"]


def _shared(tmp_path_factory, name, texts, labels, settings):
    """Train once. `settings` gives them, and may write files into the folder that it gets."""

    def fill(folder):
        tp_rationale.train(texts, labels, out=folder / "model", progress=False, **LEARNING | settings(folder))

    return tp_rationale.load(once(tmp_path_factory, name, fill) / "model")


def _one_layer(folder):
    """Return the settings of a BERT that is quick to trace, and whose window some texts exceed."""
    (folder / "bert").mkdir()
    write_bert(folder / "bert", size=32, layers=1, context=0.04)
    return {"transformer": str(folder / "bert"), "transformer_window": 24}


def relation_model(tmp_path_factory):
    """Two introspective players, with word vectors from a file."""

    def settings(folder):
        (folder / "vectors.txt").write_text("caused 1 0 0\nbegot 1 0 0\nabout 0 1 0\npiece 0 0 1\n")
        players = {"task": "relation", "variant": "introspective", "vectors": folder / "vectors.txt"}
        return players | {"words": 4, "pieces": 2, "pretraining_steps": 0, "game_steps": 80}

    rows = relation_sample(500)
    return _shared(
        tmp_path_factory, "relations", [row.text for row in rows], [row.label for row in rows], settings
    )


def rating_model(tmp_path_factory):
    """The minimax game through a frozen transformer, on texts in which one word tells the rating."""

    def settings(folder):
        players = {"task": "regression", "variant": "minimax", "encoder": "transformer", "fine_tune": False}
        return players | _one_layer(folder) | {"words": 2, "final_steps": 0}

    draw, cues = random.Random(0), list(RATINGS) * 150
    texts = [" ".join(draw.sample([cue, *draw.sample(_FILLERS, 4)], 5)) for cue in cues]
    return _shared(tmp_path_factory, "ratings", texts, [RATINGS[cue] for cue in cues], settings)


def fine_tuned_model(tmp_path_factory):
    """`quality="best"` on synthetic reviews."""

    def settings(folder):
        steps = {"classifier_steps": 120, "game_steps": 10, "final_steps": 0}
        return {"quality": "best", "words": 8, "transformer_rate_scale": 0.1} | _one_layer(folder) | steps

    rows = beer_reviews(800)
    return _shared(
        tmp_path_factory, "fine-tuned", [row.text for row in rows], [row.label for row in rows], settings
    )
