"""Which version is served: the highest in the base folder that loads and answers."""

import contextlib
from pathlib import Path
from typing import Any, NamedTuple

from tp_rationale.errors import RationaleError
from tp_rationale.messages import Notify
from tp_rationale.serving.signature_defs import signature_defs
from tp_rationale.store import folders
from tp_rationale.store.session import Session
from tp_rationale.store.stored import StoredModel


class Version(NamedTuple):
    """A loaded version. It needs its folder no more, and lasts as long as a request holds it."""

    number: int
    model: StoredModel
    session: Session
    """`model.served`, which would wait for a lock while another version loads."""
    signatures: dict[str, Any]


def _number(folder: Path) -> int:
    return int(folder.name) if folder.name.isdecimal() else 1


def _load(folder: Path) -> Version:
    model = StoredModel(folder)
    model.served.run([b"A model that cannot answer must not be served."])
    return Version(_number(folder), model, model.served, signature_defs(folder))


def _stamp(folder: Path) -> list[tuple[Path, int, int]]:
    """Return what changes when a folder's files do, as they do while it is being copied or mended."""
    return [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(folder.rglob("*"))]


class Watcher:
    """A base folder's versions, or one version alone. `path` is what `--model` takes."""

    current: Version

    def __init__(self, path: str | None, notify: Notify) -> None:
        found = folders.find_model(path).absolute()
        if path is not None and folders.is_version(folders.locate(path)):
            self._base, self._only = None, found.resolve()
            self.name = (folders.base_of(found) if self._only.name.isdecimal() else self._only).name
        else:
            self._base = found.parent
            self.name = (self._base.resolve() if self._base.name == ".." else self._base).name
        self._notify = notify
        self._refused: dict[Path, object] = {}
        self.ended: dict[int, bool] = {}
        """The versions that were tried and are not served, each with whether it loaded."""

    def _highest_first(self) -> list[Path]:
        return folders.versions(self._base)[::-1] if self._base else [self._only]

    def start(self) -> None:
        """Load the first version, or raise the error of the only one."""
        if len(found := self._highest_first()) == 1:
            self._serve(found[0])
        else:
            self.check()
        if not hasattr(self, "current"):
            raise RationaleError(f"No version in {self._base} can be served. Restore one, or train again.")

    def check(self) -> None:
        """Move to the version that should be served now. One that is refused is tried again when it changes."""
        served = getattr(self, "current", None)
        with contextlib.suppress(OSError):  # a folder has just been moved, which the next check will see
            for folder in self._highest_first():
                if served and folder == served.model.path:
                    return
                if self._refused.get(folder) == (stamp := _stamp(folder)):
                    continue
                try:
                    self._serve(folder)
                except Exception as error:  # whatever is wrong with it, the served version must go on
                    self._refused[folder] = stamp
                    self.ended = self.ended | {_number(folder): False}
                    self._notify(f"Version {folder.name} is not served. {error}")
                else:
                    if served:
                        self.ended = self.ended | {served.number: True}
                        self._notify(f"Now serving {self.current.model.id}.")
                    return

    def _serve(self, folder: Path) -> None:
        self.current = _load(folder)
