"""The small trained model that finds the sounds that a sentence claims. These are its labels."""

from typing import Literal, get_args

Topic = Literal["sound", "other", "silence", "refusal"]
Stance = Literal["asserted", "hedged", "denied"]
Role = Literal["none", "object", "action"]
TOPICS: tuple[Topic, ...] = get_args(Topic)
STANCES: tuple[Stance, ...] = get_args(Stance)
ROLES: tuple[Role, ...] = get_args(Role)
