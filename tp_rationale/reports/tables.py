"""The scores as tables of strings, so that the terminal and the HTML report show the same figures."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from tp_rationale.examples import ONLY
from tp_rationale.messages import counted, significant
from tp_rationale.reports.facets import class_name

Scores = dict[str, Any]
MISSING = "–"
_EXCERPT = 200

_SCORES = {
    "micro_f1": "Micro-F1 from the rationales",
    "full_text_micro_f1": "Micro-F1 from the full text",
    "complement_micro_f1": "Micro-F1 from the complement, third player",
    "f1": "F1 of the tag",
    "exact_match": "Texts in which every label is right",
    "rare_recall": "Recall of the rare classes together",
    "accuracy": "Accuracy from the rationale",
    "full_text_accuracy": "Accuracy from the full text",
    "majority_accuracy": "Accuracy of always the commonest class",
    "complement_accuracy": "Accuracy from the complement, third player",
    "fresh_complement_accuracy": "Accuracy from the complement, fresh reader",
    "macro_f1": "Macro-F1",
    "semeval_macro_f1": "Official SemEval macro-F1",
    "mse": "Squared error from the rationale",
    "full_text_mse": "Squared error from the full text",
    "constant_mse": "Squared error of always the mean",
    "complement_mse": "Squared error from the complement, third player",
    "fresh_complement_mse": "Squared error from the complement, fresh reader",
    "correlation": "Correlation with the rating",
    "mean_words": "Words in a rationale",
    "mean_pieces": "Pieces in a rationale",
    "selected_fraction": "Share of words selected",
    "whole_text_fraction": "Answered from absence",
    "selected_fraction_with_whole_texts": "Share of words selected, counting those texts whole",
    "token_precision": "Token precision against human rationales",
    "token_recall": "Token recall",
    "token_f1": "Token F1",
    "annotated_fraction": "Share selected in those texts",
    "human_fraction": "Share that people selected",
    "sufficiency": "Sufficiency (lower is better)",
    "comprehensiveness": "Comprehensiveness (higher is better)",
    "calibration_error": "Calibration error",
}
_OF_ABSENCE = ("whole_text_fraction", "selected_fraction_with_whole_texts")
FAULTS = {
    "cut_words": "Cut word",
    "dropped_negations": "Negation left out",
    "filler_pieces": "Filler piece",
    "code_gap": "Code gap",
    "code_word": "For the word",
    "unfamiliar": "Unfamiliar",
}
_MAIN = ("micro_f1", "f1", "accuracy", "mse")
_TOKENS = ("token_precision", "token_recall", "token_f1")
READERS = {
    "reader_on_full_text": "The full text",
    "reader_on_rationale": "The rationale",
    "reader_on_random": "As many random words",
    "reader_on_complement": "The complement",
    "fresh_complement_{}": "The complement, trained anew on it",
    "mask_shape_{}": "Only the mask's shape",
    "text_length_{}": "Only the text's length",
    "position_{}": "Only the selected words' distances to the entities",
    "unmasked_position_{}": "Only all words' distances to the entities",
}
_BASELINES = {
    "all": "Full text",
    "random": "Random words",
    "pretraining_only": "Pre-training only",
    "linear": "Keyword model, top words",
}
_HEADINGS = {
    "accuracy": "Accuracy",
    "mse": "Squared error",
    "complement_accuracy": "Complement",
    "complement_mse": "Complement error",
    "mean_words": "Words",
    "mean_pieces": "Pieces",
    "examples": "Texts",
    "precision": "Precision",
    "recall": "Recall",
    "rare_recall": "Rare recall",
    "average_precision": "Average precision",
    "f1": "F1",
    "token_precision": "Token P",
    "token_recall": "Token R",
    "token_f1": "Token F1",
    "micro_f1": "Micro-F1",
    "macro_f1": "Macro-F1",
    "linear": "Keyword model",
    "whole_text_fraction": "From absence",
    "verdict": "Verdict",
    **FAULTS,
}


@dataclass(frozen=True)
class ScoreTable:
    """A titled table whose first column names the rows."""

    title: str
    headings: list[str]
    rows: list[list[str]]


def figure(key: str, value: float | str | None) -> str:
    """Write a score in the form that suits its key."""
    if value is None:
        return MISSING
    if isinstance(value, str):
        return value
    if key == "examples":
        return f"{value:,}"
    if key.endswith("mse"):
        return significant(value)
    if key in ("correlation", "sufficiency", "comprehensiveness"):
        return f"{value:.3f}"
    return f"{value:.1f}" if key.startswith("mean_") else f"{value:.1%}"


def main_key(scores: Scores) -> str:
    """Return which of a target's scores says the most."""
    return next(key for key in _MAIN if key in scores)


def subject(scores: Scores) -> list[tuple[str, str]]:
    """Return which model and data the scores are about."""
    facts = {name.capitalize(): scores.get(name) for name in ("model", "variant", "budget", "data")}
    facts["Test texts"] = figure("examples", scores.get("examples"))
    if scores.get("method", "model") != "model":
        facts["Spans from"] = scores["method"]
    return [(name, str(value)) for name, value in facts.items() if value]


def of_tags(scores: Scores) -> bool:
    """Tell whether these are the pooled scores of tags, whose accuracy would count every right `no`."""
    return "full_text_micro_f1" in scores


def rare_classes(scores: Scores) -> dict[str, Scores]:
    """Return the scores of each rare class and each tag by its name, the least often found first."""
    found = [
        (class_name(name, label), own)
        for name, each in by_target(scores).items()
        for label, own in each.get("per_class", {}).items()
        if own["rare"]
    ]
    return dict(sorted(found, key=lambda each: each[1]["recall"]))


def rare_table(scores: Scores, most: int) -> ScoreTable:
    """Return what accuracy would hide: how the rare classes or the tags are found, or the `most` weakest."""
    rows, title = rare_classes(scores), "Tags" if of_tags(scores) else "Rare classes"
    if len(rows) > most:
        title = f"The {most} least often found of {len(rows)} {title.lower()}"
    keys = ["examples", "recall", "precision", "f1", "average_precision"]
    return _table(title, "Tag" if of_tags(scores) else "Class", dict(list(rows.items())[:most]), keys)


def main_table(scores: Scores, short: bool = False) -> ScoreTable:
    """Return the method's own scores, with their intervals. If `short`, the main ones go by their bare names."""
    names = _SCORES | {key: _HEADINGS[key] for key in _MAIN if short}
    if of_tags(scores):
        names = {key: name for key, name in names.items() if not key.endswith("accuracy")}
        names |= {
            "exact_match": "Texts in which every tag is right",
            "rare_recall": "Recall of the tags together",
        }
    intervals = scores.get("intervals", {})
    rows = [
        [
            name + _pooling(key) if "targets" in scores else name,
            figure(key, scores[key]),
            " to ".join(figure(key, end) for end in intervals.get(key, ())),
        ]
        for key, name in names.items()
        if scores.get(key) is not None and (key not in _OF_ABSENCE or scores["whole_text_fraction"])
    ]
    width = 3 if intervals else 2
    return ScoreTable("Scores", ["Score", "Value", "95% interval"][:width], [row[:width] for row in rows])


def baseline_table(scores: Scores) -> ScoreTable:
    """Return the method beside the other ways of choosing words."""
    baselines = scores.get("baselines", {})
    rows = {"This model" if scores.get("method", "model") == "model" else "The given spans": scores}
    rows |= {_BASELINES.get(name, name): each for name, each in baselines.items()}
    if "linear" in baselines:
        rows["Keyword model, full text"] = {
            key: baselines["linear"].get(f"full_text_{key}") for key in _HEADINGS
        }
    keys = ["rare_recall", *_MAIN[1:], "complement_accuracy", "complement_mse"]
    if of_tags(scores):
        keys = ["micro_f1", "macro_f1", "rare_recall", "mse"]
    elif "targets" in scores or "rare_recall" in scores:
        keys.insert(0, "macro_f1")
    return _table("Beside the baselines", "Method", rows, [*keys, "mean_words", "mean_pieces", *_TOKENS])


def linear_sentence(scores: Scores) -> str:
    """Say what the linear baseline is and what it learnt from, if there is one."""
    if not (linear := scores.get("baselines", {}).get("linear")):
        return ""
    return (
        f"The keyword model is a tuned linear TF-IDF model of words and characters. It learnt from "
        f"{'a sample of' if linear['sampled'] else 'the'} {linear['training_examples']:,} training and dev rows, "
        "and its top words are as many as the rationale's."
    )


def target_table(scores: Scores, most: int | None = None) -> ScoreTable:
    """Return each target's main score beside the linear baseline's, or the `most` with the most rationales."""
    rows = {}
    for name, each in scored_targets(scores, most).items():
        main = main_key(each)
        linear = each["baselines"].get("linear", {}).get(f"full_text_{main}")
        rows[name] = {key: value for key, value in each.items() if key not in _MAIN or key == main}
        rows[name] |= {
            "linear": None if linear is None else figure(main, linear),
            "verdict": each["audit"]["verdict"],
        }
    total = len(scores.get("targets", ()))
    title = "Targets" if len(rows) == total else f"The {len(rows)} commonest of {total} targets"
    keys = [
        "examples",
        *_MAIN,
        "linear",
        "rare_recall",
        "mean_words",
        "token_f1",
        "whole_text_fraction",
        "verdict",
    ]
    return _table(title, "Target", rows, keys)


def scored_targets(scores: Scores, most: int | None = None) -> dict[str, Scores]:
    """Return the scores of each target that some test text has an answer to, or the `most` with the most rationales."""
    targets = {name: each for name, each in scores.get("targets", {}).items() if each["examples"]}
    kept = sorted(targets, key=lambda name: -targets[name]["audit"]["examples"])[:most]
    return {name: each for name, each in targets.items() if name in kept}


def by_target(scores: Scores) -> dict[str, Scores]:
    """Return the scores of each target that has any, by the names of `Explanation.parts`."""
    return scored_targets(scores) or {ONLY: scores}


def fault_table(scores: Scores, most: int | None = None) -> ScoreTable:
    """Return the share of rationales with each fault: in all, and for the `most` commonest answers or targets."""
    audit = scores.get("audit", {})
    if not audit.get("examples"):
        return ScoreTable("", [], [])
    parts = audit.get("per_class") or {name: each["audit"] for name, each in scored_targets(scores).items()}
    kept = sorted(
        (name for name in parts if parts[name]["examples"]), key=lambda name: -parts[name]["examples"]
    )
    rows = {"All rationales": audit} | {name: parts[name] for name in kept[:most] if len(kept) > 1}
    return _table(
        "Faults of the rationales",
        "Target" if "targets" in scores else "Answer",
        rows,
        ["examples", *FAULTS],
    )


def audit_table(scores: Scores) -> ScoreTable:
    """Return what each of the audit's readers scored."""
    audit = scores.get("audit", {})
    measure = audit.get("measure", "accuracy")
    rows = {
        name: {measure: audit[key.format(measure)]}
        for key, name in READERS.items()
        if audit.get(key.format(measure)) is not None
    }
    return _table("Audit", "An independent reader sees", rows, [measure])


def deciding_table(scores: Scores) -> ScoreTable:
    """Return the words whose swap or removal changes the most answers."""
    rows = [
        [
            each.get("word", "(not shown)"),
            "removed" if each["edit"] == "removal" else f"{each['edit']} swapped",
            *(f"{each[key]:,}" for key in ("texts", "tried")),
            figure("share", each["share"]),
        ]
        for each in scores.get("audit", {}).get("deciding_words", ())
    ]
    return ScoreTable("Words that decide", ["Word", "Edit", "Texts", "Tried", "Answer changes"], rows)


def padding_sentence(scores: Scores) -> str:
    """Say what a harmless added sentence does, if that was tried."""
    audit = scores.get("audit", {})
    if audit.get("padding_flips") is None:
        return ""
    others = ", those of a default class aside" if scores.get("whole_text_fraction") else ""
    return (
        f"A harmless added sentence changes {audit['padding_flips']:.1%} of the "
        f"{counted(audit['padding_tried'], 'answer')} tried{others}."
    )


def edit_examples(scores: Scores, most: int) -> list[tuple[str, list[tuple[str, str]]]]:
    """Return examples of the first edits and of padding: a title, and both answers with the texts' changed part."""
    audit, found = scores.get("audit", {}), []
    examples = [
        (
            f"Without “{each['word']}”" if each["edit"] == "removal" else f"With {each['edit']} swapped",
            each["example"],
        )
        for each in audit.get("deciding_words", [])[:most]
        if "example" in each
    ]
    for title, example in [*examples, ("With a sentence added", audit.get("padding_example"))]:
        if example:
            texts = example["text"], example["edited"]
            same = sum(takewhile(bool, map(str.__eq__, *texts)))
            start = max(same - _EXCERPT // 2, 0) if len(texts[1]) > _EXCERPT else 0
            whose = f"{example['target']} = " if "target" in example else ""
            answers = (whose + figure("mse", example[key]) for key in ("before", "after"))
            found.append(
                (
                    title,
                    [(answer, _excerpt(text, start)) for answer, text in zip(answers, texts, strict=True)],
                )
            )
    return found


def _excerpt(text: str, start: int) -> str:
    end = start + _EXCERPT
    return ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if text[end:] else "")


def class_table(scores: Scores, most: int | None = None) -> ScoreTable:
    """Return the scores of each class, or of the `most` weakest among the test texts when there are more."""
    rows, title = scores.get("per_class", {}), "Classes"
    if most is not None and len(rows) > most:
        weakest = sorted((name for name in rows if rows[name]["examples"]), key=lambda name: rows[name]["f1"])
        title = f"The {len(weakest[:most])} weakest of {len(rows)} classes"
        rows = {name: rows[name] for name in weakest[:most]}
    keys = ["examples", "precision", "recall", "f1", *_TOKENS, "whole_text_fraction"]
    return _table(title, "Class", rows, keys)


def coverage_table(scores: Scores) -> ScoreTable:
    """Return the accuracy when only the most confident texts are answered, at about five shares."""
    curve = scores.get("coverage", {}).get("curve", [])
    points = curve[::-1][:: max(1, len(curve) // 5)]
    recall = {"recall_with_review": "Rare texts found or reviewed"} if "rare_recall" in scores else {}
    columns = {
        "coverage": "Texts answered",
        "accuracy": "Accuracy",
        **recall,
        "threshold": "Lowest confidence",
    }
    rows = [[figure(key, point[key]) for key in columns] for point in points]
    return ScoreTable("Accuracy against coverage", list(columns.values()), rows)


def review_sentence(scores: Scores) -> str:
    """Say what the model's review threshold does to the test texts, if it has one."""
    point = scores.get("coverage")
    if not point or not point["threshold"]:
        return ""
    if point["accuracy"] is None:
        return "Every text needs review: none is confident enough for the accuracy asked for."
    needed = (
        "the threshold of its class"
        if "class_thresholds" in point
        else f"a confidence of {point['threshold']:.1%}"
    )
    recall = point.get("recall_with_review")
    found = "" if recall is None else f" Of the rare classes' texts, {recall:.1%} are found or reviewed."
    return (
        f"Below {needed}, or if unfamiliar, a text needs review. The other "
        f"{point['coverage']:.1%} of the texts are answered with an accuracy of {point['accuracy']:.1%}.{found}"
    )


def _pooling(key: str) -> str:
    if key == "whole_text_fraction":
        return ", of all targets' answers"
    return ", mean over targets" if key.endswith(("accuracy", "mse")) else ""


def _table(title: str, first: str, rows: dict[str, Scores], keys: list[str]) -> ScoreTable:
    blank = {key: (None, 0) if key in _OF_ABSENCE else (None,) for key in keys}
    keys = [key for key in keys if any(row.get(key) not in blank[key] for row in rows.values())]
    cells = [[name, *(figure(key, row.get(key)) for key in keys)] for name, row in rows.items()]
    return ScoreTable(title, [first, *(_HEADINGS[key] for key in keys)], cells)
