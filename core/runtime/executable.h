#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ir/graph.h"

namespace onnxlens {

/// Where a value lives during a run: an index into a workspace.
using Slot = size_t;
inline constexpr Slot kNoSlot = SIZE_MAX;

class Executable;
struct Expanded;
struct Plan;
class Workspace;

struct Step {
  OpPtr op;
  /// Null if the operator had nothing to prepare.
  KernelPtr kernel;
  const Node* node = nullptr;
  /// kNoSlot for an operand that is left out. The regions' captures come last.
  std::span<const Slot> inputs;
  std::span<const Slot> outputs;
  /// What no later step reads.
  std::span<const Slot> finished;
  std::vector<const std::string*> input_names;
  std::vector<std::unique_ptr<Executable>> regions;
  /// The last graph that the operator built for its operands, if it is one that does so.
  std::shared_ptr<Expanded> expanded;
};

struct SlotInfo {
  /// Of a constant that is only read packed, it has the type and dims but no elements.
  Tensor constant;
  /// The slot whose memory this one views, or itself.
  Slot storage = kNoSlot;
  /// For a slot that is its own storage: the last step that reads it or a view of it.
  size_t last_step = 0;
  /// Whether it or a view of it is an output of the graph, and so must outlive the arena.
  bool escapes = false;
};

/// A graph prepared to run: its weights are loaded and packed, and its values are numbered. The graph must outlive it.
class Executable {
 public:
  explicit Executable(const Graph& graph, Algorithms algorithms = Algorithms::Direct);
  ~Executable();
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;

  /// A workspace laid out for these inputs and captures, and holding them.
  std::unique_ptr<Workspace> begin(std::vector<Datum> arguments);
  /// Takes the graph's outputs from a workspace, and keeps it, without its arena, for the next run.
  std::vector<Datum> end(std::unique_ptr<Workspace> workspace);

  const Graph& graph() const { return *graph_; }

  std::vector<Step> steps;
  std::vector<SlotInfo> slots;
  /// The inputs, then the captures.
  std::vector<Slot> arguments;
  std::vector<Slot> outputs;

 private:
  void add_step(const Node& node, FunctionRef<Slot(const Value*)> slot_of);
  void find_lifetimes();
  std::shared_ptr<const Plan> plan_for(std::span<const Datum> given);

  const Graph* graph_;
  Algorithms algorithms_;
  /// What the steps' lists point into. A decoder's weights empty the caches at each token, and one array is read back
  /// sooner than many.
  std::vector<Slot> operand_slots_;
  std::vector<Slot> finished_slots_;
  /// The most recently used first.
  std::vector<std::shared_ptr<Plan>> plans_;
  std::unique_ptr<Workspace> spare_;
};

/// A graph that an operator built during a run, and its executable.
struct Expanded {
  explicit Expanded(std::shared_ptr<const Graph> graph) : graph(std::move(graph)), executable(*this->graph) {}

  std::shared_ptr<const Graph> graph;
  Executable executable;
};

}  // namespace onnxlens
