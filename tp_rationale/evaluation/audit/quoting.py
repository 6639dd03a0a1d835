"""Scores that can be passed on where the data cannot."""

from typing import Any

from tp_rationale.evaluation.audit.edits import bias_sentence
from tp_rationale.evaluation.audit.faults import naming
from tp_rationale.targets import Scores

_QUOTING = ("code_word", "ignore_suggestions")
_QUOTING_OF_EDIT = ("word", "example", "flag")


def without_quotes(scores: Scores) -> Scores:
    """Return the scores without the words and the examples that the audit took from the texts."""
    cards = [scores, *scores.get("targets", {}).values()]
    words = {each["audit"]["code_word"] for each in cards if "audit" in each} - {None}
    plain, edits = {naming(word): naming(None) for word in words}, []
    for each in scores["audit"].get("deciding_words", ()):
        edits.append({key: value for key, value in each.items() if key not in _QUOTING_OF_EDIT})
        plain[bias_sentence(each)] = bias_sentence(edits[-1])

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):  # a class may be named like a key, and then holds a dictionary
            return {
                key: cleaned(item)
                for key, item in value.items()
                if key not in _QUOTING or isinstance(item, dict)
            }
        for quoting, sentence in plain.items() if isinstance(value, str) else ():
            value = value.replace(quoting, sentence)
        return list(map(cleaned, value)) if isinstance(value, list) else value

    return cleaned(scores | {"audit": scores["audit"] | {"deciding_words": edits, "padding_example": None}})
