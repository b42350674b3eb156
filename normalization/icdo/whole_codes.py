"""The classifier for sites and grades, which are few enough to be a class each.

It reads letter n-grams, so it knows "iléale" from "iléon" where retrieval by stems finds nothing. A second head scores
a site's category, the C50 of C50.4, so that the subsites of an organ share what they know of its name.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clintag.normalization.constants import Constants
from clintag.normalization.icdo.linear import LinearModel

COLUMNS = (
    *(f"whole.{head}_{score}" for head in ("code", "category") for score in ("log_probability", "margin", "gap")),
    "code.unspecified",
)


def category_of(code: str) -> str:
    return code.partition(".")[0]


class WholeCodeClassifier:
    """`values` lists the codes and then the categories, in the order of the model's columns."""

    def __init__(self, model: LinearModel, values: list[list[str]], constants: Constants) -> None:
        self.model, self.values, self.constants = model, values, constants
        self._places = [{value: place for place, value in enumerate(its)} for its in values]

    def propose(self, text: str) -> list[str]:
        best = np.argsort(-self._margins(text)[0], kind="stable")[: self.constants.retrieved_codes]
        return [self.values[0][place] for place in best]

    def rows(self, text: str, codes: Sequence[str]) -> NDArray[np.float32]:
        """A row of COLUMNS for each code."""
        columns = []
        heads = zip(self._margins(text), self._places, (codes, list(map(category_of, codes))), strict=True)
        for margins, places, values in heads:
            own = np.array([margins[places[value]] for value in values])
            sharpness = self.constants.inverse_temperatures[0]
            columns += [sharpness * own - np.logaddexp.reduce(sharpness * margins), own, margins.max() - own]
        return np.column_stack([*columns, [code.endswith(".9") for code in codes]]).astype(np.float32)

    def _margins(self, text: str) -> list[NDArray[np.float32]]:
        return np.split(self.model.margins([text])[0], [len(self.values[0])])
