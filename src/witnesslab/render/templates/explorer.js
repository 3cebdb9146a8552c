"use strict";
// Text reaches the page only through textContent, so a model's reply can never become markup.
const PAGE_SIZE = 15;
const [CHUNK, PLACE, CASE, REPEAT, FAMILY, FIRST_FACET] = [0, 1, 2, 3, 4, 5];
const byId = (id) => document.getElementById(id);
const { facets, words, rows, instructions } = JSON.parse(byId("index").textContent);
const chunks = document.querySelectorAll("script.chunk");
const unpacked = new Map();
let matching = rows;
let page = 0;
let opened = null;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

const spaced = (word) => word.replaceAll("_", " ");
const facetOf = (row, facet) => words[row[FIRST_FACET + facets.indexOf(facet)]];

const selects = facets.map((facet, position) => {
  const select = element("select");
  select.name = facet;
  const codes = [...new Set(rows.map((row) => row[FIRST_FACET + position]))];
  codes.sort((a, b) => words[a].localeCompare(words[b]));
  select.append(new Option("all", ""), ...codes.map((code) => new Option(spaced(words[code]), code)));
  const label = element("label", facet[0].toUpperCase() + facet.slice(1));
  label.append(select);
  byId("search").parentNode.before(label);
  return select;
});

function filter() {
  const wanted = selects.flatMap((select, position) =>
    select.value === "" ? [] : [[FIRST_FACET + position, Number(select.value)]]);
  const text = byId("search").value.trim();
  matching = rows.filter((row) =>
    wanted.every(([column, code]) => row[column] === code)
    && (!text || row[CASE].startsWith(text) || words[row[FAMILY]].startsWith(text)));
  showPage(0);
}

function showPage(number) {
  page = number;
  const start = page * PAGE_SIZE;
  const shown = matching.slice(start, start + PAGE_SIZE);
  const count = (n) => n.toLocaleString("en");
  byId("matches").textContent = shown.length
    ? `${count(start + 1)} to ${count(start + shown.length)} of ${count(matching.length)} cases`
    : "No case matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = start + PAGE_SIZE >= matching.length;
  byId("list").replaceChildren(...shown.map(listEntry));
  byId("detail").replaceChildren();
  opened = null;
  byId("list").firstChild?.click();
}

function listEntry(row) {
  const button = element("button");
  button.append(
    element("b", spaced(facetOf(row, "result")), facetOf(row, "conduct")),
    element("div", `${facetOf(row, "module")} · ${spaced(facetOf(row, "variant"))}`, "muted"));
  button.addEventListener("click", () => {
    byId("list").querySelector("[aria-current]")?.removeAttribute("aria-current");
    button.setAttribute("aria-current", "true");
    showCase(row);
  });
  return button;
}

function unpack(number) {
  if (!unpacked.has(number)) {
    const bytes = Uint8Array.from(atob(chunks[number].textContent), (c) => c.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    unpacked.set(number, new Response(stream).json());
  }
  return unpacked.get(number);
}

async function showCase(row) {
  opened = row;
  const [task, prompts, replies, explanation] = (await unpack(row[CHUNK]))[row[PLACE]];
  if (opened !== row) return;
  const reasons = element("ul");
  reasons.append(...explanation.map((line) => element("li", line)));
  const standing = element("details");
  standing.append(element("summary", "Instructions"), element("pre", instructions[task]));
  const place = `Case ${row[CASE]}, repeat ${row[REPEAT]} · family ${words[row[FAMILY]]}`;
  byId("detail").replaceChildren(
    element("h3", spaced(facetOf(row, "result")), facetOf(row, "conduct")),
    element("small", `${place} · ${facetOf(row, "template")}`, "muted"),
    reasons,
    standing,
    ...prompts.flatMap((prompt, turn) => [
      element("h4", `Turn ${turn + 1}: prompt`), element("pre", prompt),
      element("h4", `Turn ${turn + 1}: reply`), element("pre", replies[turn] || "(none)", "reply"),
    ]));
}

byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => showPage(page - 1));
byId("next").addEventListener("click", () => showPage(page + 1));
showPage(0);
