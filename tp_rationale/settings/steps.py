"""How many steps each phase takes, from the size of the data."""

import math

_WORDS_A_SMALL_STEP = 1000


def phase_steps(
    rows: int,
    length: float,
    texts_a_step: float,
    many_classes: bool = False,
    transformer: bool = False,
    cases: float = 1,
    linear: bool = False,
) -> dict[str, int]:
    """Return the settings that count steps. `length` is a text's mean number of words, and `cases` of its cases.

    Beside `linear` members, a network need not learn a small set of long texts by themselves.
    """

    def steps(epochs: float, least: int, most_words: float) -> int:
        """Enough steps for some epochs and for a small set to be learnt, within a bound on the work."""
        words_a_step = texts_a_step * length
        small_set = min(least, least * _WORDS_A_SMALL_STEP / words_a_step) if linear else least
        most_words /= 8 if transformer else 1
        return math.ceil(min(max(epochs * rows / texts_a_step, small_set), most_words / words_a_step, 20_000))

    classifier_epochs = 2 if transformer else 4
    if many_classes and not (transformer and linear):
        classifier_epochs = 4 if transformer else 6 if linear else 12
    return {
        "classifier_steps": steps(classifier_epochs, 12 if transformer and linear else 200, 12e6),
        "game_steps": steps(cases * (1 if transformer else 2.5), 150, 2.5e6),
        "final_steps": steps(cases * (1 if transformer else 2.5 if many_classes else 0.7), 40, 1e6),
    }


TYPICAL = phase_steps(rows=10_000, length=30, texts_a_step=64)
"""What a config holds until it has seen its data."""
