#!/usr/bin/env python3
"""Replays a log of jobs: the waits under each policy, the cost of a replay, and the error of start estimates."""

from __future__ import annotations

import argparse
import gzip
import json
import random
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

import loads
import offline
from api_client import Json
from loads import GROUP, VOLCANO
from processes import progress
from report import aligned

SHORTEST_FIRST = {"apiVersion": VOLCANO, "kind": "Queue", "metadata": {
    "name": "default", "annotations": {"troupe/order": "shortest-first", "volcano.sh/sla-waiting-time": "48h"}}}
# As many of a user's runs as troupe remembers.
HISTORY = 32


@dataclass
class Job:
    submitted: int
    run: int
    size: int
    limit: int
    user: int
    started: float = 0


def read_jobs(path: Path) -> list[Job]:
    text = gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path.read_text()
    rows = [[int(float(word)) for word in line.split()] for line in text.splitlines() if line.strip()[:1] not in ";"]
    jobs = [Job(row[1], min(row[3], row[8]), row[7] if row[7] > 0 else row[4], row[8], row[11]) for row in rows]
    return sorted((job for job in jobs if min(job.run, job.size) > 0), key=lambda job: job.submitted)


def made_up_jobs(count: int, nodes: int) -> list[Job]:
    """Users with habits, who keep the nodes about two thirds busy."""
    dice = random.Random(1)
    habits = [(dice.choice([size for size in (1, 2, 4, 8, 16, 64) if size <= nodes]), dice.uniform(5, 9))
              for _ in range(50)]
    jobs = []
    for user in dice.choices(range(len(habits)), k=count):
        size, scale = habits[user]
        run = 1 + int(dice.lognormvariate(scale, 1))
        jobs.append(Job(0, run, size, int(run * dice.uniform(1, 4)), user))
    gap, now = 1.5 * statistics.mean(job.run * job.size for job in jobs) / nodes, 0.0
    for job in jobs:
        now += dice.expovariate(1 / gap)
        job.submitted = int(now)
    return jobs


def write_log(jobs: list[Job], path: Path) -> Path:
    path.write_text("".join(f"{index} {job.submitted} -1 {job.run} {job.size} -1 -1 -1 {job.limit} -1 1 {job.user}"
                            f"{' -1' * 6}\n" for index, job in enumerate(jobs)))
    return path


def date(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


def state_at(jobs: list[Job], places: dict[str, str], last: int, nodes: int, has_limits: bool) -> Iterator[Json]:
    """What a dump would have held just as that job was submitted."""
    now = jobs[last].submitted
    for index in range(nodes):
        yield {"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"log-node-{index}"},
               "status": {"allocatable": {"cpu": "1", "pods": "1"}}}
    remembered: dict[int, int] = {}
    for index, job in reversed(list(enumerate(jobs[:last + 1]))):
        has_started, has_ended = job.started <= now and index != last, job.started + job.run <= now
        remembered[job.user] = remembered.get(job.user, 0) + has_ended
        if has_ended and (has_limits or remembered[job.user] > HISTORY):
            continue
        where = {"namespace": f"user-{job.user}", "creationTimestamp": date(job.submitted)}
        yield {"apiVersion": VOLCANO, "kind": "PodGroup", "metadata": where | {"name": f"job-{index}"},
               "spec": {"minMember": job.size}}
        status: Json = {"startTime": date(job.started)} if has_started else {}
        if has_ended:
            status |= {"phase": "Succeeded", "containerStatuses": [
                {"name": "job", "state": {"terminated": {"finishedAt": date(job.started + job.run)}}}]}
        # One member of a gang that has ended tells its run time.
        for name in (f"job-{index}-{member}" for member in range(1 if has_ended else job.size)):
            yield {"apiVersion": "v1", "kind": "Pod", "status": status,
                   "metadata": where | {"name": name, "annotations": {GROUP: f"job-{index}"}},
                   "spec": {"containers": [{"name": "job", "image": "job", "resources": {"limits": {"cpu": "1"}}}],
                            "terminationGracePeriodSeconds": 0, "nodeName": places[name] if has_started else None,
                            "activeDeadlineSeconds": job.limit if has_limits else None}}


def estimate_errors(troupe: str, folder: Path, jobs: list[Job], pods: list[Json], options: argparse.Namespace,
                    has_limits: bool) -> list[str]:
    """Asks for the start of jobs that had to wait, each as it was submitted."""
    for pod in pods:
        jobs[int(pod["name"].split("-")[1])].started = datetime.fromisoformat(pod["boundAt"]).timestamp()
    places = {pod["name"]: pod["node"] for pod in pods}
    waited = [index for index, job in enumerate(jobs) if job.started > job.submitted + 1]
    sample = random.Random(1).sample(waited, min(options.estimates, len(waited)))
    pairs = []
    for index in sample:
        dump = folder / "dump.json"
        dump.write_text("\n".join(map(json.dumps, state_at(jobs, places, index, options.nodes, has_limits))))
        offline.simulate(troupe, dump)
        [pod] = [pod for pod in json.loads(dump.with_suffix(".out").read_text())["pods"]
                 if pod["name"] == f"job-{index}-0"]
        if pod["node"] or pod["expectedStart"]:
            job = jobs[index]
            expected = 0 if pod["node"] else datetime.fromisoformat(pod["expectedStart"]).timestamp() - job.submitted
            pairs.append((expected, job.started - job.submitted))
    errors = sorted(abs(expected - wait) / 3600 for expected, wait in pairs)
    return [f"{len(pairs)} of {len(sample)}", f"{statistics.median(wait for _, wait in pairs) / 3600:.2f}",
            f"{statistics.median(errors):.2f}", f"{errors[len(errors) * 9 // 10]:.1f}",
            f"{statistics.mean(wait / 2 <= expected <= 2 * wait for expected, wait in pairs):.0%}",
            f"{statistics.mean(wait <= expected + 1 for expected, wait in pairs):.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troupe", help="the binary")
    parser.add_argument("--log", type=Path, help="in the Standard Workload Format; default: 10,000 made-up jobs")
    parser.add_argument("--nodes", type=int, default=100, help="each has one of the log's processors")
    parser.add_argument("--estimates", type=int, default=300, help="how many waiting jobs to ask about")
    options = parser.parse_args()
    jobs = read_jobs(options.log) if options.log else made_up_jobs(10_000, options.nodes)
    waits = [["policy", "slowdown", "mean wait h", "longest h", "CPU s", "peak MiB", "CPU a pod against gang"]]
    errors = [["estimates by", "given", "median wait h", "median error h", "90th percentile h", "within 2 x",
               "started by then"]]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        gang = offline.write(loads.LOADS["gang"](offline.NODES, offline.PODS), folder / "gang.json")
        (folder / "queue.json").write_text(json.dumps(SHORTEST_FIRST))

        def replay(title: str, part: list[Job], *flags: str) -> list[Json]:
            progress(title)
            log = write_log(part, folder / "log.swf")
            cost = offline.simulate(options.troupe, log, "--nodes", str(options.nodes), *flags, command="replay")
            base = offline.median([offline.simulate(options.troupe, gang) for _ in range(5)]).cpu_seconds / offline.PODS
            result = json.loads(log.with_suffix(".out").read_text())
            figures, pods = result["cluster"], list(result["pods"])
            if figures["neverStarted"] or result["evicted"]:
                raise SystemExit(f"{title}: some jobs never started, or were evicted")
            waits.append([title, f"{figures['slowdown']:.1f}", f"{figures['waitSeconds']['mean'] / 3600:.2f}",
                          f"{figures['waitSeconds']['longest'] / 3600:.0f}", f"{cost.cpu_seconds:.1f}",
                          f"{cost.mebibytes:.0f}", f"{cost.cpu_seconds / len(pods) / base:.1f} x"])
            return pods

        for title, flags in (("limits", ()), ("history", ("--no-limits",))):
            pods = replay(title, jobs, *flags)
            errors.append([title, *estimate_errors(options.troupe, folder, jobs, pods, options, not flags)])
        replay("shortest-first", jobs, "-f", str(folder / "queue.json"))
        replay("limits, the first tenth", jobs[:len(jobs) // 10])
    progress("")
    print(aligned(waits), aligned(errors), sep="\n\n")


if __name__ == "__main__":
    main()
