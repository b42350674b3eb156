import datetime
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clintag.corpus.document import Evidence, Tumour
from clintag.registry.doubts import SiteDoubt
from clintag.registry.patients import DatedReport, merge, patient_reportable

DAY = datetime.date(2026, 1, 1)


def tumour(codes, **fields):
    return Tumour(*codes.split(), **{"reportable": "yes", **fields})


def reports(*tumours):
    """One tumour a report, a day apart."""
    return [
        DatedReport(str(n), DAY + datetime.timedelta(n), (each,), each.reportable) for n, each in enumerate(tumours)
    ]


def merged(*tumours):
    (only,) = merge(reports(*tumours))
    return only.tumour


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("C50.9 8500/2 left", "C50.4 8500/3", "C50.4 8500/3 left"),
        ("C34.9 8010/3", "C34.1 8070/3 right", "C34.1 8070/3 right"),
        ("C34.1 8046/3", "C34.1 8140/3", "C34.1 8140/3"),
        ("C18.7 8480/3", "C18.9 8140/3", "C18.7 8480/3"),
        ("C18.7 8140/3", "C80.9 8140/3", "C18.7 8140/3"),
        ("C80.9 8070/3", "C32.0 8010/3", "C32.0 8070/3"),
        ("C55.9 8000/3", "C54.1 8380/3", "C54.1 8380/3"),
        ("C73.9 8260/3", "C73.9 8340/3", "C73.9 8340/3"),
        ("C77.0 9591/3", "C77.2 9680/3", "C77.0 9680/3"),
        ("C77.0 9680/3", "C42.1 9680/3", "C77.0 9680/3"),
        ("C44.7 9140/3", "C05.0 9140/3", "C44.7 9140/3"),
        ("C56.9 8441/3 left", "C56.9 8441/3 right", "C56.9 8441/3 bilateral"),
    ],
)
def test_one_primary(first, second, expected):
    assert merged(tumour(first), tumour(second)) == tumour(expected)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("C50.9 8500/3 left", "C50.9 8500/3 right"),
        ("C18.7 8140/3", "C20.9 8140/3"),
        ("C34.1 8140/3", "C34.1 8070/3"),
        ("C44.3 8090/3", "C44.3 8070/3"),
        ("C77.0 9680/3", "C77.0 9663/3"),
        ("C61.9 8140/3", "C80.9 8720/3"),
        ("C44.3 8090/3", "C80.9 8010/3"),
    ],
)
def test_two_primaries(first, second):
    assert [each.tumour for each in merge(reports(tumour(first), tumour(second)))] == [tumour(first), tumour(second)]


def test_a_benign_tumour_stays_apart_and_comes_last():
    polyp, cancer = tumour("C18.7 8210/0", reportable="no"), tumour("C18.7 8140/3")
    assert [(each.tumour, each.notes) for each in merge(reports(polyp, cancer))] == [(cancer, ("1",)), (polyp, ("0",))]


def test_a_vague_report_never_ties_two_primaries_together():
    found = merge(reports(tumour("C80.9 8140/3"), tumour("C61.9 8140/3"), tumour("C18.7 8140/3")))
    assert [(each.notes, each.tumour.needs_review) for each in found] == [(("0", "1"), True), (("2",), False)]


def test_the_highest_grade_and_the_pathological_stage():
    biopsy = tumour("C50.4 8500/3", grade="3", stage_prefix="c", t="T3", n="N1", m="M0")
    resection = tumour("C50.4 8500/3", grade="2", stage_prefix="p", t="T2")
    assert merged(biopsy, resection) == tumour("C50.4 8500/3", grade="3", stage_prefix="p", t="T2", m="M0")


def test_an_invasive_tumour_takes_no_grade_or_stage_from_one_in_situ():
    in_situ = tumour("C50.4 8500/2", grade="3", stage_prefix="p", t="Tis")
    assert merged(in_situ, tumour("C50.4 8500/3")) == tumour("C50.4 8500/3")


def test_a_diagnosis_settles_a_suspicion():
    suspicion = tumour("C50.9 8000/3", reportable="check", review_reason="It is only suspected.")
    (found,) = merge(reports(suspicion, tumour("C50.4 8500/2")))
    assert (found.tumour, found.first_date) == (tumour("C50.4 8500/2"), DAY)


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ("C18.0 8140/3", "C18.7 8140/3", "site: C18.0, C18.7"),
        ("C19.9 8140/3", "C20.9 8140/3", "site: C19.9, C20.9"),
        ("C50.4 8500/3", "C50.4 8520/3", "morphology: 8500/3, 8520/3"),
    ],
)
def test_a_conflict_goes_to_review(first, second, reason):
    assert reason in merged(tumour(first), tumour(second)).review_reason


def test_each_report_settles_what_the_other_leaves_open():
    unsited = tumour("C80.9 8500/3", review_reason="The morphology's code is unsure. The note names no site.")
    untyped = tumour("C50.4 8000/3", review_reason="The note names no histology.")
    assert merged(unsited, untyped) == tumour("C50.4 8500/3", review_reason="The morphology's code is unsure.")


@pytest.mark.parametrize("doubt", [doubt.format("8500/3", "C18.7") for doubt in SiteDoubt])
def test_a_sure_site_settles_any_doubt_of_the_site(doubt):
    assert not merged(tumour("C50.9 8500/3", review_reason=doubt), tumour("C50.4 8010/3")).needs_review


def test_a_doubt_of_the_diagnosis_stays_whatever_its_words():
    doubt = "The note speaks of cancer only once, and with no site beside it."
    assert merged(tumour("C80.9 8140/3", review_reason=doubt), tumour("C34.1 8010/3")).review_reason == doubt


def test_a_site_that_rests_on_a_suspicion_stays_in_doubt():
    suspicion = tumour("C34.1 8000/3", reportable="check", review_reason="It is only suspected.")
    assert merged(suspicion, tumour("C80.9 8140/3")) == tumour("C34.1 8140/3", review_reason="It is only suspected.")


def test_a_patient_is_as_reportable_as_any_report():
    verdicts = [[], ["no"], ["check", "no"], ["check", "yes", "no"]]
    assert [patient_reportable(DatedReport("", None, (), v) for v in its) for its in verdicts] == [
        "",
        "no",
        "check",
        "yes",
    ]


def test_thousands_of_reports_merge_without_losing_one():
    many = reports(*(tumour(f"C{18 + n % 5}.{n % 3} 8140/3", review_reason=f"Doubt {n}.") for n in range(20_000)))
    assert sum(len(each.notes) for each in merge(many)) == 20_000


TUMOURS = st.builds(
    Tumour,
    topography=st.sampled_from(["", "C80.9", "C76.2", "C50.9", "C50.4", "C18.7", "C44.3", "C56.9", "C77.0"]),
    morphology=st.sampled_from(["", "8000/3", "8010/3", "8140/3", "8500/2", "8500/3", "8090/3", "9590/3", "9680/3"]),
    laterality=st.sampled_from(["", "left", "right", "bilateral"]),
    grade=st.sampled_from(["", "1", "3"]),
    stage_prefix=st.sampled_from(["", "c", "p"]),
    t=st.sampled_from(["", "Tx", "T1c", "T3"]),
    reportable=st.sampled_from(["yes", "check", "no"]),
    review_reason=st.sampled_from(["", "A doubt."]),
)


@st.composite
def patients(draw):
    found = []
    for _ in range(draw(st.integers(0, 8))):
        name, date = draw(st.sampled_from("abcdef")), draw(st.sampled_from([None, DAY, DAY.replace(month=2)]))
        evidence = (Evidence("morphology", 0, 1, name),)
        tumours = [replace(each, evidence=evidence) for each in draw(st.lists(TUMOURS, max_size=2))]
        found.append(DatedReport(name, date, tuple(tumours), "yes"))
    return found


@given(patients(), st.randoms(use_true_random=False))
def test_order_and_repetition_do_not_count(patient, random):
    assert merge(random.sample(patient, len(patient))) == merge(patient)
    assert [each.notes for each in merge(patient * 2)] == [each.notes for each in merge(patient)]


@given(patients())
def test_no_report_is_lost_and_no_verdict_weakened(patient):
    found = merge(patient)
    for report in patient:
        for each in report.tumours:
            verdicts = {"yes": {"yes"}, "check": {"yes", "check"}, "no": {"no"}}[each.reportable]
            assert any(report.id in its.notes and its.tumour.reportable in verdicts for its in found)
    order = [("yes", "check", "no").index(each.tumour.reportable) for each in found]
    assert order == sorted(order)


@given(patients())
def test_evidence_names_its_report(patient):
    for each in merge(patient):
        assert each.evidence_notes == tuple(item.text for item in each.tumour.evidence)
