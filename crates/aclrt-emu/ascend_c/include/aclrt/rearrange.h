// Vector instructions that move and choose elements, and the comparisons that guide them.
#pragma once

#include "mask.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

struct BrcbRepeatParams {
    uint16_t dstBlkStride = 1;
    uint16_t dstRepStride = 8;
};

struct GatherMaskParams {
    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0;
    uint16_t src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
};

}  // namespace AscendC

namespace aclrt_emu {

// Rows and columns.
struct Shape {
    uint64_t rows;
    uint64_t columns;
};

void FillBlocks(const Operand& target, const Local& source, uint64_t repeats);
void Stretch(const Local& target, Shape targetShape, const Local& source, Shape sourceShape);
void GatherAt(const Lanes& lanes, const Operand& target, const Local& source, uint64_t base,
              const Operand& offsets);
// `pattern` is a tensor of bits, or the number of a built-in pattern. Gives the number kept.
uint64_t KeepMarked(const Local& target, const Operand& source, const Operand& pattern,
                    uint64_t repeats, uint64_t perRepeat);
void CompareEach(const char* call, AscendC::CMPMODE mode, uint64_t count, const Local& bits,
                 const Operand& first, const Operand& second);
void Choose(AscendC::SELMODE mode, const Lanes& lanes, const Operand& target, const Local& bits,
            const Operand& first, const Operand& second);

}  // namespace aclrt_emu

namespace AscendC {

template <aclrt_emu::Number T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats,
          const BrcbRepeatParams& params) {
    using namespace aclrt_emu;
    FillBlocks(Strided(dst, params.dstBlkStride, params.dstRepStride), src.local, repeats);
}

template <aclrt_emu::Number T, int32_t RANK, int32_t AXIS, bool REUSES_SOURCE = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape) {
    static_assert((RANK == 1 || RANK == 2) && AXIS >= 0 && AXIS < RANK);
    if constexpr (RANK == 2) {
        aclrt_emu::Require(dstShape[1 - AXIS] == srcShape[1 - AXIS],
                           "Broadcast is given shapes that differ on the other axis");
    }
    aclrt_emu::Stretch(dst.local, {RANK == 2 ? dstShape[0] : 1, dstShape[RANK - 1]}, src.local,
                       {RANK == 2 ? srcShape[0] : 1, srcShape[RANK - 1]});
}

template <aclrt_emu::Number T, int32_t RANK, int32_t AXIS, bool REUSES_SOURCE = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, const LocalTensor<uint8_t>& /*scratch*/) {
    Broadcast<T, RANK, AXIS>(dst, src, dstShape, srcShape);
}

template <aclrt_emu::Number T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, uint32_t count) {
    using namespace aclrt_emu;
    GatherAt(Count(count), Packed(dst), src.local, base, Packed(offsets));
}

template <aclrt_emu::Number T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, aclrt_emu::Mask mask,
            uint8_t repeats, uint16_t dstRepStride) {
    using namespace aclrt_emu;
    GatherAt(Repeats(true, mask, repeats), Strided(dst, 1, dstRepStride), src.local, base,
             Packed(offsets));
}

template <aclrt_emu::Number T, aclrt_emu::Integer U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                bool counts, uint32_t mask, const GatherMaskParams& params, uint64_t& kept) {
    using namespace aclrt_emu;
    kept = KeepMarked(dst.local, Strided(src, params.src0BlockStride, params.src0RepeatStride),
                      Strided(pattern, 1, params.src1RepeatStride), params.repeatTimes,
                      counts ? mask : REPEAT_BYTES / sizeof(T));
}

template <aclrt_emu::Number T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counts,
                uint32_t mask, const GatherMaskParams& params, uint64_t& kept) {
    using namespace aclrt_emu;
    kept =
        KeepMarked(dst.local, Strided(src, params.src0BlockStride, params.src0RepeatStride),
                   Scalar(pattern), params.repeatTimes, counts ? mask : REPEAT_BYTES / sizeof(T));
}

template <aclrt_emu::Number T, aclrt_emu::Integer U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, uint32_t count) {
    using namespace aclrt_emu;
    CompareEach(__func__, mode, count, dst.local, Packed(src0), Packed(src1));
}

template <aclrt_emu::Number T, aclrt_emu::Integer U>
void Compares(const LocalTensor<U>& dst, const LocalTensor<T>& src, aclrt_emu::Given<T> scalar,
              CMPMODE mode, uint32_t count) {
    using namespace aclrt_emu;
    CompareEach(__func__, mode, count, dst.local, Packed(src), Scalar(scalar));
}

template <aclrt_emu::Number T, aclrt_emu::Integer U>
void CompareScalar(const LocalTensor<U>& dst, const LocalTensor<T>& src, aclrt_emu::Given<T> scalar,
                   CMPMODE mode, uint32_t count) {
    Compares(dst, src, scalar, mode, count);
}

template <aclrt_emu::Number T, aclrt_emu::Integer U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, uint32_t count) {
    using namespace aclrt_emu;
    Choose(mode, Count(count), Packed(dst), bits.local, Packed(src0), Packed(src1));
}

template <aclrt_emu::Number T, aclrt_emu::Integer U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src,
            aclrt_emu::Given<T> scalar, SELMODE mode, uint32_t count) {
    using namespace aclrt_emu;
    Choose(mode, Count(count), Packed(dst), bits.local, Packed(src), Scalar(scalar));
}

}  // namespace AscendC
