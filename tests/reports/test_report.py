import io
import re

import numpy as np
import pytest
from evaluation.synthetic import first_cue, observed, score
from reports.samples import HOSTILE, explained

from tp_rationale.messages import printable
from tp_rationale.reports.report import charts
from tp_rationale.reports.report.report_page import render_report
from tp_rationale.reports.writers import write_explanations

HISTORY = [
    {"phase": "classifier", "step": 10, "loss": 0.6, "full_text_accuracy": 0.8},
    {"phase": "game", "step": 10, "loss": float("nan"), "accuracy": 0.7, "mean_words": 8.0, "other": "x"},
    {"phase": "game", "step": 20, "loss": -0.1, "accuracy": 0.9, "mean_words": 8.0},
]
EXPLANATIONS = [
    *(explained(f"fine foam number {index}", "fine foam") for index in range(120)),
    explained("unsure flat mistake", "flat", confidence=0.55, needs_review=True),
    explained("certain flat mistake", "certain", confidence=0.99),
    explained(HOSTILE, "hidden", confidence=0.9),
]
TRUTHS = ["positive"] * 120 + ["negative", "negative", "positive"]


@pytest.fixture(scope="module")
def scores():
    return score(observed(labels=["negative", "positive"])) | {"model": "beer/3@9f2c41d0", "data": "some.csv"}


@pytest.fixture(scope="module")
def report(scores):
    return render_report(scores, EXPLANATIONS, TRUTHS, HISTORY)


def test_a_report_without_examples_holds_nothing_of_the_texts(scores, report):
    private = render_report(scores, EXPLANATIONS, TRUTHS, HISTORY, examples=False)
    for word in ("foam", "unsure", "desrever"):
        assert word in report
        assert word not in private
    assert "Verdict: sound" in private


def test_a_report_without_examples_does_not_name_a_code_word():
    coded = score(
        observed(lambda words, truth: first_cue(words, truth) | (np.array(words) == "start") & bool(truth))
    )
    assert render_report(coded, [], [], []).count("start&#39;") == 1
    private = render_report(coded, [], [], [], examples=False)
    assert "A word that most texts have" in private and not re.search(r"start(&#39;|</)", private)


def test_only_a_report_on_the_sample_says_so(scores, report):
    assert "synthetic" not in report
    assert "from the synthetic sample" in render_report(scores | {"synthetic": True}, [], [], [])


def test_ratings_put_the_largest_error_first():
    explanations = [explained(label=None, regression=True, value=value) for value in (0.5, 0.9)]
    explanations.append(explained("", label=None, regression=True, status="empty"))
    html = render_report(score(observed(classes=0)), explanations, [0.4] * 3, [{"phase": "game", "mse": 0.0}])
    assert "Squared error on dev" in html
    assert html.index('Answer: <b dir="auto">0.900') < html.index('Answer: <b dir="auto">0.500')


def test_a_chart_leaves_out_the_phases_that_lack_its_numbers():
    history = [{"phase": "classifier", "loss": 0.5}, {"phase": "game", "loss": 0.4, "mean_words": 8.0}]
    size, loss = ([name for _, name in chart.x_ticks] for chart in charts.training_charts(history))
    assert (size, loss) == (["game"], ["classifier", "game"])


def test_curves_span_their_axes_and_leave_out_what_is_not_a_number(report):
    accuracy = charts.training_charts(HISTORY)[0]
    assert [y for _, y in accuracy.lines["rationale"][0]] == [charts.BOTTOM, charts.TOP]
    assert [name for _, name in accuracy.y_ticks] == ["70%", "75%", "80%", "85%", "90%"]
    assert not re.search(r"\bnan\b", report)


def test_markup_in_texts_and_labels_is_shown_and_not_run(open_page):
    explanation = explained(HOSTILE, "hidden", label=HOSTILE)
    scores = score(observed(labels=[HOSTILE, '" onfocus="x'])) | {"model": HOSTILE, "notices": [HOSTILE]}
    write_explanations([(explanation, {HOSTILE: HOSTILE})], "html", listing := io.StringIO())
    for html in (render_report(scores, [explanation], [HOSTILE], []), listing.getvalue()):
        page = open_page(html)
        assert page.inner_text(".text") == printable(HOSTILE)
        assert page.evaluate("window.ran") is None
        assert page.locator("img, [onfocus]").count() == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_marks_are_legible_in_both_schemes(open_page, report, scheme):
    page = open_page(report, color_scheme=scheme)

    def style(selector, name):
        return page.eval_on_selector(selector, f"element => getComputedStyle(element).{name}")

    def luminance(colour):
        channels = [(int(value) / 255) ** 2.2 for value in re.findall(r"\d+", colour)]
        return 0.05 + 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2]

    darker, lighter = sorted(luminance(style("mark", name)) for name in ("color", "backgroundColor"))
    assert lighter / darker > 4.5
    assert (luminance(style("body", "backgroundColor")) < 0.5) == (scheme == "dark")
    assert style("mark", "borderBottomWidth") == "2px"
