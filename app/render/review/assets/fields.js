// From what is typed, or read from a saved table, to the cells of a row.

const fieldOf = (column) => sheet.fields.find((field) => field.column === column);
const cellOf = (cells, column) => (Object.hasOwn(cells, column) ? cells[column] : "");
const valuesOf = (cells) =>
  Object.fromEntries(sheet.fields.map(({ column }) => [column, oneLine(cellOf(cells, column))]));

/** A value in its official form, or null if it is none of the field's. */
function official(field, typed) {
  if (!typed) return field.required ? null : "";
  // A table that went through pandas has the grade 2 as 2.0.
  const word = folded(typed.replace(/[.,]0$/, ""));
  if (field.choices.length) return field.choices.find((choice) => folded(choice) === word) ?? null;
  const form = new RegExp(`^(?:${field.pattern})$`, "i");
  if (!form.test(typed)) return null;
  if (!field.official) return typed;
  return typed.toLowerCase().replace(form, field.official.replaceAll("\\", "$")).replace(/\.$/, "");
}

function faultOf(field) {
  if (field.choices.length) return `Choose ${field.choices.length > 3 ? "one" : field.choices.join(" or ")}.`;
  return field.example ? `Write it like ${field.example}.` : "Fill this in.";
}

function described(row, field, code) {
  const candidate = row.candidates.find((each) => each.code === code);
  return candidate?.description || cellOf(terms[field.column], code);
}

/** The cells `base` with these values in its fields and, by column, what is wrong with them. */
function corrected(row, base, values) {
  const cells = { ...base };
  const faults = {};
  const before = valuesOf(base);
  // The row that stands for a note without mentions needs no words, for as long as it stays empty.
  const isLeftBlank = sheet.span && row.isBlank && !Object.values(values).some(Boolean);
  for (const field of isLeftBlank ? [] : sheet.fields) {
    const typed = oneLine(values[field.column]);
    const value = official(field, typed);
    if (value === null) faults[field.column] = faultOf(field);
    if (value === null || [typed, value].includes(before[field.column])) continue;
    cells[field.column] = value;
    if (field.description) cells[field.description] = described(row, field, value);
    for (const column of field.outdates) cells[column] = "";
  }
  if (sheet.span && !isLeftBlank && !faults[sheet.span.words]) place(row, base, cells, faults);
  return { cells, faults };
}

/** Where words stand in a text, as [start, end]. Offsets count code points, as Python's do. */
function occurrences(text, words) {
  const pattern = wordsOf(words)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"))
    .join("\\s+");
  let [unit, point] = [0, 0];
  return Array.from(pattern ? text.matchAll(new RegExp(pattern, "giu")) : [], (match) => {
    point += [...text.slice(unit, match.index)].length;
    unit = match.index;
    return [point, point + [...match[0]].length];
  });
}

/** Moves a mention whose words or start were changed to the nearest place where the note has those words. */
function place(row, base, cells, faults) {
  const { words, start, end, fragments } = sheet.span;
  if (cells[words] === base[words] && cells[start] === base[start]) return;
  const { text } = row.case.notes[0];
  const distance = ([first]) => Math.abs(first - Number(cellOf(cells, start)));
  const [nearest] = occurrences(text, cells[words]).sort((a, b) => distance(a) - distance(b));
  if (!nearest) faults[words] = "These words are not in the note.";
  else {
    cells[words] = [...text].slice(...nearest).join("");
    [cells[start], cells[end]] = nearest.map(String);
    cells[fragments] = nearest.join(" ");
  }
}

function fragmentsOf(cells) {
  const listed = cellOf(cells, sheet.span.fragments);
  return listed ? listed.split("; ").map((each) => each.split(" ").map(Number)) : [];
}
