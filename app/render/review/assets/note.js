// The texts of a row's case, with its evidence, the mentions and the searched words marked.

// A mention is taken to be so unless its caption says otherwise.
const USUAL = ["affirmed", "patient", "unknown", ""];

/** The note's mentions. Where the rows are mentions they are those, and `cells` stands for the current one. */
function mentionsOf(current, cells, note) {
  if (!sheet.span) return note.mentions;
  const others = rowsOf(current.case).filter((row) => row !== current && !isEmpty(row));
  return [...others.map((row) => [row, row.state.cells]), [current, cells]].map(([row, its]) => ({
    row,
    fragments: fragmentsOf(its),
    code: cellOf(its, sheet.coded) || cellOf(its, sheet.span.label),
    status: sheet.status.map((column) => cellOf(its, column)),
    about: cellOf(its, fieldOf(sheet.coded).description),
  }));
}

/** What the form calls the field that this evidence is for. A stage is for several. */
function labelOf(evidence) {
  const fields = sheet.fields.filter((field) => field.evidence === evidence);
  return fields.length === 1 ? fields[0].label.toLowerCase() : evidence;
}

const captionOf = ({ code, status }) =>
  [code || "no code", ...status.filter((word) => !USUAL.includes(word))].join(" ");

/** Where the searched words stand among the characters. */
function hits(characters) {
  const words = query();
  if (!words.length) return [];
  const parts = characters.map(folded);
  const places = parts.flatMap((part, place) => Array(part.length).fill(place));
  const text = parts.join("");
  return words.flatMap((word) => {
    const found = [];
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length)) {
      found.push({ start: places[at], end: places[at + word.length - 1] + 1, classes: ["hit"] });
    }
    return found;
  });
}

/** Cuts the text at every edge, so that marks may nest and cross. Captions are drawn by the style, and are not text. */
function marked(characters, marks) {
  const edges = [...new Set([0, characters.length, ...marks.flatMap(({ start, end }) => [start, end])])].sort(
    (a, b) => a - b,
  );
  const ahead = marks.toSorted((a, b) => b.start - a.start || a.end - b.end);
  let open = [];
  return edges
    .slice(1)
    .map((end, number) => {
      const start = edges[number];
      while (ahead.at(-1)?.start === start) open.push(ahead.pop());
      open = open.filter((mark) => mark.end > start);
      const text = characters.slice(start, end).join("");
      if (!open.length) return text;
      const classes = new Set(open.flatMap((mark) => mark.classes));
      const closing = open.filter((mark) => mark.end === end);
      const labels = [...new Set(closing.map((mark) => mark.label).filter(Boolean))].join(", ");
      const captions = closing
        .map((mark) => mark.caption)
        .filter(Boolean)
        .join(", ");
      const { row, title } = open.findLast((mark) => mark.title) ?? {};
      return [
        element(
          classes.has("evidence") ? "mark" : "span",
          { class: [...classes].join(" "), title, "data-key": row?.key },
          text,
        ),
        labels && element("i", { class: "label", "data-text": labels }),
        captions && element("i", { class: "caption", "data-text": captions }),
      ];
    })
    .flat();
}

function noteView(current, cells, note, place) {
  const characters = [...note.text];
  const mentions = mentionsOf(current, cells, note);
  const marks = mentions.flatMap((mention) =>
    mention.fragments.map(([start, end], number) => ({
      start,
      end,
      row: mention.row,
      classes: ["mention", ...mention.status, ...(mention.row === current ? ["evidence"] : [])],
      caption: number === mention.fragments.length - 1 ? captionOf(mention) : "…",
      title: [captionOf(mention), mention.about].filter(Boolean).join(": "),
    })),
  );
  for (const { field, start, end } of current.evidence.filter((each) => each.note === place)) {
    marks.push({ start, end, classes: ["evidence", `of-${field}`], label: labelOf(field) });
  }
  const line = (mention) =>
    element(
      "tr",
      {},
      [
        mention.fragments.map((each) => characters.slice(...each).join("")).join(" … "),
        captionOf(mention),
        mention.about,
      ].map((cell) => element("td", {}, cell)),
    );
  return element(
    "article",
    {},
    sheet.owner !== "note" &&
      element("h3", {}, note.id, note.date && element("span", { class: "aside" }, ` ${note.date}`)),
    note.text.trim()
      ? element("p", { class: "text", lang: "" }, marked(characters, [...marks, ...hits(characters)]))
      : element("p", { class: "aside" }, "There is no text to show."),
    note.mentions.length > 0 &&
      element(
        "details",
        {},
        element("summary", {}, counted(note.mentions.length, "mention")),
        element("table", {}, note.mentions.map(line)),
      ),
  );
}

function drawNotes(current, cells) {
  $("notes").replaceChildren(...current.case.notes.map((note, place) => noteView(current, cells, note, place)));
  drawEvidence(current);
}

/** Where the text does not fit in sight, each piece of evidence with the words around it. */
function drawEvidence({ evidence, case: { notes } }) {
  $("evidence").replaceChildren();
  if ($("notes").scrollHeight <= $("notes").clientHeight) return;
  for (const { field, start, end, note } of evidence) {
    const characters = [...notes[note].text];
    const part = (from, to) => characters.slice(Math.max(from, 0), to).join("").replace(/\s+/g, " ");
    const excerpt = [
      part(start - 30, start).replace(/^\S*/, "…"),
      element("mark", {}, part(start, end)),
      part(end, end + 120),
    ];
    const onclick = () => scrollNotesTo(`article:nth-child(${note + 1}) .of-${field}`);
    $("evidence").append(
      element(
        "button",
        { class: `of-${field}`, onclick },
        element("b", {}, labelOf(field)),
        element("span", {}, excerpt),
      ),
    );
  }
}

/** Brings the first of these marks that there is into sight, and moves nothing but the text. */
function scrollNotesTo(...selectors) {
  const pane = $("notes");
  const mark = selectors.map((selector) => pane.querySelector(selector)).find(Boolean);
  const top = mark && mark.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  if (mark && (top < 0 || top > pane.clientHeight - 80)) pane.scrollTop += top - pane.clientHeight / 3;
}

/** The words that are selected in the note, and their start. */
function selectedWords() {
  const text = $("notes").querySelector(".text");
  const selection = getSelection();
  if (!text?.contains(selection.anchorNode) || !text.contains(selection.focusNode)) return null;
  const range = selection.getRangeAt(0);
  const before = new Range();
  before.setStart(text, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const words = oneLine(range.toString());
  return words ? { [sheet.span.words]: words, [sheet.span.start]: String([...before.toString()].length) } : null;
}
