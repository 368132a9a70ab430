"use strict";

/** Lower-case words, so that "E2F targets " finds HALLMARK_E2F_TARGETS. */
const wordsOf = (text) => text.toLowerCase().split(/[\s_,;:()]+|(?<=\p{L})-(?=\p{L})/u).filter(Boolean);

/** The text that the page holds as gzip in base 64. */
function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function save(address, button, suffix) {
  const download = `${button.closest("[data-name]").dataset.name}.${suffix}`;
  Object.assign(document.createElement("a"), { href: address, download }).click();
}

/** A button's `data-does` names one of these. */
const actions = {
  enlarge(button) {
    const isLarge = button.closest("figure").classList.toggle("large");
    button.ariaPressed = isLarge;
    button.closest("figure").querySelector(".scroll").tabIndex = isLarge ? 0 : -1;
  },

  saveSvg(button) {
    save(button.closest("figure").querySelector("img").src, button, "svg");
  },

  async savePng(button) {
    const figure = button.closest("figure");
    const image = figure.querySelector("img");
    await image.decode();
    const width = Math.round(300 * figure.dataset.inches);
    const height = Math.round((width * image.naturalHeight) / image.naturalWidth);
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    canvas.getContext("2d").drawImage(image, 0, 0, width, height);
    canvas.toBlob((png) => save(URL.createObjectURL(png), button, "png"));
  },

  async saveTable(button) {
    const listing = button.closest(".listing");
    const text = listing.csv ?? (await unpack(listing.dataset.csv));
    const forExcel = "\ufeff"; // without this mark, it does not read UTF-8
    save(URL.createObjectURL(new Blob([forExcel, text], { type: "text/csv" })), button, "csv");
  },

  sort(button) {
    const heading = button.parentNode;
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
  },
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-does]");
  if (button) actions[button.dataset.does](button);
});

function filterRows(search) {
  const listing = search.closest(".listing");
  const wanted = wordsOf(search.value);
  const rows = [...listing.querySelector("tbody").rows];
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
    row.hidden = !wanted.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  const status = listing.querySelector("[role=status]");
  if (!wanted.length) status.textContent = `${rows.length} rows`;
  else status.textContent = shown ? `${shown} of ${rows.length} rows` : "No row of this table matches. ";
  if (!shown && actions.lookUp) {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    Object.assign(button.dataset, { does: "lookUp", query: search.value });
    button.textContent = "Look it up in every group";
    status.append(button);
  }
}

for (const search of document.querySelectorAll(".listing input")) {
  search.addEventListener("input", () => filterRows(search));
  window.addEventListener("pageshow", () => filterRows(search));
}

/** A table that is wider than its place becomes a list, in which each value has its heading. */
function fit(listing) {
  listing.classList.remove("stacked");
  const table = listing.querySelector("table");
  if (table.offsetWidth <= table.parentNode.clientWidth + 1 && !listing.matches(".wide")) return;
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.heading = headings[cell.cellIndex];
  listing.classList.toggle("stacked", table.offsetWidth > table.parentNode.clientWidth + 1);
}

const fitAll = (within) => within.querySelectorAll(".listing").forEach(fit);

for (const tabs of document.querySelectorAll(".tabs")) {
  const buttons = [...tabs.firstElementChild.children];
  const panels = [...tabs.children].slice(1);
  const select = (chosen) =>
    buttons.forEach((button, index) => {
      button.ariaSelected = button === chosen;
      button.tabIndex = button === chosen ? 0 : -1;
      panels[index].hidden = button !== chosen;
    });
  for (const [index, button] of buttons.entries()) {
    button.addEventListener("click", () => {
      select(button);
      fitAll(panels[index]);
    });
    button.addEventListener("keydown", (event) => {
      const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
      if (!step) return;
      const next = buttons.at((index + step) % buttons.length);
      next.focus();
      next.click();
    });
  }
  select(buttons.find((button) => button.ariaSelected === "true") ?? buttons[0]);
}

let fittedWidth;
function fitToWindow() {
  if (fittedWidth !== innerWidth) fitAll(document);
  fittedWidth = innerWidth;
}
window.addEventListener("resize", fitToWindow);
fitToWindow();
