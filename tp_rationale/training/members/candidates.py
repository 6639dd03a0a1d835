"""Which linear members are worth trying on some data, and building their features."""

import numpy as np

from tp_rationale.arrays import Arrays
from tp_rationale.players.members.ngrams import Ngrams, count_ngrams
from tp_rationale.players.members.sentence import SentenceEncoder
from tp_rationale.players.transformer import read_transformer
from tp_rationale.text import hub
from tp_rationale.training.cases import Texts
from tp_rationale.training.loop import Run
from tp_rationale.training.members.linear import Candidate
from tp_rationale.training.members.trial import is_promising, trial_rows
from tp_rationale.training.replicas import HUB_DIFFERS

SENTIMENT = "intfloat/e5-small-v2"
_SPELT_WORDS, _MOST_WORDS = 600_000, 8_000_000
"""Beyond these, runs of characters and then all n-grams cost more time and memory than they add."""
_MOST_FEATURES, _MOST_WEIGHTS = 300_000, 6_000_000
_BOTH_ENCODERS_WORDS, _LONG = 40_000, 100
_MOST_WORK = {False: 2_700_000, True: 1_000_000}
"""Layers times words: about three minutes on one core, and one for long texts, where n-grams soon catch up."""
_LAYERS = {hub.ENGLISH: 6, SENTIMENT: 12, hub.MULTILINGUAL: 12}


def _usual_encoders(run: Run, texts: Texts) -> list[str]:
    """MiniLM is the better at topics and intents, and e5 at sentiment. On little text, both are tried."""
    words = len(texts.corpus.ids)
    if run.config.vectors == "corpus":  # the user has asked for nothing to be fetched
        return []
    long = texts.corpus.lengths.mean() > _LONG
    if run.config.language != "en":
        names = [hub.MULTILINGUAL]
    elif words <= _BOTH_ENCODERS_WORDS and not long:
        names = [SENTIMENT, hub.ENGLISH]
    else:
        names = [hub.ENGLISH if run.targets.width > 5 or long else SENTIMENT]
    return [name for name in names if words * _LAYERS[name] <= _MOST_WORK[bool(long)]]


def _encoder(run: Run, texts: Texts, name: str) -> Candidate:
    pretrained = read_transformer(name, run.config.transformer_window)
    size = pretrained["word_embeddings"].shape[1]
    arrays: Arrays = {f"transformer.{key}": values for key, values in pretrained.items()}
    layer = SentenceEncoder(arrays | {"centre": np.zeros(size, np.float32)})
    candidate = Candidate(run.feeder, layer, arrays | {"name": np.array(name)}, texts)
    candidate.first = trial_rows(run, texts)
    return candidate


def find_candidates(run: Run, texts: Texts, network: np.ndarray | None = None) -> dict[str, Candidate]:
    """Return the linear members that the config allows and the size of the data affords, the dearest first.

    Given the `network`'s outputs, an encoder that the user did not name must pass a trial, if there is one.
    """
    config, corpus, found = run.config, texts.corpus, {}
    names = config.sentence_encoders or _usual_encoders(run, texts) if "encoder" in config.members else []
    for number, name in enumerate(names, 1):
        try:
            found[f"encoder-{number}"] = _encoder(run, texts, name)
        except hub.HubUnreachableError as error:
            if config.sentence_encoders:
                raise
            run.listener.notice(
                f"{error} Training without a sentence encoder, which can cost 10 points on a few hundred texts."
            )
            break
    encoders = dict(found)
    if "ngrams" in config.members and (len(corpus.ids) <= _MOST_WORDS or "bilstm" not in config.members):
        most = min(_MOST_FEATURES, _MOST_WEIGHTS // run.targets.outputs)
        arrays = count_ngrams(corpus.types, corpus.ids, corpus.rows, len(corpus.ids) <= _SPELT_WORDS, most)
        found["ngrams"] = Candidate(run.feeder, Ngrams(arrays), arrays, texts)
    for name, encoder in encoders.items():
        on_trial = len(encoder.first) and "ngrams" in found and not config.sentence_encoders
        if network is not None and on_trial and not is_promising(run, encoder, found["ngrams"], network):
            del found[name]
        else:
            encoder.centre()
    run.replicas.agree(list(found), HUB_DIFFERS)
    return found
