"""The Jinja templates. Every value that they print is escaped and made printable."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from tp_rationale.inference.results import Explanation
from tp_rationale.reports import wording

MOST_NOTEBOOK_ROWS = 100


def template(name: str) -> Template:
    """Return a template from the `templates` folder."""
    return _environment().get_template(name)


def notebook_table(explanations: Sequence[Explanation]) -> str:
    """Return a table of the first explanations that needs no style sheet or script."""
    return template("notebook.html").render(shown=explanations[:MOST_NOTEBOOK_ROWS], total=len(explanations))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tp_rationale.reports"),
        autoescape=True,
        finalize=_harmless,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(answer=wording.answer, notes=wording.notes)
    return environment


def _harmless(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return wording.printable(value.replace("\r\n", "\n"), keep="\t\n")
    return value
