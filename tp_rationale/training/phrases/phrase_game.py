"""The game on phrases. Their features are frozen, so it takes seconds, and it is kept only where it helps."""

from dataclasses import dataclass, replace

import numpy as np

from tp_rationale.game.batch import Batch
from tp_rationale.game.mask_cost import Budget
from tp_rationale.inference.enough import Enough
from tp_rationale.inference.feeder import Feeder
from tp_rationale.players.phrase_players import Phrases
from tp_rationale.players.weights import get_weights, set_weights
from tp_rationale.training import dev_scores
from tp_rationale.training.batches import TrainingSet
from tp_rationale.training.cases import Cases, PredictedTexts
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Run, play
from tp_rationale.training.phases import Playing, game_set
from tp_rationale.training.phrases.held_out_phrases import Evaluator, HeldOutPhrases, Rationales

_WORDS_COST, _MARKS_WORTH = 0.1, 0.5
"""Showing a tenth more of a text is as bad as a loss higher by 0.01, or as 2 points less of F1 against its marks."""


@dataclass(frozen=True, kw_only=True)
class _PhraseSet(TrainingSet):
    held: HeldOutPhrases
    owners: np.ndarray
    marks: np.ndarray

    def units(self, feeder: Feeder, rows: np.ndarray) -> Phrases:
        return self.held.batch(self.owners[rows])

    def batch(self, feeder: Feeder, everyone: np.ndarray, rows: np.ndarray, real: np.ndarray) -> Batch:
        assert self.which is not None
        marks = self.marks[self.held.grid(self.owners[rows])[0], self.which[rows, None]]
        return super().batch(feeder, everyone, rows, real)._replace(evidence=marks.astype(np.float32))


def scores(run: Run, found: Rationales) -> Row:
    """Score some rationales."""
    complement = np.where(found.absent[..., None], found.full_text, found.complement)
    return (
        dev_scores.score(run.targets, found.table.texts, found.outputs, complement, found.full_text)
        | found.sizes
    )


def _merits(run: Run, found: Rationales) -> np.ndarray:
    """Return `[N]`: how good each text's answers and rationales are, the higher the better."""
    table, texts = found.table, found.table.texts
    merits = -run.targets.equations().loss(found.outputs, texts.truth).numpy()
    merits -= _WORDS_COST * found.words / texts.corpus.lengths[:, None]
    both, marked = (
        found._replace(shown=mask).words for mask in (found.shown & (table.marks > 0), table.marks > 0)
    )
    merits += _MARKS_WORTH * 2 * both / np.maximum(found.words + marked, 1)
    return (merits * texts.weights(run.targets, run.config.class_weighting)).sum(axis=1)


def _summary(run: Run, found: Rationales) -> Row:
    texts, left_over = found.table.texts, np.where(found.absent[..., None], found.full_text, found.left_over)
    return (
        dev_scores.measure(run.targets, texts, found.outputs)
        | dev_scores.measure(run.targets, texts, left_over, "complement_")
        | found.sizes
    )


def play_game(run: Run, evaluator: Evaluator, held: HeldOutPhrases, rule: Enough) -> tuple[Row, list[Row]]:
    """Play from the members' scores, and go back to them unless held-out texts clearly prefer the result.

    Return the history, and before it a comparison: the `start`, the game as `played`, and with `two_players`.
    """
    config, players, table = run.config, evaluator.players, held.table
    start = evaluator(held, rule)
    if not config.game_steps or start.absent.all():
        return {}, []
    cases = Cases.of(config, run.targets, PredictedTexts.of(table.texts, start.full_text))
    training_set = _PhraseSet(
        **vars(game_set(config, cases)), held=held, owners=cases.owners, marks=table.marks
    )
    # Masks are drawn at the size of what is shown, so the generator starts with that share above even odds.
    share, asked = start.sizes["selected_fraction"], ~start.absent[table.owners]
    flat = Phrases(
        held.features[None], held.scores[None], held.bias[:1], table.sizes[None], np.zeros(1, np.int32)
    )
    logits = players.generator(flat).numpy()[0][asked]
    sizes = np.broadcast_to(table.sizes[:, None], asked.shape)[asked]
    players.generator.shift(-float(np.quantile(logits, 1 - share, weights=sizes, method="inverted_cdf")))
    budget = Budget(None, share, None, None, share * float(cases.corpus.lengths.mean()))
    before = get_weights(**players.by_name)

    def played(name: str, **settings: object) -> tuple[Rationales, list[Row]]:
        set_weights(before, **players.by_name)
        anchor = config.anchor if table.texts.marked.any() else 0.0
        own = replace(run, config=config.model_copy(update={"anchor": anchor, **settings}))
        check = (
            None if settings or not table.texts.judged.any() else lambda: scores(run, evaluator(held, rule))
        )
        history = play(Playing(own, training_set, budget, check, name, **players.by_name))
        return evaluator(held, rule), history

    report = {"start": _summary(run, start)}
    if config.third_player:
        report["two_players"] = _summary(run, played("control", variant="lei")[0])
    result, history = played("game")
    gains = _merits(run, result) - _merits(run, start)
    kept = bool(run.replicas.gather(float(gains.mean() - gains.std() / len(gains) ** 0.5))[0] > 0)
    if not kept:
        set_weights(before, generator=players.generator, predictor=players.predictor)
    return report | {"played": _summary(run, result), "kept": kept}, history


def describe_game(report: Row) -> str:
    """Say what the game and the third player added."""
    if not dev_scores.has_score(report["start"]):
        return f"The game was played on the guesses, and {'it' if report['kept'] else 'its start'} is kept."
    name = dev_scores.main_score(report["start"])

    def change(key: str, other: str) -> str:
        difference = report["played"][key] - report[other][key]
        return f"{difference:+z.3g}" if key.endswith("mse") else f"{100 * difference:+z.1f} points"

    title = dev_scores.TITLES[name]
    found = f"The game changed held-out {title} by {change(name, 'start')}"
    found += f", and the share of words shown by {change('selected_fraction', 'start')}"
    found += ": it is kept." if report["kept"] else ". That is no clear gain, so its start is kept."
    if "two_players" in report:
        found += f" The third player changed the {title} from the words left over by "
        found += f"{change(f'complement_{name}', 'two_players')}."
    return found
