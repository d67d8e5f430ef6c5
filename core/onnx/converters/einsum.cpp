// Einsum, as transposes, sums and a matrix product for each operand after the first.
#include <algorithm>

#include "onnx/converters/lowering.h"
#include "ops/math/matmul.h"
#include "ops/shape/movement.h"

namespace onnxlens::onnx {
namespace {

// An axis's label is its letter; those under an ellipsis are -1, -2 and so on from its right end.
constexpr int64_t kEllipsis = '.';

struct Equation {
  std::vector<Dims> inputs;
  Dims output;
};

int64_t place_of(const Dims& labels, int64_t label) { return std::ranges::find(labels, label) - labels.begin(); }

Equation parse_equation(std::string text, size_t input_count) {
  std::erase(text, ' ');
  Equation equation{.inputs = std::vector<Dims>(1)};
  Dims* term = equation.inputs.data();
  Dims all;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const bool is_output = term == &equation.output;
    if (letter == ',' && !is_output) {
      term = &equation.inputs.emplace_back();
    } else if (text.compare(at, 2, "->") == 0 && !is_output) {
      term = &equation.output;
      ++at;
    } else if (text.compare(at, 3, "...") == 0 && !term->contains(kEllipsis)) {
      term->push_back(kEllipsis);
      at += 2;
    } else if ((letter | ' ') < 'a' || (letter | ' ') > 'z') {
      reject("the equation {q} is malformed at character {}", text, at + 1);
    } else if (is_output && (term->contains(letter) || !all.contains(letter))) {
      reject("the output of {q} has {q} twice, or no input has it", text, text.substr(at, 1));
    } else {
      term->push_back(letter);
      all.push_back(letter);
    }
  }
  if (equation.inputs.size() != input_count) {
    reject("the equation {q} has {} terms, but there are {} inputs", text, equation.inputs.size(), input_count);
  }
  if (term != &equation.output) {
    equation.output.push_back(kEllipsis);
    for (int64_t letter = 'A'; letter <= 'z'; ++letter) {
      if (std::ranges::count(all, letter) == 1) equation.output.push_back(letter);
    }
  }
  return equation;
}

Dims with_ellipsis_as(Dims labels, int64_t axes) {
  const size_t place = place_of(labels, kEllipsis);
  if (place == labels.size()) return labels;
  labels.erase(place);
  for (int64_t axis = 1; axis <= axes; ++axis) labels.insert(place, -axis);
  return labels;
}

/// Those of `labels` that are in `others`, or with `wanted` false, that are not.
Dims among(const Dims& labels, const Dims& others, bool wanted = true) {
  Dims result;
  for (const int64_t label : labels) {
    if (others.contains(label) == wanted) result.push_back(label);
  }
  return result;
}

Dims joined(Dims first, const Dims& second) {
  first.append(second);
  return first;
}

/// Makes one axis of those in [begin, end), which may be none.
Expr merged(Expr x, int64_t begin, int64_t end) {
  if (end - begin == 1) return x;
  const Expr size = x.shape(begin, end).reduce(ReduceFunction::Prod, {0});
  return x.reshape(x.shape(0, begin).then(concat_op(0), {size, x.shape(end)}));
}

/// A value with a label for each axis.
struct Term {
  /// In a region, a step that does not fit its operands leaves the rank unknown.
  int64_t size_at(size_t axis) const { return axis < value->type.dims.size() ? value->type.dims[axis] : kUnknownDim; }
  int64_t size_of(int64_t label) const { return size_at(place_of(labels, label)); }

  Dims places_of(Dims some) const {
    for (int64_t& label : some) label = place_of(labels, label);
    return some;
  }

  void arrange(const Dims& order) {
    if (order != labels) value = value.transpose(places_of(order));
    labels = order;
  }

  void sum_over(const Dims& unwanted) {
    if (!unwanted.empty()) value = value.reduce(ReduceFunction::Sum, places_of(unwanted), false);
    labels = among(labels, unwanted, false);
  }

  /// Stretches the axis as `other` broadcasts it, unless its size is known.
  void broadcast_against(const Term& other, int64_t label) {
    if (is_known(size_of(label)) || same_dim(size_of(label), other.size_of(label))) return;
    const int64_t axis = place_of(other.labels, label);
    const Dims later_axes = Dims::filled(labels.size() - 1 - static_cast<size_t>(place_of(labels, label)), 1);
    value = value.expand(other.value.shape(axis, axis + 1).then(concat_op(0), {value.builder().ints(later_axes)}));
  }

  void take_diagonals() {
    for (size_t axis = labels.size(); axis-- > 0;) {
      const int64_t label = labels[axis];
      const size_t twin = place_of(labels, label);
      if (twin == axis) continue;
      if (conflict(size_at(twin), size_at(axis))) {
        reject("a label is repeated on axes of sizes {} and {}", size_at(twin), size_at(axis));
      }
      // The diagonal of a square is every (n + 1)th of its elements.
      Dims order = Dims::iota(labels.size());
      order.erase(axis);
      order.insert(twin + 1, axis);
      const Expr side = value.shape(twin, twin + 1);
      const Expr square = value.transpose(order);
      const Expr flat = square.reshape(square.shape(0, twin).then(concat_op(0), {side * side, square.shape(twin + 2)}));
      Builder& builder = value.builder();
      value =
          flat.then(slice_op(), {builder.ints({0}), builder.ints({INT64_MAX}), builder.ints({order[twin]}), side + 1});
      labels.erase(axis);
    }
  }

  Expr value;
  Dims labels;
};

/// The product, summed over every label that is not `needed`.
Term contract(Term a, Term b, const Dims& needed) {
  Dims summed_apart;
  for (const int64_t label : among(among(a.labels, b.labels), needed, false)) {
    // It broadcasts, which a matrix product's inner axis would not.
    if ((a.size_of(label) == 1) != (b.size_of(label) == 1)) {
      summed_apart.push_back(label);
    } else {
      a.broadcast_against(b, label);
      b.broadcast_against(a, label);
    }
  }
  a.sum_over(joined(among(a.labels, joined(b.labels, needed), false), summed_apart));
  b.sum_over(among(b.labels, joined(a.labels, needed), false));
  const Dims shared = among(a.labels, b.labels);
  const Dims batch = among(shared, needed);
  const Dims inner = among(shared, needed, false);
  const Dims rows = among(a.labels, shared, false);
  const Dims columns = among(b.labels, shared, false);
  const Dims labels = joined(joined(batch, rows), columns);
  a.arrange(joined(joined(batch, rows), inner));
  b.arrange(joined(joined(batch, inner), columns));

  const int64_t first = std::ssize(batch);
  const auto as_matrices = [&](const Term& term, int64_t split) {
    return merged(merged(term.value, split, std::ssize(term.labels)), first, split);
  };
  const int64_t end_of_rows = first + std::ssize(rows);
  const int64_t end_of_inner = first + std::ssize(inner);
  const Expr product = as_matrices(a, end_of_rows).then(matmul_op(), {as_matrices(b, end_of_inner)});
  if (rows.size() == 1 && columns.size() == 1) return {product, labels};
  const Expr shape =
      product.shape(0, first).then(concat_op(0), {a.value.shape(first, end_of_rows), b.value.shape(end_of_inner)});
  return {product.reshape(shape), labels};
}

void einsum(OnnxNode& node) {
  Equation equation = parse_equation(node.get_string("equation"), node.input_count());
  lower(node, "Einsum", SIZE_MAX, 1, [equation](Lowering& l) {
    std::vector<Term> terms;
    int64_t broadcast_axes = 0;
    for (const Dims& labels : equation.inputs) {
      const bool is_open = labels.contains(kEllipsis);
      const size_t named = labels.size() - (is_open ? 1 : 0);
      const Expr value = l.input(terms.size(), named, is_open ? SIZE_MAX : named);
      const auto unnamed = static_cast<int64_t>(value->type.dims.size() - named);
      broadcast_axes = std::max(broadcast_axes, unnamed);
      terms.push_back({value.widened(), with_ellipsis_as(labels, unnamed)});
      terms.back().take_diagonals();
    }
    const Dims output = with_ellipsis_as(equation.output, broadcast_axes);
    Term result = terms[0];
    for (size_t i = 1; i < terms.size(); ++i) {
      Dims needed = output;
      for (size_t later = i + 1; later < terms.size(); ++later)
        needed.append(among(terms[later].labels, needed, false));
      result = contract(result, terms[i], needed);
    }
    result.sum_over(among(result.labels, output, false));
    result.arrange(output);
    l.set_output(0, result.value.cast_like(l.input(0)));
  });
}

constexpr Converter kConverters[] = {{"Einsum", {12}, einsum}};

}  // namespace

Converters einsum_converters() { return kConverters; }

}  // namespace onnxlens::onnx
