"""The names that users' scripts call. More may be added; none may go."""

import dataclasses
import inspect
from operator import attrgetter

import pytest

import tp_rationale
from tp_rationale.commands.main import program

FLAGS = {
    "train": "--data-dir --out --variant --seed --set --resume --download --text-column --label-column --dev "
    "--test --words --fraction --pieces --max-words --quality --required-accuracy --rationale-column "
    "--group-column --time-column --candidate --tensorboard --plugin --per-class --corrections "
    "--class --required-recall",
    "calibrate": "--model --required-accuracy --per-class --dev --text-column --label-column --out --candidate "
    "--format --required-recall",
    "explain": "--model --input --text-column --format --output --set --passages",
    "serve": "--model --host --port",
    "evaluate": "--model --data-dir --text-column --label-column --rationale-column --format --output --spans "
    "--quick --no-examples --set --plugin",
    "review": "--model --input --text-column --limit --format --output --set",
    "check": "--text-column --label-column --format --dev --test --set",
    "promote": "--data --text-column --label-column --dry-run --force --rollback --format",
    "reproduce": "--seed --arm --out --keep-models --data-dir --download --set --plugin",
    "study make": "--input --text-column --count --seed --output",
    "study score": "--key --format",
}
CHOICES = {
    ("train", "--variant"): "lei minimax introspective introspective-minimax",
    ("train", "--quality"): "fastest fast best",
    ("explain", "--format"): "text jsonl csv html",
    ("review", "--format"): "html jsonl xlsx label-studio",
    ("evaluate", "--format"): "text json html",
    ("check", "--format"): "text json",
    ("promote", "--format"): "text json",
    ("calibrate", "--format"): "text json",
}
# Positional parameters in their order, and after a star those that are given by name.
CALLS = {
    "train": "source labels * out dev test data_dir download resume candidate progress tensorboard settings",
    "load": "path",
    "compare": "served candidate data * settings",
    "calibrate": "model required_accuracy * per_class dev out candidate settings",
    "promote": "candidate",
    "roll_back": "base",
    "register_reward": "name reward",
    "register_generator": "name factory",
    "Model.explain": "self texts text_column",
    "Model.what_if": "self text spans",
    "Model.evaluate": "self data labels * data_dir spans quick settings",
    "Model.review": "self input * limit output format settings",
    "Model.split": "self name",
    "Model.history": "self",
}
MEMBERS = {
    "Model": "id labels synthetic scores config",
    "Explanation": "text label probabilities spans status truncated needs_review model value confidence to_dict",
    "Explanations": "_repr_html_ to_frame",
    "Span": "start end text weight key_words",
    "Evaluation": "report",
    "Listener": "notice planned advanced checked finished close",
    "RationaleClassifier": "fit predict predict_proba explain",
    "RationaleError": "args",
    "UsageError": "args",
}


def flags_of(command):
    found = program
    for name in command.split():
        found = found.commands[name]
    return {flag: parameter for parameter in found.params for flag in parameter.opts}


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_keeps_its_flags(command):
    assert set(FLAGS[command].split()) <= flags_of(command).keys()


@pytest.mark.parametrize(("command", "flag"), CHOICES)
def test_a_flag_keeps_its_choices(command, flag):
    assert set(CHOICES[command, flag].split()) <= set(flags_of(command)[flag].type.choices)


@pytest.mark.parametrize("name", CALLS)
def test_a_function_keeps_its_parameters_and_needs_no_more(name):
    parameters = inspect.signature(attrgetter(name)(tp_rationale)).parameters
    positional, named = (part.split() for part in CALLS[name].partition("*")[::2])
    assert list(parameters)[: len(positional)] == positional
    assert all(parameters[key].kind is inspect.Parameter.POSITIONAL_OR_KEYWORD for key in positional)
    assert set(named) <= parameters.keys()
    for key in parameters.keys() - {*positional, *named}:
        added = parameters[key]
        assert added.default is not added.empty or added.kind is added.VAR_KEYWORD


@pytest.mark.parametrize("name", MEMBERS)
def test_a_class_keeps_its_members(name):
    found = getattr(tp_rationale, name)
    fields = [field.name for field in dataclasses.fields(found)] if dataclasses.is_dataclass(found) else []
    assert set(MEMBERS[name].split()) <= {*dir(found), *fields}


def test_every_name_is_exported():
    assert {name.partition(".")[0] for name in [*CALLS, *MEMBERS]} <= set(tp_rationale.__all__)
