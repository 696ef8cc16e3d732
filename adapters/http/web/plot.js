// A resource's use against its share, over time.
import { h } from "./dom.js";
import { dateAndTime, isInBytes, quantity, timeOfDay } from "./format.js";

const SHORTEST_SPAN_SECONDS = 60;
const SECONDS_A_DAY = 86400;

/** Each of `points` is [unix seconds, used, share], and holds until the next. `limit` may be null. */
export function historyPlot(resource, points, limit, asOf) {
  const [latest, used, share] = points[points.length - 1];
  const end = Math.max(latest, new Date(asOf) / 1000);
  const start = Math.min(points[0][0], end - SHORTEST_SPAN_SECONDS);
  const highest = (column) => points.reduce((most, point) => Math.max(most, point[column]), 0);
  const peak = Math.max(highest(1), highest(2));
  // A limit far above would flatten the rest.
  const showsLimit = limit !== null && limit <= 4 * peak;
  const top = axisTop(Math.max(peak, showsLimit ? limit : 0), isInBytes(resource));

  const x = (time) => (100 * (time - start) / (end - start)).toFixed(2);
  const y = (value) => (100 - 100 * value / top).toFixed(2);
  const steps = (column) => `M${x(points[0][0])} ${y(points[0][column])}` +
    `${points.map((point) => `H${x(point[0])}V${y(point[column])}`).join("")}H100`;
  const amount = (value) => quantity(resource, value);
  const timeLabel = (seconds) => (end - start > SECONDS_A_DAY / 2 ? dateAndTime : timeOfDay)(seconds * 1000);
  const description = `${resource} since ${timeLabel(points[0][0])}: at most ${amount(highest(1))} used, ` +
    `and now ${amount(used)} of a share of ${amount(share)}`;

  // The drawing stretches to any width, so its labels stand outside it.
  return h("figure", { key: resource, class: "plot" },
    h("figcaption", null, resource),
    h("div", { class: "y-axis", "aria-hidden": "true" }, [top, top / 2, 0].map((at) => h("span", null, amount(at)))),
    h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": description },
      h("path", { class: "grid", d: "M0 0H100M0 50H100M0 100H100" }),
      h("path", { class: "area", d: `${steps(1)}V100H${x(points[0][0])}Z` }),
      h("path", { class: "used", d: steps(1) }),
      showsLimit && h("path", { class: "limit", d: `M0 ${y(limit)}H100` }),
      h("path", { class: "share", d: steps(2) })),
    h("div", { class: "x-axis", "aria-hidden": "true" }, [start, end].map((at) => h("span", null, timeLabel(at)))));
}

// A round number above the value, whose half is round too.
function axisTop(value, isBinary) {
  if (value <= 0) return 1;
  if (isBinary) return 2 ** (Math.floor(Math.log2(value)) + 1);
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1.2, 1.6, 2, 3, 4, 6, 8, 10].find((step) => step * unit > value);
}
