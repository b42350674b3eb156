from dataclasses import replace

import numpy as np
import pytest
from gensim.models.fasttext import FastText, compute_ngrams_bytes, ft_hash_bytes, save_facebook_model
from hypothesis import given
from hypothesis import strategies as st

from clintag.corpus.errors import ClintagError
from clintag.corpus.stored import StoredFolder
from clintag.corpus.text.languages import get_language
from clintag.corpus.text.tokens import tokenize
from clintag.features.embeddings import skipgram
from clintag.features.embeddings.settings import EmbeddingSettings, LanguageModelSettings, VectorSettings
from clintag.features.embeddings.sources import stack_embeddings
from clintag.features.embeddings.stack import StackedEmbeddings
from clintag.features.embeddings.vectors import WordVectors, ngram_hashes, passages, standardized
from clintag.features.handcrafted.clusters import WordClusters
from clintag.features.resources import Resources, Workspace
from tests.samples import corpus

# Any package stands in for a spaCy model.
INSTALLED = "numpy"
TEXTS = [document.text for document in corpus(5)]
MEDICAL = EmbeddingSettings("medical", vectors=VectorSettings(dimensions=8, epochs=1, buckets=50))
CONTEXTUAL = EmbeddingSettings("contextual", language_models=LanguageModelSettings(units=6, characters=9000))


def stack(folder, *settings, texts=TEXTS):
    return stack_embeddings(settings, texts, Resources(get_language("es")), Workspace(folder, folder / "cache", "cpu"))


@given(st.lists(st.text("abñ€𝛂1", min_size=1, max_size=9), min_size=1, max_size=4))
def test_ngrams_hash_as_in_fasttext(words):
    hashes, bounds = ngram_hashes(words, (3, 4, 5, 6))
    for word, start, end in zip(words, bounds[:-1], bounds[1:], strict=True):
        assert sorted(hashes[start:end]) == sorted(map(ft_hash_bytes, compute_ngrams_bytes(word, 3, 6)))


def test_training_text_is_folded_and_loses_its_urls():
    assert passages(["Véase https://example.org/a hoy"]) == [["vease", "hoy"]]


def test_word_vectors_learn_from_context_and_alike_on_any_number_of_cores(cores, monkeypatch):
    # One step an epoch, large enough for torch to spread it.
    monkeypatch.setattr(skipgram, "_FEWEST_STEPS", 1)
    monkeypatch.setattr(skipgram, "_FREQUENT", 1)
    random = np.random.default_rng(0)
    topics = [["".join(random.choice(list("abcdefghij"), 7)) for _ in range(100)] for _ in range(3)]
    lines = [random.choice(topics[number % 3], 11).tolist() for number in range(500)]
    trained = []
    for count in (1, 3):
        cores(count)
        trained.append(WordVectors.train(lines, VectorSettings(dimensions=25, epochs=10, buckets=5000)))
    assert np.array_equal(trained[0].scales, trained[1].scales)
    assert np.array_equal(trained[0].rows, trained[1].rows)
    vectors = trained[0].of_words([word for topic in topics for word in topic])
    assert ((vectors @ vectors.T).argsort()[:, -2] // 100 == np.arange(300) // 100).all()


@pytest.mark.parametrize("texts", [["uno"], ["https://example.org"], [" ".join(map(str, range(20_000)))]])
def test_word_vectors_from_too_little_text_are_finite_or_refused(tmp_path, texts):
    if "https" in texts[0]:
        with pytest.raises(ClintagError, match="no text"):
            stack(tmp_path, MEDICAL, texts=texts)
    else:
        assert np.isfinite(stack(tmp_path, MEDICAL, texts=texts).embed(tokenize("uno dos"))).all()


def test_the_crf_and_the_network_share_their_word_vectors(tmp_path):
    resources, workspace = Resources(get_language("es"), unlabelled=TEXTS), Workspace(tmp_path, tmp_path)
    clusters = WordClusters.learn(resources.unlabelled, workspace)
    (vectors,) = stack_embeddings([EmbeddingSettings("medical")], TEXTS[:2], resources, workspace).embeddings
    assert np.array_equal(vectors.rows, clusters.vectors.rows)
    assert len(list(tmp_path.iterdir())) == 1


def test_a_stack_concatenates_and_survives_saving(tmp_path):
    (tmp_path / "g.vec").write_text("2 3\nMelanoma 1 2 3\nla 0 1 0\n")
    settings = (EmbeddingSettings("general", str(tmp_path / "g.vec")), MEDICAL, CONTEXTUAL)
    fitted, tokens = stack(tmp_path, *settings), tokenize("melanoma desconocidísimo")
    fitted.save(tmp_path)
    vectors = fitted.embed(tokens)
    assert vectors.shape == (2, fitted.width) == (2, 3 + 8 + 24)
    assert vectors[0, :3] / vectors[0, 0] == pytest.approx([1, 2, 3], abs=0.05)
    assert vectors[1, 3:11].any()
    assert np.array_equal(StackedEmbeddings.load(StoredFolder(tmp_path), "cpu").embed(tokens), vectors)


@pytest.mark.parametrize(
    ("spacy_model", "characters", "width"),
    [(INSTALLED, 1000, 3), (INSTALLED, 1_200_000, 8), ("not_installed", 1000, 8), ("", 1000, 8)],
)
def test_word_vectors_are_general_where_text_is_too_scarce_to_learn_them(
    tmp_path, monkeypatch, spacy_model, characters, width
):
    monkeypatch.setattr(WordVectors, "from_spacy", lambda _: WordVectors.folded([("la", 0)], np.ones((1, 3))))
    language = replace(get_language("es"), spacy=spacy_model)
    resources = Resources(language, unlabelled=["melanoma".ljust(characters)])
    assert (
        stack_embeddings(
            (EmbeddingSettings(vectors=MEDICAL.vectors),), TEXTS, resources, Workspace(tmp_path, tmp_path)
        ).width
        == width
    )


def test_words_that_share_a_vector_share_its_row(tmp_path):
    forms = [("Piel", 1), ("hueso", 0), ("piel", 0), ("dermis", 1), ("sin hueso", 1)]
    WordVectors.folded(forms, np.eye(2, dtype=np.float32)).save(tmp_path)
    vectors = WordVectors.load(tmp_path)
    assert len(vectors.rows) == 2
    assert (vectors.of_words(["piel", "dermis", "hueso", "sin"]) > 0).tolist() == [[0, 1], [0, 1], [1, 0], [0, 0]]


def test_pooling_stays_within_a_document(tmp_path):
    fitted, tokens = stack(tmp_path, CONTEXTUAL), tokenize("melanoma sin melanoma")
    first = fitted.embed(tokens)
    fitted.embed(tokenize("otro melanoma"))
    assert np.array_equal(fitted.embed(tokens), first)
    assert np.array_equal(first[0, 12:], first[2, 12:])
    assert not np.array_equal(first[0, :12], first[2, :12])


def test_the_cache_is_read_but_never_for_other_weights(tmp_path):
    tokens, cache = tokenize("un melanoma"), tmp_path / "cache"
    fitted = stack(tmp_path, CONTEXTUAL)
    fitted.embed(tokens, cache)
    (entry,) = cache.rglob("*.npy")
    np.save(entry, np.zeros((2, 24), np.float16))
    assert not fitted.embed(tokens, cache).any()
    assert stack(tmp_path, CONTEXTUAL, texts=TEXTS[:2]).embed(tokens, cache).any()


def test_an_encoder_gives_each_token_of_a_long_text_a_vector_that_depends_on_its_context(tmp_path, encoder):
    fitted = stack(tmp_path, encoder)
    vectors = fitted.embed(tokenize("aaa zzz " * 200)).astype(float)
    nearer_to_first = (vectors - vectors.mean(0)) @ (vectors[::2].mean(0) - vectors[1::2].mean(0)) > 0
    assert np.array_equal(nearer_to_first, np.arange(400) % 2 == 0)
    assert not np.array_equal(fitted.embed(tokenize("aaa b"))[0], fitted.embed(tokenize("aaa c"))[0])


def test_an_unreadable_source_is_named(tmp_path):
    (tmp_path / "g.vec").write_text("not vectors")
    with pytest.raises(ClintagError, match=r"g\.vec"):
        stack(tmp_path, EmbeddingSettings("general", str(tmp_path / "g.vec")))
    with pytest.raises(ClintagError, match="clintag embeddings"):
        stack(tmp_path, EmbeddingSettings("medical", str(tmp_path / "nowhere")))


def test_an_encoder_with_a_type_for_each_layer_can_be_cut_short_and_saved(tmp_path, encoder):
    import transformers

    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2}
    ids = {f"{name}_token_id": 0 for name in ("pad", "bos", "eos", "cls", "sep")}
    transformers.ModernBertModel(transformers.ModernBertConfig(vocab_size=57, **sizes, **ids)).save_pretrained(
        tmp_path / "m"
    )
    transformers.AutoTokenizer.from_pretrained(encoder.source).save_pretrained(tmp_path / "m")
    fitted = stack(tmp_path, EmbeddingSettings("transformer", str(tmp_path / "m"), layers=(2,)))
    fitted.save(tmp_path / "saved")
    loaded = StackedEmbeddings.load(StoredFolder(tmp_path / "saved"), "cpu")
    assert np.array_equal(loaded.embed(tokenize("aaa b")), fitted.embed(tokenize("aaa b")))


def test_a_fasttext_bin_gives_an_unknown_word_the_vector_that_fasttext_does(tmp_path):
    theirs = FastText(passages(TEXTS), vector_size=8, min_count=1, min_n=2, max_n=4, bucket=200, epochs=1, workers=1)
    save_facebook_model(theirs, str(tmp_path / "vectors.bin"))
    words = ["carcinoma", "zzunheardof"]
    assert [word in theirs.wv.key_to_index for word in words] == [True, False]
    ours = WordVectors.read(tmp_path / "vectors.bin").of_words(words)
    np.testing.assert_allclose(ours, standardized(theirs.wv[words]), atol=0.03)
