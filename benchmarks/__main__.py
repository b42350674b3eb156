"""Prints the tables of docs/results.md, docs/speed.md and docs/continuing.md, all or by name."""

from argparse import ArgumentParser
from pathlib import Path

from benchmarks import accuracy as a
from benchmarks import continued, interfaces, lookup, release, speed, tumours, workload
from benchmarks.runs import Runs
from clintag.eval.reports.tables import markdown_table

TABLES = {
    each.__name__.replace("_", "-"): each
    for each in (
        tumours.tumours,
        tumours.french_tumours,
        tumours.codiesp,
        continued.continued,
        *(a.assertion, a.shipped, a.normalizers, a.cantemist, a.fracco, a.quaero),
        *(a.cv, a.feature_groups, a.learning_curve),
        *(a.unfamiliar_text, a.embeddings, a.stacked, a.accurate, workload.awkward_notes, workload.workload),
        *(workload.patients, lookup.lookup),
        *(interfaces.interfaces, interfaces.interfaces_development),
        *(release.start_up, release.train_neural_time, release.cv_time),
        *(speed.speed, speed.accurate_speed, speed.long_run, speed.jobs, speed.training_time, speed.gpu),
    )
}

parser = ArgumentParser(description=__doc__)
parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
parser.add_argument("--data", type=Path, default=Path("data"))
arguments = parser.parse_args()
if unknown := set(arguments.tables) - TABLES.keys():
    parser.error(f"no table is named {unknown.pop()}; use {', '.join(TABLES)}")
# The GPU's table needs a card, so it is printed only by name.
for name in arguments.tables or [name for name in TABLES if name != "gpu"]:
    for table in TABLES[name](Runs(arguments.data)):
        print(f"### {table.title}\n\n{markdown_table(table)}\n", flush=True)
