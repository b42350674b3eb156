"""The review page: one HTML file in which a coder accepts and corrects the rows of a table."""
