"""A training's history as TensorBoard logs."""

import importlib.util
from pathlib import Path
from typing import Any

from tp_rationale.errors import RationaleError
from tp_rationale.files import writing
from tp_rationale.training.events import Listener, Row


class TensorBoardLog(Listener):
    """Writes each check's numbers under `<phase>/<name>`."""

    def __init__(self, folder: Path) -> None:
        if importlib.util.find_spec("tensorboard") is None:
            raise RationaleError(
                'TensorBoard is not installed. Install the extra: pip install ".[tensorboard]"'
            )
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.writer: Any = None

    def checked(self, row: Row) -> None:
        import tensorflow as tf

        self.writer = self.writer or tf.summary.create_file_writer(str(self.folder))
        with self.writer.as_default(step=row["step"]):
            for name, value in row.items():
                if isinstance(value, float):
                    tf.summary.scalar(f"{row['phase']}/{name}", value)
        self.writer.flush()

    def close(self) -> None:
        if self.writer:
            self.writer.close()
