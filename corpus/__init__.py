"""The shared I/O layer: documents, tokens, file formats, term tables, folds and downloads."""
