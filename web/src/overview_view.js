// The first screen, for a reader who may know nothing of kernels or ABIs.
import { card, commandBox, el, pill, size } from "./dom.js";
import { budgetCard, errorCard, findingCount } from "./findings_view.js";
import { capitalised, countOf, percent, signedSize } from "./format.js";
import { mapPreview } from "./map_view.js";
import { link } from "./state.js";
import { table } from "./table.js";

/** @type {Record<string, string | undefined>} */
const abiDevices = {
  "arm64-v8a": "64-bit ARM: most phones",
  "armeabi-v7a": "32-bit ARM: older phones",
  x86_64: "64-bit Intel and AMD",
  x86: "32-bit Intel and AMD",
};

/** @param {string | null} abi @param {string | null} [app] */
export function deviceName(abi, app) {
  return [el("b", {}, abi ?? "Any device"), el("small", {}, app ?? abiDevices[abi ?? ""])];
}

/** @param {string} health @param {string} headline @param {...Content} words */
export function banner(health, headline, ...words) {
  return el(`p.banner.${health}`, {}, el("span", {}, el("b", {}, `${headline}. `), words));
}

/** @param {AuditReport} report */
function verdictBanner(report) {
  const { overview, findings, budgets } = report;
  const errors = findings.filter(({ severity }) => severity === "error");
  const count = findingCount(report);
  const more = count > 0 && [" ", link({ view: "findings" }, `See ${countOf(count, "finding")}`)];
  const reason = overview.reason ? capitalised(overview.reason) : "Mend what follows before you release.";
  const breaches = budgets?.filter(({ passed }) => passed === false).length ?? 0;
  return [
    banner(overview.health, overview.headline, reason, more),
    breaches > 0 &&
      banner("broken", "Over budget", `${countOf(breaches, "size budget")} exceeded; see below.`),
    errorCard(errors),
  ];
}

/** @param {Shipment} today */
function sizeTitle({ measure }) {
  return measure === "file" ? "File size" : "Uncompressed";
}

/** @param {Shipment} today @param {Action | undefined} first */
function heroFigures(today, first) {
  /** @param {string} title @param {Size} now @param {Size | undefined} after */
  const figure = (title, now, after) =>
    now !== null &&
    el(
      "",
      {},
      el("dt", {}, title),
      el(
        "dd",
        {},
        el("strong", {}, size(now)),
        typeof after === "number" &&
          after < now &&
          el("small", {}, el("b", {}, size(after)), ` after step 1: ${percent(now - after, now)} less`),
      ),
    );
  return el(
    "dl.hero",
    {},
    figure(
      `Download today${today.abi ? `, on ${today.abi}` : ""}`,
      today.download_bytes,
      first?.download_bytes_after,
    ),
    figure(`${sizeTitle(today)} today`, today.bytes, first?.bytes_after),
  );
}

/** @param {Shipment} today @param {Action[]} actions */
function stepList(today, actions) {
  const items = actions.map((action, index) => {
    const before = actions[index - 1] ?? {
      bytes_after: today.bytes,
      download_bytes_after: today.download_bytes,
    };
    /** @param {string} title @param {"bytes_after" | "download_bytes_after"} key */
    const figure = (title, key) => {
      const [was, is] = [before[key], action[key]];
      return (
        was !== null &&
        is !== null &&
        el("p.gain", {}, size(is - was, signedSize), el("small", {}, `${title} is then `, size(is)))
      );
    };
    return el(
      "li.action",
      { "data-action": action.id },
      el(
        ".how",
        {},
        el(
          "h3",
          {},
          `${index + 1}. ${action.title} `,
          action.conditional && pill("basis", "if it applies"),
          action.basis === "rough" && pill("basis", "estimate"),
        ),
        el("p", {}, action.detail),
        action.command && commandBox(action.command, action.command_goes_in),
      ),
      figure("Download", "download_bytes_after"),
      figure(sizeTitle(today), "bytes_after"),
    );
  });
  return el("ol.steps", { "aria-label": "What to do" }, items);
}

/** @param {AuditReport["overview"]} overview */
function planCard({ today, actions }) {
  if (!today) return null;
  return el(
    "section.card.plan",
    {},
    el("h2.unseen", {}, "Size today, and what to do"),
    heroFigures(today, actions[0]),
    actions.length
      ? stepList(today, actions)
      : el("p.aside", {}, "tare found nothing that it can safely call waste."),
  );
}

/** @param {Device[]} devices */
function deviceCard(devices) {
  /** @param {"download_bytes" | "download_bytes_after_prune"} id @param {string} title @returns {Column<Device>[]} */
  const sizes = (id, title) =>
    devices.some((device) => device[id] !== null)
      ? [{ id, title, numeric: true, cell: (device) => size(device[id]) }]
      : [];
  /** @type {Column<Device>[]} */
  const columns = [
    { id: "name", title: "Device", cell: ({ abi, app }) => deviceName(abi, app) },
    ...sizes("download_bytes", "Today"),
    ...sizes("download_bytes_after_prune", "After pruning"),
  ];
  const lead = "What each downloads if it gets only its own libraries, as it does from a bundle.";
  return devices.length > 1 && card("By kind of device", lead, table("devices", columns, devices));
}

/** @param {AuditReport} report */
export function overviewView(report) {
  const unchecked = report.overview.not_checked;
  return [
    verdictBanner(report),
    planCard(report.overview),
    budgetCard(report),
    mapPreview("Where the bytes are", "Area is uncompressed size. Pick a tile to look inside it."),
    deviceCard(report.overview.devices),
    unchecked.length > 0 && el("p.aside", {}, `Not looked at: ${unchecked.join("; ")}.`),
  ];
}
