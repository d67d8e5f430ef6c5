#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tensor/tensor.h"

namespace onnxlens {

struct GrowingCache;

/// `None` is an empty optional; one that holds something is just that thing.
enum class DatumKind : uint8_t { None, Tensor, Sequence, Map };

const char* to_text(DatumKind kind);

/// What flows between operators during a run. Copies share their contents, which never change.
class Datum {
 public:
  Datum();
  Datum(Tensor tensor);
  /// Retains the items.
  static Datum sequence(std::vector<Datum> items);
  /// `keys` is a one-dimensional tensor of integers or strings. `values` has an entry for each: it is a
  /// one-dimensional tensor or a sequence.
  static Datum map(const Tensor& keys, const Datum& values);

  Datum(const Datum& other);
  Datum(Datum&& other) noexcept;
  Datum& operator=(const Datum& other);
  Datum& operator=(Datum&& other) noexcept;
  ~Datum();

  DatumKind kind() const { return kind_; }
  /// These reject a datum of another kind.
  const Tensor& tensor() const;
  Tensor& tensor();
  std::span<const Datum> items() const;
  const Tensor& keys() const;
  const Datum& values() const;

  /// The type and dims of a tensor. It has no elements if the tensor is a growing cache, which `tensor` copies out.
  const Tensor& outline() const;
  /// The elements where they lie. Those of a growing cache have a greater length than the tensor.
  const Tensor& storage() const;
  /// This tensor of rank 4 and more rows along its third axis, as a growing cache: in constant time on average.
  Datum grown(const Tensor& rows) const;
  /// Whether the caller holds it inside the engine, from one run to the next.
  bool is_kept() const { return is_kept_; }
  void mark_kept() { is_kept_ = true; }

  /// This sequence and one more item, in constant time on average, so that a loop can build a long one.
  Datum appended(const Datum& item) const;

  /// As for Tensor.
  Datum retained() const;
  Datum detached() const;

 private:
  void expect(DatumKind kind) const;

  /// These two change form, but not value, when a growing cache is first read as a dense tensor.
  mutable Tensor tensor_;
  mutable std::shared_ptr<GrowingCache> cache_;
  /// Only the first `count_` are ours: a longer sequence may share them.
  std::shared_ptr<std::vector<Datum>> items_;
  size_t count_ = 0;
  DatumKind kind_ = DatumKind::None;
  bool is_kept_ = false;
};

struct NamedDatum {
  std::string name;
  Datum datum;
};

}  // namespace onnxlens
