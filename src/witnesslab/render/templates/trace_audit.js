const leaks = [...document.querySelectorAll("#leaks > li")];
const texts = leaks.map((leak) => leak.textContent.toLowerCase());

document.getElementById("filter").addEventListener("input", (event) => {
  const wanted = event.target.value.trim().toLowerCase();
  leaks.forEach((leak, index) => (leak.hidden = !texts[index].includes(wanted)));
});
