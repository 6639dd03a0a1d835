"""`python -m benchmarks.screening MODEL`: a model of `contracts/` on whole documents, and beside harmless text."""

import json

import click

import tp_rationale
from benchmarks.measuring import data_folder, grid, one_thread
from tp_rationale.evaluation.audit.edits import PADDING


@click.command()
@click.argument("path", type=click.Path(exists=True))
def main(path: str) -> None:
    """A clause is found if a passage of its kind overlaps it."""
    one_thread()
    model = tp_rationale.load(path)
    lines = (data_folder() / "contracts/documents.jsonl").read_text("utf-8").splitlines()
    singly = in_documents = clauses = clean = 0
    for document in map(json.loads, lines):
        text, own = document["text"], document["clauses"]
        (whole,) = model.explain(text, passages=True)
        alone = model.explain([text[each["start"] : each["end"]] for each in own])
        clauses += len(own)
        singly += sum(answer.label == each["label"] for answer, each in zip(alone, own, strict=True))
        in_documents += sum(
            any(
                found.label == each["label"] and found.start < each["end"] and each["start"] < found.end
                for found in whole.passages or ()
            )
            for each in own
        )
        clean += bool(own and not whole.passages and not whole.needs_review)
    default = model.targets[0].default
    flagged = [
        each.text
        for each in model.explain([row.text for row in model.split("test")])
        if each.label != default
    ]
    cleared = sum(each.label == default for each in model.explain([f"{text} {PADDING}" for text in flagged]))
    counts = {
        "Clauses found when sent singly": (singly, clauses),
        "Clauses found in their documents": (in_documents, clauses),
        "Documents with clauses that come back clean": (clean, len(lines)),
        "Flags cleared by a harmless sentence": (cleared, len(flagged)),
    }
    click.echo(grid([["", "count", "of"], *([name, *map(str, pair)] for name, pair in counts.items())]))


if __name__ == "__main__":
    main()
