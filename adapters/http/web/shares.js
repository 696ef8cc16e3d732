// Queues and quotas, which both divide the cluster into shares.
import { hrefOf } from "./address.js";
import { getJson, getList } from "./api.js";
import { h } from "./dom.js";
import { capitalised, figure, quantity } from "./format.js";
import { jobTable } from "./jobs.js";
import { filterBar, pager, searchBox, table } from "./lists.js";
import { historyPlot } from "./plot.js";
import { aside, badge, card, facts, faint, joined, legend, link, namespaceLink, percent } from "./widgets.js";

const RESOURCES_IN_A_ROW = 3;
const DEEPEST_INDENT = 6;

export const QUEUES = { route: "queues", noun: "queue", share: "Fair share", limit: "Capability" };
export const QUOTAS = { route: "quotas", noun: "quota", share: "Runtime", limit: "Max" };

/** `kind` is QUEUES or QUOTAS. */
export function sharesView(kind) {
  return {
    title: () => capitalised(kind.route),
    load: ({ params }) => getList(kind.route, params),

    render(list, { params }) {
      const isTree = !params.q && (params.sort || "tree") === "tree";
      const indent = (share) => ({ "--depth": isTree ? Math.min(share.depth, DEEPEST_INDENT) : 0 });
      const columns = [
        { title: capitalised(kind.noun), sort: "name", class: "name", cell: (share) =>
          h("div", { class: "indented", style: indent(share) }, shareLink(kind, share.name), stateBadge(share)) },
        { title: "Waiting", sort: "-waiting", class: "number", cell: (share) => jobCount(kind, share, "waiting") },
        { title: "Running", class: "number", cell: (share) => jobCount(kind, share, "running") },
        { title: `Use of ${kind.share.toLowerCase()}`, class: "prose wide", cell: usesOf }];
      return h("section", { id: "shares", class: "card" },
        filterBar(searchBox(`Name of a ${kind.noun}`)),
        list.items.length > 0 && usageLegend(kind),
        table(kind.route, columns, list.items, (share) => share.name),
        pager(list, `There are no ${kind.route} that you may see.`));
    },
  };
}

export function shareView(kind) {
  return {
    title: ({ names: [name] }) => `${kind.noun}/${name}`,

    async load({ names: [name], params }) {
      const [share, jobs] = await Promise.all([
        getJson([kind.route, name]), getList("jobs", { ...params, [kind.noun]: name })]);
      return { share, jobs, refreshAfter: Math.max(share.refreshAfter, jobs.refreshAfter) };
    },

    render: ({ share, jobs }) => [
      h("section", { id: "share", class: "card" }, facts([
        ["State", stateBadge(share) || share.state],
        ["Namespace", share.namespace && namespaceLink(share.namespace)],
        ["Parent", share.depth > 0 && shareLink(kind, share.parent)],
        ["Children", share.children.length > 0 && joined(share.children.map((name) => shareLink(kind, name)))],
        ["Jobs waiting", jobCount(kind, share, "waiting")],
        ["Jobs running", jobCount(kind, share, "running")],
        ["See also", kind === QUEUES && link(hrefOf(["evictions"], { queue: share.name }), "Evictions")]])),
      share.resources.length > 0 && resourcesCard(kind, share),
      historyCard(kind, share),
      card("jobs", "Jobs", filterBar(searchBox("Name of a job")), jobTable(jobs))],
  };
}

function shareLink(kind, name) {
  return link(hrefOf([kind.route, name]), name);
}

function stateBadge({ state }) {
  return state && state !== "Open" && badge("bad", capitalised(state));
}

function jobCount(kind, { name, jobs }, state) {
  return jobs[state] > 0 ? link(hrefOf(["jobs"], { [kind.noun]: name }), figure(jobs[state])) : faint("0");
}

function usageLegend(kind) {
  return legend([
    ["used", "Used"], ["over", "Used above the share"], ["demand", "Wanted"],
    ["share", kind.share], ["limit", kind.limit]]);
}

function usesOf({ resources }) {
  return resources.slice(0, RESOURCES_IN_A_ROW).map((resource) => {
    const { name, used, share, limit } = resource;
    const text = ({ value }) => quantity(name, value);
    return h("div", { key: name, class: "use" }, usageMeter(resource),
      aside(h("b", null, `${text(used)} of ${text(share)}`), ` ${name}`, limit && `, at most ${text(limit)}`));
  });
}

function usageMeter({ used, demand, share, limit }) {
  const peak = Math.max(used.value, share.value, demand.value);
  // A limit far above would shrink the rest to nothing.
  const showsLimit = Boolean(limit) && limit.value <= 4 * peak;
  const whole = Math.max(peak, showsLimit ? limit.value : 0);
  const fill = (part, value) => h("i", { class: part, style: { width: percent(value, whole) } });
  const mark = (part, value) => h("i", { class: part, style: { left: percent(value, whole) } });
  return h("div", { class: "meter", "aria-hidden": "true" },
    fill("demand", demand.value), fill("over", used.value), fill("used", Math.min(used.value, share.value)),
    showsLimit && mark("limit", limit.value), mark("share", share.value));
}

function resourcesCard(kind, { resources }) {
  const amount = (title, field) => ({
    title, class: "number", cell: (row) => row[field] ? quantity(row.name, row[field].value) : faint("none"),
  });
  return card("resources", "Resources", usageLegend(kind), table("Resources", [
    { title: "Resource", class: "name", cell: ({ name }) => name },
    amount("Used", "used"), amount("Wanted", "demand"), amount(kind.share, "share"), amount(kind.limit, "limit"),
    { title: "Use", class: "prose wide", cell: usageMeter },
  ], resources, ({ name }) => name));
}

function historyCard(kind, { history: series, resources, asOf }) {
  const limits = new Map(resources.filter(({ limit }) => limit).map(({ name, limit }) => [name, limit.value]));
  const plots = series.filter(({ points }) => points.length > 0).map(({ resource, points }) =>
    historyPlot(resource, points, limits.has(resource) ? limits.get(resource) : null, asOf));
  return plots.length > 0 && card("history", "Over time",
    legend([["used", "Used"], ["share line", kind.share], ["limit line", `${kind.limit} now`]]),
    h("div", { class: "plots" }, plots),
    h("p", { class: "faint" }, "The record goes back a day, or to when this process began to lead."));
}
