"""Fetching a known corpus, whole or not at all."""

import hashlib
import shutil
import zipfile
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.request import urlopen

from rich.console import Console
from rich.progress import DownloadColumn, Progress

from clintag.corpus.datasets.archives import unpack
from clintag.corpus.datasets.catalog import Download, Layout
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import replacing


def download(layout: Layout, data: Path) -> Path:
    """Fetch what `data` lacks of the corpus. Files already there stay as they are."""
    root = data / layout.folder
    missing = {PurePosixPath(path).parts[0] for path in layout.missing(root) if path}
    if root.is_dir() and not missing:
        return root
    with replacing(root) as partial:
        partial.mkdir()
        for source in layout.downloads:
            if missing & {source.file, *source.unpack}:
                _add(source, partial, root)
        if root.is_dir():
            shutil.copytree(root, partial, dirs_exist_ok=True, symlinks=True)
        if lacking := layout.missing(partial):
            raise ClintagError(f"The download of {layout.name} lacks {lacking[0]}. Put it in {root} by hand.")
    return root


def _add(source: Download, folder: Path, root: Path) -> None:
    saved, fetched = root / source.file, folder / source.file
    file = saved if saved.is_file() else fetched
    try:
        if file == fetched:
            _fetch(source.url, file)
        _verify(file, source.checksum)
        if source.unpack:
            unpack(file, source, folder)
            fetched.unlink(missing_ok=True)
    except (OSError, HTTPException, zipfile.BadZipFile) as error:
        reason = getattr(error, "reason", error)
        if file == saved:
            raise ClintagError(f"{saved}: {reason}. Remove it, or replace it with {source.url}") from error
        raise ClintagError(
            f"Cannot download {source.url}: {reason}. Save it by hand as {saved}, and try again."
        ) from error


def _fetch(url: str, target: Path) -> None:
    console = Console(stderr=True)
    bar = Progress(*Progress.get_default_columns(), DownloadColumn(), console=console)
    with urlopen(url, timeout=30) as response, target.open("wb") as file, bar:
        size = int(response.headers.get("Content-Length", 0))
        task = bar.add_task(target.name, total=size or None)
        while chunk := response.read(1 << 16):
            file.write(chunk)
            bar.advance(task, len(chunk))
        if file.tell() < size:
            raise OSError("the connection closed early")


def _verify(path: Path, checksum: str) -> None:
    algorithm, _, expected = checksum.partition(":")
    if expected:
        with path.open("rb") as file:
            # Machines in FIPS mode have MD5 only on this promise.
            found = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
        if found.hexdigest() != expected:
            raise OSError(f"its {algorithm.upper()} is not the expected one")
