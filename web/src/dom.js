// Every element is made here. Strings only ever become text nodes, so no name can turn into markup.
import { humanSize, signedSize, visible, withCommas } from "./format.js";

/** @param {Element} parent @param {Content} content */
export function append(parent, content) {
  if (Array.isArray(content)) for (const each of content) append(parent, each);
  else if (content) parent.append(typeof content === "string" ? visible(content) : content);
}

/** @param {Element} parent @param {Content} content */
export function fill(parent, content) {
  parent.replaceChildren();
  append(parent, content);
}

/**
 * @param {string} selector a tag and its classes, as in "p.note"
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => void)>} attributes
 *   a function listens for the event of that name
 * @param {...Content} content
 */
export function el(selector, attributes = {}, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, String(value));
  }
  append(element, content);
  return element;
}

/** A size, with its exact figure on hover. @param {Size | undefined} bytes */
export function size(bytes, format = humanSize) {
  if (bytes === null || bytes === undefined) return el("span.faint", {}, "–");
  return el("data", { value: bytes, title: `${withCommas(bytes)} bytes` }, format(bytes));
}

/** @param {number} bytes */
export function growth(bytes) {
  return el(bytes > 0 ? "span.grew" : bytes < 0 ? "span.shrank" : "span.faint", {}, size(bytes, signedSize));
}

/** @param {string} kind */
export function pill(kind, text = kind) {
  return el(`span.pill.${kind}`, {}, text);
}

/** @param {string} title @param {Content} lead @param {...Content} content */
export function card(title, lead, ...content) {
  return el("section.card", {}, el("h2", {}, title), lead && el("p.lead", {}, lead), content);
}

/** @param {number} share from 0 to 1 @param {string} paint */
export function meter(share, paint) {
  return el("span.meter", {}, el(`span.${paint}`, { style: `width:${100 * Math.min(share || 0, 1)}%` }));
}

/** @param {[string, string][]} keys each a paint and its meaning */
export function legend(keys) {
  return el(
    "ul.legend",
    { "aria-label": "Key" },
    keys.map(([paint, meaning]) => el("li", {}, el(`span.swatch.${paint}`), meaning)),
  );
}

/** @param {string} text */
async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page inside a ticket's preview frame is often refused the clipboard API.
    const focused = document.activeElement;
    const area = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
    document.body.append(area);
    area.select();
    const copied = document.execCommand("copy");
    area.remove();
    if (focused instanceof HTMLElement) focused.focus();
    return copied;
  }
}

/** @param {string} text @param {string} what */
export function copyButton(text, what) {
  const word = el("span", { "aria-live": "polite" }, "Copy");
  const click = async () => {
    word.textContent = (await copyText(text)) ? "Copied" : "Not copied";
    setTimeout(() => (word.textContent = "Copy"), 2000);
  };
  return el("button.copy", { type: "button", "aria-label": `Copy ${what}`, click }, word);
}

/** @param {string} command @param {string | null} [place] the file or the like that it goes in, if it is no command */
export function commandBox(command, place) {
  const text = el("code", {}, place && el("small.place", {}, `In ${place}:`), command);
  return el(".command", {}, text, copyButton(command, place ? "the lines" : "the command"));
}

/** @type {(() => void)[]} */
const layoutTasks = [];

/** For work that needs an element's size, which it has only once it is on the page. @param {() => void} task */
export function afterLayout(task) {
  layoutTasks.push(task);
}

export function runLayoutTasks() {
  for (const task of layoutTasks.splice(0)) task();
}
