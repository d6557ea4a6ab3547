import { page } from "./data.js";
import { copyButton, el, growth, meter, size } from "./dom.js";
import { clipped, countOf, percent } from "./format.js";
import { colourings, currentColouring, paintOf } from "./paints.js";
import {
  addressOf,
  changeOf,
  childrenByArea,
  childrenOf,
  commonAddress,
  currentMeasure,
  currentRow,
  currentView,
  lineOf,
  measureOf,
  measures,
  viewSwitcher,
} from "./rows.js";
import { choose, link, switcher } from "./state.js";
import { rowFacts, shortName, treemap } from "./treemap.js";

const mostListedRows = 100;

/** The row that Escape last left, which takes the focus. @type {Row | undefined} */
let left;

function colourSwitcher() {
  const names = { type: "Type", use: "Use", change: "Change" };
  /** @type {[string, string][]} */
  const options = colourings()
    .sort()
    .map((colouring) => [colouring, names[colouring]]);
  return switcher("colour", "Colour", options, currentColouring(), (colouring) =>
    colouring === "use" && currentView() !== "ops" ? { inside: "ops", at: commonAddress() } : null,
  );
}

/** @param {Row} row */
function breadcrumb(row) {
  const steps = lineOf(row).map((each) =>
    el(
      "li",
      {},
      link(
        { at: addressOf(each) },
        each.name.length > 60 && each.kind ? `…${each.name.slice(-60)}` : clipped(each.name, 60),
        {
          "aria-current": each === row ? "location" : undefined,
          "data-focus": "breadcrumb",
        },
      ),
    ),
  );
  return el("nav.breadcrumb", { "aria-label": "Breadcrumb" }, el("ol", {}, steps));
}

/** @param {KeyboardEvent} event @param {Row} shown */
function stepThroughList(event, shown) {
  const item = /** @type {Element} */ (event.target).closest("li");
  const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
  if (next) {
    next.querySelector("a")?.focus();
  } else if (["Escape", "Backspace"].includes(event.key) && shown.parent) {
    left = shown;
    choose({ at: addressOf(shown.parent) });
    left = undefined;
  } else {
    return;
  }
  event.preventDefault();
}

/** @param {Row} shown @param {Row} selected @param {(row?: Row) => void} outline */
function largestList(shown, selected, outline) {
  const cells = childrenByArea(shown, currentMeasure());
  // The list is one stop for the Tab key, and the arrows move within it.
  const listed = cells.slice(0, mostListedRows);
  const stop = (listed.find(({ row }) => row === left || row === selected) ?? listed[0])?.row;
  const items = listed.map(({ row, area }) => {
    const measure = measureOf(row);
    const figures =
      page.command === "diff"
        ? growth(changeOf(row))
        : [size(row[measure]), el("small", {}, percent(area, shown[measure] ?? 0))];
    const content = [
      el("span.name", {}, shortName(row)),
      figures,
      meter(area / cells[0].area, paintOf(row, currentColouring())),
    ];
    const anchor = link({ at: addressOf(row) }, content, {
      "aria-current": row === selected ? "true" : undefined,
      "data-focus": "map-list",
      "data-left": row === left ? "" : undefined,
      tabindex: row === stop ? "0" : "-1",
    });
    return el("li", { pointerenter: () => outline(row), focusin: () => outline(row) }, anchor);
  });
  const rest = cells.length - items.length;
  if (rest) {
    const first = { view: "files", q: null, sort: null, at: addressOf(cells[mostListedRows].row) };
    items.push(
      el("li.more", {}, link(first, `${countOf(rest, "more row")} under Files`, { tabindex: "-1" })),
    );
  }
  return el(
    "ol.largest",
    {
      "aria-label": "Largest first",
      pointerleave: () => outline(),
      keydown: (event) => stepThroughList(event, shown),
    },
    items,
  );
}

/** How to see more than the page holds. @param {Row} row */
function hintFor(row) {
  const flag = page.command === "audit" ? "--all" : "-n 0";
  if (row.kind === "rest")
    return `These are folded to keep the page small. Run tare with ${flag} to list them.`;
  const isNameless = (/** @type {Row} */ each) => /^\[?(function|data|object) at 0x/.test(each.name);
  return (
    (isNameless(row) || childrenOf(row).some(isNameless)) &&
    "The library is stripped. For names, run: tare size LIBRARY --debug-file UNSTRIPPED -d symbols"
  );
}

/** The whole of a name, however long. @param {Row} row @param {Content} way to the same row in another view */
export function rowDetails(row, way) {
  return el(
    ".details",
    {},
    el("p.whole-name", { tabindex: row.name.length > 200 ? 0 : undefined }, row.name),
    el(".details-foot", {}, rowFacts(row), el(".buttons", {}, way, copyButton(row.name, "the name"))),
    hintFor(row) && el("p.aside.hint", {}, hintFor(row)),
  );
}

export function mapView() {
  const selected = currentRow();
  const shown = childrenOf(selected).length ? selected : (selected.parent ?? selected);
  const measure = currentMeasure();
  const { figure, outline } = treemap(shown, measure, selected);
  const isInsideFile = childrenOf(shown).some((row) => measureOf(row) !== measure);
  return el(
    "section.card",
    {},
    el("h2.unseen", {}, "Size map"),
    el(".toolbar", {}, switcher("size", "Size", measures(), measure), colourSwitcher(), viewSwitcher()),
    breadcrumb(shown),
    el(
      ".map",
      {},
      figure,
      rowDetails(selected, link({ view: "files", q: null }, "Show in Files")),
      largestList(shown, selected, outline),
    ),
    isInsideFile &&
      el("p.aside", {}, "A file is compressed as a whole, so the sizes inside it are uncompressed."),
    page.command === "diff" &&
      el(
        "p.aside",
        {},
        "Area is the size of a change. What did not change is left out, and sizes inside a library are uncompressed.",
      ),
  );
}

/** The whole input, as a way into the map. @param {string} title @param {string} lead */
export function mapPreview(title, lead) {
  if (childrenOf(page.map).length === 0) return null;
  return el(
    "section.card.preview",
    {},
    el(".card-head", {}, el("h2", {}, title), link({ view: "map", at: null }, "Open the size map")),
    el("p.lead", {}, lead),
    treemap(page.map, page.command === "diff" ? currentMeasure() : "bytes").figure,
  );
}
