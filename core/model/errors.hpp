#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace troupe {

/// The user's input is at fault. The message is complete, and the exit status is 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The path from the root of an object to one of its fields.
class FieldPath {
 public:
  using Step = std::variant<std::string, std::size_t>;

  FieldPath operator/(std::string_view key) const;
  FieldPath operator/(std::size_t index) const;
  FieldPath operator/(const FieldPath& rest) const;

  const std::vector<Step>& steps() const { return steps_; }
  /// Such as `spec.containers[0].name`.
  std::string text() const;

 private:
  std::vector<Step> steps_;
};

/// An error in one field. The caller that knows the file and the object adds them to the message.
class FieldError : public InputError {
 public:
  FieldError(FieldPath path, std::string problem);

  const FieldPath& path() const { return path_; }
  const std::string& problem() const { return problem_; }
  /// Further faults in the same document.
  const std::vector<FieldError>& others() const { return others_; }
  /// The first, which there must be, with the rest as its `others` and in its message.
  static FieldError of_all(std::vector<FieldError> errors);

 private:
  FieldPath path_;
  std::string problem_;
  std::vector<FieldError> others_;
};

}  // namespace troupe
