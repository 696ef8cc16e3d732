#include "adapters/codec/decode_constraints.hpp"

#include "adapters/codec/in_tree_volumes.hpp"

namespace troupe {
namespace {

constexpr std::string_view required_key = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view preferred_key = "preferredDuringSchedulingIgnoredDuringExecution";

std::vector<Requirement> decode_requirements(const Field& list, SelectorUse use) {
  return list.collect([&](const Field& entry) {
    const auto op = parse_operator(entry["operator"].view());
    if (!op)
      entry["operator"].fail(
          cat("must be In, NotIn, Exists, DoesNotExist, Gt or Lt; found ", in_quotes(entry["operator"].view())));
    Requirement requirement{entry["key"].text(), *op, entry["values"].texts()};
    if (const auto fault = fault_in(requirement, use)) entry[fault->field].fail(fault->problem);
    return requirement;
  });
}

NodeTerm decode_node_term(const Field& term) {
  return {decode_requirements(term["matchExpressions"], SelectorUse::node_labels),
          decode_requirements(term["matchFields"], SelectorUse::node_fields)};
}

std::int32_t decode_weight(const Field& preference) { return preference["weight"].int32(0, 1, 100); }

NodeAffinity decode_node_affinity(const Field& affinity) {
  return {decode_node_selector(affinity[required_key]), affinity[preferred_key].collect([](const Field& entry) {
            return PreferredNodeTerm{decode_weight(entry), decode_node_term(entry["preference"])};
          })};
}

PodTerm decode_pod_term(const Field& term, std::int32_t weight) {
  return {.selector = decode_selector(term["labelSelector"]),
          .namespaces = term["namespaces"].texts(),
          .namespace_selector = decode_selector(term["namespaceSelector"]),
          .topology_key = term["topologyKey"].required_text(),
          .match_label_keys = term["matchLabelKeys"].texts(),
          .mismatch_label_keys = term["mismatchLabelKeys"].texts(),
          .weight = weight};
}

PodAffinity decode_pod_affinity(const Field& affinity) {
  return {affinity[required_key].collect([](const Field& term) { return decode_pod_term(term, 0); }),
          affinity[preferred_key].collect(
              [](const Field& entry) { return decode_pod_term(entry["podAffinityTerm"], decode_weight(entry)); })};
}

SpreadConstraint decode_spread(const Field& entry) {
  const auto honors = [](const Field& policy, bool fallback) {
    return policy.choice<bool>({{"", fallback}, {"Honor", true}, {"Ignore", false}});
  };
  return {.topology_key = entry["topologyKey"].required_text(),
          .max_skew = entry["maxSkew"].int32(0, 1),
          .hard = entry["whenUnsatisfiable"].choice<bool>({{"DoNotSchedule", true}, {"ScheduleAnyway", false}}),
          .selector = decode_selector(entry["labelSelector"]),
          .min_domains = entry["minDomains"].int32(1, 1),
          .honor_node_affinity = honors(entry["nodeAffinityPolicy"], true),
          .honor_taints = honors(entry["nodeTaintsPolicy"], false),
          .match_label_keys = entry["matchLabelKeys"].texts()};
}

std::vector<ClaimUse> decode_claims(const Field& volumes) {
  std::vector<ClaimUse> claims;
  volumes.for_each([&](const Field& volume) {
    if (const auto claim = volume["persistentVolumeClaim"]) claims.push_back({claim["claimName"].required_text()});
    if (volume["ephemeral"]) claims.push_back({volume["name"].required_text(), true});
  });
  return claims;
}

TaintEffect decode_effect(const Field& effect) {
  return effect.choice<TaintEffect>({{"", TaintEffect::any},
                                     {"NoSchedule", TaintEffect::no_schedule},
                                     {"PreferNoSchedule", TaintEffect::prefer_no_schedule},
                                     {"NoExecute", TaintEffect::no_execute}});
}

}  // namespace

std::optional<Selector> decode_selector(const Field& selector) {
  if (!selector) return std::nullopt;
  auto decoded = Selector::of(selector["matchLabels"].labels());
  for (auto& requirement : decode_requirements(selector["matchExpressions"], SelectorUse::labels)) {
    decoded.requirements.push_back(std::move(requirement));
  }
  return decoded;
}

std::optional<std::vector<NodeTerm>> decode_node_selector(const Field& selector) {
  if (!selector) return std::nullopt;
  auto terms = selector["nodeSelectorTerms"].collect(decode_node_term);
  if (terms.empty()) selector["nodeSelectorTerms"].fail("needs at least one term");
  return terms;
}

Taint decode_taint(const Field& taint) {
  Taint decoded{taint["key"].required_text(), taint["value"].text(), decode_effect(taint["effect"])};
  if (decoded.effect == TaintEffect::any) taint["effect"].fail("is required");
  return decoded;
}

Toleration decode_toleration(const Field& toleration) {
  const auto op = toleration["operator"].choice<Operator>({{"", Operator::in},
                                                           {"Equal", Operator::in},
                                                           {"Exists", Operator::exists},
                                                           {"Gt", Operator::greater},
                                                           {"Lt", Operator::less}});
  Toleration decoded{toleration["key"].text(), toleration["value"].text(), op == Operator::exists,
                     decode_effect(toleration["effect"])};
  if (op == Operator::greater || op == Operator::less) {
    if (!parse_integer(decoded.value)) toleration["value"].fail("must be a whole number with the operators Gt and Lt");
    decoded.comparison = op == Operator::greater ? 1 : -1;
  }
  if (decoded.key.empty() && !decoded.any_value) toleration["operator"].fail("must be Exists when there is no key");
  if (decoded.any_value && !decoded.value.empty()) toleration["value"].fail("must be empty with the operator Exists");
  return decoded;
}

Constraints decode_constraints(const Field& spec) {
  const auto affinity = spec["affinity"];
  Constraints constraints{.node_selector = spec["nodeSelector"].labels(),
                          .node_affinity = decode_node_affinity(affinity["nodeAffinity"]),
                          .tolerations = spec["tolerations"].collect(decode_toleration),
                          .pod_affinity = decode_pod_affinity(affinity["podAffinity"]),
                          .pod_anti_affinity = decode_pod_affinity(affinity["podAntiAffinity"]),
                          .spread = spec["topologySpreadConstraints"].collect(decode_spread),
                          .claims = decode_claims(spec["volumes"])};
  spec["volumes"].for_each([&](const Field& volume) {
    std::ranges::move(decode_disks(volume), std::back_inserter(constraints.disks));
    if (const auto image = volume["image"]) constraints.volume_images.push_back(image["reference"].text());
  });
  return constraints;
}

}  // namespace troupe
