"""Trying an endpoint without paying for it."""

import openai

from adwnb.agents.builtin.address import Address
from adwnb.agents.builtin.refusals import refusal
from adwnb.schema.errors import Failed

_SECONDS = 10
_NO_SUCH_PAGE = (404, 405, 501)


def reach(address: Address, models: list[str]) -> str:
    """What the endpoint's list of models shows. Raises `Failed`, with the fix, if it cannot be used."""
    try:
        with openai.OpenAI(**address.client_options(), timeout=_SECONDS, max_retries=0) as client:
            listed = {model.id for model in client.models.list().data}
    except openai.APIConnectionError as error:
        cause = address.redact(str(error.__cause__ or error))
        raise Failed(f"{address} does not answer ({cause}). Start it, or correct OPENAI_BASE_URL.") from None
    except openai.APIStatusError as error:
        if error.status_code not in _NO_SUCH_PAGE:
            raise Failed(address.redact(str(refusal(error.status_code, error.body, {}, str(address))))) from None
        return f"{address} answers, but lists no models, so the path, key and models are untried."
    except (AttributeError, TypeError, ValueError):
        raise Failed(f"{address} is no Chat Completions endpoint. Check that OPENAI_BASE_URL ends in /v1.") from None
    if missing := [model for model in models if model not in listed]:
        # A gateway may take names that it does not list.
        return (
            f"{address} answers, but does not list {' or '.join(missing)}. Set [models] or ADWNB_MODEL if it refuses."
        )
    return f"{address} answers, and has {' and '.join(models)}."
