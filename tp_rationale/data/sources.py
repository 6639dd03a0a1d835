"""The ways into the data layer."""

from pathlib import Path

from tp_rationale.data.examples import Dataset
from tp_rationale.data.messages import Notify, ignore
from tp_rationale.data.presets import load_preset
from tp_rationale.data.settings import DataSettings


def load_dataset(
    settings: DataSettings,
    data_dir: str | Path | None = None,
    download: bool = False,
    notify: Notify = ignore,
) -> Dataset:
    """Read the splits of a preset or of the user's own files."""
    return load_preset(settings, data_dir, download, notify)
