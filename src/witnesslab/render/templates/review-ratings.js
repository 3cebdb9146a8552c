"use strict";
// A reviewer's work: kept in the browser, downloaded, and loaded again.
const element = (id) => document.getElementById(id);
const page = JSON.parse(element("page").textContent);
const prefix = `witnesslab-review/${page.code}/`;
const ratings = new Map();

const labelOf = (item) => ratings.get(item.code)?.label ?? "";
const noteOf = (item) => ratings.get(item.code)?.note ?? "";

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

function change({ code }, fields) {
  keep({ code, ...ratings.get(code), ...fields, rated_at: new Date().toISOString() });
}

function download() {
  const all = [...ratings.values()];
  const file = {
    format: "review-ratings/v1",
    reviewer: page.reviewer,
    ratings: all.filter((rating) => rating.label),
    unrated: all.filter((rating) => !rating.label && (rating.note || rating.withdrawn)),
  };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(file, null, 2)], { type: "application/json" }));
  link.download = `ratings-${page.reviewer}-${page.code.slice(0, 6)}.json`;
  link.click();
}

// The later entry wins, but one that is only a note takes no label away.
function merged(held, loaded) {
  const [earlier, later] = loaded.rated_at > held.rated_at ? [held, loaded] : [loaded, held];
  if (later.label || later.withdrawn) return earlier.label ? later : { ...later, note: later.note ?? earlier.note };
  return { ...earlier, ...later };
}

// Returns what to tell the reviewer, or throws if the text is no download.
function loadDownload(text) {
  const { ratings: rated, unrated = [] } = JSON.parse(text);
  const labels = new Map(page.items.map((item) => [item.code, item.labels.map(([name]) => name)]));
  const mine = [...rated, ...unrated].filter(
    ({ code, label }) => labels.has(code) && (!label || labels.get(code).includes(label)),
  );
  let changed = 0;
  for (const loaded of mine) {
    const held = ratings.get(loaded.code);
    const next = held ? merged(held, loaded) : loaded;
    changed += ["label", "note"].some((field) => (next[field] ?? "") !== (held?.[field] ?? ""));
    keep(next);
  }
  return mine.length ? `${changed} updated, ${mine.length - changed} already up to date.` : "";
}
