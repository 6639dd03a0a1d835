"""Labels stay as written, except that spellings of the same one are merged."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from tp_rationale.messages import Notify, listed, quoted

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")


def tidy(label: str) -> str:
    """Remove colour codes, what cannot be seen and the spacing around a label, and make that inside it single."""
    return " ".join(_INVISIBLE.sub("", label).split())


def label_key(label: str) -> str:
    """Return what spellings of one label share. A data frame with a gap in it writes 1 as 1.0."""
    key = unicodedata.normalize("NFC", tidy(label).translate(_FULL_WIDTH)).casefold()
    key = key.replace("i\u0307", "i")  # what `İ` folds to
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(key)) else key


def _turkish_key(label: str) -> str:
    """Read `I` as the capital of `ı`. That letter is not folded into `i`, since `sınır` is not `sinir`."""
    return label_key(unicodedata.normalize("NFC", label).replace("I", "ı"))


def merge_spellings(labels: Iterable[str], known: Sequence[str], notify: Notify) -> dict[str, str]:
    """Map each label to the spelling in `known`, or else to its commonest one."""
    counts = Counter(labels)
    turkish = {_turkish_key(label) for label in (*counts, *known) if "ı" in label}
    keys = {
        label: key if (key := _turkish_key(label)) in turkish else label_key(label)
        for label in (*counts, *known)
    }
    spellings = defaultdict(list)
    for label, _ in counts.most_common():
        spellings[keys[label]].append(label)
    chosen = {keys[label]: label for label in known}
    merged = {
        label: label if label in known else chosen.get(key, tidy(group[0]))
        for key, group in spellings.items()
        for label in group
    }
    changes = [
        f"{quoted(old)} as {quoted(new)}"
        for old, new in merged.items()
        if old != new and (len(spellings[keys[old]]) > 1 or tidy(old) != new)
    ]
    if changes:
        notify(f"Merged labels that differ only in case or spacing: read {listed(changes)}.")
    return merged
