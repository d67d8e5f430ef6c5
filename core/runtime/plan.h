#pragma once

#include <optional>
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
    /// If it can be a view of a part of its step's first operand, where in that it starts, in bytes.
    std::optional<int64_t> start_in_operand;
  };

  bool fits(const Executable& executable, std::span<const Datum> arguments) const;
  bool takes_no_time(size_t step) const { return is_brief[step] != 0 || modes[step] == StepMode::Settled; }

  /// By slot; those of constants are empty.
  std::vector<Place> places;
  std::vector<StepMode> modes;
  /// By step: whether its tensors are so small that it takes less time than reading the clock.
  std::vector<uint8_t> is_brief;
  int64_t arena_bytes = 0;
};

/// Of a tensor whose type is complete. Fails with `limit` where no tensor can be that large.
size_t byte_size(const Type& type);

/// Makes `plan`, which is empty or was made for the same executable, fit these arguments. Only steps whose operands
/// differ are inferred again: from one token of a decoder to the next, few shapes change. Fails with `invalid-input`
/// where the shapes do not fit an operator, and the plan is then of no use.
void revise_plan(Plan& plan, const Executable& executable, std::span<const Datum> arguments);

}  // namespace onnxlens
