"""The page at `/`: what it is told of a text, and how it works in Chromium."""

import json

import pytest
from program import copy_model
from reports.browser import PHONES, browser, clipped  # noqa: F401
from serving.servers import OLDER, Serve, stored_model
from several import mixed_model, tags_model

import tp_rationale
from tp_rationale.inference import highlighting
from tp_rationale.serving import playground


@pytest.fixture(scope="module")
def tags(tmp_path_factory):
    return tags_model(tmp_path_factory)


@pytest.fixture(scope="module")
def ticket(tags):
    rows = tags.explain([row.text for row in tags.split("test")])
    return next(each.text for each in rows if len(each.labels) == 1 and ". " in each.text)


@pytest.fixture(scope="module")
def server(tags, tmp_path_factory):
    with Serve(copy_model(tags, tmp_path_factory.mktemp("served") / "tags/1", rows=False).parent) as started:
        yield started


@pytest.fixture
def page(browser, server):  # noqa: F811
    faults, page = [], browser.new_page(viewport=PHONES[1], color_scheme="dark")
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(server.home) or faults.append(request.url))
    page.goto(server.home)
    yield page
    page.close()
    assert not faults


def explain(page, text):
    page.fill("#text", text)
    page.keyboard.press("Control+Enter")
    page.wait_for_selector("#answer:not(.stale) h2")


def assert_shown_as_explained(model, text):
    whole = model.explain([text], weights=True, runner_up=True)[0]
    view = playground.explained(model, text)
    assert view["answers"] == highlighting.answers(whole) and view["cards"]
    for card in view["cards"]:
        part = list(whole.parts.values())[card["target"]]
        places = [(mark["start"], mark["end"]) for mark in card["marks"]]
        assert places == [(span.start, span.end) for span in part.evidence]
        weights = [float(mark["caption"].split()[0]) for mark in card["marks"]]
        assert weights == pytest.approx([span.weight for span in part.evidence], abs=0.006)
        second = "".join(highlighting.runners_up(part))
        assert card["runner_up"] == (second if model.reads_phrases else second.partition(" from ")[0])
        assert playground.without(model, text, card["target"], [(0, len(text))])["without"] is None


@pytest.mark.parametrize("archive", OLDER[:1] + OLDER[-1:], ids=lambda path: path.parent.name)
def test_an_older_format_is_shown_as_explain_gives_it(archive, tmp_path):
    model = tp_rationale.load(stored_model(archive, tmp_path / "old/1"))
    assert_shown_as_explained(
        model, json.loads(archive.with_name("recorded.json").read_text())["answers"][0]["text"]
    )
    assert playground.explained(model, "")["cards"] == []


def test_word_players_are_shown_as_explain_gives_them(tiny_model):
    assert_shown_as_explained(tiny_model, tiny_model.split("test")[0].text)


def test_classes_a_rating_and_a_tag_are_shown_as_explain_gives_them(tmp_path_factory):
    assert_shown_as_explained(mixed_model(tmp_path_factory), "Amber, or ruby.\nGood foam. Thick lacing.")


def test_the_answer_without_a_phrase_is_what_if_s_from_the_rest(tags, ticket):
    (name,) = (whole := tags.explain([ticket])[0]).labels
    span = whole.targets[name].spans[0]
    rest = [each for each in [(0, span.start), (span.end, len(ticket))] if each[0] < each[1]]
    found = playground.without(tags, ticket, tags.labels.index(name), [(span.start, span.end)])
    assert found["without"] == f"{name} = {highlighting.answer(tags.what_if(ticket, rest, name))}"


def test_a_phrase_is_left_out_and_put_back_by_keyboard(page, tags, ticket):
    text = f"🍺 {ticket} <img src=x onerror=alert(1)>"
    explain(page, text)
    whole = tags.explain([text])[0]
    assert page.inner_text("#answer h2") == f"Answer: {highlighting.answer(whole)}"
    phrases = [span.text for each in whole.targets.values() for span in each.evidence]
    assert page.locator(".card mark").all_text_contents() == phrases
    assert page.locator(".card mark b").count() and not page.locator("img").count()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert "Without this phrase, the rest gives" in page.inner_text(".outcome:not(:empty)")
    assert not clipped(page)
    page.keyboard.press("Space")
    assert not page.locator(".outcome:not(:empty), [aria-pressed=true]").count()


def test_a_long_document_shows_its_passages(page, tags, ticket):
    document = f"{ticket}\n\n" * (playground.DOCUMENT_CHARACTERS // len(ticket) + 1)
    explain(page, document)
    passages = tags.explain([document], passages=True)[0].passages
    assert page.inner_text("#cards h2") == f"{len(passages)} passages"
    phrases = [span.text for each in passages for span in each.spans]
    assert page.locator(".card mark").all_text_contents() == phrases
    page.locator(".card mark").last.click()
    assert "Without this phrase" in page.inner_text(".outcome:not(:empty)")


def test_the_page_says_what_went_wrong(page):
    page.click("button")
    assert page.inner_text("#fault:visible") == "Type or paste a text first."
    page.route("**/explain", lambda route: route.abort())
    page.fill("#text", "a text")
    page.click("button")
    page.wait_for_selector("text=The server does not answer")


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({}, 200),
        ({"text": "a lone \ud83d half"}, 200),
        ({"model": "an earlier one"}, 409),
        ({"text": None}, 400),
        ({"target": 3}, 400),
        ({"without": [[0, 99]]}, 400),
        ({"without": ["ab"]}, 400),
    ],
)
def test_the_page_s_requests_are_checked(server, tags, change, status):
    asked = {"text": "late parcel", "model": tags.id, "target": 0, "without": [[0, 4]]} | change
    assert server.http.post(f"{server.home}/explain", json=asked).status_code == status
