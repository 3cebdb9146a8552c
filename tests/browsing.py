"""Using a result's page as a reader would, for the tests of each kind of page."""

import base64
import re
import zlib

import pytest

# Follows every distinct count, and notes what the explorer then says and lists.
_FOLLOW_COUNTS = """async () => {
  const explorer = document.getElementById("explorer");
  const followed = new Map();
  document.body.hidden = true;  // laying the page out after each click would take minutes
  for (const link of document.querySelectorAll("a.cases")) {
    const key = `${link.textContent} ${link.hash}`;
    if (explorer.contains(link) || followed.has(key)) continue;
    if (!/^[\\d,.]+$/.test(link.textContent)) continue;
    const shown = new Promise((done) => new MutationObserver((_, watcher) => {
      watcher.disconnect();
      done();
    }).observe(explorer, { attributeFilter: ["data-shown"] }));
    link.click();
    if (explorer.dataset.shown !== link.hash) await shown;
    const text = (id) => document.getElementById(id).textContent;
    const listed = document.querySelectorAll("#list a").length;
    const said = [text("matches"), listed, text("pager")];
    followed.set(key, [link.textContent, link.hash, ...said]);
  }
  document.body.hidden = false;
  return [...followed.values()];
}"""
# A linked count is a text of its own, so a whole "3/60" or "3 of 60 cases" is an unlinked one.
_UNLINKED_FRACTIONS = """() => [...document.querySelectorAll("td, p, li")]
  .filter((one) => !one.closest("#explorer, .columns"))
  .filter((one) => {
    const copy = one.cloneNode(true);
    copy.querySelectorAll("a.cases, small").forEach((link) => link.replaceWith("#"));
    return /(^|[ (])[\\d,.]+(\\/[1-9][\\d,]*( |$)| of [1-9][\\d,]*(\\)| (cases|sessions|runs)))/
      .test(copy.textContent);
  })
  .map((one) => (one.matches("td") ? one.parentNode : one).textContent)"""
_ILLEGIBLE = """() => {
  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  const faults = [], edge = document.documentElement.clientWidth + 1;
  const parts = "td, th, p, pre, text, select, .text, .intervals > *";
  for (const one of document.querySelectorAll(parts)) {
    const box = one.getBoundingClientRect(), words = one.textContent.trim();
    if (!box.width || !words) continue;
    const size = parseFloat(getComputedStyle(one).fontSize);
    const scale = one.ownerSVGElement?.getScreenCTM().a ?? 1;
    if (edge > 1000 && one.closest(".widest")) continue;  // it scrolls, and shows that it does
    const clip = one.closest(".scroll")?.getBoundingClientRect().right + 1 || edge;
    if (box.right > Math.min(edge, clip)) faults.push(`cut off: ${words}`);
    if (size * scale < 8) faults.push(`tiny: ${words}`);
    const isProse = !one.ownerSVGElement && words.length > 20;
    if (isProse && box.width < 3.5 * size) faults.push(`thin: ${words}`);
  }
  return faults.map((fault) => fault.slice(0, 80));
}"""
_PAGE_SIZE, _PHONE, _A4 = 12, 390, 688  # A4 in CSS pixels, inside its margins


def all_text(file):
    """A page's source with its cases unpacked, for tests of what it must not hold."""
    source = file.read_text()
    packed = re.findall(r'octet-stream">(.*?)<', source)
    return source + "".join(zlib.decompress(base64.b64decode(one)).decode() for one in packed)


def visit(page, file, query=""):
    page.goto(file.as_uri() + query)
    settled(page)


def settled(page):
    page.wait_for_function("() => explorer.dataset.shown === location.hash")


def follow(page, link):
    """Click a link, and give the ids of all the cases that it opens."""
    link.click()
    settled(page)
    ids = []
    while True:
        links = page.locator("#list a").evaluate_all(
            "links => links.map(link => new URLSearchParams(link.hash.slice(1)).get('case'))"
        )
        ids += links
        if not (onward := page.locator("#pager a", has_text="Next")).count():
            return ids
        onward.click()
        settled(page)


def check_every_count(page, *, all_linked=True):
    """Each count opens as many cases as it says. Returns how many counts there were."""
    followed = page.evaluate(_FOLLOW_COUNTS)
    for text, address, status, listed, pager in followed:
        cases, groups = map(_number, re.match(r"([\d,]+) .*? in ([\d,]+)", status).groups())
        weight = re.search(r"Together they count ([\d,.]+)\.", status)
        found = _number(weight[1]) if weight else cases
        found = groups if "count=groups" in address else found
        assert found == pytest.approx(_number(text), abs=0.11), (address, status)
        assert listed == min(cases, _PAGE_SIZE)
        assert f"of {-(-int(cases) // _PAGE_SIZE):,}" in pager
    assert not all_linked or page.evaluate(_UNLINKED_FRACTIONS) == []
    return len(followed)


def illegible(page):
    """What is cut off, tiny or squeezed on a phone, on A4 or at a desk, with every fold open."""
    faults = []
    for media, width in (("screen", _PHONE), ("print", _A4), ("screen", 1280)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        faults += [(media, fault) for fault in page.evaluate(_ILLEGIBLE)]
    return faults


def _number(text):
    return float(text.replace(",", ""))
