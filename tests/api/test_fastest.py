"""`--quality fastest`, on texts whose cue words each occur once, so that only their vectors can tell the class."""

import pytest
from program import invoke, options
from several import mixed_model
from tensorflow.core.protobuf import saved_model_pb2

import tp_rationale

CUES = [
    f"{first}{vowel}{last}" for first in "bdfgklmnprst" for vowel in "aeiou" for last in ("zz", "xx", "qq")
]
LABELS = dict(zip(CUES, ["soup", "wine"] * (len(CUES) // 2), strict=True))
NEW = CUES[-10:]


@pytest.fixture(scope="module")
def model(tmp_path_factory, tiny_bert):
    folder = tmp_path_factory.mktemp("fastest")
    vectors = {"soup": "1 0 0.1", "wine": "0 1 0.1"}
    (folder / "vectors.txt").write_text("".join(f"{cue} {vectors[LABELS[cue]]}\n" for cue in CUES))
    rows = "".join(f"We came by tram. They had {cue}.,{LABELS[cue]}\n" for cue in CUES if cue not in NEW)
    (folder / "rows.csv").write_text("text,label\n" + rows)
    settings = {"vectors": folder / "vectors.txt", "sentence_encoders": tiny_bert, "game_steps": 0}
    command = ["train", folder / "rows.csv", "--quality", "fastest", "--out", folder / "m"]
    result = invoke(*command, *options(settings))
    assert result.exit_code == 0, result.stderr
    return tp_rationale.load(folder / "m")


def ops(model):
    (meta,) = saved_model_pb2.SavedModel.FromString((model.path / "saved_model.pb").read_bytes()).meta_graphs
    return {node.op for function in meta.graph_def.library.function for node in function.node_def}


def test_no_transformer_is_run_or_exported_though_one_is_named(model, tmp_path_factory):
    assert "vectors" in model.metadata["members"] and model.metadata["encoders"] == {}
    assert not list(model.rows_file("train").parent.glob("vectors-*"))
    assert "Erf" in ops(mixed_model(tmp_path_factory)) - ops(model)  # of a transformer's GELU


def test_the_export_passes_the_op_check_and_reads_new_words_by_their_vectors(model):
    for cue, each in zip(
        NEW, model.explain([f"We came by tram. They had {cue}." for cue in NEW]), strict=True
    ):
        assert each.label == LABELS[cue]
        assert each.text[slice(*max(each.spans, key=lambda span: span.weight).key_words)] == cue
