"""The assignment problem, by the Hungarian method (Kuhn 1955). SciPy's solver would double the base install."""

from collections.abc import Sequence

import numpy as np


def best_assignment(weights: Sequence[Sequence[int]]) -> dict[int, int]:
    """A column for as many rows as can have one, so that the sum of their weights is greatest."""
    costs = -np.array(weights, dtype=float, ndmin=2)
    if len(costs) > costs.shape[1]:
        return {row: column for column, row in _cheapest(costs.T).items()}
    return _cheapest(costs)


def _cheapest(costs: np.ndarray) -> dict[int, int]:
    """For no more rows than columns. Each row joins by its shortest augmenting path."""
    rows, columns = costs.shape
    row_prices, column_prices = np.zeros(rows), np.zeros(columns)
    row_of = np.full(columns, -1)
    for new in range(rows):
        distance, came_from = np.full(columns, np.inf), np.full(columns, -1)
        reached = np.zeros(columns, dtype=bool)
        row, column = new, -1
        while row >= 0:
            reduced = costs[row] - row_prices[row] - column_prices
            nearer = ~reached & (reduced < distance)
            distance[nearer], came_from[nearer] = reduced[nearer], column
            column = int(np.where(reached, np.inf, distance).argmin())
            step = distance[column]
            row_prices[[new, *row_of[reached]]] += step
            column_prices[reached] -= step
            distance -= step
            reached[column], row = True, row_of[column]
        while column >= 0:
            row_of[column] = row_of[came_from[column]] if came_from[column] >= 0 else new
            column = came_from[column]
    return {int(row): column for column, row in enumerate(row_of) if row >= 0}
