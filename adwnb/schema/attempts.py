"""Several builds of one plan, ranked."""

from typing import TYPE_CHECKING, Literal

from adwnb.schema.base import Frozen
from adwnb.schema.results import Result
from adwnb.schema.wording import money

if TYPE_CHECKING:
    import pandas as pd

Standing = Literal["passed", "waiting", "red", "refused", "failed"]
"""Best first: the checks hold; a person must decide; checks fail; gates said no; it could not finish."""


class Attempt(Frozen):
    run_id: str
    label: str
    model: str | None
    instructions: str
    standing: Standing
    note: str
    tests_passed: int
    tests_failed: int
    fix_rounds: int
    cost_usd: float | None
    tokens: int
    seconds: float
    changed_files: list[str]
    diff: str

    @property
    def passed(self) -> bool:
        return self.standing == "passed"


class Attempts(Result):
    """`ranked` goes by evidence, then by cost."""

    ranked: list[Attempt]

    @property
    def best(self) -> Attempt:
        return self.ranked[0]

    @property
    def frame(self) -> "pd.DataFrame":
        """A row for each attempt, the best first."""
        import pandas as pd

        rows = [attempt.model_dump(exclude={"diff"}) | {"passed": attempt.passed} for attempt in self.ranked]
        return pd.DataFrame(rows).astype({"cost_usd": "Float64", "standing": "category"})

    def __getitem__(self, index: int) -> Attempt:
        return self.ranked[index]

    def __len__(self) -> int:
        return len(self.ranked)

    def text(self) -> str:
        return "\n".join(
            f"{rank}. {one.label} (run {one.run_id}): {one.standing}, {money(one.cost_usd)}. {one.note}"
            for rank, one in enumerate(self.ranked, 1)
        )
