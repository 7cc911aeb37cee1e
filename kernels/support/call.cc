#include "kernels/support/call.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>

#include "absl/synchronization/notification.h"
#include "kernels/core/memory.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/support/gpu_build.h"
#include "ops/support/status.h"
#include "tensorflow/core/util/determinism.h"
#include "tensorflow/core/util/work_sharder.h"

namespace ragged_ext {
namespace {

// Tasks that threads claim one at a time. Unlike tf::Shard, the caller never waits for a helper
// that has not started, which matters in tf.data, where the cores are already busy.
class TaskQueue {
 public:
  TaskQueue(int64_t count, const std::function<void(int64_t)>& task)
      : count_(count), task_(task), unfinished_(count) {}

  void Work() {
    for (int64_t index; (index = next_++) < count_;) {
      try {
        task_(index);
      } catch (...) {
        std::call_once(failed_, [&] { error_ = std::current_exception(); });
      }
      if (--unfinished_ == 0) done_.Notify();
    }
  }

  void Wait() {
    // The last task usually ends sooner than a sleeping thread could be woken.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (unfinished_ > 0 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
    }
    if (unfinished_ > 0) done_.WaitForNotification();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  const int64_t count_;
  const std::function<void(int64_t)>& task_;
  std::atomic<int64_t> next_{0};
  std::atomic<int64_t> unfinished_;
  absl::Notification done_;
  std::once_flag failed_;
  std::exception_ptr error_;
};

}  // namespace

// Strings in plain bytes. TensorFlow's own buffer would first clear them all, on one thread.
class StringBuffer final : public tf::TensorBuffer {
 public:
  explicit StringBuffer(const tf::Tensor& bytes) : TensorBuffer(bytes.data()), bytes_(bytes) {}
  ~StringBuffer() override {
    if (!all_inline) std::destroy_n(base<tf::tstring>(), size() / sizeof(tf::tstring));
  }

  size_t size() const override { return bytes_.NumElements(); }
  TensorBuffer* root_buffer() override { return this; }
  void FillAllocationDescription(tf::AllocationDescription*) const override {}
  bool GetAllocatedBytes(size_t*) const override { return false; }
  // No op writes into a buffer that says no, so the strings stay as they are.
  bool OwnsMemory() const override { return !all_inline; }

  bool all_inline = false;

 private:
  tf::Tensor bytes_;
};

void Call::MarkAllInline(const tf::Tensor& strings) {
  for (StringBuffer* buffer : string_buffers_) {
    if (buffer->data() == strings.data()) buffer->all_inline = true;
  }
}

void PreferHugePages(std::string_view bytes) {
  constexpr uintptr_t kPage = 2 << 20;
  if (bytes.size() < 2 * kPage) return;
  const uintptr_t begin = reinterpret_cast<uintptr_t>(bytes.data());
  const uintptr_t first = (begin + kPage - 1) & -kPage, end = (begin + bytes.size()) & -kPage;
  madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
}

tf::Tensor& Call::RawOutput(int index, absl::Span<const int64_t> dims) {
  if (op_->expected_output_dtype(index) != tf::DT_STRING) return Output(index, dims);
  tf::TensorShape shape;
  Check(tf::TensorShape::BuildTensorShape(dims, &shape));
  const tf::Tensor bytes = Bytes(MultiplySizes(shape.num_elements(), sizeof(tf::tstring)));
  tf::core::RefCountPtr<tf::TensorBuffer> buffer(
      string_buffers_.emplace_back(new StringBuffer(bytes)));
  op_->set_output(index, tf::Tensor(tf::DT_STRING, shape, std::move(buffer)));
  return *op_->mutable_output(index);
}

tf::Tensor& Call::Output(int index, absl::Span<const int64_t> dims) {
  tf::TensorShape shape;
  Check(tf::TensorShape::BuildTensorShape(dims, &shape));
  const tf::DataType dtype = op_->expected_output_dtype(index);
  const int64_t element_bytes =
      tf::DataTypeCanUseMemcpy(dtype) ? tf::DataTypeSize(dtype) : sizeof(tf::tstring);
  Reserve(MultiplySizes(shape.num_elements(), element_bytes));
  tf::Tensor* output = nullptr;
  Check<OutOfMemory>(op_->allocate_output(index, shape, &output));
  if (!on_gpu_ && tf::DataTypeCanUseMemcpy(dtype)) PreferHugePages(output->tensor_data());
  return *output;
}

void Call::Reserve(int64_t bytes) {
  // Finding the limit takes several system calls, which would slow a small op.
  constexpr int64_t kAlwaysGranted = 32 << 20;
  if (on_gpu_) return;
  reserved_bytes_ = AddSizes(reserved_bytes_, bytes);
  if (reserved_bytes_ <= kAlwaysGranted) return;
  if (!available_bytes_) {
    // TensorFlow's allocator may keep what it once used, and will hand that out first.
    const auto use = op_->get_allocator({})->GetStats();
    available_bytes_ = AvailableBytes() + (use ? use->peak_bytes_in_use - use->bytes_in_use : 0);
  }
  if (reserved_bytes_ > *available_bytes_) {
    Fail<OutOfMemory>("the result needs ", reserved_bytes_,
                      " bytes or more, but this process can have only ", *available_bytes_,
                      " more");
  }
}

tf::Tensor Call::Bytes(int64_t bytes) {
  Reserve(bytes);
  tf::Tensor tensor;
  Check<OutOfMemory>(op_->allocate_temp(tf::DT_UINT8, {bytes}, &tensor));
  if (!on_gpu_) PreferHugePages(tensor.tensor_data());
  return tensor;
}

void* Call::ScratchBytes(int64_t bytes) { return scratch_.emplace_back(Bytes(bytes)).data(); }

void* Call::LastingBytes(int64_t bytes) { return lasting_.emplace_back(Bytes(bytes)).data(); }

void Call::FreeScratch(size_t kept) {
  for (; scratch_.size() > kept; scratch_.pop_back())
    reserved_bytes_ -= scratch_.back().NumElements();
}

bool Call::Deterministic() const { return tf::OpDeterminismRequired(); }

int Call::Threads() const {
  return std::max(1, std::min(op_->device()->tensorflow_cpu_worker_threads()->num_threads,
                              tf::GetPerThreadMaxParallelism()));
}

void Call::ParallelFor(int64_t count, const std::function<void(int64_t)>& task) {
  const int64_t helpers = std::min<int64_t>(count, Threads()) - 1;
  if (helpers <= 0) {
    for (int64_t index = 0; index < count; ++index) task(index);
    return;
  }
  const auto queue = std::make_shared<TaskQueue>(count, task);
  for (int64_t helper = 0; helper < helpers; ++helper) {
    op_->device()->tensorflow_cpu_worker_threads()->workers->Schedule([queue] { queue->Work(); });
  }
  queue->Work();
  queue->Wait();
}

void* Call::Stream() const { return on_gpu_ ? GpuStream(op_) : nullptr; }

Kernel::Kernel(Construction* construction, const std::string& function)
    : OpKernel(construction),
      function_(CallerOf(*construction, function)),
      on_gpu_(RunsOnGpu(construction)) {}

void Kernel::Compute(tf::OpKernelContext* op) {
  Call call(op, on_gpu_);
  const absl::Status status = Guarded(function_, [&] {
    Run(call);
    if (on_gpu_) core::EndCall(call);
  });
  if (!status.ok()) op->SetStatus(status);
}

}  // namespace ragged_ext
