#include "ops/math/cast.h"

#include <cerrno>
#include <cmath>
#include <cstdlib>

#include "base/parallel.h"
#include "ir/convert.h"
#include "kernels/elementwise/cast.h"

namespace onnxlens {
namespace {

bool only_spaces(const char* rest, const std::string& text) {
  return text.find_first_not_of(" \t\r\n", rest - text.c_str()) == std::string::npos;
}

void parse_number(const std::string& text, ElementType type, void* result, CastOptions options) {
  char* end = nullptr;
  if (is_integer(type)) {
    // Parsed as an integer first, since a double would round a large one.
    errno = 0;
    const auto whole = type == ElementType::Uint64 ? static_cast<int64_t>(std::strtoull(text.c_str(), &end, 10))
                                                   : static_cast<int64_t>(std::strtoll(text.c_str(), &end, 10));
    if (errno == ERANGE) reject("{q} is out of range for {}", text, type);
    if (end != text.c_str() && only_spaces(end, text))
      return kernels::elementwise::cast(&whole, ElementType::Int64, result, type, 1);
  }
  const double number = std::strtod(text.c_str(), &end);
  if (end == text.c_str() || !only_spaces(end, text)) reject("cannot read {q} as a number", text);
  kernels::elementwise::cast(&number, ElementType::Float64, result, type, 1, options);
}

std::string number_text(const Tensor& wide, size_t index) {
  if (wide.type() == ElementType::Int64) return std::to_string(wide.data<int64_t>()[index]);
  if (wide.type() == ElementType::Uint64) return std::to_string(wide.data<uint64_t>()[index]);
  const double number = wide.type() == ElementType::Float64 ? wide.data<double>()[index] : wide.data<float>()[index];
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-INF" : "INF";
  return decimal(number, wide.type() == ElementType::Float32);
}

class BitCast final : public Op {
 public:
  explicit BitCast(ElementType to) : Op("BitCast", kElementwise), to_(to) {}

  void infer(Inference& c) const override {
    const ElementType from = c.element(0);
    const bool fits = from == ElementType::Unknown || traits(from).bits == traits(to_).bits;
    if (!fits || from == ElementType::String || to_ == ElementType::String) {
      reject("cannot read the bits of {} as {}", from, to_);
    }
    c.set_like(0, 0, to_);
  }

  void eval(Evaluation& c) const override {
    const Tensor& input = c.input(0);
    Tensor& output = c.output();
    if (to_ == ElementType::Bool) {
      kernels::elementwise::cast(input.bytes(), ElementType::Uint8, output.bytes(), to_, input.size());
    } else if (traits(to_).bits < 8) {
      Tensor packed(ElementType::Uint8, input.dims());
      pack_narrow(input.type(), input.data<uint8_t>(), input.size(), packed.data<uint8_t>());
      unpack_narrow(to_, packed.data<uint8_t>(), input.size(), output.data<uint8_t>());
    } else {
      output.assign(input.bytes());
    }
  }

  void describe(Attributes& attributes) const override { attributes.add("to", to_); }

 private:
  ElementType to_;
};

}  // namespace

void Cast::infer(Inference& c) const {
  const ElementType target = to == ElementType::Unknown ? c.element(1) : to;
  for (const ElementType type : {c.element(0), target}) {
    if (traits(type).kind == ElementKind::Complex) reject("cannot cast {} to {}", c.element(0), target);
  }
  c.set_like(0, 0, target);
}

void Cast::eval(Evaluation& c) const {
  const Tensor& input = c.input(0);
  Tensor& output = c.output();
  const size_t input_size = element_size(input.type());
  const size_t output_size = element_size(output.type());
  if (input.type() == output.type()) {
    output.assign(input.bytes());
  } else if (input.type() == ElementType::String) {
    for (size_t i = 0; i < input.size(); ++i) {
      parse_number(std::string(input.data<Text>()[i].view()), output.type(), output.bytes() + i * output_size, options);
    }
  } else if (output.type() == ElementType::String) {
    const Tensor wide = converted(input, compute_type(input.type()));
    for (size_t i = 0; i < input.size(); ++i) output.data<Text>()[i] = c.make_text(number_text(wide, i));
  } else {
    parallel_ranges(input.size(), 1 << 14, [&](size_t begin, size_t end, size_t) {
      kernels::elementwise::cast(input.bytes() + begin * input_size, input.type(), output.bytes() + begin * output_size,
                                 output.type(), end - begin, options);
    });
  }
}

void Cast::describe(Attributes& attributes) const {
  if (to != ElementType::Unknown) attributes.add("to", to);
  if (!options.saturate) attributes.add("saturate", false);
  if (options.rounding != CastOptions::Rounding::Up) {
    attributes.add("rounding", options.rounding == CastOptions::Rounding::Down ? "down" : "nearest");
  }
}

OpPtr cast_op(ElementType to, CastOptions options) { return make_op<Cast>(to, options); }
OpPtr bit_cast_op(ElementType to) { return make_op<BitCast>(to); }

}  // namespace onnxlens
