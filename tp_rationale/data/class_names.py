"""Classes that the user has only named: what a name says, and which of the unlabelled texts are kept for a test."""

import re
import zlib
from collections.abc import Mapping

from tp_rationale.data.splits import text_key
from tp_rationale.errors import UsageError
from tp_rationale.messages import listed, quoted

_GAPS = re.compile(r"[\s_/-]+|(?<=[a-z])(?=[A-Z])")
_CODE = re.compile(r"(?i)(label|class|category|cat|topic|type|cluster|group|[a-z])?[\W\d_]*")


def wordings(name: str, description: str = "") -> list[str]:
    """Return the phrases that stand for a class: its name in plain words, and each part of its description."""
    parts = [_GAPS.sub(" ", name).lower(), *re.split(r"[;|\n]", description)]
    return [part.strip() for part in parts if not _CODE.fullmatch(part.strip())]


def require_meanings(classes: Mapping[str, str]) -> None:
    """Refuse classes that their names cannot tell apart."""
    if len(classes) < 2:
        raise UsageError(
            f"One class, {quoted(next(iter(classes)))}, leaves nothing to decide. "
            "Give --class for each, or add --class other."
        )
    if codes := [name for name, description in classes.items() if not wordings(name, description)]:
        raise UsageError(
            f"A class is learnt from what its name means, which is nothing for {listed(list(map(quoted, codes)))}. "
            f'Name each in words, or describe it, as in --class "{codes[0]}=a late or damaged parcel".'
        )


def is_for_test(text: str) -> bool:
    """Pick a tenth of the unlabelled texts, the same in every training, which no model learns from."""
    return zlib.crc32(text_key(text).encode(errors="replace")) % 10 == 0
