"""`train` up to the point where it would start the players, so these tests train nothing."""

from types import SimpleNamespace

import pytest

import tp_rationale
from tp_rationale import pipeline
from tp_rationale.data.answers import only_question
from tp_rationale.examples import SPLITS
from tp_rationale.store import folders
from tp_rationale.store.metadata import write_metadata
from tp_rationale.store.stored_rows import write_splits
from tp_rationale.targets import Targets


class Notices(tp_rationale.Listener):
    heard = ""

    def notice(self, message):
        self.heard += message + "\n"


def store_rows(config, dataset, base, listener, candidate, **_):
    """Publish a version that has its rows and its `model.json`, and no weights."""
    targets = Targets.of(dataset.questions or [only_question(config)], dataset.train)
    (base / "draft" / folders.EXTRA).mkdir(parents=True)
    described = {"fingerprint": "0", "targets": targets.to_json(), "config": config.model_dump()}
    write_metadata(base / "draft", described | {"rows": write_splits(base, dataset)})
    return SimpleNamespace(
        path=folders.publish(base / "draft", base / folders.CANDIDATES if candidate else base),
        config=config,
        targets=targets,
        data=dataset,
        rows={row.text: row for name in SPLITS for row in getattr(dataset, name)},
        texts={name: [row.text for row in getattr(dataset, name)] for name in SPLITS},
    )


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pipeline, "train_on", store_rows)

    def train(source, **settings):
        notices = Notices()
        version = tp_rationale.train(source, out="base", progress=notices, **settings)
        version.said = notices.heard
        return version

    return train
