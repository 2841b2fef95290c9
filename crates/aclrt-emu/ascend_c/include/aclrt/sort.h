// Sorting, from the largest score down. Sorted data is made of 8-byte records: a score in the low
// bytes, and its index in the high four.
#pragma once

#include "mask.h"

namespace AscendC {

struct MrgSort4Info {
    MrgSort4Info() = default;
    MrgSort4Info(const uint16_t* lengths, bool stopsEarly, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stopsEarly),
          validBit(valid),
          repeatTimes(repeats) {}

    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint16_t repeatTimes = 1;
};

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second,
                   const LocalTensor<T>& third, const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1, src2, src3, src4;
};

}  // namespace AscendC

namespace aclrt_emu {

constexpr uint32_t RECORD_BYTES = 8;
constexpr uint32_t SORT_RUN = 32;

// Sorts `count` scores, in separate runs of `run`.
void SortRuns(const char* call, const Local& records, const Local& scores, const Local& indexes,
              uint64_t count, uint64_t run);
void Merge(const Local& target, const Local (&lists)[4], const AscendC::MrgSort4Info& info);
void SplitRecords(const Local& scores, const Local& indexes, const Local& records, uint64_t count);

}  // namespace aclrt_emu

namespace AscendC {

template <aclrt_emu::Real T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores,
            const LocalTensor<uint32_t>& indexes, int32_t repeats) {
    const uint64_t count = uint64_t{aclrt_emu::SORT_RUN} * repeats;
    aclrt_emu::SortRuns(__func__, dst.local, scores.local, indexes.local, count,
                        aclrt_emu::SORT_RUN);
}

template <aclrt_emu::Real T, bool SORTS_ALL>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores,
          const LocalTensor<uint32_t>& indexes, const LocalTensor<T>& /*scratch*/,
          int32_t repeats) {
    const uint64_t count = uint64_t{aclrt_emu::SORT_RUN} * repeats;
    aclrt_emu::SortRuns(__func__, dst.local, scores.local, indexes.local, count,
                        SORTS_ALL ? count : aclrt_emu::SORT_RUN);
}

template <aclrt_emu::Real T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const MrgSort4Info& info) {
    aclrt_emu::Merge(
        dst.local, {lists.src1.local, lists.src2.local, lists.src3.local, lists.src4.local}, info);
}

// The products that compile at run time sort plain scores, so there is nothing to prepare.
template <aclrt_emu::Real T>
void Concat(LocalTensor<T>& prepared, const LocalTensor<T>& scores,
            const LocalTensor<T>& /*scratch*/, int32_t /*repeats*/) {
    prepared = scores;
}

template <aclrt_emu::Real T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indexes,
             const LocalTensor<T>& sorted, int32_t repeats) {
    const uint64_t count = uint64_t{aclrt_emu::SORT_RUN} * repeats;
    aclrt_emu::SplitRecords(scores.local, indexes.local, sorted.local, count);
}

template <aclrt_emu::Real T>
constexpr uint32_t GetSortLen(uint32_t count) {
    return count * (aclrt_emu::RECORD_BYTES / sizeof(T));
}

template <aclrt_emu::Real T>
constexpr uint32_t GetSortOffset(uint32_t index) {
    return GetSortLen<T>(index);
}

}  // namespace AscendC
