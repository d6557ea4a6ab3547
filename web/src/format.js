/** @param {number} number */
export function withCommas(number) {
  return String(number).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** Three figures in decimal units, as in tare's text reports. @param {number} bytes */
export function humanSize(bytes) {
  let value = bytes;
  let unit = 0;
  for (; value >= 999.5 && unit < 4; unit++) value /= 1000;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)}\u00a0${["B", "KB", "MB", "GB", "TB"][unit]}`;
}

/** @param {number} bytes */
export function signedSize(bytes) {
  return (bytes > 0 ? "+" : bytes < 0 ? "−" : "") + humanSize(Math.abs(bytes));
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const share = whole === 0 ? 0 : Math.abs((100 * part) / whole);
  return share > 0 && share < 0.1
    ? "<0.1%"
    : `${share.toFixed(share < 10 || (share > 99 && share < 100) ? 1 : 0)}%`;
}

/** @param {number} count @param {string} noun */
export function countOf(count, noun) {
  return `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Characters that would hide, or reorder the text around them, are spelt out. @param {string} text */
export function visible(text) {
  return text.replace(
    /(?![\n\t])[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** For a label that has room for only the start of a name. @param {string} text */
export function clipped(text, most = 200) {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/** @param {OpName} op */
export function opTitle(op) {
  return ["", "builtin", "ai.onnx"].includes(op.domain) ? op.name : `${op.domain}:${op.name}`;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {Library} library */
export function runtimeTitle({ runtime }) {
  return runtime ? `${runtime.title} ${runtime.version ?? ""}`.trim() : "";
}
