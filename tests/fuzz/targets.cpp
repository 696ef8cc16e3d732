#include "tests/fuzz/targets.hpp"

#include <absl/strings/str_replace.h>

#include "adapters/codec/decode_constraints.hpp"
#include "adapters/kube/kubeconfig.hpp"
#include "adapters/kube/reflector.hpp"
#include "adapters/manifests/scenario.hpp"
#include "core/cel/device_selector.hpp"
#include "core/config/config.hpp"
#include "core/config_file/config_file.hpp"
#include "tests/support/scratch.hpp"

namespace troupe::test {
namespace {

void demand(bool holds, const char* rule) {
  if (!holds) throw std::logic_error{rule};
}

template <class Read>
bool is_accepted(Read read) {
  try {
    read();
    return true;
  } catch (const InputError& error) {
    demand(*error.what() != 0, "a refusal names its cause");
    return false;
  }
}

bool fuzz_quantity(const std::string& text) {
  const auto quantity = Quantity::parse(text);
  demand(!quantity || Quantity::parse(quantity->text()) == quantity, "a quantity reads back as it is written");
  return quantity.has_value();
}

bool fuzz_selector(const std::string& text) {
  static JsonParser parser;
  const Labels labels{{"app", "web"}, {"size", "5"}};
  const auto field = parser.parse(text);
  return field && is_accepted([&] {
           if (!(*field)["nodeSelectorTerms"]) {
             const auto selector = decode_selector(*field).value_or(Selector{});
             demand(selector.matches(labels) || !selector.requirements.empty(), "an empty selector matches all");
             return;
           }
           for (const auto& term : decode_node_selector(*field).value_or(std::vector<NodeTerm>{}))
             demand(!term.matches("n1", labels) || !term.empty(), "an empty term matches nothing");
         });
}

bool fuzz_cel(const std::string& text) {
  static const DeviceDescription device{.driver = "d.io",
                                        .attributes = {{"d.io/index", std::int64_t{3}},
                                                       {"d.io/model", std::string{"H100"}},
                                                       {"d.io/ok", true},
                                                       {"d.io/v", SemanticVersion{"1.2.3-rc.1"}}},
                                        .capacity = {{"d.io/memory", Quantity::from_units(80)}}};
  const cel::DeviceSelector selector{text};
  const auto verdict = selector.test(device);
  demand(!verdict.matches || verdict.error.empty(), "a selector that fails does not match");
  demand(selector.problem().empty() || verdict.error == selector.problem(), "a selector with a problem fails with it");
  demand(printable(verdict.error) == verdict.error, "an error is safe to print");
  return verdict.error.empty();
}

bool fuzz_manifest(const std::string& text) {
  return is_accepted([&] {
    Inventory inventory;
    inventory.add_text("input", text);
    const Scenario scenario{inventory};
  });
}

bool fuzz_kubeconfig(const std::string& text) {
  static const Scratch scratch;
  // No path in it may lead out of the scratch folder.
  if (text.find_first_of(std::string_view{"\\\0!", 3}) != std::string::npos) return false;
  auto confined = absl::StrReplaceAll(text, {{"/", "_"}});
  absl::StrReplaceAll({{":__", "://"}, {".io_v", ".io/v"}}, &confined);
  const std::array<std::filesystem::path, 1> files{scratch.write("kubeconfig", confined)};
  return is_accepted([&] { read_kubeconfigs(files, ""); });
}

bool fuzz_config(const std::string& text) {
  return is_accepted([&] { SourceFile{"input", text}.read_single([](std::string_view json) { parse_config(json); }); });
}

/// The pods in the cache once a watch has brought the text, in parts of that size.
std::vector<Object> watched(const std::string& text, std::size_t part_size) {
  ReflectorCache mirror;
  Reflector reflector{Kind::pod, mirror, 1};
  reflector.start();
  reflector.next_call({})->on_reply({.status = 200, .body = R"({"metadata": {"resourceVersion": "1"}})"}, {});
  const auto watch = reflector.next_call({});
  for (std::size_t at = 0; at < text.size(); at += part_size) {
    if (watch->on_reply({.status = 200, .body = text.substr(at, part_size), .partial = true}, {}) == Flow::stop) break;
  }
  return mirror.cache.list(Kind::pod);
}

bool fuzz_watch(const std::string& text) {
  const auto pods = watched(text, text.size());
  demand(pods == watched(text, 1 + (text.size() % 50)), "it is the same however a stream is cut into parts");
  return !pods.empty();
}

}  // namespace

const std::map<std::string, bool (*)(const std::string&)>& fuzz_targets() {
  static const std::map<std::string, bool (*)(const std::string&)> targets{
      {"quantity", fuzz_quantity},     {"selector", fuzz_selector}, {"cel", fuzz_cel},     {"manifest", fuzz_manifest},
      {"kubeconfig", fuzz_kubeconfig}, {"config", fuzz_config},     {"watch", fuzz_watch},
  };
  return targets;
}

}  // namespace troupe::test
