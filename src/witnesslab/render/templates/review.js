"use strict";
const element = (id) => document.getElementById(id);
const page = JSON.parse(element("page").textContent);
const prefix = `witnesslab-review/${page.code}/`;
const ratings = new Map();
let position = 0;

function report(problem) {
  element("problem").textContent = problem;
  element("problem").hidden = !problem;
}

// One entry for each item, so that two tabs can't overwrite each other's work.
function withStorage(action) {
  try {
    action(localStorage);
  } catch {
    report("This browser can't save your ratings. Download them before you close the page.");
  }
}

// Ratings from an earlier export's page are kept too, so that the next download has them.
function restore() {
  withStorage((storage) => {
    for (const name of Object.keys(storage).filter((name) => name.startsWith(prefix))) {
      ratings.set(name.slice(prefix.length), JSON.parse(storage.getItem(name)));
    }
  });
}

function keep(rating) {
  ratings.set(rating.code, rating);
  withStorage((storage) => storage.setItem(prefix + rating.code, JSON.stringify(rating)));
}

function change(fields) {
  const { code } = page.items[position];
  keep({ code, ...ratings.get(code), ...fields, rated_at: new Date().toISOString() });
}

const isRated = (item) => Boolean(ratings.get(item.code)?.label);

// Where labels are numbers, a digit key must never stand for a different number.
function keysOf(item) {
  const names = item.labels.slice(0, -1).map(([name]) => name);
  const words = names.filter((name) => !/\d/.test(name));
  const singleDigits = !names.some((name) => /^\d./.test(name));
  const keyOf = (name, index) => {
    if (words.length === names.length) return names.length < 10 ? String(index + 1) : "";
    if (words.length === 1 && name === words[0]) return "x";
    return singleDigits && /^\d$/.test(name) ? name : "";
  };
  return [...names.map(keyOf), "u"];
}

function make(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text, dir: "auto" });
}

function labelButton([name, meaning], key, chosen, compact) {
  const button = make("button", "");
  if (key) button.append(make("kbd", key));
  button.append(make("b", name.replaceAll("_", " ")));
  if (compact) button.title = meaning;
  else if (meaning) button.append(make("small", meaning));
  button.setAttribute("aria-pressed", name === chosen);
  button.onclick = () => rate(name);
  return button;
}

function show() {
  const item = page.items[position];
  const rating = ratings.get(item.code);
  const keys = keysOf(item);
  const rated = page.items.filter(isRated).length;
  element("question").textContent = item.question;
  element("shown").replaceChildren(
    ...item.shown.flatMap(([heading, text]) => [make("h3", heading), make("div", text)]),
  );
  element("labels").replaceChildren(
    ...item.labels.map((label, index) => labelButton(label, keys[index], rating?.label, keys.length > 10)),
  );
  element("note").value = rating?.note ?? "";
  element("position").textContent = `Item ${position + 1} of ${page.items.length}`;
  element("count").textContent = `${rated} of ${page.items.length} rated`;
  element("progress").value = rated;
  element("done").hidden = rated < page.items.length;
}

function move(to) {
  position = Math.min(Math.max(to, 0), page.items.length - 1);
  element("typed").value = "";
  show();
  scrollTo(0, 0);
}

function nextUnrated(from) {
  const later = page.items.findIndex((item, index) => index >= from && !isRated(item));
  const found = later < 0 ? page.items.findIndex((item) => !isRated(item)) : later;
  move(found < 0 ? from : found);
}

function rate(label) {
  change({ label });
  nextUnrated(position + 1);
}

function rateAsTyped() {
  const plain = (text) => text.replaceAll("_", " ").trim().toLowerCase();
  const typed = element("typed");
  const found = page.items[position].labels.find(([name]) => plain(name) === plain(typed.value));
  if (!found) return typed.select();
  typed.blur();
  rate(found[0]);
}

function download() {
  const given = [...ratings.values()].filter((rating) => rating.label);
  const file = { format: "review-ratings/v1", reviewer: page.reviewer, ratings: given };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(file, null, 2)], { type: "application/json" }));
  link.download = `ratings-${page.reviewer}-${page.code.slice(0, 6)}.json`;
  link.click();
}

async function load(file) {
  const codes = new Set(page.items.map((item) => item.code));
  try {
    const mine = JSON.parse(await file.text()).ratings.filter((rating) => codes.has(rating.code));
    report(mine.length ? "" : `${file.name} holds no rating from this page.`);
    mine.filter((rating) => rating.rated_at > (ratings.get(rating.code)?.rated_at ?? "")).forEach(keep);
  } catch {
    report(`${file.name} is not a download from a review page.`);
  }
  nextUnrated(0);
}

const commands = {
  ArrowLeft: () => move(position - 1),
  ArrowRight: () => move(position + 1),
  g: () => nextUnrated(position + 1),
  n: () => element("note").focus(),
  t: () => element("typed").focus(),
  d: download,
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target instanceof HTMLInputElement) {
    if (event.key === "Enter" && event.target.id === "typed") rateAsTyped();
    else if (event.key === "Enter" || event.key === "Escape") event.target.blur();
    return;
  }
  const item = page.items[position];
  const keys = keysOf(item);
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (keys.includes(key)) {
    // A key that is held down must not rate items that nobody has read.
    if (!event.repeat) rate(item.labels[keys.indexOf(key)][0]);
  } else if (Object.hasOwn(commands, key)) {
    event.preventDefault();
    commands[key]();
  } else if (/^\d$/.test(key) && keys.includes("")) {
    element("typed").focus();
  }
});
addEventListener("storage", () => {
  restore();
  show();
});
element("note").oninput = (event) => change({ note: event.target.value });
element("previous").onclick = commands.ArrowLeft;
element("next").onclick = commands.ArrowRight;
element("download").onclick = download;
element("load").onclick = () => element("file").click();
element("file").onchange = (event) => load(event.target.files[0]);

restore();
nextUnrated(0);
