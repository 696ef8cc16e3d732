// Tables and their controls. A control only changes the address: troupe does the searching, sorting and paging.
import { changeParams, currentAddress, hrefOf, hrefWith } from "./address.js";
import { h } from "./dom.js";
import { figure } from "./format.js";
import { link } from "./widgets.js";

const TYPING_PAUSE_MS = 200;
const NOT_FILTERS = ["sort", "page", "as"];

let typingTimer = 0;

function paramOf(name) {
  return currentAddress().params[name] || "";
}

export function isFiltered() {
  return Object.entries(currentAddress().params).some(([name, value]) => value && !NOT_FILTERS.includes(name));
}

export function filterBar(...controls) {
  const { section, names } = currentAddress();
  return h("div", { class: "filters", role: "search" }, controls,
    isFiltered() && link(hrefOf([section, ...names], { as: paramOf("as") }), "Clear filters"));
}

export function searchBox(placeholder) {
  const oninput = ({ target }) => {
    clearTimeout(typingTimer);
    const search = () => target.isConnected && changeParams({ q: target.value }, { replace: true });
    typingTimer = setTimeout(search, TYPING_PAUSE_MS);
  };
  return h("label", { class: "grows" }, "Search",
    h("input", { name: "q", type: "search", placeholder, autocapitalize: "none", value: paramOf("q"), oninput }));
}

/** It matches whole names, so it waits until the name is complete. */
export function nameFilter(name, label) {
  const onchange = ({ target }) => changeParams({ [name]: target.value.trim() });
  return h("label", null, label,
    h("input", { name, placeholder: "Any", autocapitalize: "none", value: paramOf(name), onchange }));
}

/** Takes [value, text] pairs. */
export function choice(name, label, options, unset = "Any") {
  const value = paramOf(name);
  const all = new Map([["", unset], ...options]);
  if (!all.has(value)) all.set(value, value);
  return h("label", null, label,
    h("select", { name, value, onchange: ({ target }) => changeParams({ [name]: target.value }) },
      [...all].map(([each, text]) => h("option", { key: each, value: each }, text))));
}

export function toggle(name, value, label) {
  const onchange = ({ target }) => changeParams({ [name]: target.checked ? value : "" });
  return h("label", { class: "toggle" },
    h("input", { name, type: "checkbox", checked: paramOf(name) === value, onchange }), label);
}

/** A column is {title, cell(row)}. It may have a `class`, and `sort`: the order that a first click asks for. */
export function table(label, columns, rows, keyOf) {
  return rows.length > 0 && h("table", { "aria-label": label },
    h("thead", null, h("tr", null, columns.map(columnHead))),
    h("tbody", null, rows.map((row) => h("tr", { key: keyOf(row) }, columns.map((column) =>
      h("td", { key: column.title, class: column.class, "data-title": column.title },
        h("div", null, column.cell(row))))))));
}

function columnHead({ title, sort, class: kind }) {
  const props = { key: title, scope: "col", class: kind };
  if (!sort) return h("th", props, title);
  const reverse = sort.startsWith("-") ? sort.slice(1) : `-${sort}`;
  const present = paramOf("sort");
  const direction = [sort, reverse].includes(present) && (present.startsWith("-") ? "descending" : "ascending");
  // A third click brings back the list's own order.
  const next = present === sort ? reverse : present === reverse ? "" : sort;
  return h("th", { ...props, "aria-sort": direction }, link(hrefWith({ sort: next }), title));
}

/** What stands under a list: which rows these are, and the way to the rest. `ifNone` says why there are none at all. */
export function pager({ items, offset, limit, matched }, ifNone) {
  if (matched === 0) return h("p", { class: "empty" }, isFiltered() ? "Nothing matches these filters." : ifNone);
  const page = Math.floor(offset / limit) + 1;
  const last = Math.ceil(matched / limit);
  // A button that is really disabled would lose the focus.
  const turn = (name, to) => h("button", {
    type: "button", name: name.toLowerCase(), "aria-disabled": String(to === page),
    onclick: () => to !== page && changeParams({ page: to > 1 && to }),
  }, name);
  const rows = items.length ? `${figure(offset + 1)}–${figure(offset + items.length)}` : "Past the end";
  return h("nav", { class: "pager", "aria-label": "Pages" },
    h("span", null, `${rows} of ${figure(matched)}`),
    (last > 1 || page > 1) && [
      turn("First", 1), turn("Previous", Math.max(1, Math.min(last, page - 1))),
      turn("Next", page < last ? page + 1 : page), turn("Last", last)]);
}
