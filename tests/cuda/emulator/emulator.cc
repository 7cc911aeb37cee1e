// Runs CUDA kernels on the host, one thread at a time.
//
// A thread runs on a fiber until it ends, or waits at a barrier or a shuffle. The threads that were
// released last run first, in a random order, so one warp gets as far ahead of the others as the
// barriers let it. Blocks run one after another, backwards. This finds wrong indices, masks and
// barriers, but says nothing of speed, or of the order in which blocks see each other's writes.
#include <cuda_runtime.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <numeric>
#include <random>
#include <string>
#include <vector>

dim3 threadIdx, blockIdx, gridDim;

// Python reads these.
extern "C" {
[[gnu::visibility("default")]] int64_t emulated_launches = 0;
[[gnu::visibility("default")]] int64_t emulated_waits = 0;
}

namespace emulator {
namespace {

constexpr int kLanes = 32;
constexpr size_t kStackBytes = 256 << 10;

// For __builtin_setjmp, which unlike swapcontext makes no system call.
struct Fiber {
  void* registers[5];
};

struct Thread {
  Fiber* fiber = nullptr;  // Null until the thread first runs.
  uint64_t word;
  int source;
};

// The lanes of a warp that wait for the rest of `mask`.
struct Meeting {
  unsigned mask, arrived;
};

Fiber scheduler;
std::vector<Fiber*> idle_fibers;
std::vector<Thread> threads;
std::vector<int> runnable, at_barrier;
std::vector<std::vector<Meeting>> meetings;
const std::function<void()>* current_kernel;
size_t unfinished;
std::minstd_rand random_order;

struct Barrier {
  const char* file;
  int line;
};
std::vector<Barrier> barriers;
int removed_barrier = -1;

[[noreturn]] void Stop(const char* reason) {
  std::fprintf(stderr, "emulator: %s\n", reason);
  std::abort();
}

[[gnu::noinline, noreturn]] void Resume(Fiber* fiber) { __builtin_longjmp(fiber->registers, 1); }

[[gnu::noinline]] void Switch(Fiber* from, Fiber* to) {
  if (__builtin_setjmp(from->registers) == 0) Resume(to);
}

// A fiber goes straight on to the next thread that has not started, so most kernels need only one.
void RunThreads() {
  Fiber self;
  idle_fibers.push_back(&self);
  for (;;) {
    Switch(&self, &scheduler);
    for (;;) {
      (*current_kernel)();
      --unfinished;
      if (runnable.empty() || threads[runnable.back()].fiber != nullptr) break;
      threadIdx.x = runnable.back();
      threads[threadIdx.x].fiber = &self;
      runnable.pop_back();
    }
    idle_fibers.push_back(&self);
  }
}

[[gnu::noinline]] void AddFiber() {
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack = {std::malloc(kStackBytes), 0, kStackBytes};
  makecontext(&start, RunThreads, 0);
  if (__builtin_setjmp(scheduler.registers) == 0) setcontext(&start);
}

void ShuffleLast(size_t count) {
  std::shuffle(runnable.end() - count, runnable.end(), random_order);
}

void RunBlock(const std::vector<int>& order) {
  threads.assign(order.size(), {});
  meetings.resize(order.size() / kLanes);
  runnable = order;
  for (unfinished = order.size(); !runnable.empty();) {
    threadIdx.x = runnable.back();
    runnable.pop_back();
    Thread& thread = threads[threadIdx.x];
    if (thread.fiber == nullptr) {
      if (idle_fibers.empty()) AddFiber();
      thread.fiber = idle_fibers.back();
      idle_fibers.pop_back();
    }
    Switch(&scheduler, thread.fiber);
  }
  if (unfinished > 0) Stop("some threads wait for others that will never come");
}

void Yield() { Switch(threads[threadIdx.x].fiber, &scheduler); }

}  // namespace

void CountLaunch() { ++emulated_launches; }

void CountWait() { ++emulated_waits; }

void Launch(unsigned blocks, unsigned block_threads, const std::function<void()>& kernel) {
  static std::mutex device;
  const std::lock_guard lock(device);
  CountLaunch();
  current_kernel = &kernel;
  gridDim.x = blocks;
  std::vector<int> order(block_threads);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random_order);
  for (blockIdx.x = blocks; blockIdx.x-- > 0;) RunBlock(order);
}

void SyncBlock(const char* file, int line) {
  const auto is_this = [&](const Barrier& known) {
    return known.line == line && std::strcmp(known.file, file) == 0;
  };
  const auto found = std::find_if(barriers.begin(), barriers.end(), is_this);
  if (found - barriers.begin() == removed_barrier) return;
  if (found == barriers.end()) barriers.push_back({file, line});
  at_barrier.push_back(threadIdx.x);
  if (at_barrier.size() == threads.size()) {
    runnable.swap(at_barrier);
    ShuffleLast(runnable.size());
  }
  Yield();
}

uint64_t Exchange(unsigned mask, uint64_t word, int source) {
  const int lane = threadIdx.x % kLanes, first = threadIdx.x - lane;
  if (!(mask >> lane & 1) || (source != kBallot && !(mask >> source & 1)))
    Stop("a lane is not in its mask");
  Thread* warp = &threads[first];
  warp[lane].word = word;
  warp[lane].source = source;
  std::vector<Meeting>& open = meetings[first / kLanes];
  auto meeting =
      std::find_if(open.begin(), open.end(), [&](const Meeting& m) { return m.mask == mask; });
  if (meeting == open.end()) meeting = open.insert(open.end(), {mask, 0});
  if ((meeting->arrived |= 1u << lane) == mask) {
    open.erase(meeting);
    uint64_t words[kLanes], votes = 0;
    for (int i = 0; i < kLanes; ++i) votes |= uint64_t{(words[i] = warp[i].word) != 0} << i;
    for (int i = 0; i < kLanes; ++i) {
      if (!(mask >> i & 1)) continue;
      warp[i].word = warp[i].source == kBallot ? votes & mask : words[warp[i].source];
      runnable.push_back(first + i);
    }
    ShuffleLast(__popc(mask));
  }
  Yield();
  return warp[lane].word;
}

int CountBarriers() { return barriers.size(); }

const char* RemoveBarrier(int number) {
  static std::string place;
  removed_barrier = number;
  place = std::string(barriers.at(number).file) + ":" + std::to_string(barriers[number].line);
  return place.c_str();
}

}  // namespace emulator
