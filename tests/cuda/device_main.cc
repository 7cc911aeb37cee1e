// Checks the CUDA kernels against the CPU's, or times it. See tests/cuda/run.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "tests/cuda/cub_peers.h"
#include "tests/native/compare_back_ends.h"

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
  explicit GpuDevice(bool poison) : Device(Target::kGpu), poison_(poison) {
    cudaMemPool_t pool;
    uint64_t keep = UINT64_MAX;
    Require(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    Require(cudaDeviceGetDefaultMemPool(&pool, 0));
    Require(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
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

 private:
  void* Allocate(int64_t bytes) override {
    void* block = nullptr;
    Require(cudaMallocAsync(&block, std::max<int64_t>(bytes, 1), stream_));
    if (poison_) Require(cudaMemsetAsync(block, 0xcd, bytes, stream_));
    return block;
  }
  void Free(void* block) override { Require(cudaFreeAsync(block, stream_)); }

  bool poison_;
  cudaStream_t stream_;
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
    core::EndCall(device);
    Require(cudaEventRecord(stop, stream));
    Require(cudaEventSynchronize(stop));
    Require(cudaEventElapsedTime(&time, start, stop));
    device.Release();
    if (time > 200) return time;
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// Prints "shape, job, milliseconds, bytes moved" for tests/cuda/report.py.
void Time(const char* shape, int64_t rows, int64_t longest, int64_t huge) {
  constexpr int64_t kTableRows = 50'000, kWidth = 32;
  std::minstd_rand random;
  std::vector<int64_t> splits = {0};
  std::vector<int> positions;
  for (int64_t row = 0; row < rows; ++row) {
    splits.push_back(splits.back() + random() % (longest + 1) + (row == rows / 2 ? huge : 0));
    for (int i = 0; i < splits[row + 1] - splits[row]; ++i) positions.push_back(i);
  }
  const int64_t items = splits.back();
  std::printf("%s,shape,%ld,%ld,%ld\n", shape, rows, longest, huge);
  GpuDevice inputs(false), device(false);
  std::vector<float> host(std::max(items, kTableRows * kWidth));
  std::vector<int> host_ids(items);
  for (float& value : host) value = random() % 100'000 / 1e4f;
  for (int& id : host_ids) id = random() % kTableRows;
  const float *values = inputs.Put(host), *others = inputs.Put(host);
  const int *ids = inputs.Put(host_ids), *in_row = inputs.Put(positions);
  const Splits unchecked{inputs.Put(splits), rows, items, items};
  FloatResult result(device);
  // The splits are checked inside each timing, as they are in each op.
  const auto read = [&] {
    return Rows{values, core::CheckSplits(device, Indices{unchecked.data}, rows, items, "splits")};
  };
  const auto view = [&] { return RaggedView{values, {Splits::Uniform(1, rows), read().splits}}; };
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
  time("cub sum", 1, 1.5, [&] { CubSum(device, values, unchecked, out()); });
  time("cub argsort", 2, 1,
       [&] { CubArgsort(device, values, in_row, unchecked, device.Scratch<int>(items)); });
  time("tile", 3, 2, [&] { core::Tile(device, TileJob{view(), {1, 2}, 1}, 4, result); });
  time("concat", 4, 2, [&] {
    const RaggedView first = view(), second{others, first.levels};
    core::Concat(device, ConcatJob{{first, second}, 1, 1}, 4, result);
  });
  time("broadcast", 1, 1.5, [&] { core::Spread(device, read(), 4, out()); });
  time("sum", 1, 1.5,
       [&] { core::Reduce(device, read(), DType::kFloat, Reduction::kSum, nullptr, out()); });
  time("softmax", 2, 1, [&] { core::Softmax(device, read(), DType::kFloat, false, out()); });
  time("cumsum", 2, 1, [&] { core::Cumsum(device, read(), DType::kFloat, false, false, out()); });
  time("argsort", 2, 1, [&] {
    core::Argsort(device, read(), DType::kFloat, false, device.Scratch<int32_t>(items));
  });
  time("embedding_bag", 1, 1 + kWidth / 2, [&] {
    const BagJob job{
        {{ids, false}, read().splits, kTableRows}, values, kWidth, nullptr, Combiner::kSum};
    core::EmbeddingBag(device, job, DType::kFloat,
                       [&] { return device.Scratch<float>(rows * kWidth); });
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
    return testing::CompareBackEnds("GPU", device, std::stoll(arguments[1])) > 0;
  }
  testing::Time("mean length 50", 1'000'000, 100, 0);
  testing::Time("mean length 1000", 50'000, 2'000, 0);
  testing::Time("mean length 2", 25'000'000, 4, 0);
  testing::Time("skewed", 500'000, 100, 25'000'000);
  testing::Time("512 rows of 30", 512, 60, 0);
}
