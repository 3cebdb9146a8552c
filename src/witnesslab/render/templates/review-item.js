"use strict";
// How one item looks: its texts, its labels and their keys.
const SPARE_KEYS = ["x", "c", "v", "b"];
const MOST_EXPLAINED = 10;

const worded = (label) => label.replaceAll("_", " ");
const numberIn = (label) => label.match(/(?:^[-−])?\d+(?:[.,]\d+)?/)?.[0] ?? "";

// Where labels hold numbers, a digit key must never stand for a different number.
function keysOf(item) {
  const numbers = item.labels.slice(0, -1).map(([name]) => numberIn(name));
  if (!numbers.some(Boolean)) return [...numbers.map((_, at) => (at < 9 ? String(at + 1) : "")), "u"];
  const given = numbers.filter(Boolean);
  const byDigit = new Set(given).size === given.length && !given.some((number) => /^\d./.test(number));
  const keys = numbers.map((number) => (byDigit && number.length === 1 ? number : ""));
  const few = keys.filter((key) => !key).length <= SPARE_KEYS.length;
  const spare = [...SPARE_KEYS];
  return [...keys.map((key, at) => key || ((few || !numbers[at]) && spare.shift()) || ""), "u"];
}

function labelAsTyped(item, typed) {
  const plain = (text) => worded(text).trim().toLowerCase();
  const names = item.labels.map(([name]) => name);
  const numbered = names.filter((name) => typed.trim() && numberIn(name) === typed.trim());
  return names.find((name) => plain(name) === plain(typed)) ?? (numbered.length === 1 ? numbered[0] : "");
}

function make(tag, content, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...[content].flat());
  return made;
}

function field(item, [heading, text]) {
  const laidOut = Object.hasOwn(item.layouts ?? {}, heading);
  const body = make("div", laidOut ? [] : text, laidOut ? "" : "text");
  // The export escaped every text in this markup.
  if (laidOut) body.innerHTML = item.layouts[heading];
  const about = "Marked sentences share the most words with the claim. Read them, but support or contradiction may lie elsewhere.";
  return make("div", [make("h3", heading), body, ...(body.querySelector("mark") ? [make("p", about, "muted")] : [])], "field");
}

function labelButton(item, name, content) {
  const button = make("button", content);
  button.dataset.label = name;
  button.setAttribute("aria-pressed", name === labelOf(item));
  return button;
}

function drawItem(item) {
  const keys = keysOf(item);
  const fields = (pinned) => item.shown.filter(([heading]) => (heading === item.pinned) === pinned);
  element("question").textContent = item.question;
  element("pinned").replaceChildren(...fields(true).map((one) => field(item, one)));
  element("shown").replaceChildren(...fields(false).map((one) => field(item, one)));

  // A label that is a step's number is chosen at that step.
  const listed = [];
  item.labels.forEach(([name, meaning], at) => {
    const step = element(`step-${name}`);
    if (step) step.querySelector(".who").append(labelButton(item, name, make("b", `Choose step ${name}`)));
    else listed.push({ name, meaning, key: keys[at] });
  });
  const explained = listed.length <= MOST_EXPLAINED ? listed.filter(({ meaning }) => meaning) : [];
  element("labels").replaceChildren(
    ...listed.map((label) => {
      const key = label.key ? make("kbd", label.key) : [];
      const meaning = explained.includes(label) ? make("small", label.meaning) : [];
      const button = labelButton(item, label.name, [key, make("b", worded(label.name)), meaning].flat());
      return Object.assign(button, { title: label.meaning });
    }),
  );
  // A narrow screen has no room for the meanings on the buttons.
  element("meanings").replaceChildren(
    ...explained.flatMap(({ name, meaning }) => [make("dt", make("b", worded(name))), make("dd", meaning)]),
  );
  element("typed").classList.toggle("wide", listed.length <= MOST_EXPLAINED && !keys.includes(""));
}

function listEntry(item, at) {
  const [, text] = item.shown.find(([heading]) => heading === item.pinned) ?? item.shown[0] ?? ["", ""];
  const state = `Item ${at + 1}: ${worded(labelOf(item)) || "not rated"}${noteOf(item) ? " · note" : ""}`;
  const button = make("button", [make(labelOf(item) ? "span" : "b", state), make("span", text.slice(0, 120), "muted")]);
  button.dataset.position = at;
  button.tabIndex = -1;
  return button;
}
