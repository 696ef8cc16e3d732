// The pods of a job or of a node.
import { capitalised, figure } from "./format.js";
import { pager, table } from "./lists.js";
import { aside, badge, elapsed, jobLink, namespaceLink, nodeLink, rackLink } from "./widgets.js";

const POD_TONES = { waiting: "warn", running: "good", leaving: "bad", finished: "plain" };

export function membersTable(list) {
  return podTable(list, "It has no pods.", {
    title: "Node", sort: "node", class: "prose",
    cell: (pod) => pod.node ? [nodeLink(pod.node), pod.rack && aside("rack ", rackLink(pod.rack))] : aside(pod.message),
  });
}

export function tenantsTable(list) {
  return podTable(list, "No pod that you may see is on this node.", {
    title: "Job",
    cell: (pod) => [jobLink(pod.namespace, pod.job), aside(pod.job.kind, " in ", namespaceLink(pod.namespace))],
  });
}

function podTable(list, ifNone, whereabouts) {
  const columns = [
    { title: "Pod", sort: "name", class: "name", cell: (pod) => pod.name },
    { title: "State", sort: "state", cell: (pod) => badge(POD_TONES[pod.state], capitalised(pod.state)) },
    whereabouts,
    { title: "GPUs", cell: (pod) => [
      pod.gpus > 0 && figure(pod.gpus), pod.devices.length > 0 && aside(pod.devices.join(", "))] },
    { title: "Started", class: "number", cell: (pod) => elapsed(pod.started, list.asOf, " ago") }];
  return [table("Pods", columns, list.items, (pod) => `${pod.namespace}/${pod.name}`), pager(list, ifNone)];
}
