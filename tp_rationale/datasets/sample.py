"""Synthetic beer reviews, whose evidence is planted and therefore known."""

import random
import re
from dataclasses import replace

from tp_rationale.datasets import beer
from tp_rationale.examples import Dataset, Example, Offsets
from tp_rationale.settings.data_settings import DataSettings

NOTICE = (
    "No beer data was found, so this uses a synthetic sample: made-up reviews whose scores say nothing about "
    "real ones. For the real reviews (research use only), add --download, or pass their folder as --data-dir."
)
TRAIN_ROWS, HELD_OUT_ROWS = 3_000, 400

_CHOICE = re.compile(r"\{([^{}]*)\}")
_RATINGS = ((0.2, 0.3, 0.4, 0.5), (0.8, 0.9, 1.0))
_SHARED_VERDICT = 0.4
"""How often an aspect follows the reviewer's mood, which correlates the five ratings."""
_ASIDES = {"appearance": (0, 1), "aroma": (1, 1), "palate": (1, 2)}
"""How many asides bring an aspect's evidence to about its preset's share of the words."""

Part = tuple[str, bool]
"""A stretch of a review, and whether it is evidence."""


def expand(pattern: str, generator: random.Random) -> str:
    """Make one of the phrases that a pattern stands for."""
    text = generator.choice(pattern.split(";"))
    while "{" in text:
        text = _CHOICE.sub(lambda match: generator.choice(match[1].split("|")), text)
    return text


def _sentence(aspect: str, positive: bool, pieces: int, marked: bool, generator: random.Random) -> list[Part]:
    topics = EVIDENCE[aspect]
    parts = [(expand(LEADS[aspect], generator) + " ", False)] if generator.random() < 0.7 else []
    for index, topic in enumerate(generator.sample(topics, min(pieces, len(topics)))):
        if index:
            parts.append((expand(JOINS, generator) + " ", False))
        evidence = expand(topic[positive], generator)
        parts.append((evidence if parts else evidence[0].upper() + evidence[1:], marked))
    return [*parts, (generator.choice("....!"), False)]


def _asides(count: int, generator: random.Random) -> list[list[Part]]:
    return [[(expand(aside, generator), False)] for aside in generator.sample(ASIDES, count)]


def _verdicts(generator: random.Random) -> dict[str, bool]:
    mood = generator.random() < 0.5
    return {
        name: mood if generator.random() < _SHARED_VERDICT else generator.random() < 0.5 for name in EVIDENCE
    }


def written(sentences: list[tuple[str, list[Part]]]) -> tuple[str, dict[str, Offsets]]:
    """Join sentences, each of which is about a target. Return the text and each target's evidence."""
    text = ""
    marks: dict[str, Offsets] = {}
    for name, sentence in sentences:
        text += " " if text else ""
        for words, is_evidence in sentence:
            if is_evidence:
                marks[name] = (*marks.get(name, ()), (len(text), len(text) + len(words)))
            text += words
    return text, marks


def _review(aspect: str, whole: bool, generator: random.Random) -> Example:
    verdicts = _verdicts(generator)
    sentences = [_sentence(aspect, verdicts[aspect], generator.choice((2, 3, 3)), True, generator)]
    if whole:
        others = generator.sample([name for name in verdicts if name != aspect], 3)
        sentences += [
            _sentence(name, verdicts[name], generator.choice((1, 2)), False, generator) for name in others
        ]
    sentences += _asides(generator.choice(_ASIDES[aspect] if whole else (0, 1, 1, 2, 2, 2)), generator)
    generator.shuffle(sentences)
    text, marks = written([(aspect, sentence) for sentence in sentences])
    ratings = [generator.choice(_RATINGS[positive]) for positive in verdicts.values()]
    return replace(beer.rated(text, ratings, beer.ASPECTS.index(aspect)), rationale=marks[aspect])


def beer_reviews(count: int, seed: int = 0, aspect: str = "appearance", whole: bool = False) -> list[Example]:
    """Make distinct reviews of one aspect; `whole` ones also judge other aspects."""
    generator = random.Random(f"{aspect} {whole} {seed}")
    reviews: dict[str, Example] = {}
    while len(reviews) < count:
        review = _review(aspect, whole, generator)
        reviews.setdefault(review.text, review)
    return list(reviews.values())


def aspect_reviews(count: int, seed: int = 0) -> list[Example]:
    """Make distinct reviews that judge all three aspects, with each one's evidence marked."""
    generator = random.Random(f"aspects {seed}")
    reviews: dict[str, Example] = {}
    while len(reviews) < count:
        verdicts = _verdicts(generator)
        sentences = [
            (name, _sentence(name, verdicts[name], generator.choice((1, 2, 2)), True, generator))
            for name in beer.ASPECTS
        ]
        sentences += [("", aside) for aside in _asides(generator.choice((1, 2)), generator)]
        generator.shuffle(sentences)
        text, marks = written(sentences)
        ratings = [generator.choice(_RATINGS[positive]) for positive in verdicts.values()]
        reviews.setdefault(text, replace(beer.on_all_aspects(beer.rated(text, ratings, 0)), marks=marks))
    return list(reviews.values())


def beer_sample(settings: DataSettings) -> Dataset:
    """Make the synthetic stand-in for a beer preset's data."""
    count = TRAIN_ROWS + 2 * HELD_OUT_ROWS
    if settings.dataset == "beer":
        aspect, rows = "three aspects", aspect_reviews(count, settings.split_seed)
    else:
        aspect = beer.ASPECTS[beer.aspect_of(settings)]
        rows = beer_reviews(count, settings.split_seed, aspect, settings.dataset == "beer-multi")
    return Dataset(
        rows[:TRAIN_ROWS],
        rows[TRAIN_ROWS:-HELD_OUT_ROWS],
        rows[-HELD_OUT_ROWS:],
        origin=f"synthetic beer reviews, {aspect}",
        synthetic=True,
        notices=[NOTICE],
        questions=list(beer.QUESTIONS) if settings.dataset == "beer" else [],
    )


# For each aspect, its topics; for each topic, the (negative, positive) evidence.
EVIDENCE: dict[str, list[tuple[str, str]]] = {
    "appearance": [
        (
            "{thin|tiny|small|weak|fizzy|soapy|meager|minimal} {white|tan|pale|beige|off-white} "
            "{head|head|foam}"
            ";{almost no|hardly any|no real|very little} {head|foam}"
            ";{head|foam} {isn't|wasn't|is not|is never} {thick|creamy|big|dense}"
            ";head {vanishes|disappears|dies|fades} {quickly|instantly|fast}"
            ";head {doesn't|didn't|won't} {last|stay}",
            "{huge|big|thick|creamy|dense|fluffy|rocky|massive} {white|tan|pale|beige|off-white} "
            "{head|head|foam}"
            ";{plenty of|loads of|lots of|very generous} {head|foam}"
            ";{head|foam} {isn't|wasn't|is not|is never} {thin|weak|fizzy|soapy}"
            ";head {lasts|stays|lingers|holds} {forever|well|beautifully}"
            ";head {doesn't|didn't|won't} {fade|die}",
        ),
        (
            "{no|zero|poor|sparse|little|weak|spotty} {lacing|lace|retention}"
            ";{barely any|not much|hardly any|almost no} {lacing|lace|retention}"
            ";lacing {isn't|wasn't} {good|great|sticky}",
            "{thick|sticky|great|lovely|excellent|good|nice} {lacing|lace|retention}"
            ";{sheets of|rings of|lots of|plenty of} {lacing|lace}"
            ";lacing {isn't|wasn't} {bad|poor|sparse}",
        ),
        (
            "{dull|murky|watery|muddy|ugly|pale|lifeless} {yellow|straw|amber|brown|golden|orange} "
            "{color|body|hue}"
            ";looks {flat|cheap|bad|boring|unappealing|terrible}"
            ";{not|isn't|hardly} {pretty|attractive|inviting}",
            "{gorgeous|deep|rich|beautiful|glowing|brilliant} {ruby|black|amber|brown|golden|orange} "
            "{color|body|hue}"
            ";looks {great|stunning|perfect|fantastic|inviting|good}"
            ";{not|isn't|never} {dull|murky|ugly}",
        ),
    ],
    "aroma": [
        (
            "{stale|skunky|musty|faint|weak|metallic} {hop|malt|corn|grain|cardboard} {aroma|nose|scent}"
            ";{almost no|hardly any|very little} {aroma|scent|nose}",
            "{fresh|rich|wonderful|huge|bright|lovely} {hop|malt|citrus|pine|coffee} {aroma|nose|scent}"
            ";{plenty of|loads of|waves of} {aroma|scent|perfume}",
        ),
        (
            "smells {awful|stale|bad|skunky|bland|off};{doesn't|didn't|does not} smell {good|fresh|inviting}",
            "smells {amazing|fresh|great|delicious|good};{doesn't|didn't|does not} smell {stale|bad|skunky}",
        ),
        (
            "whiffs of {sulfur|cabbage|solvent|wet paper|vinegar};nose {isn't|wasn't} {pleasant|complex}",
            "whiffs of {vanilla|grapefruit|toffee|dark fruit|cocoa};nose {isn't|wasn't} {dull|faint}",
        ),
    ],
    "palate": [
        (
            "{thin|watery|harsh|slick|syrupy} {mouthfeel|texture|feel}"
            ";mouthfeel {isn't|wasn't} {smooth|full}",
            "{smooth|creamy|silky|full|velvety} {mouthfeel|texture|feel}"
            ";mouthfeel {isn't|wasn't} {thin|harsh}",
        ),
        (
            "{flat|prickly|excessive|biting|dead} carbonation;feels {gassy|limp|rough|sticky}",
            "{soft|lively|perfect|gentle|fine} carbonation;feels {plush|round|crisp|luxurious}",
        ),
        (
            "{astringent|chalky|cloying|burning} finish;{doesn't|didn't} {go down easily|feel right}",
            "{clean|crisp|refreshing|warming} finish;{doesn't|didn't} {coat the teeth|feel heavy}",
        ),
    ],
    "taste": [
        (
            "{bland|sour|muddled|dull|weak} {malt|hop|caramel} flavor;tastes {cheap|bad|burnt|stale}",
            "{bold|rich|balanced|great|deep} {malt|hop|caramel} flavor;tastes {superb|good|fresh|delicious}",
        ),
        (
            "{nasty|tinny|unpleasant} aftertaste;flavors {don't|never} {blend|develop}",
            "{tasty|pleasant|lovely} aftertaste;flavors {don't|never} {clash|tire}",
        ),
    ],
    "overall": [
        (
            "{wouldn't|won't} {buy|order} it again;a real {letdown|disappointment}",
            "{I'd|I'll} {buy|order} it again;a real {treat|winner}",
        ),
    ],
}

# What comes before an aspect's evidence. None of it depends on the rating.
LEADS = {
    "appearance": "{In the glass:|Appearance:|A:|On the pour,|To the eye,|After a {slow|hard} pour,}",
    "aroma": "{Aroma:|S:|Up close,|On a {first|second} sniff,|After a swirl,|As it {warms|opens up},}",
    "palate": "{Palate:|M:|In the mouth,|On the tongue,|With each sip,|Halfway down,}",
    "taste": "{Taste:|T:|As for the taste,|Then the {first|second} sip:|Flavor next:}",
    "overall": "{Overall,|All in all,|In short,|O:|To sum up,}",
}
JOINS = "{,|,| and|, plus|, then|, and I noted|, also|, and to be fair}"

# Sentences that say nothing about any rating, though some use the words that evidence uses.
ASIDES = (
    "{Poured|Served|Tipped} from a {12 oz|22 oz|brown|big|small} {bottle|can} into a "
    "{pint glass|tulip|snifter|mug|thick goblet|thin flute}.",
    "{I|We} {found|bought|tried} this {at|near} a {tiny|huge|great|dull|local} {shop|pub|market|festival} "
    "{last week|on Friday|in March|downtown}.",
    "{My brother|A neighbor|An old friend|My boss} {brought|sent|shared} {it|a few|this one} "
    "{after work|for the game|over the holidays}.",
    "{I don't|I didn't|I can't|We couldn't} {see|find|read} a {date|batch number|price} on the "
    "{label|cap|box}.",
    "{It's|It was|That's} {listed|sold|labelled} as {an IPA|a stout|a lager|a porter|a wheat beer|an ale} "
    "at {4.5|5|6.2|8}% ABV.",
    "The {weather|traffic|music|parking} was {terrible|great|bad|lovely|poor|perfect} that "
    "{day|night|evening}.",
    "{I've|We've|I haven't} had {others|a few more|the rest} from this {brewery|range|town} {before|lately}.",
    "{Had|Opened|Drank} it with {pizza|a burger|cheese|some nuts} {at home|on the porch|at the bar}.",
    "{These notes|My notes} {are|were} {typed up|written} {a day later|on my phone|from memory}.",
)
