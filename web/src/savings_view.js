import { card, commandBox, el, legend, pill, size } from "./dom.js";
import { percent, runtimeTitle, signedSize } from "./format.js";
import { libraryPicker } from "./ops_view.js";
import { chosenFrom, switcher } from "./state.js";
import { table } from "./table.js";

/** @type {Record<string, [string, string] | undefined>} */
const stepWords = {
  ops: ["Drop unused ops", "Build only the ops that the models need"],
  dtypes: ["Limit data types", "Build those ops for the models' types alone"],
  components: ["Drop optional parts", "Those that run only if the app asks for them"],
  minimal: ["Minimal build", "Leave out the code that loads and optimises .onnx files"],
  os: ["Optimise for size", "Compile with -Os; models may run slower"],
  lto: ["Link-time optimisation", "Let the linker remove more"],
};

/** @type {[Basis, string][]} */
const basisMeanings = [
  ["measured", "Measured in a real build"],
  ["predicted", "Predicted from this library's code"],
  ["rough", "Estimated from other builds"],
];

/** @param {Basis} basis */
function basisPill(basis) {
  return pill("basis", basis === "rough" ? "estimate" : basis);
}

/** @param {Library} library @param {boolean} isDownload */
function waterfall(library, isDownload) {
  const today = (isDownload ? library.download_bytes : library.bytes) ?? 0;
  /** @param {Content} label @param {string} paint @param {number} from @param {number} to @param {Content} figures */
  const step = (label, paint, from, to, figures) => {
    const style = `left:${(100 * Math.min(from, to)) / today}%;width:${(100 * Math.abs(to - from)) / today}%`;
    const bar = el(".track", {}, el(`span.${paint}`, { style }));
    return el("li", {}, el(".label", {}, label), bar, el(".figures", {}, figures));
  };
  const steps = [step(el("b", {}, "Today"), "total", 0, today, el("b", {}, size(today)))];
  let left = today;
  for (const forecast of library.ladder) {
    const after = (isDownload ? forecast.download_bytes_after : forecast.bytes_after) ?? left;
    const [title, hint] = stepWords[forecast.lever] ?? [forecast.lever, ""];
    const label = [el("b", {}, title), " ", basisPill(forecast.basis), el("small", {}, hint)];
    const figures = [el("b", {}, size(after - left, signedSize)), el("small", {}, "leaves ", size(after))];
    steps.push(step(label, forecast.basis, after, left, figures));
    left = after;
  }
  const figures = [el("b", {}, size(left)), el("small", {}, `${percent(today - left, today)} smaller`)];
  steps.push(step(el("b", {}, "With every step"), "total", 0, left, figures));
  return el("ol.waterfall", {}, steps);
}

/** @param {Library} library @param {Content} picker */
function routes(library, picker) {
  /** @param {string} id @param {string} title @param {string} words @param {Route | null} route */
  const item = (id, title, words, route) =>
    route &&
    el(
      "li.action",
      { "data-action": id },
      el(
        ".how",
        {},
        el("h3", {}, title, " ", basisPill(route.basis)),
        el("p", {}, words, route.caution && ` ${route.caution}`),
        route.needs_models
          ? el(
              "p",
              {},
              "The app may run other models. Audit it again with --model for each, and --all-models.",
            )
          : route.verifies && commandBox(route.command),
      ),
      el("p.gain", {}, size(route.download_bytes_after), el("small", {}, "to download")),
      el("p.gain", {}, size(route.bytes_after), el("small", {}, "uncompressed")),
    );
  const { prune, rebuild } = library;
  return card(
    `${runtimeTitle(library)}, ${library.abi}`,
    [
      "Today this library is ",
      size(library.download_bytes),
      " to download, and ",
      size(library.bytes),
      " uncompressed.",
    ],
    picker && el(".toolbar", {}, picker),
    prune || rebuild
      ? el(
          "ul.steps",
          {},
          item("prune", "Pruned", "tare takes the unused ops out of the library that you ship.", prune),
          item("rebuild", "Rebuilt", "The recipe builds it from its source, with the NDK.", rebuild),
        )
      : el("p.empty", {}, "No saving is claimed for this library. The findings say why."),
  );
}

/** @param {Library} library */
function optionalParts(library) {
  const parts = library.prune?.optional_parts ?? (library.rebuild ? library.optional_parts : []);
  /** @type {Column<OptionalPart>[]} */
  const columns = [
    { id: "name", title: "Part", cell: (part) => part.component },
    { id: "download", title: "Download", numeric: true, cell: (part) => size(part.download_bytes) },
    { id: "bytes", title: "Uncompressed", numeric: true, cell: (part) => size(part.bytes) },
    { id: "flag", title: "Flag", cell: (part) => el("code", {}, `--drop ${part.name}`) },
    {
      id: "reason",
      title: "Used",
      cell: (part) =>
        part.runs_by_default ? "by default: models may be slower without it" : "only if the app asks for it",
    },
  ];
  return parts?.length
    ? card(
        "Optional parts",
        "They stay unless you add the flag. The sizes are those that a rebuild would save.",
        table("parts", columns, parts),
      )
    : null;
}

/** @param {AuditReport} report */
export function savingsView(report) {
  const { library, picker } = libraryPicker(report.libraries.filter(({ runtime }) => runtime));
  /** @type {[string, string][]} */
  const options = [["bytes", "Uncompressed"]];
  if (library.download_bytes) options.unshift(["download_bytes", "Download"]);
  const measure = chosenFrom(
    "saving",
    options.map(([value]) => value),
  );
  return [
    routes(library, picker),
    optionalParts(library),
    library.rebuild &&
      card(
        "A rebuild, step by step",
        "Each step comes on top of those above it. The recipe drops optional parts only when told to, so it may stop short of the last line.",
        el(".toolbar", {}, switcher("saving", "Size", options, measure)),
        waterfall(library, measure === "download_bytes"),
        legend(basisMeanings),
      ),
  ];
}
