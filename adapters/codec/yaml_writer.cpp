#include "adapters/codec/yaml_writer.hpp"

#include <nlohmann/json.hpp>
#include <yaml.h>

#include "adapters/codec/yaml_scalar.hpp"

namespace troupe {
namespace {

bool needs_quotes(const std::string& text) {
  // Some YAML parsers, unlike kubectl's, read 1:30 as a number and 2025-01-31 as a date.
  const bool numeric_start = text.substr(0, 1).find_first_of("+-.0123456789") == 0;
  return resolve_plain_scalar(text) || text == "<<" || text == "=" ||
         (numeric_start && text.find_first_of(":-._") != std::string::npos);
}

class Emitter {
 public:
  explicit Emitter(std::string& out) {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
    const auto append = [](void* target, unsigned char* bytes, std::size_t size) {
      static_cast<std::string*>(target)->append(reinterpret_cast<const char*>(bytes), size);
      return 1;
    };
    yaml_emitter_set_output(&emitter_, append, &out);
  }
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  ~Emitter() { yaml_emitter_delete(&emitter_); }

  void document(const nlohmann::ordered_json& root) {
    emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1));
    node(root);
    emit(yaml_document_end_event_initialize(&event_, 1));
    yaml_emitter_flush(&emitter_);
  }

 private:
  void emit(int initialised) {
    if (initialised == 0 || yaml_emitter_emit(&emitter_, &event_) == 0) throw std::runtime_error{"cannot write YAML"};
  }

  void scalar(const std::string& text, bool quoted) {
    emit(yaml_scalar_event_initialize(&event_, nullptr, nullptr, reinterpret_cast<const yaml_char_t*>(text.data()),
                                      static_cast<int>(text.size()), 1, 1,
                                      quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE));
  }

  void text(const std::string& text) { scalar(text, needs_quotes(text) || text.find('\n') != std::string::npos); }

  void node(const nlohmann::ordered_json& value) {
    if (value.is_object()) {
      emit(yaml_mapping_start_event_initialize(&event_, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE));
      for (const auto& member : value.items()) {
        text(member.key());
        node(member.value());
      }
      emit(yaml_mapping_end_event_initialize(&event_));
    } else if (value.is_array()) {
      emit(yaml_sequence_start_event_initialize(&event_, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE));
      for (const auto& item : value) node(item);
      emit(yaml_sequence_end_event_initialize(&event_));
    } else if (value.is_string()) {
      text(value.get_ref<const std::string&>());
    } else {
      scalar(value.dump(), false);
    }
  }

  yaml_emitter_t emitter_{};
  yaml_event_t event_{};
};

}  // namespace

std::string to_yaml(const nlohmann::ordered_json& value) {
  std::string out;
  Emitter{out}.document(value);
  return out;
}

}  // namespace troupe
