// Packing segments into rows of one length, with special values, a mask and segment ids.
#ifndef KERNELS_CORE_RAGGED_PACK_H_
#define KERNELS_CORE_RAGGED_PACK_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/copy_rows.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/ragged/slice.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

inline std::vector<AxisShape> PackSegments(const std::vector<Dims>& values,
                                           const std::vector<Dims>& splits) {
  if (values.size() != splits.size()) RefuseShape("each segment needs one tensor of row splits");
  std::vector<AxisShape> segments;
  for (size_t i = 0; i < values.size(); ++i)
    segments.push_back(SplitAtAxis(values[i], {splits[i]}, 0));
  return segments;
}

// The shape [rows, length, ...] of the packed values.
inline Dims PackDims(const std::vector<AxisShape>& segments, int64_t length) {
  Dims merged = segments[0].Reduced();
  for (size_t i = 1; i < segments.size(); ++i) {
    const std::string name = "those of segments[" + std::to_string(i) + "]";
    merged = MergeDims(merged, "the rows and items of segments[0]", segments[i].Reduced(), name);
  }
  merged.insert(merged.begin() + 1, length);
  return merged;
}

// Further columns of the same rows need no labels, and get empty ones.
inline Dims LabelDims(const Dims& values, bool with_labels) {
  return with_labels ? Dims{values[0], values[1]} : Dims{0};
}

// The number of items in a special value, given the shape of an item.
inline int64_t FillerItems(const Dims& filler, std::string_view name, const Dims& item,
                           bool several) {
  if (filler.empty()) return 1;
  const bool many = several && filler.size() == item.size() + 1;
  MergeDims({filler.begin() + many, filler.end()}, name, item, "an item of the segments");
  return many ? filler[0] : 1;
}

inline void CheckRoomForSpecials(int64_t length, int64_t start, int64_t separator, int64_t end,
                                 int64_t segments) {
  if (length < 0) RefuseShape("length must not be negative, but is ", length);
  const int64_t needed = Plus(Plus(start, end), Times(separator, segments - 1));
  if (length < needed)
    RefuseShape("length is ", length, ", but the special values alone need ", needed);
}

// Items that go into every row.
struct Filler {
  const void* data = nullptr;
  int64_t items = 0;
  bool one_element = false;  // Whether `data` is one element that stands for a whole item.
};

struct PackJob {
  std::vector<Rows> segments;
  int64_t length;
  Filler start, separator, end, pad;  // With no pad item, padding is zero bytes.
  bool pad_left, truncate_left;
  bool waterfall = false;

  int64_t Specials() const {
    return start.items + separator.items * (segments.size() - 1) + end.items;
  }
};

}  // namespace ragged_ext

RX_BEGIN_TARGET

struct PackLayout {
  const Rows* segments;
  int count;
  int64_t room;  // What the special values leave of a row.
  Filler start, separator, end;
  bool pad_left, waterfall;
  int64_t* kept;  // For each row, how many items of each segment fit, and then the padding.

  RX_HD int64_t* KeptIn(int64_t row) const { return kept + row * (count + 1); }

  RX_HD void operator()(int64_t row) const {
    if (count > 1 && !waterfall) return DealInTurns(row);
    int64_t left = room;
    for (int s = 0; s < count; ++s)
      left -= KeptIn(row)[s] = Min(segments[s].splits.Length(row), left);
    KeptIn(row)[count] = left;
  }

  // Every segment gets up to `rounds` items, and the first few one more.
  RX_HD void DealInTurns(int64_t row) const {
    int64_t rounds = 0, left;
    for (;;) {
      int64_t hungry = 0;
      left = room;
      for (int s = 0; s < count; ++s) {
        left -= Min(segments[s].splits.Length(row), rounds);
        hungry += segments[s].splits.Length(row) > rounds;
      }
      if (hungry == 0 || left < hungry) break;
      rounds += left / hungry;
    }
    for (int s = 0; s < count; ++s) {
      const int64_t length = segments[s].splits.Length(row);
      const bool extra = (length > rounds) & (left > 0);
      KeptIn(row)[s] = Min(length, rounds) + extra;
      left -= extra;
    }
    KeptIn(row)[count] = left;
  }
};

struct Padding {
  Filler pad;
  int64_t width, element_units;
  Overcopy overcopy;

  template <class Sink>
  RX_HD void Emit(Sink& sink, int64_t items) const {
    if (pad.items == 0) return sink.Fill(0, items * width * element_units, overcopy);
    RepeatItem(sink, UnitAt(sink, pad.data, 0), (pad.one_element ? 1 : width) * element_units,
               items * (pad.one_element ? width : 1), overcopy);
  }
};

struct PackValuesPlan {
  PackLayout layout;
  Padding padding;
  bool truncate_left;
  int64_t width, element_units;
  const Overcopy* segment_overcopies;

  template <class Sink>
  RX_HD void Emit(Sink& sink, const Filler& filler) const {
    if (filler.one_element) {
      RepeatItem(sink, UnitAt(sink, filler.data, 0), element_units, width, Overcopy{32});
    } else if (filler.items > 0) {
      sink.Copy(UnitAt(sink, filler.data, 0), filler.items * width * element_units);
    }
  }

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    const int64_t* kept = layout.KeptIn(row);
    const int64_t item_units = width * element_units;
    if (layout.pad_left) padding.Emit(sink, kept[layout.count]);
    Emit(sink, layout.start);
    for (int s = 0; s < layout.count; ++s) {
      const Rows& segment = layout.segments[s];
      const int64_t first = truncate_left ? segment.splits[row + 1] - kept[s] : segment.splits[row];
      sink.Copy(UnitAt(sink, segment.data, first * item_units), kept[s] * item_units,
                segment_overcopies[s]);
      Emit(sink, s + 1 < layout.count ? layout.separator : layout.end);
    }
    if (!layout.pad_left) padding.Emit(sink, kept[layout.count]);
  }
};

// Labels segment s, with its special values, as first + s * step, and padding as 0.
struct PackLabelsPlan {
  PackLayout layout;
  int first, step;
  Overcopy overcopy;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    const int64_t* kept = layout.KeptIn(row);
    if (layout.pad_left) sink.Fill(0, kept[layout.count], overcopy);
    for (int s = 0; s < layout.count; ++s) {
      const int64_t after = s + 1 < layout.count ? layout.separator.items : layout.end.items;
      sink.Fill(first + s * step, (s == 0 ? layout.start.items : 0) + kept[s] + after, overcopy);
    }
    if (!layout.pad_left) sink.Fill(0, kept[layout.count], overcopy);
  }
};

// The length at which no row is truncated.
inline int64_t LongestPacked(Context& context, const PackJob& job) {
  const Rows* segments = Upload(context, job.segments);
  const int count = job.segments.size();
  int64_t* longest = context.Scratch<int64_t>(1);
  ForEach(context, 1, [=] RX_HD(int64_t) { *longest = 0; });
  ForEach(context, job.segments[0].splits.rows, [=] RX_HD(int64_t row) {
    uint64_t length = 0;
    for (int s = 0; s < count; ++s) length += segments[s].splits.Length(row);
    AtomicMax(longest, length);
  });
  return AddSizes(Fetch(context, {longest}, 0), job.Specials());
}

inline PackLayout LayOut(Context& context, const PackJob& job) {
  const int count = job.segments.size();
  const int64_t rows = job.segments[0].splits.rows;
  const PackLayout layout{Upload(context, job.segments),
                          count,
                          job.length - job.Specials(),
                          job.start,
                          job.separator,
                          job.end,
                          job.pad_left,
                          job.waterfall,
                          context.Scratch<int64_t>(MultiplySizes(rows, count + 1))};
  ForEach(context, rows, layout, 64 * count);
  return layout;
}

// `mask` and `segment_ids` may both be null.
inline void Pack(Context& context, const PackJob& job, int element_bytes, void* values,
                 uint8_t* mask, uint32_t* segment_ids) {
  const int64_t rows = job.segments[0].splits.rows, width = job.segments[0].width;
  const PackLayout layout = LayOut(context, job);
  const Splits packed = Splits::Uniform(rows, job.length);
  if (packed.items == 0) return;
  const Element element(element_bytes);
  std::vector<Overcopy> overcopies;
  for (Rows segment : job.segments) {
    segment.splits.longest = Min(segment.splits.longest, layout.room);
    overcopies.push_back(
        OvercopyFor(segment.splits, width * element_bytes, segment.data, segment.splits.items));
  }
  CopyRows(
      context, packed, width * element.units, element,
      PackValuesPlan{layout,
                     {job.pad, width, element.units, OvercopyFor(packed, width * element_bytes)},
                     job.truncate_left,
                     width,
                     element.units,
                     Upload(context, overcopies)},
      values);
  if (mask == nullptr) return;
  CopyUnits(context, packed, 1, PackLabelsPlan{layout, 1, 0, OvercopyFor(packed, 1)}, mask);
  CopyUnits(context, packed, 1, PackLabelsPlan{layout, 0, 1, OvercopyFor(packed, 4)}, segment_ids);
}

// Writes each segment's gradient.
inline void PackGradient(Context& context, const PackJob& job, DType dtype, const void* gradient,
                         const std::vector<void*>& outs) {
  const PackLayout layout = LayOut(context, job);
  const int64_t rows = job.segments[0].splits.rows, length = job.length;
  int64_t* firsts = context.Scratch<int64_t>(MultiplySizes(rows, 3));
  int64_t *ends = firsts + rows, *starts = ends + rows;
  const bool truncate_left = job.truncate_left;
  for (int s = 0; s < layout.count; ++s) {
    const auto locate = [=] RX_HD(int64_t row) {
      const int64_t* kept = layout.KeptIn(row);
      const int64_t padding = layout.pad_left ? kept[layout.count] : 0;
      firsts[row] =
          s > 0 ? ends[row] + layout.separator.items : row * length + padding + layout.start.items;
      ends[row] = firsts[row] + kept[s];
      starts[row] = truncate_left ? -kept[s] : 0;
    };
    ForEach(context, rows, locate, 48);
    const Rows& segment = job.segments[s];
    core::Unslice(context, Rows{gradient, Splits::Uniform(rows, length), segment.width}, firsts,
                  ends, segment.splits, OneOrEach{starts, truncate_left}, dtype, outs[s]);
  }
}

RX_END_TARGET

RX_EXPORT(LongestPacked);
RX_EXPORT(Pack);
RX_EXPORT(PackGradient);

#endif  // KERNELS_CORE_RAGGED_PACK_H_
