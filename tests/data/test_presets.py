import gzip
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from made_up import relation_sample

from tp_rationale.datasets import beer, preset_data, sample
from tp_rationale.datasets.sources import load_dataset, read_examples
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.settings.data_settings import DataSettings

SINGLE = DataSettings(dataset="beer-single")
AROMA = DataSettings(dataset="beer-multi", aspect="aroma")
SEMEVAL = DataSettings(dataset="semeval", task="relation")
TRAIN, HELDOUT = beer.original_names(SINGLE)


def reviews(count, word="look"):
    lines = (f"{0.6 + n % 2 / 10:.2f} 0.90 0.20 0.30 0.40\ta : {word} {n} . s : malt\n" for n in range(count))
    return "".join(lines).encode()


def sentences(count):
    relations = ("Other", "Cause-Effect(e2,e1)")
    return "".join(
        f'{n}\t"The "<e1>a</e1>" of <e2>b{n}</e2>."\r\n{relations[n % 2]}\r\nComment:\r\n\r\n'
        for n in range(count)
    )


@pytest.mark.parametrize(
    ("review", "section"),
    [
        ("intro . a : gold . s : malt", "a : gold ."),
        ("appearance : gold ) : sad", "appearance : gold"),
        ("soda : pop . appearance : hats : off . mf : thin", "appearance : hats : off ."),
        ("a : gold to the end", None),
        ("gold . s : malt", None),
    ],
)
def test_the_appearance_section_needs_both_ends(review, section):
    cut = beer.cut_to_appearance([beer.rated(review, [1.0] * 5, 0)])
    assert [example.text for example in cut] == ([section] if section else [])


def test_originals_are_read_plain_or_gzipped_and_cut(write, tmp_path):
    write(TRAIN, gzip.compress(reviews(40)))
    write(HELDOUT.removesuffix(".gz"), reviews(2, "test"))
    data = load_dataset(SINGLE, tmp_path)
    assert (len(data.train), len(data.dev), data.synthetic) == (36, 4, False)
    assert [(e.text, e.label) for e in data.test] == [
        ("a : test 0 .", "negative"),
        ("a : test 1 .", "positive"),
    ]


def test_annotations_become_offsets_and_leave_the_training_rows(write, tmp_path):
    for name in beer.original_names(AROMA):
        write(name, gzip.compress(reviews(30)))
    marked = {
        "x": ["a", ":", "look", "3", ".", "s", ":", "malt"],
        "y": [0.1, 0.9, 0.3, 0.4, 0.5],
        "1": [[5, 8]],
    }
    path = write("annotations.json", f"{json.dumps(marked)}\n{json.dumps(marked | {'1': []})}\n")
    data = load_dataset(AROMA, tmp_path)
    first, second = data.annotated
    assert [first.text[start:end] for start, end in first.rationale] == ["s : malt"]
    assert (first.value, first.other_ratings, second.rationale) == (0.9, (0.1, 0.3, 0.4, 0.5), None)
    assert len(data.train + data.dev) == 29
    assert first.text not in {example.text for example in data.train + data.dev}
    assert read_examples(path, AROMA)[0] == data.annotated


def test_semeval_is_found_at_any_depth(write, tmp_path):
    write("release/training/TRAIN_FILE.TXT", sentences(40))
    keyed = write("release/keys/TEST_FILE_FULL.TXT", sentences(2))
    data = load_dataset(SEMEVAL, tmp_path)
    assert (data.test[1].text, data.test[1].label) == (
        'The "<e1>a</e1>" of <e2>b1</e2>.',
        "Cause-Effect(e2,e1)",
    )
    assert sorted(example.label for example in data.dev) == ["Cause-Effect(e2,e1)"] * 2 + ["Other"] * 2
    assert read_examples(keyed, SEMEVAL)[0] == data.test


def test_the_data_folder_comes_before_the_variable_and_that_before_the_cache(write, tmp_path, monkeypatch):
    for folder, word in (("given", "given"), ("root/beer-single", "variable"), ("cache/beer", "cache")):
        write(f"{folder}/{TRAIN}", reviews(20))
        write(f"{folder}/{HELDOUT}", reviews(1, word))
    assert "cache" in load_dataset(SINGLE).test[0].text
    monkeypatch.setenv("TP_RATIONALE_DATA", str(tmp_path / "root"))
    assert "variable" in load_dataset(SINGLE).test[0].text
    assert "given" in load_dataset(SINGLE, tmp_path / "given").test[0].text


def test_missing_or_wrong_data_is_an_error_and_never_the_sample(write, tmp_path):
    with pytest.raises(RationaleError, match="is not a folder"):
        load_dataset(SINGLE, tmp_path / "typo")
    with pytest.raises(RationaleError, match="lacks the files"):
        load_dataset(SINGLE, tmp_path)
    with pytest.raises(RationaleError, match="Get the full release"):
        load_dataset(SEMEVAL)
    with pytest.raises(UsageError, match="own splits"):
        load_dataset(DataSettings(dataset="beer-single", test_file="mine.csv"))
    write(TRAIN, reviews(3) + b"no ratings\n")
    write(HELDOUT, reviews(3))
    with pytest.raises(RationaleError, match="line 4: expected five ratings"):
        load_dataset(SINGLE, tmp_path)


def test_without_data_the_sample_says_that_it_is_synthetic():
    data = load_dataset(SINGLE)
    assert data.synthetic and "synthetic" in data.origin and "--download" in data.notices[0]
    assert len({example.text for example in data.train + data.dev + data.test}) == 3_800
    assert sample.beer_reviews(50) == data.train[:50] != sample.beer_reviews(50, seed=1)


@pytest.mark.parametrize(("aspect", "share"), [("appearance", 0.18), ("aroma", 0.15), ("palate", 0.12)])
def test_the_planted_evidence_fits_the_budget_and_decides_the_label(aspect, share):
    rows = sample.beer_reviews(400, aspect=aspect, whole=True)
    evidence = [(row.text[start:end].lower(), row.label) for row in rows for start, end in row.rationale]
    words = re.compile(r"[\w']+|\S").findall
    assert sum(len(words(text)) for text, _ in evidence) / sum(
        len(words(row.text)) for row in rows
    ) == pytest.approx(share, abs=0.025)
    assert len(set(evidence)) == len(dict(evidence))


def test_the_relation_sample_is_tagged():
    rows = relation_sample(12, seed=3)
    texts, labels = [row.text for row in rows], [row.label for row in rows]
    assert len(read_examples(texts, DataSettings(task="relation"), targets=labels)[0]) == 12
    assert len({row.label for row in rows}) == 4


@pytest.fixture
def served(monkeypatch):
    """The files of a loopback server, each as (body, bytes to leave unsent)."""
    files = {TRAIN: (gzip.compress(reviews(40)), 0), HELDOUT: (gzip.compress(reviews(4)), 0)}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path[1:] not in files:
                return self.send_error(404)
            body, unsent = files[self.path[1:]]
            self.send_response(200)
            self.send_header("Content-Length", str(len(body) + unsent))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("TP_RATIONALE_BEER_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setitem(preset_data.SHA256, HELDOUT, hashlib.sha256(files[HELDOUT][0]).hexdigest())
        yield files
        server.shutdown()


def test_nothing_is_downloaded_unasked_and_a_download_is_kept(served):
    assert load_dataset(SINGLE).synthetic
    notices = []
    data = load_dataset(SINGLE, download=True, notify=notices.append)
    assert "research only" in notices[0] and len(data.test) == 4
    served.clear()
    assert load_dataset(SINGLE) == data


@pytest.mark.parametrize(
    ("name", "answer", "message"),
    [
        (TRAIN, None, "HTTP 404"),
        (TRAIN, (gzip.compress(reviews(40))[:60], 500), "broke off"),
        (TRAIN, (gzip.compress(reviews(40))[:60], 0), "checksum"),
        (TRAIN, (b"<html>Sign in</html>", 0), "checksum"),
        (HELDOUT, (gzip.compress(reviews(5)), 0), "checksum"),
    ],
    ids=["missing", "broken off", "cut", "a web page", "another file"],
)
def test_a_bad_download_leaves_nothing_behind(served, tmp_path, name, answer, message):
    del served[name]
    if answer:
        served[name] = answer
    with pytest.raises(RationaleError, match=message):
        load_dataset(SINGLE, download=True)
    assert {path.name for path in (tmp_path / "cache/beer").iterdir()} == {TRAIN} - {name}


def test_the_three_aspects_are_pooled_without_any_scored_review(write, tmp_path):
    settings = DataSettings(dataset="beer")
    contents = [reviews(30), reviews(2), reviews(40), reviews(3), reviews(10, "more"), reviews(1, "test")]
    for name, content in zip(beer.original_names(settings), contents, strict=True):
        write(f"beer-multi/{name}", gzip.compress(content))
    tokens = ["a", ":", "look", "9", ".", "s", ":", "malt"]
    marked = {"x": tokens, "y": [0.1, 0.9, 0.3, 0.4, 0.5], "0": [[2, 3]], "1": [[7, 8]], "2": []}
    path = write("beer-multi/annotations.json", json.dumps(marked))
    data = load_dataset(settings, tmp_path)
    assert len(data.train + data.dev) == 50 - 3 - 1
    assert data.train[0].other_ratings[1:] == (0.9, 0.2, 0.3, 0.4)
    assert [list(row.given()) for row in data.test] == [*[["appearance", "aroma"]] * 2, ["aroma"], ["palate"]]
    assert data.annotated[0].answers == {"appearance": "negative", "aroma": "positive", "palate": "negative"}
    assert data.annotated[0].marks == {"appearance": ((4, 8),), "aroma": ((17, 21),)}
    assert read_examples(path, settings)[0] == data.annotated


def test_the_three_aspects_have_a_synthetic_sample():
    data = load_dataset(DataSettings(dataset="beer"))
    assert data.synthetic and [question.name for question in data.questions] == list(beer.ASPECTS)
    assert all(row.marks.keys() == row.given().keys() == set(beer.ASPECTS) for row in data.test)
