from clintag.corpus.document import Mention
from clintag.corpus.terms.terminologies import Term
from clintag.taggers.neural.data.report_style import lines_document

NAMES = [Term("Thymome", "", ("8580/1",))]
SITE, GRADE = Mention("site", ((0, 4),), "sein"), Mention("grade", ((0, 9),), "bas grade")


def test_sites_and_grades_get_the_labels_that_the_corpus_gives_them():
    document = lines_document("fr", NAMES, "tumour", 400, [SITE, GRADE])
    found = {(mention.label, mention.text) for mention in document.mentions}
    assert {("tumour", "thymome"), ("site", "vessie"), ("grade", "haut grade")} <= found
    assert all(document.text[m.start : m.end] == m.text for m in document.mentions)
    assert not set("[]{}<>«»") & set(document.text)


def test_a_corpus_of_tumours_alone_is_taught_no_sites():
    assert {mention.label for mention in lines_document("fr", NAMES, "tumour", 400).mentions} == {"tumour"}


def test_lines_that_leave_a_label_unmarked_are_not_taught():
    assert not lines_document("fr", NAMES, "tumour", 400, [SITE, Mention("drug", ((0, 8),), "imatinib")]).text
    assert not lines_document("es", NAMES, "tumour", 400, [SITE]).text
