#include <thread>

#include <nlohmann/json.hpp>

#include "adapters/extender/blocking_transport.hpp"
#include "adapters/kube/api_session.hpp"
#include "adapters/kube/object_client.hpp"
#include "adapters/kube/reflector.hpp"
#include "cli/commands.hpp"
#include "cli/tree_tables.hpp"
#include "core/ledger/ledger.hpp"
#include "core/status/queue_rules.hpp"

namespace troupe {
namespace {

Shared<Queue> read_queue(ApiSession& api, const std::string& name) {
  const auto queue = api.call({ObjectCall::Verb::read, Shared<Queue>{{.name = name}}});
  if (!queue) throw std::runtime_error{cat("there is no Queue ", in_quotes(name))};
  return std::get<Shared<Queue>>(*queue);
}

/// False if the cluster has no Command CRD.
bool send_command(ApiSession& api, const Queue& queue, QueueAction action) {
  const auto& commands = info_of(Kind::command);
  const nlohmann::json body{{"apiVersion", commands.api_version},
                            {"kind", commands.name},
                            {"metadata", {{"generateName", "troupe-"}}},
                            {"action", name_of(action)},
                            {"target",
                             {{"apiVersion", info_of(Kind::queue).api_version},
                              {"kind", "Queue"},
                              {"name", queue.name},
                              {"uid", queue.uid}}}};
  const auto reply = api.send({.method = "POST",
                               .path = collection_path(commands.api_version, commands.plural, "default"),
                               .body = to_body(body)});
  if (reply.status == 404) return false;
  if (!reply.ok()) throw std::runtime_error{cat("cannot create a Command: ", describe_failure(reply))};
  const Shared<Command> command{{.ns = "default", .name = text_in(reply, "metadata", "name")}};
  for (const auto give_up = std::chrono::steady_clock::now() + 30s; api.call({ObjectCall::Verb::read, command});
       std::this_thread::sleep_for(100ms)) {
    if (std::chrono::steady_clock::now() < give_up) continue;
    throw std::runtime_error{cat("the Command ", key_of(command),
                                 " has waited 30 s, and still stands; is troupe running, with Commands on?")};
  }
  return true;
}

}  // namespace

void list_queues(const ClusterOptions& cluster, const std::vector<std::string>& scheduler_names, bool as_json,
                 std::ostream& out) {
  ApiSession api{connect(cluster)};
  ReflectorCache mirror;
  api.list({Kind::queue}, mirror);
  if (mirror.cache.access.absent != 0)
    throw std::runtime_error{"the cluster has no Queue CRD; `troupe crds | kubectl apply -f -` installs it"};
  for_each_kind(kinds_of(Feature::gangs) | bit_of(Kind::pod_group), [&](Kind kind) {
    if ((versions_of(kind) & (bit_of(kind) - 1) & ~mirror.cache.access.absent) == 0) api.list({kind}, mirror);
  });
  api.list({Kind::node, Kind::name_space, Kind::pod}, mirror);
  const auto serves = [&](const Pod& pod) {
    return scheduler_names.empty() || std::ranges::count(scheduler_names, *pod.scheduler_name) > 0;
  };
  Ledger ledger{{serves}};
  fill(ledger, mirror.cache);
  as_json ? print_items(queue_items(ledger), out) : print_aligned(queue_table(ledger), "", out);
}

void command_queue(const ClusterOptions& cluster, const std::string& name, bool open, std::ostream& out) {
  ApiSession api{connect(cluster)};
  const auto action = open ? QueueAction::open : QueueAction::close;
  auto queue = read_queue(api, name);
  const auto parent = name == root_queue
                          ? std::nullopt
                          : api.call({ObjectCall::Verb::read, Shared<Queue>{{.name = queue->spec.parent}}});
  const auto parent_state = parent ? as<Queue>(*parent)->state : QueueState::open;
  if (const auto refusal = refusal_of(action, *queue, parent_state); !refusal.empty())
    throw std::runtime_error{cat("queue ", name, ": ", refusal)};

  if (!send_command(api, *queue, action)) {
    // The controller obeys a state that is written for it. Two writes are the most that an action takes.
    for (int writes = 0; writes < 2; ++writes) {
      queue = read_queue(api, name);
      const auto write = next_write(*queue, queue->usage, parent_state, action);
      if (write)
        api.call({write->annotates ? ObjectCall::Verb::annotate : ObjectCall::Verb::write_status,
                  Shared<Queue>{write->wanted}});
    }
  }
  const auto state = read_queue(api, name)->state;
  if (open ? !is_open(state) : !is_shut(state))
    throw std::runtime_error{cat("queue ", name, " is still ", name_of(state), "; its events may say why")};
  out << printable(cat("queue ", name, " is ", name_of(state))) << '\n';
}

}  // namespace troupe
