"""Makes the fixture of the current model format: `PYTHONPATH=.:tests python tests/formats/make_fixture.py`.

Run it when a format version is raised, and keep the older folders. It writes, in `<version>/`:

config.yaml        every setting of a tiny training on synthetic notes, with a target of each kind
model.tar.gz       the model that it gave
rows.tar.gz        the rows that lie beside its base folder
checkpoint.tar.gz  the same training's unfinished run, part of the way through the game
recorded.json      the model's answers, and where the checkpoint stands
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

import yaml
from several import READING, tasting_notes

from tp_rationale import Listener
from tp_rationale.datasets.sources import dataset_from_memory
from tp_rationale.pipeline import train_on
from tp_rationale.runtime import load_tensorflow
from tp_rationale.settings.presets import load_config
from tp_rationale.store.metadata import FORMAT_VERSION

SETTINGS = READING | {
    "name": "fixture",
    "vectors": "corpus",
    "corpus_size": 16,
    "game_steps": 30,
}
STORED_STEP = 27
AWKWARD = ["", "🍺 Café: didn't pour\u00a0a THICK head, zymurgically murky!", "no head"]


def pack(folder: Path, archive: Path) -> None:
    """Store a folder's files with no owner and no time."""
    with tarfile.open(archive, "w:gz") as file:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and path.name != "lock":
                member = tarfile.TarInfo(path.relative_to(folder).as_posix())
                member.size = path.stat().st_size
                with path.open("rb") as content:
                    file.addfile(member, content)


def make(folder: Path, base: Path) -> None:
    load_tensorflow()
    from tp_rationale.training import loop

    class Snapshot(Listener):
        def advanced(self, phase: str, step: int, steps: int) -> None:
            if phase == "game":
                loop.CHECKPOINT_SECONDS = -1.0
                if step == STORED_STEP + 1:  # a step is announced before it is stored
                    (run,) = base.glob("unfinished/*")
                    pack(run, folder / "checkpoint.tar.gz")

    config = load_config(None, SETTINGS)
    dataset = dataset_from_memory(config, tasting_notes(400))
    folder.mkdir(exist_ok=True)
    model = train_on(config, dataset, base, Snapshot())
    pack(model.path, folder / "model.tar.gz")
    pack(model.rows_file("train").parent, folder / "rows.tar.gz")
    (folder / "config.yaml").write_text(yaml.safe_dump(model.metadata["config"], sort_keys=False), "utf-8")
    answers = model.explain([str(row.text) for row in dataset.test[:5]] + AWKWARD)
    recorded = {"checkpoint": ["game", STORED_STEP], "answers": [each.to_dict() for each in answers]}
    (folder / "recorded.json").write_text(json.dumps(recorded, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(__file__).parent / str(FORMAT_VERSION), Path(scratch, "base"))
    print(f"Wrote the fixture of format {FORMAT_VERSION}.", file=sys.stderr)
