#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace troupe {

/// Its enumerators are in placement/plugins/registry.hpp, so that a new plugin rebuilds little.
enum class PluginId : std::uint8_t;

/// One bit for each PluginId.
using PluginSet = std::uint32_t;

constexpr PluginSet bit_of(PluginId id) { return PluginSet{1} << static_cast<unsigned>(id); }

/// The extension points of a profile.
enum class Point : std::uint8_t {
  pre_enqueue,
  queue_sort,
  pre_filter,
  filter,
  post_filter,
  pre_score,
  score,
  reserve,
  permit,
  pre_bind,
  bind,
  post_bind
};

/// As a config file spells them.
inline constexpr auto point_names =
    std::to_array<std::string_view>({"preEnqueue", "queueSort", "preFilter", "filter", "postFilter", "preScore",
                                     "score", "reserve", "permit", "preBind", "bind", "postBind"});

inline std::string_view name_of(Point point) { return point_names.at(static_cast<std::size_t>(point)); }

}  // namespace troupe
