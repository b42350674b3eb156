import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from clintag.corpus.datasets.catalog import layouts
from clintag.corpus.datasets.download import download
from clintag.corpus.errors import ClintagError


def archive(*names):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as file:
        for name in names:
            file.writestr(name, "x")
    return data.getvalue()


SETS = [f"{name}/cantemist-norm/a.txt" for name in ("train-set", "dev-set1", "dev-set2")]
CASES = {"cc_onco1": "train-set", "cc_onco100": "dev-set1", "cc_onco65": "dev-set2", "cc_onco9": "test-set"}
FILES = {
    "/fracco": archive(
        *(f"FRACCO/v1/brat/{case}.{kind}" for case in CASES for kind in ("ann", "txt", "ann~")),
        *("__MACOSX/FRACCO/v1/brat/._cc_onco9.ann", "FRACCO/README.txt", "FRACCO/v1/brat/annotation.conf"),
    ),
    "/fracco-flat": archive(*(f"fr_{case}.{kind}" for case in CASES for kind in ("ann", "txt"))),
    "/fracco-apart": archive(*(f"{kind}_files/{case}.{kind}" for case in CASES for kind in ("ann", "txt"))),
    "/fracco-textless": archive("cc_onco1.ann"),
    "/cantemist": archive(
        *SETS, "train-set/cantemist-ner/a.txt", "background-set/b.txt", "background-set/cc_onco1107.txt"
    ),
    "/quaero": archive(
        *(f"Q/corpus/{split}/{part}/a.txt" for split in ("train", "dev") for part in ("EMEA", "MEDLINE"))
    ),
    "/partial": archive(*SETS),
    "/codes": b"8000/3\n",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = FILES.get(self.path.removesuffix("-cut"), b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:3] if self.path.endswith("-cut") else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def served():
    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def layout(name, *paths, **changes):
        sources = zip(layouts()[name].downloads, paths, strict=True)
        local = [replace(each, url=f"http://127.0.0.1:{server.server_port}{path}", **changes) for each, path in sources]
        return replace(layouts()[name], downloads=local)

    yield layout
    server.shutdown()


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_a_corpus_arrives_in_its_layout_and_only_once(served, tmp_path):
    root = download(served("cantemist", "/cantemist", "/codes"), tmp_path)
    assert listing(root) == sorted([*SETS, "background-set/b.txt", "valid-codes.tsv"])
    assert download(served("cantemist", "/gone", "/gone"), tmp_path) == root


def test_only_what_is_missing_is_fetched(served, tmp_path):
    (tmp_path / "cantemist").mkdir()
    (tmp_path / "cantemist/valid-codes.tsv").write_text("mine")
    root = download(served("cantemist", "/cantemist", "/gone"), tmp_path)
    assert (root / "valid-codes.tsv").read_text() == "mine"
    assert (root / SETS[0]).exists()


def test_a_wrapping_folder_is_dropped(served, tmp_path):
    assert "corpus/dev/EMEA/a.txt" in listing(download(served("quaero", "/quaero", checksum=""), tmp_path))


@pytest.mark.parametrize(
    ("name", "paths", "cause"),
    [
        ("cantemist", ("/cantemist", "/gone"), "Not Found"),
        ("cantemist", ("/cantemist", "/codes-cut"), "closed early"),
        ("cantemist", ("/codes", "/codes"), "not a zip"),
        ("cantemist", ("/partial", "/codes"), "lacks background-set"),
        ("quaero", ("/quaero",), "SHA256"),
        ("fracco", ("/fracco",), "MD5"),
    ],
)
def test_a_failed_download_leaves_nothing_and_says_where_the_files_go(served, tmp_path, name, paths, cause):
    with pytest.raises(ClintagError, match=cause) as error:
        download(served(name, *paths), tmp_path)
    assert "by hand" in str(error.value)
    assert str(tmp_path) in str(error.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", ["/fracco", "/fracco-flat", "/fracco-apart"])
def test_fracco_is_sorted_into_cantemists_splits_from_any_depth(served, tmp_path, path):
    root = download(served("fracco", path, checksum=f"md5:{hashlib.md5(FILES[path]).hexdigest()}"), tmp_path)
    assert listing(root) == sorted(f"{split}/{case}.{kind}" for case, split in CASES.items() for kind in ("ann", "txt"))


def test_a_text_beside_its_annotations_is_preferred_to_a_namesake(served, tmp_path):
    (tmp_path / "fracco").mkdir()
    with zipfile.ZipFile(tmp_path / "fracco/FRACCO.zip", "w") as file:
        for case in CASES:
            for name in (f"a/{case}.txt", f"fr/{case}.txt", f"fr/{case}.ann", f"z/{case}.txt"):
                file.writestr(name, name)
    root = download(served("fracco", "/gone", checksum=""), tmp_path)
    assert (root / "train-set/cc_onco1.txt").read_text() == "fr/cc_onco1.txt"


@pytest.mark.parametrize(("path", "cause"), [("/fracco-textless", "no text for"), ("/quaero", "lacks train-set")])
def test_an_archive_without_whole_cases_is_refused(served, tmp_path, path, cause):
    with pytest.raises(ClintagError, match=cause):
        download(served("fracco", path, checksum=""), tmp_path)
    assert not list(tmp_path.iterdir())


def test_two_versions_of_a_case_are_refused(served, tmp_path):
    (tmp_path / "fracco").mkdir()
    with zipfile.ZipFile(tmp_path / "fracco/FRACCO.zip", "w") as file:
        for name in ("a/cc_onco1.ann", "b/cc_onco1.ann", "a/cc_onco1.txt"):
            file.writestr(name, name)
    with pytest.raises(ClintagError, match="two different annotations of cc_onco1"):
        download(served("fracco", "/gone", checksum=""), tmp_path)


def test_an_archive_saved_by_hand_is_checked_too_and_stays(served, tmp_path):
    (tmp_path / "fracco").mkdir()
    (tmp_path / "fracco/FRACCO.zip").write_bytes(FILES["/fracco"])
    with pytest.raises(ClintagError, match=r"FRACCO\.zip: its MD5 .* Remove it"):
        download(served("fracco", "/gone"), tmp_path)
    assert listing(tmp_path) == ["fracco/FRACCO.zip"]
