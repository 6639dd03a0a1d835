"""A model for each kind of graph. Those that no other test trains are barely trained."""

import json

from program import copy_model, invoke, once, options, train_on_sample
from tiny import TINY
from word_models import fine_tuned_model, rating_model, relation_model

import tp_rationale
from tp_rationale.datasets.sample import beer_reviews

BARELY = TINY | {
    "classifier_steps": 1,
    "pretraining_steps": 0,
    "game_steps": 0,
    "final_steps": 0,
    "max_length": 64,
}


def export_each_kind(tmp_path_factory, tiny_bert):
    """Return the folder of a version for each kind of graph. `lei` is a candidate that knows a third class."""

    def fill(folder):
        reviews = beer_reviews(120, seed=1)
        copy_model(train_on_sample(tmp_path_factory).model, folder / "twice/1")
        settings = BARELY | {"unit": "phrase", "members": "bilstm", "vectors": tiny_bert}
        rows = [row.text for row in reviews], [row.label for row in reviews]
        tp_rationale.train(*rows, out=folder / "twice", progress=False, **settings)

        labels = ["negative", "positive", "très bon"]
        rows = [{"text": row.text, "label": labels[number % 3]} for number, row in enumerate(reviews)]
        (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        command = ["train", folder / "rows.jsonl", "--variant", "lei", "--max-words", 5]
        result = invoke(
            *command, *options(BARELY | {"packing": False}), "--out", folder / "waiting", "--candidate"
        )
        assert result.stdout == f"{folder}/waiting/candidates/1\n", result.stderr

    folder = once(tmp_path_factory, "exports", fill)
    return {
        "introspective-minimax": train_on_sample(tmp_path_factory).model,
        "introspective relation": relation_model(tmp_path_factory).path,
        "minimax regression transformer": rating_model(tmp_path_factory).path,
        "fine-tuned transformer": fine_tuned_model(tmp_path_factory).path,
        "phrases": folder / "twice/2",
        "lei": folder / "waiting/candidates/1",
    }
