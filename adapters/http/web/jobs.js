// The list of jobs.
import { hrefWith } from "./address.js";
import { getJson, getList } from "./api.js";
import { h } from "./dom.js";
import { capitalised, counted, figure } from "./format.js";
import { choice, filterBar, nameFilter, pager, searchBox, table } from "./lists.js";
import { seesWholeCluster } from "./session.js";
import {
  aside, badge, elapsed, faint, jobLink, joined, namespaceLink, queueLink, quotaLink, totals,
} from "./widgets.js";

const JOB_STATES = {
  waiting: { text: "Waiting", tone: "warn" },
  partial: { text: "Partly running", tone: "warn" },
  running: { text: "Running", tone: "good" },
  finished: { text: "Finished", tone: "plain" },
};

let lastBinds = null;

export const jobsView = {
  title: () => "Jobs",

  async load({ params }, viewer) {
    const list = await getList("jobs", params);
    const trial = list.dryRun && seesWholeCluster(viewer) && await getJson(["trial"]);
    return { ...list, trial, bindRate: bindRateAt(list.binds) };
  },

  render(list, { params }) {
    return [
      list.dryRun && dryRunNote(list.trial),
      jobTotals(list, params.state),
      h("section", { id: "jobs", class: "card" },
        filterBar(searchBox("Job, pod, namespace or queue"),
          nameFilter("namespace", "Namespace"), nameFilter("queue", "Queue"),
          params.quota && nameFilter("quota", "Quota"), params.node && nameFilter("node", "Node"),
          choice("state", "State", Object.entries(JOB_STATES).map(([state, { text }]) => [state, text]))),
        jobTable(list)),
      list.bindRate > 0 && h("p", { class: "faint" }, `troupe binds ${counted(list.bindRate, "pod")} a second.`)];
  },
};

function bindRateAt(binds) {
  const before = lastBinds;
  lastBinds = { binds, at: performance.now() };
  return before ? 1000 * (binds - before.binds) / (lastBinds.at - before.at) : 0;
}

function dryRunNote(trial) {
  return h("p", { class: "note" }, "This is a dry run: troupe binds nothing. ",
    trial && `Of ${counted(trial.compared, "bind")} that it has seen, ${figure(trial.lowerScore)} went to a node ` +
      `that scores lower, and ${figure(trial.doesNotFit)} to one that does not fit.`);
}

function jobTotals({ counts }, chosenState) {
  const notes = {
    waiting: `${counted(counts.waitingPods, "pod")}, for ${counted(counts.gpusWaiting, "GPU")}`,
    partial: "some of their pods wait",
    running: `${counted(counts.runningPods, "pod")}, on ${counted(counts.gpusRunning, "GPU")}`,
    finished: "whose pods still exist",
  };
  return totals(Object.entries(JOB_STATES).map(([state, { text }]) => ({
    label: text.toLowerCase(), value: figure(counts[state]), note: notes[state],
    href: hrefWith({ state: state === chosenState ? "" : state }), chosen: state === chosenState,
  })));
}

export function jobBadge({ state }) {
  return badge(JOB_STATES[state].tone, JOB_STATES[state].text);
}

export function jobTable(list) {
  const columns = [
    { title: "Job", sort: "name", class: "name", cell: (job) => [
      jobLink(job.namespace, job), aside(job.kind, " in ", namespaceLink(job.namespace))] },
    { title: "State", cell: jobBadge },
    { title: "Queue", sort: "queue", cell: (job) => [
      queueLink(job.queue), job.quota && aside("quota ", quotaLink(job.quota))] },
    { title: "Priority", sort: "-priority", class: "number", cell: (job) => figure(job.priority) },
    { title: "Pods", class: "number", cell: ({ pods }) => runningOfAll(pods.running, pods.waiting) },
    { title: "GPUs", sort: "-gpus", class: "number", cell: (job) => runningOfAll(job.gpus, job.gpusWaiting) },
    { title: "Age", sort: "age", class: "number", cell: (job) => elapsed(job.created, list.asOf) },
    { title: "Start", sort: "start", class: "prose", cell: (job) => startOf(job, list.asOf) }];
  return [
    table("Jobs", columns, list.items, (job) => `${job.namespace}/${job.kind}/${job.name}`),
    pager(list, "There are no jobs that you may see.")];
}

function runningOfAll(running, waiting) {
  return waiting > 0 ? `${figure(running)} of ${figure(running + waiting)}` : running > 0 && figure(running);
}

function startOf(job, asOf) {
  if (job.pods.waiting > 0) return [capitalised(job.outlook || ""), aside(job.message || job.reason)];
  if (job.state === "waiting") return aside(job.message || "It has no pods.");
  return faint(joined([elapsed(job.started, asOf, " ago"), job.nodes > 0 && `on ${counted(job.nodes, "node")}`]));
}
