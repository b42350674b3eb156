"""Normalization, also called entity linking: giving each mention its code.

`learned` is the default normalizer. A mention becomes a query (`queries`), gets candidate codes (`candidates`, from
`index` and `icdo`), each candidate gets a row of features (`features`), and `ranker` turns those into probabilities.
`levenshtein` is the published baseline. `by_label` gives each code system of a model its own normalizer. `coder` is the
pipeline's Code stage, which corrects a normalizer's ranking.
"""
