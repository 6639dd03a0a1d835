import gzip
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tp_rationale import limits
from tp_rationale.checking import check
from tp_rationale.errors import RationaleError
from tp_rationale.settings.data_settings import DataSettings

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
from tp_rationale.checking import check
from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.errors import RationaleError
for path in sys.argv[1:]:
    try:
        check(path, DataSettings())
    except RationaleError as error:
        print(error)
"""


@pytest.mark.parametrize("name", ["long.csv", "long.json", "long.csv.gz"])
def test_a_row_of_100_000_words_is_ordinary(write, name):
    rows = [("word " * 100_000, "a"), ("short one", "b"), ("short two", "a")]
    table = "text,label\n" + "".join(f'"{text}",{label}\n' for text, label in rows)
    content = json.dumps([{"text": t, "label": y} for t, y in rows]) if name.endswith("json") else table
    report = check(write(name, gzip.compress(content.encode()) if "gz" in name else content), DataSettings())
    assert (report["rows"], report["words"]["max"]) == (3, 100_000)


@pytest.mark.parametrize(
    ("limit", "name", "content", "message"),
    [
        (
            "MAX_TEXT_CHARACTERS",
            "a.csv",
            "text,label\nok,a\n" + "x" * 51 + ",b",
            "line 3: a text may have 50",
        ),
        ("MAX_ROW_CHARACTERS", "a.csv", 'text,label\n"' + "open\n" * 20, "line 2: a row may have 50"),
        (
            "MAX_ROW_CHARACTERS",
            "a.json",
            json.dumps([{"text": "x" * 51}]),
            "item 1: a JSON value may have 50",
        ),
        ("MAX_COLUMNS", "a.csv", "text,label\na,b\n" + "," * 60, "line 3: a row may have 50 cells"),
        ("MAX_ROWS", "a.csv", "text,label\n" + "a,b\n" * 51, "may have 50 rows"),
        ("MAX_JSON_DEPTH", "a.jsonl", '{"text": ' + "[" * 50 + "]" * 50 + "}", "nest 50 levels"),
        (
            "MAX_CLASSES",
            "a.csv",
            "text,label\n" + "".join(f"a,{n}\n" for n in range(51)),
            "may be 50 classes",
        ),
        ("MAX_UNPACKED_BYTES", "a.gz", gzip.compress(b"a,b\n" * 20), "unpacks to more than 50 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
def test_each_limit_is_named_when_passed(write, monkeypatch, limit, name, content, message):
    monkeypatch.setattr(limits, limit, 50)
    with pytest.raises(RationaleError, match=message):
        check(write(name, content), DataSettings())


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_huge_files_are_refused_under_a_cap_on_memory(write):
    with zipfile.ZipFile(book := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b"a" * 20_000_000)
    files = {
        write("rows.csv.gz", gzip.compress(b"a,b\n" * 250_000) * 3_000): "unpacks to more than",
        write("book.xlsx", book.getvalue()): "unpacks to more than",
        write("line.csv", b"text,label\n" + b"a" * 17_000_000): "a row may have",
        write("value.json", b'[{"text": "' + b"a" * 17_000_000): "a JSON value may have",
        write("deep.json", b'{"a":' * 1_000_000): "nests deeper",
        write("deep.jsonl", b'{"text": "a"}\n' + b"[" * 1_000_000): "nests deeper",
    }
    root = Path(limits.__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", CAPPED, *files], capture_output=True, text=True, cwd=root)
    assert done.returncode == 0, done.stderr
    for line, message in zip(done.stdout.splitlines(), files.values(), strict=True):
        assert message in line


@pytest.mark.parametrize("header", ["text,label", "a,b"])
def test_one_column_too_many_is_named_as_that(write, header):
    content = f"{header}{',c' * (limits.MAX_COLUMNS - 1)}\nsome words,x{',1' * (limits.MAX_COLUMNS - 1)}\n"
    with pytest.raises(RationaleError, match="line 1: a row may have 16,384 cells"):
        check(write("wide.csv", content), DataSettings())


def test_too_many_rows_are_refused_before_any_is_parsed(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    table = "text,label\n" + '"two\nlines",a\n\n' * 50
    assert check(write("most.csv", table), DataSettings())["rows"] == 50
    assert (
        check(
            write("most.json", json.dumps({"data": [{"text": "a", "label": "b"}] * 50}, indent=1)),
            DataSettings(),
        )["rows"]
        == 50
    )
    monkeypatch.setattr("tp_rationale.data.reader.Decoded", None)
    with pytest.raises(RationaleError, match="may have 50 rows"):
        check(write("more.csv", table + "one,b\n"), DataSettings())
