// Who was evicted, for whom and why, and the work that was lost.
import { getList } from "./api.js";
import { h } from "./dom.js";
import { counted, dateAndTime, duration, figure } from "./format.js";
import { choice, filterBar, nameFilter, pager, searchBox, table } from "./lists.js";
import { aside, badge, elapsed, faint, jobLink, namespaceLink, nodeLink, queueLink, totals } from "./widgets.js";

const EVICTION_CAUSES = ["preempt", "reclaim", "release", "overrun", "quota", "gang"];

export const evictionsView = {
  title: () => "Evictions",
  load: ({ params }) => getList("evictions", params),

  render(list, { params }) {
    const { counts, since } = list;
    const columns = [
      { title: "Pod", sort: "name", class: "name", cell: (pod) => [
        pod.name, aside(`${pod.job.kind} `, jobLink(pod.namespace, pod.job), " in ", namespaceLink(pod.namespace))] },
      { title: "When", sort: "time", class: "number", cell: (pod) => elapsed(pod.at, list.asOf, " ago") },
      { title: "Queue", cell: (pod) => queueLink(pod.queue) },
      { title: "Node", cell: (pod) => nodeLink(pod.node) },
      { title: "For", cell: beneficiaryOf },
      { title: "Why", class: "prose", cell: (pod) => [badge("plain", pod.cause), aside(pod.why)] },
      { title: "Work lost", sort: "-lost", class: "number", cell: (pod) => [
        pod.gpus > 0 ? counted(pod.gpuHoursLost, "GPU hour") : counted(pod.cpuHoursLost, "CPU hour"),
        aside(`ran ${duration(pod.ranSeconds)}`)] }];
    return [
      totals([
        { label: "evicted", value: counted(counts.pods, "pod"), note: since && `since ${dateAndTime(since)}` },
        { label: "GPU hours lost", value: figure(counts.gpuHoursLost) },
        { label: "CPU hours lost", value: figure(counts.cpuHoursLost) }]),
      h("section", { id: "evictions", class: "card" },
        filterBar(searchBox("Pod, node or queue"), nameFilter("namespace", "Namespace"), nameFilter("queue", "Queue"),
          params.node && nameFilter("node", "Node"),
          choice("cause", "Cause", EVICTION_CAUSES.map((cause) => [cause, cause]))),
        table("Evictions", columns, list.items, (pod) => `${pod.at}/${pod.namespace}/${pod.name}`),
        pager(list, "troupe has evicted no pod that you may see."))];
  },
};

function beneficiaryOf({ for: job, forHidden }) {
  if (job) return [jobLink(job.namespace, job), aside(job.kind, " in ", namespaceLink(job.namespace))];
  return forHidden && faint("A job that you may not see");
}
