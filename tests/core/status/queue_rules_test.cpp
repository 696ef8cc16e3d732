#include "core/status/queue_rules.hpp"

#include "tests/support/queues.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

TEST_CASE("a Queue's state follows the action and whether it is empty", "[core]") {
  using enum QueueState;
  struct Row {
    std::string rule;
    QueueState before;
    /// After a close and after a sync, each for an empty Queue and then for one that is not.
    std::array<QueueState, 4> after;
  };
  for_rows<Row>({{"none", unset, {closed, closing, open, open}},
                 {"Open", open, {closed, closing, open, open}},
                 {"Closing", closing, {closed, closing, closed, closing}},
                 {"Closed", closed, {closed, closed, closed, closed}},
                 {"Unknown", unknown, {closed, closing, unknown, unknown}}},
                [](const Row& row) {
                  const auto after = [&](QueueAction action, std::int32_t groups) {
                    const auto write =
                        next_write({.name = "q", .state = row.before}, {{0, 0, 0, 0, groups}}, open, action);
                    return write ? write->wanted.state : row.before;
                  };
                  CHECK(std::array{after(QueueAction::close, 0), after(QueueAction::close, 1),
                                   after(QueueAction::sync, 0), after(QueueAction::sync, 1)} == row.after);
                  CHECK(after(QueueAction::open, 1) == open);
                });
}

TEST_CASE("a Command waits only for earlier ones on its own line of descent", "[core]") {
  PendingCommands line;
  const auto ancestors_of = [](const std::string& name) {
    return name.starts_with("team") ? std::vector<std::string>{"org"} : std::vector<std::string>{};
  };
  const auto startable = [&] {
    std::vector<std::string> names;
    for (const auto& each : line.startable(ancestors_of)) names.push_back(each->name);
    return join(names, " ");
  };
  const auto first = command("first", "CloseQueue", "team-a", 1s);
  for (const auto& each :
       {command("parent", "OpenQueue", "org", 3s), first, command("sibling", "CloseQueue", "team-b", 2s),
        command("again", "OpenQueue", "team-a", 4s), command("apart", "CloseQueue", "other", 5s)})
    line.observe({each});
  CHECK(startable() == "first sibling apart");
  line.finish(*as<Command>(first));
  line.observe({first});
  line.observe({command("sibling", "CloseQueue", "team-b"), true});
  CHECK(startable() == "parent apart");
}

}  // namespace

}  // namespace troupe::test
