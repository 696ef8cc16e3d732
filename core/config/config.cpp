#include "core/config/config.hpp"

#include <absl/strings/str_split.h>

#include "core/model/errors.hpp"

namespace troupe {

Controllers Controllers::parse(const std::vector<std::string>& names) {
  const auto listed = [&](const std::string& name) { return std::ranges::count(names, name) > 0; };
  for (const std::string_view entry : names) {
    const auto name = entry.substr(entry.starts_with('-') ? 1 : 0);
    constexpr std::array known{"pods", "queues", "commands", "quota", "federation"};
    if (entry != "*" && std::ranges::count(known, name) == 0) {
      throw InputError{
          cat("--controllers takes *, pods, queues, commands, quota and federation, each name with or without a minus; "
              "found ",
              in_quotes(entry))};
    }
  }
  const auto is_on = [&](const std::string& name) { return (listed("*") || listed(name)) && !listed("-" + name); };
  return {is_on("pods"),       is_on("queues"),      is_on("queues") && !listed("-commands"),
          !listed("queues"),   is_on("quota"),       !listed("quota"),
          is_on("federation"), !listed("federation")};
}

EvictionFlags EvictionFlags::parse(std::string_view list) {
  EvictionFlags flags;
  if (trimmed(list) == "none") return flags;
  const std::vector<std::string> entries = absl::StrSplit(std::string{list}, ',');
  for (const auto& entry : entries) {
    const auto word = trimmed(entry);
    if (word != "reclaim" && word != "preempt" && word != "release")
      throw InputError{cat("--evict takes none, or a list of reclaim, preempt and release; found ", in_quotes(word))};
    flags.reclaim |= word == "reclaim";
    flags.preempt |= word == "preempt";
    flags.release |= word == "release";
  }
  return flags;
}

}  // namespace troupe
