"""What a model call costs, and how much a model can read, from the offline tables of genai-prices."""

import math
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from adwnb.schema.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


def cost_usd(usage: Usage) -> float | None:
    """The list price of one call. Calls are priced one by one, since long prompts have rates of their own."""
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    read, written = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    price = _price(
        usage.model,
        input_tokens=usage.input_tokens + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=usage.output_tokens,
    )
    return float(price.total_price) if price else None


def billed_usd(reported: Mapping[str, Any]) -> float | None:
    """What a reply's `usage` says was charged. With one's own provider key, OpenRouter's `cost` is only its fee."""
    amounts = [reported.get("cost")]
    if reported.get("is_byok"):
        amounts.append((reported.get("cost_details") or {}).get("upstream_inference_cost"))
    valid = [amount for amount in amounts if isinstance(amount, int | float) and 0 <= amount < math.inf]
    return float(sum(valid)) if len(valid) == len(amounts) else None


@cache
def context_window(model: str) -> int | None:
    price = _price(model, input_tokens=0)
    return price.model.context_window if price else None


def _price(model: str, **tokens: int) -> "PriceCalculation | None":
    import genai_prices

    name = model.rpartition("/")[2]  # gateways say openai/gpt-5.4
    if ":" in name and not name.startswith("ft:"):
        return None  # deepseek-r1:8b runs on the user's machine, and would match the hosted model's price
    try:
        return genai_prices.calc_price(genai_prices.Usage(**tokens), name)
    except LookupError:
        return None
