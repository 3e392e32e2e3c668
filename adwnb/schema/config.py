"""The settings in `adwnb.toml` or `[tool.adwnb]`."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from adwnb.schema.base import Frozen
from adwnb.schema.errors import suggest

Tier = Literal["light", "base", "heavy"]
TIERS: tuple[Tier, ...] = ("light", "base", "heavy")
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Approvals = Literal["ask", "auto"]
ToolPolicy = Literal["allow", "ask", "deny"]

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


def _inside_project(glob: str) -> str:
    parts = glob.split("/")
    if not parts[0] or ".." in parts or set(parts) <= {".", ""} or any("**" in part != "**" for part in parts):
        raise ValueError(f"{glob!r} must be a path or glob inside the repository")
    return glob


def _for_each_tier(value: object) -> object:
    return dict.fromkeys(TIERS, value) if isinstance(value, str) else value


class Section(Frozen):
    model_config = ConfigDict(strict=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(key, cls.model_fields)}")
        return values


class Tiers(Section):
    """A tier left out takes the backend's default."""

    light: Text | None = None
    base: Text | None = None
    heavy: Text | None = None


class Models(Tiers):
    """The main backend's tiers, and under `of` those of each table `[models.BACKEND]`."""

    of: dict[str, Tiers] = {}

    @model_validator(mode="before")
    @classmethod
    def _gather_tables(cls, values: Any) -> Any:
        if not isinstance(values, dict) or "of" in values:
            return values
        tables = {key: value for key, value in values.items() if isinstance(value, dict) and key not in TIERS}
        return {key: value for key, value in values.items() if key not in tables} | {"of": tables}


class Limits(Section):
    usd: float = Field(default=5.0, gt=0)
    tokens: int = Field(default=20_000_000, gt=0)
    turns: int = Field(default=200, gt=0)
    command_seconds: float = Field(default=120, gt=0)
    agent_seconds: float = Field(default=3600, gt=0)
    check_seconds: float = Field(default=900, gt=0)
    fix_rounds: int = Field(default=3, ge=0)
    review_rounds: int = Field(default=3, ge=0)


class Config(Section):
    backend: Text | None = None
    backends: dict[str, Text] = {}
    model_set: Literal["base", "heavy", "ladder"] = "base"
    api: Literal["auto", "chat", "responses"] = "auto"
    effort: Annotated[dict[Tier, Effort], BeforeValidator(_for_each_tier)] = {}
    runs_dir: Text = "runs"
    sandbox: bool = True
    network: bool = False
    readable: Texts = []
    pass_env: Texts = []
    provide: list[Annotated[Text, AfterValidator(_inside_project)]] = []
    artifacts: list[Annotated[Text, AfterValidator(_inside_project)]] = []
    setup: Texts = []
    protected: Texts = []
    known_failures: Texts = []
    models: Models = Field(default_factory=Models)
    limits: Limits = Field(default_factory=Limits)
    tools: dict[str, ToolPolicy] = {}
    instructions: dict[str, str] = {}
    timeouts: dict[str, Annotated[float, Field(gt=0)]] = {}
    checks: dict[str, Annotated[Texts, Field(min_length=1)]] = {}
