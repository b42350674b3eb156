// What the keys and buttons do.

// The row on show, and the listed row that the coder came to it from: a row of the same case may not be in the list.
let current = null;
let anchor = null;

/** A row that is being added has no state yet. */
const baseCells = () => current.state?.cells ?? current.cells;
const draft = () => corrected(current, baseCells(), typedValues());
const isRemoved = () => current.state?.decision === "removed";

function isEditing() {
  if (!current) return false;
  const [typed, stored] = [typedValues(), valuesOf(baseCells())];
  return !current.state || sheet.fields.some(({ column }) => typed[column] !== stored[column]);
}

/** Typing is never dropped in silence. */
function mayLeave() {
  if (!isEditing()) return true;
  say("First confirm this correction with Enter, or discard it with Esc.", true);
  return false;
}

function show(row) {
  const isOtherCase = row?.case !== current?.case;
  current = row;
  anchor = listed.includes(row) ? row : listed.includes(anchor) && !isOtherCase ? anchor : null;
  $("record").hidden = $("reading").hidden = !row;
  $("nothing").hidden = Boolean(row);
  scrollListTo(anchor);
  drawList(anchor);
  drawTotals();
  if (!row) return drawNothing();
  drawRecord();
  fillForm(row, valuesOf(baseCells()));
  drawNotes(row, isRemoved() ? row.cells : baseCells());
  if (isOtherCase) $("notes").scrollTop = $("name").parentElement.scrollTop = 0;
  scrollNotesTo(".hit", `.of-${fieldOf(sheet.coded).evidence}`, ".evidence");
  drawDraft();
}

function drawTotals() {
  const rows = allRows();
  const flagged = rows.filter((row) => row.reason);
  const unsaved = unsavedRows().length;
  const notes = cases.reduce((sum, its) => sum + its.notes.length, 0);
  $("totals").textContent = [
    ...(sheet.owner === "note" ? [] : [counted(cases.length, sheet.owner)]),
    counted(notes, "note"),
    counted(rows.filter((row) => !isEmpty(row)).length, sheet.noun),
  ].join(" · ");
  $("unsaved").textContent = unsaved ? `${counted(unsaved, "row")} not saved` : "";
  $("undo").disabled = !done.length;
  const [words, bar] = $("progress").children;
  Object.assign(bar, { max: flagged.length || 1, value: flagged.filter((row) => !isWaiting(row)).length });
  words.textContent = `${figure(bar.value)} of ${figure(flagged.length)} done`;
  $("progress").hidden = !flagged.length;
}

function drawNothing() {
  const isDone = filters.view.value === "To review" && !allRows().some(isWaiting);
  const [title, step] = $("nothing").children;
  title.textContent = isDone ? "Nothing is left to review" : "No row passes the filters";
  step.textContent = isDone
    ? "Save the table, or look through the other rows under All."
    : "Change the search or a filter.";
}

function drawRecord() {
  const its = current.case;
  const badge = current.state ? badgeOf(current) : element("span", { class: "badge added" }, `new ${sheet.noun}`);
  $("name").replaceChildren(element("span", {}, its.name), badge);
  $("kept").textContent = Object.entries(its.kept)
    .map((each) => each.join(": "))
    .join(" · ");
  // Mentions are chosen in the note itself.
  const siblings = sheet.span ? [] : rowsOf(its);
  const sibling = (row) =>
    element(
      "button",
      {
        class: `${row.state.decision} ${isWaiting(row) ? "review" : ""}`,
        "aria-current": row === current,
        onclick: () => go(row),
      },
      summaryOf(row),
    );
  $("siblings").replaceChildren(...(siblings.some((row) => row !== current) ? siblings.map(sibling) : []));
  $("reason").textContent = current.reason;
  $("reason").className = current.state?.decision ? "settled" : "";
  const candidate = ({ code, description, confidence, words }, number) =>
    element(
      "button",
      { "data-code": code, "aria-keyshortcuts": number + 1, onclick: () => take(number) },
      element("kbd", { "aria-hidden": true }, String(number + 1)),
      element("b", {}, code),
      element("span", {}, description || (words && element("q", {}, words))),
      element(
        "span",
        { class: "aside" },
        confidence === null ? "in the note" : confidence < 0.005 ? "<1%" : `${Math.round(100 * confidence)}%`,
      ),
    );
  const candidates = isRemoved() ? [] : current.candidates.map(candidate);
  $("candidates").replaceChildren(...(candidates.length ? [element("h3", {}, "Candidates"), ...candidates] : []));
}

function drawDraft() {
  const now = isRemoved() ? { cells: baseCells(), faults: {} } : draft();
  const editing = isEditing();
  const isOpen = !editing && !isRemoved();
  const asksVerdict = sheet.verdicts.some(({ cells }) => Object.keys(cells).some((column) => column in now.faults));
  drawHints(current, now);
  if (sheet.span && !isRemoved()) {
    drawNotes(current, now.cells);
    scrollNotesTo(".evidence");
  }
  for (const button of $("candidates").querySelectorAll("button"))
    button.ariaPressed = button.dataset.code === now.cells[sheet.coded];
  const shown = {
    confirm: editing,
    discard: editing,
    accept: isOpen && !asksVerdict,
    ...Object.fromEntries(sheet.verdicts.map(({ key }) => [`verdict-${key}`, isOpen && asksVerdict])),
    correct: isOpen,
    remove: isOpen && !isEmpty(current),
    add: !editing,
    reopen: !editing && Boolean(current.first && current.state.decision),
  };
  for (const [id, isShown] of Object.entries(shown)) $(id).hidden = !isShown;
}

const focusList = () => $("list").focus({ preventScroll: true });

function go(row) {
  if (!row || !mayLeave()) return;
  say("");
  show(row);
}

const step = (by) => go(listed[Math.min(Math.max(listed.indexOf(anchor) + by, 0), listed.length - 1)]);

function stepInCase(by) {
  const start = (row) =>
    sheet.span ? Number(cellOf(row.state.cells, sheet.span.start) || cellOf(row.cells, sheet.span.start)) : 0;
  const rows = rowsOf(current.case).sort((a, b) => start(a) - start(b));
  go(rows[rows.indexOf(current) + by]);
}

/** Gives the current row a state. If the coder came to it in the list, the next listed row follows. */
function decide(state) {
  const row = current;
  const at = Math.max(listed.indexOf(anchor), 0);
  const onward = [...listed.slice(at + (anchor === row)), ...listed.slice(0, at + 1).reverse()];
  change([[row, state]]);
  applyFilters();
  const passing = new Set(listed);
  say(`${row.case.name}: ${state ? `${summaryOf(row)}, ${state.decision}` : "removed"}. U undoes it.`);
  show(onward.find((each) => passing.has(each)) ?? listed[0] ?? null);
  focusList();
}

function accept(values = {}) {
  if (isRemoved()) return say("This row is removed. R reopens it.", true);
  fillForm(current, { ...typedValues(), ...values });
  const { cells, faults } = draft();
  const [wrong] = Object.keys(faults);
  if (!wrong) return decide(confirmed(current, cells));
  drawDraft();
  say(`${fieldOf(wrong).label}: ${faults[wrong]}`, true);
  focusField(wrong);
}

function focusField(column) {
  inputOf(column).focus();
  inputOf(column).select?.();
}

function edit(values, column) {
  if (isRemoved()) return say("This row is removed. R reopens it.", true);
  fillForm(current, { ...typedValues(), ...values });
  drawDraft();
  focusField(column);
}

function take(number) {
  const candidate = current.candidates[number];
  if (candidate) edit({ [sheet.coded]: candidate.code }, sheet.coded);
}

/** A note without a tumour or mention has a row already, which is filled in. */
function add() {
  const words = sheet.span && selectedWords();
  if (!mayLeave()) return;
  if (!current.isBlank || !isEmpty(current) || isRemoved()) show(newRow(current.case));
  edit({ ...sheet.added, ...words }, sheet.span && !words ? sheet.span.words : sheet.coded);
}

function discard() {
  if (current) show(current.state ? current : (anchor ?? rowsOf(current.case)[0]));
  say("");
  focusList();
}

function remove() {
  if (isEmpty(current)) say(`This row has no ${sheet.noun} to remove.`, true);
  else decide(removed(current));
}

function reopen() {
  if (!current.first || !current.state.decision) return;
  change([[current, current.first]]);
  revisit(current, "Reopened.");
}

function revisit(row, message) {
  applyFilters();
  show(row?.state ? row : row ? rowsOf(row.case)[0] : (listed[0] ?? null));
  say(message);
  focusList();
}

async function load(file) {
  try {
    const states = decisionsIn(await file.text());
    const differs = (row, state) =>
      JSON.stringify(valuesOf(row.state.cells)) !== JSON.stringify(valuesOf(state?.cells ?? {}));
    const replaced = states.filter(([row, state]) => row.state?.decision && differs(row, state)).length;
    change(states);
    for (const [row, state] of states) row.saved = state;
    const warning = replaced ? ` ${counted(replaced, "row")} of yours had other values, and U brings them back.` : "";
    revisit(null, `Loaded ${counted(states.length, "reviewed row")} from ${file.name}.${warning}`);
  } catch (error) {
    if (!(error instanceof WrongFile || error instanceof DOMException)) throw error;
    say(`${file.name} was not loaded: ${error.message}`, true);
  }
}

const withRow = (action) => () => current && action();
const unlessEditing = (action) => () => mayLeave() && action();
const ACTIONS = {
  accept: withRow(accept),
  confirm: withRow(accept),
  discard,
  correct: withRow(() => edit({}, sheet.coded)),
  add: withRow(add),
  remove: withRow(unlessEditing(remove)),
  reopen: withRow(unlessEditing(reopen)),
  undo: unlessEditing(() =>
    done.length ? revisit(travel(done, undone), "Undone. Shift+U redoes it.") : say("Nothing to undo."),
  ),
  load: unlessEditing(() => $("file").click()),
  save: unlessEditing(() => {
    const name = saveTable();
    const waiting = allRows().filter(isWaiting).length;
    drawTotals();
    say(
      `Saved as ${name}, in the browser's downloads.${waiting ? ` Still to review: ${counted(waiting, "row")}.` : ""}`,
    );
  }),
  export: unlessEditing(() => {
    const [name, notes] = saveCorpus();
    say(notes ? `Saved ${counted(notes, "reviewed note")} as ${name}.` : "No note is reviewed to the end yet.", !notes);
  }),
  help: () => $("keys").showModal(),
  ...Object.fromEntries(sheet.verdicts.map(({ key, cells }) => [`verdict-${key}`, withRow(() => accept(cells))])),
};
// Each button adds its own.
const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  h: withRow(() => stepInCase(-1)),
  l: withRow(() => stepInCase(1)),
  U: unlessEditing(() => (undone.length ? revisit(travel(undone, done), "Redone.") : say("Nothing to redo."))),
  f: () => $("views").querySelector(":checked").focus(),
  v: () => $("notes").focus(),
  "/": () => $("search").select(),
  ...Object.fromEntries(
    sheet.fields.filter(({ key }) => key).map(({ key, column }) => [key, withRow(() => edit({}, column))]),
  ),
  ...Object.fromEntries([..."123456789"].map((digit) => [digit, withRow(() => take(digit - 1))])),
};
const LIST_STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

function takeSuggestion(option) {
  const { name } = suggestions.parentElement.querySelector("input");
  edit({ [name]: option.dataset.value }, name);
}

/** What a key does where it was pressed, if anything. */
function actionOf({ key, target, ctrlKey, metaKey, altKey, shiftKey }) {
  const letter = key.length === 1 && !shiftKey ? key.toLowerCase() : key;
  const isTyping = target.matches("select, input:not([type=radio])");
  if (ctrlKey || metaKey)
    return altKey ? null : letter === "s" ? ACTIONS.save : letter === "z" && !isTyping ? ACTIONS.undo : null;
  if (altKey) return null;
  if (target.form === $("form")) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (key === "Enter") return () => (activeSuggestion() ? takeSuggestion(activeSuggestion()) : accept());
    if (key === "Escape" && !suggestions.hidden) return closeSuggestions;
    if (step && target.role === "combobox") {
      return () => {
        if (suggestions.hidden) openSuggestions(current, target);
        if (!suggestions.hidden) moveSuggestion(target, step);
      };
    }
  }
  if (target.form === $("filters") && (key === "Enter" || key === "Escape")) return focusList;
  if (key === "Escape") return discard;
  if (key === "Enter" && !target.matches("button, summary")) return isEditing() ? accept : ACTIONS.correct;
  if (target === $("list") && key in LIST_STEPS) return () => step(LIST_STEPS[key]);
  return !isTyping && $("shortcuts").checked && Object.hasOwn(KEYS, letter) ? KEYS[letter] : null;
}

for (const [id, action] of Object.entries(ACTIONS).filter(([id]) => $(id))) {
  $(id).onclick = () => action();
  if ($(id).ariaKeyShortcuts) KEYS[$(id).ariaKeyShortcuts] = action;
}
addEventListener("keydown", (event) => {
  const action = !$("keys").open && !event.isComposing && event.key && actionOf(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down may move through the list, but must not decide row after row.
  if (!event.repeat || event.key in LIST_STEPS || "jk".includes(event.key)) action();
});
addEventListener("beforeunload", (event) => {
  if (unsavedRows().length || isEditing()) event.preventDefault();
});
addEventListener("resize", () => drawList(anchor));
$("list").onscroll = () => drawList(anchor);
$("list").onclick = ({ target }) => go(rowsByKey.get(target.closest("[role=option]")?.id));
$("notes").onclick = ({ target }) => {
  const words = sheet.span && selectedWords();
  if (words && isEditing()) edit(words, sheet.span.words);
  else if (words) say("I adds the selected words as a mention.");
  else go(rowsByKey.get(target.dataset.key));
};
$("filters").onsubmit = $("form").onsubmit = (event) => event.preventDefault();
$("filters").oninput = () => {
  applyFilters();
  if (isEditing()) drawList(anchor);
  else show(listed.includes(current) ? current : (listed[0] ?? null));
  say(`${counted(listed.length, "row")} listed.`);
};
$("form").oninput = ({ target }) => {
  drawDraft();
  openSuggestions(current, target);
};
$("form").addEventListener("focusin", ({ target }) => scrollNotesTo(`.of-${fieldOf(target.name).evidence}`));
$("form").addEventListener("focusout", closeSuggestions);
suggestions.onmousedown = (event) => {
  event.preventDefault();
  const option = event.target.closest("[role=option]");
  if (option) takeSuggestion(option);
};
$("file").onchange = async ({ target }) => {
  if (target.files.length) await load(target.files[0]);
  target.value = "";
};

buildFilters();
buildForm();
applyFilters();
show(listed[0]);
focusList();
