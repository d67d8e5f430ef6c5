#pragma once

// Kernels choose their algorithm from the shapes and the data, and say which, so that a trace can name it.
namespace onnxlens {

/// `name` is a literal. The first one since the last `take_algorithm` is kept, so a kernel that is built on others
/// speaks for them. Not for use inside a parallel-for.
void note_algorithm(const char* name);

/// What was noted since the last call, or null.
const char* take_algorithm();

}  // namespace onnxlens
