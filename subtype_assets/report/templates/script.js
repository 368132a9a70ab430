"use strict";

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    const [x, y] = [a.dataset.value, b.dataset.value];
    if (x !== undefined && y !== undefined) return sign * (x - y);
    if (x !== y) return x === undefined ? 1 : -1; // missing numbers come last
    return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
  });
  body.append(...rows);
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}

for (const search of document.querySelectorAll(".listing input")) {
  search.addEventListener("input", () => {
    const wanted = search.value.toLowerCase();
    for (const row of search.parentNode.querySelector("tbody").rows) {
      row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    }
  });
}

for (const tabs of document.querySelectorAll(".tabs")) {
  const buttons = [...tabs.firstElementChild.children];
  const panels = [...tabs.children].slice(1);
  const select = (chosen) =>
    buttons.forEach((button, index) => {
      button.ariaSelected = button === chosen;
      panels[index].hidden = button !== chosen;
    });
  for (const button of buttons) button.addEventListener("click", () => select(button));
  select(buttons.find((button) => button.ariaSelected === "true") ?? buttons[0]);
}
