"""spaCy's default NER: six epochs, of which the best on a slice of the training data is kept."""

import random
import sys

# spaCy imports torch if it is installed. It does not need it here, and would start a second later.
sys.modules["torch"] = None

import spacy  # noqa: E402
from spacy.training import Example  # noqa: E402
from spacy.training.batchers import minibatch_by_words  # noqa: E402

EPOCHS = 6
# Eight long notes or some 300 short ones, at which it is as quick as it gets.
BATCH_CHARACTERS = 32_000


def train(documents, folder):
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("es")
    nlp.add_pipe("ner")
    held_out = [example for document in documents[::20] for example in _paragraphs(nlp, document)]
    examples = [example for at, document in enumerate(documents) if at % 20 for example in _paragraphs(nlp, document)]
    optimizer, best = nlp.initialize(lambda: examples), -1
    for _ in range(EPOCHS):
        random.shuffle(examples)
        for batch in minibatch_by_words(examples, size=1000):
            nlp.update(batch, sgd=optimizer, drop=0.1)
        if (f1 := nlp.evaluate(held_out)["ents_f"]) > best:
            best = f1
            nlp.to_disk(folder)


def load(folder):
    nlp = spacy.load(folder)

    def tag(texts):
        batch_size = max(1, BATCH_CHARACTERS * len(texts) // sum(map(len, texts)))
        return _spans(nlp.pipe(texts, batch_size=batch_size))

    return tag


def load_singly(folder):
    nlp = spacy.load(folder)
    return lambda texts: _spans(map(nlp, texts))


def _spans(docs):
    return [[(entity.start_char, entity.end_char) for entity in doc.ents] for doc in docs]


def _paragraphs(nlp, document):
    start = 0
    for line in document.text.splitlines(keepends=True):
        doc = nlp.make_doc(line)
        inside = (m for m in document.mentions if start <= m.start and m.end <= start + len(line))
        spans = (doc.char_span(m.start - start, m.end - start, m.label, alignment_mode="expand") for m in inside)
        doc.ents = spacy.util.filter_spans(filter(None, spans))
        if line.strip():
            yield Example(nlp.make_doc(line), doc)
        start += len(line)
