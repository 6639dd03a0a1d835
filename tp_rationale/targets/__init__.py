"""What is predicted. Callers ask a target to encode, score and decode, and never which kind it is."""

from tp_rationale.targets.classes import Classes
from tp_rationale.targets.group import Targets
from tp_rationale.targets.rating import Rating
from tp_rationale.targets.tag import Tag
from tp_rationale.targets.target import Scores, Target

__all__ = ["Classes", "Rating", "Scores", "Tag", "Target", "Targets"]
