"""One version of a model, loaded: its answers and its rows. Heavy imports wait until they are needed."""

import functools
import gzip
import json
import os
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from tp_rationale import migrations
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Example
from tp_rationale.files import Arrays, file_hash, read_arrays
from tp_rationale.inference.results import Explanation, Explanations
from tp_rationale.inference.unpacking import NEEDED, unpack, unpack_passages
from tp_rationale.runtime import load_tensorflow
from tp_rationale.store import folders, stored_rows
from tp_rationale.store.metadata import REMEDY, Metadata, damaged, read_metadata, verify_files
from tp_rationale.store.session import DEFAULT, Session, has_transformer
from tp_rationale.targets import Targets

if TYPE_CHECKING:
    from tp_rationale.settings.config import Config
    from tp_rationale.training.held_out import HeldOut


class StoredModel:
    """A version's folder. Each file is checked against its checksum before it is used."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).absolute()
        self.metadata: Metadata = read_metadata(Path(path))
        self.targets = Targets.from_json(self.metadata["targets"])
        graph = [
            name for name in self.metadata["files"] if not name.startswith((folders.EXTRA, "fingerprint.pb"))
        ]
        verify_files(Path(path), self.metadata, graph)

    def __repr__(self) -> str:
        return f"<Model {self.id}{', trained on the synthetic sample' if self.synthetic else ''}>"

    def __reduce__(self) -> tuple[Callable, tuple]:
        return _unpickle, (type(self), self.path, self.identity)

    @property
    def identity(self) -> str:
        """What tells this model's files from any other's."""
        return self.metadata.get("checksum") or self.metadata["fingerprint"]

    @property
    def id(self) -> str:
        """`<name>/<version>@<hash of the weights>`."""
        place = f"{folders.CANDIDATES}/" if self.path.parent.name == folders.CANDIDATES else ""
        return f"{self.metadata['config']['name']}/{place}{self.path.name}@{self.metadata['fingerprint']}"

    @property
    def labels(self) -> list[str]:
        """The class names, or the tags' names. Ratings and other models of several targets have none."""
        if self.targets.several:
            return self.targets.names if self.targets.are_tags else []
        return list(self.targets[0].labels)

    @property
    def synthetic(self) -> bool:
        """Whether it was trained on the synthetic sample."""
        return self.metadata["synthetic"]

    @property
    def has_older_graph(self) -> bool:
        """Whether it is of format 1 or 2, whose graphs have no players to ask."""
        return self.metadata["format_version"] < 3

    @property
    def reads_phrases(self) -> bool:
        """Whether it has phrase players. Older formats had word players, whatever their unit."""
        return "tolerance" in self.metadata["calibration"]

    @property
    def scores(self) -> dict[str, Any]:
        """Its scores at the end of training, on dev or by cross-validation."""
        return self.metadata["scores"]

    @functools.cached_property
    def config(self) -> "Config":
        """Every setting that it was trained with."""
        from tp_rationale.settings.presets import make_config

        try:
            return make_config(migrations.current(self.metadata["config"]))
        except UsageError as error:
            state = f"has settings that this release cannot use ({str(error).split('. ')[0].rstrip('.')})"
            raise damaged(self.path / folders.EXTRA / "model.json", state) from error

    @property
    def about(self) -> dict[str, Any]:
        """The fields that all its explanations share."""
        return {"model": self.id, "synthetic": self.synthetic, "uncalibrated": "uncalibrated" in self.scores}

    def answer(self, texts: Sequence[str], signature: str = DEFAULT, **inputs: Any) -> Explanations:
        """Return the serving graph's explanation of each text, in order."""
        found: dict[int, Explanation] = {}
        for rows, outputs in self.served.batches(texts, NEEDED, signature, **inputs):
            batch = unpack(outputs, [texts[row] for row in rows], self.targets, **self.about)
            found.update(zip(rows, batch, strict=True))
        return Explanations(found[row] for row in range(len(texts)))

    def passages(self, texts: Sequence[str]) -> Explanations:
        """Return each document's explanation, with the sentences in it that are not of a default class."""
        if not self.reads_phrases:
            raise UsageError(
                f"Passages need phrase players, which {self.id} has not. Train with --unit phrase."
            )
        found: dict[int, Explanation] = {}
        for rows, outputs in self.served.batches(texts, None, "passages"):
            batch = unpack_passages(outputs, [texts[row] for row in rows], self.targets, **self.about)
            found.update(zip(rows, batch, strict=True))
        documents = [found[row] for row in range(len(texts))]
        if all(target.default for target in self.targets):
            return Explanations(documents)
        wholes = self.answer(texts)  # without a default class, no one sentence decides
        return Explanations(
            replace(each, passages=own.passages) for each, own in zip(wholes, documents, strict=True)
        )

    def rows_file(self, name: str) -> Path:
        """Return where a split's rows are, or should be."""
        return stored_rows.find_rows(self.path, name, self.metadata["rows"].get(name, "none"))

    def has_split(self, name: str) -> bool:
        """Say whether a split's rows can be found. A copy of the base folder comes without them."""
        return name in self.metadata["rows"] and os.access(self.rows_file(name), os.R_OK)

    def _checked_rows(self, name: str) -> Path:
        if file_hash(path := self.rows_file(name)) != self.metadata["rows"][name]:
            raise damaged(path, "differs from the file that was saved")
        return path

    def split(self, name: str) -> list[Example]:
        """Return the stored rows of `train`, `dev`, `test`, `annotated` or `unlabelled`."""
        if name not in (names := (*stored_rows.SPLITS, stored_rows.UNLABELLED)):
            raise UsageError(f"A split is one of {', '.join(names)}, got {name!r}.")
        if name not in self.metadata["rows"]:
            return []
        if not self.has_split(name):
            raise RationaleError(
                f"This copy of the model has no {name} rows: {self.rows_file(name)} is missing. "
                "Put the folder of rows beside the base folder, or give rows of your own."
            )
        return stored_rows.read_split(self._checked_rows(name))

    def corrections(self) -> list[dict[str, Any]]:
        """Return the lines of the corrections that it was trained with, unless a copy has left them out."""
        if not self.has_split(stored_rows.CORRECTIONS):
            return []
        with gzip.open(self._checked_rows(stored_rows.CORRECTIONS)) as file:
            return list(map(json.loads, file))

    def seen_in(self, texts: Sequence[str], *splits: str) -> np.ndarray | None:
        """Say of each text whether it reads the same as a row of some splits, or None if that cannot be known."""
        self.load_tensorflow()
        from tp_rationale.text.same_text import same_text_keys

        if self._has_arrays("seen"):
            known = np.concatenate([self._arrays("seen")[name] for name in splits])
        elif all(map(self.has_split, splits)):
            known = same_text_keys([row.text for name in splits for row in self.split(name)], self.config)
        else:
            return None
        return np.isin(same_text_keys(texts, self.config), known)

    def history(self) -> list[dict[str, Any]]:
        """Return a row for each check during training."""
        return json.loads(self._checked(f"{folders.EXTRA}/history.json").read_bytes())

    def verify(self) -> None:
        """Check all that TF Serving reads, and every other file that has not been left out."""
        names = self.metadata["files"]
        verify_files(
            self.path,
            self.metadata,
            [n for n in names if (self.path / n).exists() or not n.startswith(folders.EXTRA)],
        )

    def _checked(self, name: str) -> Path:
        verify_files(self.path, self.metadata, [name])
        return self.path / name

    def _has_arrays(self, name: str) -> bool:
        file = f"{folders.EXTRA}/{name}.npz"
        return file in self.metadata["files"] and (self.path / file).exists()

    def _arrays(self, name: str) -> Arrays:
        return read_arrays(self._checked(f"{folders.EXTRA}/{name}.npz"), REMEDY)

    def load_tensorflow(self) -> None:
        """Import TensorFlow, set up for this model."""
        load_tensorflow(has_transformer(self.metadata))

    @property
    def served(self) -> Session:
        """The serving graph. Each process loads it once, and so does a forked child."""
        with loading():
            if "served" not in vars(self) or vars(self)["served"].process != os.getpid():
                self.served = self._serve()
            return vars(self)["served"]

    @served.setter
    def served(self, served: Session) -> None:
        vars(self)["served"] = served

    def _serve(self) -> Session:
        served = Session(self.path, self.metadata) if self.path.exists() else None
        if not served or read_metadata(self.path)["files"] != self.metadata["files"]:
            raise RationaleError(
                f"{self.id} is no longer in {self.path}: it was promoted or replaced. Load it again."
            )
        if self.metadata["format_version"] == 1:  # its `model.json` has no checksum
            labels = served.run([b""], ["labels"])["labels"][0] if "labels" in served.outputs else []
            if [label.decode() for label in labels] != self.labels:
                raise damaged(
                    self.path / folders.EXTRA / "model.json", "names other classes than the model's"
                )
        return served

    def held_out(self) -> "HeldOut | None":
        """Return what its training knew of rows that were held out, unless it was stored without that."""
        from tp_rationale.training.held_out import HeldOut

        if not self._has_arrays("held_out"):
            return None
        arrays = self._arrays("held_out")
        if "truth" not in arrays:  # format 2 had only the rows' numbers
            if not (self.has_split("train") and self.has_split("dev")):
                return None
            examples = self.split("train") + self.split("dev")
            arrays["truth"], arrays["known"] = self.targets.encode(
                [examples[row] for row in arrays["judged"]]
            )
        return HeldOut(**arrays)


def _unpickle(kind: type[StoredModel], path: Path, identity: str) -> StoredModel:
    def open_model() -> StoredModel:
        model = kind(path) if path.is_dir() else None
        if not model or model.identity != identity:
            raise RationaleError(
                f"The pickled model is not in {path} here. Put its folder there, or pickle "
                "tp_rationale.portable.PortableModel.of(model), which carries its files."
            )
        return model

    return once((kind, path, identity), open_model)  # type: ignore[arg-type]  # a class is hashable


T = TypeVar("T")
_MOST_KEPT = 4
_locks: dict[int, threading.RLock] = {}
_kept: dict[Hashable, Any] = {}


def loading() -> threading.RLock:
    """Return the lock around loading. A forked child has a new one, since its parent's may have been held."""
    return _locks.setdefault(os.getpid(), threading.RLock())


def once(key: Hashable, load: Callable[[], T]) -> T:
    """Return what `load` gave for this key before. The last few are kept, though no task holds them."""
    with loading():
        found = _kept[key] = _kept.pop(key, None) or load()
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
        return found
