// The CPU's checks, which throw as soon as they have run.
#ifndef KERNELS_CORE_CPU_CHECK_H_
#define KERNELS_CORE_CPU_CHECK_H_

#include <cstdint>

#include "kernels/core/cpu/loops.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

template <class Value>
int64_t Largest(Context& context, int64_t count, const Value& value) {
  int64_t largest = INT64_MIN;
  ForEachShare(context, CountTasks(context, count * 4), count,
               [&](int64_t, int64_t begin, int64_t end) {
                 const Value local = value;
                 int64_t found = INT64_MIN;
                 for (int64_t i = begin; i < end; ++i) found = Max<int64_t>(found, local(i));
                 AtomicMax(&largest, found);
               });
  return largest;
}

constexpr bool kChecksAreDeferred = false;

template <class Found>
int64_t FindFirst(Context& context, int64_t count, Found found) {
  const int64_t left =
      Largest(context, count, [=](int64_t i) -> int64_t { return found(i) ? count - i : 0; });
  return left > 0 ? count - left : -1;
}

struct FaultLog {
  int64_t* inverted_first;

  // By value and out of line, so that a loop that may report keeps its own state in registers.
  [[gnu::noinline, gnu::cold]] static void Record(int64_t* inverted_first, int64_t index) {
    AtomicMax(inverted_first, ~index);
  }
  void Report(int64_t index) const { Record(inverted_first, index); }
};

inline FaultLog BeginCheck(Context& context) {
  const FaultLog log{context.Scratch<int64_t>(1)};
  *log.inverted_first = INT64_MIN;
  return log;
}

template <class Explain>
void EndCheck(Context&, FaultLog log, const Explain& explain) {
  if (*log.inverted_first != INT64_MIN) explain(~*log.inverted_first);
}

template <class IsFault, class Explain>
void RefuseAny(Context& context, int64_t count, IsFault is_fault, const Explain& explain) {
  if (const int64_t first = FindFirst(context, count, is_fault); first >= 0) explain(first);
}

template <class Size, class Explain>
int64_t CheckedMax(Context& context, int64_t count, Size size, int64_t /*bound*/,
                   const Explain& explain) {
  const int64_t largest = Max<int64_t>(Largest(context, count, size), 0);
  if (largest == INT64_MAX) explain(0);
  return largest;
}

struct LaterValue {
  int64_t value;

  int64_t Get(Context&) const { return value; }
};

template <class Value>
LaterValue FetchLater(Context&, const Value& value) {
  return {value()};
}

inline void FinishChecks(Context&) {}

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_CHECK_H_
