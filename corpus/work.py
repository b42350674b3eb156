"""What a long run holds while it lasts: a work folder that no other run may use, and its worker processes."""

import atexit
import gc
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clintag.corpus.errors import ClintagError
from clintag.corpus.files import OWNER_ONLY

LOCK = ".lock"

_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def work_folder(out: Path) -> Path:
    """Where the run that writes `out` keeps its progress."""
    return out.resolve().with_name(out.resolve().name + ".work")


@contextmanager
def locked(folder: Path, wait: bool = False) -> Iterator[Path]:
    """Make a private folder and hold it against other runs, or `wait` for them. It goes at the end, if empty.

    The system frees the lock when the process dies, so a killed run never blocks the next one.
    """
    from filelock import FileLock, Timeout

    folder.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=wait)
    except Timeout as error:
        raise ClintagError(
            f"{folder}: another run is writing this output now. Let it finish, or choose another --out."
        ) from error
    try:
        yield folder
    finally:
        # Removed while it is held, or another run could lock a file that is about to go.
        with suppress(OSError):
            (folder / LOCK).unlink()
        lock.release()
        with suppress(OSError):
            folder.rmdir()


def collect_seldom() -> None:
    """Only for a process of clintag's own. The search for cycles takes a tenth of tagging's time, and finds few."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


@contextmanager
def tied_workers() -> Iterator[None]:
    """The workers of the joblib pools that are made within end with this process, however it ends."""
    from joblib import parallel_config

    with parallel_config("loky", initializer=_exit_with_parent, initargs=(os.getpid(),)):
        yield


@contextmanager
def reporting_killed_workers() -> Iterator[None]:
    from concurrent.futures.process import BrokenProcessPool

    try:
        yield
    except BrokenProcessPool as error:
        raise ClintagError(
            "A worker was killed, most likely for lack of memory. Run the same command with fewer --jobs."
        ) from error


def _exit_with_parent(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # Ctrl-C is for the main process to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Windows has no new parent for an orphan, and its launcher stands between the two processes.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
