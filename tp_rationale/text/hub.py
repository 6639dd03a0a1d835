"""Reading a BERT-family model from the Hugging Face hub or a folder. Only JSON and safetensors are opened."""

import json
import logging
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from tp_rationale.errors import RationaleError

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_PATIENCE_SECONDS = 30


class HubUnreachableError(RationaleError):
    """The model is neither in the cache nor to be had from the hub."""


@dataclass
class Pretrained:
    """A model's files on this machine."""

    name: str
    config: dict[str, Any]
    pieces: list[str]
    """The vocabulary. A piece that continues a word starts with `##`."""
    word_piece: bool
    """Whether the model's own tokenizer is WordPiece; otherwise `pieces` were rewritten in its form."""
    strip_accents: bool
    weights: Path

    def tensors(self, ending: str = "") -> dict[str, np.ndarray]:
        """Read the weights whose names end in `ending`."""
        try:
            with safetensors.safe_open(self.weights, "numpy") as file:
                names = [name for name in list(file.keys()) if name.endswith(ending)]
                found = {name: file.get_tensor(name).astype(np.float32, copy=False) for name in names}
        except (safetensors.SafetensorError, OSError) as error:
            raise RationaleError(
                f"The weights of {self.name} are damaged ({error}). Delete {self.weights} and fetch it again."
            ) from error
        except TypeError as error:
            raise RationaleError(
                f"The weights of {self.name} are of a type that NumPy lacks ({error}). Save them as float32."
            ) from error
        if not found:
            raise RationaleError(f"{self.name} has no {ending or 'weights'}. Choose a BERT-family model.")
        return found


def _fetch(name: str, filename: str) -> Path:
    if Path(name).is_dir():
        if not (Path(name) / filename).is_file():
            raise RationaleError(
                f"{name} has no {filename}. Save the model there in the Hugging Face layout."
            )
        return Path(name) / filename
    import huggingface_hub

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        cached = huggingface_hub.try_to_load_from_cache(name, filename)
        if isinstance(cached, str):
            return Path(cached)
        _knock(huggingface_hub.hf_hub_url(name, filename))
        return Path(huggingface_hub.hf_hub_download(name, filename))
    except Exception as error:  # the hub's client has no one base class for its failures
        raise HubUnreachableError(
            f"Cannot get {filename} of {name} from the Hugging Face hub ({type(error).__name__}). "
            "Check the name and the network, or give a folder that holds the model."
        ) from error


def _knock(url: str) -> None:
    """Fail soon if the hub does not answer: its client would retry for minutes."""
    from huggingface_hub import get_session

    failures: list[Exception] = []

    def ask() -> None:
        try:
            get_session().head(url, timeout=_PATIENCE_SECONDS)
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(_PATIENCE_SECONDS)
    if failures or thread.is_alive():
        raise failures[0] if failures else TimeoutError()


def open_pretrained(name: str) -> Pretrained:
    """Fetch a model by its name on the hub, or open a folder in the same layout."""
    try:
        config = dict(json.loads(_fetch(name, "config.json").read_bytes()))
        tokenizer = json.loads(_fetch(name, "tokenizer.json").read_bytes())
        vocabulary = tokenizer["model"]["vocab"]
        word_piece = "continuing_subword_prefix" in tokenizer["model"] and "merges" not in tokenizer["model"]
        if word_piece:
            pieces = sorted(vocabulary, key=vocabulary.get)
        elif isinstance(vocabulary, list):  # SentencePiece marks the pieces that begin a word
            pieces = [piece[1:] if piece.startswith("▁") else "##" + piece for piece, _ in vocabulary]
        else:
            raise RationaleError(f"{name} has a byte-pair tokenizer. Choose a model that uses WordPiece.")
        normalizer = tokenizer.get("normalizer") or {}
        strip_accents = normalizer.get("strip_accents")
        if strip_accents is None:  # BERT then strips them if it lowers the case
            strip_accents = normalizer.get("lowercase", False)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise RationaleError(f"The JSON files of {name} are damaged ({error}). Fetch them again.") from error
    return Pretrained(name, config, pieces, word_piece, strip_accents, _fetch(name, "model.safetensors"))
