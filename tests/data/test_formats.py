"""The same rows, saved in every way that people save them, read the same."""

import csv
import gzip
import io
import json
import re
import zipfile

import openpyxl
import pytest

from tp_rationale.checking import check
from tp_rationale.datasets.sources import read_examples, stream_texts
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.settings.data_settings import DataSettings

TEXTS = [
    "Café, “très” bon; 5€",
    'She said "no" twice',
    "two\nlines, one row",
    '"Quoted" at the start',
    "plain words here",
]
ROWS = [(f"{text} {n}", label) for n, text in enumerate(TEXTS) for label in ("007", "NA", "True")]
OBJECTS = [{"text": text, "label": label} for text, label in ROWS]
LINES = "".join(json.dumps(row) + "\n" for row in OBJECTS)


def delimited(header=("text", "label"), rows=ROWS, **options):
    out = io.StringIO()
    csv.writer(out, **options).writerows([header, *rows] if header else rows)
    return out.getvalue()


def workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def pairs(path, **settings):
    return [(example.text, example.label) for example in read_examples(path, DataSettings(**settings))[0]]


SAVED = {
    "plain.csv": delimited(),
    "mark.csv": delimited().encode("utf-8-sig"),
    "utf16.txt": delimited(delimiter="\t").encode("utf-16"),
    "utf16-no-mark.csv": delimited().encode("utf-16-be"),
    "windows.csv": delimited(delimiter=";").encode("cp1252"),
    "pipes.csv": delimited(delimiter="|"),
    "hint.csv": "sep=:\n" + delimited(delimiter=":"),
    "all-quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "backslashes.csv": delimited(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "padded.csv": delimited(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "no-header.csv": delimited(None),
    "no-header.tsv": delimited(None, [row[::-1] for row in ROWS], delimiter="\t"),
    "own-names.csv": delimited(("What did you think of it all?", "Verdict")),
    "numbered.csv": delimited(("0", "1")),
    "title.csv": "Tickets, May\nExported by,Ann\n\n" + delimited() + ",\n\n",
    "stray.csv": delimited(("", "text", "label", ""), [(n, *row, "") for n, row in enumerate(ROWS)]),
    "row-names.tsv": delimited(rows=[(n, *row) for n, row in enumerate(ROWS, 1)], delimiter="\t"),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "lines.jsonl": LINES,
    "lines.json": LINES.encode("utf-16"),
    "lines": gzip.compress(LINES.encode()),
    "array.json": json.dumps(OBJECTS, indent=2),
    "array.jsonl": json.dumps(OBJECTS),
    "wrapped.json": json.dumps({"count": 15, "data": OBJECTS}),
    "by-column.json": json.dumps({key: {n: row[key] for n, row in enumerate(OBJECTS)} for key in OBJECTS[0]}),
    "arrays.json": json.dumps(ROWS),
    "nested.jsonl": "\n".join(json.dumps({"data": {"text": text}, "label": label}) for text, label in ROWS),
    "book.xlsx": workbook({"About": [["Read me"]], "Rows": [["Tickets"], [], ["Text", "Label"], *ROWS]}),
    "book.xlsx.gz": gzip.compress(workbook({"Rows": ROWS})),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_rows(write, name):
    path = write(name, SAVED[name])
    assert pairs(path) == ROWS
    assert [text for text, _ in stream_texts(path, DataSettings(), print) if text] == [
        text for text, _ in ROWS
    ]


def test_parquet(tmp_path, write):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pyarrow.Table.from_pylist(OBJECTS), path := tmp_path / "rows.parquet")
    assert pairs(path) == ROWS
    with pytest.raises(RationaleError, match="damaged or cut Parquet"):
        pairs(write("cut.parquet", path.read_bytes()[:-20]))


def test_a_folder_for_each_class(write, tmp_path):
    write("mail/ham/1.txt", "Café at two?\n".encode("cp1252"))
    write("mail/spam/old/2.txt", "Win\nnow".encode("utf-16"))
    write("mail/spam/.DS_Store", b"\0\1")
    write("mail/README", "About these")
    examples, notices = read_examples(tmp_path / "mail", DataSettings())
    assert [(e.text, e.label) for e in examples] == [("Café at two?", "ham"), ("Win\nnow", "spam")]
    assert "no label: file README" in notices[-1]


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_bare_quote_does_not_swallow_rows(write, delimiter):
    rows = [('"never closed', "a"), ("fine", "b"), ('"Hi" she said', "a"), ('a 6" nail', "b"), ('"last', "a")]
    assert pairs(write("bare.csv", "\n".join(map(delimiter.join, [("text", "label"), *rows])))) == rows


def test_quotes_on_two_tab_separated_rows_do_not_join_them(write):
    path = write("bare.tsv", 'label\ttext\na\t"opens here\nb\tbetween\na\tcloses there"\n')
    assert [text for text, _ in pairs(path)] == ['"opens here', "between", 'closes there"']


def test_commas_outside_quotes_are_mended_only_where_it_is_clear(write):
    path = write("loose.csv", "text,label\nred, dry, and cold,a\nsweet,b\nup,down,b\nflat,a\n")
    examples, notices = read_examples(path, DataSettings())
    assert [example.text for example in examples] == ["red, dry, and cold", "sweet", "flat"]
    assert "more cells" in notices[-1] and "line 4" in notices[-1]


def test_a_label_that_is_also_a_column_name_makes_no_header(write):
    rows = [("How do I pay it?", "question"), ("Fine work by all.", "comment")] * 3
    assert pairs(write("kinds.csv", delimited(None, rows))) == rows


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Очень хорошее пиво, рекомендую всем друзьям"),
        ("cp932", "とても美味しいビールでした。また買いたいです"),
    ],
)
def test_other_scripts_in_their_windows_encodings(write, encoding, text):
    rows = [(f"{text} {n}", "ab"[n % 2]) for n in range(10)]
    assert pairs(write("old.csv", delimited(rows=rows).encode(encoding))) == rows


def test_a_windows_byte_far_into_a_file_is_read_and_announced(write):
    path = write("late.csv", b"text,label\n" + b"word " * 60_000 + b",a\ncaf\xe9,b\n")
    examples, notices = read_examples(path, DataSettings())
    assert examples[-1].text == "café" and "Windows-1252" in notices[-1]


def test_settings_overrule_what_would_be_found(write):
    path = write("polish.csv", "text#label\nbyło złe#b\n".encode("cp1250"))
    told = {"encoding": "cp1250", "delimiter": "#", "header": False, "text_column": "1", "label_column": "2"}
    assert pairs(path, **told) == [("text", "label"), ("było złe", "b")]
    book = write("two.xlsx", workbook({"One": ROWS, "Two": [("text", "label"), ("other", 1.0)]}))
    assert pairs(book, sheet="two") == pairs(book, sheet="2") == [("other", "1")]
    with pytest.raises(UsageError, match="Its sheets are 'One', 'Two'"):
        pairs(book, sheet="Three")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.csv", "", "has no rows"),
        ("header.csv", "text,label\n", "has no rows"),
        ("image.csv", bytes(range(32)) * 9, "is not text"),
        ("old.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "damaged"),
        ("cut.xlsx", SAVED["book.xlsx"][:900], "damaged"),
        ("cut.csv.gz", SAVED["packed.csv.gz"][:-9], "cut gzip"),
        ("cut.json", SAVED["array.json"][:-2], "was cut"),
        ("wrong.json", '[\n{"text": "a"},\n{text}]', "line 3: this is not valid JSON"),
        ("wrong.jsonl", "text,label\na,b\n", "line 1: this is not JSON"),
        ("texts.csv", "text\none\ntwo\n", "only one column"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_a_bad_file_gets_its_cause(write, name, content, message):
    with pytest.raises(RationaleError, match=message):
        pairs(write(name, content))


def test_formulas_with_no_saved_value_are_named(write):
    path = write("sums.xlsx", workbook({"Rows": [("text", "label"), ("one", "a"), ("two", '=IF(1,"b")')]}))
    assert "1 formula with no saved value, read as blank: B3" in " ".join(
        read_examples(path, DataSettings())[1]
    )


def test_a_strict_workbook(write):
    with (
        zipfile.ZipFile(io.BytesIO(SAVED["book.xlsx"])) as usual,
        zipfile.ZipFile(out := io.BytesIO(), "w") as strict,
    ):
        for name in usual.namelist():
            pattern = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006"
            strict.writestr(name, re.sub(pattern, rb"purl.oclc.org/ooxml/\1", usual.read(name)))
    assert pairs(write("strict.xlsx", out.getvalue())) == ROWS


def test_a_header_far_among_the_rows_is_no_row(write):
    rows = [("a" if n < 40 else "z", f"the text number {n}") for n in range(60)]
    report = check(
        write("sorted.csv", delimited(None, [*rows[:40], ("label", "text"), *rows[40:]])), DataSettings()
    )
    assert (report["labels"], report["skipped"]) == ({"a": 40, "z": 20}, 1)


def test_long_texts_of_many_lines_do_not_hide_the_delimiter(write):
    rows = [(f'well , "{n}" is good ,\nand bad , too .\n' * 9, "ab"[n % 2]) for n in range(9)]
    assert pairs(write("long.csv", delimited(None, rows, delimiter=";"))) == rows


def test_a_code_keeps_the_zeros_that_its_cell_shows(write):
    book = openpyxl.Workbook()
    for row in [("text", "label"), ("my card is late", 7), (), ("my card is lost", 12), ("a fee", 7)]:
        book.active.append(row)
    book.active["B2"].number_format = book.active["B4"].number_format = "000"
    book.save(out := io.BytesIO())
    examples, _ = read_examples(write("codes.xlsx", out.getvalue()), DataSettings())
    assert [example.label for example in examples] == ["007", "012", "7"]
