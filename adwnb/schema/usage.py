"""What a model call used."""

from adwnb.schema.base import Frozen


class Usage(Frozen):
    """The four token counts do not overlap. Whatever is not known is None, never zero."""

    model: str
    input_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    seconds: float = 0.0

    @property
    def tokens(self) -> int:
        counts = (self.input_tokens, self.cache_read_tokens, self.cache_write_tokens, self.output_tokens)
        return sum(count or 0 for count in counts)
