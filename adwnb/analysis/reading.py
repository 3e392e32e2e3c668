"""Reading journals in chunks, and singling out the damaged ones."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from adwnb.analysis.chunk import Chunk, whole_lines
from adwnb.analysis.outline import NewerFormat
from adwnb.analysis.tables import Tables, joined
from adwnb.analysis.tabulation import Tabulation
from adwnb.journal.journal import FILE_NAME

_CHUNK_BYTES = 8_000_000
Journals = dict[str, bytes]


class Reading:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problems: dict[str, str] = {}
        """Why each run that was skipped was."""

    def read(self, run_ids: Iterable[str]) -> Tables:
        """Arrow parses the next chunk, without the GIL, while Python tabulates this one."""
        parts: list[Tables] = []
        ahead: list[tuple[Journals, Future[Chunk]]] = []
        with ThreadPoolExecutor(1) as parser:
            for journals in self._chunks(run_ids):
                ahead.append((journals, parser.submit(Chunk.parse, journals)))
                if len(ahead) > 2:
                    parts += self._tabulate(*ahead.pop(0))
            for waiting in ahead:
                parts += self._tabulate(*waiting)
        return joined(parts)

    def _chunks(self, run_ids: Iterable[str]) -> Iterator[Journals]:
        journals, size = Journals(), 0
        for run_id in run_ids:
            try:
                journals[run_id] = whole_lines(self.folder.joinpath(run_id, FILE_NAME).read_bytes())
            except OSError as error:
                self.problems[run_id] = f"its journal cannot be read ({error.strerror})"
                continue
            size += len(journals[run_id])
            if size >= _CHUNK_BYTES:
                yield journals
                journals, size = {}, 0
        if journals:
            yield journals

    def _tabulate(self, journals: Journals, parsed: Future[Chunk] | None = None) -> list[Tables]:
        """A chunk that fails is halved until the damaged journals stand alone."""
        try:
            return [Tabulation(parsed.result() if parsed else Chunk.parse(journals)).tables()]
        except (ValueError, LookupError, TypeError, OverflowError) as error:
            problem = "a newer adwnb wrote it" if isinstance(error, NewerFormat) else "its journal is damaged"
        if len(journals) == 1:
            self.problems |= dict.fromkeys(journals, problem)
            return []
        items, middle = list(journals.items()), len(journals) // 2
        return self._tabulate(dict(items[:middle])) + self._tabulate(dict(items[middle:]))
