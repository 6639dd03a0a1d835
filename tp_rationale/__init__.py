"""Text classifiers that show their evidence.

    model = tp_rationale.train("reviews.csv", words=8)
    model.explain(["Huge tan head, thick lacing."])

Each name is imported when it is first used, so importing the package does not load TensorFlow.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tp_rationale.calibrating import calibrate
    from tp_rationale.errors import RationaleError, UsageError
    from tp_rationale.estimator import RationaleClassifier
    from tp_rationale.inference.results import Explanation, Explanations, Passage, RunnerUp, Span
    from tp_rationale.model import Model, load
    from tp_rationale.pipeline import train
    from tp_rationale.plugins import register_generator, register_reward
    from tp_rationale.promotion import compare, promote, roll_back
    from tp_rationale.reports.evaluation import Evaluation
    from tp_rationale.training.events import Listener

__version__ = "0.2.0"
__all__ = [
    "Evaluation",
    "Explanation",
    "Explanations",
    "Listener",
    "Model",
    "Passage",
    "RationaleClassifier",
    "RationaleError",
    "RunnerUp",
    "Span",
    "UsageError",
    "calibrate",
    "compare",
    "load",
    "promote",
    "register_generator",
    "register_reward",
    "roll_back",
    "train",
]

_MODULES = {
    "calibrating": ("calibrate",),
    "errors": ("RationaleError", "UsageError"),
    "estimator": ("RationaleClassifier",),
    "reports.evaluation": ("Evaluation",),
    "inference.results": ("Explanation", "Explanations", "Passage", "RunnerUp", "Span"),
    "model": ("Model", "load"),
    "pipeline": ("train",),
    "plugins": ("register_generator", "register_reward"),
    "promotion": ("compare", "promote", "roll_back"),
    "training.events": ("Listener",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
