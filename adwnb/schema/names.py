"""Making names: for values, for files, and ones that are not taken."""

import hashlib
import json
import re
from collections.abc import Callable
from itertools import count


def digest(*values: object) -> str:
    """A short, stable name for JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def slug(name: str) -> str:
    """Any name, made fit to name a file or a step."""
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:40]


def first_free(stem: str, numbered: str, is_taken: Callable[[str], object]) -> str:
    """`stem`, or else with the first suffix such as `numbered="-{}"` gives, counting from 2."""
    names = (stem + numbered.format(number) * (number > 1) for number in count(1))
    return next(name for name in names if not is_taken(name))
