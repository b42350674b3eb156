"""What a tagger sees: hand-crafted features, dictionary matches and word vectors."""
