from pathlib import Path

import clintag
from benchmarks.continued import HOUSE_TEST, HOUSE_TRAIN, cantemist_scores, errors
from clintag.eval.reports.report import Report
from tests.real.paths import DATA


def test_fifty_reports_halve_the_errors_in_their_style_and_little_is_forgotten(cli):
    assert cli("train", "neural", HOUSE_TRAIN, "--dev", HOUSE_TEST, "--from", "shipped", "--out", "m").status == 0
    before, after = (errors(Report.load(Path(each)).outcomes).total() for each in ("m-report/before", "m-report"))
    assert 2 * after <= before
    known, kept = (cantemist_scores(clintag.load(each), DATA) for each in (None, "m"))
    assert all(kept[name] >= known[name] - 0.01 for name in known)
