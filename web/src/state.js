// All that the reader has chosen is in the URL's fragment, so a link, a reload and Back each keep it.
import { el } from "./dom.js";

/** @typedef {Record<string, string | null>} Choices null forgets a choice */

let choices = new URLSearchParams(location.hash.slice(1));
let redraw = () => {};

/** @param {() => void} draw */
export function drawOnChange(draw) {
  redraw = draw;
  addEventListener("hashchange", () => {
    choices = new URLSearchParams(location.hash.slice(1));
    draw();
  });
}

/** @param {string} key */
export function chosen(key) {
  return choices.get(key) ?? "";
}

/** The first option, unless another was chosen. @template {string} T @param {string} key @param {T[]} options */
export function chosenFrom(key, options) {
  return options.find((option) => option === chosen(key)) ?? options[0];
}

/** @param {Choices} changes */
function changed(changes) {
  const next = new URLSearchParams(choices);
  for (const [key, value] of Object.entries(changes)) {
    if (value) next.set(key, value);
    else next.delete(key);
  }
  return next;
}

/** Keeps a choice that its view has already drawn. @param {Choices} changes */
export function remember(changes, isStep = false) {
  choices = changed(changes);
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", `#${choices}`);
  } catch {
    // Some frames have no history, and Safari limits how often it changes. The choice holds all the same.
  }
}

/** @param {Choices} changes */
export function choose(changes) {
  remember(changes, true);
  redraw();
}

/** @param {Choices} changes @param {Content} content @param {Record<string, string | undefined>} attributes */
export function link(changes, content, attributes = {}) {
  /** @param {MouseEvent} event */
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    choose(changes);
  };
  return el("a", { href: `#${changed(changes)}`, click, ...attributes }, content);
}

/**
 * A row of buttons, of which one is down. Nothing, if there is no choice to make.
 * @param {string} key @param {string} title @param {[string, string][]} options each a value and its name
 * @param {string} current @param {(value: string) => Choices | null} alsoChange
 */
export function switcher(key, title, options, current, alsoChange = () => null) {
  if (options.length < 2) return null;
  const buttons = options.map(([value, name]) =>
    el(
      "button",
      {
        type: "button",
        "aria-pressed": value === current,
        "data-focus": `${key}=${value}`,
        click: () => choose({ [key]: value, ...alsoChange(value) }),
      },
      name,
    ),
  );
  return el(".switcher", { role: "group", "aria-label": title }, el("span", {}, title), el("", {}, buttons));
}

/** @param {string} key @param {string} title @param {() => void} update */
export function searchBox(key, title, update) {
  let isTyping = false;
  /** @param {{ target: HTMLInputElement }} event */
  const input = ({ target }) => {
    // A whole search is one step back, however many keys it takes.
    remember({ [key]: target.value }, !isTyping);
    isTyping = true;
    update();
  };
  return el("input", {
    type: "search",
    placeholder: title,
    "aria-label": title,
    value: chosen(key),
    spellcheck: false,
    "data-focus": key,
    input,
  });
}
