"""The settings that a saved network needs in order to be built again."""

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class NetworkSettings(Section):
    width: int = Field(default=128, ge=8, le=2048)
    layers: int = Field(default=3, ge=1, le=16)
    move_width: int = Field(default=64, ge=8, le=1024)
    critic_width: int = Field(default=128, ge=8, le=2048)
