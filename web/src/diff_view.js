import { page } from "./data.js";
import { card, el, growth, pill, size } from "./dom.js";
import { budgetCard, errorCard } from "./findings_view.js";
import { countOf, opTitle, percent } from "./format.js";
import { mapPreview } from "./map_view.js";
import { banner, deviceName } from "./overview_view.js";
import {
  addressOf,
  changeOf,
  childrenOf,
  currentMeasure,
  lineOf,
  measureOf,
  measures,
  sidesOf,
} from "./rows.js";
import { link, switcher } from "./state.js";
import { table } from "./table.js";

const mostChangesListed = 10;

/**
 * Before, after and the difference.
 * @template Item @param {(item: Item) => (Size | undefined)[]} sizesOf @returns {Column<Item>[]}
 */
function changeColumns(sizesOf) {
  /** @param {Item} item */
  const change = (item) => (sizesOf(item)[1] ?? 0) - (sizesOf(item)[0] ?? 0);
  /** @param {string} id @param {string} title @param {number} side @returns {Column<Item>} */
  const column = (id, title, side) => ({
    id,
    title,
    numeric: true,
    key: (item) => sizesOf(item)[side] ?? null,
    cell: (item) => size(sizesOf(item)[side]),
  });
  return [
    column("old", "Before", 0),
    column("new", "After", 1),
    { id: "change", title: "Change", numeric: true, key: change, cell: (item) => growth(change(item)) },
  ];
}

/** @param {string} title @param {Size | undefined} before @param {Size | undefined} after */
function changeFigure(title, before, after) {
  if (typeof before !== "number" || typeof after !== "number") return null;
  const share =
    before && after !== before
      ? `, ${percent(after - before, before)} ${after > before ? "larger" : "smaller"}`
      : "";
  const note = el("small", {}, size(before), " to ", size(after), share);
  return el("", {}, el("dt", {}, title), el("dd", {}, el("strong", {}, growth(after - before)), note));
}

/** @param {DiffReport} report */
function totalsCard(report) {
  const abis = report.abis.filter(({ abi }) => abi);
  const hasDownloads = abis.every(
    (each) => (each.old_download_bytes ?? each.new_download_bytes ?? null) !== null,
  );
  /** @type {Column<DiffReport["abis"][number]>[]} */
  const columns = [
    { id: "name", title: hasDownloads ? "Download on" : "Size on", cell: ({ abi }) => deviceName(abi) },
    ...changeColumns((/** @type {Change} */ each) =>
      hasDownloads ? [each.old_download_bytes, each.new_download_bytes] : [each.old_bytes, each.new_bytes],
    ),
  ];
  return el(
    "section.card.download",
    {},
    el("h2.unseen", {}, "Totals"),
    el(
      "dl.hero",
      {},
      changeFigure("Download", report.old_download_bytes, report.new_download_bytes),
      changeFigure(report.unpacked ? "Uncompressed" : "File size", report.old_bytes, report.new_bytes),
    ),
    abis.length > 1 && table("abis", columns, abis),
  );
}

/** @param {string} id @param {string} title @param {number} sign */
function largestChanges(id, title, sign) {
  /** @param {Row} row @returns {Row[]} */
  const filesIn = (row) =>
    childrenOf(row).flatMap((child) => (child.kind === "folder" ? filesIn(child) : [child]));
  const rows = filesIn(page.map)
    .filter((row) => sign * changeOf(row) > 0 && measureOf(row) === currentMeasure())
    .sort((a, b) => sign * (changeOf(b) - changeOf(a)));
  if (rows.length === 0) return null;
  /** @param {Row} row */
  const pathOf = (row) =>
    lineOf(row)
      .slice(1)
      .map(({ name }) => name)
      .join("/");
  /** @type {Column<Row>[]} */
  const columns = [
    {
      id: "name",
      title: "Name",
      key: pathOf,
      cell: (row) => link({ view: "map", at: addressOf(row) }, pathOf(row).slice(-200)),
    },
    ...changeColumns((/** @type {Row} */ row) => sidesOf(row)),
  ];
  const lead =
    rows.length > mostChangesListed && link({ view: "files" }, `See all ${countOf(rows.length, "change")}`);
  return card(title, lead, table(id, columns, rows.slice(0, mostChangesListed)));
}

/** @param {DiffReport} report */
export function diffOverview(report) {
  const errors = report.findings.filter(({ severity }) => severity === "error");
  const breaches = report.budgets?.filter(({ passed }) => passed === false).length ?? 0;
  const lists = [childrenOf(page.map), report.renamed, report.libraries, report.models, report.findings];
  /** @type {Column<DiffReport["renamed"][number]>[]} */
  const renames = [
    { id: "name", title: "Was", cell: (file) => file.old_path },
    { id: "reason", title: "Is now", cell: (file) => file.path },
  ];
  return [
    lists.every((list) => list.length === 0) && banner("good", "No change", "Nothing grew, shrank or moved."),
    errors.length > 0 &&
      banner("broken", "Will break", `This change brings ${countOf(errors.length, "new error")}.`),
    breaches > 0 && banner("broken", "Over budget", `${countOf(breaches, "size budget")} exceeded.`),
    errorCard(errors),
    totalsCard(report),
    budgetCard(report),
    measures().length > 1 && el(".toolbar", {}, switcher("size", "Size", measures(), currentMeasure())),
    largestChanges("grew", "What grew most", 1),
    largestChanges("shrank", "What shrank most", -1),
    mapPreview("What grew and shrank", "Area is the size of a change. Pick a tile to look inside it."),
    report.renamed.length > 0 && card("Renamed", null, table("renamed", renames, report.renamed)),
  ];
}

/** @param {DiffReport} report */
export function diffOpsView(report) {
  /** @param {string | null} status */
  const statusPill = (status) => (status ? pill(`is-${status}`, status) : el("span.faint", {}, "absent"));
  /** @type {Column<OpChange>[]} */
  const columns = [
    { id: "name", title: "Op", key: opTitle, cell: (op) => el("code", {}, opTitle(op)) },
    { id: "was", title: "Was", key: (op) => op.old_status ?? "", cell: (op) => statusPill(op.old_status) },
    { id: "is", title: "Is now", key: (op) => op.new_status ?? "", cell: (op) => statusPill(op.new_status) },
    ...changeColumns((/** @type {Change} */ op) => [op.old_bytes, op.new_bytes]),
  ];
  /** @type {Column<DiffReport["models"][number]>[]} */
  const modelColumns = [
    { id: "name", title: "Model", cell: ({ path }) => el("code", {}, path) },
    { id: "added", title: "Now needs", cell: (model) => model.added_ops.join(", ") },
    { id: "removed", title: "No longer needs", cell: (model) => model.removed_ops.join(", ") },
  ];
  return [
    report.models.length > 0 && card("Models", null, table("models", modelColumns, report.models)),
    report.libraries.map(
      ({ path, old_runtime: before, new_runtime: after, ops }, index) =>
        ops.length > 0 &&
        card(
          path,
          `From ${before ?? "no runtime"} to ${after ?? "no runtime"}. Sizes are each op's exclusive bytes.`,
          table(`ops${index}`, columns, ops, "-change"),
        ),
    ),
  ];
}
