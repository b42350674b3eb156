// The page's data, and small tools. `sheet` is the Sheet of sheet.py, and each case is made by cases.py.

const $ = (id) => document.getElementById(id);
const { sheet, terms, cases } = JSON.parse($("data").textContent);

/** An element. Text only ever enters the page as a text node or an attribute's value. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made[name] = value;
    else if (value !== undefined) made.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

/** Text as a search compares it: without case, accents or ligatures. */
function folded(text) {
  return text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replaceAll("œ", "oe").replaceAll("æ", "ae");
}

const wordsOf = (text) => text.split(/\s+/).filter(Boolean);
const oneLine = (text) => wordsOf(text).join(" ");
const figure = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

/** What the user is told, and a screen reader says. */
function say(message, isFault = false) {
  $("message").textContent = message;
  $("message").className = isFault ? "fault" : "";
}
