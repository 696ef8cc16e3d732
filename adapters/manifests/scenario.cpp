#include "adapters/manifests/scenario.hpp"

#include <numeric>

#include "adapters/codec/decode_pod.hpp"
#include "adapters/codec/decode_storage.hpp"
#include "adapters/codec/limits.hpp"
#include "adapters/manifests/decode_manifest.hpp"
#include "core/model/overloaded.hpp"

namespace troupe {
namespace {

const Role pod_role{Kind::pod};
constexpr std::string_view made_uid_prefix = "00000000-0000-4000-8000-";

std::string too_many_pods(std::size_t count) {
  return cat("the input would have ", count, " pods, above the limit of ", limits::pods);
}

}  // namespace

Scenario::Scenario(const Inventory& inventory, WallTime start, std::uint64_t generation, bool is_for_replay)
    : start_{start}, is_for_replay_{is_for_replay}, uids_made_{generation << 24U}, notes_{inventory.notes()} {
  const auto& manifests = inventory.manifests();
  const std::size_t pods = std::ranges::count(manifests, pod_role, &Manifest::role);
  if (pods > limits::pods) throw InputError{too_many_pods(pods)};
  items_.reserve(manifests.size());
  for (const auto& manifest : manifests) items_.push_back({.manifest = &manifest, .position = std::ssize(items_)});
  // PriorityClasses, LimitRanges and RuntimeClasses may come after the pods that they apply to.
  read_all_but_pods();
  for (const auto& [name, each] : rules_.priority_classes)
    extras_.emplace_back(Shared<PriorityLevel>{{name, each.value, each.preemption_policy == "Never"}});
  read_pods();
  expand_workloads();
  create_claims();

  const auto holds_none = [](const Shared<Node>& node) { return !node->allocatable.contains(resource::pods); };
  if (const auto node = std::ranges::find_if(nodes_, holds_none); node != nodes_.end()) {
    notes_.push_back(
        cat("warning: Node ", (*node)->name, " lists no `pods` under status.allocatable, so no pod fits on it"));
  }
}

PodSpec Scenario::spec_of(const Item& item) {
  const auto& manifest = *item.manifest;
  PodSpec spec;
  if (item.workload) {
    spec = instantiate(*item.workload, *item.vacancy);
    manifest.blamed([&] { admit(spec, rules_); }, FieldPath{} / "spec" / "template");
    return spec;
  }
  manifest.blamed([&] {
    decode_pod(parse(manifest), spec);
    spec.pod.ns = manifest.ns;
    spec.pod.name = manifest.name;
    if (spec.pod.uid.empty()) admit(spec, rules_);
  });
  return spec;
}

void Scenario::read_all_but_pods() {
  for (std::size_t i = 0; i < items_.size(); ++i) {
    auto& item = items_[i];
    const auto& manifest = *item.manifest;
    if (manifest.role == pod_role) continue;
    const auto read =
        Overloaded{[](std::monostate) {}, [&](Kind kind) { item.object = dated(read_object(kind, manifest), item); },
                   [&](WorkloadKind kind) {
                     workloads_.push_back(decode_workload(kind, manifest, parse(manifest)));
                     workload_items_.push_back(i);
                     if (auto controller = controller_of(workloads_.back())) extras_.push_back(std::move(*controller));
                   },
                   [&](RuleKind kind) { add_rule(kind, manifest, parse(manifest), rules_); }};
    manifest.blamed([&] { std::visit(read, manifest.role); });
  }
}

Object Scenario::read_object(Kind kind, const Manifest& manifest) {
  const auto json = parse(manifest);
  auto object = decoder_.decode(kind, json, {manifest.ns, manifest.name});
  std::visit(
      [&](const auto& held) {
        if constexpr (requires { held->flaws.front().message; }) {
          for (const auto& flaw : held->flaws) warn_of(manifest, flaw.message);
        }
      },
      object);
  if (kind == Kind::node) nodes_.push_back(std::get<Shared<Node>>(object));
  if (const auto* storage_class = as<StorageClass>(object); storage_class && storage_class->is_default)
    default_storage_class_ = storage_class->name;
  if (kind != Kind::volume) return object;
  auto volume = *as<Volume>(object);
  volume.available |= !json["status"]["phase"] || json["status"]["phase"].view() == "Pending";
  if (manifest.is_of_snapshot) volume.claim.uid.clear();
  return Shared<Volume>{std::move(volume)};
}

void Scenario::read_pods() {
  std::size_t copies = 0;
  for (auto& item : items_) {
    if (item.manifest->role != pod_role) continue;
    auto spec = spec_of(item);
    // A copied pod is a new pod: the API server would give it a UID of its own.
    if (!spec.pod.uid.empty() && !uids_.insert(spec.pod.uid).second) {
      if (!spec.pod.uid.starts_with(made_uid_prefix) && ++copies == 1)
        notes_.push_back(
            cat("warning: ", item.manifest->describe(), " has the UID of an earlier pod, and gets a new one"));
      spec.pod.uid.clear();
    }
    item.object = pods_.emplace_back(create(std::move(spec), item));
  }
}

void Scenario::expand_workloads() {
  if (workloads_.empty()) return;
  WorkloadExpander expander{workloads_, pods_, nodes_};
  std::vector<std::size_t> order(workloads_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](std::size_t i) { return workloads_[i].kind == WorkloadKind::stateful_set; });

  auto total = pods_.size();
  for (std::size_t i = 0; i < workloads_.size(); ++i) {
    total += expander.vacancy_count(workloads_[i]);
    if (total > limits::pods)
      throw InputError{cat(items_[workload_items_[i]].manifest->describe(), ": ", too_many_pods(total))};
  }
  std::vector<std::vector<WorkloadExpander::Vacancy>> vacancies(workloads_.size());
  for (const auto i : order) vacancies[i] = expander.take_vacancies(workloads_[i]);

  std::vector<Item> merged;
  for (std::size_t i = 0, next = 0; i < items_.size(); ++i) {
    merged.push_back(std::move(items_[i]));
    if (next == workloads_.size() || workload_items_[next] != i) continue;
    const auto* manifest = merged.back().manifest;
    const auto position = merged.back().position;
    for (auto& vacancy : vacancies[next]) {
      auto& item = merged.emplace_back(Item{
          .manifest = manifest, .workload = &workloads_[next], .vacancy = std::move(vacancy), .position = position});
      item.object = create(spec_of(item), item);
    }
    ++next;
  }
  items_ = std::move(merged);
}

/// Gives the input's claims their default class, and adds those of StatefulSets and of ephemeral volumes.
void Scenario::create_claims() {
  absl::flat_hash_set<std::string> keys;
  for (auto& item : items_) {
    if (item.manifest->role != Role{Kind::claim}) continue;
    item.object = Shared<Claim>{admit_claim(parse(*item.manifest), item.manifest->ns, item.manifest->name)};
    keys.insert(key_of(*item.object));
  }
  for (const auto& item : items_) {
    const auto* pod = item.object ? as<Pod>(*item.object) : nullptr;
    if (!pod || !pod->needs_node() || pod->constraints->claims.empty()) continue;
    const auto create_from = [&](const Field& claim_template, const std::string& name, const std::string& owner) {
      auto claim = admit_claim(claim_template, pod->ns, name);
      claim.owner_uid = owner;
      if (keys.insert(claim.full_name()).second) extras_.emplace_back(Shared<Claim>{std::move(claim)});
    };
    item.manifest->blamed([&] {
      const auto spec = parse(*item.manifest)["spec"];
      spec["volumeClaimTemplates"].for_each(
          [&](const Field& each) { create_from(each, cat(each["metadata"]["name"].view(), "-", pod->name), ""); });
      (item.workload ? spec["template"]["spec"] : spec)["volumes"].for_each([&](const Field& volume) {
        if (const auto each = volume["ephemeral"]["volumeClaimTemplate"])
          create_from(each, cat(pod->name, "-", volume["name"].view()), pod->uid);
      });
    });
  }
}

Claim Scenario::admit_claim(const Field& object, const std::string& ns, const std::string& name) const {
  auto claim = decode_claim(object);
  claim.ns = ns;
  claim.name = name;
  if (claim.volume.empty() && !storage_class_of(object)) claim.terms.storage_class = default_storage_class_;
  return claim;
}

/// Gives a Queue, a PodGroup or a Command the date and the UID that it lacks.
Object Scenario::dated(Object object, const Item& item) const {
  std::visit(
      [&](auto& held) {
        if constexpr (requires { held->version; }) {
          auto copy = *held;
          if (copy.created == WallTime{}) copy.created = birth_of(item);
          if (copy.uid.empty()) copy.uid = cat("input-", item.position);
          held = std::move(copy);
        }
      },
      object);
  return object;
}

/// Each flaw is told once, since finding a line takes a pass over the file.
void Scenario::warn_of(const Manifest& manifest, const std::string& flaw) {
  constexpr std::size_t most_flaws = 20;
  if (flaws_told_.size() > most_flaws || !flaws_told_.insert(flaw).second) return;
  notes_.push_back(flaws_told_.size() > most_flaws ? "warning: more warnings are not shown"
                                                   : cat("warning: ", manifest.describe(), ": ", flaw));
}

Shared<Pod> Scenario::create(PodSpec spec, Item& item) {
  for (const auto& flaw : spec.membership.flaws) warn_of(*item.manifest, flaw);
  if (const auto text = trimmed(spec.run_time); is_for_replay_ && !text.empty()) {
    if (const auto run_time = parse_duration(text); run_time >= 0s) item.run_time = run_time;
    if (!item.run_time)
      warn_of(*item.manifest,
              cat("troupe/run-time ", in_quotes(text), " is not a duration such as 10m, and is ignored"));
  }
  auto& pod = spec.pod;
  while (pod.uid.empty()) {
    pod.uid = cat(made_uid_prefix, absl::StrCat(absl::Hex(++uids_made_, absl::kZeroPad12)));
    if (!uids_.insert(pod.uid).second) pod.uid.clear();
  }
  if (pod.created == WallTime{}) pod.created = birth_of(item);
  return decoder_.compact(std::move(spec));
}

Field Scenario::parse(const Manifest& manifest) {
  const auto object = parser_.parse(manifest.json);
  if (!object) throw std::logic_error{"an object that parsed once does not parse again"};
  return *object;
}

}  // namespace troupe
