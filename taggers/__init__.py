"""Text to mentions. Tags never leave this package."""
