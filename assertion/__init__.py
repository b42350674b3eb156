"""Whether a mention is affirmed, of whom, and when."""
