// Checks the CUDA engine against the CPU's, or times it. See tests/cuda/run.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "tests/native/compare_engines.h"

namespace ragged_ext::testing {
namespace {

void Require(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

// Freed memory stays in CUDA's pool, as it does in TensorFlow's allocator.
class GpuDevice : public Device {
 public:
  explicit GpuDevice(bool poison) : poison_(poison) {
    cudaMemPool_t pool;
    uint64_t keep = UINT64_MAX;
    Require(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    Require(cudaDeviceGetDefaultMemPool(&pool, 0));
    Require(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  }

  void* ScratchBytes(int64_t bytes) override {
    void*& block = blocks_.emplace_back();
    Require(cudaMallocAsync(&block, std::max<int64_t>(bytes, 1), stream_));
    if (poison_) Require(cudaMemsetAsync(block, 0xcd, bytes, stream_));
    return block;
  }
  int Threads() const override { return 1; }
  void ParallelFor(int64_t, const std::function<void(int64_t)>&) override { std::abort(); }
  void* Stream() const override { return stream_; }

  void Write(void* target, const void* source, size_t bytes) override {
    Require(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_));
    Require(cudaStreamSynchronize(stream_));
  }
  void Read(void* target, const void* source, size_t bytes) override {
    Write(target, source, bytes);
  }
  void Release() override {
    for (void* block : blocks_) Require(cudaFreeAsync(block, stream_));
    blocks_.clear();
  }

 private:
  bool poison_;
  cudaStream_t stream_;
  std::vector<void*> blocks_;
};

struct FloatResult : Result {
  explicit FloatResult(Device& device) : device(device) {}
  int64_t* NewSplits(int, int64_t rows) override { return device.Scratch<int64_t>(rows + 1); }
  void* NewValues(int64_t items) override { return device.Scratch<float>(items); }
  Device& device;
};

template <class Job>
double MedianMilliseconds(GpuDevice& device, const Job& job) {
  const auto stream = static_cast<cudaStream_t>(device.Stream());
  cudaEvent_t start, stop;
  Require(cudaEventCreate(&start));
  Require(cudaEventCreate(&stop));
  std::vector<float> times(9);
  for (float& time : times) {
    Require(cudaEventRecord(start, stream));
    job();
    Require(cudaEventRecord(stop, stream));
    Require(cudaEventSynchronize(stop));
    Require(cudaEventElapsedTime(&time, start, stop));
    device.Release();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// Prints "shape, job, milliseconds, bytes moved" for tests/cuda/report.py, which has the same
// shapes.
void Time(const char* shape, int64_t rows, int64_t longest, int64_t huge) {
  std::minstd_rand random;
  std::vector<int64_t> splits = {0};
  for (int64_t row = 0; row < rows; ++row) {
    splits.push_back(splits.back() + random() % (longest + 1) + (row == rows / 2 ? huge : 0));
  }
  const int64_t items = splits.back();
  GpuDevice inputs(false), device(false);
  std::vector<float> host(items);
  for (float& value : host) value = random() % 100'000 / 1e4f;
  const float* values = inputs.Put(host);
  const Indices raw{inputs.Put(splits)};
  const Engine& engine = CudaEngine();
  FloatResult result(device);
  // The splits are checked inside each timing, as they are in each op.
  const auto read = [&] {
    return Rows{values, engine.check_splits(device, raw, rows + 1, items, "splits")};
  };
  const auto nest = [&] { return Nest{values, {Splits::Uniform(1, rows), read().splits}}; };
  const auto out = [&] { return device.Scratch<float>(items); };
  const auto time = [&](const char* job, double value_passes, double splits_passes,
                        const auto& run) {
    std::printf("%s,%s,%f,%f\n", shape, job, MedianMilliseconds(device, run),
                4 * items * value_passes + 8 * rows * splits_passes);
  };
  time("copy", 2, 0, [&] {
    Require(cudaMemcpyAsync(out(), values, 4 * items, cudaMemcpyDefault,
                            static_cast<cudaStream_t>(device.Stream())));
  });
  time("tile", 3, 2, [&] { engine.tile(device, {nest(), {1, 2}, 1}, 4, result); });
  time("concat", 3, 2, [&] {
    const Nest operand = nest();
    engine.concat(device, {{operand, operand}, 1, 1}, 4, result);
  });
  time("broadcast", 1, 1.5, [&] { engine.spread(device, read(), 4, out()); });
  time("sum", 1, 1.5,
       [&] { engine.reduce(device, read(), DType::kFloat, Reduction::kSum, nullptr, out()); });
  time("softmax", 2, 1, [&] { engine.softmax(device, read(), DType::kFloat, false, out()); });
  time("argsort", 2, 1, [&] {
    engine.argsort(device, read(), DType::kFloat, false, device.Scratch<int32_t>(items));
  });
  inputs.Release();
}

}  // namespace
}  // namespace ragged_ext::testing

// With a number, checks shapes of that many values. Without, times.
int main(int count, char** arguments) {
  using namespace ragged_ext;
  if (count > 1) {
    testing::GpuDevice device(true);
    return testing::CompareEngines("GPU", CudaEngine(), device, CpuEngine(),
                                   std::stoll(arguments[1])) > 0;
  }
  testing::Time("mean length 50", 2'000'000, 100, 0);
  testing::Time("mean length 2", 50'000'000, 4, 0);
  testing::Time("one huge row", 1'000, 4, 100'000'000);
}
