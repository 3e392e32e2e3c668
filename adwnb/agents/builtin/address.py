"""Where the endpoint is, and the key for it."""

import os
import re
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from adwnb.schema.errors import UsageError

_URL = re.compile(r"(https?://)(?:[^/@\s]*@)?((?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?(?:/[^\s?]*)?)(?:\?\S*)?", re.I)
_OPENAI = re.compile(r"(.+\.)?api\.openai\.com")
_AZURE = re.compile(r".+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)")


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

    @property
    def serves_responses(self) -> bool:
        """Whether the Responses API is sure to be here. The URL of one Azure deployment has only Chat Completions."""
        return bool(_OPENAI.fullmatch(self._host)) or (self._is_azure and "/deployments/" not in self.url)

    def client_options(self) -> dict[str, Any]:
        """For `openai.OpenAI`, which would put a request's path after the query."""
        url = urlsplit(self.url)
        path = re.sub(r"(/chat/completions|/responses)?/*$", "", url.path)
        query = dict(parse_qsl(url.query))
        if self._is_azure and path in ("", "/openai") and not (path and query):
            path, query = "/openai/v1", {}
        # Azure takes a key in a header of its own, and an Entra token, which is a JWT, as a bearer.
        wants_header = (self._is_azure or "api-version" in query) and not self.key.startswith("eyJ")
        return {
            "base_url": url._replace(path=path, query="").geturl(),
            "api_key": self.key,
            "default_query": query,
            "default_headers": {"api-key": self.key} if wants_header else {},
        }

    @property
    def _host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def _is_azure(self) -> bool:
        return bool(_AZURE.fullmatch(self._host))

    def __str__(self) -> str:
        """The URL without any password or query."""
        return _URL.sub(r"\1\2", self.url)

    def redact(self, text: str) -> str:
        """Some endpoints repeat the key in their errors. A short key is a placeholder, and may be a common word."""
        return text.replace(self.key, "[key]") if len(self.key) >= 8 else text
