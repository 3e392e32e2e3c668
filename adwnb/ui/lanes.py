"""Laying a run's spans out in a lane for each owner."""

from dataclasses import dataclass, field

from adwnb.schema.inspection import Span

_LONGEST_WAIT = 0.15
"""As a share of the time at work, so that a night's wait does not squeeze the rest to nothing."""


@dataclass(frozen=True)
class Bar:
    """`left` and `width` are in per cent."""

    span: Span
    left: float
    width: float


@dataclass
class Lane:
    owner: str
    seconds: float = 0.0
    bars: list[Bar] = field(default_factory=list)


def lanes(spans: list[Span]) -> list[Lane]:
    longest = _LONGEST_WAIT * sum(span.seconds for span in spans if not span.waiting)
    lengths = [min(span.seconds, longest) if span.waiting else span.seconds for span in spans]
    scale, left = 100 / (sum(lengths) or 1), 0.0
    by_owner: dict[str, Lane] = {}
    for span, length in zip(spans, lengths, strict=True):
        lane = by_owner.setdefault(span.owner, Lane(span.owner))
        lane.seconds += span.seconds
        lane.bars.append(Bar(span, left, length * scale))
        left += length * scale
    return list(by_owner.values())
