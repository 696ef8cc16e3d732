#include "adapters/codec/source_file.hpp"
#include "adapters/codec/yaml_reader.hpp"
#include "adapters/codec/yaml_writer.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

std::string documents_in(std::string bytes) {
  std::vector<std::string> documents;
  SourceFile{"f.yaml", std::move(bytes)}.for_each_document(
      [&](const Field&, std::string_view json) { documents.push_back(nlohmann::json::parse(json).dump()); });
  return join(documents, " ");
}

TEST_CASE("YAML is read as kubectl reads it", "[adapters]") {
  struct Row {
    std::string rule;
    std::string json;
  };
  for_rows<Row>({{"a: [yes, Off, ~, '010', 010, 0x1F, 1_000, 1.10, 1:30, 100m]",
                  R"({"a":[true,false,null,"010",8,31,1000,1.1,"1:30","100m"]})"},
                 {"on: 1\nb: 1\nb: 2", R"({"b":2,"true":1})"},
                 {"a: &x {p: 1, q: 1}\nb: {<<: *x, q: 2}", R"({"a":{"p":1,"q":1},"b":{"p":1,"q":2}})"},
                 {"---\n# nothing\n---\na: !!str 1\n--- # next\nb: |\n  text\n", R"({"a":"1"} {"b":"text\n"})"},
                 {"{\"a\": 1}\n{\"b\": 2}", R"({"a":1} {"b":2})"},
                 {"\xEF\xBB\xBF"
                  "a: 1\r\nb: 2\r\n",
                  R"({"a":1,"b":2})"},
                 {std::string{"\xFF\xFE"
                              "a\0:\0 \0\xE9\0",
                              10},
                  R"({"a":"é"})"}},
                [](const Row& row) { CHECK(documents_in(row.rule) == row.json); });
}

TEST_CASE("bad YAML is refused with its line and cause", "[adapters]") {
  std::string bomb = "a0: &a0 [" + std::string(1000, 'x') + "]\n";
  for (int i = 1; i < 12; ++i) bomb += cat("a", i, ": &a", i, " [", join(std::vector(9, cat("*a", i - 1)), ","), "]\n");
  struct Row {
    std::string rule;
    std::string text;
  };
  for_rows<Row>({{"f.yaml:2: a tab cannot indent", "a:\n\tb: 1"},
                 {"f.yaml:1: the alias *a has no anchor", "a: &a [*a]"},
                 {"helm template", "a: {{ .Values.x }}"},
                 {"nested deeper than the limit", "a: " + std::string(300, '[') + std::string(300, ']')},
                 {"aliases expand to more than the limit", bomb}},
                [](const Row& row) { CHECK_THROWS_WITH(documents_in(row.text), Contains(row.rule)); });
}

TEST_CASE("written YAML reads back the same", "[adapters]") {
  const auto value = nlohmann::ordered_json::parse(
      R"({"a": ["yes", "010", "", "x: y", "# z", "two\nlines", null, 1.5, [], {}], "on": {"~": true}})");
  CHECK(nlohmann::ordered_json::parse(yaml_to_json(to_yaml(value))) == value);
}

}  // namespace

}  // namespace troupe::test
