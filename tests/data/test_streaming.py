import gzip
import io
import json
import tracemalloc

import pytest

from tp_rationale.datasets.sources import stream_texts
from tp_rationale.errors import UsageError
from tp_rationale.settings.data_settings import DataSettings


def stream(source, preferred=None, **settings):
    return list(stream_texts(source, DataSettings(**settings), print, preferred))


@pytest.mark.parametrize(
    ("given", "texts"),
    [
        ("Huge head, thick lacing\n\nThin, flat\n", ["Huge head, thick lacing", "", "Thin, flat"]),
        ("a,b\nc,d\n", ["a,b", "c,d"]),
        ('"Great" beer\r\n[sic] fine', ['"Great" beer', "[sic] fine"]),
        ("Nice review, thanks\nBad, sorry\n", ["Nice review, thanks", "Bad, sorry"]),
        ("id,text\n1,one\n2,\n3\n4,four\n", ["one", "", "", "four"]),
        ("text\none, two\n\nthree\n\n", ["one, two", "", "three"]),
        ("ham\tsee you at two\nham\tall right then\n", ["see you at two", "all right then"]),
        ('{"text": "one"}\n{"text": null}\n{"id": 3}\n{broken\n"bare"\n', ["one", "", "", "", "bare"]),
        ('{"text": "half \\ud83d", "spans": [{"start": 0}]}', ["half \ufffd"]),
        ('"one"\n"tw\\u00f6"\n', ["one", "twö"]),
        ('["one", null, "three"]', ["one", "", "three"]),
        ("", []),
    ],
)
def test_standard_input_gives_a_text_for_each_row(monkeypatch, given, texts):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(given.encode())))
    assert [text for text, _ in stream("-")] == texts


@pytest.mark.parametrize("name", ["lines.txt", "lines.csv"])
def test_the_commas_of_sentences_make_no_columns(write, name):
    assert stream(write(name, "Gold, clear\nDark, thick\n")) == [("Gold, clear", {}), ("Dark, thick", {})]


def test_other_columns_are_kept_as_strict_json(write):
    path = write("rows.jsonl", '{"id": 7, "text": "one", "score": NaN, "tags": [{"a": 1.5}]}\n')
    assert stream(path) == [("one", {"id": 7, "score": None, "tags": [{"a": 1.5}]})]
    assert stream(write("short.csv", "text,id\none,007\ntwo\n")) == [
        ("one", {"id": "007"}),
        ("two", {"id": None}),
    ]


def test_a_row_that_cannot_be_read_is_announced(write):
    notices = []
    list(stream_texts(write("rows.jsonl", '{"text": "a"}\n{oops\n'), DataSettings(), notices.append))
    assert len(notices) == 1 and "line 2: a row with invalid JSON" in notices[0]


def test_the_users_column_beats_the_models_and_must_exist(write):
    path = write("rows.csv", "text,subject,body\na,b,c\n")
    assert [stream(path, preferred)[0][0] for preferred in ("subject", "absent")] == ["b", "a"]
    assert stream(path, "subject", text_column="body")[0][0] == "c"
    with pytest.raises(UsageError, match="no text column 'absent'"):
        stream(path, text_column="absent")


@pytest.mark.parametrize("name", ["big.csv.gz", "big.jsonl", "big.json", "big.txt"])
def test_memory_does_not_grow_with_the_file(write, monkeypatch, name):
    monkeypatch.setattr("tp_rationale.data.table.SAMPLE_ROWS", 20)
    texts = [f"{n} " + "word " * 1_000 for n in range(1_500)]
    content = {
        "big.csv.gz": lambda: gzip.compress("\n".join(["text", *texts]).encode(), 1),
        "big.jsonl": lambda: "\n".join(map(json.dumps, texts)),
        "big.json": lambda: json.dumps(texts),
        "big.txt": lambda: "\n".join(texts),
    }
    rows = stream_texts(write(name, content[name]()), DataSettings(), print)
    tracemalloc.start()
    try:
        assert all(text == expected for (text, _), expected in zip(rows, texts, strict=True))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < sum(map(len, texts)) * 0.7
