const PAGE = 50;
const form = document.getElementById("filters");
const more = document.getElementById("more");
const unquotedNote = document.getElementById("unquoted");

// A search ignores case, accents, ligatures, spacing, and the style of apostrophes and dashes.
const SPELLED = {œ: "oe", æ: "ae", ß: "ss"};
const plain = text => text.toLowerCase()
  .replace(/[‘’´`ʼ]/g, "'").replace(/[\p{Pd}−]/gu, "-")
  .normalize("NFKD").replace(/[\p{M}\p{Cf}\s]/gu, "").replace(/[œæß]/g, letter => SPELLED[letter]);

const quoted = [...document.querySelectorAll("article")].map(element => {
  const sentence = element.querySelector(".sentence");
  return {element, sentence, errors: JSON.parse(element.dataset.errors), text: plain(sentence.textContent)};
});
// Pairs of a mention's errors and how many such mentions there are.
const unquoted = JSON.parse(form.dataset.unquoted);
const sum = pairs => pairs.reduce((total, [, count]) => total + count, 0);
let limit = PAGE;

function show() {
  const wanted = Object.fromEntries(new FormData(form));
  const search = plain(wanted.text);
  const fits = errors => errors.some(([system, scope, kind, label, shapes]) =>
    Object.entries({system: [String(system)], scope: [scope], kind: [kind], label: [label], shape: shapes})
      .every(([name, values]) => !wanted[name] || values.includes(wanted[name])));
  const found = quoted.filter(row => fits(row.errors) && row.text.includes(search));
  const shown = new Set(found.slice(0, limit));
  for (const row of quoted) row.element.hidden = !shown.has(row);
  more.hidden = found.length <= limit;

  const rest = sum(unquoted.filter(([errors]) => fits(errors)));
  form.elements.count.value = `${found.length + (search ? 0 : rest)} of ${quoted.length + sum(unquoted)} mentions`;
  unquotedNote.hidden = !rest;
  unquotedNote.textContent = `To keep this page small, ${rest} are not quoted or searched. They are in predictions.jsonl.`;
  const hits = search ? [...shown].map(row => rangeOf(search, row.sentence)) : [];
  CSS.highlights?.set("found", new Highlight(...hits));
}

function rangeOf(search, sentence) {
  // For each letter of the plain text: the node that it comes from, and its offsets there.
  const origins = [];
  let text = "";
  const nodes = document.createTreeWalker(sentence, NodeFilter.SHOW_TEXT);
  for (let node; (node = nodes.nextNode());) {
    for (const {0: letter, index} of node.data.matchAll(/.\p{M}*/gsu)) {
      text += plain(letter);
      while (origins.length < text.length) origins.push([node, index, index + letter.length]);
    }
  }
  const range = new Range(), at = text.indexOf(search);
  if (at >= 0) {
    const [first, start] = origins[at], [last, , end] = origins[at + search.length - 1];
    range.setStart(first, start);
    range.setEnd(last, end);
  }
  return range;
}

function refilter() {
  limit = PAGE;
  show();
}

// Figures sort from the largest and names from A. A dash comes last either way.
function sortBy(heading) {
  const table = heading.closest("table"), isFigure = heading.classList.contains("figure");
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : isFigure;
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  const text = row => row.cells[heading.cellIndex].textContent;
  const value = row => parseFloat(text(row).replaceAll(",", ""));
  const order = isFigure ? (a, b) => value(a) - value(b) : (a, b) => text(a).localeCompare(text(b), "en", {numeric: true});
  const isDash = row => text(row) === "–";
  const rows = [...table.tBodies[0].rows].sort((a, b) => isDash(a) - isDash(b) || order(a, b) * (descending ? -1 : 1));
  table.tBodies[0].append(...rows);
}

form.addEventListener("input", refilter);
form.addEventListener("submit", event => event.preventDefault());
more.addEventListener("click", () => {
  limit += 5 * PAGE;
  show();
});
for (const link of document.querySelectorAll("[data-filters]")) {
  link.addEventListener("click", () => {
    form.reset();
    for (const [name, value] of Object.entries(JSON.parse(link.dataset.filters))) form.elements[name].value = value;
    refilter();
  });
}
for (const heading of document.querySelectorAll(".sortable th")) heading.addEventListener("click", () => sortBy(heading));
show();
