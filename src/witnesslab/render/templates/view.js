"use strict";
// Users' and models' text reaches the page only as text nodes, so it can never become markup.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), className ? { className } : {});
  made.append(...children);
  return made;
}

const isNested = (value) => value !== null && typeof value === "object";
const isBlank = (value) => value === "" || value === null || (isNested(value) && !Object.keys(value).length);

function fieldsOf(value) {
  if (!isNested(value)) return String(value);
  if (Array.isArray(value)) {
    if (!value.some(isNested)) return value.join(", ");
    return element("div", "items", ...value.map(itemOf));
  }
  const given = Object.entries(value).filter(([, field]) => !isBlank(field));
  return element("dl", "", ...given.flatMap(([name, field]) =>
    [element("dt", "", name.replaceAll("_", " ")), element("dd", "", fieldsOf(field))]));
}

// A record of a few short values, such as a name and its value, takes one line.
function itemOf(item) {
  const values = isNested(item) ? Object.values(item) : [item];
  const isShort = values.length === 2 && values.every((one) => !isNested(one) && String(one).length < 40);
  return element("div", "item", isShort ? values.map((one) => (isBlank(one) ? "(blank)" : one)).join(": ") : fieldsOf(item));
}

// Numbers stay as they were written, where the browser can say how that was.
const asWritten = (_, value, written) => (typeof value === "number" && written?.source) || value;

function setOutFields(root) {
  for (const box of root.querySelectorAll(".fields")) {
    try {
      const value = JSON.parse(box.textContent, asWritten);
      if (isNested(value) && !isBlank(value)) box.replaceChildren(fieldsOf(value));
    } catch {
      // It isn't JSON, so it stays as it came.
    }
  }
}

// What scrolls sideways must be within a keyboard's reach.
function reachScrollers() {
  for (const box of document.querySelectorAll(".scroll, figure")) {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
  }
}

// Paper can't be clicked, so the page's own folds are open while it prints, but for long tables
// and folds that hold only further folds.
const MOST_PRINTED_ROWS = 60;
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("main > details:not([open])")]
    .filter((fold) => fold.querySelector(":scope > :not(summary, details)"))
    .filter((fold) => fold.querySelectorAll(":scope > .scroll tr").length <= MOST_PRINTED_ROWS);
  for (const fold of openedForPrint) fold.open = true;
});
addEventListener("afterprint", () => openedForPrint.forEach((fold) => (fold.open = false)));
addEventListener("resize", reachScrollers);
addEventListener("toggle", reachScrollers, true);
setOutFields(document);
reachScrollers();
