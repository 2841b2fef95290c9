// What the vendor's compiler knows without any header. It comes before each source.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstdio>

#include "entry.h"
#include "number.h"

// The emulator defines this as a mark, by which it finds the kernels in the preprocessed text.
#ifndef __global__
#define __global__
#endif
#define __aicore__
#define __host__
#define __vector__
#define __gm__
#define __ubuf__
#define __mix__(cube, vector) __attribute__((aligned(::aclrt_emu::VectorOnly<cube, vector>())))
#define __cube__ __mix__(1, 0)
#define __schedmode__(mode)
#define GM_ADDR uint8_t*

enum KernelMetaType {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
};
#define KERNEL_TASK_TYPE_DEFAULT(type) static_cast<void>(KernelMetaType{type})

// Every block runs on a vector core.
constexpr int32_t AIC = 0;
constexpr int32_t AIV = 1;
constexpr int32_t g_coreType = AIV;
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)

using half = aclrt_emu::Float16<5, 10>;
using bfloat16_t = aclrt_emu::Float16<8, 7>;

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };
enum event_t {
    EVENT_ID0,
    EVENT_ID1,
    EVENT_ID2,
    EVENT_ID3,
    EVENT_ID4,
    EVENT_ID5,
    EVENT_ID6,
    EVENT_ID7,
};

extern int64_t block_idx;
extern int64_t block_num;

namespace aclrt_emu {

template <int CUBE, int VECTOR>
constexpr size_t VectorOnly() {
    static_assert(CUBE == 0 && VECTOR == 1, "the emulator runs only kernels for vector cores");
    return 16;
}

}  // namespace aclrt_emu
