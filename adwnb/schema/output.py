"""What a shell command gave."""

from adwnb.schema.masking import mask
from adwnb.schema.results import Result


class Output(Result):
    """`output` is standard output and standard error together: all of it, or its head and tail when it is long."""

    command: str
    exit_code: int
    output: str
    seconds: float
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out

    @property
    def ending(self) -> str:
        return f"timed out after {self.seconds:.0f} s" if self.timed_out else f"exit code {self.exit_code}"

    def text(self) -> str:
        return f"$ {self.command}\n{self.output.rstrip()}\n[{self.ending}]"


def clip(text: str, limit: int) -> str:
    """`text`, or its head and tail if it has more than `limit` characters."""
    if len(text) > limit:
        text = mask(text)  # half a secret would no longer be known for one
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[... {len(text) - limit:,} characters left out ...]\n{text[-(limit // 2) :]}"
