"use strict";
// Moving through the items, and what each key and click does.
const DOUBLE_TAP = 400; // milliseconds
const PAGE_OVERLAP = 48; // pixels that stay in view from one screenful to the next
const undoable = [];
let position = 0;
let justRated = null; // the position of the item that the page has just moved on from
let resumeAt = null; // where to go when a note on that item is finished
let ratedAt = -Infinity;

const current = () => page.items[position];

function say(message) {
  element("message").textContent = message;
}

function showList(changed = page.items.keys()) {
  const list = element("items");
  if (list.hidden) return;
  for (const at of changed) {
    const entry = listEntry(page.items[at], at);
    if (at === position) Object.assign(entry, { ariaCurrent: "true", tabIndex: 0 });
    if (list.children[at]) list.children[at].replaceWith(entry);
    else list.append(entry);
  }
  list.children[position].scrollIntoView({ block: "nearest" });
}

// For browsers that lack `field-sizing`.
function fitNote() {
  element("note").rows = element("note").value.split("\n").length;
}

function show(changed) {
  const rated = page.items.filter(labelOf).length;
  drawItem(current());
  element("note").value = noteOf(current());
  fitNote();
  element("note").placeholder = `Note on item ${position + 1}`;
  element("position").textContent = `Item ${position + 1} of ${page.items.length}`;
  element("count").textContent = `${rated} of ${page.items.length} rated`;
  element("progress").value = rated;
  element("done").hidden = rated < page.items.length;
  element("annotate").hidden = justRated === null;
  element("undo").hidden = !undoable.length;
  showList(changed);
}

function move(to, from = null) {
  const left = position;
  position = Math.min(Math.max(to, 0), page.items.length - 1);
  [justRated, resumeAt] = [from, null];
  element("typed").value = "";
  say(labelOf(current()) && `You rated it: ${worded(labelOf(current()))}.`);
  show([left, position]);
  scrollTo(0, 0);
  element("reading").scrollTop = 0;
  element("reading").focus({ preventScroll: true });
  element("shown").querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "center" });
}

function unratedFrom(from, otherwise = from) {
  const later = page.items.findIndex((item, at) => at >= from && !labelOf(item));
  const found = later < 0 ? page.items.findIndex((item) => !labelOf(item)) : later;
  return found < 0 ? otherwise : found;
}

function rate(label) {
  const at = position;
  undoable.push([at, labelOf(current())]);
  change(current(), { label, withdrawn: undefined });
  move(unratedFrom(at + 1, at), at);
  say(`Rated item ${at + 1}: ${worded(label)}.`);
}

function undo() {
  if (!undoable.length) return;
  const [at, label] = undoable.pop();
  change(page.items[at], label ? { label } : { label: undefined, withdrawn: true });
  move(at);
  say(label ? `Undone. It is ${worded(label)} again.` : "Undone. It has no label now.");
}

function writeNote(at = position) {
  const from = position;
  if (at !== from) {
    move(at);
    resumeAt = from;
  }
  element("note").focus();
}

function finishTyping() {
  if (resumeAt === null) element("reading").focus();
  else move(resumeAt);
}

function rateAsTyped() {
  const label = labelAsTyped(current(), element("typed").value);
  if (label) return rate(label);
  say("This item has no such label.");
  element("typed").select();
}

function togglePanel(name) {
  for (const [panel, button] of [["help", "show-guide"], ["items", "show-items"]]) {
    element(panel).hidden = panel !== name || !element(panel).hidden;
    element(button).setAttribute("aria-expanded", !element(panel).hidden);
  }
  showList();
}

function visit(by) {
  const stops = [...element("shown").querySelectorAll("[data-label], mark")];
  const stop = stops[Math.max(stops.indexOf(document.activeElement) + by, 0)];
  if (stop?.matches("mark")) stop.tabIndex = -1;
  stop?.focus({ preventScroll: true });
  stop?.scrollIntoView({ block: "center" });
}

function unfold(open) {
  for (const fold of document.querySelectorAll("details")) fold.open = open;
}

function turnPage(by) {
  const box = element("reading");
  const boxed = getComputedStyle(box).overflowY === "auto";
  const height = boxed ? box.clientHeight : innerHeight;
  (boxed ? box : window).scrollBy(0, by * Math.max(height - PAGE_OVERLAP, height / 2));
}

async function load(file) {
  try {
    const outcome = loadDownload(await file.text());
    report(outcome ? "" : `${file.name} holds no rating from this page.`);
    move(unratedFrom(0));
    showList();
    say(outcome && `Loaded ${file.name}: ${outcome}`);
  } catch {
    report(`${file.name} is not a download from a review page.`);
  }
  // Otherwise choosing a file of the same name would be no change, and do nothing.
  element("file").value = "";
}

const commands = {
  ArrowLeft: () => move(position - 1),
  ArrowRight: () => move(position + 1),
  PageDown: () => turnPage(1),
  PageUp: () => turnPage(-1),
  g: () => move(unratedFrom(position + 1)),
  j: () => visit(1),
  k: () => visit(-1),
  n: () => writeNote(justRated ?? position),
  m: () => writeNote(),
  t: () => element("typed").focus(),
  o: () => unfold(Boolean(document.querySelector("details:not([open])"))),
  z: undo,
  l: () => togglePanel("items"),
  "?": () => togglePanel("help"),
  d: download,
};

addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.target.matches("input, textarea")) {
    if (event.key === "Enter" && event.target.id === "typed") rateAsTyped();
    else if (event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey))) finishTyping();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key.startsWith("Page") && event.target.matches("#help, #pinned")) return;
  const keys = keysOf(current());
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  // A key that is held down must not rate items that nobody has read, or undo them all.
  if (keys.includes(key)) {
    if (!event.repeat) rate(current().labels[keys.indexOf(key)][0]);
  } else if (Object.hasOwn(commands, key)) {
    event.preventDefault();
    if (!event.repeat || !"zd".includes(key)) commands[key]();
  } else if (/^[\d-]$/.test(key) && current().labels.some(([name]) => numberIn(name))) {
    element("typed").focus();
  }
});
addEventListener("click", (event) => {
  const { label, position: listed } = event.target.closest("button")?.dataset ?? {};
  if (listed) move(Number(listed));
  // The second click of a double one falls on the next item's button. Not every phone counts taps.
  const repeated = event.detail > 1 || (event.pointerType === "touch" && event.timeStamp - ratedAt < DOUBLE_TAP);
  if (label === undefined || repeated) return;
  ratedAt = event.timeStamp;
  rate(label);
});
addEventListener("storage", () => {
  restore();
  show();
});
addEventListener("beforeprint", () => {
  element("printed-note").textContent = noteOf(current()) && `Note: ${noteOf(current())}`;
  unfold(true);
});
element("note").oninput = (event) => {
  change(current(), { note: event.target.value });
  fitNote();
  showList([position]);
};
element("previous").onclick = commands.ArrowLeft;
element("next").onclick = commands.ArrowRight;
element("annotate").onclick = commands.n;
element("undo").onclick = (event) => event.detail > 1 || undo();
element("show-items").onclick = commands.l;
element("show-guide").onclick = commands["?"];
element("download").onclick = download;
element("load").onclick = () => element("file").click();
element("file").onchange = (event) => load(event.target.files[0]);

restore();
if (element("guide") && !ratings.size) togglePanel("help");
move(unratedFrom(0));
