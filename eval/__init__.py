"""Scores, cross-validation and reports. Nothing here knows a model."""
