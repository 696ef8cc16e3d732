#include "adapters/manifests/field_check.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_split.h>

#include "adapters/manifests/known_fields.hpp"

namespace troupe {
namespace {

struct Shape {
  struct Member {
    bool read = false;
    const Shape* shape = nullptr;
  };

  std::string_view name;
  absl::flat_hash_map<std::string_view, Member> members;
  /// In table order, so that the suggestion for a typo is deterministic.
  std::vector<std::string_view> read_keys;
};

using Shapes = std::map<std::string_view, Shape>;

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (const auto word : absl::StrSplit(detail::piece(text), ' ', absl::SkipEmpty{}))
    words.emplace_back(word.data(), word.size());
  return words;
}

Shapes build_shapes() {
  Shapes shapes;
  for (const auto& row : known_fields()) {
    auto& shape = shapes[row.shape];
    shape.name = row.shape;
    for (const auto word : words_of(row.read)) {
      const auto key = shape.read_keys.emplace_back(word.substr(0, word.find(':')));
      shape.members[key] = {true, key == word ? nullptr : &shapes[word.substr(key.size() + 1)]};
    }
    for (const auto word : words_of(row.others)) shape.members[word] = {};
  }
  return shapes;
}

void check(const Shape& shape, const Field& value, std::vector<UnknownField>& unknown) {
  if (value.is_list()) value.for_each([&](const Field& item) { check(shape, item, unknown); });
  if (!value.is_map()) return;
  value.for_each_member([&](std::string_view key, const Field& child) {
    // `*` stands for any key.
    if (const auto member = shape.members.find(shape.members.contains(key) ? key : "*");
        member != shape.members.end()) {
      if (member->second.shape) check(*member->second.shape, child, unknown);
      return;
    }
    for (const auto meant : shape.read_keys) {
      if (is_near_miss(key, meant)) child.fail(cat("unknown field; did you mean \"", meant, "\"?"));
    }
    unknown.push_back({cat(shape.name, ".", key), child});
  });
}

}  // namespace

std::vector<UnknownField> check_fields(std::string_view kind, const Field& object, std::string_view qualified_kind) {
  static const auto shapes = build_shapes();
  std::vector<UnknownField> unknown;
  if (const auto shape = shapes.find(shapes.contains(qualified_kind) ? qualified_kind : kind); shape != shapes.end())
    check(shape->second, object, unknown);
  return unknown;
}

}  // namespace troupe
