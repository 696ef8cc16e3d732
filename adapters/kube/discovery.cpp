#include "adapters/kube/discovery.hpp"

#include "adapters/codec/field.hpp"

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

std::optional<Call> Discovery::next_call(Instant) {
  auto& [name, group] = *std::ranges::min_element(groups_, {}, [](const auto& entry) { return entry.second.due; });
  group.due = never;
  return Call{{.path = "/apis/" + name}, [polled = &group](const HttpReply& reply, Instant now) {
                polled->due = now + std::max(poll_every, reply.retry_after);
                if (auto resources = resources_in(reply); resources && resources != polled->resources) {
                  polled->listener(polled->resources.emplace(std::move(*resources)));
                }
                return Flow::stop;
              }};
}

}  // namespace troupe
