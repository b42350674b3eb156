"""Mentions to codes, and a document's ranked codes."""
