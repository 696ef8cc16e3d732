#pragma once

#include <functional>

#include "core/binding/writes.hpp"
#include "core/config/extenders.hpp"
#include "core/placement/extender_calls.hpp"

namespace troupe {

// Encodes requests to an extender and decodes its replies. Each `read_` function throws std::runtime_error, and changes
// nothing, if the reply reports an error or is malformed.

/// An object's whole JSON, or empty if it is gone.
using JsonSource = std::function<std::string(Kind kind, const std::string& key)>;

/// The ExtenderArgs for filter and prioritize, with the nodes that have not been filtered out.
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
