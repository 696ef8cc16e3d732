#include "core/federation/copy_syncer.hpp"

namespace troupe {
namespace {

using Act = CopySyncer::Act;
using Aim = SyncGoal::Aim;

struct ActWords {
  /// The prefix of the status, to which `Failed` or `TimedOut` is appended.
  std::string_view status;
  std::string_view verb;
  EventType success;
  EventType failure;
};

constexpr ActWords update_words{
    "Update", "update", {"Normal", "UpdateInCluster", "Updating"}, {"Warning", "UpdateInClusterFailed", "Updating"}};

/// By Act.
constexpr std::array<ActWords, 6> act_words{{
    {"Creation",
     "create",
     {"Normal", "CreateInCluster", "Creating", false},
     {"Warning", "CreateInClusterFailed", "Creating"}},
    update_words,
    {"Deletion",
     "delete",
     {"Normal", "DeleteInCluster", "Deleting", false},
     {"Warning", "DeleteInClusterFailed", "Deleting"}},
    update_words,
    {"LabelRemoval", "release", update_words.success, update_words.failure},
    {"Retrieval", "read", {}, {"Warning", "RetrievalFailed", "Reading"}},
}};

CopySyncer::Request labelling(const SyncGoal& order, const Tree& object, bool on) {
  const Tree patch{{"metadata",
                    {{"resourceVersion", text_at(object, "metadata", "resourceVersion")},
                     {"labels", {{managed_label, on ? Tree("true") : Tree()}}}}}};
  return {on ? Act::label : Act::unlabel, {"PATCH", order.type->target.path_of(order.key), {}, patch}};
}

bool is_hosts_own(const SyncGoal& order, const Tree& object) {
  return !order.host_uid.empty() && part(object, "metadata", "uid") == order.host_uid;
}

}  // namespace

std::optional<CopySyncer::Request> CopySyncer::advance(const SyncGoal& order, Instant now) {
  if (is_busy_ || order.aim == Aim::leave) return std::nullopt;
  const std::tuple basis{order.aim, order.aim == Aim::ensure_present ? desired_hash(*order.federated, order.member) : 0,
                         order.copy ? observed_version(*order.copy) : ""};
  if (std::exchange(basis_, basis) != basis) {
    not_before_ = Instant::min();
    failures_ = 0;
    is_proven_absent_ = false;
  }
  is_done_ = false;
  if (now < not_before_) return std::nullopt;

  std::optional<Request> request;
  if (must_look_ && (order.copy || order.aim == Aim::ensure_present)) {
    request = {Act::look, {.path = order.type->target.path_of(order.key)}};
  } else {
    request = order.aim == Aim::ensure_present ? towards_copy(order) : towards_none(order);
  }
  is_busy_ = request.has_value();
  if (is_done_) status_.clear();
  if (!request && !is_done_) not_before_ = now + federation_recheck;
  return request;
}

std::optional<CopySyncer::Request> CopySyncer::towards_copy(const SyncGoal& order) {
  if (const auto stranger = std::exchange(stranger_, {}); !order.copy && !stranger->is_null()) {
    if (is_hosts_own(order, *stranger)) return labelling(order, *stranger, true);
    status_ = "AlreadyExists";
    must_look_ = true;
    return std::nullopt;
  }
  is_done_ = order.copy &&
             (is_hosts_own(order, *order.copy) || written_ == std::pair{std::get<1>(basis_), std::get<2>(basis_)});
  if (is_done_) return std::nullopt;
  if (order.copy && is_being_deleted(*order.copy)) {
    status_ = "WaitingForRemoval";
    return std::nullopt;
  }
  auto desired = desired_copy(*order.type, *order.federated, order.member, order.copy);
  if (const auto* failure = std::get_if<CopyFailure>(&desired)) {
    if (std::exchange(status_, failure->status) != failure->status) complaint_ = failure->cause;
    return std::nullopt;
  }
  const auto& target = order.type->target;
  if (order.copy)
    return Request{Act::update, {"PUT", target.path_of(order.key), {}, std::get<Tree>(std::move(desired))}};
  return Request{Act::create,
                 {"POST",
                  target.path(target.namespaced ? namespace_in(*order.federated) : ""),
                  {},
                  std::get<Tree>(std::move(desired))}};
}

std::optional<CopySyncer::Request> CopySyncer::towards_none(const SyncGoal& order) {
  const auto path = order.type->target.path_of(order.key);
  if (!order.copy) {
    is_done_ = order.aim != Aim::confirm_absent || is_proven_absent_;
    return is_done_ ? std::nullopt : std::optional<Request>{{Act::look, {.path = path}}};
  }
  if (order.aim == Aim::release || is_hosts_own(order, *order.copy)) return labelling(order, *order.copy, false);
  status_ = "WaitingForRemoval";
  if (is_being_deleted(*order.copy)) return std::nullopt;
  const auto& metadata = part(*order.copy, "metadata");
  const Tree options{
      {"apiVersion", "v1"},
      {"kind", "DeleteOptions"},
      {"propagationPolicy", "Background"},
      {"preconditions", {{"uid", part(metadata, "uid")}, {"resourceVersion", part(metadata, "resourceVersion")}}}};
  return Request{Act::remove, {"DELETE", path, {}, options}};
}

std::optional<std::pair<const EventType*, std::string>> CopySyncer::settle(Act act, const ApiReply& reply,
                                                                           Instant now) {
  const auto& words = act_words.at(static_cast<std::size_t>(act));
  is_busy_ = false;
  if (act == Act::look && (reply.ok() || reply.status == 404)) {
    must_look_ = false;
    is_proven_absent_ = !reply.ok() || !is_managed(*reply.body);
    stranger_ = reply.ok() && !is_managed(*reply.body) ? reply.body : Document{};
    return std::nullopt;
  }
  if (reply.ok()) {
    if (act == Act::create || act == Act::update) written_ = {std::get<1>(basis_), observed_version(*reply.body)};
    must_look_ = act == Act::remove;
    return {{&words.success, cat(words.verb, words.verb.ends_with('e') ? "d" : "", " the copy")}};
  }
  constexpr unsigned most_conflicts = 5;
  must_look_ = reply.status == 409 || (reply.status == 404 && act != Act::create);
  if (must_look_ && ++failures_ <= most_conflicts) return std::nullopt;
  fail(act, reply, now);
  return {{&words.failure, cat("cannot ", words.verb, " the copy: ", reply.error)}};
}

void CopySyncer::fail(Act act, const ApiReply& reply, Instant now) {
  const bool names_timeout = reply.timed_out && act != Act::look && act != Act::unlabel;
  status_ = cat(act_words.at(static_cast<std::size_t>(act)).status, names_timeout ? "TimedOut" : "Failed");
  not_before_ = now + doubling_delay(first_federation_retry, longest_federation_retry, ++failures_);
}

}  // namespace troupe
