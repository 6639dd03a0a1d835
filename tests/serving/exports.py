"""One barely trained model for each kind of graph."""

import json

from program import invoke, once, options, train_on_sample
from tiny import TINY

import tp_rationale
from tp_rationale.datasets.sample import beer_reviews, relation_sample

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
        reviews, relations = beer_reviews(120, seed=1), relation_sample(120)

        def train(rows, labels, **settings):
            texts = [row.text for row in rows]
            tp_rationale.train(texts, labels, out=folder / "twice", progress=False, **BARELY | settings)

        bert = {"transformer": tiny_bert, "transformer_window": 32}
        train(relations, [row.label for row in relations], task="relation", variant="introspective")
        bert |= {"encoder": "transformer", "generator_encoder": "bilstm", "vectors": tiny_bert}
        train(reviews, [row.value for row in reviews], task="regression", variant="minimax", **bert)
        train(reviews, [row.label for row in reviews], unit="phrase", members="bilstm", vectors=tiny_bert)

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
        "introspective relation": folder / "twice/1",
        "minimax regression transformer": folder / "twice/2",
        "phrases": folder / "twice/3",
        "lei": folder / "waiting/candidates/1",
    }
