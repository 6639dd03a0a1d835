"""Before the first step: the word vectors, the networks, and the plan that a progress bar follows."""

from pathlib import Path

from tp_rationale import migrations
from tp_rationale.encoders.hub import ENGLISH
from tp_rationale.encoders.subwords import hashed, unpack_strings
from tp_rationale.encoders.transformer import read_transformer
from tp_rationale.encoders.word_vectors import build_vectors
from tp_rationale.files import Arrays
from tp_rationale.game.rewards import REWARDS
from tp_rationale.inference.feeder import Feeder
from tp_rationale.players.word_players import Networks, WordPlayers
from tp_rationale.plugins import registered
from tp_rationale.settings.config import ClassifierSettings, Config
from tp_rationale.training.cases import Texts
from tp_rationale.training.checkpoints import Checkpoints, digest
from tp_rationale.training.events import Listener
from tp_rationale.training.loop import Run
from tp_rationale.training.phrases.members import has_bilstm
from tp_rationale.training.preparation import Prepared
from tp_rationale.training.replicas import HUB_DIFFERS, Replicas
from tp_rationale.training.words.aspects import require_aspects


def shared_folder(home: Path, config: Config) -> Path:
    """Return where runs on the same data keep the phases that they have in common."""
    return home / digest([config.part(ClassifierSettings), config.reads_phrases and config.max_words])


def start_run(prepared: Prepared, replicas: Replicas, checkpoints: Checkpoints, listener: Listener) -> Run:
    """Build the word vectors and the networks. A setting that cannot work is refused before any work."""
    config, targets, texts, background, *_ = prepared
    registered("reward", config.reward, REWARDS)
    if config.evidence == "aspects" and not config.reads_phrases:
        require_aspects(targets, texts)
    vectors = checkpoints.stage(
        "vectors",
        lambda: build_vectors(
            background, config.vectors, config.pretrained_size, config.corpus_size, listener.notice
        ),
    )
    vectors = migrations.word_vectors(vectors, lambda packed: hashed(unpack_strings(packed)).numpy())
    replicas.agree({name: values.shape for name, values in vectors.items()}, HUB_DIFFERS)
    transformer: Arrays = {}
    if config.uses_transformer and not config.reads_phrases:
        if config.transformer == ENGLISH and config.language != "en":
            listener.notice(
                "The texts do not look English, and the default transformer knows no other language. "
                "Set transformer to a BERT model for theirs, or train without one."
            )
        transformer = checkpoints.stage(
            "transformer", lambda: read_transformer(config.transformer, config.transformer_window)
        )
    with replicas.strategy.scope():
        networks = (Networks if config.reads_phrases else WordPlayers)(config, targets, vectors, transformer)
    run = Run(config, Feeder(networks, texts.corpus), replicas, checkpoints, listener)
    costs = _phrase_costs(run, texts) if config.reads_phrases else _word_costs(config)
    listener.planned({name: cost for name, cost in costs.items() if cost})
    return run


def _phrase_costs(run: Run, texts: Texts) -> dict[str, float]:
    """Return the phases with their rough costs, in steps of a BiLSTM classifier."""
    config, words = run.config, len(texts.corpus.ids)
    encodes = "encoder" in config.members and bool(config.sentence_encoders or config.vectors != "corpus")
    tuning = dict.fromkeys(
        ["tuning-1", "tuning-2", "tuning-3", "tuning"] if config.tunes_encoder else [], 12.0
    )
    return {
        "encoding": min(words, 300_000) / 40 if encodes else 0,
        "bilstm": 1.2 * config.classifier_steps if has_bilstm(run, texts) else 0,
        **{name: cost * config.classifier_steps for name, cost in tuning.items()},
        "members": 50 + words / 1000,
        "control": 0.4 * config.game_steps if config.third_player else 0,
        "game": 0.4 * config.game_steps,
    }


def _word_costs(config: Config) -> dict[str, float]:
    """Return the phases with their rough costs, in steps of a BiLSTM classifier."""
    heavy = 12.0 if config.fine_tune else 4.0
    reading, choosing = (
        heavy if kind == "transformer" else 1.0
        for kind in (config.encoder, config.generator_encoder or config.encoder)
    )
    pretrains = config.pretraining_steps > 0 or config.anchor > 0
    return {
        "classifier": reading * config.classifier_steps * 1.2,
        "aspects": 0.3 * config.aspect_steps * (pretrains and config.evidence == "aspects"),
        "pretraining": choosing * config.pretraining_steps * 2,
        "marks": 0.5 * choosing * config.classifier_steps * config.learn_rationales,
        "game": config.game_steps * (choosing + reading * (1.5 + 0.4 * config.masks)),
        "final": config.final_steps * reading * 2,
    }
