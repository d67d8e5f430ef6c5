#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/executable.h"

namespace onnxlens {

enum class StepMode : uint8_t {
  /// Nothing to do: it was computed while planning, or is a view within the arena.
  Settled,
  /// Every shape is known, and the outputs are in the arena unless they escape.
  Planned,
  /// A view of memory that each run supplies.
  View,
  /// Its shapes depend on data, so each run infers them and allocates.
  Dynamic,
};

/// What follows from the shapes of a graph's arguments alone.
struct Plan {
  static constexpr int64_t kNotInArena = -1;

  struct Place {
    /// Whether the slot holds the same tensor in every run of the plan.
    bool is_fixed() const { return known || offset != kNotInArena; }

    Type type;
    /// A small result, such as arithmetic on shapes, that planning has computed.
    Tensor known;
    int64_t offset = kNotInArena;
    /// Of a result that has a block of the arena.
    size_t bytes = 0;
  };

  bool fits(const Executable& executable, std::span<const Datum> arguments) const;

  /// By slot; those of constants are empty.
  std::vector<Place> places;
  std::vector<StepMode> modes;
  /// By step: whether its tensors are so small that it takes less time than reading the clock.
  std::vector<uint8_t> is_brief;
  size_t arena_bytes = 0;
};

/// Fails with `invalid-input` where the shapes do not fit an operator. A step whose operands are as they were in an
/// `earlier` plan is not inferred again: from one token of a decoder to the next, few shapes change.
std::shared_ptr<const Plan> make_plan(const Executable& executable, std::span<const Datum> arguments,
                                      const Plan* earlier = nullptr);

}  // namespace onnxlens
