#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace tare {

// Where runs of bytes went.
class AddressMap {
 public:
  struct Run {
    uint64_t from;
    uint64_t to;
    uint64_t size;
  };

  AddressMap() = default;
  // In any order. Neighbours that stay neighbours become one.
  explicit AddressMap(std::vector<Run> runs);

  const std::vector<Run>& runs() const { return runs_; }  // in the order of `from`

  // Nothing if it lies in no run.
  std::optional<uint64_t> find(uint64_t address) const;

  AddressMap inverse() const;
  // This one, and then `next`.
  AddressMap followed_by(const AddressMap& next) const;

 private:
  std::vector<Run> runs_;
};

}  // namespace tare
