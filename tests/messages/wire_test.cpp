#include <caf/all.hpp>

#include "messages/scheduling.hpp"
#include "tests/reference/random_cluster.hpp"
#include "tests/reference/reference.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/queues.hpp"
#include "tests/support/storage.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

template <class Message>
std::vector<char> to_bytes(Message message) {
  std::vector<char> bytes;
  caf::binary_serializer sink{nullptr, bytes};
  REQUIRE_FALSE(inspect(static_cast<caf::serializer&>(sink), message));
  return bytes;
}

template <class Message>
std::optional<Message> from_bytes(const std::vector<char>& bytes) {
  Message message;
  caf::binary_deserializer source{nullptr, bytes};
  if (inspect(static_cast<caf::deserializer&>(source), message)) return std::nullopt;
  return message;
}

TEST_CASE("the log crosses the wire whole", "[messages]") {
  auto objects = naive::random_cluster({});
  objects.insert(objects.end(),
                 {delayed_class(), claim("c", 1), volume("v", 1, "n1"), queue("q", "capability: {cpu: 2}"),
                  group("g", "minMember: 2, minTaskMember: {ps: 1}")});
  std::vector<LogEntry> entries;
  entries.reserve(objects.size());
  for (const auto& each : objects) entries.emplace_back(ObjectChange{each});
  entries.emplace_back(Assignment{"p", "n1", {{"default/c", "v"}}});

  auto bytes = to_bytes(LogUpdate{7, {3, 9, entries}});
  const auto copy = from_bytes<LogUpdate>(bytes).value();
  CHECK(copy.epoch == 7);
  CHECK(copy.span.to == 9);
  for (std::size_t i = 0; i < objects.size(); ++i)
    REQUIRE((std::get<ObjectChange>(copy.span.entries->at(i)).object == objects[i]));
  CHECK(std::get<Assignment>(copy.span.entries->back()).volumes.front().volume == "v");

  bytes.resize(bytes.size() / 2);
  CHECK_FALSE(from_bytes<LogUpdate>(bytes));
}

TEST_CASE("assignments and proposals cross the wire", "[messages]") {
  const auto assignment =
      from_bytes<ScheduleBatch>(
          to_bytes(ScheduleBatch{1, 2, {{"a", ExtenderResult{"a", "", {{"n1", true, 30}}}}}, true, Cycle{.budget = 9}}))
          .value();
  CHECK(assignment.units.front().extender_result.value().nodes.front().score == 30);
  CHECK(assignment.cycle.value().budget == 9);

  const Decision decision{.uid = "a", .message = std::string{"full"}, .nomination = "n1"};
  const std::vector<Victim> victims{{"v", EvictionCause::reclaim}};
  const auto copy = from_bytes<Proposals>(to_bytes(Proposals{1, 2, 3, {{"a", false, {decision}, victims}}}))
                        .value()
                        .proposals.front();
  CHECK(*copy.decisions.front().message == "full");
  CHECK(copy.decisions.front().nomination == "n1");
  CHECK(copy.victims == victims);
}

}  // namespace

}  // namespace troupe::test
