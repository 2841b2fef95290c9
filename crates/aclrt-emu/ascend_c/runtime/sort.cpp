// Sorting and merging. Of two equal scores, the earlier comes first.
#include <cstdlib>

#include "element.h"

namespace aclrt_emu {
namespace {

Local AsRecords(Local tensor) {
    tensor.type = {Kind::UNSIGNED, RECORD_BYTES};
    return tensor;
}

uint64_t ScoreOf(Type type, uint64_t record) { return record & ((1ULL << 8 * type.size) - 1); }

// A NaN counts as the largest score, so that the order is total.
double RankOf(Type type, uint64_t record) {
    const double score = RealOf(type, ScoreOf(type, record));
    return __builtin_isnan(score) ? __builtin_inf() : score;
}

struct Ranked {
    double rank;
    uint64_t position;
    uint64_t record;
};

int LargestFirst(const void* first, const void* second) {
    const auto& left = *static_cast<const Ranked*>(first);
    const auto& right = *static_cast<const Ranked*>(second);
    if (left.rank != right.rank) {
        return left.rank > right.rank ? -1 : 1;
    }
    return left.position < right.position ? -1 : 1;
}

// Merges the lists once, with the source and the target both `start` records further on.
void MergeFrom(uint64_t start, const Local& target, const Local* lists, int count,
               const AscendC::MrgSort4Info& info) {
    uint64_t taken[4] = {};
    for (uint64_t position = start;; ++position) {
        int best = -1;
        uint64_t record = 0;
        for (int list = 0; list < count; ++list) {
            if (taken[list] == info.elementLengths[list]) {
                continue;
            }
            const uint64_t head = Load(AsRecords(lists[list]), start + taken[list]);
            if (best < 0 || RankOf(target.type, head) > RankOf(target.type, record)) {
                best = list;
                record = head;
            }
        }
        if (best < 0) {
            return;
        }
        Store(AsRecords(target), position, record);
        if (++taken[best] == info.elementLengths[best] && info.ifExhaustedSuspension) {
            return;
        }
    }
}

}  // namespace

void SortRuns(const char* call, const Local& records, const Local& scores, const Local& indexes,
              uint64_t count, uint64_t run) {
    core->call = call;
    for (const Local* tensor : {&records, &scores, &indexes}) {
        CheckUse(*tensor);
    }
    Require(count <= uint64_t{SORT_RUN} * UINT8_MAX, "a sort must have 0 to 255 repeats");
    std::vector<Ranked> ranked(run);
    for (uint64_t start = 0; start < count; start += run) {
        for (uint64_t index = 0; index < run; ++index) {
            const uint64_t record = Load(scores, start + index) | Load(indexes, start + index)
                                                                      << 32;
            ranked[index] = {RankOf(scores.type, record), index, record};
        }
        qsort(ranked.data(), run, sizeof(Ranked), LargestFirst);
        for (uint64_t index = 0; index < run; ++index) {
            Store(AsRecords(records), start + index, ranked[index].record);
        }
    }
}

void Merge(const Local& target, const Local (&lists)[4], const AscendC::MrgSort4Info& info) {
    core->call = "MrgSort";
    CheckUse(target);
    Require(info.validBit == 3 || info.validBit == 7 || info.validBit == 15,
            "MrgSort has a validBit that is not 3, 7 or 15");
    const int count = __builtin_popcount(info.validBit);
    uint64_t total = 0;
    for (int list = 0; list < count; ++list) {
        CheckUse(lists[list], RECORD_BYTES);
        total += info.elementLengths[list];
    }
    for (uint64_t repeat = 0; repeat < info.repeatTimes; ++repeat) {
        MergeFrom(repeat * total, target, lists, count, info);
    }
}

void SplitRecords(const Local& scores, const Local& indexes, const Local& records, uint64_t count) {
    core->call = "Extract";
    for (const Local* tensor : {&records, &scores, &indexes}) {
        CheckUse(*tensor);
    }
    for (uint64_t index = 0; index < count; ++index) {
        const uint64_t record = Load(AsRecords(records), index);
        Store(scores, index, record);
        Store(indexes, index, record >> 32);
    }
}

}  // namespace aclrt_emu
