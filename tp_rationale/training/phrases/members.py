"""Fitting the members, and reading the held-out texts with fits that have not learnt from them."""

import functools
from typing import NamedTuple

import numpy as np

from tp_rationale.encoders import static
from tp_rationale.errors import UsageError
from tp_rationale.files import Arrays, under
from tp_rationale.players.ensemble import (
    BILSTM,
    TUNED,
    Ensemble,
    PhraseBiLSTM,
    PhraseNetwork,
    mean_vector,
)
from tp_rationale.players.phrase_players import FOLDS
from tp_rationale.training import dev_scores
from tp_rationale.training.batches import phase_seed, sample_rows
from tp_rationale.training.cases import Texts
from tp_rationale.training.checkpoints import pack_json, unpack_json
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Run
from tp_rationale.training.phases import train_network
from tp_rationale.training.phrases.features import (
    Features,
    PhraseTexts,
    each_phrase,
    encoder_features,
    is_lean,
    static_features,
)
from tp_rationale.training.phrases.fine_tuning import fine_tune
from tp_rationale.training.phrases.held_out_phrases import HeldOutPhrases
from tp_rationale.training.phrases.linear_fit import Bags, Fit, Setting, fit_member, pooled_losses, settings
from tp_rationale.training.phrases.stacking import Scores, Stack, select_members, stack
from tp_rationale.training.phrases.zero_shot import fit_prototypes, with_guesses
from tp_rationale.training.replicas import HUB_DIFFERS

_ENOUGH_DEV, _ENOUGH_RARE, _FOLDS, _TUNED_FOLDS = 300, 100, 5, 3
"""With fewer dev rows, the linear members learn from those too, and are judged by cross-validation on all."""
_MANY_ROWS = 2500
_HELD_ROWS, _HELD_WORDS = 20_000, 600_000
_BARS = {"encoder": (0.02, 1.0), BILSTM: (0.005, 0.0), TUNED: (0.005, 0.0)} | dict.fromkeys(
    static.NAMES, (0.003, 0.0)
)
"""A member's least gain, as a share of the loss and in standard errors. The slower it is, the more it must add."""
_HALF_A_POINT, _TELLING_ROWS, _CHANCE = 0.005, 1000, 0.3
"""On fewer held-out rows, static members must also lead by what they might owe to chance."""

Key = tuple[str, Setting | None]


class Members(NamedTuple):
    """The ensemble as it is served, and what it makes of held-out texts."""

    ensemble: Ensemble
    held: HeldOutPhrases
    cross_validated: bool
    """Whether the held-out texts come from all the rows, and not from dev alone."""
    linear: dict[str, Features]
    history: list[Row]
    warnings: list[str]
    encoders: dict[str, Features]
    """The frozen form of each sentence encoder that is served."""

    def describe(self) -> str:
        """Name the members."""
        titles = {name: each.title for name, each in self.linear.items()} | {BILSTM: "a BiLSTM"}
        return ", ".join(
            titles.get(name) or f"{self.encoders[name].title}, fine-tuned" for name in self.ensemble.members
        )


def _dev_suffices(run: Run, texts: Texts) -> bool:
    """A rare class needs all its rows to set its threshold by, unless the texts are too many to cross-validate."""
    of_rare = texts.truth[texts.in_dev].sum(axis=0)[texts.rare_classes(run.targets)]
    too_many = len(texts) > _HELD_ROWS or len(texts.corpus.ids) > _HELD_WORDS
    enough = (texts.in_dev & ~texts.guessed).sum() >= _ENOUGH_DEV
    return bool(enough and (too_many or (of_rare >= _ENOUGH_RARE).all()))


def has_bilstm(run: Run, texts: Texts) -> bool:
    """Tell whether a BiLSTM is tried. It has no folds, so it needs many rows and a dev split that can judge it."""
    config = run.config
    many = (~texts.in_dev).sum() >= _MANY_ROWS and _dev_suffices(run, texts)
    tried = BILSTM in config.members and not (config.tunes_encoder or texts.guessed.any())
    return tried and bool(many or config.members == (BILSTM,))


def deal_folds(run: Run, texts: Texts, count: int) -> np.ndarray:
    """Return each text's fold. The groups are dealt out class by class."""
    _, first, group = np.unique(texts.groups, return_index=True, return_inverse=True)
    noise = np.random.default_rng(phase_seed(run.config, "folds")).random(len(first))
    classes = texts.truth[first].argmax(axis=2)[:, :8]
    return (np.argsort(np.lexsort((noise, *classes.T))) % count)[group]


def _answerable(texts: Texts, folds: np.ndarray) -> np.ndarray:
    """Return bool `[N, T]`. A text whose class is in its own fold alone says nothing of what is served."""
    answers, found = texts.truth.argmax(axis=2), np.ones(texts.known.shape, bool)
    for fold in np.unique(folds[folds >= 0]) if not texts.guessed.any() else ():
        taught = texts.truth[folds != fold].any(axis=0)
        found[folds == fold] = taught[np.arange(len(taught)), answers[folds == fold]]
    return found


def _weigh(
    run: Run, table: PhraseTexts, linear: dict[str, Features], networks: dict[str, Scores], folds: np.ndarray
) -> Arrays:
    """Choose and weigh the members. Return their kernels, and the scores of the texts whose fold is not negative."""
    targets, texts, held = run.targets, table.texts, folds >= 0
    losses, weights = pooled_losses(targets), texts.weights(targets, run.config.class_weighting, held)
    phrases, numbers = table.of(held), np.unique(folds[held])

    @functools.cache
    def fit(name: str, setting: Setting, fold: int | None) -> Fit:
        usable = linear[name].read & texts.known.any(axis=1) & (setting.by_guesses | ~texts.guessed)
        rows = usable & (folds != fold) if (usable & (folds != fold)).any() else usable
        bags, own = Bags.of(table, rows, texts.known if setting.by_guesses else weights), table.of(rows)
        if setting.by_prototypes:
            return fit_prototypes(linear[name].of(own), bags, linear[name].names)
        bags = bags.with_marks(targets, table.marks[own]) if setting.by_marks else bags
        return fit_member(targets, losses, linear[name].of(own), bags, setting)

    def out_of_fold(name: str, setting: Setting) -> Scores:
        found = Scores(
            *(np.zeros((size, targets.outputs), np.float32) for size in (len(phrases), held.sum()))
        )
        for fold in numbers:
            kernel, offset, bias = fit(name, setting, fold)
            own = folds[table.owners[phrases]] == fold
            found.phrases[own] = linear[name].of(phrases[own]) @ kernel + offset
            found.bias[folds[held] == fold] = bias
        return found

    tried = [(name, each) for name in linear for each in settings(targets, linear[name], texts)]
    scores: dict[Key, Scores] = {(name, None): each for name, each in networks.items()}
    for done, key in enumerate(tried, 1):
        scores[key] = out_of_fold(*key)
        run.listener.advanced("members", done, len(tried))
    judging = _answerable(texts, folds)
    bags = Bags.of(table, held, weights * judging)
    marked = bags.with_marks(targets, table.marks[phrases])
    # A bag of marks has its text's bias.
    owners = bags.owners[marked.phrases[np.unique(marked.owners, return_index=True)[1]]]

    @functools.cache
    def stacked(*names: str) -> tuple[Stack[Key], np.ndarray]:
        own = {
            key: Scores(each.phrases, each.bias[owners]) for key, each in scores.items() if key[0] in names
        }
        return stack(targets, losses, marked, own)

    names, encoders = [*linear, *networks], [name for name in linear if linear[name].is_encoder]
    if len(encoders) > 1 and is_lean(run, texts):
        names.remove(max(encoders, key=lambda name: stacked(name)[1].mean()))
    names = select_members(lambda some: stacked(*some)[1], names, lambda name: _BARS[name.partition("-")[0]])

    def quality(some: list[str]) -> float:
        outputs = losses(*stacked(*some)[0].combine(scores), bags)[0]
        return dev_scores.quality(targets, texts.take(np.flatnonzero(held)), outputs)

    quick = [name for name in linear if name in static.NAMES]
    if quick and not {*names} <= {*quick} and not (texts.guessed.any() or run.config.tunes_encoder):
        chance = max(_CHANCE * (held.sum() ** -0.5 - _TELLING_ROWS**-0.5), 0)
        if quality(quick) - chance >= quality(names) - _HALF_A_POINT:
            names = quick  # which explain a hundred times as fast
    best = stacked(*names)[0]
    # Marks and the classes' weights choose the mixture. Its scale is that of the texts as they come.
    if len(marked.truth) > len(bags.truth) or run.config.class_weighting:
        mixture = best.combine(scores)
        scale = stack(
            targets, losses, Bags.of(table, held, texts.weights(targets, 0, held) * judging), {"": mixture}
        )[0]
        best = Stack(
            {key: weight * scale.weights[""] for key, weight in best.weights.items()},
            best.offset * scale.weights[""] + scale.offset,
            best.bias * scale.weights[""] + scale.bias,
        )
    arrays: Arrays = {"offset": best.offset, "bias": best.bias}
    for (name, setting), weight in best.weights.items():
        if setting is None:
            arrays[name] = weight
            continue
        served = fit(name, setting, None if len(numbers) > 1 else numbers[0])
        for part, values in zip((name, "offset", "bias"), served, strict=True):
            arrays[part] = arrays.get(part, 0) + weight * values
    stored = {f"served.{name}": values for name, values in arrays.items()}
    return stored | best.combine(scores)._asdict() | {"names": pack_json(names)}


def fit_members(run: Run, texts: Texts) -> Members:
    """Fit each member that the config allows, and keep those that add to the others on held-out texts."""
    config, targets, table = run.config, run.targets, PhraseTexts(texts)
    with_bilstm, cut = has_bilstm(run, texts), f"-{config.phrase_length}" if config.phrase_length else ""
    cross_validated = not with_bilstm and texts.judged.any() and not _dev_suffices(run, texts)
    held = texts.in_dev | (cross_validated & ~texts.guessed)
    linear = encoder_features(run, table, held) if "encoder" in config.members or config.tunes_encoder else {}
    warnings: list[str] = []
    if texts.guessed.any():
        texts, lines, warnings = with_guesses(targets[0], table, linear.values())
        table = PhraseTexts(texts)
        run.listener.notice("\n".join(lines))
    if texts.judged.any():
        linear |= {
            name: static_features(run, table, name, held) for name in static.NAMES if name in config.members
        }
    run.replicas.agree(list(linear), HUB_DIFFERS)
    if not linear and not with_bilstm:
        raise UsageError(
            "No member is left to answer. Name an encoder in sentence_encoders, or add ngrams to members."
        )
    rows = np.flatnonzero(np.all([held, *(each.read for each in linear.values())], axis=0))
    rows = rows[sample_rows(config, "held out", texts.corpus.lengths[rows], _HELD_ROWS, _HELD_WORDS)]
    folds = np.full(len(texts), -1)
    folds[rows] = deal_folds(run, texts, _FOLDS if cross_validated else 1)[rows]
    phrases = table.of(folds >= 0)
    corpus = table.corpus.take(phrases)

    networks: dict[str, PhraseNetwork] = {}
    by_networks: dict[str, Scores] = {}
    history: list[Row] = []
    encoders = {name: each for name, each in linear.items() if each.is_encoder}
    if with_bilstm:
        with run.replicas.strategy.scope():
            networks[BILSTM] = bilstm = PhraseBiLSTM(run.feeder.networks.new_predictor("classifier"), targets)
        history = train_network(run, texts, bilstm, f"bilstm{cut}")
        read = each_phrase(run, "members", bilstm, lambda words: bilstm.scores(words.compact()), corpus)
        by_networks[BILSTM] = Scores(read, np.tile(bilstm.bias.numpy().ravel(), (len(rows), 1)))
    elif config.tunes_encoder and not texts.guessed.any():
        best = run.checkpoints.stage(f"frozen{cut}", lambda: _weigh(run, table, encoders, {}, folds))
        encoders[TUNED] = encoders[
            max(unpack_json(best["names"]), key=lambda name: best[f"served.{name}"].std())
        ]
        fewer = np.where(folds < 0, folds, deal_folds(run, texts, _TUNED_FOLDS if cross_validated else 1))
        networks[TUNED], by_networks[TUNED] = fine_tune(run, table, encoders[TUNED], fewer, f"tuning{cut}")

    stored = run.checkpoints.stage(f"stack{cut}", lambda: _weigh(run, table, linear, by_networks, folds))
    names, arrays = unpack_json(stored["names"]), under("served.", stored)
    run.replicas.agree(
        names, "The workers chose different members. Give all of them the same kind of processor."
    )
    own_biases = sum(arrays.get(name, 0) * each.bias.numpy().ravel() for name, each in networks.items())
    arrays["bias"] = (arrays["bias"] + own_biases).reshape(targets.real.shape)
    linear, encoders = ({name: each[name] for name in names if name in each} for each in (linear, encoders))
    dense = [each_phrase(run, "members", run.feeder.networks.lexicon, mean_vector, corpus)]
    dense += [each.of(phrases) for each in linear.values() if each.is_encoder]
    scores, bias = (stored[name].reshape(-1, *targets.real.shape) for name in Scores._fields)
    own = texts.take(rows)
    held_out = HeldOutPhrases(PhraseTexts(own), np.hstack(dense), scores, bias, deal_folds(run, own, FOLDS))
    ensemble = Ensemble(
        {name: networks[name] if name in networks else linear[name].layer for name in names}, arrays
    )
    return Members(ensemble, held_out, bool(cross_validated), linear, history, warnings, encoders)
