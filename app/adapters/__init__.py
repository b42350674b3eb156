"""clintag inside other tools: pandas, spaCy and Spark."""
