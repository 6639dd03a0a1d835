"""The wording of the synthetic beer reviews. `{a|b}` is a choice, and `;` parts whole alternatives."""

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
    "{Poured|Session|Tipped} from a {12 oz|22 oz|brown|big|small} {bottle|can} into a "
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
