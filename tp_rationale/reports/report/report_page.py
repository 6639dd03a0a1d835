"""The report of `evaluate`: one HTML file that needs no network. Its wording is in `templates/report*.html`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tp_rationale.evaluation.audit.quoting import without_quotes
from tp_rationale.evaluation.audit.readers import Grounds
from tp_rationale.examples import ONLY, Truth
from tp_rationale.inference.highlighting import SYNTHETIC_SCORES
from tp_rationale.inference.results import Explanation
from tp_rationale.reports import tables
from tp_rationale.reports.facets import SHOWN
from tp_rationale.reports.pages import template
from tp_rationale.reports.report import auditing, automation, charts, mistakes, rare_findings
from tp_rationale.reports.report.links import Lists
from tp_rationale.reports.report.listed_texts import cases_of, chosen_rows
from tp_rationale.reports.report.mistakes import against_baseline, right_alone, target_table
from tp_rationale.reports.report.tallies import SURE, ClassTally, RatingTally, Tally, tallies_of
from tp_rationale.reports.report.typical_phrases import phrase_counts


def render_report(
    scores: tables.Scores,
    explanations: Sequence[Explanation],
    truths: Sequence[Truth],
    history: list[dict[str, Any]],
    examples: bool = True,
    *,
    grounds: Mapping[str, Grounds] | None = None,
    thresholds: automation.Thresholds | None = None,
    weigh: Callable[[list[Explanation]], Sequence[Explanation]] | None = None,
) -> str:
    """Return the page. With `examples=False` it holds class names and figures, and no text or phrase.

    `weigh` gets the explanations that the page lists, and returns the first of them with weights.
    """
    scores, grounds = scores if examples else without_quotes(scores), grounds or {}
    tallies = tallies_of(scores, grounds, explanations, truths)
    cases, held = cases_of(tallies, explanations), chosen_rows(tallies, explanations) if examples else []
    lists = Lists([case.facets for case in cases], held)
    weighed = weigh([explanations[row] for row in held]) if weigh and held else []
    for row, each in zip(held, weighed, strict=False):
        cases[row] = cases[row]._replace(explanation=each)
    labelled = [each for each in tallies if isinstance(each, ClassTally)]
    tags = all(each.target.kind == "tag" for each in tallies)
    rare = rare_findings.rare_classes(labelled)
    levels = (
        automation.levels(thresholds, explanations, tallies, rare, lists) if thresholds and labelled else []
    )
    parts = [_details(each, lists.about(each.name)) for each in tallies]
    faults = {each["name"]: each["faults"] for each in parts}
    return template("report.html").render(
        scores=scores,
        synthetic=SYNTHETIC_SCORES if scores.get("synthetic") else "",
        several="targets" in scores,
        tags=tags,
        tallies=tallies,
        everything=lists.count("All test texts", range(len(cases))),
        shown={value: lists.shown(title, value) for value, title in SHOWN.items()},
        rare=rare,
        rare_table=rare_findings.rare_table(rare, "Tag" if tags else "Class", lists),
        curves=rare_findings.curves(rare),
        against_baseline=against_baseline(scores),
        rival_counts=right_alone(tallies[0], lists),
        targets=target_table(tallies, "Tag" if tags else "Target", lists) if "targets" in scores else None,
        doubts=auditing.doubts(tallies, scores, grounds.get(ONLY), lists),
        suggestions=[
            (each, lists.count(f"Marked: {each['name'].lower()}", each["rows"]))
            for each in scores["audit"].get("ignore_suggestions", ())
        ],
        thresholds=thresholds,
        levels=levels,
        level=automation.headline(levels),
        confusions=mistakes.confusion_table(labelled, lists),
        classes=mistakes.class_table(labelled, "Tag" if tags else "Class", lists),
        ratings=[
            (each, mistakes.rating_table(each, lists.about(each.name)))
            for each in tallies
            if isinstance(each, RatingTally)
        ],
        phrases=phrase_counts(tallies, lists) if examples else {},
        cases=[cases[row] for row in held],
        weighed=len(weighed),
        parts=parts,
        pooled_faults=auditing.pooled_fault_table(scores, faults) if "targets" in scores else None,
        training_charts=charts.training_charts(history),
        listed=lists.listed,
        examples=examples,
        sure=SURE,
        tables=tables,
    )


def _details(tally: Tally, lists: Lists) -> dict[str, Any]:
    """Return what the page shows of one target."""
    curve = tally.scores.get("coverage", {}).get("curve")
    return {
        "name": tally.name,
        "scores": tally.scores,
        "against_baseline": against_baseline(tally.scores),
        "readers": auditing.reader_table(tally, lists),
        "faults": auditing.fault_table(tally, lists),
        "classes": mistakes.class_scores(tally, lists) if isinstance(tally, ClassTally) else None,
        "matrix": mistakes.matrix(tally, lists) if isinstance(tally, ClassTally) else None,
        "coverage_chart": charts.coverage_chart(curve) if curve and tally.target.kind != "tag" else None,
    }
