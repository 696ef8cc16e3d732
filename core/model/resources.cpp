#include "core/model/resources.hpp"

#include "core/model/text.hpp"

namespace troupe {

std::int64_t unit_of(std::string_view name) {
  // A sum of devices' capacities is mostly bytes.
  const bool is_split =
      name == resource::cpu || (is_extended_resource(name) && name.find(".deviceclass/") == std::string_view::npos);
  return is_split ? 1000 : 1;
}

Amounts to_amounts(const ResourceList& list) {
  std::vector<Amounts::Entry> amounts;
  amounts.reserve(list.size());
  for (const auto& [name, quantity] : list) {
    amounts.emplace_back(name, std::max<std::int64_t>(0, unit_of(name) > 1 ? quantity.millis() : quantity.units()));
  }
  return Amounts{std::move(amounts)};
}

std::string amount_text(std::string_view name, std::int64_t amount) {
  const auto unit = unit_of(name);
  if (amount % unit != 0) return cat(amount, "m");
  const bool is_bytes =
      name.ends_with("memory") || name.starts_with("memory.") || name.ends_with("storage") || is_huge_pages(name);
  return is_bytes ? Quantity::from_units(amount / unit).text() : cat(amount / unit);
}

bool is_huge_pages(std::string_view name) { return name.starts_with("hugepages-"); }

bool may_be_pod_level(std::string_view name) {
  return name == resource::cpu || name == resource::memory || is_huge_pages(name);
}

bool is_extended_resource(std::string_view name) {
  return name.find('/') != std::string_view::npos && name.find("kubernetes.io/") == std::string_view::npos &&
         !name.starts_with("requests.");
}

Amounts without_zeros(const Amounts& amounts) {
  Amounts kept;
  for (const auto& [name, amount] : amounts) {
    if (amount != 0) kept[name] = amount;
  }
  return kept;
}

std::string amounts_text(const Amounts& amounts, std::string_view between, std::string_view none) {
  std::vector<std::string> entries;
  for (const auto& [name, amount] : without_zeros(amounts))
    entries.push_back(cat(name, between, amount_text(name, amount)));
  return entries.empty() ? std::string{none} : join(entries, ",");
}

}  // namespace troupe
