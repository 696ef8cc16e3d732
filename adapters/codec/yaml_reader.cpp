#include "adapters/codec/yaml_reader.hpp"

#include <map>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/escaping.h>
#include <yaml.h>

#include "adapters/codec/json_text.hpp"
#include "adapters/codec/limits.hpp"
#include "adapters/codec/yaml_scalar.hpp"
#include "core/model/text.hpp"

namespace troupe {
namespace {

std::string_view view_of(const yaml_char_t* text) { return text ? reinterpret_cast<const char*>(text) : ""; }

/// libyaml's events, one at a time.
class Events {
 public:
  explicit Events(std::string_view yaml) : yaml_{yaml} {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(yaml.data()), yaml.size());
  }
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  const yaml_event_t& current() const { return event_; }
  std::size_t line() const { return event_.start_mark.line + 1; }

  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) fail();
    return event_.type;
  }

 private:
  [[noreturn]] void fail() const {
    const auto before = yaml_.substr(0, parser_.problem_offset);
    const std::size_t line =
        1 + (parser_.error == YAML_READER_ERROR ? std::ranges::count(before, '\n') : parser_.problem_mark.line);
    auto text = yaml_;
    for (std::size_t i = 1; i < line && !text.empty(); ++i)
      text.remove_prefix(std::min(text.size() - 1, text.find('\n')) + 1);
    text = text.substr(0, text.find('\n'));
    const auto indent = text.substr(0, text.find_first_not_of(" \t-"));
    if (indent.find('\t') != std::string_view::npos) throw LineError{line, "a tab cannot indent YAML; use spaces"};
    if (text.substr(indent.size()).starts_with("\xc2\xa0"))
      throw LineError{line, "a no-break space cannot indent YAML"};
    if (text.starts_with("```"))
      throw LineError{line, "this is a Markdown fence, not YAML; remove it and the one at the end"};
    auto problem = cat("not valid YAML: ", parser_.problem ? parser_.problem : "out of memory");
    if (parser_.context) problem += cat(" ", parser_.context, " that starts on line ", parser_.context_mark.line + 1);
    if (text.find("{{") != std::string_view::npos)
      problem += "; if this is a Helm chart, render it with `helm template`";
    throw LineError{line, problem};
  }

  std::string_view yaml_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

/// Writes JSON as the events come, without a tree.
class Converter {
 public:
  explicit Converter(std::string_view yaml) : events_{yaml} { out_.reserve(yaml.size()); }

  std::string run() && {
    while (events_.next() != YAML_STREAM_END_EVENT) {
      if (events_.current().type != YAML_DOCUMENT_START_EVENT) continue;
      anchors_.clear();
      const auto type = events_.next();
      if (type == YAML_SCALAR_EVENT && scalar_json() == "null") continue;
      if (type == YAML_SCALAR_EVENT && (scalar_json().starts_with("\"//") || scalar_json().starts_with("\"/*")))
        fail("JSON has no comments, and those of YAML start with #");
      if (type != YAML_MAPPING_START_EVENT) {
        fail(type == YAML_SEQUENCE_START_EVENT
                 ? "a document must be an object, not a list; use `kind: List`, or `---` between objects"
                 : "a document must be an object, not plain text; a key's colon needs a plain space after it");
      }
      catch_up();
      write_value(0);
    }
    return std::move(out_);
  }

 private:
  /// For each key of a map, where `"key":value,` stands in the output.
  using Members = absl::flat_hash_map<std::string, std::pair<std::size_t, std::size_t>>;

  [[noreturn]] void fail(const std::string& problem) const { throw LineError{events_.line(), problem}; }

  void catch_up() {
    for (; line_ < events_.line(); ++line_) out_ += '\n';
  }

  void spend(std::size_t bytes) {
    expanded_ += bytes;
    if (expanded_ > limits::alias_bytes)
      fail(cat("aliases expand to more than the limit of ", limits::alias_bytes >> 20U, " MiB"));
  }

  /// The output from `start` on, as one line.
  std::string flat_copy(std::size_t start) {
    spend(out_.size() - start);
    auto copy = out_.substr(start);
    std::erase(copy, '\n');
    return copy;
  }

  /// Overwrites the range with spaces but keeps its line feeds, so that later lines keep their numbers.
  void blank(std::size_t start, std::size_t end) {
    for (auto i = start; i < end; ++i) out_[i] = out_[i] == '\n' ? '\n' : ' ';
  }

  std::string scalar_json() const {
    const auto& scalar = events_.current().data.scalar;
    const std::string_view text{reinterpret_cast<const char*>(scalar.value), scalar.length};
    const auto tag = view_of(scalar.tag);
    if (tag == "tag:yaml.org,2002:binary") {
      std::string bytes;
      if (!absl::Base64Unescape({text.data(), text.size()}, &bytes)) fail("a !!binary value is not base64");
      return json_string(bytes);
    }
    const bool typed = tag == YAML_INT_TAG || tag == YAML_FLOAT_TAG || tag == YAML_BOOL_TAG || tag == YAML_NULL_TAG;
    const bool plain = tag.empty() && scalar.style == YAML_PLAIN_SCALAR_STYLE;
    auto resolved = typed || plain ? resolve_plain_scalar(text) : std::nullopt;
    if (resolved && resolved->empty()) fail(cat(text, " has no form in JSON; put it in quotes"));
    return resolved ? std::move(*resolved) : json_string(text);
  }

  const std::string& alias_json() {
    const auto name = view_of(events_.current().data.alias.anchor);
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end()) fail(cat("the alias *", name, " has no anchor that ends before it in this document"));
    spend(anchor->second.size());
    return anchor->second;
  }

  void write_value(std::size_t depth) {
    if (depth > limits::nesting) fail(cat("nested deeper than the limit of ", limits::nesting, " levels"));
    const auto& event = events_.current();
    const auto start = out_.size();
    std::string anchor;
    if (event.type == YAML_ALIAS_EVENT) {
      out_ += alias_json();
    } else if (event.type == YAML_SCALAR_EVENT) {
      anchor = view_of(event.data.scalar.anchor);
      out_ += scalar_json();
    } else if (event.type == YAML_SEQUENCE_START_EVENT) {
      anchor = view_of(event.data.sequence_start.anchor);
      write_list(depth);
    } else {
      anchor = view_of(event.data.mapping_start.anchor);
      write_map(depth);
    }
    if (!anchor.empty()) anchors_[anchor] = flat_copy(start);
  }

  void write_list(std::size_t depth) {
    out_ += '[';
    for (bool first = true; events_.next() != YAML_SEQUENCE_END_EVENT; first = false) {
      if (!first) out_ += ',';
      catch_up();
      write_value(depth + 1);
    }
    out_ += ']';
  }

  void write_map(std::size_t depth) {
    out_ += '{';
    Members members;
    while (events_.next() != YAML_MAPPING_END_EVENT) {
      catch_up();
      const auto& event = events_.current();
      const bool merges = event.type == YAML_SCALAR_EVENT && event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                          view_of(event.data.scalar.value) == "<<";
      if (merges) {
        merge_into(members, depth);
        continue;
      }
      const auto key = key_json();
      events_.next();
      write_member(members, key, [&] { write_value(depth + 1); });
    }
    // Drop the trailing comma. Blanked-out members and line feeds may follow it.
    if (const auto last = out_.find_last_not_of(" \n"); out_[last] == ',') out_[last] = ' ';
    out_ += '}';
  }

  std::string key_json() {
    const auto& event = events_.current();
    if (event.type != YAML_SCALAR_EVENT && event.type != YAML_ALIAS_EVENT) {
      fail("a key must be text; if this is a Helm chart, render it with `helm template`");
    }
    auto key = event.type == YAML_SCALAR_EVENT ? scalar_json() : alias_json();
    if (event.type == YAML_SCALAR_EVENT && event.data.scalar.anchor)
      anchors_[std::string{view_of(event.data.scalar.anchor)}] = key;
    return key.starts_with('"') ? key : json_string(key);
  }

  template <class WriteValue>
  void write_member(Members& members, const std::string& key, WriteValue write) {
    const auto start = out_.size();
    out_.append(key) += ':';
    write();
    out_ += ',';
    auto& place = members[key];
    blank(place.first, place.second);
    place = {start, out_.size()};
  }

  void merge_into(Members& members, std::size_t depth) {
    const auto start = out_.size();
    events_.next();
    write_value(depth + 1);
    const auto value = flat_copy(start);
    out_.erase(
        std::remove_if(out_.begin() + static_cast<std::ptrdiff_t>(start), out_.end(), [](char c) { return c != '\n'; }),
        out_.end());
    auto sources = value.starts_with('[') ? split_items(value) : std::vector<std::string_view>{value};
    // Among merged maps the first wins, so it is written last.
    std::ranges::reverse(sources);
    for (const auto source : sources) {
      if (!source.starts_with('{')) fail("`<<` needs a map or a list of maps");
      const auto parts = split_items(source);
      for (std::size_t i = 0; i + 1 < parts.size(); i += 2)
        write_member(members, std::string{parts[i]}, [&] { out_ += parts[i + 1]; });
    }
  }

  Events events_;
  std::string out_;
  std::size_t line_ = 1;
  std::map<std::string, std::string, std::less<>> anchors_;
  std::size_t expanded_ = 0;
};

}  // namespace

std::string yaml_to_json(std::string_view yaml) { return yaml.empty() ? std::string{} : Converter{yaml}.run(); }

}  // namespace troupe
