// Replaces the allocator of this program, to count blocks and to make any one allocation fail.
#include <doctest/doctest.h>

#include <cstdlib>
#include <new>

#include "base/error.h"
#include "base/scratch.h"
#include "onnx/onnx-ml.pb.h"
#include "session/model.h"

namespace {

int64_t live_blocks = 0;
/// Negative when none is to fail.
int64_t allocations_until_failure = -1;

void* take_block(size_t size, size_t alignment) noexcept {
  void* block = nullptr;
  if (allocations_until_failure-- == 0 || posix_memalign(&block, alignment, size) != 0) return nullptr;
  ++live_blocks;
  return block;
}

void* take_or_throw(size_t size) {
  void* block = take_block(size, 16);
  if (!block) throw std::bad_alloc();
  return block;
}

void free_block(void* block) noexcept {
  live_blocks -= block ? 1 : 0;
  std::free(block);
}

}  // namespace

void* operator new(size_t size) { return take_or_throw(size); }
void* operator new[](size_t size) { return take_or_throw(size); }
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept { return take_block(size, 16); }
void* operator new(size_t size, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
  return take_block(size, static_cast<size_t>(alignment));
}
void operator delete(void* block) noexcept { free_block(block); }
void operator delete[](void* block) noexcept { free_block(block); }
void operator delete(void* block, size_t /*size*/) noexcept { free_block(block); }
void operator delete[](void* block, size_t /*size*/) noexcept { free_block(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { free_block(block); }

namespace onnxlens {
namespace {

/// y = softmax(relu(x * w)), with weights large enough to stay in the file.
std::string small_model() {
  ::onnx::ModelProto model;
  model.set_ir_version(8);
  model.add_opset_import()->set_version(17);
  ::onnx::GraphProto& graph = *model.mutable_graph();
  const auto add = [&](const char* op, std::initializer_list<const char*> inputs, const char* output) {
    ::onnx::NodeProto& node = *graph.add_node();
    node.set_op_type(op);
    for (const char* input : inputs) node.add_input(input);
    node.add_output(output);
  };
  add("MatMul", {"x", "w"}, "product");
  add("Relu", {"product"}, "positive");
  add("Softmax", {"positive"}, "y");
  graph.add_input()->set_name("x");
  graph.add_output()->set_name("y");
  ::onnx::TensorProto& weights = *graph.add_initializer();
  weights.set_name("w");
  weights.set_data_type(::onnx::TensorProto::FLOAT);
  weights.add_dims(300);
  weights.add_dims(4);
  for (int i = 0; i < 1200; ++i) weights.add_float_data(1);
  return model.SerializeAsString();
}

float first_output(Program& program) {
  return *program.run({{"x", Tensor::zeros(ElementType::Float32, {2, 300})}})[0].datum.tensor().data<float>();
}

/// Fails each allocation of `work` in turn, and calls `after` each time. Returns how many there were.
template <class Work, class After>
int64_t fail_each_allocation(const Work& work, const After& after) {
  for (int64_t index = 0;; ++index) {
    allocations_until_failure = index;
    ErrorCode code = ErrorCode::OutOfMemory;
    try {
      work();
    } catch (const std::bad_alloc&) {
      code = ErrorCode::OutOfMemory;
    } catch (const Error& error) {
      code = error.code;
    }
    const bool has_failed = std::exchange(allocations_until_failure, -1) < 0;
    CAPTURE(index);
    CHECK(code == ErrorCode::OutOfMemory);
    after();
    if (!has_failed) return index;
  }
}

TEST_CASE("whichever allocation fails in a load, convert, run and trace, nothing leaks") {
  const auto source = std::make_shared<MemorySource>(small_model());
  const auto work = [&] {
    const std::shared_ptr<Program> program = Model(source).convert({});
    first_output(*program);
    program->trace({{"x", Tensor::zeros(ElementType::Float32, {1, 300})}}, false)->finish();
  };
  work();
  int64_t before = -1;
  const int64_t count = fail_each_allocation(work, [&] {
    Scratch::release_idle();
    const int64_t now = live_blocks;
    if (before >= 0) CHECK(now == before);
    before = now;
  });
  CHECK(count > 100);
}

TEST_CASE("whichever allocation fails in a run, the next run is right") {
  const Model model(std::make_shared<MemorySource>(small_model()));
  std::shared_ptr<Program> program = model.convert({});
  const int64_t count = fail_each_allocation([&] { first_output(*program); },
                                             [&] {
                                               CHECK(first_output(*program) == doctest::Approx(0.25));
                                               program = model.convert({});
                                             });
  CHECK(count > 10);
}

}  // namespace
}  // namespace onnxlens
