#include <absl/strings/str_replace.h>
#include <zlib.h>

#include "adapters/codec/files.hpp"
#include "adapters/codec/redaction.hpp"
#include "tests/support/replays.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

using Times = std::map<std::string, std::int64_t>;

/// Four pods that each need a whole node for 100 s, and come 10 s apart.
Dump four_in_line() {
  Dump dump;
  dump.add(node("n1")).add(Kind::queue, "q", "");
  for (int i = 0; i < 4; ++i) dump.add(lone_pod(cat("p", i), "q", i * 10s).cpu(4).metadata(runs_for(100)));
  return dump;
}

TEST_CASE("a replay gives each pod's times, and the figures that follow from them", "[cli]") {
  const auto report = four_in_line().run("replay").json();
  CHECK(times_in(report, "boundAt") == Times{{"p0", 0}, {"p1", 100}, {"p2", 200}, {"p3", 300}});
  CHECK(times_in(report, "endedAt").at("p3") == 400);
  CHECK(report["cluster"]["waitSeconds"] == from_yaml("mean: 135, median: 90, p95: 270, longest: 270"));
  CHECK(report["cluster"]["slowdown"] == Approx((100 + 190 + 280 + 370) / 400.0));
  CHECK(report["cluster"]["use"]["cpu"] == Approx(1));
  CHECK(report["queues"]["q"] == report["cluster"]);
}

TEST_CASE("a replayed pod runs by its annotation, its status or its limit, or else for ever", "[cli]") {
  const auto finished = cat("phase: Failed, startTime: '2025-03-01T00:00:00Z', containerStatuses: [{name: c, state: ",
                            "{terminated: {finishedAt: '2025-03-01T00:01:10Z', message: secret}}}]");
  const auto made = [](const std::string& name) {
    return pod(name).metadata(born()).spec("terminationGracePeriodSeconds: 0");
  };
  const auto snapshotted = redacted(made("snapshotted").on("gone").status(finished).json().dump());
  CHECK_THAT(snapshotted, !Contains("secret"));
  Dump dump;
  dump.add(node("n1"))
      .add(made("annotated").metadata(runs_for(5)).on("gone").status(finished))
      .add("v1", "Pod", nlohmann::json::parse(snapshotted))
      .add(made("limited").spec("activeDeadlineSeconds: 90"))
      .add(made("killed").metadata(runs_for(500)).spec("activeDeadlineSeconds: 90"))
      .add(made("overrunning").metadata(runs_for(500)).metadata("annotations: {troupe/time-limit: 90s}"))
      .add(made("garbled").metadata("annotations: {troupe/run-time: long}"));
  const auto result = dump.run("replay");
  CHECK(times_in(result.json(), "endedAt") == Times{{"annotated", 5},
                                                    {"snapshotted", 70},
                                                    {"limited", 90},
                                                    {"killed", 90},
                                                    {"overrunning", 500},
                                                    {"garbled", -1}});
  CHECK_THAT(result.err, Contains("Pod default/garbled: troupe/run-time \"long\" is not a duration"));
}

TEST_CASE("a running pod keeps its node in a replay only if there is room", "[cli]") {
  Dump dump;
  dump.add(node("n1"))
      .add(pod("first").cpu(3).on("n1").metadata(born()).metadata(runs_for(100)))
      .add(pod("second").cpu(3).on("n1").metadata(born(10s)));
  CHECK(times_in(dump.run("replay").json(), "boundAt") == Times{{"first", 0}, {"second", 100}});
}

TEST_CASE("a replayed Job has all its completions", "[cli]") {
  Dump dump;
  dump.add(node("n1"))
      .add("batch/v1", "Job",
           from_yaml(cat("metadata: {name: j, ", born(),
                         "}, spec: {parallelism: 2, completions: 3, template: {metadata: {", runs_for(60), "}, ",
                         pod_spec(""), "}}")));
  CHECK(times_in(dump.run("replay").json(), "boundAt") == Times{{"j-0", 0}, {"j-1", 0}, {"j-2", 60}});
}

TEST_CASE("an evicted pod loses its work, and comes back if something owns it", "[cli]") {
  const bool is_owned = GENERATE(false, true);
  auto low = pod("low").cpu(4).metadata(born()).metadata(runs_for(1000)).spec("terminationGracePeriodSeconds: 10");
  if (is_owned) low.metadata("ownerReferences: [{kind: Job, name: j, controller: true}]");
  Dump dump;
  dump.add(node("n1")).add(low).add(pod("high").cpu(4).priority(9).metadata(born(100s)).metadata(runs_for(50)));
  const auto report = dump.run("replay").json();
  CHECK(times_in(report, "endedAt") == Times{{"high", 160}, {"low", is_owned ? 1160 : -1}});
  CHECK(report["evicted"][0]["by"] == "default/high");
  CHECK(report["cluster"]["lostResourceSeconds"]["cpu"] == 4 * 110);
}

TEST_CASE("a replay sets two futures side by side", "[cli]") {
  const Scratch scratch;
  const auto more = scratch.write("more.yaml", node_manifest("n2"));
  const auto larger = four_in_line().run("replay", {"--with", more, "-o", "json"}).json();
  CHECK(larger["baseline"]["cluster"]["waitSeconds"]["longest"] == 270);
  CHECK(larger["cluster"]["waitSeconds"]["longest"] == 80);
  const auto none = four_in_line().run("replay", {"--without", "node/n1"});
  CHECK_THAT(none.out, Contains("jobs never started     0          4\n") && Contains("no nodes available"));
  CHECK(four_in_line().run("replay", {"--report", scratch.path() / "no" / "report.html"}).status == 2);
}

const std::string swf_log =
    "; UnixStartTime: 1735689600\n; MaxProcs: 4\n"
    "1 0 0 100 3 -1 -1 -1 200 -1 1 7 1 -1 -1 -1 -1 -1\n"
    "2 10 0 -1 2 -1 -1 2 200 -1 5 7 1 -1 -1 -1 -1 -1\n"
    "3\t20 0 500.0 1 -1 -1 2 50 -1 1 8 1 -1 -1 -1 -1 -1\n";

const std::string sacct_log =
    "JobID|JobName|User|Account|Submit|Elapsed|Timelimit|State|AllocTRES\n"
    "1|a|b|Ann.Lee|vision|2025-01-01T00:00:00|00:01:40|1-00:00:00|COMPLETED|cpu=16,gres/gpu=8,gres/"
    "gpu:a100=8,mem=1.5T,node=2\n"
    "1.batch|batch||vision|2025-01-01T00:00:00|00:01:40||COMPLETED|cpu=8,node=1\n"
    "2|never|bo|root|2025-01-01T00:00:05|00:00:00|UNLIMITED|CANCELLED by 7|\n"
    "3_1|sweep|bo|root|2025-01-01T00:00:20|00:50|Partition_Limit|FAILED|cpu=1,gres/gpu=1,mem=4G,node=1\n";

CommandResult replay_log(const std::string& text, std::vector<std::string> flags = {}) {
  const Scratch scratch;
  flags.insert(flags.begin(), {"replay", "-o", "json", "-f", scratch.write("jobs.log", text)});
  return run_command(std::move(flags));
}

TEST_CASE("a log in the Standard Workload Format is replayed", "[cli]") {
  const auto result = replay_log(swf_log);
  CHECK(times_in(result.json(), "endedAt") ==
        Times{{"job-1-0", 100}, {"job-1-1", 100}, {"job-1-2", 100}, {"job-3-0", 150}, {"job-3-1", 150}});
  CHECK(result.json()["pods"][0]["namespace"] == "user-7");
  CHECK(result.err == "note: skipped 1 job that never ran or had not finished\n");
  CHECK(times_in(replay_log(swf_log, {"--nodes", "1", "--cpus-per-node", "5"}).json(), "boundAt") ==
        Times{{"job-1-0", 0}, {"job-3-0", 20}});
  CHECK_THAT(simulate_text(swf_log).err, Contains("is a log of jobs"));
}

TEST_CASE("sacct's output is replayed", "[cli]") {
  const auto report = replay_log(sacct_log, {"--nodes", "2", "--queue-by", "account", "--evict", "none"}).json();
  CHECK(times_in(report, "endedAt") == Times{{"job-1-0", 100}, {"job-1-1", 100}, {"job-3-1-0", 150}});
  CHECK(report["queues"]["vision"]["use"]["nvidia.com/gpu"] == Approx(100 / 150.0));
  CHECK(report["queues"]["root-jobs"]["started"] == 1);
  CHECK_THAT(replay_log(sacct_log).err, Contains("give --nodes"));
  CHECK(replay_log(sacct_log + sacct_log, {"--nodes", "2"}).json()["pods"].size() == 3);
}

TEST_CASE("a log as people save it reads like a clean one", "[cli]") {
  for (const auto& log : {swf_log, sacct_log}) {
    const auto clean = replay_log(log, {"--nodes", "4"}).out;
    std::string wide = "\xff\xfe";
    for (const char each : log) wide += std::string{each, '\0'};
    for (const auto& saved :
         {"\xef\xbb\xbf" + absl::StrReplaceAll(log, {{"\n", "\r\n"}}), absl::StrReplaceAll(log, {{"\n", "\r"}}),
          "\n" + absl::StrReplaceAll(log, {{"\n", " \n\n  "}}), log.substr(0, log.size() - 1), wide})
      CHECK(replay_log(saved, {"--nodes", "4"}).out == clean);
  }
}

TEST_CASE("sacct's output may have another delimiter, or follow its command", "[cli]") {
  const auto log = absl::StrReplaceAll(sacct_log, {{"a|b", "a"}});
  const auto clean = replay_log(log, {"--nodes", "4"}).out;
  const auto quoted = absl::StrReplaceAll("\"" + log, {{"|", "\",\""}, {"\n", "\"\n\""}}) + "\"";
  for (const auto& saved : {absl::StrReplaceAll(log, {{"|", ";"}}), absl::StrReplaceAll(log, {{"|", "\t"}}),
                            absl::StrReplaceAll(log, {{"|", " | "}}), quoted.substr(0, quoted.size() - 2),
                            "$ sacct -P --format=User,JobID,Submit\n" + log})
    CHECK(replay_log(saved, {"--nodes", "4"}).out == clean);
  CHECK_THAT(replay_log("JobID    JobName  State\n------ ------ -----\n").err, Contains("run sacct --parsable2"));
}

TEST_CASE("a file may be packed with gzip", "[cli]") {
  const Scratch scratch;
  const auto path = (scratch.path() / "jobs.swf.gz").string();
  auto* packed = gzopen(path.c_str(), "w");
  gzputs(packed, swf_log.c_str());
  gzclose(packed);
  const auto bytes = read_file(path, 1000);
  CHECK(bytes == swf_log);
  CHECK_THROWS_WITH(read_file(path, swf_log.size() - 1), Contains("unpacks to more than"));
  std::filesystem::resize_file(path, 40);
  CHECK_THROWS_WITH(read_file(path, 1000), Contains("damaged or cut short"));
}

TEST_CASE("a malformed line of a log is named by file, line and cause", "[cli]") {
  struct Row {
    std::string rule;
    std::string log;
  };
  const auto job = [](std::string_view submit, std::string_view elapsed, std::string_view tres) {
    return cat(sacct_log, "9|j|u|a|", submit, "|", elapsed, "||COMPLETED|", tres, "\n");
  };
  for_rows<Row>(
      {{"jobs.log:6: a job has 18 fields in the Standard Workload Format; found 4", swf_log + "4 30 0 10\n"},
       {"jobs.log:6: field 4, the run time, must be a number", swf_log + "4 30 0 ten 1 1 1 1 1 1 1 1 1 1 1 1 1 1\n"},
       {"more than the limit of 1000000 pods", swf_log + "4 30 0 10 1 1 1 999999999 1 1 1 1 1 1 1 1 1 1\n"},
       {"jobs.log:6: the header has 9 fields, and this line has 2", sacct_log + "9|cut\n"},
       {"jobs.log:6: Submit must be a time", job("yesterday", "01:00", "cpu=1")},
       {"jobs.log:6: Elapsed must be a duration", job("2025-01-01T00:00:00", "1h", "cpu=1")},
       {"jobs.log:6: cpu in AllocTRES must be a number", job("2025-01-01T00:00:00", "01:00", "cpu=-4")},
       {"jobs.log:1: the header lacks Submit", "JobID|JobName|Partition|AllocCPUS\n"},
       {"jobs.log holds no job that ran", "; Version: 2.2\n"}},
      [](const Row& row) {
        const auto result = replay_log(row.log, {"--nodes", "4"});
        CHECK(result.status == 2);
        CHECK_THAT(result.err, Contains(row.rule));
      });
}

TEST_CASE("size finds the fewest nodes that start what waits, and names what none would help", "[cli]") {
  const Scratch scratch;
  const std::vector<std::string> flags{"--node", scratch.write("node.yaml", node_manifest("n1", 8)), "-o", "json"};
  Dump dump;
  dump.add(node("n1")).add(pod("running").cpu(4).on("n1"));
  CHECK(dump.run("size", flags).json() == from_yaml("nodes: 0, hopeless: []"));
  for (int i = 0; i < 5; ++i) dump.add(pod(cat("p", i)).cpu(4).priority(9));
  dump.add(pod("huge").cpu(9));
  const auto sized = dump.run("size", flags).json();
  CHECK(sized["nodes"] == 3);
  REQUIRE(sized["hopeless"].size() == 1);
  CHECK(sized["hopeless"][0]["name"] == "huge");
  CHECK_THAT(sized["hopeless"][0]["message"].get<std::string>(), Contains("Insufficient cpu"));

  dump.add("apps/v1", "DaemonSet",
           from_yaml(cat("metadata: {name: agent}, spec: {template: {", pod_spec("requests: {cpu: 1}"), "}}")));
  CHECK(dump.run("size", flags).json()["nodes"] == 5);
  CHECK_THAT(dump.run("size", {"--node", scratch.write("none.yaml", pod_manifest("p", ""))}).err, Contains("one Node"));
}

TEST_CASE("size finds the fewest nodes that meet a wait, with the figures for one fewer", "[cli]") {
  const Scratch scratch;
  const auto node_file = scratch.write("node.yaml", node_manifest("new"));
  const auto sized = four_in_line().run("size", {"--node", node_file, "--wait-p95", "75s", "-o", "json"}).json();
  CHECK(sized["nodes"] == 2);
  CHECK(sized["figures"]["cluster"]["waitSeconds"]["p95"] == 70);
  CHECK(sized["oneFewer"]["cluster"]["waitSeconds"]["p95"] == 80);

  const auto capped = four_in_line()
                          .add(Kind::queue, "q", "capability: {cpu: 4}")
                          .run("size", {"--node", node_file, "--wait-p95", "1s"});
  CHECK(capped.status == 1);
  CHECK_THAT(capped.err, Contains("no number of these nodes meets that wait"));
}

}  // namespace
}  // namespace troupe::test
