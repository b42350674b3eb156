// The filters, and the list of the rows that pass them. Only the lines in sight are in the page.

const LINE_HEIGHT = 54;
const VIEWS = {
  "To review": isWaiting,
  Reviewed: (row) => Boolean(row.state.decision),
  "Not tagged": (row) => Boolean(row.case.error),
  All: () => true,
};
const facets = sheet.facets.map((facet) => ({ ...facet, finder: new RegExp(facet.pattern, "g") }));
const searched = sheet.fields.flatMap((field) => (field.choices.length ? [] : [field.column, field.description]));
// By state, so that a correction is never found under its old values.
const indexes = new WeakMap();
let listed = [];

const filters = $("filters").elements;
const query = () => wordsOf(folded($("search").value));

function buildFilters() {
  for (const name of Object.keys(VIEWS)) {
    $("views").append(
      element("label", {}, element("input", { type: "radio", name: "view", value: name }), name, element("b")),
    );
  }
  for (const { label } of facets) $("filters").append(element("select", { name: label, "aria-label": label }));
  filters.view.value = allRows().some(isWaiting) ? "To review" : "All";
}

function indexOf({ state }) {
  if (!indexes.has(state)) {
    indexes.set(state, {
      values: facets.map(({ column, finder }) => [...new Set(cellOf(state.cells, column).match(finder))]),
    });
  }
  return indexes.get(state);
}

function matches(row, words) {
  const its = row.case;
  its.folded ??= folded(
    [its.name, ...Object.values(its.kept), ...its.notes.flatMap((note) => [note.id, note.text])].join(" "),
  );
  const index = indexOf(row);
  index.folded ??= folded(searched.map((column) => cellOf(row.state.cells, column)).join(" "));
  return words.every((word) => index.folded.includes(word) || its.folded.includes(word));
}

/** Lists the rows that pass. Each choice shows how many rows it would list, with the other filters as they are. */
function applyFilters() {
  const words = query();
  const chosen = facets.map(({ label }) => filters[label].value);
  const views = Object.entries(VIEWS);
  const inView = VIEWS[filters.view.value];
  const viewCounts = views.map(() => 0);
  const facetCounts = chosen.map((value) => new Map(value ? [[value, 0]] : []));
  listed = [];
  for (const row of allRows()) {
    if (words.length && !matches(row, words)) continue;
    const { values } = indexOf(row);
    const failed = chosen.flatMap((value, facet) => (value && !values[facet].includes(value) ? [facet] : []));
    if (!failed.length) views.forEach(([, has], view) => (viewCounts[view] += has(row)));
    if (!inView(row)) continue;
    if (!failed.length) listed.push(row);
    facetCounts.forEach((counts, facet) => {
      if (failed.every((other) => other === facet))
        for (const value of values[facet]) counts.set(value, (counts.get(value) ?? 0) + 1);
    });
  }
  $("views")
    .querySelectorAll("b")
    .forEach((count, view) => (count.textContent = figure(viewCounts[view])));
  facets.forEach(({ label }, facet) => {
    const options = [...facetCounts[facet]].sort(([a], [b]) => a.localeCompare(b));
    filters[label].replaceChildren(
      element("option", { value: "" }, `${label}: any`),
      ...options.map(([value, count]) => element("option", { value }, `${value} (${figure(count)})`)),
    );
    filters[label].value = chosen[facet];
    filters[label].classList.toggle("chosen", Boolean(chosen[facet]));
  });
  $("count").textContent = counted(listed.length, "row");
}

function summaryOf(row) {
  if (row.case.error && row.isBlank && !row.state.decision) return "Not tagged";
  const cells = row.state.decision === "removed" ? row.cells : row.state.cells;
  return (
    oneLine(sheet.summary.map((column) => cellOf(cells, column)).join(" ")) ||
    `${isEmpty(row) ? "No" : "Uncoded"} ${sheet.noun}`
  );
}

/** What a coder did with the row; or else that it waits, or else its first filter's value. */
function badgeOf(row) {
  const kind = row.state.decision || (isWaiting(row) ? "review" : "");
  const [facet] = facets;
  const value = cellOf(row.state.cells, facet.column);
  return kind
    ? element("span", { class: `badge ${kind}` }, kind)
    : value && element("span", { class: "badge" }, facet.shown[value] ?? value);
}

function drawList(current) {
  const list = $("list");
  const sheetOfLines = list.firstElementChild;
  sheetOfLines.style.height = `${listed.length * LINE_HEIGHT}px`;
  const first = Math.max(Math.floor(list.scrollTop / LINE_HEIGHT) - 5, 0);
  const lines = listed.slice(first, first + Math.ceil(list.clientHeight / LINE_HEIGHT) + 10).map((row, number) => {
    const position = { "aria-posinset": first + number + 1, "aria-setsize": listed.length };
    const line = element(
      "div",
      { id: row.key, role: "option", class: row.state.decision, "aria-selected": row === current, ...position },
      element("b", {}, row.case.name),
      badgeOf(row),
      element("span", { class: "summary" }, summaryOf(row)),
    );
    if (row === current) line.setAttribute("aria-describedby", "reason");
    Object.assign(line.style, { top: `${(first + number) * LINE_HEIGHT}px`, height: `${LINE_HEIGHT}px` });
    return line;
  });
  sheetOfLines.replaceChildren(...lines);
  if (current && $(current.key)) list.setAttribute("aria-activedescendant", current.key);
  else list.removeAttribute("aria-activedescendant");
}

function scrollListTo(row) {
  const list = $("list");
  const top = listed.indexOf(row) * LINE_HEIGHT;
  list.firstElementChild.style.height = `${listed.length * LINE_HEIGHT}px`;
  if (top >= 0) list.scrollTop = Math.min(Math.max(list.scrollTop, top + LINE_HEIGHT - list.clientHeight), top);
}
