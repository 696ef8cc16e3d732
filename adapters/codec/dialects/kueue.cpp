#include "adapters/codec/dialects/dialect_codec.hpp"

// Kueue's groups of plain pods.

namespace troupe {

bool join_kueue(const PodMarks& marks, Membership& says) {
  static const Shared<Dialect> dialect{{.name = "kueue"}};
  constexpr std::string_view count_key = "kueue.x-k8s.io/pod-group-total-count";
  const auto name = marks.labels["kueue.x-k8s.io/pod-group-name"].view();
  // The pods of such a group may come one by one.
  if (name.empty() || marks.annotations["kueue.x-k8s.io/pod-group-fast-admission"].view() == "true" ||
      marks.annotations["kueue.x-k8s.io/pod-group-serving"].view() == "true")
    return false;
  const auto count = marks.annotations[count_key];
  says.declared =
      DeclaredGang{.min = count ? count_in_mark(count_key, count.view()) : 0, .min_key = std::string{count_key}};
  says.group = name;
  says.dialect = dialect;
  return true;
}

}  // namespace troupe
