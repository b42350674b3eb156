// Saving the table, and loading it again.

const FORMULA = new RegExp(`^${sheet.formula}`);

/** A file that cannot be loaded, with the cause. */
class WrongFile extends Error {}

/** A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
const inert = (cell) => (FORMULA.test(cell) ? `'${cell}` : cell);
const uninert = (cell) => (cell.startsWith("'") && FORMULA.test(cell.slice(1)) ? cell.slice(1) : cell);
const quoted = (cell) => (/[",;\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);

function download(ending, type, text) {
  const page = location.pathname
    .split("/")
    .pop()
    .replace(/\.html?$/i, "");
  // Unlike decodeURIComponent, this takes a name with a stray percent sign.
  const name = `${new URLSearchParams(`name=${page}`).get("name") || sheet.noun}-reviewed.${ending}`;
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return name;
}

function saveTable() {
  const lines = allRows().map(({ state, key }) => [
    ...sheet.columns.map((name) => cellOf(state.cells, name)),
    state.decision,
    key,
  ]);
  const text = [[...sheet.columns, sheet.decision, sheet.key], ...lines].map(
    (line) => line.map(inert).map(quoted).join(",") + "\r\n",
  );
  // Without a byte-order mark, Excel reads the accents wrongly.
  const name = download("csv", "text/csv", "\ufeff" + text.join(""));
  for (const row of rowsByKey.values()) row.saved = row.state;
  return name;
}

/** The notes that were reviewed to the end, with their mentions, as JSONL. Gives the file's name and their number. */
function saveCorpus() {
  const isReviewed = (its) => rowsOf(its).some((row) => row.state.decision) && !rowsOf(its).some(isWaiting);
  const mention = ({ state: { cells } }) => ({
    label: cells[sheet.span.label],
    fragments: fragmentsOf(cells),
    codes: wordsOf(cellOf(cells, sheet.coded)),
    ...Object.fromEntries(sheet.status.map((column) => [column, cells[column] || "unknown"])),
    ...Object.fromEntries(sheet.flags.map((column) => [column, cells[column] ? cells[column] === "True" : null])),
  });
  const lines = cases
    .filter((its) => !its.error && isReviewed(its))
    .map((its) => {
      const { id, text } = its.notes[0];
      return (
        JSON.stringify({
          id,
          text,
          mentions: rowsOf(its)
            .filter((row) => !isEmpty(row))
            .map(mention),
        }) + "\n"
      );
    });
  return [lines.length && download("jsonl", "application/jsonl", lines.join("")), lines.length];
}

/** The lines of a CSV file. A spreadsheet may have saved it with semicolons. */
function parsed(text) {
  const separator = text.match(/[,;\t]/)?.[0] ?? ",";
  const cell = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^${separator}\\r\\n]*))(${separator}|\\r\\n?|\\n|$)`, "gy");
  const lines = [[]];
  for (const [, inQuotes, plain, end] of text.matchAll(cell)) {
    lines.at(-1).push(uninert(plain ?? inQuotes.replaceAll('""', '"')));
    if (end !== separator) lines.push([]);
  }
  return lines.filter((line) => line.some(Boolean));
}

/** The decisions in a saved table, as [row, state]. Any fault refuses the whole file. */
function decisionsIn(text) {
  const [header = [], ...lines] = parsed(text);
  const at = (column) => header.lastIndexOf(column);
  if (at(sheet.key) < 0 || at(sheet.decision) < 0) {
    throw new WrongFile("it is not a table that a review page saved. Choose the file that ends in -reviewed.csv.");
  }
  const casesByKey = new Map(cases.map((its) => [its.key, its]));
  const caseOf = (line) => casesByKey.get(line[at(sheet.key)]?.split("-")[0]);
  const cut = lines.findIndex((line) => line.length !== header.length);
  if (cut >= 0) throw new WrongFile(`row ${cut + 2} is cut short or damaged. Choose another copy.`);
  const isForeign = !lines.some(caseOf) || lines.some((line) => line[at(sheet.decision)] && !caseOf(line));
  if (isForeign) throw new WrongFile("it is of other notes, or of another model. Open the page that saved it.");
  const lacking = sheet.fields.find(({ column }) => at(column) < 0);
  if (lacking) throw new WrongFile(`it has no column ${lacking.column}. Choose the file as it was saved.`);

  const states = new Map();
  lines.forEach((line, number) => {
    const [key, decision] = [line[at(sheet.key)], line[at(sheet.decision)]];
    if (!decision) return;
    if (states.has(key))
      throw new WrongFile(`row ${number + 2} has the ${sheet.key} of an earlier one. Delete one of them.`);
    const row = rowsByKey.get(key) ?? newRow(caseOf(line), key);
    if (decision === "removed") return states.set(key, [row, removed(row)]);
    const values = Object.fromEntries(sheet.fields.map(({ column }) => [column, line[at(column)]]));
    const { cells, faults } = corrected(row, row.cells, values);
    for (const [column, fault] of Object.entries(faults)) {
      throw new WrongFile(`row ${number + 2}, ${column}: ${fault} A spreadsheet may have changed it.`);
    }
    states.set(key, [row, confirmed(row, cells)]);
  });
  if (!states.size) throw new WrongFile("no row in it is reviewed. Choose a later copy.");
  return [...states.values()];
}
