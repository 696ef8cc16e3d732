// Small parts that the views share.
import { hrefOf } from "./address.js";
import { h, redraw } from "./dom.js";
import { dateAndTime, duration, secondsBetween } from "./format.js";
import { session } from "./session.js";

const COPIED_MS = 2000;

let copiedCommand = null;

export function link(href, ...children) {
  return h("a", { href }, children);
}

export function faint(...children) {
  return h("span", { class: "faint" }, children);
}

/** A second line, in small print. */
export function aside(...children) {
  return h("small", null, children);
}

/** `tone` is good, warn, bad or plain. */
export function badge(tone, text) {
  return h("span", { class: `badge ${tone}` }, text);
}

export function joined(parts, separator = ", ") {
  return parts.filter(Boolean).map((part, index) => [index > 0 && separator, part]);
}

export function jobLink(namespace, { kind, name }) {
  return link(hrefOf(["jobs", namespace, kind, name]), name);
}

export function namespaceLink(namespace) {
  return link(hrefOf(["jobs"], { namespace }), namespace);
}

export function queueLink(name) {
  return name && link(hrefOf(["queues", name]), name);
}

export function quotaLink(name) {
  return name && link(hrefOf(["quotas", name]), name);
}

export function nodeLink(name) {
  return name && session.viewer.seesNodes ? link(hrefOf(["nodes", name]), name) : name;
}

export function rackLink(rack) {
  return rack && session.viewer.seesNodes ? link(hrefOf(["nodes"], { rack }), rack) : rack;
}

/** How long before `asOf`, which is troupe's clock: the browser's may differ. */
export function elapsed(time, asOf, suffix = "") {
  return time && h("time", { datetime: time, title: dateAndTime(time) }, duration(secondsBetween(time, asOf)), suffix);
}

export function card(id, title, ...children) {
  return h("section", { id, key: id, class: "card", "aria-labelledby": `${id}-title` },
    h("h2", { id: `${id}-title` }, title), children);
}

/** Takes [term, value] pairs, and leaves out those without a value. */
export function facts(pairs) {
  return h("dl", { class: "facts" }, pairs.filter(([, value]) => value).map(([term, value]) =>
    h("div", { key: term }, h("dt", null, term), h("dd", null, value))));
}

/** Headline figures, each {label, value, note}. One with `href` is also a filter, which may be `chosen`. */
export function totals(tiles) {
  return h("div", { id: "totals" }, tiles.map(({ label, value, note, href, chosen }) =>
    h(href ? "a" : "div", { key: label, class: "card", href, "aria-current": chosen && "true" },
      h("b", null, value), " ", h("span", null, label), note && aside(note))));
}

export function percent(part, whole) {
  return `${whole > 0 ? Math.min(100, 100 * part / whole) : 0}%`;
}

/** The figures always stand beside it as text, so screen readers skip it. */
export function meter(used, total) {
  return h("div", { class: "meter", "aria-hidden": "true" },
    h("i", { class: "used", style: { width: percent(used, total) } }));
}

/** Takes [class of the swatch, meaning] pairs. */
export function legend(entries) {
  return h("ul", { class: "legend", "aria-label": "Legend" },
    entries.map(([kind, meaning]) => h("li", null, h("i", { class: kind }), meaning)));
}

export function command(text) {
  return h("div", { class: "command" },
    h("code", null, text),
    h("button", { type: "button", "aria-live": "polite", onclick: (event) => copy(event.target.previousSibling) },
      copiedCommand === text ? "Copied" : "Copy", h("span", { class: "unseen" }, " the command")));
}

async function copy(code) {
  const text = code.textContent;
  try {
    await navigator.clipboard.writeText(text);
  } catch (unavailable) {
    // Over plain HTTP, browsers offer the clipboard only to pages on loopback.
    getSelection().selectAllChildren(code);
    if (!document.execCommand("copy")) return;
  }
  copiedCommand = text;
  redraw();
  setTimeout(() => {
    if (copiedCommand === text) copiedCommand = null;
    redraw();
  }, COPIED_MS);
}
