#include "ops/ml/vocabulary.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/work.h"
#include "ir/convert.h"

namespace onnxlens {
namespace {

void copy_element(const Tensor& from, int64_t from_index, Tensor& to, int64_t to_index) {
  const size_t width = element_size(from.type());
  std::memcpy(to.bytes() + to_index * width, from.bytes() + from_index * width, width);
}

class FindKeys final : public Op {
 public:
  FindKeys(const Tensor& keys, bool is_strict) : Op("FindKeys"), vocabulary_(keys), is_strict_(is_strict) {}

  void infer(Inference& c) const override {
    vocabulary_.expect_like_keys(c.element(0));
    c.set_like(0, 0, ElementType::Int64);
  }
  void eval(Evaluation& c) const override {
    const Tensor& items = c.input(0);
    const Tensor places = vocabulary_.find(items);
    for (size_t i = 0; is_strict_ && i < places.size(); ++i) {
      if (places.data<int64_t>()[i] != vocabulary_.size()) continue;
      const Tensor item = items.reshaped({static_cast<int64_t>(items.size())}).row(i);
      if (item.type() == ElementType::String) reject("{q} is not one of its categories", item.data<Text>()->view());
      reject("{} is not one of its categories", int_of(item));
    }
    c.set_output(0, places);
  }
  void describe(Attributes& attributes) const override {
    attributes.add("keys", vocabulary_.size()).flag("strict", is_strict_);
  }

 private:
  Vocabulary vocabulary_;
  bool is_strict_;
};

class MapEntries final : public Op {
 public:
  explicit MapEntries(bool sorts) : Op("MapEntries", kSetsOutputs), sorts_(sorts) {}

  void infer(Inference& c) const override {
    const Type& map = c.type(0);
    if (map.kind != TypeKind::Map && map.kind != TypeKind::Unknown)
      reject("{} is {}, not a map", c.name(0), type_name(map));
    c.set(0, map.element, {kUnknownDim});
    c.set(1, map.inner().element, {kUnknownDim});
  }
  void eval(Evaluation& c) const override {
    const Tensor& keys = c.datum(0).keys();
    const Tensor& values = c.datum(0).values().tensor();
    Dims order = Dims::iota(keys.size());
    if (sorts_) {
      const Dims numbers = ints_of(keys);
      const auto precedes = [&](int64_t a, int64_t b) { return numbers.data()[a] < numbers.data()[b]; };
      std::make_heap(order.begin(), order.end(), precedes);
      std::sort_heap(order.begin(), order.end(), precedes);
    }
    for (size_t output = 0; output < 2; ++output) {
      const Tensor& from = output == 0 ? keys : values;
      Tensor to = c.allocate(output, from.type(), {std::ssize(order)});
      for (size_t i = 0; i < order.size(); ++i) copy_element(from, order[i], to, static_cast<int64_t>(i));
    }
  }

 private:
  bool sorts_;
};

class SparseRow final : public Op {
 public:
  explicit SparseRow(int64_t length) : Op("SparseRow"), length_(length) {}

  void infer(Inference& c) const override {
    c.expect_integer(0);
    c.set(0, c.element(1), {1, length_});
  }
  void eval(Evaluation& c) const override {
    const Dims places = c.ints(0);
    Tensor& row = c.output();
    std::memset(row.bytes(), 0, row.byte_size());
    for (size_t i = 0; i < std::min(places.size(), c.input(1).size()); ++i) {
      if (places[i] < 0) reject("key {} is negative", places[i]);
      if (places[i] < length_) copy_element(c.input(1), static_cast<int64_t>(i), row, places[i]);
    }
  }

 private:
  int64_t length_;
};

class OneHotRows final : public Op {
 public:
  explicit OneHotRows(int64_t length) : Op("OneHot"), length_(length) {}

  void infer(Inference& c) const override {
    Dims dims = c.dims(0);
    dims.push_back(length_);
    c.set(0, c.has_rank(0) ? Type::tensor(ElementType::Float32, dims) : Type::tensor(ElementType::Float32));
  }
  void eval(Evaluation& c) const override {
    auto* row = c.output().data<float>();
    std::memset(row, 0, c.output().byte_size());
    for (const int64_t place : std::span(c.input(0).data<int64_t>(), c.input(0).size())) {
      if (place < length_) row[place] = 1;
      row += length_;
    }
  }

 private:
  int64_t length_;
};

class ZipMap final : public Op {
 public:
  ZipMap() : Op("ZipMap", kSetsOutputs) {}

  void infer(Inference& c) const override {
    c.expect_dims(0, {kUnknownDim, product_of_dims(c.dims(1))});
    c.set(0, Type::sequence(Type::map(c.element(1), Type::tensor(c.element(0)))));
  }
  void eval(Evaluation& c) const override {
    const Tensor values = c.input(0).retained();
    const Tensor keys = c.input(1).retained();
    std::vector<Datum> maps(element_count(values.dims(), 0, 1));
    for (size_t row = 0; row < maps.size(); ++row) maps[row] = Datum::map(keys, values.row(row));
    c.set_output(0, Datum::sequence(std::move(maps)));
  }
};

}  // namespace

Vocabulary::Vocabulary(const Tensor& keys)
    : type_(keys.type()),
      keys_(comparable(keys).detached()),
      slots_(std::bit_ceil(4 * keys.size() + 1), static_cast<uint32_t>(keys.size())) {
  for (uint32_t place = 0; place < keys_.size(); ++place) slots_[slot_of(keys_, place)] = place;
}

void Vocabulary::expect_like_keys(ElementType type) const {
  if (type != ElementType::Unknown && (type == ElementType::String) != (type_ == ElementType::String)) {
    reject("its keys are {}, but it is given {}", type_, type);
  }
}

Tensor Vocabulary::comparable(const Tensor& items) const {
  expect_like_keys(items.type());
  if (type_ == ElementType::String) return items;
  if (!is_float(type_)) return converted(items, ElementType::Int64);
  Tensor numbers(ElementType::Float64, items.dims());
  convert_into(converted(items, type_), numbers);
  // Equal numbers must have equal bits; adding zero turns -0 into 0.
  for (double& number : std::span(numbers.data<double>(), numbers.size()))
    number = std::isnan(number) ? NAN : number + 0.0;
  return numbers;
}

size_t Vocabulary::slot_of(const Tensor& items, size_t index) const {
  const bool is_text = type_ == ElementType::String;
  const std::string_view text = is_text ? items.data<Text>()[index].view() : std::string_view();
  const uint64_t bits = is_text ? std::hash<std::string_view>()(text) : items.data<uint64_t>()[index];
  // Fibonacci hashing: the high half of this product depends on all the low bits.
  for (auto slot = static_cast<size_t>((bits ^ bits >> 32) * 0x9e37'79b9'7f4a'7c15 >> 32);; ++slot) {
    slot &= slots_.size() - 1;
    const uint32_t place = slots_[slot];
    if (place == keys_.size() ||
        (is_text ? keys_.data<Text>()[place].view() == text : keys_.data<uint64_t>()[place] == bits))
      return slot;
    // Keys can be chosen to collide.
    spend_work(kScalarStep);
  }
}

Tensor Vocabulary::find(const Tensor& items) const {
  const Tensor sought = comparable(items);
  Tensor places(ElementType::Int64, items.dims());
  for (size_t i = 0; i < sought.size(); ++i) places.data<int64_t>()[i] = slots_[slot_of(sought, i)];
  return places;
}

OpPtr lookup_op(const Tensor& keys, bool is_strict) { return make_op<FindKeys>(keys, is_strict); }
OpPtr map_entries_op(bool sorts) { return make_op<MapEntries>(sorts); }
OpPtr sparse_row_op(int64_t length) { return make_op<SparseRow>(length); }
OpPtr one_hot_rows_op(int64_t length) { return make_op<OneHotRows>(length); }
OpPtr zip_map_op() { return make_op<ZipMap>(); }

}  // namespace onnxlens
