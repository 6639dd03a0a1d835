"""Documents with passages, in every format."""

import csv
import io
import json
import time
from dataclasses import replace

import openpyxl
from reports.browser import PHONES, clipped, listed
from reports.samples import HOSTILE, explained, from_absence

from tp_rationale.inference.results import Passage, Span
from tp_rationale.reports.writers import write_explanations

PLAIN, FLAGGED = "😀 The garden is to be kept tidy.\n\n", "=The Tenant shall pay\na fine."
FLAG = "\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"


def document(count=2, plain=PLAIN, flagged=FLAGGED, tags=()):
    text, passages = (plain + flagged + "\n") * count, []
    for start in range(len(plain), len(text), len(text) // count):
        first, end = start + flagged.index("pay"), start + len(flagged)
        spans = (Span(first, end, text[first:end], 2.0, key_words=(end - 5, end - 1)),)
        own = Passage(start, end, flagged, "penalty", {"fair": 0.6, "penalty": 0.4}, spans, 0.4)
        chances = {"no": 0.6, "yes": 0.4}
        passages += [replace(own, label=tag, target=tag, probabilities=chances) for tag in tags] or [own]
    spans = tuple(dict.fromkeys(span for each in passages for span in each.spans))
    if not tags:
        return explained(text, label="penalty", spans=spans, passages=tuple(passages))
    targets = dict.fromkeys(tags, explained(text, label="yes", spans=spans))
    return explained(text, label=None, spans=spans, targets=targets, labels=[*tags], passages=tuple(passages))


def written(form, *documents):
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8")
    documents = documents or (document(), from_absence(PLAIN, "fair", passages=()))
    write_explanations([(each, {"file": f"{n}.txt"}) for n, each in enumerate(documents)], form, stream)
    stream.flush()
    return stream.buffer.getvalue() if form == "xlsx" else stream.buffer.getvalue().decode()


def test_text_and_notebooks_list_the_passages_and_not_the_document():
    head, first, second, clean = written("text").splitlines()
    assert head.startswith("penalty (96%): 2 passages in “😀 The garden") and head.endswith("file: 0.txt")
    assert first == "  line 3, characters 34–63: penalty (40%): =The Tenant shall [[pay a fine.]]{+2.00}"
    assert second.startswith("  line 7, ") and "no passages" in clean
    table = document()._repr_html_()
    assert table.count("a <b>fine</b>.</mark>") == 2 and table.count("garden") == 1
    assert "fees (40%), late (40%): =The" in written("text", document(tags=["fees", "late"]))


def test_tables_have_a_row_for_each_passage_and_one_for_a_document_with_none():
    first, second, clean = rows = list(csv.DictReader(io.StringIO(written("csv"))))
    assert [(row["file"], row["document"], row["line"], row["label"]) for row in rows] == [
        ("0.txt", "1", "3", "penalty"),
        ("0.txt", "1", "7", "penalty"),
        ("1.txt", "2", "", "fair"),
    ]
    assert "'" + document().text[int(second["start"]) : int(second["end"])] == second["text"]
    assert first["text"][slice(*json.loads(first["key_words"])[0])] == "fine"
    assert (first["confidence"], clean["text"]) == ("0.4", "")
    names, *cells = openpyxl.load_workbook(io.BytesIO(written("xlsx"))).active.values
    assert list(names) == list(first) and [row[names.index("text")] for row in cells] == [
        FLAGGED,
        FLAGGED,
        None,
    ]
    tags = csv.DictReader(io.StringIO(written("csv", document(1, tags=["fees", "late"]))))
    assert [(row["label"], row["confidence"]) for row in tags] == [("fees", "0.4"), ("late", "0.4")]


def test_label_studio_gets_a_task_for_each_flagged_sentence():
    _, second, clean = json.loads(written("label-studio"))
    assert (second["data"]["text"], second["data"]["line"], clean["data"]["text"]) == (FLAGGED, 7, PLAIN)
    choice, span = (each["value"] for each in second["predictions"][0]["result"])
    assert choice == {"choices": ["penalty"]} and FLAGGED[span["start"] : span["end"]] == "pay\na fine."
    (task,) = json.loads(written("label-studio", document(1, tags=["fees", "late"])))
    assert task["predictions"][0]["result"][0]["value"] == {"choices": ["fees", "late"]}


def test_a_page_keeps_the_document_whole_and_jumps_to_a_passage_and_back(open_page):
    long = document(30, plain=f"{FLAG} {PLAIN}")
    page = open_page(written("html", long), viewport=PHONES[0])
    assert page.evaluate(WITHOUT_CAPTIONS) == long.text
    assert not clipped(page)
    page.fill("#search", "tenant")
    page.locator(".findings a").last.click()
    top = page.evaluate("document.activeElement.matches('#passage-1-30') && scrollY")
    assert top > 1000 and page.input_value("#search") == "tenant"
    page.go_back()
    page.wait_for_function("() => scrollY < 1000")
    assert page.input_value("#search") == "tenant" and len(listed(page)) == 1


WITHOUT_CAPTIONS = "Search.nodesOf(document.querySelector('.text')).map((node) => node.data).join('')"


def test_a_document_stays_text(open_page):
    hostile = document(plain=HOSTILE, flagged=HOSTILE + " pay a fine.", tags=[HOSTILE])
    assert open_page(written("html", hostile)).evaluate("window.ran") is None
    assert "\x1b" not in written("text", hostile) + written("csv", hostile)
    assert "<script" not in hostile._repr_html_()


def test_a_hundred_pages_are_written_quickly():
    long, start = document(500, plain=PLAIN * 18), time.process_time()
    for form in ("text", "csv", "xlsx", "label-studio", "html"):
        written(form, long)
    assert time.process_time() - start < 10
