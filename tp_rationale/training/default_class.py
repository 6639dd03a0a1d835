"""Finding the class that has no evidence of its own: `other`, `not mentioned`, `neutral`.

Such a class's texts hold no word that points to it, where the other classes' texts do. A telling name
lowers the bar, but never decides alone.
"""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tp_rationale.text.corpus import Corpus


class _Bar(NamedTuple):
    """How weak a class's cues must be."""

    share: float
    """At most this share of the strength of the other classes' cues."""
    doubt: float
    """Added to its own strength, over the root of its rows: with few rows any class can look weak."""
    rows: int
    """The fewest rows that it is judged by."""


_ANY_NAME = _Bar(0.42, 3.0, 50)
_HINTING_NAME = _Bar(0.48, 0.7, 25)
_TELLING_NAME = _Bar(0.65, 0.5, 8)
_APART = 0.55
"""With no help from its name, a class's cues are also at most this share of the next weakest class's."""
_LEAST_STRENGTH = 0.2
"""Below this the other classes have no cues either, and nothing can be told."""
_BACKGROUND = 2 / 3
"""A class with this share of the rows is what the others stand out from, unless its cues are the stronger."""
_COMMON = 0.05
"""A class with a smaller share of the rows may have weak cues from that alone."""

# Names are matched in lower case, without accents or punctuation.
_TELLING = re.compile(
    r"others?|misc|miscellaneous|none|nothing|unknown|unclear|unsure|unspecified|uncategori[sz]ed"
    r"|unclassified|unrelated|irrelevant|fallback|n a|off topic|out of (scope|domain)|oos"
    r"|(can ?t|cannot|can not|don ?t) (tell|say|decide|know)"
    r"|not (mentioned|applicable|relevant|related|specified|stated|sure)"
    r"|no (mention|label|category|class|topic|relation|intent|opinion|emotion)"
    r"|otr[oa]s?|ningun[oa]?|desconocid[oa]|no (mencionad[oa]|aplica)|outr[oa]s?|nenhuma?|nao mencionad[oa]"
    r"|autres?|aucune?|inconnue?|divers|non (mentionne|menzionato)|altr[oaie]|nessun[oa]?"
    r"|sonstige[sr]?|andere[sr]?|keine?|unbekannt|nicht erwahnt|overige?|geen|onbekend|ovrigt|andet|annet"
    r"|inne|brak|ostatni|diger|lainnya|другое|прочее|неизвестно|інше"
    r"|其他|其它|その他|未提及|未知|不明|기타|无|無|なし|없음|أخرى|अन्य"
)
_HINTING = re.compile(
    rf"({_TELLING.pattern}|neutra?l[ea]?|neutr[oae]|neutraal|neither|general|normal|ham|clean|ok"
    r"|no|not|non|na|nein|nao|nicht|нейтрально|нет)( .*)?|其[他它].*|中性|中立|正常|否|중립"
)


def _bar(label: str) -> _Bar:
    letters = unicodedata.normalize("NFD", label.casefold())
    plain = unicodedata.normalize("NFC", re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", letters))
    name = " ".join(re.sub(r"[-_/.,:'’`()\[\]]", " ", plain).split())
    return (
        _TELLING_NAME
        if _TELLING.fullmatch(name)
        else _HINTING_NAME
        if _HINTING.fullmatch(name)
        else _ANY_NAME
    )


def default_by_name(labels: Iterable[str]) -> str | None:
    """Return the class that is plainly named as the catch-all, for when there are no labels to tell by."""
    return next((label for label in labels if _bar(label) == _TELLING_NAME), None)


def _cue_strengths(corpus: Corpus, classes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return each class's mean, over its texts, of the strength of the text's best word.

    A word's strength is the log of how much more often the class's *other* texts have it than the other
    classes' texts do, with both counts moved a standard error against it. It is never below 0.
    """
    width = len(corpus.types)
    rows, words = np.divmod(np.unique(corpus.rows.astype(np.int64) * width + corpus.ids), width)
    _, pairs, counts = np.unique(classes[rows] * width + words, return_inverse=True, return_counts=True)
    inside, outside = counts[pairs] - 1, np.bincount(words)[words] - counts[pairs]
    size = sizes[classes[rows]]
    rate_inside = (inside - np.sqrt(inside)) / np.maximum(size - 1, 1)
    rate_outside = (outside + np.sqrt(outside) + 1) / (len(corpus) - size)
    best = np.ones(len(corpus))
    np.maximum.at(best, rows, rate_inside / rate_outside)
    return np.bincount(classes, np.log(best), len(sizes)) / np.maximum(sizes, 1)


def find_default_class(corpus: Corpus, classes: np.ndarray, labels: list[str]) -> str | None:
    """Return the label of the catch-all class, if there clearly is one. `classes` index `labels`."""
    classes = classes.astype(np.int64)
    sizes = np.bincount(classes, minlength=len(labels))
    if np.count_nonzero(sizes) < 2:
        return None
    strengths = _cue_strengths(corpus, classes, sizes)
    common = sizes >= _COMMON * len(corpus)
    found = {}
    for number in np.flatnonzero(sizes):
        bar, others = _bar(labels[number]), np.arange(len(labels)) != number
        own = strengths[number] + bar.doubt / np.sqrt(sizes[number])
        usual = np.average(strengths[others], weights=sizes[others])
        stands_apart = common[number] and own <= _APART * strengths[others & common].min(initial=usual)
        weak = sizes[number] >= bar.rows and usual >= _LEAST_STRENGTH and own <= bar.share * usual
        background = sizes[number] >= _BACKGROUND * len(corpus) and strengths[number] <= usual
        if background or (weak and (stands_apart or bar != _ANY_NAME)):
            found[labels[number]] = own / max(usual, 1e-9) / bar.share
    return min(found, key=found.__getitem__, default=None)
