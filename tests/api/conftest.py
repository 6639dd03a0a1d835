import pytest

from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.runtime import load_tensorflow

load_tensorflow()


@pytest.fixture(scope="session")
def unseen(tiny_model):
    """Synthetic reviews that `tiny_model` was not trained on, with their planted evidence."""
    seen = {row.text for row in tiny_model.split("train")}
    return [row for row in beer_reviews(200, seed=1) if row.text not in seen]
