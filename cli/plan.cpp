#include <absl/strings/str_split.h>

#include "adapters/codec/json_text.hpp"
#include "adapters/codec/limits.hpp"
#include "adapters/codec/source_file.hpp"
#include "cli/commands.hpp"
#include "cli/table.hpp"
#include "core/config/setting.hpp"
#include "core/federation/replicas.hpp"
#include "core/federation/type_config.hpp"

namespace troupe {
namespace {

MemberReplicas parse_contender(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, ',');
  const auto refuse = [&] {
    return InputError{
        cat("--cluster needs NAME[,current=N][,capacity=N], with no N negative; found ", in_quotes(text))};
  };
  if (parts.front().empty() || parts.front().find('=') != std::string::npos) throw refuse();
  MemberReplicas contender{parts.front()};
  for (const auto& fact : std::span{parts}.subspan(1)) {
    const auto count = parse_integer(fact.substr(fact.find('=') + 1)).value_or(-1);
    if (count < 0 || (!fact.starts_with("current=") && !fact.starts_with("capacity="))) throw refuse();
    (fact.starts_with("current=") ? contender.current : contender.capacity.emplace()) = count;
  }
  return contender;
}

/// The file may hold other objects too, and Lists, as `kubectl get` prints.
Preference read_preference(const std::string& path) {
  SourceFile file{std::filesystem::path{path}, limits::config_bytes};
  std::vector<Preference> found;
  const auto read = [&](std::string_view json) {
    const auto object = Tree::parse(json, nullptr, false);
    if (part(object, "kind") != kubefed::preferences.kind) return;
    try {
      const auto spec = Setting{object}["spec"];
      spec.allow_only({"targetKind", "totalReplicas", "rebalance", "intersectWithClusterSelector", "clusters"});
      for (const auto& name : spec["clusters"].keys())
        spec["clusters"][name].allow_only({"weight", "minReplicas", "maxReplicas"});
      found.push_back(preference_in(object));
    } catch (const FieldError& error) {
      throw InputError{cat(file.locate(json, error.path()), ": ", error.what())};
    }
  };
  file.for_each_document([&](const Field& root, std::string_view json) {
    const bool is_list = root.is_map() && root["items"].is_list();
    std::ranges::for_each(is_list ? split_items(find_value(json, FieldPath{} / "items")) : std::vector{json}, read);
  });
  if (found.size() != 1)
    throw InputError{cat(file.name(), " must hold one ReplicaSchedulingPreference, and has ", found.size())};
  return found.front();
}

}  // namespace

void print_plan(const std::string& file, const std::vector<std::string>& clusters, bool as_json, std::ostream& out) {
  std::vector<MemberReplicas> contenders;
  for (const auto& text : clusters) {
    const auto& added = contenders.emplace_back(parse_contender(text));
    if (std::ranges::count(contenders, added.name, &MemberReplicas::name) > 1)
      throw InputError{cat("--cluster names ", in_quotes(added.name), " twice")};
  }
  const auto preference = read_preference(file);
  auto plan = plan_replicas(preference, contenders);
  if (as_json) {
    out << nlohmann::ordered_json{{"plan", plan.replicas}, {"overflow", plan.overflow}}.dump(
               -1, ' ', false, nlohmann::json::error_handler_t::replace)
        << '\n';
    return;
  }
  std::vector<Cells> rows{{"CLUSTER", "CURRENT", "CAPACITY", "PLAN", "OVERFLOW"}};
  std::int64_t placed = 0;
  for (const auto& [name, current, capacity] : contenders) {
    rows.push_back(
        {name, cat(current), capacity ? cat(*capacity) : "-", cat(plan.replicas[name]), cat(plan.overflow[name])});
    placed += plan.replicas[name];
  }
  print_aligned(std::move(rows), "", out);
  out << '\n' << placed << " of " << counted(preference.total, "replica") << " placed\n";
}

}  // namespace troupe
