from pydantic import BaseModel

from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.schema.envelopes import OpenEnvelope


@phase(kind="agent", owner="agent", description="Have an agent carry out one slash command")
def command(ph: Phase, command: str, *arguments: object, output_type: type[BaseModel] = OpenEnvelope) -> BaseModel:
    """Run a slash command, such as `adw.command(run, "/patch", "Rename total to subtotal")`."""
    return ph.call(command, *arguments, output_type=output_type)
