#include "core/ledger/transaction.hpp"
#include "core/placement/pod_claims.hpp"
#include "tests/support/bench.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/seeded_random.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

/// What a pod with that claim gets, or why it gets nothing.
std::string outcome_for(Bench& bench, const Object& claim) {
  const auto name = as<ResourceClaim>(claim)->name;
  bench.put(claim);
  bench.put(using_claims(pod(name), {name}));
  const CycleState state{*bench.ledger.find_pod(name)->pod, bench.ledger};
  const auto decision = Engine{bench.ledger}.decide(bench.profile(), state, Engine::Effort::plugins);
  if (decision.node.empty()) return *decision.message;
  const auto assignment = bench.profile().assignment_for(state, bench.ledger.nodes().find(decision.node).value());
  bench.apply(assignment);
  return devices_in(*assignment.claims.at(0).allocation);
}

constexpr std::string_view no_devices = "0/1 nodes are available: 1 cannot allocate all claims.";

TEST_CASE("a share goes to the fullest device that has room for it", "[devices]") {
  Bench bench{{node("n1"), gpu_class(), gpus_on("n1", 3, shared_gpu)}};
  const auto share = [&](const std::string& name, int gibibytes) {
    return outcome_for(bench, claim_for(name, cat("capacity: {requests: {memory: ", gibibytes, "Gi}}")));
  };
  CHECK(share("a", 70) == "n1/g0");
  CHECK(share("b", 20) == "n1/g1");
  CHECK(share("c", 10) == "n1/g0");
  CHECK(share("d", 81) == no_devices);
  CHECK(outcome_for(bench, claim_for("whole")) == "n1/g2");
}

TEST_CASE("a pod's claims can still be weighed once a fellow's promise is rolled back", "[devices]") {
  Bench bench{{node("n1"), node("n2"), gpu_class(), gpus_on("n1", 1), claim_for("c"), using_claims(pod("a"), {"c"}),
               using_claims(pod("b"), {"c"})}};
  const auto state_of = [&](const char* uid) { return CycleState{*bench.ledger.find_pod(uid)->pod, bench.ledger}; };
  const auto row_of = [&](const char* name) { return bench.ledger.nodes().find(name).value(); };
  Transaction transaction{bench.ledger};
  const auto mark = transaction.mark();
  transaction.assign(bench.profile().assignment_for(state_of("a"), row_of("n1")));
  const auto fellow = bench.ledger.find_pod("b")->pod;
  const PodClaims claims{CycleState{*fellow, bench.ledger}};
  transaction.rollback(mark);
  CHECK(claims.reaches(row_of("n1")));
  CHECK_FALSE(claims.reaches(row_of("n2")));
  CHECK(claims.sizes_on(row_of("n1")).asked == 0);
}

TEST_CASE("a search that cannot succeed ends without running into its bound", "[devices]") {
  std::string twins;
  std::string overlapping;
  std::string sets;
  for (int i = 0; i < 31; ++i) {
    for (const auto* side : {"a", "b"}) twins += cat("{name: ", side, i, ", attributes: {numa: {int: ", i, "}}},");
  }
  for (int gpu = 0; gpu < 4; ++gpu) {
    sets += cat("{name: s", gpu, ", counters: {memory: {value: 7}}},");
    for (int i = 0; i < 14; ++i)
      overlapping += cat("{name: p", gpu, "-", i, ", consumesCounters: [{counterSet: s", gpu,
                         ", counters: {memory: {value: ", 1 + (i % 2), "}}}]},");
  }
  const auto two_requests = [](int count) {
    const auto exactly = cat("exactly: {deviceClassName: gpu, count: ", count, "}");
    return claim_with("c", cat("requests: [{name: a, ", exactly, "}, {name: b, ", exactly, "}]"));
  };
  const std::vector<std::pair<Object, Object>> rows{
      {gpus_on("n1", 31), claim_for("c", "count: 32")},
      {gpus_on("n1", 31), two_requests(16)},
      {pool_of("n1", twins, "nodeName: n1"), claim_with("c",
                                                        "requests: [{name: a, exactly: {deviceClassName: gpu, count: "
                                                        "32}}], constraints: [{distinctAttribute: d.io/numa}]")},
      {pool_of("n1", overlapping, cat("nodeName: n1, sharedCounters: [", sets, "]")), claim_for("c", "count: 29")},
  };
  for (const auto& [pool, claim] : rows) {
    Bench bench{{node("n1"), gpu_class(), pool}};
    CHECK(outcome_for(bench, claim) == no_devices);
  }
}

TEST_CASE("a claim that troupe cannot judge keeps its pod waiting, and says why", "[devices]") {
  Bench bench{{node("n1"), gpu_class(), gpus_on("n1", 1)}};
  const auto selecting = [&](const std::string& name, std::string_view expression) {
    return outcome_for(bench, claim_for(name, cat("selectors: [{cel: {expression: \"", expression, "\"}}]")));
  };
  CHECK_THAT(selecting("typo", "device.attributes['d.io'].modle == 1"),
             Catch::Contains("claim default/typo: selector #0: CEL runtime error: no such key: modle"));
  CHECK_THAT(selecting("url", "isURL('a')"),
             Catch::Contains("claim default/url: selector #0") && Catch::Contains("isURL"));
  CHECK(outcome_for(bench, claim_with("c", "requests: [{name: r, exactly: {deviceClassName: fpga}}]")) ==
        "0/1 nodes are available: request r: device class fpga does not exist.");
}

TEST_CASE("DevicePacking scores waste, and the resource scores give way on nodes with GPUs", "[devices]") {
  Bench bench{{node("cpu").cpu(64), node("empty").cpu(64).has("nvidia.com/gpu: 8"),
               node("used").cpu(64).has("nvidia.com/gpu: 8"),
               pod("other").requests("cpu: 1, nvidia.com/gpu: 4").on("used")}};
  // 50 less a tenth of: the free GPUs over 50, and the GPUs that 59 CPUs would leave without a host.
  CHECK(bench.scores(pod("p").requests("cpu: 1, nvidia.com/gpu: 1"), PluginId::device_packing) ==
        std::vector<std::int64_t>{170, 210});
  CHECK(bench.scores(pod("p").cpu(59), PluginId::device_packing) == std::vector<std::int64_t>{250, 0, 0});
  CHECK(bench.scores(pod("p").cpu(32), PluginId::node_resources_fit) == std::vector<std::int64_t>{74, 0, 0});
  CHECK(bench.decide(pod("p").requests("nvidia.com/gpu: 1")).node == "used");
  CHECK(bench.decide(pod("p").cpu(1)).node == "cpu");

  const Bench own_strategy{{node("n1").has("nvidia.com/gpu: 8")},
                           "pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: LeastAllocated}}}]"};
  CHECK(own_strategy.scores(pod("p"), PluginId::device_packing).empty());
  CHECK(Bench{{node("n1")}}.scores(pod("p"), PluginId::device_packing).empty());
}

/// A small pool and one claim, with an allocator that tries every set of devices for every entry.
class BruteForce {
 public:
  explicit BruteForce(unsigned seed) : random_{seed} {
    devices_.resize(random_.between(2, 6));
    for (auto& each : devices_)
      each = {random_.between(0, 1), random_.between(0, 2), random_.one_in(3) ? 4 : 0,
              random_.one_in(3) ? random_.between(1, 3) : 0, random_.one_in(8)};
  }

  Object pool() const {
    std::string text;
    for (std::size_t i = 0; i < devices_.size(); ++i) {
      const auto& each = devices_[i];
      text += cat("{name: g", i, ", attributes: {sort: {int: ", each.sort, "}, numa: {int: ", each.numa, "}}");
      if (each.capacity > 0)
        text += cat(", allowMultipleAllocations: true, capacity: {cores: {value: ", each.capacity, "}}");
      if (each.draws > 0)
        text += cat(", consumesCounters: [{counterSet: s, counters: {memory: {value: ", each.draws, "}}}]");
      text += each.is_tainted ? ", taints: [{key: bad, effect: NoSchedule}]}," : "},";
    }
    return pool_of("n1", text, "nodeName: n1, sharedCounters: [{name: s, counters: {memory: {value: 4}}}]");
  }

  Object next_claim(const std::string& name) {
    requests_.assign(random_.between(1, 3), {});
    constraint_ = random_.between(0, 3);
    std::string text;
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      text += cat("{name: r", i, ", firstAvailable: [");
      for (int entry = random_.between(1, 2); entry > 0; --entry) {
        const auto& each = requests_[i].emplace_back(random_.between(1, 2), random_.between(-1, 1),
                                                     random_.one_in(3) ? random_.between(1, 3) : 0);
        text += cat("{name: e", requests_[i].size() - 1, ", deviceClassName: gpu, count: ", each.count);
        if (each.sort >= 0)
          text += cat(", selectors: [{cel: {expression: \"device.attributes['d.io'].sort == ", each.sort, "\"}}]");
        text += each.cores > 0 ? cat(", capacity: {requests: {cores: ", each.cores, "}}},") : "},";
      }
      text += "]},";
    }
    constexpr std::array constraints{"", "", "{matchAttribute: d.io/numa}", "{distinctAttribute: d.io/numa}"};
    return claim_with(name, cat("requests: [", text, "], constraints: [", constraints.at(constraint_), "]"));
  }

  /// Whether some choice works in which the first request takes that entry.
  bool is_possible_with(std::size_t first_entry) const { return search({}, 0, first_entry); }

  /// False if the allocation breaks a rule.
  bool accept(const Allocation& allocation) {
    Picks picks;
    for (const auto& result : allocation.results)
      picks.emplace_back(&requests_.at(result.request[1] - '0').at(result.request[4] - '0'),
                         std::stoul(result.device.substr(1)));
    for (const auto& entries : requests_) {
      const auto is_met = [&](const Entry& entry) {
        return std::ranges::count(std::views::keys(picks), &entry) == entry.count;
      };
      if (std::ranges::count_if(entries, is_met) != 1) return false;
    }
    if (std::set(picks.begin(), picks.end()).size() != picks.size() || !is_valid(picks)) return false;
    for (const auto& [entry, device] : picks) devices_[device].used += amount_of(*entry, devices_[device]);
    return true;
  }

 private:
  struct Gpu {
    int sort = 0;
    int numa = 0;
    /// 0 unless it is shared.
    int capacity = 0;
    int draws = 0;
    bool is_tainted = false;
    int used = 0;
  };
  struct Entry {
    int count = 0;
    int sort = 0;
    int cores = 0;
  };
  using Picks = std::vector<std::pair<const Entry*, std::size_t>>;

  static int amount_of(const Entry& entry, const Gpu& gpu) {
    return entry.cores > 0 ? entry.cores : std::max(1, gpu.capacity);
  }

  bool is_valid(const Picks& picks) const {
    auto after = devices_;
    std::set<int> numas;
    for (const auto& [entry, device] : picks) {
      auto& gpu = after[device];
      gpu.used += amount_of(*entry, gpu);
      numas.insert(gpu.numa);
      if (gpu.is_tainted || (entry->sort >= 0 && entry->sort != gpu.sort) || entry->cores > gpu.capacity ||
          gpu.used > std::max(1, gpu.capacity))
        return false;
    }
    int drawn = 0;
    for (const auto& gpu : after) drawn += gpu.used > 0 ? gpu.draws : 0;
    return drawn <= 4 && (constraint_ != 2 || numas.size() <= 1) && (constraint_ != 3 || numas.size() == picks.size());
  }

  bool search(const Picks& picks, std::size_t request, std::size_t first_entry) const {
    if (!is_valid(picks)) return false;
    if (request == requests_.size()) return true;
    for (std::size_t entry = 0; entry < requests_[request].size(); ++entry) {
      for (unsigned set = 0; set < 1U << devices_.size() && (request > 0 || entry == first_entry); ++set) {
        auto more = picks;
        for_each_bit(0, set, [&](NodeId device) { more.emplace_back(&requests_[request][entry], device); });
        if (std::popcount(set) == requests_[request][entry].count && search(more, request + 1, first_entry))
          return true;
      }
    }
    return false;
  }

  SeededRandom random_;
  std::vector<Gpu> devices_;
  std::vector<std::vector<Entry>> requests_;
  int constraint_ = 0;
};

TEST_CASE("the allocator finds devices exactly when brute force does, with the earliest entry", "[devices][property]") {
  int allocated = 0;
  int refused = 0;
  for (unsigned seed = 1; seed <= 600; ++seed) {
    INFO("seed " << seed);
    BruteForce model{seed};
    Bench bench{{node("n1"), gpu_class(), model.pool()}};
    for (const std::string name : {"a", "b", "c", "d"}) {
      const auto outcome = outcome_for(bench, model.next_claim(name));
      const bool has_first = model.is_possible_with(0);
      REQUIRE((outcome != no_devices) == (has_first || model.is_possible_with(1)));
      ++(outcome == no_devices ? refused : allocated);
      if (outcome == no_devices) continue;
      const auto& allocation = **bench.ledger.claims().find("default/" + name)->allocation();
      REQUIRE(allocation.results.front().request == (has_first ? "r0/e0" : "r0/e1"));
      REQUIRE(model.accept(allocation));
    }
  }
  CHECK(std::min(allocated, refused) > 400);
}

}  // namespace
}  // namespace troupe::test
