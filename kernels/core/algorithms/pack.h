// Packing segments into rows of one length, with special values, a mask and segment ids.
#ifndef KERNELS_CORE_ALGORITHMS_PACK_H_
#define KERNELS_CORE_ALGORITHMS_PACK_H_

#include "kernels/core/algorithms/copy_rows.h"

namespace ragged_ext::RX_TARGET {

struct PackLayout {
  const Rows* segments;
  int count;
  int64_t room;  // What the special values leave of a row.
  Filler start, separator, end;
  bool pad_left;
  int64_t* kept;  // For each row, how many items of each segment fit, and then the padding.

  RX_HD int64_t* KeptIn(int64_t row) const { return kept + row * (count + 1); }

  // Deals the room round-robin: every segment gets up to `rounds` items, and the first few one
  // more.
  RX_HD void operator()(int64_t row) const {
    int64_t rounds = count == 1 ? room : 0, left;
    for (;;) {
      int64_t hungry = 0;
      left = room;
      for (int s = 0; s < count; ++s) {
        left -= Least(segments[s].splits.Length(row), rounds);
        hungry += segments[s].splits.Length(row) > rounds;
      }
      if (count == 1 || hungry == 0 || left < hungry) break;
      rounds += left / hungry;
    }
    for (int s = 0; s < count; ++s) {
      const int64_t length = segments[s].splits.Length(row);
      const bool extra = (length > rounds) & (left > 0);
      KeptIn(row)[s] = Least(length, rounds) + extra;
      left -= extra;
    }
    KeptIn(row)[count] = left;
  }
};

struct PackValuesPlan {
  PackLayout layout;
  Filler pad;
  bool truncate_left;
  int64_t width, element_units;
  const Slack* segment_slacks;
  Slack pad_slack;

  template <class Sink>
  RX_HD void Emit(Sink& sink, const Filler& filler) const {
    if (filler.one_element) {
      RepeatItem(sink, UnitAt(sink, filler.data, 0), element_units, width, Slack{32});
    } else if (filler.items > 0) {
      sink.Copy(UnitAt(sink, filler.data, 0), filler.items * width * element_units);
    }
  }

  template <class Sink>
  RX_HD void Pad(Sink& sink, int64_t items) const {
    if (pad.items == 0) return sink.Fill(0, items * width * element_units, pad_slack);
    RepeatItem(sink, UnitAt(sink, pad.data, 0), (pad.one_element ? 1 : width) * element_units,
               items * (pad.one_element ? width : 1), pad_slack);
  }

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    const int64_t* kept = layout.KeptIn(row);
    const int64_t item_units = width * element_units;
    if (layout.pad_left) Pad(sink, kept[layout.count]);
    Emit(sink, layout.start);
    for (int s = 0; s < layout.count; ++s) {
      const Rows& segment = layout.segments[s];
      const int64_t first = truncate_left ? segment.splits[row + 1] - kept[s] : segment.splits[row];
      sink.Copy(UnitAt(sink, segment.data, first * item_units), kept[s] * item_units,
                segment_slacks[s]);
      Emit(sink, s + 1 < layout.count ? layout.separator : layout.end);
    }
    if (!layout.pad_left) Pad(sink, kept[layout.count]);
  }
};

// Labels segment s, with its special values, as first + s * step, and padding as 0.
struct PackLabelsPlan {
  PackLayout layout;
  int first, step;
  Slack slack;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    const int64_t* kept = layout.KeptIn(row);
    if (layout.pad_left) sink.Fill(0, kept[layout.count], slack);
    for (int s = 0; s < layout.count; ++s) {
      const int64_t after = s + 1 < layout.count ? layout.separator.items : layout.end.items;
      sink.Fill(first + s * step, (s == 0 ? layout.start.items : 0) + kept[s] + after, slack);
    }
    if (!layout.pad_left) sink.Fill(0, kept[layout.count], slack);
  }
};

inline void Pack(Context& context, const PackJob& job, int element_bytes, void* values,
                 uint8_t* mask, uint32_t* segment_ids) {
  const int count = job.segments.size();
  const int64_t rows = job.segments[0].splits.rows, width = job.segments[0].width;
  const int64_t specials = job.start.items + job.separator.items * (count - 1) + job.end.items;
  const PackLayout layout{Upload(context, job.segments),
                          count,
                          job.length - specials,
                          job.start,
                          job.separator,
                          job.end,
                          job.pad_left,
                          context.Scratch<int64_t>(MultiplySizes(rows, count + 1))};
  ForEach(context, rows, layout, 64 * count);
  const Splits packed = Splits::Uniform(rows, job.length);
  if (packed.items == 0) return;
  const Element element(element_bytes);
  std::vector<Slack> slacks;
  for (Rows segment : job.segments) {
    segment.splits.longest = Least(segment.splits.longest, layout.room);
    slacks.push_back(
        SlackFor(segment.splits, width * element_bytes, segment.data, segment.splits.items));
  }
  CopyRows(context, packed, width * element.units, element,
           PackValuesPlan{layout, job.pad, job.truncate_left, width, element.units,
                          Upload(context, slacks), SlackFor(packed, width * element_bytes)},
           values);
  CopyUnits(context, packed, 1, PackLabelsPlan{layout, 1, 0, SlackFor(packed, 1)}, mask);
  CopyUnits(context, packed, 1, PackLabelsPlan{layout, 0, 1, SlackFor(packed, 4)}, segment_ids);
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_PACK_H_
