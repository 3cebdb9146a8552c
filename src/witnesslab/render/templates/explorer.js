"use strict";
// The address is the only state, so a link, a reload and Back all show the same thing.
const PAGE_SIZE = 12;
const TONES = ["bad", "warn", "muted", "good", ""];
const SHORTEST_QUOTATION = 12;
const packed = document.querySelectorAll("script[type='application/octet-stream']");
const root = document.getElementById("explorer");
const unpacked = new Map();

const spaced = (word) => word.replaceAll("_", " ");
const capital = (word) => word.charAt(0).toUpperCase() + word.slice(1);
const figure = (number) => number.toLocaleString("en", { maximumFractionDigits: 1 });
const counted = (number, [one, several]) => `${figure(number)} ${number === 1 ? one : several}`;
const part = (tag, id, ...children) => Object.assign(element(tag, "", ...children), { id });
const link = (query, ...children) => Object.assign(element("a", "", ...children), { href: address(query) });

function unpack(number) {
  if (!unpacked.has(number)) {
    const text = atob(packed[number].textContent);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
    unpacked.set(number, new Response(stream).json());
  }
  return unpacked.get(number);
}

function address(query) {
  const given = Object.entries(query).filter(([, value]) => value);
  return `#${new URLSearchParams(given.length ? given : { page: 1 })}`;
}

function casesOf(index) {
  const kinds = index.kinds.map(([title, tone, facets, titles]) => ({ title, tone, facets, titles }));
  const byTone = TONES.map(() => []);
  let [chunk, place] = [0, 0];
  for (const [id, group, kind, sets] of index.rows) {
    if (place === index.sizes[chunk]) [chunk, place] = [chunk + 1, 0];
    const one = { id, group, kind: kinds[kind], sets: index.sets[sets], chunk, place: place++ };
    byTone[TONES.indexOf(one.kind.tone)].push(one);
  }
  return byTone.flat();
}

// A count of one arm's cases heads each of them by what that arm did.
function headed(tag, { kind }, { show = "" }) {
  const [, title, tone] = kind.titles.find(([key]) => show.endsWith(`: ${key}`)) ?? ["", kind.title, kind.tone];
  return element(tag, tone, capital(spaced(title)));
}

// The cases that match, and for each filter what its options would give with the others as they are.
function search(cases, query, facets, offered) {
  const text = (query.find ?? "").trim().toLowerCase();
  const chosen = facets.filter((facet) => query[facet]);
  const [matching, byKind, bySets] = [[], new Map(), new Map()];
  const add = (counts, key, more = 1) => counts.set(key, (counts.get(key) ?? 0) + more);
  for (const one of cases) {
    if (query.group && one.group !== query.group) continue;
    if (text && !`${one.id} ${one.group}`.toLowerCase().includes(text)) continue;
    const inSet = !query.show || Object.hasOwn(one.sets, query.show);
    const fits = chosen.every((facet) => one.kind.facets[facet] === query[facet]);
    if (inSet) add(byKind, one.kind);
    if (fits) add(bySets, one.sets);
    if (inSet && fits) matching.push(one);
  }
  const options = Object.fromEntries(facets.map((facet) => [facet, new Map()]));
  for (const [kind, number] of byKind) {
    const unmet = chosen.filter((facet) => kind.facets[facet] !== query[facet]);
    if (unmet.length > 1) continue;
    for (const facet of unmet.length ? unmet : facets) {
      if (facet in kind.facets) add(options[facet], kind.facets[facet], number);
    }
  }
  const inSets = new Map();
  for (const [sets, number] of bySets) for (const name in sets) add(inSets, name, number);
  const byName = ([a], [b]) => a.localeCompare(b, "en", { numeric: true });
  for (const facet of facets) options[facet] = [...options[facet]].sort(byName);
  options.show = offered.filter((name) => inSets.has(name)).map((name) => [name, inSets.get(name)]);
  return { matching, options };
}

// A case's markup was escaped when it was made. Its texts go into its slots as text.
async function bodyOf(one) {
  const [texts, cases] = await unpack(one.chunk + 1);
  const [glimpse, markup, ...slots] = cases[one.place].map((number) => texts[number]);
  return { glimpse, markup, slots };
}

// Mark, in the conversation, each passage that the explanation quotes.
function markQuotations(body) {
  const said = [...body.querySelectorAll(".columns li")].map((item) => item.textContent).join("\n");
  const quoted = [...said.matchAll(/"([^"\n]+)"/g)].map((found) => found[1]);
  const wanted = quoted.filter((text) => text.length >= SHORTEST_QUOTATION).sort((a, b) => b.length - a.length);
  if (!wanted.length) return;
  const pattern = new RegExp(`(${wanted.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`);
  for (const prompt of body.querySelectorAll(".turn.user .text")) {
    const pieces = prompt.textContent.split(pattern);
    prompt.replaceChildren(...pieces.map((piece, at) => (at % 2 ? element("mark", "", piece) : piece)));
  }
}

function start(index) {
  const { nouns, groups, offered, opening } = index;
  const asked = () => (location.hash.includes("=") ? Object.fromEntries(new URLSearchParams(location.hash.slice(1))) : opening);
  const cases = casesOf(index);
  const facets = [...new Set(index.kinds.flatMap(([, , own]) => Object.keys(own)))];
  const varying = facets.filter((facet) => new Set(index.kinds.map(([, , own]) => own[facet])).size > 1);
  const selects = ["show", ...facets].map((name) => Object.assign(element("select"), { name }));
  const find = Object.assign(element("input"), { name: "find", type: "search", size: 12 });
  const labelled = (text, control) => element("label", "", text, control);
  const shown = selects.filter(({ name }) => (name === "show" ? offered.length : varying.includes(name)));
  const filters = part("form", "filters",
    ...shown.map((select) => labelled(select.name === "show" ? "Counted in" : capital(spaced(select.name)), select)),
    labelled(`${capital(nouns[0])} or ${groups[0]} id`, find));
  const [matches, list, pager, detail] = [["p", "matches"], ["div", "list"], ["p", "pager"], ["div", "detail"]]
    .map(([tag, id]) => part(tag, id));
  filters.autocomplete = "off";
  matches.setAttribute("role", "status");
  matches.tabIndex = detail.tabIndex = -1;
  root.replaceChildren(filters, matches, element("div", "panes", element("div", "", list, pager), detail));

  function showFilters(query, options) {
    for (const select of selects) {
      const [value, given] = [query[select.name], options[select.name]];
      const choices = given.map(([name, number]) => new Option(`${spaced(name)} (${figure(number)})`, name));
      if (value && !given.some(([name]) => name === value)) choices.push(new Option(spaced(value), value));
      select.replaceChildren(new Option("all", ""), ...choices);
      select.value = value ?? "";
      select.classList.toggle("chosen", Boolean(value));
    }
    find.value = query.find ?? "";
  }

  function showMatches(query, matching) {
    const clusters = new Set(matching.map((one) => one.group)).size;
    const total = query.show ? matching.reduce((sum, one) => sum + one.sets[query.show], 0) : matching.length;
    const named = [query.show, ...facets.map((facet) => query[facet] && spaced(query[facet]))];
    const terms = [...named, query.group && `${groups[0]} ${query.group}`].filter(Boolean);
    matches.replaceChildren(
      element("b", "", counted(matching.length, nouns)),
      ` in ${counted(clusters, groups)}`,
      terms.length ? `: ${terms.join(" · ")}. ` : ". ",
      total === matching.length ? "" : `Together they count ${figure(total)}. `,
      matching.length < cases.length ? link({}, "Show all") : "");
  }

  async function entry(one, query, opened) {
    const about = Object.values(one.kind.facets).slice(0, 2).map(spaced).join(" · ");
    const made = link({ ...query, page: "", case: one.id },
      headed("b", one, query), " ", element("span", "muted", about),
      element("span", "glimpse", (await bodyOf(one)).glimpse));
    if (one === opened) made.setAttribute("aria-current", "true");
    return made;
  }

  async function details(one, query) {
    const { markup, slots } = await bodyOf(one);
    const body = Object.assign(element("div"), { innerHTML: markup });
    for (const slot of body.querySelectorAll("[data-slot]")) slot.replaceWith(slots[slot.dataset.slot]);
    setOutFields(body);
    markQuotations(body);
    const about = Object.entries(one.kind.facets).filter(([facet, value]) => value !== one.kind.title && varying.includes(facet))
      .map(([facet, value]) => ` · ${facet}: ${spaced(value)}`);
    return [
      headed("h3", one, query),
      element("p", "about", `${capital(nouns[0])} `, link({ case: one.id }, one.id),
        ` · ${groups[0]} `, link({ group: one.group, case: one.id }, one.group), ...about),
      body];
  }

  async function show() {
    const [hash, query] = [location.hash, asked()];
    const { matching, options } = search(cases, query, facets, offered);
    // Without a repeat's number, an id names the first of its repeats that the filters leave.
    const named = (among) => among.find(({ id }) => id === query.case) ?? among.find(({ id }) => id.startsWith(`${query.case}/`));
    const wanted = query.case ? named(matching) ?? named(cases) : undefined;
    const pages = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
    const holding = Math.floor(matching.indexOf(wanted) / PAGE_SIZE) + 1;
    const page = Math.min(Math.max(holding || parseInt(query.page) || 1, 1), pages);
    const listed = matching.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
    const opened = query.case ? wanted : listed[0];
    const absent = query.case ? `This page has no ${nouns[0]} ${query.case}.` : `No ${nouns[0]} matches.`;
    showFilters(query, options);
    const entries = await Promise.all(listed.map((one) => entry(one, query, opened)));
    const body = opened ? await details(opened, query) : [element("p", "notice", absent)];
    if (hash !== location.hash) return;
    const turn = (to, text) => (to < 1 || to > pages ? element("span", "muted", text) : link({ ...query, case: "", page: to }, text));
    const focused = [list, pager].find((box) => box.contains(document.activeElement));
    const wasAt = [...pager.children].indexOf(document.activeElement);
    showMatches(query, matching);
    list.replaceChildren(...entries);
    pager.replaceChildren(turn(page - 1, "Previous"), element("span", "", `Page ${figure(page)} of ${figure(pages)}`), turn(page + 1, "Next"));
    pager.hidden = pages === 1;
    detail.replaceChildren(...body);
    if (focused) (focused === pager ? pager.children[wasAt] : list.querySelector("[aria-current]"))?.focus({ preventScroll: true });
    reachScrollers();
    root.dataset.shown = hash;
  }

  // On a narrow screen the case stands below the list, out of sight.
  function reveal() {
    const stacked = detail.offsetTop > list.offsetTop + 1;
    (stacked && asked().case ? detail : root).scrollIntoView();
  }

  filters.addEventListener("submit", (event) => event.preventDefault());
  filters.addEventListener("input", ({ target }) => {
    const next = address({ ...asked(), case: "", page: "", [target.name]: target.value });
    // Typing adds one entry to the history, not one for each key.
    if (target === find && asked().find) location.replace(next);
    else location.hash = next;
  });
  let afterShowing = null;
  addEventListener("click", ({ target }) => {
    const followed = target.closest("a[href^='#'][href*='=']");
    if (!followed || pager.contains(followed)) return;
    const inList = list.contains(followed);
    const arrive = () => {
      const { top } = detail.getBoundingClientRect();
      if (!inList || top < 0 || detail.offsetTop > list.offsetTop + 1) reveal();
      if (!inList) matches.focus({ preventScroll: true });
    };
    if (followed.hash === location.hash) arrive();
    else afterShowing = arrive;
  });
  addEventListener("hashchange", async () => {
    const [then, before] = [afterShowing, root.dataset.shown];
    afterShowing = null;
    await show();
    if (then) then();
    else if (asked().case && !before?.includes("=")) reveal();
  });
  show().then(() => location.hash.includes("=") && reveal());
}

unpack(0).then(start);
