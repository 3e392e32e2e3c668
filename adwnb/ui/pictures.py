"""Images for a card, held in the page itself so that a saved notebook keeps them."""

from base64 import b64encode
from pathlib import Path

from adwnb.schema.checks import IMAGE_TYPES, is_image

MOST_PICTURES = 8
MOST_BYTES = 2_000_000


def pictures(names: list[str], folder: Path | None) -> dict[str, str]:
    """A data URL for each that fits. Its type is always a bitmap's, so nothing in a file can run."""
    shown: dict[str, str] = {}
    room = MOST_BYTES
    for name in filter(is_image, names):
        path = folder / name if folder else None
        if path and len(shown) < MOST_PICTURES and path.is_file() and 0 < path.stat().st_size <= room:
            data = path.read_bytes()
            shown[name] = f"data:{IMAGE_TYPES[path.suffix.lower()]};base64,{b64encode(data).decode()}"
            room -= len(data)
    return shown
