"""The comparison page, in headless Chromium."""

import re
from dataclasses import replace

import pytest

from clintag.corpus.document import Mention
from clintag.eval.crossval import Trial
from clintag.eval.outcomes import Outcome
from clintag.eval.reports import browser as quoting
from clintag.eval.reports.folders import write_comparison
from clintag.eval.reports.report import Report
from tests.samples import marked

HOSTILE = "</script>'\"><img src=x onerror=alert(1)>"
GOLD = f"Un [tumor del [riñón|ORGAN]|TUMOUR]. Otro [linfoma|TUMOUR|9590/3] {HOSTILE} aquí. Sans l ’ œdème ﬁbreux."
SYSTEMS = {
    "first": f"Un [tumor|TUMOUR] del [riñón|ORGAN]. Otro linfoma {HOSTILE} aquí. Sans l ’ [œdème|ORGAN] ﬁbreux.",
    "second": f"Un [tumor del riñón|TUMOUR]. Otro [linfoma|TUMOUR|8000/1] {HOSTILE} aquí. Sans l ’ œdème ﬁbreux.",
}
CLIPPED = """() => [...document.body.querySelectorAll("*")].filter(element => {
  const box = element.getBoundingClientRect();
  const spills = element.matches("figure, td, th, dd, dt") && element.scrollWidth > element.clientWidth + 1;
  return box.width && (box.left < 0 || box.right > innerWidth || spills);
}).map(element => element.outerHTML.slice(0, 120))"""


def report(name, outcomes, **about):
    return Report.of({"name": name, **about}, [Trial(outcomes)])


def two_reports(copies=1):
    """The gold also has a discontinuous mention, "Sans ﬁbreux", which both systems miss."""
    gold = marked(GOLD)
    apart = Mention.within(gold.text, "TUMOUR", tuple(re.search(word, gold.text).span() for word in ("Sans", "ﬁbreux")))
    gold = gold.with_mentions([*gold.mentions, apart])
    return [
        report(name, [Outcome(replace(gold, id=f"note{number}"), marked(its)) for number in range(copies)])
        for name, its in SYSTEMS.items()
    ]


@pytest.fixture
def opened(chromium, tmp_path):
    """Opens the page of some reports, which must load nothing, run nothing of theirs and raise no error."""
    page, address, faults = chromium.new_page(), (tmp_path / "comparison.html").as_uri(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))

    def open_page(reports):
        write_comparison(reports, tmp_path)
        page.goto(address)
        return page

    yield open_page
    page.close()
    assert not faults


def shown(page):
    """The marked mention of each row."""
    return [" ".join(row.locator("mark").all_inner_texts()) for row in page.locator(".sentence:visible").all()]


@pytest.mark.parametrize(
    ("filters", "mentions"),
    [
        ({}, ["tumor del riñón", "riñón", "linfoma", "Sans ﬁbreux", "œdème"]),
        ({"system": "first", "scope": "only this system"}, ["tumor del riñón", "œdème"]),
        ({"system": "second", "scope": "only this system"}, ["riñón"]),
        ({"scope": "both"}, ["linfoma", "Sans ﬁbreux"]),
        ({"system": "first", "kind": "wrong code"}, []),
        ({"kind": "missed", "label": "ORGAN"}, ["riñón"]),
        ({"shape": "nested"}, ["riñón"]),
        ({"shape": "discontinuous"}, ["Sans ﬁbreux"]),
    ],
)
def test_the_browser_filters_mention_by_mention(opened, filters, mentions):
    page = opened(two_reports())
    for name, label in filters.items():
        page.select_option(f"[name={name}]", label=label)
    assert shown(page) == mentions


def test_search_ignores_accents_ligatures_and_spacing_and_looks_only_in_the_notes(opened):
    page = opened(two_reports())
    page.fill("[name=text]", "l'OEDEME  fibreux")
    assert shown(page) == ["Sans ﬁbreux", "œdème"]
    assert page.evaluate("[...CSS.highlights.get('found')].map(String)") == ["l ’ œdème ﬁbreux"] * 2
    for elsewhere in ("first", "gold", "missed", "ORGAN", "9590", "note0"):
        page.fill("[name=text]", elsewhere)
        assert shown(page) == []


@pytest.mark.parametrize("budget", [quoting._BUDGET, 3000])
def test_each_count_of_the_tables_is_the_browsers(opened, monkeypatch, tmp_path, budget):
    """With documents that several splits share, a span that is annotated twice, and a page too small for them all."""
    monkeypatch.setattr(quoting, "_BUDGET", budget)

    def in_two_splits(outcomes):
        twice = [replace(each, gold=each.gold.with_mentions(each.gold.mentions * 2)) for each in outcomes]
        return [replace(each, fold=f"60:40 #{number}") for number in (1, 2) for each in twice]

    page = opened([report(each.name, in_two_splits(each.outcomes)) for each in two_reports(3)])
    counts = page.evaluate(
        """() => [...document.querySelectorAll("[data-filters]")].map(link => {
          link.click();
          const rows = document.querySelectorAll("article:not([hidden])").length;
          const unquoted = document.querySelector("#unquoted").textContent.match(/\\d+/)[0];
          return [Number(link.text), parseInt(document.querySelector("output").value), rows + Number(unquoted)];
        })"""
    )
    assert len(counts) > 50
    assert [each for each in counts if len(set(each)) > 1] == []
    assert page.locator(".card a").all_inner_texts() == ["12", "6", "12"]
    assert (page.locator("article").count() < 30) == (budget == 3000)
    assert "| missed | 12 | 12 | 0 | 6 |" in (tmp_path / "comparison.md").read_text()


def test_hostile_text_stays_text_wherever_it_comes_from(opened):
    def hostile(document):
        mentions = [replace(m, label=m.label + HOSTILE, codes=(m.text + HOSTILE,)) for m in document.mentions]
        return replace(document.with_mentions(mentions), id=document.id + HOSTILE, part=HOSTILE)

    weights = {"Features": [["Feature", "Tag", "Weight"], [f"word={HOSTILE}", HOSTILE, "+1.00"]]}
    reports = []
    for each in two_reports(2):
        outcomes = [Outcome(hostile(o.gold), hostile(o.predicted), fold=o.gold.id + HOSTILE) for o in each.outcomes]
        reports.append(replace(report(each.name + HOSTILE, outcomes, corpora=["<img src=x>"]), weights=weights))
    page = opened(reports)
    page.select_option("[name=label]", "TUMOUR" + HOSTILE)
    page.fill("[name=text]", HOSTILE)
    assert shown(page) == ["linfoma"] * 2
    assert page.title() == f"first{HOSTILE} against second{HOSTILE}"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_the_difference_by_label_is_drawn_and_sorts(opened):
    chart = opened(two_reports(10)).locator("figure", has_text="Exact F1 by label")

    def differences():
        return chart.locator(".result").all_inner_texts()

    assert differences() == ["+0.800", "-0.667"]
    gain, loss = (bar.bounding_box() for bar in chart.locator(".bar").all())
    assert loss["x"] + loss["width"] == pytest.approx(gain["x"], abs=1)
    assert gain["width"] / loss["width"] == pytest.approx(0.8 / 0.667, abs=0.05)
    chart.get_by_role("button", name="Difference").dblclick()
    assert differences() == ["-0.667", "+0.800"]


def test_a_system_keeps_its_colour_on_every_page(opened):
    def colours(reports):
        names = opened(reports).locator("h1 .name")
        return dict(names.evaluate_all("names => names.map(name => [name.innerText, getComputedStyle(name).color])"))

    outcomes = two_reports()[0].outcomes
    crf, neural = (report(name, outcomes, recipe={"tagger": name, "dev": ["quaero"]}) for name in ("crf", "neural"))
    assert colours([crf, neural]) == colours([neural, crf]) == colours([crf]) | colours([neural])
    assert len(set(colours([crf, *[neural] * 5]).values())) == 6


@pytest.mark.parametrize("systems", [1, 2, 4])
@pytest.mark.parametrize("width", [400, 1280])
def test_nothing_is_clipped(opened, crf_model, systems, width):
    trained = Report.load(crf_model.with_name("crf-report"))

    def long_labels(document, kept):
        return document.with_mentions(
            replace(m, label=f"MORFOLOGIA_NEOPLASIA_{m.label}") for m in document.mentions[kept:]
        )

    reports = []
    for number in range(systems):
        outcomes = [
            replace(
                each, gold=long_labels(each.gold, 0), predicted=long_labels(each.gold, number + 1), fold=str(at % 3)
            )
            for at, each in enumerate(trained.outcomes)
        ]
        made = Report.of({"name": f"quaero_accurate_lexicon_{number}"}, [Trial(outcomes, trained.summary["runs"][0])])
        reports.append(replace(made, weights=trained.weights))
    page = opened(reports)
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate(CLIPPED) == []
