"""Flair's BiLSTM-CRF in the published shape, with untrained weights: only its speed means anything."""

import string

import torch
from flair.data import Dictionary
from flair.embeddings import PooledFlairEmbeddings, StackedEmbeddings
from flair.embeddings.token import FlairEmbeddings
from flair.models import LanguageModel, SequenceTagger
from flair.splitter import SegtokSentenceSplitter


def load(folder):
    torch.set_num_threads(1)
    letters, tags = Dictionary(), Dictionary(add_unk=False)
    for letter in string.printable + "áéíóúñ":
        letters.add_item(letter)
    for tag in ("O", "B-X", "I-X"):
        tags.add_item(tag)
    models = (LanguageModel(letters, forward, hidden_size=2048, nlayers=1) for forward in (True, False))
    embeddings = StackedEmbeddings([PooledFlairEmbeddings(FlairEmbeddings(model)) for model in models])
    tagger, splitter = SequenceTagger(embeddings, tags, "ner", hidden_size=300).eval(), SegtokSentenceSplitter()

    def tag(text):
        sentences = splitter.split(text)
        tagger.predict(sentences)
        return [(span.start_position, span.end_position) for each in sentences for span in each.get_spans("ner")]

    return lambda texts: list(map(tag, texts))
