"""Where the endpoint is, and the key for it."""

import os
import re
from dataclasses import dataclass, field
from typing import Self

from adwnb.schema.errors import UsageError

_URL = re.compile(r"(https?://)(?:[^/@\s]*@)?((?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?(?:/[^\s?]*)?)(?:\?\S*)?", re.I)


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    key: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        url, key = (os.environ.get(name, "").strip() for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"))
        if not url and not key:
            raise UsageError("The backend openai needs OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible endpoint.")
        if url and not _URL.fullmatch(url):
            raise UsageError("OPENAI_BASE_URL is not an http or https URL. Write it like http://localhost:11434/v1.")
        if not (key.isascii() and key.isprintable()):
            raise UsageError("OPENAI_API_KEY holds a character that no key has. Copy the key again.")
        # The client insists on a key, though a local endpoint wants none.
        return cls(url or "https://api.openai.com/v1", key or "unset")

    def __str__(self) -> str:
        """The URL without any password or query."""
        return _URL.sub(r"\1\2", self.url)

    def redact(self, text: str) -> str:
        """Some endpoints repeat the key in their errors. A short key is a placeholder, and may be a common word."""
        return text.replace(self.key, "[key]") if len(self.key) >= 8 else text
