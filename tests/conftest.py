import json
import logging
import string
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

import clintag
from clintag.cli import main
from clintag.corpus.formats.folders import write_folder
from clintag.features.embeddings.settings import EmbeddingSettings
from tests.samples import TINY, corpus

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def refused(self, *words):
        """One clear line, last on standard error, and a failing status."""
        line = self.err.splitlines()[-1]
        assert self.status == 1
        assert line.startswith("clintag: ")
        assert all(word in line for word in words), line


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLINTAG_DATA", raising=False)

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["clintag", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        code = ended.value.code
        return Ran(1, out, err + code + "\n") if isinstance(code, str) else Ran(code or 0, out, err)

    yield run
    logging.getLogger("clintag").handlers = []


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """Two BRAT folders, and a settings file under which training takes seconds."""
    folder = tmp_path_factory.mktemp("home")
    write_folder(corpus(), folder / "train", force=False)
    write_folder(corpus(12, seed=1), folder / "dev", force=False)
    (folder / "tiny.toml").write_text("".join(f"{name} = {_toml(table)}\n" for name, table in TINY.items()))
    return folder


@pytest.fixture(scope="session")
def crf_model(home):
    return _trained("crf", home)


@pytest.fixture(scope="session")
def neural_model(home):
    return _trained("neural", home)


@pytest.fixture
def encoder(tmp_path):
    """The settings of a small BERT with random weights, which reads letter by letter."""
    import torch
    import transformers

    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(pieces), hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=32
    )
    transformers.BertModel(config).save_pretrained(tmp_path / "bert")
    (tmp_path / "bert/vocab.txt").write_text("\n".join(pieces))
    return EmbeddingSettings("transformer", str(tmp_path / "bert"))


def _trained(kind, home):
    clintag.train(kind, home / "train", dev=[home / "dev"], out=home / kind, preset=home / "tiny.toml", device="cpu")
    return home / kind


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {_toml(each)}" for name, each in value.items()) + "}"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value)


@pytest.fixture
def cores():
    """Sets how many cores torch takes the machine to have."""
    import torch

    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)
