"use strict";
for (const list of document.querySelectorAll(".searchable")) {
  const items = [...list.querySelectorAll("li")];
  const texts = items.map((item) => item.textContent.toLowerCase());
  list.querySelector("input").addEventListener("input", (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    items.forEach((item, index) => (item.hidden = !texts[index].includes(wanted)));
  });
}
