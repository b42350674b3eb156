"""The review page in Chromium, used as a coder uses it."""

import codecs
import csv
import json
import re
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import expect

import clintag
from clintag.batch.outputs import Output
from clintag.corpus.document import Document
from clintag.corpus.formats.notes import Note
from clintag.corpus.formats.reading import read_corpus
from clintag.render.records import as_record, tag_notes
from tests.real.paths import CHECKS, DATA
from tests.samples import marked

HOSTILE = "</script><img src=x onerror=alert(1)><!--"
FORMULA = '=HYPERLINK("x";"ñ"),'
NOTES = [
    ("B1", "7", "😀 Hígado, biopsia: metástasis de adenocarcinoma."),
    ("B2", "8", "Mama izquierda: carcinoma ductal infiltrante, grado 2."),
    ("B3", "8", "Mucosa gástrica sin alteraciones."),
    ("B4", "9", "The biopsy showed an adenocarcinoma of the colon and it was removed."),
    ("@B5", FORMULA, f"Piel de espalda: melanoma nodular. {HOSTILE}"),
]


@pytest.fixture
def visit(chromium):
    """Opens a page, which must load nothing, log nothing and open no dialog but the one that asks before leaving."""
    context, faults = chromium.new_context(viewport={"width": 1280, "height": 720}), []

    def opened(name="page.html"):
        page, address = context.new_page(), Path(name).resolve().as_uri()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: dialog.type == "beforeunload" or faults.append(dialog.message))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        # Listening starts some time after it is asked for, and a key may be quicker.
        page.on("filechooser", lambda _: None)
        page.goto(address)
        return page

    yield opened
    context.close()
    assert not faults


@pytest.fixture
def tag(cli):
    def tagged(*options, notes=NOTES):
        with Path("notes.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("id", "NHC", "texto"), *notes])
        return cli("tag", "notes.csv", "--force", *options)

    return tagged


@pytest.fixture
def page(tag, visit):
    tag("--keep", "NHC", "--out", "page.html")
    return visit()


def press(page, *keys):
    """Presses each key, and types each text that is in a list."""
    for key in keys:
        page.keyboard.type(key[0]) if isinstance(key, list) else page.keyboard.press(key)


def find(page, words):
    page.get_by_label("All").check()
    press(page, "/", [words], "Enter")


def save(page, name="saved.csv", key="s"):
    with page.expect_download() as download:
        press(page, key)
    download.value.save_as(name)
    return Path(name)


def load(page, name):
    with page.expect_file_chooser() as chooser:
        press(page, "o")
    chooser.value.set_files(name)
    expect(page.get_by_role("status")).to_contain_text(name)
    return page.get_by_role("status").inner_text()


def read_rows(path):
    return list(csv.DictReader(Path(path).open(encoding="utf-8-sig", newline="")))


def cells(path, *names):
    return [tuple(row[name] for name in names) for row in read_rows(path)]


def listed(page):
    return page.locator("#list [role=option] b").all_inner_texts()


def review_all(page):
    """Corrects B1 and adds a tumour to it, decides B4, and removes the only tumour of B2."""
    press(page, "i", ["m-87203"], "Tab", ["C44"], "Enter")
    press(page, "c", ["c187"], "Tab", "Tab", ["2"], "Enter", "n")
    find(page, "B2")
    press(page, "x")


def test_a_tumour_is_corrected_by_keyboard_saved_scored_and_loaded_again(page, visit, cli):
    assert listed(page) == ["B1", "B4"]
    assert page.locator("#totals").inner_text() == "5 notes · 3 tumours"
    assert "names no primary site" in page.locator("#reason").inner_text()
    assert "adenocarcinoma" in "".join(page.locator("#notes mark.of-morphology").all_inner_texts())
    review_all(page)
    saved = save(page)
    assert cells(saved, "id", "reportable", "topography", "morphology", "grade", "needs_review", "reviewed") == [
        ("B1", "yes", "C18.7", "8140/3", "2", "False", "corrected"),
        ("B1", "yes", "C44", "8720/3", "", "False", "added"),
        ("B2", "no", "", "", "", "False", "removed"),
        ("B3", "no", "", "", "", "False", ""),
        ("B4", "no", "", "", "", "False", "corrected"),
        ("'@B5", "yes", "C44.5", "8721/3", "", "False", ""),
    ]

    ran = cli("score", saved, "--notes", "notes.csv", "--out", "scores")
    assert "2 reports are not reviewed" in ran.err
    assert cells("scores/disagreements.csv", "id", "field", "gold") == [
        ("B2", "reportable", "no"),
        ("B4", "reportable", "no"),
        ("B1", "site", "C18"),
        ("B1", "grade", "2"),
        ("B1", "missed tumour", "C44 8720/3"),
        ("B2", "extra tumour", ""),
    ]

    again = visit()
    assert "Loaded 4 reviewed rows" in load(again, "saved.csv")
    assert (listed(again), again.locator("#unsaved").inner_text()) == ([], "")
    assert save(again, "again.csv").read_bytes() == saved.read_bytes()


@pytest.mark.parametrize("options", ["--per tumour --keep NHC", "--per mention --keep NHC", "--patient-column NHC"])
def test_an_untouched_page_saves_the_table_that_tag_writes(tag, visit, options):
    for name in ("page.html", "table.csv"):
        tag(*options.split(), "--out", name, notes=[*NOTES, NOTES[0]])
    saved = save(visit())
    assert saved.read_bytes().startswith(codecs.BOM_UTF8)
    assert [list(row.items())[:-2] for row in read_rows(saved)] == [list(row.items()) for row in read_rows("table.csv")]
    assert len(set(cells(saved, "review_key"))) == len(read_rows(saved))


def test_fields_are_checked_as_they_are_typed(page):
    press(page, "e", ["8140/6"])
    expect(page.get_by_label("Morphology")).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_label("Morphology")).to_have_accessible_description(re.compile("Write it like 8500/3"))
    press(page, "Enter")
    page.locator("#list").get_by_text("B4").click()
    assert "First confirm" in page.get_by_role("status").inner_text()
    press(page, "Escape")
    assert page.get_by_label("Morphology").input_value() == "8140/3"
    # B4 is check, which a coder cannot accept.
    press(page, "j", "a")
    assert (page.get_by_role("status").inner_text(), listed(page)) == ("Reportable: Choose yes or no.", ["B1", "B4"])


def test_a_code_is_taken_from_the_candidates_or_found_by_its_words(tag, visit):
    notes = [("B1", "7", "Biopsia de colon: adenocarcinoma. Antecedente de linfoma folicular.")]
    tag("--out", "page.html", "--terminology", DATA / "cantemist/valid-codes.tsv", notes=notes)
    page = visit()
    find(page, "8140/3")
    candidate = page.locator("#candidates button", has_text="9690/3")
    assert "Linfoma folicular" in candidate.inner_text()
    press(page, candidate.get_attribute("aria-keyshortcuts"))
    assert page.get_by_label("Morphology").input_value() == "9690/3"
    press(page, ["celulas ANILLO"], "ArrowDown", "Enter", "Enter")
    assert cells(save(page), "morphology", "morphology_description")[0] == (
        "8490/3",
        "Carcinoma de células en anillo de sello",
    )


def test_every_step_is_undone_and_redone(page):
    untouched = save(page, "untouched.csv").read_bytes()
    review_all(page)
    reviewed = save(page).read_bytes()
    press(page, *"uuuu")
    assert save(page).read_bytes() == untouched
    press(page, *["Shift+U"] * 4)
    assert save(page).read_bytes() == reviewed
    press(page, "r")
    assert ("B2", "8500/3", "") in cells(save(page), "id", "morphology", "reviewed")


def test_the_wrong_file_is_refused_whole(page, tag, visit):
    review_all(page)
    text = save(page).read_text("utf-8-sig")
    Path("dated.csv").write_text(text.replace("8720/3", "mar-20"), "utf-8")
    Path("cut.csv").write_text(text[:-60], "utf-8")
    with Path("excel.csv").open("w", newline="", encoding="cp1252") as file:
        csv.writer(file, delimiter=";").writerows(csv.reader(text.splitlines()))
    tag("--keep", "NHC", "--out", "other.html", notes=[(*note[:2], note[2] + " Fin.") for note in NOTES])
    assert "of other notes" in load(visit("other.html"), "saved.csv")
    fresh = visit()
    assert "not a table that a review page saved" in load(fresh, "notes.csv")
    assert "row 3, morphology: Write it like 8500/3" in load(fresh, "dated.csv")
    assert "row 7 is cut short" in load(fresh, "cut.csv")
    assert listed(fresh) == ["B1", "B4"]
    assert "Loaded 4" in load(fresh, "excel.csv")


def test_leaving_asks_only_with_unsaved_work_and_the_browser_keeps_nothing(page):
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    press(page, "a")
    save(page)
    stored = "async () => [localStorage.length, sessionStorage.length, document.cookie, await indexedDB.databases()]"
    assert page.evaluate(stored) == [0, 0, "", []]
    page.reload()
    assert (asked, listed(page)) == ([], ["B1", "B4"])
    press(page, "a")
    page.reload()
    assert asked == ["beforeunload"]


def test_hostile_text_stays_text(page):
    find(page, "onerror")
    assert page.locator(".text").text_content() == NOTES[-1][2]
    assert page.locator("#kept").inner_text() == f"NHC: {FORMULA}"
    assert page.locator("img").count() == 0
    press(page, "a")
    assert cells(save(page), "id", "NHC", "reviewed")[-1] == ("'@B5", f"'{FORMULA}", "accepted")
    assert clintag.score_tumours("saved.csv", notes="notes.csv").shares["morphology"] == (1, 1)
    policy = page.locator("[http-equiv=Content-Security-Policy]").get_attribute("content")
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


def test_each_filter_counts_what_the_table_has(tag, visit):
    reports = map(json.loads, (CHECKS / "reports/es.jsonl").read_text("utf-8").splitlines())
    notes = [*NOTES, *((report["id"], "", report["text"]) for report in reports)]
    for name in ("page.html", "table.csv"):
        tag("--per", "tumour", "--out", name, notes=notes)
    page, table = visit(), read_rows("table.csv")
    waiting = [row for row in table if row["needs_review"] == "True"]
    views = {"To review": waiting, "Reviewed": [], "Not tagged": [r for r in table if r["error"]], "All": table}
    filters = {
        "Reportable": lambda row: [row["reportable"]],
        "Site": lambda row: [row["topography"][:3]],
        "Reason": lambda row: re.split(r"(?<=\.) ", row["review_reason"]),
    }

    def count():
        return int(page.locator("#count").inner_text().split()[0])

    for view, rows in views.items():
        page.get_by_role("radio", name=re.compile(rf"^{view} ?{len(rows)}$")).check()
        assert count() == len(rows)
        for name, values in filters.items():
            expected = Counter(value for row in rows for value in values(row) if value)
            select = page.locator("#filters").get_by_label(name)
            assert set(select.locator("option").all_inner_texts()[1:]) == {f"{v} ({n})" for v, n in expected.items()}
            for value, number in expected.most_common(2):
                select.select_option(value)
                assert count() == number
                select.select_option("")
    press(page, "Escape", "/", ["PROSTATA"])
    texts = {name: text.lower() for name, _, text in notes}
    found = [row for row in table if re.search("pr[oó]stata", texts[row["id"].lstrip("'")])]
    assert count() == len(found) > 0
    assert "".join(page.locator(".hit").all_inner_texts()).lower().startswith("próstata")
    page.locator("#filters").get_by_label("Reportable").select_option("yes")
    assert count() == sum(row["reportable"] == "yes" for row in found) < len(found)


def test_a_patients_tumour_is_shown_in_each_report_and_corrected(tag, visit):
    tag("--patient-column", "NHC", "--out", "page.html")
    page = visit()
    find(page, "B3")
    assert page.locator("#notes h3").all_inner_texts() == ["B2", "B3"]
    page.get_by_label("First date").fill("2024-01-09")
    press(page, "Enter")
    assert ("8", "2024-01-09", "corrected") in cells(save(page), "patient", "first_date", "reviewed")
    assert "Loaded 1" in load(visit(), "saved.csv")


def test_mentions_are_reviewed_and_saved_as_a_table_and_a_corpus(cli, visit):
    note = marked("😀 Une [fièvre|DISO|C0015967], un [rein|DISO] et une [toux|DISO]. Puis -\nune toux.")
    unsure = note.with_mentions(mention.for_review("It is unsure.") for mention in note.mentions)
    records = [{**as_record(d), "text": d.text, "columns": {}} for d in (unsure, Document("other", "Rien."))]
    Output("html", Path("page.html")).write(records, "m", Path(), ["ANAT", "DISO"])
    page = visit()
    press(page, "a", "e", ["C0022646"], "Tab", ["un rein"], "Tab", "Tab", ["A"], "Enter", "i", ["une tox"], "Enter")
    assert "not in the note" in page.get_by_role("status").inner_text()
    press(page, ["- une toux"], "Enter", "x")
    saved = save(page)
    assert cells(saved, "text", "start", "label", "code", "reviewed") == [
        ("fièvre", "6", "DISO", "C0015967", "accepted"),
        ("un rein", "14", "ANAT", "C0022646", "corrected"),
        ("", "", "", "", "removed"),
        ("'-\nune toux", "40", "ANAT", "", "added"),
        ("", "", "", "", ""),
    ]
    (document,) = read_corpus([save(page, "corpus.jsonl", "t")])
    assert [(m.text, m.codes) for m in document.mentions] == [
        ("fièvre", ("C0015967",)),
        ("un rein", ("C0022646",)),
        ("-\nune toux", ()),
    ]
    again = visit()
    load(again, "saved.csv")
    assert save(again, "again.csv").read_bytes() == saved.read_bytes()


def test_words_selected_with_the_mouse_become_a_mention(tag, visit):
    tag("--per", "mention", "--out", "page.html", notes=[("B1", "7", "😀 Un carcinoma, un quiste y otro quiste")])
    page = visit()
    box = page.locator(".text").evaluate(
        "text => { const all = new Range(); all.selectNodeContents(text); return all.getBoundingClientRect(); }"
    )
    page.mouse.dblclick(box["right"] - 10, box["top"] + box["height"] / 2)
    page.get_by_role("button", name="Add").click()
    page.get_by_role("button", name="Confirm").click()
    assert cells(save(page), "text", "start", "end", "reviewed")[-1] == ("quiste", "33", "39", "added")


def test_of_5000_reports_only_the_lines_in_sight_are_drawn(cli, visit):
    (record,) = tag_notes(clintag.load(), [Note("", NOTES[0][2])], with_text=True)
    Output("html", Path("page.html")).write(({**record, "id": f"N{n}"} for n in range(5000)), "m", Path())
    page = visit()
    press(page, "End", "a")
    assert page.locator("#name span").first.inner_text() == listed(page)[-1] == "N4998"
    assert page.locator("body *").count() < 500


@pytest.mark.parametrize("width", [1280, 400])
def test_nothing_is_clipped_and_every_control_has_a_name(page, width):
    page.set_viewport_size({"width": width, "height": 720})
    find(page, "onerror")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    controls = re.findall(
        r"- '?(?:button|combobox|textbox|searchbox|radio|listbox)\b(.*)", page.locator("body").aria_snapshot()
    )
    assert len(controls) > 20
    assert all(control.startswith(' "') for control in controls)
