// Lets one kernel hold many cases, so that the tests compile few files.
#pragma once

#include <cstring>

#include "kernel_operator.h"

using namespace AscendC;

struct Case {
    char name[32];

    bool operator==(const char* other) const { return strcmp(name, other) == 0; }
};

template <typename T>
__aicore__ GlobalTensor<T> InGlobal(__gm__ T* address, uint64_t count = 0) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address, count);
    return tensor;
}
