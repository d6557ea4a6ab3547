import { card, commandBox, el, growth, pill, size } from "./dom.js";
import { capitalised } from "./format.js";
import { link } from "./state.js";
import { table } from "./table.js";

/** Each ABI tends to have the same finding, which is told once. @param {Finding[]} findings */
export function groupFindings(findings) {
  /** @type {Map<string, Finding[]>} */
  const groups = new Map();
  for (const finding of findings) {
    const key = JSON.stringify([finding.severity, finding.rule, finding.fix, finding.snippet]);
    const group = groups.get(key) ?? [];
    group.push(finding);
    groups.set(key, group);
  }
  return [...groups.values()];
}

/** As many as their view lists. @param {Report} report */
export function findingCount({ findings, diagnostics }) {
  return groupFindings(findings ?? []).length + diagnostics.length;
}

/** @param {Finding} finding */
function findingSaving({ saved_bytes: bytes, saved_download_bytes: download, conditional }) {
  const parts = [
    download ? [size(download), " of download"] : null,
    bytes ? [size(bytes), " uncompressed"] : null,
  ];
  const verb = conditional ? "May save " : "Saves ";
  return download || bytes
    ? el("p.saves", {}, verb, parts[0], download && bytes ? ", " : null, parts[1])
    : null;
}

/** @param {Finding[]} group */
function findingCases(group) {
  return group.map((finding, index) =>
    el(
      ".case",
      {},
      finding.message !== group[index - 1]?.message && el("p.message", {}, finding.message),
      finding.path && el("code.faint", {}, finding.path),
      finding.evidence?.length
        ? el(
            "ul.evidence",
            { "aria-label": "Evidence" },
            finding.evidence.map((fact) => el("li", {}, fact)),
          )
        : null,
      finding.rule !== "unused-ops" && findingSaving(finding), // the Savings view has what each route gives
    ),
  );
}

/** @param {Finding[]} findings */
function findingList(findings) {
  const items = groupFindings(findings).map((group) => {
    const { severity, rule, fix, snippet, snippet_goes_in: place } = group[0];
    const cases = findingCases(group);
    const rest = cases.splice(cases.length > 5 ? 4 : 5);
    return el(
      "li.finding",
      { "data-rule": rule },
      el("p.finding-head", {}, pill(severity), el("code.faint", {}, rule)),
      cases,
      rest.length > 0 && el("details", {}, el("summary", {}, `${rest.length} more like these`), rest),
      fix && el("p.fix", {}, el("b", {}, "Fix: "), fix),
      snippet && commandBox(snippet, place),
    );
  });
  return el("ul.findings", {}, items);
}

/** Each with its fix. @param {Finding[]} errors */
export function errorCard(errors) {
  const items = groupFindings(errors).map((group) => {
    const [{ message, path, fix, snippet, snippet_goes_in: place }] = group;
    const others = group.length > 1 && ` and ${group.length - 1} more`;
    return el(
      "li",
      {},
      el("p.message", {}, message),
      el("code.faint", {}, path, others),
      fix && el("p.fix", {}, el("b", {}, "Fix: "), fix),
      snippet && commandBox(snippet, place),
    );
  });
  const head = el(
    ".card-head",
    {},
    el("h2", {}, "What will break"),
    link({ view: "findings" }, "See the evidence"),
  );
  return errors.length > 0 && el("section.card.errors", {}, head, el("ul", {}, items));
}

/** @param {Report} report */
export function budgetCard({ budgets }) {
  /** @param {{ growth: boolean, bytes: Size }} figure */
  const amount = (figure) =>
    figure.growth && figure.bytes !== null ? growth(figure.bytes) : size(figure.bytes);
  /** @type {Column<Budget>[]} */
  const columns = [
    { id: "name", title: "Budget", cell: ({ budget }) => el("code", {}, budget) },
    {
      id: "status",
      title: "Status",
      cell: ({ passed }) =>
        passed === null
          ? pill("warning", "not measured")
          : passed
            ? pill("good", "met")
            : pill("error", "exceeded"),
    },
    { id: "bytes", title: "Now", numeric: true, cell: amount },
    { id: "limit", title: "Limit", numeric: true, cell: (budget) => size(budget.limit_bytes) },
    {
      id: "reason",
      title: "Largest causes",
      cell: (budget) => budget.causes.map((cause) => el("", {}, `${cause.path} `, amount(cause))),
    },
  ];
  return budgets?.length ? card("Budgets", null, table("budgets", columns, budgets)) : null;
}

/** @param {Report & { resolved_findings?: Finding[] }} report */
export function findingsView({ findings, resolved_findings: resolved, diagnostics }) {
  const unread = diagnostics.map(({ path, message }) =>
    el("li.finding", {}, el("p.message", {}, capitalised(message)), el("code.faint", {}, path)),
  );
  return [
    findings &&
      card(
        resolved ? "New findings" : "Findings",
        findings.length > 0 &&
          "An error stops the app from installing, running or being published. Waste is a warning or a note.",
        findings.length ? findingList(findings) : el("p.empty", {}, "There are none."),
      ),
    resolved?.length ? card("Resolved findings", null, findingList(resolved)) : null,
    unread.length > 0 && card("Not fully read", null, el("ul.findings", {}, unread)),
  ];
}
