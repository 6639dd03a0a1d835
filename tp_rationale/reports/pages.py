"""The Jinja templates. Every value that they print is escaped and made printable."""

import json
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from tp_rationale.digits import significant
from tp_rationale.inference import wording
from tp_rationale.messages import UNSAFE, counted, listed
from tp_rationale.reports.columns import finite
from tp_rationale.reports.facets import SHOWN, facets_of
from tp_rationale.reports.marks import marked_text, own_marks, shown


def template(name: str) -> Template:
    """Return a template from the `templates` folder."""
    return _environment().get_template(name)


def embedded(value: Any) -> Markup:
    """Return JSON that can stand inside a `<script>`, whatever its strings hold, and parses to the same strings."""
    text = json.dumps(finite(value), ensure_ascii=False, separators=(",", ":"), default=str)
    return Markup(UNSAFE.sub(lambda found: json.dumps(found[0])[1:-1], text).replace("<", "\\u003c"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tp_rationale.reports"),
        autoescape=True,
        finalize=_harmless,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters.update(
        breakable=_breakable, embedded=embedded, counted=counted, listed=listed, percent="{:.1%}".format
    )
    environment.globals.update(
        facets_of=facets_of,
        shown_names=SHOWN,
        significant=significant,
        answers=wording.answers,
        notes=wording.notes,
        runners_up=wording.runners_up,
        marked_text=marked_text,
        own_marks=own_marks,
    )
    return environment


def _harmless(value: Any) -> Any:
    return shown(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _breakable(name: str) -> Markup:
    """Let a name such as `card_not_working` wrap between its words."""
    return name if isinstance(name, Markup) else Markup("_<wbr>").join(shown(name).split("_"))
