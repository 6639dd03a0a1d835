"""Fixtures that open a page in Chromium, and fail on a script error or any use of the network."""

import shutil

import pytest

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PHONES = [{"width": 390, "height": 844}, {"width": 320, "height": 568}]


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=OFFLINE)


@pytest.fixture
def open_page(browser, tmp_path):
    faults, pages = [], []

    def open_page(html, **options):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        pages.append(page := browser.new_page(offline=True, **options))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def tabs(browser):
    """Return what opens an address in a new tab. The tabs share what the browser keeps."""

    def tab(address):
        (page := context.new_page()).goto(address)
        return page

    with browser.new_context(offline=True) as context:
        yield tab


def clipped(page):
    """Return the start of each visible thing that sticks out of the window, or that hides a part of itself."""
    return page.evaluate(
        """() => [...document.querySelectorAll("body, main *:not(.unseen, .unseen *, input, select, option, svg *)")]
            .filter((each) => each.checkVisibility() && each.clientWidth > 1 && (
                each.getBoundingClientRect().right > document.documentElement.clientWidth + 1
                || (each.scrollWidth > each.clientWidth + 1 && getComputedStyle(each).overflowX !== "visible")))
            .map((each) => each.outerHTML.slice(0, 80))"""
    )


def listed(page):
    """Return every text of the current view, without the captions of its marks."""
    return page.evaluate(
        """() => {
            if (!document.querySelector("#further").hidden) document.querySelector("#all").click();
            return [...document.querySelectorAll("#cases .text")].map((each) => [...each.childNodes]
                .filter((node) => node.nodeName !== "SUP").map((node) => node.textContent).join(""));
        }"""
    )
