#pragma once

#include <functional>

#include "core/binding/writes.hpp"
#include "core/config/extenders.hpp"
#include "core/placement/extender_calls.hpp"

namespace troupe {

// The bodies of calls to an extender, and what its replies mean. Each reader throws std::runtime_error for a reply
// that reports an error or makes no sense, and has then changed nothing.

/// An object's whole JSON, or empty if it is gone.
using JsonSource = std::function<std::string(Kind kind, const std::string& key)>;

/// For the filter and prioritize verbs: the nodes that are still kept.
std::string nodes_request(const ExtenderConfig& extender, const Pod& pod, std::span<const ExtenderNodeResult> nodes,
                          const JsonSource& json_of);
void read_filter_reply(const ExtenderConfig& extender, std::string_view body, std::vector<ExtenderNodeResult>& nodes);
void read_prioritize_reply(const ExtenderConfig& extender, std::string_view body,
                           std::vector<ExtenderNodeResult>& nodes);

std::string preempt_request(const ExtenderConfig& extender, const Pod& pod,
                            std::span<const ExtenderCandidateResult> candidates, std::span<const Shared<Pod>> victims,
                            const JsonSource& json_of);
void read_preempt_reply(std::string_view body, std::vector<ExtenderCandidateResult>& candidates);

std::string bind_request_body(const Binding& binding);
void read_bind_reply(std::string_view body);

}  // namespace troupe
