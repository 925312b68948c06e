"""The settings that a saved network needs in order to be built again."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from agents import encoders
from envs import BadInput
from envs.checks.errors import brief


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def explained(error: ValidationError) -> BadInput:
    first = error.errors()[0]
    cause = first["msg"].removeprefix("Value error, ").lower()
    return BadInput(f"{'.'.join(map(str, first['loc']))}: {cause}, not {brief(first['input'])}")


OUR_TRUNK, OUR_MODEL = "residual", "actor-critic"
# In drawing deals. A card that one hand gains, another lacks, so the hands' logits partly repeat.
BELIEF_WEIGHT = 2 / 3


class NetworkSettings(Section):
    trunk: str = OUR_TRUNK
    model: str = OUR_MODEL
    width: int = Field(default=128, ge=8, le=2048)
    layers: int = Field(default=3, ge=1, le=16)
    move_width: int = Field(default=128, ge=8, le=1024)
    critic_width: int = Field(default=128, ge=8, le=2048)
    critic_layers: int = Field(default=3, ge=2, le=16)
    gated: bool = False
    memory: int = Field(default=0, ge=0, le=1024)
    encoder: str = encoders.ANALYSIS

    @model_validator(mode="before")
    @classmethod
    def _chosen_by_analysis(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "analysis" not in given:
            return given
        if not isinstance(analysis := given["analysis"], bool):
            raise ValueError("analysis should be true or false")
        others = {key: value for key, value in given.items() if key != "analysis"}
        return others | {"encoder": encoders.ANALYSIS if analysis else encoders.PUBLIC}

    @field_validator("encoder")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in encoders.names():
            raise ValueError(f"choose from {', '.join(encoders.names())}")
        return name

    @property
    def analysis(self) -> bool:
        return self.encoder != encoders.PUBLIC

    @property
    def users_part(self) -> tuple[str, str] | None:
        """The role and the name of the class that a user brought, if any."""
        if self.model != OUR_MODEL:
            return "model", self.model
        return None if self.trunk == OUR_TRUNK else ("trunk", self.trunk)
