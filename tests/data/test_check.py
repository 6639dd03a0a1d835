import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import tp_rationale
from tp_rationale.commands.check import check
from tp_rationale.errors import UsageError

TABLE = (
    "body,kind\n"
    + "".join(f"all is well {n},ok\n" for n in range(40))
    + "".join(f"[refund request] money back {n},refund_request\n" for n in range(6))
    + "All is  well 0,ok.\n,ok\n"
)


def run(*arguments):
    return CliRunner().invoke(check, list(map(str, arguments)), catch_exceptions=False)


def test_the_json_report(write):
    test = write("test.csv", "body,kind\nall is well 1,ok\nnew,other\n")
    report = json.loads(run(write("rows.csv", TABLE), "--test", test, "--format", "json").stdout)
    assert (report["rows"], report["skipped"], report["duplicates"], report["conflicts"]) == (47, 1, 1, 1)
    assert (report["text_column"], report["label_column"]) == ("body", "kind")
    assert report["labels"] == {"ok": 40, "refund_request": 6, "ok.": 1}
    warnings = " ".join(report["warnings"])
    for part in (
        "line 49",
        "imbalanced",
        "Judge by macro-F1",
        "Rare",
        "'ok' and 'ok.'",
        "'refund_request' (100%)",
        "Overlap",
        "'other'",
    ):
        assert part in warnings


def test_clean_data_gets_no_warnings(write):
    rows = "".join(f"some words {n},{'ab'[n % 2]}\n" for n in range(200))
    result = run(write("rows.csv", "text,label\n" + rows))
    assert "200 usable, 0 skipped" in result.stdout and result.stdout.endswith("No warnings.\n")


def test_escapes_in_the_data_never_reach_the_terminal(write):
    path = write("rows.csv", "text,label\n\x1b]0;x\x07,\x9b2Ja\n\x1b]0;x\x07,\u202eb\n")
    output = CliRunner().invoke(check, [str(path)], color=True).output
    assert "\\x9b2Ja" in output and output.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("assignment", "message"),
    [("delimeter=;", "delimiter"), ("encoding=rot13", "text encoding"), ("delimiter=ab", "one character")],
)
def test_a_wrong_setting_is_wrong_usage(write, assignment, message):
    with pytest.raises(UsageError, match=message):
        run(write("rows.csv", TABLE), "--set", assignment)


def test_checking_a_csv_file_imports_nothing_heavy(write):
    script = (
        "import sys; from tp_rationale.commands.check import check; import tp_rationale.datasets.sources;"
        "check.main(sys.argv[1:], standalone_mode=False);"
        "print({'tensorflow', 'numpy', 'sklearn', 'pyarrow', 'openpyxl', 'pooch'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, write("rows.csv", TABLE)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(tp_rationale.__file__).parents[1])
    assert done.stdout.endswith("set()\n"), done.stderr


def test_two_stray_quotes_that_pair_up_are_pointed_out(write):
    path = write("rows.csv", 'label,text\na,"opens\nb,between\na,a nail of 6"\nb,"two\nreal lines"\n')
    assert "run together in 1 text, such as 'opens" in run(path).stdout


def test_every_conflict_is_listed_whole_with_its_lines(write):
    texts = [f"{n} {'word ' * 30}end" for n in range(5)]
    path = write(
        "rows.csv", "text,label\n" + "".join(f"{text},{label}\n" for label in "ab" for text in texts)
    )
    assert json.loads(run(path, "--format", "json").stdout)["conflicting_rows"] == [
        {"text": text, "rows": [{"line": n + 2, "label": "a"}, {"line": n + 7, "label": "b"}]}
        for n, text in enumerate(texts)
    ]


def test_label_columns_may_be_repeated(write):
    path = write(
        "rows.csv", "text,food,stars\n" + "".join(f"meal {n},{'ab'[n % 2]},{n % 5 + 1}\n" for n in range(20))
    )
    shown = run(path, "--label-column", "food", "--label-column", "stars").stdout
    assert "Target     'food', missing in 0 rows\nClasses    2" in shown and "Values     1 to 5" in shown
