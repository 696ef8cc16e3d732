#pragma once

#include "tests/support/command.hpp"
#include "tests/support/queues.hpp"

namespace troupe::test {

/// The input of `simulate` or `replay`. Times are in seconds after the World's origin.
class Dump {
 public:
  Dump& add(std::string_view api_version, std::string_view kind, nlohmann::json object) {
    object.update({{"apiVersion", api_version}, {"kind", kind}});
    text_ += object.dump() + "\n";
    return *this;
  }
  Dump& add(const NodeBuilder& node) { return add("v1", "Node", node.json()); }
  Dump& add(const PodBuilder& pod) { return add("v1", "Pod", pod.json()); }
  Dump& add(Kind kind, const std::string& name, std::string_view spec, std::string_view rest = "") {
    return add(info_of(kind).api_version, info_of(kind).name, custom_json(kind, name, spec, rest));
  }

  const std::string& text() const { return text_; }

  CommandResult run(const std::string& command, std::vector<std::string> flags = {"-o", "json"}) const {
    const Scratch scratch;
    flags.insert(flags.begin(), {command, "-f", scratch.write("in.json", text_)});
    return run_command(std::move(flags));
  }

 private:
  std::string text_;
};

inline std::string runs_for(int seconds) { return cat("annotations: {troupe/run-time: ", seconds, "s}"); }

/// By pod, a time in a report's `pods`, or -1 if it is null.
inline std::map<std::string, std::int64_t> times_in(const nlohmann::json& report, const char* field) {
  std::map<std::string, std::int64_t> times;
  for (const auto& pod : report["pods"]) {
    if (pod.contains(field))
      times[pod["name"]] =
          pod[field].is_null() ? -1 : (parse_time(pod[field].get<std::string>()).value() - world_origin()) / 1s;
  }
  return times;
}

}  // namespace troupe::test
