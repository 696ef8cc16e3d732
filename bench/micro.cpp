// Micro-benchmarks: decoding, the scan, and each plugin on 5,000 nodes that hold 10,000 pods.

#include <benchmark/benchmark.h>

#include "core/placement/profile.hpp"
#include "tests/support/builders.hpp"

namespace troupe::test {
namespace {

constexpr int node_count = 5000;
constexpr std::string_view zone_key = "topology.kubernetes.io/zone";

NodeBuilder sample_node(int i) {
  return node(cat("n", i))
      .has(cat("cpu: ", 16 << (i % 3), ", memory: ", 64 << (i % 3), "Gi"))
      .labels(cat(zone_key, ": z", i % 5, ", pool: p", i % 4))
      .taints(i % 10 == 0 ? "{key: a, effect: NoSchedule}" : "{key: b, effect: PreferNoSchedule}")
      .status(cat("images: [{names: ['app:", i % 3, "'], sizeBytes: 500000000}]"));
}

/// It gives every plugin something to do.
PodBuilder demanding_pod() {
  return pod("probe")
      .labels("app: a1")
      .requests("cpu: 500m, memory: 1Gi")
      .container("ports: [{containerPort: 80, hostPort: 80}]")
      .claims({"bound", "unbound"})
      .spec("nodeSelector: {pool: p1}")
      .spec(cat("topologySpreadConstraints: [", over("a1", zone_key, "maxSkew: 1, whenUnsatisfiable: DoNotSchedule"),
                ", ", over("a1", "kubernetes.io/hostname", "maxSkew: 1, whenUnsatisfiable: ScheduleAnyway"), "]"))
      .must("podAntiAffinity", over("a1", "kubernetes.io/hostname"))
      .prefers("podAffinity", 10, over("a2", zone_key));
}

class Scene {
 public:
  Scene() {
    for (int i = 0; i < node_count; ++i) {
      put(sample_node(i));
      put(object(Kind::csi_node, cat("n", i), "spec: {drivers: [{name: disk, allocatable: {count: 8}}]}"));
    }
    for (int i = 0; i < 2 * node_count; ++i) {
      auto running = pod(cat("p", i)).cpu(1).labels(cat("app: a", i / 50)).on(cat("n", i * 7 % node_count));
      put(i % 20 == 0 ? running.container("ports: [{containerPort: 80, hostPort: 80}]") : running);
    }
    put(object(Kind::storage_class, "late", "provisioner: disk, volumeBindingMode: WaitForFirstConsumer"));
    put(object(Kind::claim, "unbound", "spec: {storageClassName: late, resources: {requests: {storage: 1Gi}}}"));
    put(object(Kind::volume, "v",
               cat("metadata: {labels: {", zone_key, ": z1}}, spec: {csi: {driver: disk, volumeHandle: v}}")));
    put(object(Kind::claim, "bound",
               "metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, "
               "spec: {volumeName: v, accessModes: [ReadWriteOncePod]}"));
  }

  CycleState cycle_state() const { return {*probe_, ledger_}; }
  const Profile& profile() const { return profiles_.first(); }

 private:
  void put(const Object& object) {
    Changes changes;
    ledger_.apply(ObjectChange{object}, changes);
  }

  Profiles profiles_{profile_with()};
  Ledger ledger_;
  Shared<Pod> probe_ = demanding_pod().build();
};

void time_decoding(benchmark::State& state, Kind kind, const std::string& json) {
  JsonParser parser;
  Decoder decoder;
  while (state.KeepRunning()) {
    const auto root = parser.parse(json).value();
    benchmark::DoNotOptimize(decoder.decode(kind, root, ObjectName::of(root)));
  }
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(json.size()));
}

void time_scan(benchmark::State& state, const Scene* scene, ScanKernel kernel) {
  const auto cycle_state = scene->cycle_state();
  ScanPlan plan;
  scene->profile().plugin(PluginId::node_resources_fit)->plan_filter(cycle_state, plan);
  for (const auto& stage : scene->profile().scorers()) stage.plugin->plan_score(cycle_state, stage.weight, plan);
  ScannedBlock scanned{};
  while (state.KeepRunning()) {
    for (std::size_t block = 0; block < cycle_state.nodes().all().block_count(); ++block) kernel(plan, block, scanned);
    benchmark::DoNotOptimize(scanned);
  }
}

void time_filter(benchmark::State& state, const Scene* scene, const Plugin* plugin) {
  const auto cycle_state = scene->cycle_state();
  while (state.KeepRunning()) {
    FilterResult result{cycle_state.nodes().all()};
    plugin->pre_filter(cycle_state, result);
    plugin->filter(cycle_state, result);
    benchmark::DoNotOptimize(result);
  }
}

void time_score(benchmark::State& state, const Scene* scene, const Plugin* plugin) {
  const auto cycle_state = scene->cycle_state();
  Scores scores;
  while (state.KeepRunning()) {
    scores.skip();
    plugin->score(cycle_state, cycle_state.nodes().all(), scores);
    benchmark::DoNotOptimize(scores);
  }
}

void register_all(const Scene& scene) {
  using benchmark::RegisterBenchmark;
  RegisterBenchmark("decode/plain pod", time_decoding, Kind::pod, pod("p").cpu(1).json().dump());
  RegisterBenchmark("decode/demanding pod", time_decoding, Kind::pod, demanding_pod().json().dump());
  RegisterBenchmark("decode/node", time_decoding, Kind::node, sample_node(1).json().dump());
  RegisterBenchmark("scan/scalar", time_scan, &scene, scan_scalar);
  if (avx2_kernel()) RegisterBenchmark("scan/avx2", time_scan, &scene, avx2_kernel());
  for (const auto& info : plugin_catalog()) {
    const auto* plugin = scene.profile().plugin(info.id);
    if (plugin && info.serves(Point::filter))
      RegisterBenchmark(cat("filter/", info.name).c_str(), time_filter, &scene, plugin);
    if (plugin && info.serves(Point::score))
      RegisterBenchmark(cat("score/", info.name).c_str(), time_score, &scene, plugin);
  }
}

}  // namespace
}  // namespace troupe::test

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const troupe::test::Scene scene;
  troupe::test::register_all(scene);
  benchmark::SetDefaultTimeUnit(benchmark::kMicrosecond);
  benchmark::RunSpecifiedBenchmarks();
}
