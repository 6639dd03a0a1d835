"""The JSON of TF Serving's REST API. An error starts with the words that TF Serving's does, and quotes no text."""

import base64
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException

from tp_rationale.messages import quoted
from tp_rationale.store.graph_check import Signatures
from tp_rationale.store.session import DEFAULT, NOTHING_KNOWN, Outputs, Spans

MOST_TEXTS = MOST_SPANS = 1024


class Call(NamedTuple):
    """A request to predict."""

    signature: str
    texts: list[bytes]
    spans: list[Spans] | None
    by_row: bool


def invalid(message: str) -> HTTPException:
    """Return TF Serving's INVALID_ARGUMENT."""
    return HTTPException(400, message)


def json_object(body: bytes) -> dict[str, Any]:
    """Parse a request. Bytes that are not UTF-8 are kept, since TF Serving hands them to the graph."""
    try:
        found = json.loads(body.decode(errors="surrogateescape"))
    except (ValueError, RecursionError) as error:
        cause = error if body.strip() else "The document is empty"
        raise invalid(
            f'JSON Parse error: {cause}. Send an object, such as {{"instances": ["a text"]}}.'
        ) from None
    if not isinstance(found, dict):
        raise invalid('JSON Value: Is not object. Send one, such as {"instances": ["a text"]}.')
    return found


def _is_named(value: Any) -> bool:
    """Say whether a value maps inputs to their values, and is not one binary string."""
    return isinstance(value, dict) and not (value.keys() == {"b64"} and isinstance(value["b64"], str))


def _text(value: Any, place: int) -> bytes:
    if isinstance(value, str):
        try:
            return value.encode(errors="surrogateescape")
        except UnicodeError:
            raise invalid(f"JSON Parse error: text {place} has half a surrogate pair. Replace it.") from None
    if not isinstance(value, dict) or _is_named(value):
        raise invalid(
            f"Failed to process element: {place}. It is not of expected type: string. "
            'Send a string or {"b64": ...}, and "" for a missing text.'
        )
    try:
        digits = "".join(value["b64"].split())
        return base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)
    except ValueError:
        raise invalid(f"Unable to base64 decode text {place}. Use the standard alphabet.") from None


def _spans(starts: Any, ends: Any, count: int) -> list[Spans]:
    rows = (
        [*starts, *ends]
        if all(isinstance(each, list) and len(each) == count for each in (starts, ends))
        else []
    )
    if not rows or not all(isinstance(row, list) and len(row) == len(rows[0]) <= MOST_SPANS for row in rows):
        raise invalid(
            f"Expecting 'starts' and 'ends' to have a list for each text, of one length up to {MOST_SPANS:,}. "
            "Pad the shorter ones with -1."
        )
    if not all(type(offset) is int and -(2**31) <= offset < 2**31 for row in rows for offset in row):
        raise invalid("An offset is not of expected type: int32. Send whole numbers.")
    return [list(zip(*pair, strict=True)) for pair in zip(starts, ends, strict=True)]


def _columns(request: dict[str, Any], names: list[str]) -> Mapping[str, Any]:
    """Return the value of each named input, from either format."""
    if "instances" in request and "inputs" in request:
        raise invalid("Not formatted correctly expecting only one of 'inputs' or 'instances' keys to exist.")
    if "instances" in request:
        given = request["instances"]
        if not isinstance(given, list):
            raise invalid("Expecting 'instances' to be a list/array. Put one text in a list too.")
        if not given:
            raise invalid("No values in 'instances' array. Send at least one text.")
        if _is_named(given[0]):
            for place, row in enumerate(given):
                if not isinstance(row, dict) or sorted(row) != names:
                    raise invalid(
                        f"Failed to process element: {place} of 'instances' list. "
                        f"Its keys must be equal to: {','.join(names)}."
                    )
            return {name: [row[name] for row in given] for name in names}
    elif "inputs" not in request:
        raise invalid("Missing 'inputs' or 'instances' key. Put a list of texts under one of them.")
    elif _is_named(given := request["inputs"]):
        if missing := [name for name in names if name not in given]:
            raise invalid(f"Missing named input: {missing[0]} in 'inputs' object.")
        return given
    if len(names) > 1:
        raise invalid(f"The input is a plain list, but this signature has several. Name {', '.join(names)}.")
    return {"text": given}


def read_call(body: bytes, signatures: Signatures) -> Call:
    """Check a request to predict against a model's signatures."""
    request = json_object(body)
    if not isinstance(name := request.get("signature_name", ""), str):
        raise invalid("'signature_name' key must be a string value.")
    if (name := name or DEFAULT) not in signatures:
        raise invalid(
            f"Serving signature name: {quoted(name)} not found in signature def. "
            f"Use one of {', '.join(sorted(signatures))}."
        )
    names = sorted(signatures[name][0].keys() - NOTHING_KNOWN.keys())
    columns = _columns(request, names)
    if not isinstance(texts := columns["text"], list) or not texts:
        raise invalid("Expecting 'text' to be a list with at least one text.")
    if len(texts) > MOST_TEXTS:
        raise invalid(
            f"Task size {len(texts):,} is larger than the {MOST_TEXTS:,} texts of one request. Split it."
        )
    spans = _spans(columns["starts"], columns["ends"], len(texts)) if "starts" in names else None
    return Call(name, [_text(text, place) for place, text in enumerate(texts)], spans, "instances" in request)


def reply(call: Call, outputs: Outputs) -> str:
    """Write a call's outputs in the format that it came in."""
    columns = {name: values.tolist() for name, values in outputs.items()}
    if not call.by_row:
        return json.dumps({"outputs": columns}, default=bytes.decode)
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return json.dumps({"predictions": rows}, default=bytes.decode)
