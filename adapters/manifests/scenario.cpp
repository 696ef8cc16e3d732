#include "adapters/manifests/scenario.hpp"

#include <numeric>
#include <ranges>

#include "adapters/codec/decode_claim.hpp"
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
    : start_{start},
      is_for_replay_{is_for_replay},
      kubernetes_version_{inventory.kubernetes_version()},
      input_{inventory},
      uids_made_{generation << 24U},
      notes_{inventory.notes()} {
  const auto& manifests = inventory.manifests();
  const std::size_t pods = std::ranges::count(manifests, pod_role, &Manifest::role);
  if (pods > limits::pods) throw InputError{too_many_pods(pods)};
  decoder_.set_kubernetes_version(kubernetes_version_);
  items_.reserve(input_.entries.size());
  for (const auto& [manifest, position, first, end] : input_.entries)
    items_.push_back({.manifest = manifest,
                      .position = position,
                      .pod_sets = std::span{input_.pod_sets}.subspan(first, end - first)});
  tell_what_is_left_out();
  // PriorityClasses, LimitRanges and RuntimeClasses may come after the pods that they apply to.
  read_all_but_pods();
  for (const auto& [name, each] : rules_.priority_classes)
    extras_.emplace_back(Shared<PriorityLevel>{{name, each.value, each.preemption_policy == "Never"}});
  read_watched_workloads();
  read_pods();
  link_resource_claims();
  if (inventory.has_changes()) remove_outdated_pods(inventory);
  expand_workloads();
  drop_unused_groups();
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
    manifest.blamed([&] { admit(spec, rules_); }, item.workload->template_path);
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
  for (auto& item : items_) {
    const auto& manifest = *item.manifest;
    if (manifest.role == pod_role) continue;
    const auto read =
        Overloaded{[](std::monostate) {}, [&](Kind kind) { item.object = dated(read_object(kind, manifest), item); },
                   [](const Controller*) {}, [&](RuleKind kind) { add_rule(kind, manifest, parse(manifest), rules_); }};
    manifest.blamed([&] {
      std::visit(read, manifest.role);
      if (manifest.role == Role{RuleKind::claim_template})
        claim_templates_[cat(manifest.ns, "/", manifest.name)] = decode_claim_spec(parse(manifest)["spec"]["spec"]);
    });
  }
}

void Scenario::read_watched_workloads() {
  for (const auto& [kind, text, manifest] : input_.watched) {
    auto json = parser_.parse(text).value();
    std::string without_status;
    // A replay runs its pods again from the start.
    if (is_for_replay_ && json["status"]) {
      auto whole = nlohmann::json::parse(text);
      whole.erase("status");
      json = parser_.parse(without_status = whole.dump()).value();
    }
    const auto name = json["metadata"]["name"].view();
    extras_.push_back(manifest->blamed([&, of = kind, &from = *manifest] {
      return decoder_.decode(of, json, {from.ns, name.empty() ? from.name : name});
    }));
  }
}

Object Scenario::read_object(Kind kind, const Manifest& manifest) {
  const auto json = parse(manifest);
  auto object = decoder_.decode(kind, json, {manifest.ns, manifest.name});
  std::visit(
      [&](const auto& held) {
        if constexpr (requires { held->flaws.front().message; }) {
          // A network's faults are told together, once it is whole.
          if ((bit_of(kind) & network_kinds) != 0) return;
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

/// `earlier` is the set that the pod was made from, or null if the input lacks that.
bool Scenario::is_up_to_date(const Pod& pod, const Item& workload_item, const WorkloadResource& pods,
                             const WorkloadResource* earlier) const {
  if (pods.keeps_old_pods) return true;
  if (earlier) return is_same_template(pods.pod_template, earlier->pod_template);
  const auto ordinal =
      pods.ordinal_labels.empty() ? std::nullopt : parse_integer(pod.labels->get(pods.ordinal_labels.front()));
  auto wanted = instantiate(pods, {pod.name, target_of(pod), ordinal.value_or(0)});
  workload_item.manifest->blamed([&] { admit(wanted, rules_); }, pods.template_path);
  return could_be_made_from(wanted, pod);
}

/// A pod of a workload that a preview changes or removes stays only if the workload, as it is now, would keep it.
void Scenario::remove_outdated_pods(const Inventory& inventory) {
  const WorkloadExpander expander{input_.pod_sets, pods_, nodes_};
  absl::flat_hash_map<const Pod*, const WorkloadResource*> outdated;
  for (const auto& item : items_) {
    if (item.manifest->role == pod_role && inventory.fate_of(*item.manifest) != Inventory::Fate::stays)
      outdated[as<Pod>(*item.object)];
  }
  for (const auto& earlier : input_.earlier_pod_sets) {
    for (const auto* pod : expander.pods_of(earlier)) {
      // Its own controller's template is the surest.
      if (!outdated[pod] || earlier.source == *pod->owner) outdated[pod] = &earlier;
    }
  }
  for (const auto& item : items_) {
    for (const auto& pods : item.manifest->is_change ? item.pod_sets : std::span<const WorkloadResource>{}) {
      auto own = expander.pods_of(pods);
      std::erase_if(own, [&](const Pod* pod) {
        return !is_up_to_date(*pod, item, pods, outdated[pod]) || pod->finished || pod->terminating;
      });
      for (const auto* pod : WorkloadExpander::kept_of(pods, std::move(own))) outdated.erase(pod);
    }
  }
  absl::erase_if(outdated, [](const auto& each) { return each.first->finished || each.first->terminating; });
  const auto is_outdated = [&](const Shared<Pod>& pod) { return outdated.contains(pod.get()); };
  std::ranges::copy_if(pods_, std::back_inserter(removed_pods_), is_outdated);
  std::erase_if(pods_, is_outdated);
  std::erase_if(items_, [&](const Item& item) {
    return item.manifest->role == pod_role && outdated.contains(as<Pod>(*item.object));
  });
}

void Scenario::expand_workloads() {
  const auto& sets = input_.pod_sets;
  if (sets.empty()) return;
  WorkloadExpander expander{sets, pods_, nodes_};
  auto total = pods_.size();
  for (const auto& item : items_) {
    for (const auto& pods : item.pod_sets) total += expander.vacancy_count(pods);
    if (total > limits::pods) throw InputError{cat(item.manifest->describe(), ": ", too_many_pods(total))};
  }
  std::vector<std::vector<WorkloadExpander::Vacancy>> vacancies(sets.size());
  for (const bool has_fixed_names : {true, false}) {
    for (std::size_t i = 0; i < sets.size(); ++i) {
      if (has_fixed_names ==
          (sets[i].replication == Replication::by_ordinal || sets[i].replication == Replication::single))
        vacancies[i] = expander.take_vacancies(sets[i]);
    }
  }
  for (const auto& workload : std::exchange(items_, {})) {
    items_.push_back(workload);
    for (const auto& pods : workload.pod_sets) {
      for (auto& vacancy : vacancies[&pods - sets.data()]) {
        auto& item = items_.emplace_back(Item{.manifest = workload.manifest,
                                              .workload = &pods,
                                              .vacancy = std::move(vacancy),
                                              .position = workload.position});
        item.object = create(spec_of(item), item);
      }
    }
  }
}

/// Running pods may name another PodGroup than the one that stands in for their controller's, or none.
void Scenario::drop_unused_groups() {
  const auto is_made = [](const Item& item) {
    return item.manifest->origin && !item.manifest->replaced && item.manifest->is_pod_group();
  };
  if (std::ranges::none_of(items_, is_made)) return;
  absl::flat_hash_set<std::string> named;
  for (const auto& item : items_) {
    if (const auto* pod = item.object ? as<Pod>(*item.object) : nullptr)
      named.insert(cat(pod->ns, "/", pod->membership->group));
  }
  std::erase_if(items_, [&](const Item& item) { return is_made(item) && !named.contains(key_of(*item.object)); });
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
      for (const auto& [name, json] : item.workload ? item.workload->claim_templates : FlatMap<std::string>{})
        create_from(parser_.parse(json).value(), cat(name, "-", pod->name), "");
      (item.workload ? parser_.parse(item.workload->template_json).value() : parse(*item.manifest))["spec"]["volumes"]
          .for_each([&](const Field& volume) {
            if (const auto each = volume["ephemeral"]["volumeClaimTemplate"])
              create_from(each, cat(pod->name, "-", volume["name"].view()), pod->uid);
          });
    });
  }
}

/// Gives each ResourceClaim the UID that it lacks. A pod that had none is known to the claims by its name alone.
void Scenario::link_resource_claims() {
  const auto is_claim = [](const Item& item) { return item.manifest->role == Role{Kind::resource_claim}; };
  if (std::ranges::none_of(items_, is_claim)) return;
  absl::flat_hash_map<std::string, std::string> made_uids;
  for (const auto& pod : pods_) {
    if (pod->uid.starts_with(made_uid_prefix)) made_uids[pod->full_name()] = pod->uid;
  }
  for (auto& item : items_ | std::views::filter(is_claim)) {
    auto claim = *as<ResourceClaim>(*item.object);
    const auto link = [&](const std::string& pod, std::string& uid) {
      if (const auto made = made_uids.find(cat(claim.ns, "/", pod)); made != made_uids.end()) uid = made->second;
    };
    if (claim.uid.empty()) claim.uid = cat("input-", item.position);
    if (item.manifest->owner.kind == "Pod") link(item.manifest->owner.name, claim.owner_uid);
    for (auto& consumer : claim.reserved_for) link(consumer.is_pod ? consumer.name : "", consumer.uid);
    item.object = Shared<ResourceClaim>{std::move(claim)};
  }
}

Claim Scenario::admit_claim(const Field& object, const std::string& ns, const std::string& name) const {
  auto claim = decode_claim(object);
  claim.ns = ns;
  claim.name = name;
  if (claim.volume.empty() && !storage_class_of(object)) claim.terms.storage_class = default_storage_class_;
  return claim;
}

/// Gives a Queue, a PodGroup, a Command or a DeviceClass the date and the UID that it lacks.
Object Scenario::dated(Object object, const Item& item) const {
  std::visit(
      [&](auto& held) {
        if constexpr (requires { held->version; }) {
          auto copy = *held;
          if (copy.created == WallTime{}) copy.created = birth_of(item);
          if (copy.uid.empty()) copy.uid = cat("input-", item.position);
          held = std::move(copy);
        } else if constexpr (std::is_same_v<std::decay_t<decltype(*held)>, DeviceClass>) {
          auto copy = *held;
          // The API server keeps whole seconds, so classes that are applied together are equally old.
          if (copy.created == WallTime{}) copy.created = start_;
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

void Scenario::tell_what_is_left_out() {
  constexpr std::size_t most_notes = 20;
  const auto& all = input_.notes;
  for (const auto& [manifest, note] : std::span{all}.first(std::min(most_notes, all.size())))
    notes_.push_back(cat("note: ", manifest->describe(), ": ", note));
  if (all.size() > most_notes)
    notes_.push_back(cat("note: ", all.size() - most_notes, " more notes on pods that are left out are not shown"));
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
