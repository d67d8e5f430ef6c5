#include "harness.h"

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "base/error.h"
#include "base/limits.h"
#include "onnx/onnx.h"
#include "session/model.h"

namespace onnxlens::fuzz {
namespace {

// Lets a Loop take some turns, and ends an endless one.
constexpr double kRunMs = 20;

template <class Work>
void tolerate_errors(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.message.find("internal error, please report it") == std::string::npos) return;
    std::fprintf(stderr, "%s\n", error.what());
    std::abort();
  }
}

/// Mostly small whole numbers, which are valid as indices, axes and sizes, with a few that are not.
Datum make_feed(const Type& type, std::minstd_rand& random) {
  if (type.kind == TypeKind::Optional) return random() % 2 == 0 ? Datum() : make_feed(type.inner(), random);
  if (type.kind == TypeKind::Sequence)
    return Datum::sequence({make_feed(type.inner(), random), make_feed(type.inner(), random)});
  if (type.kind == TypeKind::Map) {
    return Datum::map(make_feed(Type::tensor(type.element, {2}), random).tensor(),
                      make_feed(Type::tensor(type.inner().element, {2}), random));
  }
  Dims dims = type.has_rank ? type.dims : Dims::filled(random() % 5, kUnknownDim);
  for (int64_t& dim : dims) dim = is_known(dim) ? dim : static_cast<int64_t>(random() % 4);
  Tensor numbers(ElementType::Float64, dims);
  constexpr std::array kOdd = {-1.0, -3.0, 0.5, 255.0, 0x1p31, -0x1p63, 0x1p63, HUGE_VAL, static_cast<double>(NAN)};
  const size_t rarity = random() % 3 == 0 ? 4 : 1000;
  for (double& number : std::span(numbers.data<double>(), numbers.size())) {
    number = random() % rarity == 0 ? kOdd[random() % kOdd.size()] : static_cast<double>(random() % 3);
  }
  return cast_tensor(numbers, type.element == ElementType::Unknown ? ElementType::Float32 : type.element);
}

}  // namespace

void set_small_limits() {
  limits().memory_bytes = 1 << 20;
  limits().folded_bytes = 1 << 16;
  limits().nodes = limits().function_expansion = 2000;
}

void open_model(const std::string& bytes) {
  tolerate_errors([&] {
    Model model(std::make_shared<MemorySource>(bytes));
    for (const std::string& location : model.external_files())
      model.attach(location, std::make_shared<MemorySource>(bytes));
    model.describe();
    model.graph();
    const std::shared_ptr<Program> program = model.convert({});
    program->describe();
    program->ir(Stage::Imported);
    program->graph(Stage::Optimized);
  });
}

void run_model(const std::string& bytes) {
  tolerate_errors([&] {
    const auto source = std::make_shared<MemorySource>(bytes);
    const std::unique_ptr<Module> module = onnx::import_model(*onnx::read_model(source), {});
    const std::shared_ptr<Program> program = Model(source).convert({});
    std::minstd_rand random(std::hash<std::string>()(bytes));
    for (int round = 0; round < 2; ++round) {
      tolerate_errors([&] {
        std::vector<NamedDatum> feeds;
        for (const Value* input : module->graph.inputs) feeds.push_back({input->name, make_feed(input->type, random)});
        program->start(feeds, {})->advance(kRunMs);
        if (round == 0) program->trace(feeds, false)->advance(kRunMs);
      });
    }
  });
}

}  // namespace onnxlens::fuzz
