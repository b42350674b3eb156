"""Small corpora, with mentions marked inline as [text|LABEL|code], so that nobody counts offsets."""

import random
import re
from dataclasses import replace

from clintag.corpus.document import Document, Mention

TUMOURS = {
    "carcinoma ductal": "8500/3",
    "carcinoma ductal grado 2": "8500/32",
    "adenocarcinoma": "8140/3",
    "adenocarcinoma grado 3": "8140/33",
    "melanoma": "8720/3",
    "linfoma": "9590/3",
    "metástasis": "8000/6",
    "metástasis de melanoma": "8720/6",
    "sarcoma de Ewing": "9260/3",
}
FINDINGS = ["La biopsia muestra {}.", "Se confirma {} en la pieza.", "Paciente con {} desde marzo.", "No se ve {}."]
FILLERS = ["La analítica es normal.", "Acude a la consulta por dolor.", "Se inicia el tratamiento con 20 mg al día."]
NESTED = "Hay un [tumor del [riñón|ORGAN]|TUMOUR|8000/1] sin más datos."
NOTE = "La biopsia muestra adenocarcinoma. La analítica es normal.\nNo se ve metástasis."

TINY = {
    "crf": {"features": ["lexical", "affix", "shape", "position", "dictionary"], "iterations": 40},
    "neural": {
        "networks": 1,
        "embeddings": [{"kind": "medical", "vectors": {"dimensions": 16, "epochs": 2, "buckets": 200}}],
        "network": {"units": 24, "character_filters": 16, "span_units": 16, "dropout": 0.1},
        "schedule": {"epochs": 10, "batch_tokens": 160, "learning_rate": 0.02, "patience": 10},
    },
}


def marked(markup, name="note"):
    text, opened, found = "", [], []
    for piece in re.split(r"(\[|\|[^\[\]]*\])", markup):
        if piece == "[":
            opened.append(len(text))
        elif piece.startswith("|"):
            label, *codes = piece[1:-1].split("|")
            found.append((label, ((opened.pop(), len(text)),), tuple(codes)))
        else:
            text += piece
    mentions = (replace(Mention.within(text, label, span), codes=codes) for label, span, codes in found)
    return Document(name, text).with_mentions(mentions)


def corpus(size=30, seed=0):
    chance = random.Random(seed)
    documents = []
    for number in range(size):
        named = chance.sample(sorted(TUMOURS), 3)
        sentences = [chance.choice(FINDINGS).format(f"[{name}|TUMOUR|{TUMOURS[name]}]") for name in named]
        sentences += [*chance.sample(FILLERS, 2), NESTED, f"Control en {seed * 100 + number} días."]
        chance.shuffle(sentences)
        documents.append(marked(" ".join(sentences), f"case{seed}-{number:02}"))
    return documents


def french_corpus(size=20, seed=0):
    """With a code system for each of three labels."""
    tumours = [
        "carcinome|MORPHOLOGY|8010/3",
        "mélanome|MORPHOLOGY|8720/3",
        "carcinome à petites cellules|MORPHOLOGY|8041/3",
    ]
    sites = ["sein|SITE|C50.9", "foie|SITE|C22.0", "parenchyme hépatique|SITE|C22.0", "poumon|SITE|C34.9"]
    grades = [f"grade {grade}|GRADE|{grade}" for grade in "123"]
    chance, sentence = random.Random(seed), "La biopsie montre un [{}] au niveau du [{}], de [{}]. Suivi au jour {}."
    notes = (sentence.format(*map(chance.choice, (tumours, sites, grades)), number) for number in range(size))
    return [marked(note, f"cas{seed}-{number:02}") for number, note in enumerate(notes)]


def spans(document):
    return [(mention.text, mention.label) for mention in document.mentions]
