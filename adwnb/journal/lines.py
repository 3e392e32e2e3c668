"""An append-only file of JSON lines that survives a writer killed in mid-line."""

from pathlib import Path


class Lines:
    """The caller sees to it that there is one writer at a time, and that it has read all before it appends."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0

    def read_new(self) -> list[bytes]:
        """The whole lines added since the last call. A last line with no line end is torn, or still being written."""
        try:
            with self.path.open("rb") as file:
                file.seek(self._offset)
                data = file.read()
        except FileNotFoundError:
            return []
        whole = data[: data.rfind(b"\n") + 1]
        self._offset += len(whole)
        return whole.splitlines()

    def append(self, line: str) -> None:
        data = line.encode(errors="replace") + b"\n"
        with self.path.open("ab") as file:
            if file.tell() > self._offset:
                file.truncate(self._offset)
            file.write(data)
        self._offset += len(data)
