const box = document.querySelector("#look-up input");
const MOST_MATCHES = 12;

let opened;

/** So that PD-L1, PDL1 and pd.l1 are one alias. */
const bare = (id) => id.toLowerCase().replace(/[\s._/:()-]/g, "");

/** The sheets, and an entry for each name in them. They are unpacked at the first search. */
async function openSheets() {
  const data = JSON.parse(await unpack(document.querySelector("#look-up").dataset.sheets));
  const entries = new Map();
  for (const sheet of data.sheets) {
    for (const [row, name] of sheet.names.entries()) {
      const key = wordsOf(name).join(" ");
      if (!entries.has(key)) entries.set(key, { name, key, ids: [], places: [] });
      entries.get(key).places.push([sheet, row]);
      entries.get(key).ids.push(...(sheet.ids?.[row] ?? "").split(" ").filter(Boolean).map(bare));
    }
  }
  return { ...data, entries: [...entries.values()] };
}

/** A whole name comes first, then an id or alias, then the names that begin so, then all with those words. */
function matching(entries, query) {
  const words = wordsOf(query.replace(/\b(ENS[A-Z]*G\d+)\.\d+/i, "$1"));
  const [whole, id] = [words.join(" "), bare(words.join(""))];
  const rank = ({ key, ids }) =>
    [key === whole, ids.includes(id), key.startsWith(whole), words.every((w) => key.includes(w))].indexOf(true);
  const found = entries.map((entry) => [rank(entry), entry]).filter(([place]) => place >= 0);
  found.sort(([a, one], [b, other]) => a - b || one.key.length - other.key.length);
  return { isExact: found[0]?.[0] < 2, isAlias: found[0]?.[0] === 1, found: found.map(([, entry]) => entry) };
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function written(value) {
  if (value === null) return "–";
  return value && Math.abs(value) < 0.001 ? value.toExponential(1) : value.toLocaleString("en", { maximumFractionDigits: 6 });
}

/** Each group's value as a bar from zero, or as a dot with a line of its spread to either side. */
function chart(title, axis, rows, colours) {
  const left = 16 + 7 * Math.max(...rows.map(([group]) => group.length));
  const [span, top] = [280, 30];
  const [width, floor] = [Math.max(left + span + 24, 16 + 8 * title.length), top + 22 * rows.length];
  const ends = rows.flatMap(([, value, spread]) => (value === null ? [] : spread === undefined ? [0, value] : [value - spread, value + spread]));
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const rough = (most - least || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= rough);
  const first = Math.floor(least / step);
  const last = Math.max(Math.ceil(most / step), first + 1);
  const x = (value) => left + (span * (value / step - first)) / (last - first);

  const space = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(space, "svg");
  const set = (node, attributes) => Object.entries(attributes).forEach((pair) => node.setAttribute(...pair));
  const add = (tag, attributes, text = "") => {
    const node = svg.appendChild(document.createElementNS(space, tag));
    set(node, attributes);
    node.textContent = text;
  };
  const height = floor + 42;
  set(svg, { width, height, viewBox: `0 0 ${width} ${height}`, fill: "#22272e", "font-size": 12, "font-family": "sans-serif" });
  add("rect", { width, height, fill: "#fff" });
  add("text", { x: 4, y: 16, "font-weight": "bold" }, title);
  for (let tick = first; tick <= last; tick++) {
    const at = x(tick * step);
    add("line", { x1: at, x2: at, y1: top, y2: floor, stroke: tick ? "#e3e7eb" : "#8a929c" });
    add("text", { x: at, y: floor + 15, "text-anchor": "middle" }, written(tick * step));
  }
  add("text", { x: left + span / 2, y: floor + 34, "text-anchor": "middle" }, axis);
  for (const [place, [group, value, spread]] of rows.entries()) {
    const [y, fill] = [top + 22 * place + 11, colours[group]];
    add("text", { x: left - 8, y: y + 4, "text-anchor": "end" }, group);
    if (value === null) continue;
    if (spread === undefined) {
      add("rect", { x: Math.min(x(0), x(value)), width: Math.abs(x(value) - x(0)), y: y - 7, height: 14, fill });
    } else {
      add("line", { x1: x(value - spread), x2: x(value + spread), y1: y, y2: y, stroke: fill, "stroke-width": 2 });
      add("circle", { cx: x(value), cy: y, r: 5, fill });
    }
  }
  return { width, source: `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}` };
}

function csvCell(cell) {
  if (typeof cell !== "string") return cell ?? "";
  return `"${/^[=+\-@\t\r]/.test(cell) ? "'" : ""}${cell.replaceAll('"', '""')}"`; // never a formula
}

/** One name in one sheet: a figure, and the same as a table. */
function panel({ groups, colours }, sheet, row) {
  const name = sheet.names[row];
  const rows = groups.map((group, place) => [group, ...sheet.columns.map((column) => column[row * groups.length + place])]);
  const headings = ["Group", ...sheet.headings];
  const made = document.querySelector("#look-up template").content.cloneNode(true);
  const [figure, listing] = ["figure", ".listing"].map((kind) => made.querySelector(kind));
  made.querySelector("h3").textContent = `${name}: ${sheet.title}`;
  figure.dataset.name = listing.dataset.name = `${name}_${sheet.title}`.replace(/[^\p{L}\d-]+/gu, "_");
  figure.removeAttribute("id");

  const drawn = rows.map(([group, ...values]) => [group, ...sheet.drawn.map((column) => values[column])]);
  if (drawn.some(([, value]) => value !== null)) {
    const { width, source } = chart(name, sheet.axis, drawn, colours);
    Object.assign(figure.querySelector("img"), { src: source, alt: `${name} in each group, as in the table. ${sheet.axis}.` });
    figure.style.setProperty("--width", `${width}px`);
    figure.dataset.inches = width / 96;
  } else figure.remove();

  const line = (tag, cells) => element("tr", {}, ...cells.map((text, place) => element(tag, { className: place ? "n" : "" }, text)));
  listing.querySelector(".caption").textContent = sheet.note;
  listing.querySelector("thead").replaceChildren(line("th", headings));
  listing.querySelector("tbody").replaceChildren(...rows.map(([group, ...values]) => line("td", [group, ...values.map(written)])));
  listing.csv = [["Name", ...headings], ...rows.map((own) => [name, ...own])].map((own) => `${own.map(csvCell).join(",")}\n`).join("");
  return made;
}

async function lookUp() {
  const [status, others, shown] = ["[role=status]", ".matches", ".found"].map((part) => document.querySelector(`#look-up ${part}`));
  if (!wordsOf(box.value).length) return [status, others, shown].forEach((part) => part.replaceChildren());
  const data = await (opened ??= openSheets());
  const query = box.value.trim();
  if (!wordsOf(query).length) return;
  const { isExact, isAlias, found } = matching(data.entries, query);
  const leftOut = data.sheets.reduce((sum, sheet) => sum + (sheet.left_out ?? 0), 0);
  status.textContent = isExact || found.length === 1 ? `Showing ${found[0].name}${isAlias ? `, which is also called ${query}` : ""}.`
    : found.length ? `${written(found.length)} names hold “${query}”. Showing the nearest, ${found[0].name}.`
    : `Nothing among the ${written(data.entries.length)} names that this page holds matches “${query}”. It may not have been measured.`;
  if (leftOut && !isExact) status.append(` The ${written(leftOut)} features that differ least are only in the SQL view feature_tests.`);
  others.replaceChildren(
    ...found.slice(1, 1 + MOST_MATCHES).map(({ name }) => {
      const button = element("button", { type: "button" }, name);
      Object.assign(button.dataset, { does: "lookUp", query: name });
      return button;
    }),
  );
  shown.replaceChildren(...(found[0]?.places ?? []).map((place) => panel(data, ...place)));
  fitAll(shown);
}

actions.lookUp = (button) => {
  box.value = button.dataset.query;
  box.focus();
  lookUp();
};
box.addEventListener("input", lookUp);
window.addEventListener("pageshow", lookUp);
