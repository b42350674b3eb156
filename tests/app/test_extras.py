import ast
import pickle
import sys
from configparser import ConfigParser
from importlib import import_module
from importlib.metadata import packages_distributions, version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import clintag
from clintag.corpus import extras
from tests.samples import NOTE

SETUP = ConfigParser()
SETUP.read(Path(__file__).parents[2] / "setup.cfg", "utf-8")


def requirements(extra=""):
    listed = SETUP["options.extras_require"][extra] if extra else SETUP["options"]["install_requires"]
    return [Requirement(line) for line in listed.splitlines() if line]


@pytest.fixture
def without(monkeypatch):
    return lambda module: monkeypatch.setitem(sys.modules, module, None)


def test_every_library_that_is_imported_is_in_the_base_or_in_the_extra_that_is_named():
    sources = (path for folder in Path(clintag.__file__).parent.iterdir() for path in (folder, *folder.rglob("*")))
    nodes = [node for path in sources if path.suffix == ".py" for node in ast.walk(ast.parse(path.read_bytes()))]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules = {name.partition(".")[0] for name in names} - {*sys.stdlib_module_names, "clintag"}
    assert {"numpy", "torch"} <= modules
    installed = packages_distributions()
    for module in modules & installed.keys():
        declared = {canonicalize_name(each.name) for each in requirements(extras.EXTRAS.get(module, ""))}
        assert canonicalize_name(installed[module][0]) in declared, module


def test_the_train_extra_ends_at_the_python_that_the_message_names():
    (gensim,) = (each for each in requirements("train") if each.name == "gensim")
    major, minor = extras._LAST_TO_TRAIN
    assert [gensim.marker.evaluate({"python_version": f"{major}.{n}"}) for n in (minor, minor + 1)] == [True, False]


def test_a_missing_library_is_told_with_its_command_before_any_work(cli, home, crf_model, without):
    for module in ("pyarrow", "pycrfsuite", "torch"):
        without(module)
    Path("a.parquet").write_bytes(b"PAR1")
    cli("tag", "a.parquet").refused(f"{sys.executable} -m pip install 'clintag[parquet]'")
    cli("tag", home / "dev", "--out", "b.parquet").refused("clintag[parquet]")
    cli("score", home / "dev", "--model", crf_model).refused("clintag[crf]")
    cli("train", "crf", "no-such-corpus", "--out", "m").refused("clintag[train]")
    cli("embeddings", "no-such-text", "--out", "e").refused("clintag[train]")
    assert [path.name for path in Path().iterdir()] == ["a.parquet"]


def test_python_is_told_the_same_at_loading_tagging_and_training(crf_model, without):
    model = clintag.load(crf_model)
    without("pycrfsuite")
    without("torch")
    for call in (lambda: clintag.load(crf_model), lambda: model.tag(NOTE), lambda: clintag.train("crf", "a", out="m")):
        with pytest.raises(clintag.ClintagError, match=r"pip install 'clintag\[(crf|train)\]'") as raised:
            call()
    # As it comes back from a worker.
    assert pickle.loads(pickle.dumps(raised.value)).name == "train"


@pytest.mark.parametrize(("adapter", "module"), [("pandas", "pandas"), ("spark", "pyspark")])
def test_an_adapter_names_its_extra(adapter, module, without, monkeypatch):
    without(module)
    monkeypatch.delitem(sys.modules, f"clintag.adapters.{adapter}", raising=False)
    with pytest.raises(ImportError, match=rf"clintag\[{adapter}\]"):
        import_module(f"clintag.adapters.{adapter}")


def test_any_other_failed_import_stays_as_it_is():
    with pytest.raises(ModuleNotFoundError), extras.explained():
        import no_such_module  # noqa: F401


def test_a_python_that_cannot_train_is_told_so_and_offered_no_install(cli, without, monkeypatch):
    without("torch")
    monkeypatch.setattr(extras, "_LAST_TO_TRAIN", (3, 10))
    monkeypatch.setenv("CLINTAG_NEEDS", "needs")
    cli("cv", "cantemist").refused("gensim has no later build", "PYTHON=python3.10")


def test_make_is_told_what_to_install_in_place_of_the_user(cli, home, without, monkeypatch):
    without("es_core_news_md")
    monkeypatch.setenv("CLINTAG_NEEDS", "needs")
    ran = cli("train", "crf", home / "dev", "--out", "m")
    assert (ran.status, Path("needs").read_text()) == (1, "es_core_news_md")
    assert "Run:" not in ran.err


def test_version(cli):
    assert cli("--version") == (0, f"clintag {version('clintag')}\n", "")
