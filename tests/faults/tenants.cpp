#include "tests/faults/tenants.hpp"

#include "tests/support/builders.hpp"

namespace troupe::test {
namespace {

constexpr int node_names = 5;
constexpr int tenant_names = 2;

Json named(const std::string& name, const std::string& yaml) {
  auto object = from_yaml(yaml);
  object["metadata"]["name"] = name;
  return object;
}

}  // namespace

Tenants::Tenants(ApiServer& server, SeededRandom& dice) : server_{server}, dice_{dice} {
  if (dice_.percent(50)) devices_.emplace(server_, dice_);
  server_.create(Kind::name_space, named("default", ""));
  server_.create(Kind::priority_class, named("high", "value: 9"));
  for (int i = 1; i < node_names; ++i) add_node(cat("n", i), dice_.between(3, 8));
  for (int i = 1; i <= tenant_names; ++i) {
    add_queue(cat("queue", i));
    add_quota(cat("quota", i));
  }
}

void Tenants::act() {
  const auto node = cat("n", dice_.between(1, node_names));
  const auto queue = cat("queue", dice_.between(1, tenant_names));
  const auto quota = cat("quota", dice_.between(1, tenant_names));
  const auto job = cat("job", dice_.between(1, 6));
  auto pod = with_quirks(random_pod());
  pod["metadata"]["name"] = cat("lone", dice_.between(1, 14));
  const auto other_pod = server_.all(Kind::pod).empty() ? "" : dice_.one_of(server_.all(Kind::pod)).first;
  const auto capacity = from_yaml(cat("status: {allocatable: {cpu: ", dice_.between(2, 8), "}}"));
  const Json cordon{{"spec", {{"unschedulable", dice_.percent(50)}}}};

  // Each with its weight.
  const std::vector<std::pair<int, std::function<void()>>> actions{
      {30, [&] { server_.create(Kind::pod, pod); }},
      {12, [&] { server_.remove(Kind::pod, other_pod); }},
      {14, [&] { add_job(job); }},
      {3, [&] { add_foreign_job(cat("foreign", dice_.between(1, 2))); }},
      {4, [&] { end_job(job); }},
      {4, [&] { add_node(node, dice_.between(3, 8)); }},
      {3, [&] { server_.patch(Kind::node, node, capacity); }},
      {3, [&] { server_.patch(Kind::node, node, cordon); }},
      {2, [&] { server_.remove(Kind::node, node); }},
      {2, [&] { server_.patch(Kind::node, node, {{"metadata", {{"labels", {{"rack", random_rack()}}}}}}); }},
      {3, [&] { add_queue(queue); }},
      {2, [&] { server_.patch(Kind::queue, queue, random_limit(Kind::queue)); }},
      {1, [&] { server_.remove(Kind::queue, queue); }},
      {3, [&] { add_quota(quota); }},
      {2, [&] { server_.patch(Kind::quota, quota, random_limit(Kind::quota)); }},
      {1, [&] { server_.remove(Kind::quota, quota); }}};
  std::vector<const std::function<void()>*> lots;
  for (const auto& [weight, action] : actions) lots.insert(lots.end(), weight, &action);
  (*dice_.one_of(lots))();
}

void Tenants::tend() {
  std::vector<std::string> ended;
  for (const auto& [name, pod] : server_.all(Kind::pod)) {
    if (pod["metadata"].contains("deletionTimestamp") && !is_sticky(pod) && dice_.percent(40)) ended.push_back(name);
  }
  for (const auto& name : ended) server_.remove(Kind::pod, name);
  for (const auto& [name, pods] : jobs_) {
    for (const auto& pod : pods) {
      if (!server_.all(Kind::pod).contains(name_in(pod)) && dice_.percent(70)) server_.create(Kind::pod, pod);
    }
  }
  if (devices_) devices_->tend();
}

void Tenants::make_room() {
  for (const auto& [name, pod] : ApiServer::Collection{server_.all(Kind::pod)}) {
    if (is_sticky(pod)) server_.patch(Kind::pod, name, from_yaml("metadata: {annotations: {sticky: null}}"));
  }
  for (auto& [name, pods] : jobs_) {
    for (auto& pod : pods) pod["metadata"]["annotations"].erase("sticky");
  }
  for (int i = 1; i <= 24; ++i) {
    server_.create(Kind::node, node(cat("spare", i)).cpu(16).labels(cat("rack: r", i % 2)).json());
    if (devices_) devices_->publish(cat("spare", i), 16);
  }
  for (int i = 1; i <= tenant_names; ++i) {
    if (!server_.all(Kind::queue).contains(cat("queue", i))) add_queue(cat("queue", i));
    server_.patch(Kind::queue, cat("queue", i), from_yaml("spec: {capability: null}"));
    server_.patch(Kind::quota, cat("quota", i), from_yaml("spec: {max: {cpu: 1000}}"));
  }
}

void Tenants::add_node(const std::string& name, int cores) {
  server_.create(Kind::node, node(name).cpu(cores).labels("rack: " + random_rack()).json());
  if (devices_) devices_->publish(name, dice_.between(2, 4));
}

void Tenants::add_queue(const std::string& name) {
  auto queue = random_limit(Kind::queue);
  queue["metadata"]["name"] = name;
  server_.create(Kind::queue, queue);
}

void Tenants::add_quota(const std::string& name) {
  auto quota = random_limit(Kind::quota);
  quota["metadata"]["name"] = name;
  server_.create(Kind::quota, quota);
}

void Tenants::add_job(const std::string& name) {
  end_job(name);
  const int minimum = dice_.between(1, 4);
  const auto* priority = dice_.percent(25) ? "high" : "''";
  // A job keeps its queue, so that a queue's use can be counted from its pods' names.
  server_.create(Kind::pod_group,
                 named(name, cat("metadata: {annotations: {sla-waiting-time: 20s}}, spec: {minMember: ", minimum,
                                 ", queue: queue", 1 + (name.back() % 2), ", priorityClassName: ", priority,
                                 requires_a_rack(name) ? ", networkTopology: {highestTierName: rack}}" : "}")));
  auto member = random_pod();
  member["metadata"]["annotations"]["scheduling.k8s.io/group-name"] = name;
  for (int i = minimum + dice_.between(0, 1); i > 0; --i) {
    member["metadata"]["name"] = cat(name, "-", i);
    jobs_[name].push_back(with_quirks(member));
  }
}

void Tenants::add_foreign_job(const std::string& name) {
  for (const int index : {1, 2}) {
    server_.create(Kind::pod, pod(cat(name, "-", index))
                                  .cpu(1)
                                  .spec(cat("schedulerName: ", foreign_scheduler))
                                  .metadata(cat("annotations: {scheduling.k8s.io/group-name: ", name, "}"))
                                  .json());
  }
  if (!server_.all(Kind::pod_group).contains(name))
    server_.create(Kind::pod_group, named(name, "spec: {minMember: 2, queue: queue1}"));
}

void Tenants::end_job(const std::string& name) {
  for (const auto& pod : jobs_[name]) server_.remove(Kind::pod, name_in(pod));
  jobs_.erase(name);
  server_.remove(Kind::pod_group, name);
}

Json Tenants::random_pod() {
  auto made = pod("").cpu(dice_.between(1, 3));
  if (dice_.percent(25)) made.priority(5);
  if (dice_.percent(40)) made.labels(cat(quota_key::name, ": quota", dice_.between(1, tenant_names)));
  if (dice_.percent(20)) {
    const auto app = cat("app", dice_.between(1, 3));
    made.labels("app: " + app).must("podAntiAffinity", over(app, "kubernetes.io/hostname"));
  }
  // No pod keeps to its limit here, so some are evicted for that.
  if (dice_.percent(25)) made.metadata(cat("annotations: {troupe/time-limit: ", dice_.between(5, 90), "s}"));
  if (dice_.percent(20)) made.spec(cat("activeDeadlineSeconds: ", dice_.between(30, 600)));
  auto json = made.json();
  if (devices_) devices_->add_requests(json);
  return json;
}

Json Tenants::with_quirks(Json pod) {
  for (const auto* quirk : {"guarded", "sticky"}) {
    if (dice_.percent(6)) pod["metadata"]["annotations"][quirk] = "yes";
  }
  return pod;
}

Json Tenants::random_limit(Kind kind) {
  const int least = dice_.between(1, 4);
  const int most = dice_.between(5, 12);
  return from_yaml(kind == Kind::queue ? cat("spec: {weight: ", least, ", capability: {cpu: ", most, "}}")
                                       : cat("spec: {min: {cpu: ", least, "}, max: {cpu: ", most, "}}"));
}

}  // namespace troupe::test
