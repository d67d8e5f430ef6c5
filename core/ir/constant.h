#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "tensor/tensor.h"

namespace onnxlens {

class Constant;
using ConstantPtr = std::shared_ptr<const Constant>;

/// A tensor that is the same in every run. A large one is only a recipe (a range of a file, or an operator on other
/// constants), and takes memory only while a tensor loaded or packed from it is alive.
class Constant {
 public:
  using Recipe = std::function<Tensor()>;

  /// Without `stored_bytes`, the constant's own size is taken.
  explicit Constant(const Tensor& tensor, std::optional<double> stored_bytes = std::nullopt);
  Constant(ElementType type, Dims dims, Recipe recipe, size_t cost = 1,
           std::optional<double> stored_bytes = std::nullopt);
  ~Constant();
  Constant(const Constant&) = delete;
  Constant& operator=(const Constant&) = delete;
  static ConstantPtr of(const Tensor& tensor);

  ElementType type() const { return shape_.type(); }
  const Dims& dims() const { return shape_.dims(); }
  size_t size() const { return shape_.size(); }
  size_t byte_size() const { return shape_.byte_size(); }
  /// Never used for another constant; for the keys below.
  uint64_t id() const { return id_; }
  /// How many recipes `load` may have to follow: 0 for a constant that is in memory.
  size_t cost() const { return cost_; }
  /// How much of the model's data it comes from.
  double stored_bytes() const { return stored_bytes_; }

  Tensor load() const;
  /// As `load`, for a reader that copies only a part, and so is not charged for the whole if that is in memory.
  Tensor load_for_part() const;
  /// Notes one more recipe that loads this constant. One that has several stays in memory between them.
  void add_reader() const { ++readers_; }
  /// Takes elements that another constant's recipe has made on the way, and keeps them as `FoldingCache::hold` does.
  void supply(const Tensor& elements, double patience) const;
  /// The result of `pack`, shared by all who ask with the same key while it is alive.
  Tensor packed(const std::string& key, FunctionRef<Tensor(const Tensor&)> pack) const;
  /// A constant made from this one, such as a weight with a BatchNorm folded in. The same key gives the same object,
  /// so variants of a program share what they pack from it. The key must name all else that the recipe reads.
  ConstantPtr derived(const std::string& key, ElementType type, Dims dims, Recipe recipe) const;

 private:
  struct Shared;
  Shared& entry(const std::string& key) const;
  Tensor shared(const std::string& key, FunctionRef<Tensor()> make) const;

  /// Has the elements too when there is no recipe.
  Tensor shape_;
  Recipe recipe_;
  size_t cost_ = 0;
  double stored_bytes_;
  uint64_t id_;
  mutable size_t readers_ = 0;
  mutable size_t loads_ = 0;
  mutable std::vector<Shared> shared_;
};

}  // namespace onnxlens
