"""Taking a corpus's files out of its zip archive, into its layout."""

import re
import tomllib
from collections.abc import Mapping
from fnmatch import fnmatch
from importlib.resources import files
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from clintag.corpus.datasets.catalog import Download

Members = Mapping[PurePosixPath, ZipInfo]


def unpack(path: Path, source: Download, folder: Path) -> None:
    with ZipFile(path) as archive:
        members = {PurePosixPath(each.filename): each for each in archive.infolist() if not each.is_dir()}
        # macOS adds a hidden twin of each file.
        members = {name: member for name, member in members.items() if not name.name.startswith("._")}
        placed = _by_case(members, source.cases) if source.cases else _by_folder(members, source)
        for place, member in placed.items():
            if not any(fnmatch(place, pattern) for pattern in source.skip):
                member.filename = place
                archive.extract(member, folder)


def _by_folder(members: Members, source: Download) -> dict[str, ZipInfo]:
    """The wanted folders lie at the archive's root, or under one wrapping folder."""
    return {
        "/".join(name.parts[start:]): member
        for name, member in members.items()
        if (start := next((at for at, part in enumerate(name.parts[:2]) if part in source.unpack), None)) is not None
    }


def _by_case(members: Members, table: str) -> dict[str, ZipInfo]:
    """Each case's `.ann` and `.txt`, from any depth, in the folder of its split."""
    cases = tomllib.loads(files(__package__).joinpath("cases.toml").read_text("utf-8"))[table]
    split_of = {number: split for split, numbers in cases["splits"].items() for number in numbers}
    anywhere = {name.name: member for name, member in members.items()}
    placed: dict[str, ZipInfo] = {}
    for name, member in members.items():
        if name.suffix == ".ann" and (case := re.search(cases["pattern"], name.stem)):
            place = f"{split_of.get(int(case[1]), cases['rest'])}/{case[0]}"
            text = name.with_suffix(".txt")
            if not (its_text := members.get(text) or anywhere.get(text.name)):
                raise BadZipFile(f"it has no text for {name}")
            if placed.setdefault(f"{place}.ann", member).CRC != member.CRC:
                raise BadZipFile(f"it has two different annotations of {case[0]}")
            placed.setdefault(f"{place}.txt", its_text)
    return placed
