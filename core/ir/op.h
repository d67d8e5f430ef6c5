#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "base/error.h"
#include "ir/attributes.h"
#include "ir/evaluation.h"
#include "ir/inference.h"
#include "ir/kernel.h"
#include "ir/op_kind.h"
#include "ir/preparation.h"

namespace onnxlens {

class Op;
using OpPtr = std::shared_ptr<const Op>;

/// An IR operator with its attributes. It never changes, so graphs share it.
class Op {
 public:
  enum Trait : uint16_t {
    /// The one result is operand 0 under other dims. The runtime makes the view, so `eval` has nothing to do.
    kView = 1 << 0,
    /// Result 0 may share memory with an operand of the same type and dims.
    kInPlace = 1 << 1,
    /// Each element of the result depends only on the same element of the operands, once they are broadcast.
    kElementwise = 1 << 2,
    /// `eval` is given float32 in place of every narrower float, both as operand and as result.
    kWidensFloats = 1 << 3,
    /// Every element of the results is a copy of one of operand 0, or for the second, of any operand. This is how
    /// symbols travel through arithmetic on shapes.
    kMovesFirst = 1 << 4,
    kMovesAll = 1 << 5,
    /// Not a function of its operands, so never folded.
    kRandom = 1 << 6,
    /// `eval` always calls `set_output`, so nothing is allocated for it.
    kSetsOutputs = 1 << 7,
    /// It is a ControlOp.
    kControl = 1 << 8,
    /// `eval` can read a growing cache where it lies, and `infer` needs none of its elements. Others get a dense copy.
    kReadsGrowingCaches = 1 << 9,
    /// A result that outlives the run may come without elements, since `eval` often gives a longer cache in its place.
    kGrowsCache = 1 << 10,
  };

  Op(OpKind kind, const char* name, unsigned traits = 0) : name_(name), traits_(traits), kind_(kind) {}
  explicit Op(const char* name, unsigned traits = 0) : Op(OpKind::Other, name, traits) {}
  virtual ~Op();

  /// For people. Code tells operators apart by `kind` or `as`.
  const char* name() const { return name_; }
  OpKind kind() const { return kind_; }
  /// This operator if it is a T, which names its kind in `kKind` or, for a family, has a function `includes(kind)`.
  template <class T>
  const T* as() const {
    if constexpr (requires { T::kKind; })
      return kind_ == T::kKind ? static_cast<const T*>(this) : nullptr;
    else
      return T::includes(kind_) ? static_cast<const T*>(this) : nullptr;
  }
  bool has(Trait trait) const { return (traits_ & trait) != 0; }

  /// Gives the results' types and rejects operands that do not fit. It has always run with the real types and shapes
  /// before `eval`, which may rely on its checks of them.
  virtual void infer(Inference& c) const = 0;
  /// Not called when every result is empty.
  virtual void eval(Evaluation& c) const = 0;
  virtual void describe(Attributes& attributes) const;
  /// May return a kernel that holds the node's constant operands packed. `eval` must also work without one.
  virtual KernelPtr prepare(Preparation& c) const;
  /// If at these shapes a result is consecutive elements of operand 0, the first of them. A plan may then make it a
  /// view. `infer` has run on `c`, and given complete types.
  virtual std::optional<int64_t> start_in_operand(const Inference& c, size_t result) const;

 private:
  const char* name_;
  uint16_t traits_;
  OpKind kind_;
};

/// Takes ownership. Unlike `make_shared` it adds no code for each class.
OpPtr own_op(const Op* op);

template <class T, class... Args>
OpPtr make_op(Args&&... args) {
  return own_op(new T(std::forward<Args>(args)...));
}

}  // namespace onnxlens
