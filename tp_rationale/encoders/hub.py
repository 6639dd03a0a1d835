"""Reading a BERT-family model and its vocabulary from the Hugging Face hub or a folder: JSON and safetensors only."""

import functools
import json
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors

from tp_rationale.errors import RationaleError

SPACE = "▁"
"""How a SentencePiece vocabulary writes the space before a word."""
_FORMS = {"Precompiled": "NFKC"} | {form: form for form in ("NFC", "NFD", "NFKC", "NFKD")}
_OTHER_STEPS = {"BertNormalizer", "Lowercase", "StripAccents", "Strip"}
_SPLITTERS = {"BertPreTokenizer", "Metaspace", "WhitespaceSplit"}


class Normalizer(NamedTuple):
    """What is done to a text before it is split."""

    form: str
    """A Unicode normal form, or empty."""
    lowercase: bool
    strip_accents: bool


class Vocabulary(NamedTuple):
    """A WordPiece vocabulary, or a SentencePiece unigram model."""

    pieces: list[str]
    """By id. An id that has no piece has an empty one."""
    scores: list[float]
    """A unigram model's log-probabilities. WordPiece has none."""
    normalizer: Normalizer
    unsupported: list[str]
    """The tokenizer's steps that we cannot follow."""


def _steps(part: dict[str, Any] | None, key: str) -> list[dict[str, Any]]:
    if part and part["type"] == "Sequence":
        return [step for inner in part[key] for step in _steps(inner, key)]
    return [part] if part else []


def _read_normalizer(steps: list[dict[str, Any]]) -> Normalizer:
    form, lowercase, strip_accents = "", False, False
    for step in steps:
        form = _FORMS.get(step["type"], form)
        lowercase |= step["type"] == "Lowercase" or step.get("lowercase", False)
        strip_accents |= step["type"] == "StripAccents"
        if step["type"] == "BertNormalizer":  # unless it is told, it strips accents if it lowers the case
            strip_accents |= lowercase if step.get("strip_accents") is None else step["strip_accents"]
    return Normalizer(form or ("NFD" if strip_accents else ""), lowercase, strip_accents)


def read_vocabulary(name: str, tokenizer: dict[str, Any]) -> Vocabulary:
    """Read the parsed `tokenizer.json` of the model `name`."""
    model, scores = tokenizer["model"], []
    if "continuing_subword_prefix" in model and "merges" not in model:
        by_id = {number: piece for piece, number in model["vocab"].items()}
    elif isinstance(model["vocab"], list):
        by_id = {number: piece for number, (piece, _) in enumerate(model["vocab"])}
        scores = [score for _, score in model["vocab"]]
    else:
        raise RationaleError(
            f"{name} has a byte-pair tokenizer. Choose a model that uses WordPiece or SentencePiece."
        )
    by_id |= {token["id"]: token["content"] for token in tokenizer.get("added_tokens", [])}
    pieces = [by_id.get(number, "") for number in range(max(by_id) + 1)]
    if scores:
        scores += [0.0] * (len(pieces) - len(scores))
    steps = _steps(tokenizer.get("normalizer"), "normalizers")
    steps = [step for step in steps if step.get("content") not in (" ", SPACE)]  # these tidy whitespace
    kinds = {step["type"] for step in steps + _steps(tokenizer.get("pre_tokenizer"), "pretokenizers")}
    kinds |= {"byte_fallback"} if model.get("byte_fallback") else set()
    return Vocabulary(
        ["" if "\n" in piece else piece for piece in pieces],
        scores,
        _read_normalizer(steps),
        sorted(kinds - {*_FORMS, *_OTHER_STEPS, *_SPLITTERS}),
    )


ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_DESCRIPTION, _WEIGHTS = ["config.json", "tokenizer.json"], "model.safetensors"
_PATIENCE_SECONDS = 15.0


class HubUnreachableError(RationaleError):
    """The model is neither in the cache nor to be had from the hub."""


@dataclass
class Pretrained:
    """A model's description. Its weights are fetched when they are first asked for."""

    name: str
    revision: str
    """The hub's commit. A folder has none."""
    config: dict[str, Any]
    vocabulary: Vocabulary

    @property
    def word_piece(self) -> bool:
        """Whether the model's own tokenizer is WordPiece."""
        return not self.vocabulary.scores

    @property
    def strip_accents(self) -> bool:
        """Whether the model reads words without their accents."""
        return self.vocabulary.normalizer.strip_accents

    @functools.cached_property
    def pieces(self) -> list[str]:
        """The vocabulary as WordPiece writes one: a piece that continues a word starts with `##`."""
        if self.word_piece:
            return self.vocabulary.pieces
        return [piece[1:] if piece.startswith(SPACE) else "##" + piece for piece in self.vocabulary.pieces]

    @functools.cached_property
    def weights(self) -> Path:
        """The safetensors file, of the same revision as the description."""
        return _fetch(self.name, [_WEIGHTS], self.revision or None) / _WEIGHTS

    def tensors(self, ending: str = "") -> dict[str, np.ndarray]:
        """Read the weights whose names end in `ending`."""
        weights = self.weights
        try:
            with safetensors.safe_open(weights, "numpy") as file:
                names = [name for name in list(file.keys()) if name.endswith(ending)]
                found = {name: file.get_tensor(name).astype(np.float32, copy=False) for name in names}
        except (safetensors.SafetensorError, OSError) as error:
            raise RationaleError(
                f"The weights of {self.name} are damaged ({error}). Delete {weights} and fetch it again."
            ) from error
        except TypeError as error:
            raise RationaleError(
                f"The weights of {self.name} are of a type that NumPy lacks ({error}). Save them as float32."
            ) from error
        if not found:
            raise RationaleError(f"{self.name} has no {ending or 'weights'}. Choose a BERT-family model.")
        for name, values in found.items():
            if name.endswith("word_embeddings.weight") and len(values) < len(self.vocabulary.pieces):
                raise RationaleError(
                    f"{self.name} has {len(self.vocabulary.pieces):,} word pieces and only {len(values):,} "
                    "embeddings. Save its tokenizer and its weights together again."
                )
        return found


def _list_files(name: str) -> list[str]:
    """Ask the hub which files a model has, and give up soon: a download would wait on a silent network for ever."""
    from huggingface_hub import HfApi

    answers: queue.Queue[list[str] | Exception] = queue.Queue()

    def ask() -> None:
        try:
            answers.put([file.rfilename for file in HfApi().model_info(name, revision="main").siblings or []])
        except Exception as error:
            answers.put(error)

    threading.Thread(target=ask, daemon=True).start()
    answer = answers.get(timeout=_PATIENCE_SECONDS)
    if isinstance(answer, Exception):
        raise answer
    return answer


@contextmanager
def _no_waiting_out_limits() -> Iterator[None]:
    """Make a 429 an error at once. The hub's client would sleep until the limit is lifted, five times over."""
    from huggingface_hub import errors, get_session

    def refuse(response: Any) -> None:
        if response.status_code == 429:
            raise errors.HfHubHTTPError("Too many requests", response=response)

    hooks = get_session().event_hooks["response"]
    hooks.append(refuse)
    try:
        yield
    finally:
        hooks.remove(refuse)


def _cause(error: BaseException) -> str:
    """Say why the hub gave nothing, and what would help."""
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        return _cause(error.__cause__)
    if isinstance(error, errors.GatedRepoError):
        return "it is gated. Accept its terms on its page and set HF_TOKEN"
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return "there is no such model, or it is private. Check the name, set HF_TOKEN for a private one"
    if isinstance(error, errors.HfHubHTTPError):
        if (status := error.response.status_code) == 429:
            return "its rate limit is reached. Wait a few minutes, set HF_TOKEN for a higher limit"
        remedy = "Try again later" if status >= 500 else "Check the name, HF_TOKEN and any proxy's rules"
        return f"it answered with status {status}. {remedy}"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set, and the model is not in the cache. Unset it"
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError | TimeoutError):
        return f"its cache cannot be written ({error.strerror}). Set HF_HOME to a folder with room"
    return f"the hub cannot be reached ({str(error) or 'no answer in time'}). Check the network"


def _fetch(name: str, files: list[str], revision: str | None = None) -> Path:
    """Return a folder that holds these files of a model. What is in the cache needs no network."""
    if Path(name).is_dir():
        for file in files:
            if not (Path(name) / file).is_file():
                raise RationaleError(
                    f"{name} has no {file}. Save the model there in the Hugging Face layout."
                )
        return Path(name)
    import huggingface_hub

    huggingface_hub.logging.set_verbosity_error()  # or it logs each retry
    try:
        cached = [huggingface_hub.try_to_load_from_cache(name, file, revision=revision) for file in files]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        missing = sorted({*_DESCRIPTION, _WEIGHTS} - set(_list_files(name)))
        if not missing:
            with _no_waiting_out_limits():
                fetched = [
                    huggingface_hub.hf_hub_download(name, file, revision=revision, tqdm_class=_bar(name))
                    for file in files
                ]
            return Path(fetched[0]).parent
    except Exception as error:  # the hub's client has no one base class for its failures
        raise HubUnreachableError(
            f"Cannot get {name} from the Hugging Face hub: {_cause(error)}, or give a folder that holds the model."
        ) from error
    raise HubUnreachableError(
        f"{name} has no {missing[0]} on the Hugging Face hub. Choose another model, or save this one in a "
        "folder with safetensors weights and a fast tokenizer."
    )


def _bar(name: str) -> type:
    """Return a progress bar that shows only in a terminal, and leaves nothing behind."""
    from huggingface_hub.utils import tqdm

    # While a training's own bar has standard error, each update becomes a line above it.
    pause = 0.5 if sys.stderr is sys.__stderr__ else 15
    quiet = {
        "desc": f"Fetching {name}",
        "disable": None,
        "leave": False,
        "delay": pause,
        "mininterval": pause,
    }

    class Bar(tqdm):
        def __init__(self, *args: Any, **settings: Any) -> None:
            super().__init__(*args, **settings | quiet)

    return Bar


def open_pretrained(name: str) -> Pretrained:
    """Fetch the description of a model by its name on the hub, or open a folder in the same layout."""
    folder = _fetch(name, _DESCRIPTION)
    try:
        config, tokenizer = (dict(json.loads((folder / file).read_bytes())) for file in _DESCRIPTION)
        vocabulary = read_vocabulary(name, tokenizer)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise RationaleError(f"The JSON files of {name} are damaged ({error}). Fetch them again.") from error
    return Pretrained(name, "" if Path(name).is_dir() else folder.name, config, vocabulary)
