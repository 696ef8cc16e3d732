#include "core/model/errors.hpp"

#include "core/model/text.hpp"

namespace troupe {

FieldPath FieldPath::operator/(std::string_view key) const {
  auto longer = *this;
  longer.steps_.emplace_back(std::string{key});
  return longer;
}

FieldPath FieldPath::operator/(std::size_t index) const {
  auto longer = *this;
  longer.steps_.emplace_back(index);
  return longer;
}

FieldPath FieldPath::operator/(const FieldPath& rest) const {
  auto longer = *this;
  longer.steps_.insert(longer.steps_.end(), rest.steps_.begin(), rest.steps_.end());
  return longer;
}

std::string FieldPath::text() const {
  std::string text;
  for (const auto& step : steps_) {
    if (const auto* key = std::get_if<std::string>(&step)) {
      text += cat(text.empty() ? "" : ".", truncated(*key, 320));
    } else {
      text += cat("[", std::get<std::size_t>(step), "]");
    }
  }
  return text;
}

FieldError::FieldError(FieldPath path, std::string problem)
    : InputError{path.steps().empty() ? problem : cat(path.text(), ": ", problem)},
      path_{std::move(path)},
      problem_{std::move(problem)} {}

FieldError FieldError::of_all(std::vector<FieldError> errors) {
  auto all = errors.front();
  std::vector<std::string_view> messages;
  messages.reserve(errors.size());
  for (const auto& error : errors) messages.emplace_back(error.what());
  static_cast<InputError&>(all) = InputError{join(messages, "; ")};
  errors.erase(errors.begin());
  all.others_ = std::move(errors);
  return all;
}

}  // namespace troupe
