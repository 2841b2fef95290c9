// Copies between global memory and the local buffer.
#pragma once

#include "tensor.h"

namespace aclrt_emu {

// `count` rows of `bytes` each, with a gap in bytes after each row. A local row is rounded up to
// whole blocks before its gap.
struct Rows {
    uint64_t count;
    uint64_t bytes;
    uint64_t sourceGap;
    uint64_t targetGap;
};

// Elements before and after each row that is copied in.
struct Padding {
    bool hasValue = false;
    uint64_t left = 0;
    uint64_t right = 0;
    uint64_t bits = 0;
};

enum class Atomic : uint8_t { NONE, ADD, MAX, MIN };

void CopyRows(const char* call, const Local& to, const Global& from, const Rows& rows,
              const Padding& padding = {});
void CopyRows(const char* call, const Global& to, const Local& from, const Rows& rows);
void CopyRows(const char* call, const Local& to, const Local& from, const Rows& rows);
void SetAtomic(Atomic operation, Type type);
void SetPadBits(uint64_t bits);

}  // namespace aclrt_emu

namespace AscendC {

// These have constructors so that the number of values in braces picks the overload.
struct DataCopyParams {
    DataCopyParams() = default;
    DataCopyParams(uint16_t count, uint16_t length, uint16_t sourceGap, uint16_t targetGap)
        : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(targetGap) {}

    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    union {
        uint16_t srcStride = 0;
        uint16_t srcGap;
    };
    union {
        uint16_t dstStride = 0;
        uint16_t dstGap;
    };
};

struct DataCopyExtParams {
    DataCopyExtParams() = default;
    DataCopyExtParams(uint16_t count, uint32_t length, uint32_t sourceGap, uint32_t targetGap,
                      uint32_t reserved)
        : blockCount(count),
          blockLen(length),
          srcStride(sourceGap),
          dstStride(targetGap),
          rsv(reserved) {}

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    uint32_t srcStride = 0;
    uint32_t dstStride = 0;
    uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue = 0;
};

struct DataCopyPadParams {
    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    uint64_t paddingValue = 0;
};

// With a count, the length is rounded down to whole blocks. With parameters, all are in blocks.
#define ACLRT_DATA_COPY(To, to, From, from)                                                      \
    template <typename T>                                                                        \
    void DataCopy(const To<T>& dst, const From<T>& src, uint32_t count) {                        \
        const uint64_t unit = aclrt_emu::BLOCK_BYTES;                                            \
        aclrt_emu::CopyRows(__func__, dst.to, src.from,                                          \
                            {1, count * sizeof(T) / unit * unit, 0, 0});                         \
    }                                                                                            \
    template <typename T>                                                                        \
    void DataCopy(const To<T>& dst, const From<T>& src, const DataCopyParams& params) {          \
        const uint64_t unit = aclrt_emu::BLOCK_BYTES;                                            \
        aclrt_emu::CopyRows(__func__, dst.to, src.from,                                          \
                            {params.blockCount, params.blockLen * unit, params.srcStride * unit, \
                             params.dstStride * unit});                                          \
    }
ACLRT_DATA_COPY(LocalTensor, local, GlobalTensor, global)
ACLRT_DATA_COPY(GlobalTensor, global, LocalTensor, local)
ACLRT_DATA_COPY(LocalTensor, local, LocalTensor, local)
#undef ACLRT_DATA_COPY

// Lengths and global gaps are in bytes, and local gaps in blocks.
#define ACLRT_DATA_COPY_PAD(Params, PadParams)                                                    \
    template <typename T>                                                                         \
    void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params, \
                     const PadParams& pad) {                                                      \
        aclrt_emu::CopyRows(                                                                      \
            __func__, dst.local, src.global,                                                      \
            {params.blockCount, params.blockLen, params.srcStride,                                \
             params.dstStride * aclrt_emu::BLOCK_BYTES},                                          \
            {pad.isPad, pad.leftPadding, pad.rightPadding, aclrt_emu::BitsOf(pad.paddingValue)}); \
    }                                                                                             \
    template <typename T>                                                                         \
    void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,                       \
                     const Params& params) {                                                      \
        aclrt_emu::CopyRows(__func__, dst.global, src.local,                                      \
                            {params.blockCount, params.blockLen,                                  \
                             params.srcStride * aclrt_emu::BLOCK_BYTES, params.dstStride});       \
    }
ACLRT_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
ACLRT_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
#undef ACLRT_DATA_COPY_PAD

template <typename T>
void SetPadValue(T value) {
    aclrt_emu::SetPadBits(aclrt_emu::BitsOf(value));
}

// These change how later copies to global memory combine with what is there.
template <aclrt_emu::Number T>
void SetAtomicAdd() {
    aclrt_emu::SetAtomic(aclrt_emu::Atomic::ADD, aclrt_emu::TYPE_OF<T>);
}

template <aclrt_emu::Number T>
void SetAtomicMax() {
    aclrt_emu::SetAtomic(aclrt_emu::Atomic::MAX, aclrt_emu::TYPE_OF<T>);
}

template <aclrt_emu::Number T>
void SetAtomicMin() {
    aclrt_emu::SetAtomic(aclrt_emu::Atomic::MIN, aclrt_emu::TYPE_OF<T>);
}

inline void SetAtomicNone() { aclrt_emu::SetAtomic(aclrt_emu::Atomic::NONE, {}); }
inline void DisableDmaAtomic() { SetAtomicNone(); }

}  // namespace AscendC
