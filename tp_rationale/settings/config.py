"""Every setting in its group, with its default. docs/settings.md says what each does.

`Config` inherits the groups, so names are flat. `defaults.py` has the departures that follow from the data.
"""

from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PlainSerializer, model_validator

from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.settings.steps import TYPICAL

FORMAT_VERSION = 3
Variant = Literal["lei", "minimax", "introspective", "introspective-minimax"]
EncoderKind = Literal["bilstm", "transformer"]
Unit = Literal["token", "word", "phrase", "sentence"]
MemberKind = Literal["bilstm", "ngrams", "encoder", "vectors"]
"""Besides the BiLSTM and the sentence encoder, the modules of `encoders/static/`."""


def _split(value: Any) -> Any:
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


_Name = TypeVar("_Name")
Names = Annotated[
    tuple[_Name, ...],
    BeforeValidator(_split),
    AfterValidator(lambda names: tuple(dict.fromkeys(names))),
    PlainSerializer(list),  # so that a dumped config equals one read back from JSON or YAML
]
"""A list, or names joined by commas."""


class Group(BaseModel):
    """Settings that belong together."""

    model_config = DataSettings.model_config


class TextSettings(Group):
    """How a text is cut up, and which vectors its words get."""

    max_length: int = Field(4096, ge=8, le=100_000)
    unit: Unit = "phrase"
    phrase_length: int | None = Field(None, ge=2, le=200)
    language: str = Field("en", min_length=1)
    vectors: str = Field("auto", min_length=1)
    pretrained_size: int = Field(256, ge=1, le=4096)
    corpus_size: int = Field(100, ge=1, le=1024)

    @property
    def reads_phrases(self) -> bool:
        """Whether the model has phrase players, and not word players."""
        return self.unit in ("phrase", "sentence")


class PlayerSettings(Group):
    """What the players are made of."""

    members: Names[MemberKind] = Field(get_args(MemberKind), min_length=1)
    sentence_encoders: Names[str] = ()
    encoder: EncoderKind = "bilstm"
    generator_encoder: EncoderKind | None = None
    transformer: str = "sentence-transformers/all-MiniLM-L6-v2"
    transformer_window: int = Field(128, ge=8, le=512)
    fine_tune: bool = True
    transformer_rate_scale: float = Field(0.04, gt=0)
    units: int = Field(64, ge=2, le=2048)
    lstm_window: int | None = Field(None, ge=2)
    dropout: float = Field(0.25, ge=0, lt=1)
    word_dropout: float = Field(0.05, ge=0, lt=1)


class EvidenceSettings(Group):
    """The mask that pre-training copies."""

    evidence: Literal["gradient", "aspects", "auto"] = "auto"
    evidence_window: int = Field(1, ge=1, le=101)
    aspect_steps: int = Field(1500, ge=1)


class ClassifierSettings(EvidenceSettings, PlayerSettings, TextSettings, DataSettings):
    """All that the phases before the generator's depend on. Runs that agree on it can share those."""

    seed: int = Field(0, ge=0, lt=2**31)
    default_label: str = Field("auto", min_length=1)
    """The catch-all class: `auto`, a class, or `none`."""
    batch_size: int = Field(64, ge=1, le=65_536)
    batch_words: int = Field(12_000, ge=1)
    class_weighting: float = Field(0.0, ge=0, le=1)
    classifier_steps: int = Field(TYPICAL["classifier_steps"], ge=1)
    classifier_rate: float = Field(4e-3, gt=0)
    classifier_rounds: int = Field(1, ge=1)


class BudgetSettings(Group):
    """How large a rationale is."""

    words: float | None = Field(None, ge=1)
    fraction: float | None = Field(None, gt=0, le=1)
    pieces: float | None = Field(None, ge=1)
    max_words: int | None = Field(None, ge=1, le=100_000)
    headroom: float = Field(0.025, ge=0, le=0.04)
    fit_budget: bool = False

    def describe_budget(self) -> str:
        """Return the budget in words, such as `8 words in 4 pieces`."""
        size = f"{self.words:g} words" if self.words else f"{self.fraction or 0:.0%} of the words"
        size = size if self.words or self.fraction else "as many words as are enough"
        pieces = f" in {self.pieces:g} pieces" if self.pieces else ""
        return size + pieces + (f", at most {self.max_words} words a text" if self.max_words else "")

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if self.words and self.fraction:
            raise ValueError("give the budget as words or as fraction, not both")
        if self.words and self.max_words and self.max_words < self.words:
            raise ValueError(f"max_words must be at least words ({self.words:g}), got {self.max_words}")
        return self


class ScheduleSettings(Group):
    """How long and how fast the generator and the predictors learn."""

    warm_start: bool = True
    pretraining_steps: int = Field(120, ge=0)
    game_steps: int = Field(TYPICAL["game_steps"], ge=0)
    final_steps: int = Field(TYPICAL["final_steps"], ge=0)
    checks: int = Field(5, ge=1)
    generator_rate: float = Field(1e-3, ge=0)
    predictor_rate: float = Field(1.5e-3, gt=0)
    complement_rate: float = Field(6e-3, gt=0)
    rate_decay: bool = True
    decoupled_rates: bool = False


class GameSettings(Group):
    """Who plays, and for what."""

    variant: Variant = "introspective-minimax"
    generator: str = "recurrent"
    sentence_weight: float = Field(0.0, ge=0, le=0.99)
    packing: bool = True
    distillation: float = Field(0.8, ge=0, le=1)
    estimator: Literal["reinforce", "straight-through"] = "reinforce"
    reward: str = "probability"
    masks: int = Field(2, ge=1, le=64)
    baseline: Literal["other-masks", "moving"] = "other-masks"
    exploration: float = Field(0.05, ge=0, lt=1)
    complement_weight: float = Field(1.0, ge=0)
    margin: float = Field(1.0, ge=0)
    penalty: Literal["adaptive", "hinge"] = "adaptive"
    word_penalty: float = Field(1.0, ge=0)
    piece_penalty: float = Field(1.0, ge=0)
    entropy: float = Field(0.05, ge=0)
    anchor: float = Field(0.0, ge=0)

    @property
    def introspective(self) -> bool:
        """Whether the generator is given the classifier's guess."""
        return self.variant.startswith("introspective")

    @property
    def third_player(self) -> bool:
        """Whether the complement predictor's failure is rewarded."""
        return self.variant.endswith("minimax")

    @model_validator(mode="after")
    def _can_estimate(self) -> Self:
        if self.estimator == "straight-through" and (self.packing or self.reward == "accuracy"):
            raise ValueError(
                "straight-through needs gradients: set packing=false, and a reward other than accuracy"
            )
        if self.estimator == "reinforce" and self.baseline == "other-masks" and self.masks < 2:
            raise ValueError(
                "one mask has no others for its baseline: set baseline=moving, or masks=2 or more"
            )
        return self


class Config(GameSettings, ScheduleSettings, BudgetSettings, ClassifierSettings):
    """The settings of one training."""

    format_version: int = Field(FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    name: str = Field("model", pattern=r"^[^/\\.\x00-\x1f][^/\\\x00-\x1f]*$")
    quality: Literal["fastest", "fast", "best"] = "fast"
    recipe: Literal["default", "paper", "dr", "mcd"] = "default"
    required_accuracy: float | None = Field(None, gt=0, le=1)
    per_class: bool = False
    required_recall: float | None = Field(None, gt=0, lt=1)

    @property
    def uses_transformer(self) -> bool:
        """Whether the finished model has one in a network."""
        return "transformer" in (self.encoder, self.generator_encoder)

    @property
    def tunes_encoder(self) -> bool:
        """Whether phrase players fine-tune a sentence encoder."""
        return self.reads_phrases and self.encoder == "transformer" and self.fine_tune

    def part(self, group: type[BaseModel]) -> dict[str, Any]:
        """Return the values of one group of settings."""
        return self.model_dump(include=set(group.model_fields))

    @model_validator(mode="after")
    def _has_classes(self) -> Self:
        if self.task == "regression" and self.required_accuracy:
            raise ValueError("required_accuracy needs classes: leave it out for regression")
        if self.task == "regression" and self.required_recall:
            raise ValueError("required_recall needs classes: leave it out for regression")
        if self.classes and (self.dataset, self.task, self.reads_phrases) != (
            "table",
            "classification",
            True,
        ):
            raise ValueError(
                "classes are for phrase players on your own texts: leave out the unit and the task"
            )
        if self.classes and (
            "encoder" not in self.members or (self.vectors == "corpus" and not self.sentence_encoders)
        ):
            raise ValueError("classes need a sentence encoder: leave out quality, members and vectors")
        if self.per_class and not self.required_accuracy:
            raise ValueError("per_class needs an accuracy for each class to meet: give required_accuracy too")
        return self
