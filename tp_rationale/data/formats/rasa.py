"""Rasa's training data, in YAML or in the Markdown of its first version. An example's intent is its label."""

import re
from collections.abc import Iterable, Iterator

import yaml

from tp_rationale.data.table import Reading, Row, Table
from tp_rationale.errors import RationaleError

_YAML = re.compile(r"(?:(?:#.*|---|version:.*)?[ \r]*\n)*+nlu:\s")
_MARKDOWN = re.compile(r"\s*## ?(?:intent|synonym|regex|lookup):")
_EXAMPLE = re.compile(r"\s*[-*+]\s+(.*\S)")
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\{[^\[\]]+\}\])")

Examples = Iterator[tuple[int, str, str]]
"""Each one's line, text and intent."""


def is_rasa(head: str, suffix: str) -> bool:
    """Tell Rasa's files by how they open. No other YAML holds labelled texts in a known way."""
    return suffix in (".yml", ".yaml") or bool(_YAML.match(head) or _MARKDOWN.match(head))


def read_rasa(head: str, lines: Iterable[str], reading: Reading) -> Table:
    """Read the intents' examples, without the markup of their entities."""
    examples = _in_markdown(lines) if _MARKDOWN.match(head) else _in_yaml("".join(lines), reading.name)
    rows = (Row(line, {"text": _ENTITY.sub(r"\1", text), "intent": name}) for line, text, name in examples)
    return Table(reading.name, ["text", "intent"], rows, labels=["intent"])


def _in_markdown(lines: Iterable[str]) -> Examples:
    intent = ""
    for number, line in enumerate(lines, 1):
        if line.startswith("##"):
            kind, _, name = line.lstrip("# ").partition(":")
            intent = name.strip() if kind == "intent" else ""
        elif intent and (example := _EXAMPLE.match(line)):
            yield number, example[1], intent


def _in_yaml(text: str, name: str) -> Examples:
    try:
        document = yaml.compose(text, yaml.BaseLoader)  # nodes know their lines, and `yes` stays a word
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}, line {mark.line + 1}" if mark else name
        raise RationaleError(
            f"{place}: this is not valid YAML. Correct it, or give the file the ending of its real format."
        ) from None
    if not (blocks := _items(_get(document, "nlu"))):
        raise RationaleError(
            f"{name} is YAML, but not Rasa's training data, which lists intents under `nlu:`. "
            "Save its rows as CSV, JSON Lines or .xlsx."
        )
    for block in blocks:
        intent, examples = _get(block, "intent"), _get(block, "examples")
        if not isinstance(intent, yaml.ScalarNode):  # synonyms, patterns and lookup tables
            continue
        if isinstance(examples, yaml.ScalarNode):
            for number, line in enumerate(examples.value.split("\n"), examples.start_mark.line + 2):
                if example := _EXAMPLE.match(line):
                    yield number, example[1], intent.value
        for item in _items(examples):
            if isinstance(own := _get(item, "text") or item, yaml.ScalarNode):
                yield own.start_mark.line + 1, own.value.strip(), intent.value


def _get(node: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((value for name, value in pairs if name.value == key), None)


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return node.value if isinstance(node, yaml.SequenceNode) else []
