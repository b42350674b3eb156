// The fields of the current row: checked as they are typed, with the terminology's suggestions.

const MOST_SUGGESTIONS = 8;
const inputOf = (column) => $(`field-${column}`);
const typedValues = () => Object.fromEntries(sheet.fields.map(({ column }) => [column, inputOf(column).value]));
const suggestions = element("div", { id: "suggestions", role: "listbox", "aria-label": "Suggestions", hidden: "" });

function buildForm() {
  for (const field of sheet.fields) {
    const { column, key } = field;
    const shared = {
      id: `field-${column}`,
      name: column,
      "aria-keyshortcuts": key || undefined,
      "aria-describedby": `hint-${column} quote-${column}`,
    };
    const suggests = field.description || column === sheet.span?.start;
    const combobox = {
      role: "combobox",
      "aria-controls": "suggestions",
      "aria-expanded": false,
      "aria-autocomplete": "list",
    };
    const box = element(
      "div",
      { class: `field${field.description ? " coded" : ""} of-${field.evidence}` },
      element(
        "div",
        { class: "name" },
        element("label", { for: shared.id }, field.label),
        key && element("kbd", { "aria-hidden": true }, key.toUpperCase()),
      ),
      element("q", { id: `quote-${column}` }),
      element(field.choices.length ? "select" : "input", { ...shared, ...(suggests ? combobox : {}) }),
      element("small", { id: `hint-${column}` }),
    );
    box.style.gridColumn = `span ${field.width}`;
    $("form").append(box);
  }
}

function fillForm(row, values) {
  for (const field of sheet.fields) {
    const input = inputOf(field.column);
    const value = values[field.column];
    // The model's value may be one that a coder cannot choose, such as check.
    const choices = new Set([...(field.required ? [] : [""]), ...field.choices, value]);
    if (field.choices.length)
      input.replaceChildren(...[...choices].map((each) => element("option", { value: each }, each)));
    input.value = value;
    input.disabled = row.state?.decision === "removed";
    const words = field.description && row.evidence.find((each) => each.field === field.evidence)?.text;
    $(`quote-${field.column}`).textContent = oneLine(words || "");
  }
  closeSuggestions();
}

/** Says beside each field what is wrong with it, what its code means, and what the model gave if it differs. */
function drawHints(row, { cells, faults }) {
  const [model, now] = [valuesOf(row.cells), valuesOf(cells)];
  for (const { column, description } of sheet.fields) {
    const isChanged =
      model[column] !== now[column] || Boolean(faults[column] && inputOf(column).value !== model[column]);
    const isUnknown = description && now[column] && Object.keys(terms[column]).length > 0;
    const meaning = description ? cells[description] || (isUnknown ? "Not in the terminology." : "") : "";
    const was = isChanged && model[column] ? `Was ${model[column]}` : "";
    $(`hint-${column}`).replaceChildren(
      faults[column] ?? meaning,
      element("span", { class: "was" }, !faults[column] && was),
    );
    inputOf(column).setAttribute("aria-invalid", column in faults);
    inputOf(column).classList.toggle("changed", isChanged);
  }
}

/** As [value, words]: the codes whose descriptions have the typed words, or the places of a mention's words. */
function suggested(row, input) {
  if (input.name === sheet.span?.start) {
    const { text } = row.case.notes[0];
    const characters = [...text];
    const around = ([start, end]) => [
      String(start),
      `…${oneLine(characters.slice(Math.max(start - 20, 0), end + 20).join(""))}…`,
    ];
    return occurrences(text, inputOf(sheet.span.words).value).map(around);
  }
  const words = wordsOf(folded(input.value));
  if (!words.length || official(fieldOf(input.name), input.value.trim()) in terms[input.name]) return [];
  const has = (text) => words.every((word) => ` ${text.replace(/[-(,]/g, " ")} ${text}`.includes(` ${word}`));
  const found = Object.entries(terms[input.name]).filter((term) => has(folded(term.join(" "))));
  // Of the descriptions that have the words, the shortest has the least besides.
  return (/\d/.test(input.value) ? found : found.sort((a, b) => a[1].length - b[1].length)).slice(0, MOST_SUGGESTIONS);
}

function openSuggestions(row, input) {
  closeSuggestions();
  const options = input.role === "combobox" ? suggested(row, input) : [];
  if (!options.length) return;
  const option = ([value, words], number) =>
    element(
      "div",
      { id: `suggestion-${number}`, role: "option", "data-value": value },
      element("b", {}, value),
      ` ${words}`,
    );
  suggestions.replaceChildren(...options.map(option));
  input.parentElement.append(suggestions);
  suggestions.hidden = false;
  input.ariaExpanded = true;
}

function closeSuggestions() {
  suggestions.hidden = true;
  for (const input of $("form").querySelectorAll("[role=combobox]")) {
    input.ariaExpanded = false;
    input.removeAttribute("aria-activedescendant");
  }
}

const activeSuggestion = () => (suggestions.hidden ? null : suggestions.querySelector("[aria-selected=true]"));

function moveSuggestion(input, step) {
  const options = [...suggestions.children];
  const at = options.indexOf(activeSuggestion());
  const next = options.at(at < 0 && step < 0 ? -1 : (at + step) % options.length);
  for (const option of options) option.ariaSelected = option === next;
  input.setAttribute("aria-activedescendant", next.id);
  next.scrollIntoView({ block: "nearest" });
}
