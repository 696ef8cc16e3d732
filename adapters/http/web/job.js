// One job: why it waits and what would help, or where it runs.
import { hrefOf } from "./address.js";
import { getJson, getList } from "./api.js";
import { h } from "./dom.js";
import { counted, dateAndTime, figure, sentence } from "./format.js";
import { jobBadge } from "./jobs.js";
import { filterBar, isFiltered, searchBox, table } from "./lists.js";
import { membersTable } from "./pods.js";
import {
  aside, badge, card, command, elapsed, facts, joined, link, namespaceLink, nodeLink, queueLink, quotaLink,
} from "./widgets.js";

const NODES_ASKED_FOR = 20;
const BEST_NODES_SHOWN = 5;
const START_BASES = { limits: "by time limits", history: "by how long earlier runs took" };

export const jobView = {
  title: ({ names: [, kind, name] }) => `${kind}/${name}`,

  async load({ names: [namespace, kind, name], params }) {
    const [report, members] = await Promise.all([
      getJson(["explain", namespace, kind, name], { nodes: NODES_ASKED_FOR }),
      getList("pods", { ...params, namespace, kind, name })]);
    return { report, members, refreshAfter: Math.max(report.refreshAfter, members.refreshAfter) };
  },

  render({ report, members }) {
    const isBlocked = report.blocker !== "none";
    return [
      h("section", { id: "job", class: "card" }, jobFacts(report)),
      (isBlocked || report.job.pods.waiting > 0) && whyCard(report),
      report.changes.length > 0 && changesCard(report),
      report.domains && domainsCard(report.domains),
      isBlocked && report.refusals.length > 0 && refusalsCard(report),
      card("members", "Members",
        (members.matched > members.limit || isFiltered()) && filterBar(searchBox("Name of a pod")),
        membersTable(members)),
      !isBlocked && scoresCard(report)];
  },
};

function jobFacts({ job, gang, asOf }) {
  const tally = (numbers) => joined(Object.entries(numbers).map(([state, number]) =>
    number > 0 && `${figure(number)} ${state}`));
  const span = gang ? gang.span.map(({ level, domains }) => h("div", null, `${figure(domains)} × ${level}`)) : [];
  return facts([
    ["State", jobBadge(job)],
    ["Namespace", namespaceLink(job.namespace)],
    ["Queue", queueLink(job.queue)],
    ["Quota", quotaLink(job.quota)],
    ["Priority", figure(job.priority)],
    ["Pods", Object.values(job.pods).some(Boolean) && tally(job.pods)],
    ["Gang", job.minMember > 0 && `at least ${counted(job.minMember, "pod")}`],
    ["GPUs", job.gpus + job.gpusWaiting > 0 && tally({ "in use": job.gpus, wanted: job.gpusWaiting })],
    ["Span", span.length > 0 ? span : job.nodes > 0 && counted(job.nodes, "node")],
    ["Created", elapsed(job.created, asOf, " ago")],
    ["Started", elapsed(job.started, asOf, " ago")],
    ["Scheduler", job.scheduler],
    ["See also", link(hrefOf(["evictions"], { namespace: job.namespace, q: job.name }), "Evictions")]]);
}

function whyCard({ blocker, summary, line, expectedStart, basis, outlook }) {
  return card("why", "Why it waits",
    h("p", { class: "lead", "aria-live": "polite" }, sentence(summary)),
    facts([
      ["Blocked by", blocker !== "none" && badge("warn", blocker)],
      ["Place in line", line && [`${figure(line.place)} of ${figure(line.waiting)}`, aside(`in ${line.name}`)]],
      ["Expected start", expectedStart && [dateAndTime(expectedStart), aside(START_BASES[basis])]]]),
    outlook && h("p", null, sentence(outlook)));
}

function changesCard({ changes, verified }) {
  const these = changes.length > 1 ? `these ${changes.length} changes` : "this change";
  return card("changes", verified ? `It would run with ${these}` : "What would help",
    h("ol", null, changes.map((change) =>
      h("li", { key: change.text }, change.text, change.command && command(change.command)))),
    h("p", { class: "faint" }, verified
      ? "troupe checked this in a dry run. Jobs that are ahead in line may still take the room first."
      : "troupe could not confirm that this is enough."));
}

function domainsCard(domains) {
  const title = "Domains with the most room";
  return card("domains", title, table(title, [
    { title: "Domain", class: "name", cell: ({ name }) => name },
    { title: "Room", class: "number", cell: ({ room }) => counted(room, "member") },
  ], domains, ({ name }) => name));
}

function refusalsCard({ refusals, feasible, pod }) {
  const title = "Why nodes are ruled out";
  const columns = [
    { title: "Reason", class: "prose wide", cell: ({ reason, plugin }) => [reason, aside(plugin)] },
    { title: "Nodes", class: "number", cell: ({ count }) => figure(count) },
    refusals[0].examples && { title: "Such as", class: "prose", cell: (row) => joined(row.examples.map(nodeLink)) }];
  return card("refusals", title,
    h("p", { class: "faint" }, `The pod ${pod} fits on ${feasible > 0 ? counted(feasible, "node") : "no node"}.`),
    table(title, columns.filter(Boolean), refusals, ({ reason }) => reason));
}

function scoresCard({ nodes, node: chosen, pod, recorded }) {
  const best = Object.entries(nodes).map(([name, verdict]) => ({ name, ...verdict }))
    .filter(({ feasible }) => feasible).sort((a, b) => b.total - a.total).slice(0, BEST_NODES_SHOWN);
  const scoreList = ({ scores }) => Object.entries(scores).filter(([, score]) => score !== 0)
    .map(([plugin, score]) => `${plugin} ${figure(score)}`).join(", ");
  return best.length > 0 && card("scores", "Best nodes",
    h("p", { class: "faint" }, `For the pod ${pod}, ${recorded ? "at its last attempt" : "in a dry run now"}.`),
    table("Best nodes", [
      { title: "Node", class: "name", cell: ({ name }) => [
        nodeLink(name), name === chosen && badge("good", "Chosen")] },
      { title: "Score", class: "number", cell: ({ total }) => figure(total) },
      { title: "By plugin", class: "prose", cell: (node) => aside(scoreList(node)) },
    ], best, ({ name }) => name));
}
