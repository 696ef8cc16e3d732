#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/model/device_description.hpp"

namespace troupe::cel {

struct Verdict {
  bool matches = false;
  /// Such as "no such key: modle".
  std::string error;
};

/// A CEL expression that says whether a device will do. It is cheap to copy.
class DeviceSelector {
 public:
  /// Never throws for a bad expression.
  explicit DeviceSelector(std::string_view expression);

  /// Empty if it can be evaluated. Otherwise a syntax error with its position, a limit passed, or the name of the
  /// function that troupe does not support.
  const std::string& problem() const;
  /// Safe to call from several threads. A selector with a problem gives that as its error.
  Verdict test(const DeviceDescription& device) const;

 private:
  struct Program;

  std::shared_ptr<const Program> program_;
};

}  // namespace troupe::cel
