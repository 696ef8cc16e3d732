#include "adapters/kube/discovery.hpp"

#include "adapters/codec/field.hpp"
#include "adapters/kube/api.hpp"

namespace troupe {
namespace {

/// Only 404 means absent. After any other failure nothing is known.
std::optional<std::vector<std::string>> resources_in(const HttpReply& reply) {
  if (reply.status == 404) return std::vector<std::string>{};
  JsonParser parser;
  const auto list = reply.ok() ? parser.parse(reply.body) : std::nullopt;
  if (!list) return std::nullopt;
  try {
    auto names = (*list)["resources"].collect([](const Field& resource) { return resource["name"].text(); });
    std::ranges::sort(names);
    return names;
  } catch (const FieldError&) {
    return std::nullopt;
  }
}

}  // namespace

Instant Discovery::next_due() const {
  auto due = never;
  for (const auto& [name, group] : groups_) due = std::min(due, group.due);
  return due;
}

void Discovery::hurry(const std::string& group_version, Instant now) {
  const auto found = groups_.find(group_version);
  if (found == groups_.end() || now < found->second.asked_at + 500ms || found->second.due == never) return;
  found->second.due = now;
  found->second.awaited = true;
}

bool Discovery::is_current() const {
  return std::ranges::none_of(groups_, [](const auto& entry) { return entry.second.awaited; });
}

std::optional<Call> Discovery::next_call(Instant now) {
  auto& [name, group] = *std::ranges::min_element(groups_, {}, [](const auto& entry) { return entry.second.due; });
  group.due = never;
  group.asked_at = now;
  return Call{{.path = "/apis/" + name}, [polled = &group](const HttpReply& reply, Instant at) {
                auto resources = resources_in(reply);
                // A refusal will last, and must not hold up the rest for ever.
                polled->awaited &= !resources && is_transient(reply) && !polled->resources;
                polled->due = at + std::max<Duration>(polled->awaited ? 1s : poll_every, reply.retry_after);
                if (resources && resources != polled->resources)
                  polled->listener(polled->resources.emplace(std::move(*resources)));
                return Flow::stop;
              }};
}

}  // namespace troupe
