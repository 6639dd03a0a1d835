import json
import random
import re
import shlex

import pytest
import tensorflow as tf
from click.testing import CliRunner

from tp_rationale.commands.check import check
from tp_rationale.errors import UsageError
from tp_rationale.examples import Example
from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.text.ignoring.ignored import Ignored
from tp_rationale.text.ignoring.remains import ignoring_notices, remains
from tp_rationale.text.reading import Reading
from tp_rationale.text.tokenizer import tokenize


@pytest.fixture(autouse=True)
def untraced():
    """Each case has a tokenizer of its own, and tracing one takes fifteen times as long as running it."""
    tf.config.run_functions_eagerly(True)
    yield
    tf.config.run_functions_eagerly(False)


def read(texts, phrases=(), patterns=(), **how):
    return Reading(**{"max_length": 50} | how, ignored=Ignored(tuple(phrases), tuple(patterns)))(texts)


def left(text, **ignored):
    tokens, _ = read([text], **ignored)
    return " ".join(text[start:end] for start, end in tokens.offsets.numpy())


@pytest.mark.parametrize(
    ("phrase", "text", "expected"),
    [
        ("united", "@United #united UNITED's reunited @united_fc", "reunited @ united _ fc"),
        ("@united", "😀 @UNITED united @unitedair", "😀 united @ unitedair"),
        ("united", "me@united.com", "me @ . com"),
        ("Don’t  reply", "DON'T\r\nreply or do n't reply, do reply", "or , do reply"),
        ("do", "do don't", "do n't"),
        ("José", "JOSE\u0301 Jose", "Jose"),
        ("İstanbul", "İSTANBUL istanbul Istanbul ıstanbul İstanbullu", "İstanbullu"),
        ("saygılarımla", "SAYGILARIMLA Saygılarımla saygilarimla Işık", "Işık"),
        ("发自我的iPhone", "很好发自我的 IPHONE。发自", "很 好 。 发 自"),
        ("a a", "a a a b a", "b a"),
        (" ", "a b", "a b"),
    ],
)
def test_a_phrase_matches_whole_words(phrase, text, expected):
    assert left(text, phrases=[phrase]) == expected


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"@\w+\b", "😀 @José @Ünï_9, hi", "😀 , hi"),
        (r"[^\W\d]+-\d+", "é-٣ é-", "é -"),
        (r"http\S+", "http://a.b\u00a0next", "next"),
        (r"(?s)--\s.*", "a--b\n--\u00a0Ann\nBob", "a -- b"),
        (r"^a|b$", "a a b b\n", "a b"),
        (r"(?m)^x\ny$", "a\r\nx\r\ny\r\nb", "a b"),
        (r"\bÉmile\b|\bé\b", "Émile é xÉmile", "xÉmile"),
        (r"\d*", "né1e 22 b", "né e b"),
        (r"\u00e9|[$\]]|\Q\w$\E", r"é $ ] \w$ w", "w"),
        (r"zzz|", "a é", "a é"),
    ],
)
def test_a_pattern_matches_as_people_mean_it(pattern, text, expected):
    assert left(text, patterns=[pattern]) == expected


def test_each_entry_sees_the_whole_text():
    assert left("call 555 now a b c d", phrases=["call 555 now", "a b", "b c"], patterns=[r"\d+"]) == "d"


def test_no_phrase_runs_from_one_text_into_the_next():
    assert read(["a", "b", "", "a b"], phrases=["a b"])[0].lengths.numpy().tolist() == [1, 1, 0, 0]


def test_offsets_count_invalid_bytes_as_without_ignoring():
    tokens, _ = read([b"\xff\xfe @a\xc3\xa9 b\xe2\x82", b"@x c"], patterns=[r"@\w+"])
    assert tokens.offsets.numpy().tolist() == [[0, 1], [1, 2], [7, 8], [8, 9], [3, 4]]


@pytest.mark.parametrize("how", [{"unit": "word"}, {"unit": "sentence", "max_length": 6}, {"entities": True}])
def test_a_text_reads_as_the_text_without_the_ignored_part(how):
    generator = random.Random(0)
    words = ["not", "Good", "didn't", "Smell:", "well-known", ".", ",", "(", '"', ":)", "😀", "很好", "3.5"]
    parts = ["Sent from\nmy PHONE", "«Ref. 1!\n\n»", "«»"]
    whole, without = [], []
    for _ in range(400):
        items = generator.choices(words + parts * 2, k=generator.randrange(12))
        for tagged in ("<e1>a «b»</e1>", "<e2>c</e2>") if "entities" in how else ():
            items.insert(generator.randint(0, len(items)), tagged)
        whole.append(
            "".join(item + generator.choice([" ", " ", "\n", "\r\n", "! ", ") ("]) for item in items)
        )
        without.append(re.sub(r"(?s)«.*?»|Sent from\nmy PHONE", "", whole[-1]))
    tokens, roles = read(whole, ["sent from my phone"], ["(?s)«.*?»"], language="en", **how)
    expected, expected_roles = read(without, language="en", **how)
    assert roles.numpy().tolist() == expected_roles.numpy().tolist()
    for name in {"words", "forms", *tokens._fields} - {"spelling", "offsets", "follows_tag"}:
        assert getattr(tokens, name).numpy().tolist() == getattr(expected, name).numpy().tolist(), name
    typed = [
        whole[row][start:end] for row, (start, end) in zip(tokens.rows, tokens.offsets.numpy(), strict=True)
    ]
    assert typed == [form.decode().strip() for form in expected.forms.numpy()]


def test_two_words_do_not_grow_together():
    tokens, _ = read(["good [1] food[2]."], patterns=[r"\s*\[\d\]\s*"])
    assert tokens.forms.numpy().tolist() == [b" good", b" food", b"."]
    assert tokens.follows_tag.numpy().tolist() == [False, True, True]


def test_a_pattern_leaves_the_entities_marked():
    tokens, _ = read(["<e1>a</e1> <b>b</b> <e2>c</e2>"], patterns=["<[^>]+>"], entities=True)
    assert tokens.distances.numpy().tolist() == [[0, -2], [1, -1], [2, 0]]


def test_many_phrases_take_no_more_ops_than_one():
    def ops(phrases):
        hide = Ignored(tuple(phrases)).hide if phrases else None
        graph = tf.function(lambda texts: tokenize(texts, 50, hide=hide), autograph=False)
        return len(graph.get_concrete_function(tf.TensorSpec([None], tf.string)).graph.get_operations())

    assert ops([" ".join([f"w{n}"] * (n % 9 + 1)) for n in range(300)]) == ops(["w"]) > ops([])


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (r"(?<=@)\w+", "cannot look"),
        (r"(\w)\1", "backreferences"),
        ("(a", r"missing \)"),
        ("[a", "backslash"),
    ],
)
def test_a_pattern_that_cannot_run_is_refused(pattern, message, capfd):
    with pytest.raises(UsageError, match=message) as refusal:
        Ignored.of(DataSettings(ignore_pattern=pattern))
    assert pattern in str(refusal.value) and not capfd.readouterr().err


def test_texts_are_counted_for_each_entry():
    ignored = Ignored(("Ann", "ann", "bob"), (r"#\d+", "x*"))
    found = remains(["😀 Ann, ann #1", "", "#2"], ignored)
    assert found.texts == ["😀    ,       ", "", "  "]
    assert found.touched == [("Ann", 1), ("ann", 1), ("bob", 0), (r"#\d+", 2), ("x*", 0)]


def test_training_is_told_what_is_ignored_and_what_still_leaks():
    rows = [Example(f"[{label}] text {n}", label) for n in range(6) for label in ("billing", "bug")]
    counts, idle, leak = ignoring_notices(rows, Ignored(("billing", "biling")))
    assert "'billing' in 6" in counts and "No text has 'biling'" in idle
    assert "'bug' (100%)" in leak and "billing" not in leak


def test_the_flags_that_check_suggests_take_out_what_it_found(tmp_path):
    additions = [
        "@José_{n}",
        "HTTP://a.example/{n}?x=1",
        "é.{n}@mail.example",
        "AB-{n}000 ref{n}0000",
        "\r\n-- \r\nName{n}\r\nDesk",
        "\r\nBest regards,\r\nName{n}",
        '\r\nIt\'s a "bug" report for $USER!',
    ]
    rows = [
        {"text": f"word{n // 2} " + additions[n % 7].format(n=n), "label": "bug" if n % 7 == 6 else "other"}
        for n in range(210)
    ]
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))

    def report(*flags):
        return json.loads(CliRunner().invoke(check, [str(path), "--format", "json", *flags]).stdout)

    before = report()
    after = report(*shlex.split(" ".join(each["flag"] for each in before["ignore_suggestions"])))
    assert [each["texts"] for each in before["ignore_suggestions"]] == [30] * 7
    assert [each["texts"] for each in after["ignored"]] == [30] * 7
    assert (after["words"]["max"], after["ignore_suggestions"]) == (1, [])
    assert "Label names" in str(before["warnings"]) and "Label names" not in str(after["warnings"])
    assert (before["duplicates"], after["duplicates"]) == (0, 105)
