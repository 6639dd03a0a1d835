"""Synthetic queues, which need no model."""

from reports.samples import explained

from tp_rationale.examples import NO, YES
from tp_rationale.inference.unpacking import together
from tp_rationale.review.items import Item
from tp_rationale.review.queue import Queue
from tp_rationale.targets import Classes, Rating, Tag, Targets

TEXT = "🍺👩‍🍳 The soup was cold. Ask @ann_b about the waiter!"
TEXTS = [TEXT, "The soup was cold, says @ann_b.", "Fine, but the soup was cold."]
CLASSES = Targets([Classes("", ["bad", "fair", "good"])])
RATING = Targets([Rating.of("", [1, 5])])
TAGS = Targets(Tag.of(name, []) for name in ("food", "price", "service"))
SEVERAL = Targets([Classes("mood", ["bad", "good"]), Rating.of("stars", [1, 5]), TAGS[0]])
MANY = Targets([Classes("", [f"card_{number}_is_missing_since_last_week" for number in range(77)])])


def _answer(text, target):
    if target.kind == "rating":
        return explained(text, "cold", label=None, regression=True, value=2.0)
    if target.kind == "tag" and target.name != "food":
        return explained(text, text, label=NO, basis="whole_text")
    return explained(text, "was cold", label=YES if target.kind == "tag" else target.labels[0])


def queue_of(targets, given=None, texts=TEXTS):
    """The suggestions are the first class and the tag `food` from "was cold", and two stars from "cold"."""
    answers = [together(targets, [_answer(text, target) for target in targets]) for text in texts]
    given = given and dict(zip(targets.names, given, strict=True))
    choices = [target.labels or [1.0, 2.0, 3.0, 4.0, 5.0] for target in targets]
    return Queue([Item(each, each, "In doubt.", given) for each in answers], targets, choices)
