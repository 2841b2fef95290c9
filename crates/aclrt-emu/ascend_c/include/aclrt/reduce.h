// Sums, maxima and minima over pairs, blocks, repeats and whole tensors.
#pragma once

#include "mask.h"

namespace AscendC {

enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t {
    ORDER_VALUE_INDEX,
    ORDER_INDEX_VALUE,
    ORDER_ONLY_VALUE,
    ORDER_ONLY_INDEX,
};

}  // namespace AscendC

namespace aclrt_emu {

enum class Group : uint8_t { PAIR, BLOCK, REPEAT, ALL };

struct Reduction {
    AscendC::ReduceType type;
    Group group;
    // Counted in the results of one repeat.
    uint64_t targetStride = 0;
    AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_ONLY_VALUE;
};

void Reduce(const char* call, const Reduction& reduction, const Lanes& lanes, const Local& target,
            const Operand& source);

inline Reduction OfAll(AscendC::ReduceType type, bool withIndex) {
    using Order = AscendC::ReduceOrder;
    return {type, Group::ALL, 0, withIndex ? Order::ORDER_VALUE_INDEX : Order::ORDER_ONLY_VALUE};
}

}  // namespace aclrt_emu

namespace AscendC {

template <ReduceType TYPE, aclrt_emu::Number T, typename U, bool SETS_MASK = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, aclrt_emu::Mask mask,
                  int32_t repeats, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    static_assert(std::is_same_v<T, U>, "the emulator reduces only within one type");
    using namespace aclrt_emu;
    const ReduceOrder kept = TYPE == ReduceType::SUM ? ReduceOrder::ORDER_ONLY_VALUE : order;
    Reduce(__func__, {TYPE, Group::REPEAT, static_cast<uint32_t>(dstRepStride), kept},
           Repeats(SETS_MASK, mask, repeats), dst.local, Strided(src, srcBlkStride, srcRepStride));
}

#define ACLRT_REDUCE_GROUPS(Name, GROUP)                                                           \
    template <ReduceType TYPE, aclrt_emu::Number T, typename U, bool SETS_MASK = true>             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, aclrt_emu::Mask mask,          \
              int32_t repeats, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride) { \
        static_assert(std::is_same_v<T, U>, "the emulator reduces only within one type");          \
        using namespace aclrt_emu;                                                                 \
        Reduce(#Name, {TYPE, Group::GROUP, static_cast<uint32_t>(dstRepStride)},                   \
               Repeats(SETS_MASK, mask, repeats), dst.local,                                       \
               Strided(src, srcBlkStride, srcRepStride));                                          \
    }
ACLRT_REDUCE_GROUPS(ReduceDataBlock, BLOCK)
ACLRT_REDUCE_GROUPS(ReducePairElem, PAIR)
#undef ACLRT_REDUCE_GROUPS

// The older names. These take the repeats before the mask.
#define ACLRT_OLDER_REDUCE(Name, Newer, TYPE)                                           \
    template <typename T, bool SETS_MASK = true>                                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats,    \
              aclrt_emu::Mask mask, int32_t dstRepStride, int32_t srcBlkStride,         \
              int32_t srcRepStride) {                                                   \
        Newer<ReduceType::TYPE, T, T, SETS_MASK>(dst, src, mask, repeats, dstRepStride, \
                                                 srcBlkStride, srcRepStride);           \
    }
ACLRT_OLDER_REDUCE(BlockReduceMax, ReduceDataBlock, MAX)
ACLRT_OLDER_REDUCE(BlockReduceMin, ReduceDataBlock, MIN)
ACLRT_OLDER_REDUCE(BlockReduceSum, ReduceDataBlock, SUM)
ACLRT_OLDER_REDUCE(PairReduceSum, ReducePairElem, SUM)
#undef ACLRT_OLDER_REDUCE

#define ACLRT_WHOLE_REDUCE(Name, TYPE)                                                           \
    template <typename T, bool SETS_MASK = true>                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, aclrt_emu::Mask mask,        \
              int32_t repeats, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride, \
              ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                              \
        ReduceRepeat<ReduceType::TYPE, T, T, SETS_MASK>(dst, src, mask, repeats, dstRepStride,   \
                                                        srcBlkStride, srcRepStride, order);      \
    }
ACLRT_WHOLE_REDUCE(WholeReduceMax, MAX)
ACLRT_WHOLE_REDUCE(WholeReduceMin, MIN)
ACLRT_WHOLE_REDUCE(WholeReduceSum, SUM)
#undef ACLRT_WHOLE_REDUCE

// The last arguments declare `withIndex`, for the functions that have that parameter.
#define ACLRT_REDUCE_ALL(Name, TYPE, withIndex, ...)                                               \
    template <aclrt_emu::Number T>                                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                \
              const LocalTensor<T>& /*scratch*/, int32_t count __VA_OPT__(, ) __VA_ARGS__) {       \
        using namespace aclrt_emu;                                                                 \
        Reduce(#Name, OfAll(ReduceType::TYPE, withIndex), Count(count), dst.local, Packed(src));   \
    }                                                                                              \
    template <aclrt_emu::Number T>                                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                \
              const LocalTensor<T>& /*scratch*/, aclrt_emu::Mask mask, int32_t repeats,            \
              int32_t srcRepStride __VA_OPT__(, ) __VA_ARGS__) {                                   \
        using namespace aclrt_emu;                                                                 \
        Reduce(#Name, OfAll(ReduceType::TYPE, withIndex), Repeats(true, mask, repeats), dst.local, \
               Strided(src, 1, srcRepStride));                                                     \
    }
ACLRT_REDUCE_ALL(ReduceMax, MAX, withIndex, bool withIndex = false)
ACLRT_REDUCE_ALL(ReduceMin, MIN, withIndex, bool withIndex = false)
ACLRT_REDUCE_ALL(ReduceSum, SUM, false, )
#undef ACLRT_REDUCE_ALL

}  // namespace AscendC
