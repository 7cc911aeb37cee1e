// One run of a kernel: TensorFlow's allocator, threads and stream, with errors as exceptions.
#ifndef KERNELS_SUPPORT_CALL_H_
#define KERNELS_SUPPORT_CALL_H_

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "kernels/core/context.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace ragged_ext {

namespace tf = ::tensorflow;

class StringBuffer;

class Call final : public Context {
 public:
  Call(tf::OpKernelContext* op, bool on_gpu)
      : Context(on_gpu ? Target::kGpu : CpuTarget()), op_(op), on_gpu_(on_gpu) {}

  tf::OpKernelContext* op() const { return op_; }
  bool on_gpu() const { return on_gpu_; }
  const tf::Tensor& Input(int index) const { return op_->input(index); }

  // Allocates an output in its declared dtype, refusing sizes that overflow or exceed memory.
  tf::Tensor& Output(int index, absl::Span<const int64_t> dims);

  // As Output, but strings are not yet constructed: the caller must construct every one.
  tf::Tensor& RawOutput(int index, absl::Span<const int64_t> dims);

  // Says that no string of a raw output has memory of its own, which spares a pass to free them.
  void MarkAllInline(const tf::Tensor& strings);

  // Counts host memory that the call is about to take, and refuses more than the process can have.
  void Reserve(int64_t bytes);

  void* ScratchBytes(int64_t bytes) override;
  void* LastingBytes(int64_t bytes) override;
  size_t ScratchBlocks() const override { return scratch_.size(); }
  void FreeScratch(size_t kept) override;
  bool Deterministic() const override;
  int Threads() const override;
  void ParallelFor(int64_t count, const std::function<void(int64_t)>& task) override;
  void* Stream() const override;

 private:
  tf::Tensor Bytes(int64_t bytes);

  tf::OpKernelContext* op_;
  bool on_gpu_;
  int64_t reserved_bytes_ = 0;
  std::optional<int64_t> available_bytes_;
  absl::InlinedVector<tf::Tensor, 4> scratch_;
  std::vector<tf::Tensor> lasting_;
  absl::InlinedVector<StringBuffer*, 2> string_buffers_;
};

// A large buffer is often fresh from the system, and faulting in its small pages would take several
// times as long as filling them. This is only a hint, so failure is no matter.
void PreferHugePages(std::string_view bytes);

// Calls body(first, size) in parallel, on blocks that cover `count` strings.
template <class Body>
void ForEachBlock(Call& call, int64_t count, const Body& body) {
  constexpr int64_t kBlock = 1 << 14;
  call.ParallelFor((count + kBlock - 1) / kBlock, [&](int64_t block) {
    body(block * kBlock, std::min(kBlock, count - block * kBlock));
  });
}

using Construction = tf::OpKernelConstruction;

// The base of every kernel. Its errors start with the name of the Python function that the user
// called: see CallerOf in ops/support/status.h.
class Kernel : public tf::OpKernel {
 public:
  explicit Kernel(Construction* construction, const std::string& function = "");
  void Compute(tf::OpKernelContext* op) final;

 protected:
  virtual void Run(Call& call) const = 0;

 private:
  std::string function_;
  bool on_gpu_;
};

template <class T>
T Attribute(tf::OpKernelConstruction* construction, const char* name) {
  T value{};
  const absl::Status status = construction->GetAttr(name, &value);
  if (!status.ok()) construction->SetStatus(status);
  return value;
}

// The enumerator at the index of the attribute's value among `names`.
template <class Enum>
Enum Choice(Construction* c, const char* attribute, std::initializer_list<std::string_view> names) {
  const auto name = Attribute<std::string>(c, attribute);
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

// Unlike Tensor::flat, this does not abort on the unaligned buffers that slicing can produce.
template <class T>
T* Data(const tf::Tensor& tensor) {
  return static_cast<T*>(tensor.data());
}

}  // namespace ragged_ext

#endif  // KERNELS_SUPPORT_CALL_H_
