"""One run of `clintag tag`: streaming, in parallel, in input order, and resumable."""

import json
import logging
import os
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from clintag.batch.journal import Journal
from clintag.batch.outputs import Output
from clintag.batch.patients import merged
from clintag.corpus.document import digest
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.filing import Filing
from clintag.corpus.formats.notes import NO_MEMORY, Columns, Note, find_inputs, is_table, stream_notes
from clintag.corpus.formats.reading import STDIN, batched_by_size
from clintag.corpus.formats.records import Record
from clintag.corpus.formats.tables.header import is_key
from clintag.corpus.work import collect_seldom, locked, reporting_killed_workers, tied_workers, work_folder
from clintag.pipeline import BATCH_CHARACTERS, Model
from clintag.render.records import require_tumours, tag_notes
from clintag.render.rows import OF_TUMOURS
from clintag.render.terminal import inert
from clintag.store import load_model, model_name, read_manifest

_JOURNAL_FORMAT = "3"
# Where --jobs is not given. Workers take a second or two to start, and each holds the model and the terminology.
_BATCHES_BEFORE_WORKERS = 10
_MOST_WORKERS = 8
_MOST_BYTES_A_WORKER = 50_000_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelChoice:
    """What a worker needs to load the model for itself."""

    folder: Path
    terminologies: tuple[Path, ...] = ()
    cues: tuple[Path, ...] = ()
    device: str = "cpu"
    any_language: bool = False
    reportable: Path | None = None

    @property
    def files(self) -> list[Path]:
        """What is read beside the model."""
        return [path for path in (*self.terminologies, *self.cues, self.reportable) if path]


class RunCounts(NamedTuple):
    """The notes and the skipped are, together, every row of the input."""

    # Notes by status.
    notes: Counter[str]
    # The titles and blanks of tables.
    skipped: Counter[str]
    # The notes, or the patients if they are merged, by whether they are reportable.
    reportable: Counter[str]


def tag_inputs(
    inputs: Sequence[Path], columns: Columns, choice: ModelChoice, output: Output, jobs: int | None
) -> RunCounts:
    """Tag and write."""
    files = find_inputs(inputs)
    if columns != Columns() and not all(map(is_table, files.values())):
        raise ClintagError("Only tables have columns. Drop the column options, or tag the text files apart.")
    output.check(files, [choice.folder, *choice.files])
    model = model_name(choice.folder)
    tally = _Tally()
    batches = _batches(files, columns, tally.skipped)
    if output.layout in OF_TUMOURS or choice.reportable:
        require_tumours(_loaded(choice))

    def write(records: Iterable[Record], scratch: Path | None = None) -> None:
        if output.layout == "patient":
            records = merged(records, _loaded(choice).descriptions, scratch)
        descriptions = _loaded(choice).descriptions if output.format == "html" else {}
        output.write(tally.verdicts(records), model, scratch, read_manifest(choice.folder)["labels"], descriptions)

    if not output.path:
        write(tally.records(_tagged(batches, choice, output.needs_text, jobs)))
        return tally.reported()
    settings = [replace(choice, folder=Path()), *map(_stamp, choice.files)]
    run = {
        "model": model,
        "input": digest(map(_stamp, files.values())),
        "choice of options": digest([columns, output.needs_text, *settings]),
        # Batches are counted, so a journal is of use only to a reader that makes the same ones.
        "version of clintag": _JOURNAL_FORMAT,
    }
    with locked(work_folder(output.path)) as folder:
        # Another run may have finished meanwhile.
        output.check(files)
        journal = Journal(folder, run, output.force)
        try:
            if journal.batches:
                log.info("Resuming an unfinished run")
            total = None if any(map(is_table, files.values())) else len(files)
            tagged = _tagged(islice(batches, journal.batches, None), choice, output.needs_text, jobs)
            with _progress(tally.records(journal.continued(tagged)), total) as records:
                write(records, folder)
        except ClintagError:
            if not journal.batches:
                journal.remove()
            raise
        journal.remove()
    return tally.reported()


def _batches(files: dict[str, Path], columns: Columns, skipped: Counter[str]) -> Iterator[list[Note]]:
    """The first is read at once, so that a lone note that fails is refused before the model loads."""
    batches = batched_by_size(stream_notes(files, columns, skipped), lambda note: len(note.text), BATCH_CHARACTERS)
    first = next(batches)
    if len(first) == len(files) == 1 and first[0].error:
        raise ClintagError(_failure(first[0].origin, first[0].id, first[0].error))
    return chain([first], batches)


def _tagged(batches: Iterator[list[Note]], choice: ModelChoice, with_text: bool, jobs: int | None) -> Iterator[bytes]:
    if jobs is None:
        # The size of a table or a stream is not known beforehand, so the run starts on one core.
        yield from _tagged(islice(batches, _BATCHES_BEFORE_WORKERS), choice, with_text, 1)
        if following := next(batches, None):
            yield from _tagged(chain([following], batches), choice, with_text, _default_jobs(choice))
        return
    if jobs == 1:
        yield from (_tag_batch(choice, batch, with_text) for batch in batches)
        return
    from joblib import Parallel, delayed

    # A run that stops early has said why.
    warnings.filterwarnings("ignore", r"\d+ tasks", module="joblib")
    with tied_workers():
        pool = Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
    with reporting_killed_workers():
        yield from pool(delayed(_tag_batch)(choice, batch, with_text) for batch in batches)


def _default_jobs(choice: ModelChoice) -> int:
    from joblib import cpu_count

    files = (file for path in (choice.folder, *choice.files) for file in (path, *path.rglob("*")))
    return min(cpu_count(), _MOST_WORKERS) if sum(file.stat().st_size for file in files) < _MOST_BYTES_A_WORKER else 1


def _tag_batch(choice: ModelChoice, notes: list[Note], with_text: bool) -> bytes:
    """The records as one line of JSON, which is quick to pass between processes and is what the journal keeps."""
    return json.dumps(_records(_loaded(choice), notes, with_text), ensure_ascii=False).encode(errors="replace")


def _records(model: Model, notes: list[Note], with_text: bool) -> list[Record]:
    """A note that is too large for memory fails alone."""
    # The retries come after the handler, whose traceback would keep the memory in use.
    with suppress(MemoryError):
        return tag_notes(model, notes, with_text)
    if len(notes) == 1:
        return tag_notes(model, [replace(notes[0], text="", error=NO_MEMORY)], with_text)
    return [record for note in notes for record in _records(model, [note], with_text)]


@cache
def _loaded(choice: ModelChoice) -> Model:
    # A job is one core, which also keeps every digit the same for any number of jobs.
    os.environ["OMP_NUM_THREADS"] = "1"
    collect_seldom()
    return load_model(
        choice.folder, choice.terminologies, choice.cues, choice.device, choice.any_language, choice.reportable
    )


class _Tally:
    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self._statuses: Counter[str] = Counter()
        self._reportable: Counter[str] = Counter(yes=0, no=0, check=0)
        self._failures: list[str] = []
        # For a patient or date that is lacking, the first such row and how many there are.
        self._gaps: dict[str, tuple[str, int]] = {}

    def records(self, batches: Iterable[bytes]) -> Iterator[Record]:
        for record in chain.from_iterable(map(json.loads, batches)):
            self._statuses[record["status"]] += 1
            if record["error"]:
                self._failures.append(_failure(record["origin"], record["id"], record["error"]))
            for field in Filing._fields:
                if record.get(field) == "":
                    first, count = self._gaps.get(field, (record["origin"], 0))
                    self._gaps[field] = first, count + 1
            yield record

    def verdicts(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record["reportable"]:
                self._reportable[record["reportable"]] += 1
            yield record

    def reported(self) -> RunCounts:
        """Failures come last, where neither results nor the progress bar hide them."""
        for field, (first, count) in self._gaps.items():
            log.warning("%s: the %s is empty or unreadable (%d such). The report is kept.", inert(first), field, count)
        for failure in self._failures:
            log.error("%s", inert(failure))
        return RunCounts(self._statuses, self.skipped, self._reportable)


def _failure(origin: str, name: str, error: str) -> str:
    if origin == str(STDIN):
        return f"standard input: {error}"
    # An id made of words may be a patient's name.
    if is_key(name) and name.isprintable() and name not in origin:
        return f"{origin} (id {name}): {error}"
    return f"{origin}: {error}"


def _stamp(path: Path) -> tuple[object, ...]:
    """Changes when the file or folder does. What is neither, such as standard input, never repeats."""
    if path.is_dir():
        return tuple(_stamp(inner) for inner in sorted(path.rglob("*")) if inner.is_file())
    if not path.is_file():
        return (os.urandom(8),)
    status = path.stat()
    return str(path.absolute()), status.st_size, status.st_mtime_ns


@contextmanager
def _progress(records: Iterable[Record], total: int | None) -> Iterator[Iterable[Record]]:
    if not sys.stderr.isatty():
        yield records
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        yield progress.track(records, total, description="Notes")
