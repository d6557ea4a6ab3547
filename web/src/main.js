import { page } from "./data.js";
import { diffOpsView, diffOverview } from "./diff_view.js";
import { append, card, el, fill, runLayoutTasks } from "./dom.js";
import { filesView } from "./files_view.js";
import { findingCount, findingsView } from "./findings_view.js";
import { mapView } from "./map_view.js";
import { opsView } from "./ops_view.js";
import { overviewView } from "./overview_view.js";
import { recipeView } from "./recipe_view.js";
import { childrenOf, linkRows } from "./rows.js";
import { savingsView } from "./savings_view.js";
import { choose, chosen, chosenFrom, drawOnChange, link } from "./state.js";

/** Those that have something to show. @returns {View[]} */
function listViews() {
  const { command, report, recipe } = page;
  const hasRows = childrenOf(page.map).length > 0;
  const findings = findingCount(report);
  const isAudit = command === "audit";
  /** @type {(View | false)[]} */
  const views = [
    isAudit && { id: "overview", title: "Overview", draw: () => overviewView(report) },
    command === "diff" && { id: "overview", title: "Overview", draw: () => diffOverview(report) },
    command === "size" &&
      !hasRows && {
        id: "overview",
        title: "Overview",
        draw: () => card("Nothing to show", "There are no rows."),
      },
    hasRows && { id: "map", title: "Size map", draw: mapView },
    isAudit &&
      (report.models.length > 0 || report.libraries.some(({ runtime }) => runtime)) && {
        id: "ops",
        title: "Ops",
        draw: () => opsView(report),
      },
    command === "diff" &&
      (report.models.length > 0 || report.libraries.some(({ ops }) => ops.length)) && {
        id: "ops",
        title: "Ops",
        draw: () => diffOpsView(report),
      },
    isAudit &&
      report.libraries.some(({ prune, rebuild }) => prune || rebuild) && {
        id: "savings",
        title: "Savings",
        draw: () => savingsView(report),
      },
    (command !== "size" || findings > 0) && {
      id: "findings",
      title: "Findings",
      count: findings,
      draw: () => findingsView(report),
    },
    (recipe.refusal !== "" || Object.keys(recipe.files).length > 0) && {
      id: "recipe",
      title: "Recipe",
      draw: () => recipeView(recipe),
    },
    hasRows && { id: "files", title: "Files", draw: filesView },
  ];
  return views.filter((view) => view !== false);
}

function subtitle() {
  if (page.command === "diff") return "What changed in size";
  if (page.command === "size") return `Size by ${page.report.dimensions?.join(", ")}`;
  return "Will it run, and how small can it get?";
}

function themeButton() {
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = chosenFrom("theme", [usual, "light", "dark"]);
  const other = theme === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = theme;
  const click = () => choose({ theme: other === usual ? null : other });
  return el(
    "button.theme",
    { type: "button", "data-focus": "theme", click },
    `${other === "dark" ? "Dark" : "Light"} theme`,
  );
}

/** @param {View[]} views @param {View} current */
function masthead(views, current) {
  const tabs = views.map(({ id, title, count }) =>
    link({ view: id }, [title, count ? el("span.count", {}, String(count)) : null], {
      "aria-current": id === current.id ? "page" : undefined,
      "data-focus": `view=${id}`,
    }),
  );
  return [
    el(
      ".masthead",
      {},
      el("span.brand", {}, "tare"),
      el(".titles", {}, el("h1", {}, page.title), el("p", {}, subtitle())),
      themeButton(),
    ),
    el("nav.tabs", { "aria-label": "Views" }, tabs),
  ];
}

function start() {
  linkRows(page.map);
  const views = listViews();
  const currentOf = () => views.find(({ id }) => id === chosen("view")) ?? views[0];
  const [header, main] = [el("header"), el("main")];
  append(document.body, [
    header,
    main,
    el(
      "footer",
      {},
      `Made by tare ${page.tare_version}. 1 MB is 1,000,000 bytes. This page works offline and sends nothing.`,
    ),
  ]);

  const draw = () => {
    const current = currentOf();
    const focused = document.activeElement?.getAttribute("data-focus");
    const top = main.dataset.view === current.id ? scrollY : 0;
    document.title = `${page.title}: ${current.title}`;
    fill(header, masthead(views, current));
    fill(main, current.draw());
    main.dataset.view = current.id;
    runLayoutTasks();
    scrollTo(0, top);
    // A redraw replaces the control that was used, so its successor takes the focus.
    const successors = [...document.querySelectorAll("[data-focus]")].filter(
      (each) => each.getAttribute("data-focus") === focused,
    );
    const successor = successors.find((each) => each.matches("[aria-current], [data-left]")) ?? successors[0];
    if (successor instanceof HTMLElement) successor.focus({ preventScroll: focused !== "map-list" });
  };
  drawOnChange(draw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
    fill(header, masthead(views, currentOf())),
  );

  // The overview prints as a whole report; any other view prints alone.
  addEventListener("beforeprint", () => {
    if (currentOf().id !== "overview") return;
    const rest = ["savings", "findings", "ops"].flatMap((id) => views.filter((view) => view.id === id));
    append(
      main,
      rest.map((view) => view.draw()),
    );
  });
  addEventListener("afterprint", draw);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    if (!main.querySelector("input")) choose({ view: "files" });
    main.querySelector("input")?.focus();
  });
  draw();
}

start();
