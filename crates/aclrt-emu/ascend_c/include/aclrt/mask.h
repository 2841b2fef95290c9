// What all vector instructions share: the mask register, and strides.
#pragma once

#include "tensor.h"

namespace aclrt_emu {

void SetMaskCounts(bool counts);
void SetMaskBits(uint64_t high, uint64_t low);
void SetMaskLength(int64_t length, bool isCount);

template <typename T>
Operand Packed(const AscendC::LocalTensor<T>& tensor) {
    return {Operand::PACKED, tensor.local};
}

template <typename T>
Operand Strided(const AscendC::LocalTensor<T>& tensor, uint64_t block, uint64_t repeat) {
    return {Operand::STRIDED, tensor.local, block, repeat};
}

}  // namespace aclrt_emu

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

struct UnaryRepeatParams {
    uint16_t dstBlkStride = 1;
    uint16_t srcBlkStride = 1;
    uint8_t dstRepStride = 8;
    uint8_t srcRepStride = 8;
};

struct BinaryRepeatParams {
    uint8_t dstBlkStride = 1;
    uint8_t src0BlkStride = 1;
    uint8_t src1BlkStride = 1;
    uint8_t dstRepStride = 8;
    uint8_t src0RepStride = 8;
    uint8_t src1RepStride = 8;
};

inline void SetMaskCount() { aclrt_emu::SetMaskCounts(true); }
inline void SetMaskNorm() { aclrt_emu::SetMaskCounts(false); }
inline void ResetMask() { aclrt_emu::SetMaskBits(UINT64_MAX, UINT64_MAX); }

template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
    aclrt_emu::SetMaskBits(high, low);
}

template <typename T, MaskMode MODE = MaskMode::NORMAL>
void SetVectorMask(int32_t length) {
    aclrt_emu::SetMaskLength(length, MODE == MaskMode::COUNTER);
}

}  // namespace AscendC
