"""What a shell command gave."""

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
