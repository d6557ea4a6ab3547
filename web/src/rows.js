// The tree that the map and the file list share. tare has made all its sums; this only finds the way round.
import { page } from "./data.js";
import { capitalised } from "./format.js";
import { chosen, chosenFrom, switcher } from "./state.js";

/** What the tree has to offer. */
export const offered = { views: /** @type {Set<string>} */ (new Set()), uses: new Set() };

/** @param {Row} row */
export function linkRows(row) {
  if (row.use) offered.uses.add(row.use);
  for (const view in row.views) if (view !== "packages") offered.views.add(view);
  for (const list of row.views ? Object.values(row.views) : row.children ? [row.children] : []) {
    for (const child of list) {
      child.parent = row;
      linkRows(child);
    }
  }
}

export function currentView() {
  const views = [...offered.views];
  const usual = offered.uses.has("unused") ? ["ops"] : views.filter((view) => view !== "ops");
  return chosenFrom("inside", [...usual, ...views]);
}

/** @param {Row} row @returns {Row[]} */
export function childrenOf(row) {
  return childrenIn(row, row.views ? currentView() : "");
}

/** @param {Row} row @param {string} view @returns {Row[]} */
export function childrenIn(row, view) {
  return (row.views ? (row.views[view] ?? Object.values(row.views).at(-1)) : row.children) ?? [];
}

/** From the root down to the row. @param {Row} row @returns {Row[]} */
export function lineOf(row) {
  return row.parent ? [...lineOf(row.parent), row] : [row];
}

/** Its place in each list on the way down, as in "2.0.14". @param {Row} row */
export function addressOf(row) {
  return lineOf(row)
    .flatMap((each) => (each.parent ? [childrenOf(each.parent).indexOf(each)] : []))
    .join(".");
}

export function currentRow() {
  let row = page.map;
  for (const place of chosen("at").match(/\d+/g) ?? []) {
    const child = childrenOf(row)[Number(place)];
    if (!child) break;
    row = child;
  }
  return row;
}

/** The current row, or its library if it is inside one: the place that every view has. */
export function commonAddress() {
  const row = currentRow();
  return addressOf(lineOf(row).find((each) => each.views) ?? row);
}

/** @param {string} view */
export function viewTitle(view) {
  return view === "components" ? "Built-in libraries" : capitalised(view);
}

export function viewSwitcher() {
  /** @type {[string, string][]} */
  const options = [...offered.views].map((view) => [view, viewTitle(view)]);
  return switcher("inside", "Inside libraries", options, currentView(), (view) => ({
    at: commonAddress(),
    ...(view === "ops" ? {} : { colour: null }),
  }));
}

/** @returns {[Measure, string][]} */
export function measures() {
  const isAsStored = page.command !== "audit" && page.report.unpacked === false && !page.map.stored_bytes;
  /** @type {[Measure, string][]} */
  const all = [
    ["bytes", isAsStored ? "In the file" : "Uncompressed"],
    ["stored_bytes", "Stored"],
    ["download_bytes", "Download"],
    ["vm_bytes", "In memory"],
  ];
  if (page.command === "diff") return page.map.old_download_bytes === undefined ? [all[0]] : [all[2], all[0]];
  return all.filter(([measure]) => measure === "bytes" || page.map[measure]);
}

export function currentMeasure() {
  const options = measures().map(([measure]) => measure);
  return chosenFrom("size", options);
}

/** What lies inside a file has only an uncompressed size. @param {Row} row @returns {Measure} */
export function measureOf(row, wanted = currentMeasure()) {
  return row[wanted] === undefined ? "bytes" : wanted;
}

/** In a diff, its size before and after. @param {Row} row */
export function sidesOf(row, wanted = currentMeasure()) {
  return measureOf(row, wanted) === "download_bytes"
    ? [row.old_download_bytes ?? 0, row.download_bytes ?? 0]
    : [row.old_bytes ?? 0, row.bytes];
}

/** @param {Row} row */
export function changeOf(row, wanted = currentMeasure()) {
  const [before, after] = sidesOf(row, wanted);
  return after - before;
}

/**
 * The room that a row takes on the map. In a diff, growth and shrinkage within one folder do not cancel.
 * @param {Row} row @param {Measure} measure @returns {number}
 */
export function areaOf(row, measure) {
  if (page.command !== "diff") return row[measure] ?? row.bytes;
  const own = Math.abs(changeOf(row, measure));
  if (row.kind !== "folder" && row.parent) return own;
  return (row.children ?? []).reduce((sum, child) => sum + areaOf(child, measure), 0);
}

/** Largest first. @param {Row} row @param {Measure} measure */
export function childrenByArea(row, measure) {
  return childrenOf(row)
    .map((child) => ({ row: child, area: areaOf(child, measure) }))
    .sort((a, b) => b.area - a.area);
}
