// Nodes and their GPUs: the map, the table, and one node.
import { hrefOf, hrefWith } from "./address.js";
import { ApiError, getJson, getList } from "./api.js";
import { h } from "./dom.js";
import { counted, figure, quantity } from "./format.js";
import { choice, filterBar, pager, searchBox, table, toggle } from "./lists.js";
import { tenantsTable } from "./pods.js";
import {
  aside, badge, card, facts, joined, legend, link, meter, nodeLink, percent, rackLink, totals,
} from "./widgets.js";

const NODES_ON_A_MAP = 240;
const GROUPS_SHOWN = 6;
const NODE_STATES = {
  ready: { text: "Ready", tone: "good" },
  tainted: { text: "Tainted", tone: "plain" },
  cordoned: { text: "Cordoned", tone: "bad" },
  notReady: { text: "Not ready", tone: "bad" },
};
const NODE_ORDERS = [["name", "Name"], ["model", "Model"], ["-free", "Most free GPUs"], ["-pods", "Most pods"]];

export const nodesView = {
  needs: "seesNodes",
  title: () => "Nodes and GPUs",
  load: ({ params: { as, ...params } }) => getList("nodes", params, as === "table" ? undefined : NODES_ON_A_MAP),

  render(list, { params }) {
    const { counts } = list;
    const isTable = params.as === "table";
    const named = (groups) => groups.filter(({ name }) => name).map(({ name }) => [name, name]).sort();
    return [
      totals([
        { label: "free GPUs", value: figure(counts.freeGpus), note: `of ${figure(counts.gpus)}` },
        { label: "whole nodes", value: figure(counts.wholeNodes), note: "with every GPU free" },
        { label: "unusable GPUs", value: figure(counts.unusableGpus), note: "idle, but cordoned or not ready" },
        { label: "nodes", value: figure(counts.nodes) }]),
      h("div", { class: "pair" },
        groupsCard("model", list.models, list.modelCount), groupsCard("rack", list.racks, list.rackCount)),
      h("section", { id: "nodes", class: "card" },
        filterBar(searchBox("Node, rack or model"),
          choice("rack", "Rack", named(list.racks)), choice("model", "Model", named(list.models)),
          choice("state", "State", Object.entries(NODE_STATES).map(([state, { text }]) => [state, text])),
          !isTable && choice("sort", "Order", NODE_ORDERS, "Rack"),
          toggle("free", "gpus", "With free GPUs"), toggle("as", "table", "As a table")),
        gpuLegend(),
        isTable ? nodeTable(list.items) : nodeMap(list.items, params.sort),
        pager(list, "The cluster has no nodes."))];
  },
};

export const nodeView = {
  needs: "seesNodes",
  title: ({ names: [name] }) => `node/${name}`,

  async load({ names: [name], params }) {
    const [nodes, pods] = await Promise.all([getJson(["nodes"], { name }), getList("pods", { ...params, node: name })]);
    if (nodes.items.length === 0) throw new ApiError(404, `there is no node ${name}`);
    return { node: nodes.items[0], pods, refreshAfter: Math.max(nodes.refreshAfter, pods.refreshAfter) };
  },

  render: ({ node, pods }) => [
    h("section", { id: "node", class: "card" }, facts([
      ["State", nodeBadge(node)],
      ["Rack", rackLink(node.rack)],
      ["Model", modelLink(node.model)],
      ["Taints", node.taints.join(", ")],
      ["CPU requested", requested(node, "cpu")],
      ["Memory requested", requested(node, "memory")],
      ["Pods", figure(node.pods)],
      ["See also", joined([
        link(hrefOf(["jobs"], { node: node.name }), "Jobs"),
        link(hrefOf(["evictions"], { node: node.name }), "Evictions")])]])),
    node.gpus > 0 && card("gpus", "GPUs", gpuCells(node), h("p", null, freeText(node)), gpuLegend()),
    card("pods", "What runs here", tenantsTable(pods))],
};

function isUsable({ state }) {
  return state !== "cordoned" && state !== "notReady";
}

function nodeBadge({ state }) {
  return badge(NODE_STATES[state].tone, NODE_STATES[state].text);
}

function modelLink(model) {
  return model && link(hrefOf(["nodes"], { model }), model);
}

function requested(node, resource) {
  const [used, total] = [node[resource].used.value, node[resource].total.value];
  return total > 0 && [meter(used, total), aside(`${quantity(resource, used)} of ${quantity(resource, total)}`)];
}

function freeText(node) {
  if (node.gpus === 0) return "no GPUs";
  return `${figure(node.freeGpus)} of ${counted(node.gpus, "GPU")} ${isUsable(node) ? "free" : "idle"}`;
}

function gpuLegend() {
  return legend([
    ["gpu", "Free GPU"], ["gpu split", "Partly free"], ["gpu taken", "In use"],
    ["gpu unusable", "Idle, but the node is cordoned or not ready"]]);
}

function gpuCells(node) {
  const kindOf = (free) => free === 0 ? "gpu taken" : isUsable(node) ? "gpu" : "gpu unusable";
  return h("span", { class: "gpus", "aria-hidden": "true" },
    node.gpuFree.map((free) => h("i", { class: kindOf(free), style: { "--part": percent(1 - free, 1) } })));
}

/** `field` is rack or model. troupe sends the groups with the most free GPUs first. */
function groupsCard(field, groups, groupCount) {
  const shown = groups.filter(({ gpus }) => gpus > 0).slice(0, GROUPS_SHOWN);
  return shown.some(({ name }) => name) && card(`${field}s`, `Free GPUs by ${field}`,
    h("ul", { class: "groups" }, shown.map(({ name, gpus, freeGpus }) => h("li", { key: name },
      name ? link(hrefWith({ [field]: name }), name) : h("span", null, `No ${field}`),
      h("div", { class: "free" }, meter(freeGpus, gpus)),
      h("span", null, h("b", null, figure(freeGpus)), ` of ${figure(gpus)}`)))),
    shown.length === GROUPS_SHOWN && groupCount > GROUPS_SHOWN &&
      aside(`These have the most free, of ${counted(groupCount, field)}.`));
}

// Nodes stand under the heading that they are sorted by, if that is their rack or model.
function nodeMap(nodes, sort) {
  const field = /^-?(rack|model)$/.test(sort || "rack") && (sort || "rack").replace("-", "");
  const groups = new Map();
  for (const node of nodes) {
    const name = field ? node[field] : "";
    groups.set(name, [...groups.get(name) || [], node]);
  }
  const heading = (name) => name ? link(hrefWith({ [field]: name }), name) : `No ${field}`;
  return h("div", { id: "map" }, [...groups].map(([name, members]) => h("div", { key: name },
    (name || groups.size > 1) && h("h2", null, heading(name)),
    h("ul", null, members.map((node) => h("li", { key: node.name }, nodeTile(node)))))));
}

function nodeTile(node) {
  const state = node.state !== "ready" && NODE_STATES[node.state].text;
  const label = [node.name, node.model, freeText(node), state].filter(Boolean).join(", ");
  return h("a", { href: hrefOf(["nodes", node.name]), title: label, "aria-label": label },
    node.name,
    node.gpus > 0 ? gpuCells(node) : aside(`${node.cpu.used.text} of ${node.cpu.total.text} cpu`),
    state && aside(state));
}

function nodeTable(nodes) {
  return table("Nodes", [
    { title: "Node", sort: "name", class: "name", cell: (node) => nodeLink(node.name) },
    { title: "State", cell: (node) => [nodeBadge(node), aside(node.taints.join(", "))] },
    { title: "Rack", sort: "rack", cell: (node) => rackLink(node.rack) },
    { title: "Model", sort: "model", cell: (node) => modelLink(node.model) },
    { title: "GPUs", sort: "-free", cell: (node) => [gpuCells(node), aside(freeText(node))] },
    { title: "CPU", cell: (node) => requested(node, "cpu") },
    { title: "Memory", cell: (node) => requested(node, "memory") },
    { title: "Pods", sort: "-pods", class: "number", cell: (node) => figure(node.pods) },
  ], nodes, (node) => node.name);
}
