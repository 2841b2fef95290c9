// Calling a kernel with packed arguments, by its C++ signature.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace aclrt_emu {

// A pointer that the kernel can dereference, for an address in global memory.
void* Expose(uint64_t address);

struct Parameter {
    size_t size;
    size_t alignment;
};

struct Entry {
    void (*kernel)();
    // `arguments` points to the bytes of each argument.
    void (*call)(void (*kernel)(), const uint8_t* const* arguments);
    const Parameter* parameters;
    size_t count;
};

// Entries are numbered in the order in which they are added.
int AddEntry(const Entry& entry);

template <typename T>
T* Exposed(T* pointer) {
    return static_cast<T*>(Expose(reinterpret_cast<uint64_t>(pointer)));
}

template <typename T>
T Unpack(const uint8_t* from) {
    static_assert(!std::is_reference_v<T>, "a kernel's parameter cannot be a reference");
    alignas(T) uint8_t bytes[sizeof(T)];
    __builtin_memcpy(bytes, from, sizeof(T));
    if constexpr (std::is_pointer_v<T>) {
        return Exposed(*reinterpret_cast<T*>(bytes));
    } else {
        return *reinterpret_cast<T*>(bytes);
    }
}

template <typename... Types, size_t... INDEXES>
int Register(void (*kernel)(Types...), std::index_sequence<INDEXES...> /*indexes*/) {
    static constexpr Parameter PARAMETERS[] = {{sizeof(Types), alignof(Types)}..., {0, 0}};
    const auto call = [](void (*erased)(), [[maybe_unused]] const uint8_t* const* arguments) {
        reinterpret_cast<void (*)(Types...)>(erased)(Unpack<Types>(arguments[INDEXES])...);
    };
    return AddEntry({reinterpret_cast<void (*)()>(kernel), call, PARAMETERS, sizeof...(Types)});
}

template <typename... Types>
int Register(void (*kernel)(Types...)) {
    return Register(kernel, std::index_sequence_for<Types...>());
}

}  // namespace aclrt_emu
