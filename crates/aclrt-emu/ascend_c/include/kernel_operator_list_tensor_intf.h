// Reading a list of tensors that the host has laid out in global memory.
//
// The list is made of 64-bit words. The first is the offset in bytes of the tensors' addresses.
// Between the two, each tensor has a word with its rank and index, and a word for each axis.
#pragma once

#include "kernel_operator.h"

namespace AscendC {

template <typename T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const {
        aclrt_emu::Require(axis < rank_, "GetShape is given an axis that the tensor lacks");
        return shape_[axis];
    }
    T* GetDataPtr() const { return data_; }
    GlobalTensor<T> GetDataObj() const {
        uint64_t count = 1;
        for (uint32_t axis = 0; axis < rank_; ++axis) {
            count *= shape_[axis];
        }
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, count);
        return tensor;
    }

private:
    friend class ListTensorDesc;
    uint32_t rank_ = 0;
    uint32_t index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;
    ListTensorDesc(void* list) { Init(list); }
    void Init(void* list) { words_ = aclrt_emu::Exposed(static_cast<uint64_t*>(list)); }

    uint32_t GetSize() const { return (words_[0] / sizeof(uint64_t) - 1) / WordsPerTensor(); }

    template <typename T>
    T* GetDataPtr(uint32_t index) const {
        aclrt_emu::Require(index < GetSize(), "ListTensorDesc has no tensor with this index");
        return static_cast<T*>(aclrt_emu::Expose(words_[words_[0] / sizeof(uint64_t) + index]));
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& tensor, uint32_t index) const {
        aclrt_emu::Require(tensor.shape_ != nullptr, "GetDesc needs SetShapeAddr first");
        tensor.data_ = GetDataPtr<T>(index);
        const uint64_t* words = words_ + 1 + index * WordsPerTensor();
        tensor.rank_ = static_cast<uint32_t>(words[0]);
        tensor.index_ = words[0] >> 32;
        for (uint32_t axis = 0; axis < tensor.rank_; ++axis) {
            tensor.shape_[axis] = words[1 + axis];
        }
    }

private:
    // A list without shapes still has one word in their place.
    uint64_t WordsPerTensor() const {
        const uint64_t rank = static_cast<uint32_t>(words_[1]);
        return 1 + (rank == 0 ? 1 : rank);
    }

    const uint64_t* words_ = nullptr;
};

}  // namespace AscendC
