"""Synthetic relation sentences and support tickets, whose evidence is planted and therefore known."""

import random
from itertools import product

from tp_rationale.datasets.sample import Part, expand, written
from tp_rationale.examples import YES, Example

# For each relation, the words that link its two entities.
RELATIONS = {
    "Cause-Effect": "{caused|triggered|led to|brought about}",
    "Component-Whole": "{is part of|belongs to|is fitted to|is a piece of}",
    "Message-Topic": "{was about|describes|discusses|deals with}",
    "Other": "{stood near|came before|looked like|was older than}",
}
NOUNS = "{call|bill|storm|engine|report|door|fire alarm|letter|wheel|delay|market|song|bridge|film|café}"
OPENINGS = "{The|The|Yesterday the|We heard that the|Apparently, the|They didn't say the}"
CLOSINGS = "{.|.| last year.| once again.|, as expected.| in the old town.}"


def relation_sample(n: int, seed: int = 0) -> list[Example]:
    """Make tagged sentences of four relations in turn; the rationale is the words that link the entities."""
    generator = random.Random(seed)
    names = list(RELATIONS)
    examples = []
    for index in range(n):
        name = names[index % len(names)]
        opening, first, link, second, closing = (
            expand(pattern, generator)
            for pattern in (
                OPENINGS,
                NOUNS,
                RELATIONS[name],
                NOUNS,
                CLOSINGS,
            )
        )
        before = f"{opening} <e1>{first}</e1> "
        examples.append(
            Example(
                f"{before}{link} the <e2>{second}</e2>{closing}",
                name if name == "Other" else f"{name}(e1,e2)",
                rationale=((len(before), len(before) + len(link)),),
            )
        )
    return examples


_TICKET_EVIDENCE = {
    "billing": "{charged|billed} {twice|again|too much};{wrong|duplicate|unpaid} {invoice|charge|bill}",
    "delivery": "{parcel|package} {never arrived|went missing};{late|lost|delayed} {delivery|shipment}",
    "login": "{password|login} {rejected|expired|fails};{locked|blocked} {account|profile}",
    "damage": "{cracked|dented|broken} {lid|screen|case};arrived {shattered|scratched}",
    "urgent": "{urgent|immediate} {help|attention};{deadline|emergency} {today|tonight}",
}
_FAULTS = "{failed|stalled|crashed|froze}"
_SYLLABLES = ("ba", "de", "fi", "go", "ku", "la", "me", "ni", "po", "ru", "sa", "te", "vi", "zo")
_LEADS = "The trouble is this:;Here is the matter:;To be brief:;One more thing:;Please note:"
_TICKET_ASIDES = (
    "I {ordered|bought|got} a {kettle|lamp|router|blender|heater|monitor} {last week|in March|on Monday|a while ago}."
    ";{Thanks|Thank you} for {your time|reading this|looking into it}."
    ";I have been a customer for {two|three|five|ten} {years|months}."
    ";You can {reach|call|find} me {at home|at work|by phone} {in the morning|after lunch|on weekdays}."
)


def tag_evidence(tags: int) -> dict[str, str]:
    """Return the tags' names, each with the pattern of its evidence. Past the first five they are made-up parts."""
    parts = map("".join, product(_SYLLABLES, repeat=3))
    made_up = {f"part-{part}": f"{part} {_FAULTS}" for part, _ in zip(parts, range(tags), strict=False)}
    return dict(list((_TICKET_EVIDENCE | made_up).items())[:tags])


def tagged_tickets(rows: int, tags: int = 3, seed: int = 0) -> list[Example]:
    """Make distinct tickets with none to three tags each, and a marked phrase for each tag."""
    generator = random.Random(f"tickets {seed}")
    evidence = tag_evidence(tags)
    tickets: dict[str, Example] = {}
    while len(tickets) < rows:
        present = generator.sample(list(evidence), min(generator.choice((0, 1, 1, 1, 2, 2, 3)), tags))
        sentences: list[tuple[str, list[Part]]] = [
            (
                tag,
                [
                    (expand(_LEADS, generator) + " ", False),
                    (expand(evidence[tag], generator), True),
                    (".", False),
                ],
            )
            for tag in present
        ]
        sentences += [
            ("", [(expand(aside, generator), False)])
            for aside in generator.sample(_TICKET_ASIDES.split(";"), 2)
        ]
        generator.shuffle(sentences)
        text, marks = written(sentences)
        tickets.setdefault(
            text, Example(text, answers=dict.fromkeys(sorted(present), YES), marks=marks or None)
        )
    return list(tickets.values())
