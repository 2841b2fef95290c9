// Tensors in global memory and in the local buffer.
#pragma once

#include "operand.h"

namespace aclrt_emu {

// Here and in the other headers, `call` is the function that findings name.
void* LocalElement(const char* call, const Local& tensor, uint64_t index);
uint64_t LocalAddress(const Local& tensor);
Local LocalAt(const char* call, uint64_t offset, uint64_t bytes);
void ReadGlobal(const char* call, const Global& tensor, void* into, uint64_t bytes);
void WriteGlobal(const char* call, const Global& tensor, const void* from, uint64_t bytes);

// Lets the other blocks run, since this one may be polling for them.
void Yield();

}  // namespace aclrt_emu

namespace AscendC {

enum class TPosition : uint8_t { GM, VECIN, VECOUT, VECCALC };
using QuePosition = TPosition;
enum class Hardware : uint8_t { UB };
enum class CacheMode : uint8_t { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class CacheRwMode : uint8_t { READ, WRITE, RW };

template <typename T>
class GlobalTensor {
public:
    using PrimType = T;

    void SetGlobalBuffer(T* buffer, uint64_t count = 0) {
        const auto address = reinterpret_cast<uint64_t>(buffer);
        global = {address, address, count * sizeof(T)};
    }
    uint64_t GetSize() const {
        const uint64_t passed = global.address - global.begin;
        return passed < global.length ? (global.length - passed) / sizeof(T) : 0;
    }
    T* GetPhyAddr(uint64_t index = 0) const {
        return static_cast<T*>(aclrt_emu::Expose((*this)[index].global.address));
    }
    T GetValue(uint64_t index) const {
        std::remove_const_t<T> value;
        aclrt_emu::ReadGlobal(__func__, (*this)[index].global, &value, sizeof(T));
        return value;
    }
    void SetValue(uint64_t index, T value) const {
        aclrt_emu::WriteGlobal(__func__, (*this)[index].global, &value, sizeof(T));
    }
    T& operator()(uint64_t index) const { return *GetPhyAddr(index); }
    GlobalTensor operator[](uint64_t index) const {
        GlobalTensor rest = *this;
        rest.global.address += index * sizeof(T);
        return rest;
    }
    template <typename U>
    GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> other;
        other.global = global;
        return other;
    }
    // A hint about speed, which changes no result.
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode /*mode*/) {}

    aclrt_emu::Global global;
};

template <typename T>
class LocalTensor {
public:
    using PrimType = T;

    LocalTensor() = default;
    LocalTensor(TPosition /*position*/, uint32_t address, uint32_t count)
        : LocalTensor(aclrt_emu::LocalAt(__func__, address, count * sizeof(T)), count) {}
    explicit LocalTensor(const aclrt_emu::Local& place)
        : LocalTensor(place, (place.end - place.offset) / sizeof(T)) {}
    LocalTensor(const aclrt_emu::Local& place, uint64_t count) : local(place), count_(count) {
        local.type = aclrt_emu::TYPE_OF<T>;
    }

    uint32_t GetSize() const { return count_; }
    uint32_t GetLength() const { return count_ * sizeof(T); }
    void SetSize(uint32_t count) { count_ = count; }
    uint64_t GetPhyAddr(uint32_t index = 0) const {
        return aclrt_emu::LocalAddress((*this)[index].local);
    }
    T GetValue(uint32_t index) const { return Element(__func__, index); }
    void SetValue(uint32_t index, T value) const { Element(__func__, index) = value; }
    T& operator()(uint32_t index) const { return Element(__func__, index); }
    LocalTensor operator[](uint32_t index) const {
        LocalTensor rest(local, index < count_ ? count_ - index : 0);
        rest.local.offset += index * sizeof(T);
        return rest;
    }
    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        return LocalTensor<U>(local, count_ * sizeof(T) / sizeof(U));
    }

    aclrt_emu::Local local;

private:
    T& Element(const char* call, uint32_t index) const {
        return *static_cast<T*>(aclrt_emu::LocalElement(call, local, index));
    }

    uint32_t count_ = 0;
};

// Hands out the local buffer from its start, for kernels that have no `TPipe`.
template <Hardware = Hardware::UB>
class LocalMemAllocator {
public:
    template <typename T>
    LocalTensor<T> Alloc(uint32_t count) {
        const aclrt_emu::Local place = aclrt_emu::LocalAt(__func__, next_, count * sizeof(T));
        next_ = place.end;
        return LocalTensor<T>(place, count);
    }
    template <typename T, uint32_t COUNT>
    LocalTensor<T> Alloc() {
        return Alloc<T>(COUNT);
    }
    template <TPosition, typename T>
    LocalTensor<T> Alloc(uint32_t count) {
        return Alloc<T>(count);
    }
    template <TPosition, typename T, uint32_t COUNT>
    LocalTensor<T> Alloc() {
        return Alloc<T>(COUNT);
    }
    uint32_t GetCurAddr() const { return next_; }

private:
    uint32_t next_ = 0;
};

template <typename T>
T ReadGmByPassDCache(T* address) {
    aclrt_emu::Yield();
    return *aclrt_emu::Exposed(address);
}

template <typename T>
void WriteGmByPassDCache(T* address, aclrt_emu::Given<T> value) {
    *aclrt_emu::Exposed(address) = value;
}

}  // namespace AscendC
