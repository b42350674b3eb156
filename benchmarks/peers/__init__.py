"""The taggers of the speed tables.

`load(folder)` gives a function from texts to each text's (start, end) spans, after `train(documents, folder)`.
"""
