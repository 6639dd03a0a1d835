"""Users' own rewards and generators. A config can name one, but never causes one to be imported."""

import runpy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from tp_rationale.errors import UsageError

Part = TypeVar("Part")
_PLUGINS: dict[str, dict[str, Any]] = {"reward": {}, "generator": {}}


def _register(kind: str, name: str, part: Callable[..., Any]) -> None:
    if not isinstance(name, str) or not callable(part):
        raise UsageError(
            f"register_{kind} takes a name and then a function or a class, "
            f"got {type(name).__name__} and {type(part).__name__}."
        )
    _PLUGINS[kind][name] = part


def register_reward(name: str, reward: Callable[..., Any]) -> None:
    """Make `reward(outcome, config)` available as the setting `reward: <name>`."""
    _register("reward", name, reward)


def register_generator(name: str, factory: Callable[..., Any]) -> None:
    """Make `factory(config, encoder, outputs, random)` available as the setting `generator: <name>`."""
    _register("generator", name, factory)


def registered(kind: str, name: str, built_in: Mapping[str, Part]) -> Part:
    """Return the reward or the generator of that name."""
    if name in built_in and name in _PLUGINS[kind]:  # the stored config would not say which one ran
        raise UsageError(f"{name!r} is a built-in {kind}. Register yours under another name.")
    known = {**built_in, **_PLUGINS[kind]}
    if name not in known:
        raise UsageError(
            f"There is no {kind} called {name!r}. Choose from {', '.join(known)}, "
            f"or register yours with tp_rationale.register_{kind} in a file given to --plugin."
        )
    return known[name]


def load_plugin(path: str | Path) -> None:
    """Run a Python file that registers rewards or generators."""
    if not Path(path).is_file():
        raise UsageError(f"There is no plug-in file at {path}. Give the path of a Python file.")
    runpy.run_path(str(path))
