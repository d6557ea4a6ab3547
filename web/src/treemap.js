import { page } from "./data.js";
import { afterLayout, el, fill, growth, size } from "./dom.js";
import { clipped, countOf, humanSize, signedSize } from "./format.js";
import { currentColouring, paintLegend, paintOf } from "./paints.js";
import { addressOf, changeOf, childrenByArea, childrenOf, measureOf, measures, sidesOf } from "./rows.js";
import { choose } from "./state.js";

const tileLimits = { leastArea: 140, header: 22, inset: 3, groupWidth: 96, groupHeight: 64, depth: 5 };

/** @typedef {{ x0: number, y0: number, x1: number, y1: number }} Box */
/** @typedef {{ row?: Row, area: number, children?: Cell[] }} Cell one with no row stands for all that is too small to draw */

/** @param {Row} row */
export function rowFacts(row) {
  /** @type {[string, Content][]} */
  const facts =
    page.command === "diff"
      ? [
          ["Change", growth(changeOf(row))],
          ["Before", size(sidesOf(row)[0])],
          ["After", size(sidesOf(row)[1])],
        ]
      : measures().flatMap(([measure, title]) => (measure in row ? [[title, size(row[measure])]] : []));
  if (row.use) facts.push(["Use", row.use]);
  if (row.inferred) facts.push(["Name", "inferred"]);
  const pairs = facts.map(([name, value]) => el("", {}, el("dt", {}, name), el("dd", {}, value)));
  return el("dl.facts", {}, pairs);
}

/** With too little room, a path loses its start, and any other name its end. @param {Row} row */
export function shortName({ name, kind }) {
  const isPath = name.includes("/") && (kind !== undefined || !/[ (<]/.test(name));
  return isPath ? el("span.path", {}, el("bdi", {}, name.slice(-200))) : clipped(name);
}

/** @param {Row} parent @param {Box} box @param {Measure} measure */
function layOut(parent, box, measure) {
  const [width, height] = [box.x1 - box.x0, box.y1 - box.y0];
  const all = childrenByArea(parent, measure).filter(({ area }) => area > 0);
  const least = (all.reduce((sum, { area }) => sum + area, 0) * tileLimits.leastArea) / (width * height);
  /** @type {Cell[]} */
  const cells = all.filter(({ area }, index) => area >= least || index === 0);
  const small = all.slice(cells.length);
  if (small.length) cells.push({ area: small.reduce((sum, { area }) => sum + area, 0) });
  const root = d3.hierarchy(/** @type {Cell} */ ({ area: 0, children: cells })).sum(({ area }) => area);
  const tiling = /** @type {import("d3-hierarchy").TreemapLayout<Cell>} */ (d3.treemap());
  const laid = tiling.tile(d3.treemapSquarify.ratio(1.3)).size([width, height]).paddingInner(2).round(true)(
    root,
  );
  return (laid.children ?? []).map(({ data, x0, y0, x1, y1 }) => ({
    row: data.row,
    small,
    box: { x0: box.x0 + x0, y0: box.y0 + y0, x1: box.x0 + x1, y1: box.y0 + y1 },
  }));
}

/** @param {Row} row @param {Measure} measure */
function tileSize(row, measure) {
  return page.command === "diff"
    ? signedSize(changeOf(row, measure))
    : humanSize(row[measureOf(row, measure)] ?? 0);
}

/**
 * Tiles are placed in percentages, so that a printer can scale them.
 * @param {HTMLElement} canvas @param {Row} root @param {Measure} measure @param {Map<Element, Row>} tiles
 */
function drawTiles(canvas, root, measure, tiles) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const colouring = currentColouring();
  /** @type {Set<string>} */
  const paints = new Set();
  /** @param {Row} parent @param {Box} room @param {number} depth */
  const place = (parent, room, depth) => {
    for (const { row, small, box } of layOut(parent, room, measure)) {
      const [wide, tall] = [box.x1 - box.x0, box.y1 - box.y0];
      if (wide < 1 || tall < 1) continue;
      const isGroup =
        row &&
        depth < tileLimits.depth &&
        (depth === 1 || !parent.views) && // symbols are noise until their library is open
        wide >= tileLimits.groupWidth &&
        tall >= tileLimits.groupHeight &&
        !(row.views && page.command === "diff") && // its change is as stored, and theirs are not
        childrenOf(row).length > 0;
      const paint = paintOf(row ?? small[0].row, colouring);
      const isFrame = isGroup && !row.use;
      if (!isFrame) paints.add(paint);
      const style =
        `left:${(100 * box.x0) / width}%;top:${(100 * box.y0) / height}%;` +
        `width:${(100 * wide) / width}%;height:${(100 * tall) / height}%`;
      const tile = el(`.tile.${isFrame ? "frame" : paint}${isGroup ? ".group" : ""}${row ? "" : ".dust"}`, {
        style,
      });
      if (wide >= 44 && tall >= 20) {
        fill(tile, [
          el("b", {}, row ? shortName(row) : countOf(small.length, "smaller row")),
          row && (isGroup || tall >= 38) && el("span", {}, tileSize(row, measure)),
        ]);
      }
      tiles.set(tile, row ?? small[0].row);
      canvas.append(tile);
      if (!isGroup) continue;
      const { header, inset } = tileLimits;
      place(
        row,
        { x0: box.x0 + inset, y0: box.y0 + header, x1: box.x1 - inset, y1: box.y1 - inset },
        depth + 1,
      );
    }
  };
  canvas.replaceChildren();
  tiles.clear();
  if (width && height) place(root, { x0: 0, y0: 0, x1: width, y1: height }, 1);
  return paints;
}

/** @param {HTMLElement} tip @param {Row | undefined} row @param {PointerEvent} event */
function showTip(tip, row, { clientX, clientY, pointerType }) {
  tip.hidden = !row || pointerType === "touch";
  if (!row) return;
  fill(tip, [el("b", {}, clipped(row.name, 400)), rowFacts(row)]);
  const isLow = clientY + tip.offsetHeight + 24 > innerHeight;
  tip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${isLow ? clientY - tip.offsetHeight - 12 : clientY + 18}px`;
}

/**
 * A click on a tile opens it in the map view. The list beside that map serves keyboards and screen readers.
 * @param {Row} root @param {Measure} measure @param {Row} [selected]
 */
export function treemap(root, measure, selected) {
  /** @type {Map<Element, Row>} */
  const tiles = new Map();
  /** @param {Event} event */
  const rowUnder = ({ target }) => tiles.get(/** @type {Element} */ (target));
  /** The tile of the smallest rows leads to their list. @param {Event} event */
  const isOnDust = ({ target }) => /** @type {Element} */ (target).matches(".dust");
  const tip = el(".tip", { hidden: true, "aria-hidden": true });
  const key = el("");
  const canvas = el(".treemap", {
    role: "img",
    "aria-label": `Treemap of ${clipped(root.name)}`,
    pointermove: (event) => showTip(tip, isOnDust(event) ? undefined : rowUnder(event), event),
    pointerleave: () => (tip.hidden = true),
    click: (event) => {
      const row = rowUnder(event);
      if (row)
        choose({ view: isOnDust(event) ? "files" : "map", q: null, at: addressOf(row), size: measure });
    },
  });
  /** @param {Row | undefined} row */
  const outline = (row = selected) => {
    for (const [tile, each] of tiles)
      tile.classList.toggle("outlined", each === row && !tile.matches(".dust"));
  };
  let drawnAt = "";
  const draw = () => {
    const room = `${canvas.clientWidth} ${canvas.clientHeight}`;
    if (room === drawnAt) return;
    drawnAt = room;
    fill(key, paintLegend(drawTiles(canvas, root, measure, tiles)));
    outline(selected);
  };
  afterLayout(draw);
  new ResizeObserver(draw).observe(canvas);
  return { figure: el(".figure", {}, canvas, key, tip), outline };
}
