"""A model that needs no folder of the user's."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Self

from tp_rationale.model import Model
from tp_rationale.store import stored
from tp_rationale.store.session import Session


class PortableModel(Model):
    """Holds its files in memory and in its pickles, and lays them out in a temporary folder that goes with it."""

    _path: Path

    def __init__(self, files: dict[str, bytes], version: str = "1") -> None:
        self._files = {name: each for name, each in files.items() if not name.endswith(".jsonl.gz")}
        self._version = version
        super().__init__(self._lay_out())

    @classmethod
    def of(cls, model: Model) -> Self:
        """Copy a model without its rows. Its own folder may then go."""
        paths = [path for path in model.path.rglob("*") if path.is_file()]
        return cls(
            {path.relative_to(model.path).as_posix(): path.read_bytes() for path in paths}, model.path.name
        )

    @property
    def path(self) -> Path:
        """The folder, laid out again if the system has cleaned it away."""
        if not all((self._path / name).is_file() for name in self._files):
            self._path = self._lay_out()
        return self._path

    @path.setter
    def path(self, path: Path) -> None:
        self._path = path

    def _lay_out(self) -> Path:
        base = tempfile.mkdtemp(prefix="tp-rationale-")
        weakref.finalize(self, shutil.rmtree, base, ignore_errors=True)
        for name, content in self._files.items():
            path = Path(base, self._version, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return Path(base, self._version)

    def _serve(self) -> Session:
        return stored.once((self.identity, os.getpid()), super()._serve)

    def __reduce__(self) -> tuple[type, tuple]:
        return PortableModel, (self._files, self._version)
