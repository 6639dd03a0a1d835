"""Synthetic explanations for the tests of every view."""

from tp_rationale.inference.results import Explanation, Span

HOSTILE = (
    "\x1b[8mhidden\x1b[0m \x9b2J \x00\x08\r \u202edesrever \ud83d [conceal]markup[/] [/oops] :smile: "
    "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'><!-- end"
)


def explained(text="Huge tan head, thick lacing.", *pieces, label="positive", confidence=0.96, **fields):
    pieces = pieces or [piece for piece in ["Huge tan head"] if piece in text]
    defaults = {
        "probabilities": {} if label is None else {label: confidence, "rest": 1 - confidence},
        "spans": tuple(Span(text.index(piece), text.index(piece) + len(piece), piece) for piece in pieces),
        "status": "ok",
        "truncated": False,
        "needs_review": False,
        "model": "beer/3@9f2c41d0",
    }
    return Explanation(text=text, label=label, **defaults | fields)
