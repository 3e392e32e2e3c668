"""Reading JSON that a person wrote."""

import json
from pathlib import Path
from typing import Any

from adwnb.schema.errors import UsageError


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8-sig"))
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}).") from None
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}, byte {error.start}: not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not valid JSON ({error}).") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
