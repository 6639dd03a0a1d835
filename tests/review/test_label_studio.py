"""What Label Studio's editor makes of the labelling config."""

from xml.etree import ElementTree

from tp_rationale.reports.label_studio_tasks import labelling_config
from tp_rationale.targets import Classes, Rating, Targets

TARGETS = Targets([Classes("$price", ["$5 or less", "US$10", "free"]), Rating.of("stars", [1, 5])])


def test_only_the_text_is_a_variable_and_results_keep_their_dollars():
    view = ElementTree.fromstring(labelling_config(TARGETS))
    assert [tag.get("value") for tag in view.iter() if "$" in tag.get("value", "")] == ["$text"]
    results = {
        name: [tag.get("alias", tag.get("value")) for tag in view.iter(name)] for name in ("Choice", "Label")
    }
    assert results == {"Choice": TARGETS[0].labels, "Label": ["$price", "stars", "never use"]}


def test_a_rating_may_be_any_number():
    (number,) = ElementTree.fromstring(labelling_config(TARGETS)).iter("Number")
    assert number.attrib == {"name": "label_stars", "toName": "text"}
