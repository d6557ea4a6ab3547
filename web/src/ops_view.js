import { card, el, fill, meter, pill, size } from "./dom.js";
import { baseName, capitalised, countOf, opTitle, runtimeTitle, withCommas } from "./format.js";
import { banner } from "./overview_view.js";
import { choose, chosen, chosenFrom, searchBox, switcher } from "./state.js";
import { table } from "./table.js";

const openEnded = 2147483647;

/** The reader's choice of library, arm64-v8a at first, and the control for it. @param {Library[]} libraries */
export function libraryPicker(libraries) {
  const usual = libraries.find(({ abi }) => abi === "arm64-v8a") ?? libraries[0];
  const library = libraries[parseInt(chosen("library"))] ?? usual;
  const options = libraries.map((each, index) =>
    el("option", { value: index, selected: each === library || undefined }, `${each.abi}: ${each.path}`),
  );
  const select = el(
    "select",
    { "data-focus": "library", change: (event) => choose({ library: event.target.value }) },
    options,
  );
  return {
    library,
    picker: libraries.length > 1 && el("label.picker", {}, el("span", {}, "Library"), select),
  };
}

/** An op that no model names is only kept, to be safe. @param {Op} op */
function statusOf(op) {
  return op.status === "used" && op.needed_by.length === 0 ? "kept" : op.status;
}

/** "1–6, 13+" @param {Op} op */
function versionRanges(op) {
  /** @type {[number, number][]} */
  const ranges = [];
  for (const each of op.registrations.toSorted((a, b) => a.first_version - b.first_version)) {
    const last = ranges.at(-1);
    if (last && each.first_version <= last[1] + 1) last[1] = Math.max(last[1], each.last_version);
    else ranges.push([each.first_version, each.last_version]);
  }
  return ranges
    .map(([first, last]) =>
      last === openEnded ? `${first}+` : first === last ? `${first}` : `${first}–${last}`,
    )
    .join(", ");
}

/** @param {Op} op */
function dtypesOf(op) {
  return [
    ...new Set(op.registrations.flatMap(({ types }) => Object.values(types).flatMap((names) => names ?? []))),
  ];
}

/** @param {string[]} names */
function shortList(names, noun = "type") {
  if (names.length <= 3) return names.join(", ");
  return el("details", {}, el("summary", {}, countOf(names.length, noun)), names.join(", "));
}

/** @param {Op} op */
function reasonFor(op) {
  const models = op.needed_by.length > 0 && el("", {}, shortList(op.needed_by.map(baseName), "model"));
  return [models, op.kept_because && el(".faint", {}, capitalised(op.kept_because))];
}

/** @param {Op[]} ops @returns {Column<Op>[]} */
function opColumns(ops) {
  const largest = ops.reduce((most, op) => Math.max(most, op.exclusive_bytes ?? 0), 0);
  /** @type {(Column<Op> | false)[]} */
  const columns = [
    {
      id: "name",
      title: "Op",
      key: (op) => opTitle(op).toLowerCase(),
      cell: (op) => el("code", {}, opTitle(op)),
    },
    {
      id: "status",
      title: "Status",
      key: (op) => ["used", "kept", "unknown", "unused"].indexOf(statusOf(op)),
      cell: (op) => pill(`is-${statusOf(op)}`, statusOf(op)),
    },
    {
      id: "exclusive",
      title: "Exclusive",
      numeric: true,
      key: (op) => op.exclusive_bytes,
      cell: (op) => [size(op.exclusive_bytes), meter((op.exclusive_bytes ?? 0) / largest, statusOf(op))],
    },
    {
      id: "shared",
      title: "Shared",
      numeric: true,
      key: (op) => op.shared_bytes,
      cell: (op) => size(op.shared_bytes),
    },
    {
      id: "versions",
      title: "Versions",
      key: (op) => op.registrations.reduce((most, each) => Math.max(most, each.last_version), 0),
      cell: versionRanges,
    },
    ops.some((op) => dtypesOf(op).length) && {
      id: "dtypes",
      title: "Types",
      key: (op) => dtypesOf(op).length,
      cell: (op) => shortList(dtypesOf(op)),
    },
    {
      id: "reason",
      title: "Needed by, or why kept",
      key: (op) => op.needed_by[0] ?? (op.kept_because ? `\ufffe${op.kept_because}` : "\uffff"),
      cell: reasonFor,
    },
  ];
  return columns.filter((column) => column !== false);
}

/** @param {Library} library */
function missingOps({ missing_ops: missing }) {
  if (missing.length === 0) return null;
  /** @type {Column<Library["missing_ops"][number]>[]} */
  const columns = [
    { id: "name", title: "Op", cell: (op) => el("code", {}, opTitle(op)) },
    {
      id: "status",
      title: "Status",
      cell: (op) => (op.certain ? pill("error", "missing") : pill("warning", "in doubt")),
    },
    { id: "reason", title: "Why", cell: (op) => capitalised(op.reason) },
    { id: "models", title: "Needed by", cell: (op) => op.needed_by.join(", ") },
  ];
  return card("Ops that the models need and this library lacks", null, table("missing", columns, missing));
}

/** @param {AuditReport["models"]} models */
function modelList(models) {
  /** @type {Column<AuditReport["models"][number]>[]} */
  const columns = [
    { id: "name", title: "Model", cell: (model) => el("code", {}, model.path) },
    { id: "format", title: "Format", cell: (model) => model.format },
    { id: "bytes", title: "Size", numeric: true, cell: (model) => size(model.bytes) },
    { id: "ops", title: "Ops", cell: (model) => shortList(model.ops.map(opTitle), "op") },
  ];
  return models.length > 0 && card("Models", null, table("models", columns, models));
}

/** @param {AuditReport} report */
export function opsView(report) {
  const runtimes = report.libraries.filter(({ runtime }) => runtime);
  if (runtimes.length === 0) return modelList(report.models);
  const { library, picker } = libraryPicker(runtimes);
  const { ops } = library;
  /** @param {string} status */
  const withStatus = (status) => ops.filter((op) => status === "all" || statusOf(op) === status);
  const statuses = ["all", "used", "kept", "unused", "unknown"].filter((status) => withStatus(status).length);
  const status = chosenFrom("status", statuses);
  /** @type {[string, string][]} */
  const options = statuses.map((each) => [
    each,
    `${capitalised(each)} ${withCommas(withStatus(each).length)}`,
  ]);
  const whyNoOps = library.runtime?.complete
    ? "This library has no kernels of its own."
    : "This library's kernels could not be read.";
  const holder = el("");
  const update = () => {
    const text = chosen("op").trim().toLowerCase();
    const found = withStatus(status).filter((op) => opTitle(op).toLowerCase().includes(text));
    const nothing = ops.length ? "No op matches." : whyNoOps;
    fill(
      holder,
      found.length ? table("ops", opColumns(ops), found, "-exclusive") : el("p.empty", {}, nothing),
    );
  };
  update();
  return [
    missingOps(library),
    library.pruned &&
      banner(
        "good",
        "Pruned",
        `tare removed ${countOf(library.pruned.removed_ops.length, "op")} from this library, which held `,
        size(library.pruned.blanked_bytes),
        ".",
      ),
    card(
      `${runtimeTitle(library)}, ${library.abi}`,
      "An op is one kind of step that a model can take. Exclusive is what dropping only that op saves; shared " +
        "is what it needs that other ops need too. Neither adds up across ops.",
      el(
        ".toolbar",
        {},
        searchBox("op", "Search ops", update),
        options.length > 2 && switcher("status", "Show", options, status),
        picker,
      ),
      holder,
    ),
    modelList(report.models),
  ];
}
