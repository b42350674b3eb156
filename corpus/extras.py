"""The libraries that the base package lacks: which extra of `setup.cfg` brings each, and how a user is told."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from clintag.corpus.errors import ClintagError

# By module, the smallest extra that has it.
EXTRAS = {
    "pyarrow": "parquet",
    "pandas": "pandas",
    "pyspark": "spark",
    "pycrfsuite": "crf",
    "spacy": "crf",
    "torch": "transformers",
    "transformers": "transformers",
    "gensim": "train",
    "nltk": "train",
    "scipy": "train",
    "sklearn": "train",
    "sklearn_crfsuite": "train",
}
# gensim has no build for a later one. The markers of the `train` extra say the same.
_LAST_TO_TRAIN = (3, 13)


class NotInstalled(ClintagError, ImportError):
    """Its `name` is that of the missing extra, or of the missing spaCy model."""


@contextmanager
def explained() -> Iterator[None]:
    """Turns the failed import of an extra's library into one line with the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (module := (error.name or "").partition(".")[0]) not in EXTRAS:
            raise
        raise _lacking(module, EXTRAS[module]) from None


def require(module: str, extra: str = "") -> None:
    """Refuses now what would fail only after the work. The module is not loaded."""
    if not find_spec(module):
        raise _lacking(module, extra or EXTRAS[module])


def require_training() -> None:
    """Only torch is looked for, since a network can be trained from prepared embeddings without the rest."""
    require("torch", "train")


def require_spacy_model(name: str) -> None:
    if not find_spec(name):
        raise NotInstalled(
            f"The spaCy model {name} is not installed. Run: {_python('spacy download', name)}", name=name
        )


def python_fault() -> str:
    """Why the `train` extra cannot be installed under this Python, if it cannot."""
    if sys.version_info[:2] <= _LAST_TO_TRAIN:
        return ""
    last = ".".join(map(str, _LAST_TO_TRAIN))
    return (
        f"Training and the tests need Python 3.11 to {last}, since gensim has no later build. Remove .venv and run "
        f"make with PYTHON=python{last}, or install clintag with its train extra under that Python."
    )


def _lacking(module: str, extra: str) -> ClintagError:
    if extra == "train" and (fault := python_fault()):
        return ClintagError(fault)
    command = _python("pip install", f"clintag[{extra}]")
    return NotInstalled(f"This needs {module}, which is not installed. Run: {command}", name=extra)


def _python(command: str, argument: str) -> str:
    # With this very interpreter, pip extends the clintag that is installed, and looks for no package of that name.
    return f"{shlex.quote(sys.executable)} -m {command} {shlex.quote(argument)}"
