"""clintag itself, through each of its interfaces."""

import os
import sys

import clintag


def load(folder):
    model = clintag.load(folder)
    return lambda texts: _spans(model.pipe(texts))


def load_tagger(folder):
    model = clintag.load(folder)
    return lambda texts: _spans(model.tagger.tag([clintag.Document("", text) for text in texts]))


def load_singly(folder):
    model = clintag.load(folder)
    return lambda texts: _spans(map(model.tag, texts))


def load_pandas(folder):
    import pandas

    from clintag.adapters.pandas import tag_frame

    model = clintag.load(folder)
    return lambda texts: len(tag_frame(model, pandas.DataFrame({"text": texts})))


def load_spacy(folder):
    import spacy

    nlp = spacy.blank("es")
    nlp.add_pipe("clintag", config={"model": str(folder)})
    return lambda texts: sum(len(doc.spans["clintag"]) for doc in nlp.pipe(texts))


def load_spark(folder):
    import pandas
    from pyspark.sql import SparkSession

    from clintag.adapters.spark import tag_spark

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()

    def tag(texts):
        notes = spark.createDataFrame(pandas.DataFrame({"id": range(len(texts)), "text": texts}))
        return tag_spark(notes, folder).count()

    return tag


def _spans(notes):
    return [[(mention.start, mention.end) for mention in note.mentions] for note in notes]
