// The rows, and what the coder has made of them. Nothing is kept outside this page's memory.
//
// A row's `state` is its cells and the decision that gave them. States are never changed, only replaced: `first` is
// the model's, and `saved` is the one last written to a file. A row that was added, and is not now, has no state.

const rowsByKey = new Map();
const done = [];
const undone = [];

for (const its of cases) {
  // The same note may be in the input twice.
  while (rowsByKey.has(`${its.key}-0`)) its.key += "x";
  its.rows.forEach((row, number) => {
    const first = { cells: row.cells, decision: "" };
    rowsByKey.set(
      `${its.key}-${number}`,
      Object.assign(row, { key: `${its.key}-${number}`, case: its, first, state: first, saved: first }),
    );
  });
}

const rowsOf = (its) => its.rows.filter((row) => row.state);
const allRows = () => cases.flatMap(rowsOf);
const isWaiting = (row) => Boolean(row.reason) && !row.state.decision;
const isEmpty = (row) => row.state.decision === "removed" || (row.isBlank && row.state.decision !== "added");
const unsavedRows = () => [...rowsByKey.values()].filter((row) => row.state !== row.saved);

/** The cells that say whose the row is, without its tumour or mention. */
function ownerCells(its) {
  return Object.fromEntries(Object.entries(its.rows[0].cells).filter(([column]) => !sheet.own.includes(column)));
}

/** A row for a tumour or mention that the model missed. Its key is random, so that two coders' rows stay apart. */
function newRow(its, key = `${its.key}-n${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`) {
  const candidates = sheet.span ? [] : its.rows[0].candidates.map((each) => ({ ...each, confidence: null }));
  return {
    key,
    case: its,
    cells: ownerCells(its),
    reason: "",
    evidence: [],
    candidates,
    first: null,
    state: null,
    saved: null,
  };
}

/** The state of a row that is confirmed with these cells. */
function confirmed(row, cells) {
  const [before, after] = [valuesOf(row.cells), valuesOf(cells)];
  const changed = sheet.fields.map(({ column }) => column).filter((column) => before[column] !== after[column]);
  const isFilled = changed.some((column) => sheet.own.includes(column) && cells[column] !== sheet.removed[column]);
  const decision = !row.first || (row.isBlank && isFilled) ? "added" : changed.length ? "corrected" : "accepted";
  return { cells: { ...cells, ...sheet.decided }, decision };
}

/** A removed row stays in the table with its fields empty, so that its note does too. */
function removed(row) {
  const cells = Object.fromEntries(Object.entries(row.cells).filter(([column]) => !sheet.own.includes(column)));
  return row.first && { cells: { ...cells, ...sheet.removed, ...sheet.decided }, decision: "removed" };
}

/** Gives each row its new state, as one step that can be undone. */
function change(states) {
  for (const [row] of states) {
    if (!rowsByKey.has(row.key)) row.case.rows.push(row);
    rowsByKey.set(row.key, row);
  }
  done.push(exchanged(states));
  undone.length = 0;
}

/** Takes the last step of one history, and leaves the way back in the other. Gives the step's first row. */
function travel(from, to) {
  if (from.length) to.push(exchanged(from.pop()));
  return to.at(-1)[0][0];
}

function exchanged(states) {
  const before = states.map(([row]) => [row, row.state]);
  for (const [row, state] of states) row.state = state;
  return before;
}
