// Which colour a row has. A paint is a class in paints.css.
import { page } from "./data.js";
import { legend } from "./dom.js";
import { changeOf, childrenByArea, currentView, lineOf, offered } from "./rows.js";
import { chosenFrom } from "./state.js";

/** @type {Record<string, string>} */
const paintMeanings = {
  native: "Native code",
  tables: "Native data and tables",
  java: "Java and Kotlin code",
  model: "ML models",
  resource: "Resources",
  asset: "Assets and other files",
  overhead: "Packaging",
  used: "Ops in use",
  kept: "Ops kept to be safe",
  unused: "Unused ops",
  shared: "Shared by several ops",
  unknown: "Ops of unknown use",
  core: "Runtime core",
  runtime: "ML runtime: zoom in",
  other: "Everything else",
  bigger: "Grew, or is new",
  smaller: "Shrank, or is gone",
};

/** @returns {("use" | "type" | "change")[]} */
export function colourings() {
  if (page.command === "diff") return ["change", "type"];
  if (offered.uses.size === 0) return ["type"];
  return offered.uses.has("unused") && currentView() === "ops" ? ["use", "type"] : ["type", "use"];
}

export function currentColouring() {
  return chosenFrom("colour", colourings());
}

/** @param {Row[]} line */
function typePaint(line) {
  const name = line.at(-1)?.name ?? "";
  const native = /^\[?(unattributed )?\.(?!text|plt)|^\[(padding|ELF|.* headers?\])/.test(name)
    ? "tables"
    : "native";
  const file = line.findLast(({ kind }) => kind && kind !== "folder" && kind !== "rest");
  if (!file) {
    if (name.startsWith("[not ")) return "asset";
    return page.report.dimensions?.includes("packages") ? "java" : native;
  }
  if (file.kind === "overhead") return "overhead";
  if (file.kind === "model" || /\.(tflite|lite|onnx|ort|pte|task)$/.test(file.name)) return "model";
  if (file.kind === "library" || /\.(so(\.\d+)*|a|o|dll|dylib)$/.test(file.name)) return native;
  if (/\.(dex|class|jar)$/.test(file.name)) return "java";
  const path = line.map((row) => row.name).join("/");
  return /\/res\/|(\/resources\.(arsc|pb)|\/AndroidManifest\.xml)$/.test(path) ? "resource" : "asset";
}

/** A folder takes the colour of the largest thing in it. @param {Row} row @param {string} colouring @returns {string} */
export function paintOf(row, colouring) {
  if (colouring === "change") return ["smaller", "other", "bigger"][Math.sign(changeOf(row)) + 1];
  if (lineOf(row).some(({ kind }) => kind === "model")) return "model";
  if (colouring === "use" && row.kind !== "folder")
    return lineOf(row).find(({ use }) => use)?.use ?? (row.views?.ops ? "runtime" : "other");
  const largest = row.kind === "folder" && childrenByArea(row, "bytes")[0];
  return largest ? paintOf(largest.row, colouring) : typePaint(lineOf(row));
}

/** @param {Set<string>} paints */
export function paintLegend(paints) {
  return legend(Object.entries(paintMeanings).filter(([paint]) => paints.has(paint)));
}
