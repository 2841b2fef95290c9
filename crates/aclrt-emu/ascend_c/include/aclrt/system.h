// Blocks, synchronisation, printing, and small helpers for scalars and types.
#pragma once

#include "tensor.h"

namespace AscendC {

enum class HardEvent : uint8_t {
    MTE2_V,
    V_MTE2,
    MTE3_V,
    V_MTE3,
    MTE2_MTE3,
    MTE3_MTE2,
    MTE2_S,
    S_MTE2,
    MTE3_S,
    S_MTE3,
    V_S,
    S_V,
    V_V,
    MAX,
};
using TEventID = int8_t;

}  // namespace AscendC

namespace aclrt_emu {

void SetEvent(AscendC::HardEvent event, int32_t id);
void WaitEvent(AscendC::HardEvent event, int32_t id);
AscendC::TEventID FreeEvent(AscendC::HardEvent event, bool takes);
void ReleaseEvent(AscendC::HardEvent event, int32_t id);
// Waits until `blocks` blocks have called this.
void Barrier(int64_t blocks);
void ResetRegisters();
void Print(const char* format, ...);

template <typename T>
auto Printable(T value) {
    if constexpr (Real<T>) {
        return static_cast<double>(value);
    } else {
        return value;
    }
}

}  // namespace aclrt_emu

namespace AscendC {

constexpr int32_t ONE_BLK_SIZE = aclrt_emu::BLOCK_BYTES;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = aclrt_emu::REPEAT_BYTES;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr int32_t DEFAULT_REPEAT_STRIDE = 8;

inline int64_t GetBlockIdx() { return block_idx; }
inline int64_t GetBlockNum() { return block_num; }
inline int64_t GetSubBlockIdx() { return 0; }
inline int64_t GetTaskRatio() { return 1; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
inline void InitSocState() { aclrt_emu::ResetRegisters(); }

template <HardEvent EVENT>
void SetFlag(int32_t id) {
    aclrt_emu::SetEvent(EVENT, id);
}

template <HardEvent EVENT>
void WaitFlag(int32_t id) {
    aclrt_emu::WaitEvent(EVENT, id);
}

template <bool VECTOR_ONLY = true>
void SyncAll() {
    static_assert(VECTOR_ONLY, "the emulator has no cube cores to wait for");
    aclrt_emu::Barrier(block_num);
}

template <bool VECTOR_ONLY = true>
void SyncAll(const GlobalTensor<int32_t>& global, const LocalTensor<int32_t>& local,
             int32_t blocks = 0) {
    static_assert(VECTOR_ONLY, "the emulator has no cube cores to wait for");
    // Each workspace must have 32 bytes for each block that takes part.
    const int64_t count = blocks == 0 ? block_num : blocks;
    global.GetValue(count * ONE_BLK_SIZE / sizeof(int32_t) - 1);
    local.GetValue(count * ONE_BLK_SIZE / sizeof(int32_t) - 1);
    aclrt_emu::Barrier(count);
}

// Each instruction ends before the next starts, and nothing is cached. So what these functions
// wait for has always happened.
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };
enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <pipe_t>
void PipeBarrier() {}

template <MemDsbT>
void DataSyncBarrier() {}

template <typename T, CacheLine, DcciDst = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& /*tensor*/) {
    aclrt_emu::Yield();
}

template <typename T, CacheLine, DcciDst>
void DataCacheCleanAndInvalid(const LocalTensor<T>& /*tensor*/) {}

template <typename... Values>
void printf(const char* format, Values... values) {
    aclrt_emu::Print(format, aclrt_emu::Printable(values)...);
}

template <typename... Values>
void PRINTF(const char* format, Values... values) {
    AscendC::printf(format, values...);
}

inline void Trap() { aclrt_emu::Require(false, "Trap is called"); }

constexpr uint32_t DivCeil(uint32_t value, uint32_t unit) { return (value + unit - 1) / unit; }
constexpr uint32_t Ceil(uint32_t value, uint32_t unit) { return DivCeil(value, unit); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }
constexpr int32_t CeilDivision(int32_t value, int32_t unit) {
    return unit == 0 ? 0 : (value + unit - 1) / unit;
}
inline float ToFloat(bfloat16_t value) { return value; }
inline bfloat16_t ToBfloat16(float value) { return value; }

template <typename T, typename U>
using IsSameType = std::is_same<T, U>;
template <bool CONDITION, typename T, typename U>
using Conditional = std::conditional<CONDITION, T, U>;

namespace Std {
using std::conditional;
using std::conditional_t;
using std::enable_if;
using std::enable_if_t;
using std::is_same;
using std::is_same_v;
}  // namespace Std

}  // namespace AscendC

#define ascendc_assert(condition, ...) \
    ::aclrt_emu::Require(static_cast<bool>(condition), "the assertion `" #condition "` fails")
