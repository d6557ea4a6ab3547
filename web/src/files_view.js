// Only the rows in sight are in the document, so the length of the list costs nothing while scrolling.
import { page } from "./data.js";
import { afterLayout, el, fill, growth, size } from "./dom.js";
import { clipped, countOf } from "./format.js";
import { rowDetails } from "./map_view.js";
import { paintOf } from "./paints.js";
import {
  addressOf,
  changeOf,
  childrenOf,
  childrenIn,
  currentMeasure,
  currentRow,
  currentView,
  lineOf,
  measures,
  offered,
  sidesOf,
  viewSwitcher,
  viewTitle,
} from "./rows.js";
import { chosen, link, remember, searchBox, switcher } from "./state.js";
import { sortOrder } from "./table.js";

const lineHeight = 32; // as in the style sheet
const spareLines = 8;

/** @typedef {{ row: Row, depth: number, isOpen: boolean }} Line */

/** The rows that the reader has opened or closed. @type {Map<Row, boolean>} */
const toggled = new Map();

/** @returns {Column<Row>[]} */
function fileColumns() {
  /** @param {Measure} id @param {string} title @returns {Column<Row>} */
  const sizes = (id, title) => ({
    id,
    title,
    numeric: true,
    key: (row) => row[id] ?? row.bytes,
    cell: (row) => size(row[id]),
  });
  /** @type {Column<Row>} */
  const name = { id: "name", title: "Name", key: (row) => row.name.toLowerCase(), cell: (row) => row.name };
  if (page.command !== "diff") return [name, ...measures().map(([id, title]) => sizes(id, title))];
  /** @param {string} id @param {string} title @param {number} side @returns {Column<Row>} */
  const sides = (id, title, side) => ({
    id,
    title,
    numeric: true,
    key: (row) => sidesOf(row)[side],
    cell: (row) => size(sidesOf(row)[side]),
  });
  return [
    name,
    {
      id: "change",
      title: "Change",
      numeric: true,
      key: (row) => changeOf(row),
      cell: (row) => growth(changeOf(row)),
    },
    sides("old_bytes", "Before", 0),
    sides("bytes", "After", 1),
  ];
}

/**
 * The rows that hold the text, and those that lead to them. Text with a / or a dot may span folders.
 * @param {string} text in lower case @param {string} view of what is inside the libraries
 */
function searchRows(text, view) {
  /** @type {Set<Row>} */
  const matches = new Set();
  /** @type {Set<Row>} */
  const leading = new Set();
  const wanted = text.replaceAll("/", ".");
  /** @param {Row} parent @param {string} lead the end of its path, too short to hold the text alone */
  const visit = (parent, lead) => {
    for (const row of childrenIn(parent, view)) {
      const opens = row.children || row.views;
      const path = lead + row.name.toLowerCase().replaceAll("/", ".") + (opens ? "." : "");
      if (path.includes(wanted)) matches.add(row);
      if (opens) visit(row, wanted.length > 1 ? path.slice(1 - wanted.length) : "");
      if (matches.has(row) || leading.has(row)) leading.add(parent);
    }
  };
  visit(page.map, "");
  return { matches, leading };
}

/** @param {(rows: Row[]) => Row[]} sorted @param {ReturnType<typeof searchRows> | null} found */
function listLines(sorted, found) {
  /** @type {Line[]} */
  const lines = [];
  /** @param {Row} row */
  const isOnlyMatch = (row) => row.kind === "folder" && found?.matches.size === 1 && found.matches.has(row);
  /** @param {Row} parent @param {number} depth */
  const visit = (parent, depth) => {
    const all = childrenOf(parent);
    const rows = found?.leading.has(parent)
      ? all.filter((row) => found.matches.has(row) || found.leading.has(row))
      : all;
    for (const row of sorted(rows)) {
      const isOpen = toggled.get(row) ?? (found !== null && (found.leading.has(row) || isOnlyMatch(row)));
      lines.push({ row, depth, isOpen });
      if (isOpen) visit(row, depth + 1);
    }
  };
  if (!found || found.matches.size) visit(page.map, 0);
  return lines;
}

/** The name, from near the text searched for, with that marked. @param {string} name @param {string} text */
function markedName(name, text) {
  const start = text ? name.toLowerCase().indexOf(text) : -1;
  if (start < 0) return clipped(name, 300);
  const end = start + text.length;
  const before = start > 60 ? `…${name.slice(start - 40, start)}` : name.slice(0, start);
  return [before, el("mark", {}, name.slice(start, end)), clipped(name.slice(end))];
}

export function filesView() {
  const columns = fileColumns();
  const order = sortOrder("sort", columns, `-${columns[1].id}`);
  let selected = currentRow();
  for (const row of lineOf(selected).slice(0, -1)) toggled.set(row, true);
  /** @type {Line[]} */
  let lines = [];
  /** @type {ReturnType<typeof searchRows> | null} */
  let found = null;
  const query = () => chosen("q").trim().toLowerCase();
  const selectedIndex = () => lines.findIndex(({ row }) => row === selected);

  /** @param {Line} line @param {number} index */
  const drawLine = ({ row, depth, isOpen }, index) => {
    const opens = childrenOf(row).length > 0;
    const name = el(
      ".name",
      { role: "gridcell", style: `--depth:${Math.min(depth, 10)}` },
      el(opens ? "span.twist.opens" : "span.twist"),
      el(`span.swatch.${paintOf(row, "type")}`),
      el("span.text", {}, markedName(row.name, query())),
      row.use === "unused" && el("small", {}, "unused"),
    );
    const figures = columns
      .slice(1)
      .map(({ id, cell }) => el(".number", { role: "gridcell", "data-column": id }, cell(row)));
    const attributes = {
      role: "row",
      id: `line-${index}`,
      style: `top:${index * lineHeight}px`,
      "aria-level": depth + 1,
      "aria-rowindex": index + 2,
      "aria-expanded": opens ? isOpen : undefined,
      "aria-selected": row === selected,
      click: () => select(row, opens ? !isOpen : undefined),
    };
    return el(".line", attributes, name, figures);
  };

  const drawLines = () => {
    const first = Math.max(0, Math.floor(grid.scrollTop / lineHeight) - spareLines);
    const end = first + Math.ceil(grid.clientHeight / lineHeight) + 2 * spareLines;
    fill(
      body,
      lines.slice(first, end).map((line, index) => drawLine(line, first + index)),
    );
    const active = body.querySelector("[aria-selected=true]");
    if (active) grid.setAttribute("aria-activedescendant", active.id);
    else grid.removeAttribute("aria-activedescendant");
  };

  const relist = () => {
    lines = listLines(order.sorted, found);
    body.style.height = `${lines.length * lineHeight}px`;
    grid.setAttribute("aria-rowcount", String(lines.length + 1));
  };

  const reveal = () => {
    const top = selectedIndex() * lineHeight;
    // The headings take one line, and stay in place.
    if (top >= 0)
      grid.scrollTop = Math.min(top, Math.max(grid.scrollTop, top + 2 * lineHeight - grid.clientHeight));
    drawLines();
    fill(details, rowDetails(selected, link({ view: "map" }, "Show on the map")));
  };

  /** @param {Row} row @param {boolean} [isOpen] */
  const select = (row, isOpen) => {
    selected = row;
    remember({ at: addressOf(row) });
    if (isOpen !== undefined) {
      toggled.set(row, isOpen);
      relist();
    }
    reveal();
  };

  // What is inside a library has other names in another view of it.
  const foundElsewhere = () =>
    [...offered.views].flatMap((view) => {
      const count = view === currentView() ? 0 : searchRows(query(), view).matches.size;
      const more = count > (found?.matches.size ?? 0);
      return more
        ? [" ", link({ inside: view, at: null }, `See ${countOf(count, "row")} under ${viewTitle(view)}`)]
        : [];
    });

  const search = () => {
    found = query() ? searchRows(query(), currentView()) : null;
    const better =
      found?.matches.size === 0 && [...offered.views].find((view) => searchRows(query(), view).matches.size);
    if (better) {
      remember({ inside: better, at: null, colour: null });
      found = searchRows(query(), better);
    }
    fill(views, viewSwitcher());
    fill(
      status,
      found && [
        found.matches.size ? `${countOf(found.matches.size, "row")} found` : "Nothing found",
        foundElsewhere(),
      ],
    );
    relist();
  };

  /** @param {KeyboardEvent} event */
  const keydown = (event) => {
    if (event.target !== grid || lines.length === 0) return;
    const index = selectedIndex();
    const screen = Math.floor(grid.clientHeight / lineHeight) - 2;
    const moves = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: screen,
      PageUp: -screen,
      Home: -Infinity,
      End: Infinity,
    };
    const move = /** @type {Record<string, number | undefined>} */ (moves)[event.key];
    const isOpen = lines[index]?.isOpen;
    const opens = index >= 0 && childrenOf(selected).length > 0;
    if (move) select(lines[Math.max(0, Math.min(index + move, lines.length - 1))].row);
    else if (event.key === "ArrowRight" && opens) select(selected, true);
    else if (event.key === "ArrowLeft" && isOpen) select(selected, false);
    else if (event.key === "ArrowLeft" && selected.parent?.parent) select(selected.parent);
    else if (["Enter", " "].includes(event.key) && opens) select(selected, !isOpen);
    else return;
    event.preventDefault();
  };

  const status = el("span.faint", { role: "status" });
  const details = el("");
  const views = el("");
  const body = el(".lines", { role: "rowgroup" });
  const headings = columns.map((column) => order.heading("div", column));
  const grid = el(
    ".tree",
    {
      role: "treegrid",
      "aria-label": "Files and symbols",
      tabindex: 0,
      style: `--figures:${columns.length - 1}`,
      keydown,
      scroll: drawLines,
    },
    el(".line.headings", { role: "row", "aria-rowindex": 1 }, headings),
    body,
  );
  const box = searchBox("q", "Search files and symbols", () => {
    toggled.clear();
    search();
    grid.scrollTop = 0;
    drawLines();
  });
  search();
  afterLayout(reveal);
  return el(
    "section.card",
    {},
    el("h2.unseen", {}, "Files and symbols"),
    el(
      ".toolbar",
      {},
      box,
      page.command === "diff" && switcher("size", "Size", measures(), currentMeasure()),
      views,
      status,
    ),
    grid,
    page.command === "diff" &&
      el("p.aside", {}, "Only what changed is listed, and a folder's sizes cover only that."),
    details,
  );
}
