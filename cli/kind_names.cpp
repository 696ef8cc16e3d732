#include "cli/kind_names.hpp"

#include <map>

#include <absl/strings/ascii.h>

namespace troupe {

std::string singular_kind(const std::string& written) {
  static const std::map<std::string, std::string> short_names{{"cj", "cronjob"},
                                                              {"deploy", "deployment"},
                                                              {"ds", "daemonset"},
                                                              {"lws", "leaderworkerset"},
                                                              {"pg", "podgroup"},
                                                              {"po", "pod"},
                                                              {"rc", "replicationcontroller"},
                                                              {"rs", "replicaset"},
                                                              {"sts", "statefulset"},
                                                              {"vcjob", "job"},
                                                              {"vj", "job"},
                                                              {"wf", "workflow"}};
  auto kind = absl::AsciiStrToLower(written.substr(0, written.find('.')));
  if (const auto found = short_names.find(kind); found != short_names.end()) return found->second;
  if (kind.ends_with("ies")) return kind.substr(0, kind.size() - 3) + "y";
  for (const auto* ending : {"sses", "xes", "uses"}) {
    if (kind.ends_with(ending)) return kind.substr(0, kind.size() - 2);
  }
  if (kind.ends_with('s') && !kind.ends_with("ss") && !kind.ends_with("us") && !kind.ends_with("is")) kind.pop_back();
  return kind;
}

}  // namespace troupe
