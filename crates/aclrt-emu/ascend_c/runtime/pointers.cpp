// Kernels that dereference `__gm__` pointers.
//
// The host cannot map a device address, so a pointer argument is moved into a window of ordinary
// memory. The kernel is compiled with `-fsanitize=kernel-address`, which makes it call a function
// of this file before each load and store. That call brings the bytes into the window.
#include <sys/mman.h>

#include <map>

#include "core.h"

namespace aclrt_emu {
namespace {

constexpr uint64_t WINDOW_BYTES = 1ULL << 37;
constexpr size_t MOST_WINDOWS = 32;
// Far from the addresses of pinned memory, which must not be taken for a window's.
constexpr uint64_t FIRST_WINDOW = 1ULL << 45;

struct Window {
    uint64_t host;
    uint64_t device;
};

Window windows[MOST_WINDOWS];
size_t windowCount = 0;

// A byte that is in a window. The compiler leaves out the call for a store that follows a load of
// the same bytes, so a byte that has changed was written too.
struct Staged {
    // Each state allows what those before it do, with no further check.
    enum State : uint8_t { STALE, LOADED, STORED };

    const uint8_t* place;
    uint8_t before;
    State state;

    bool IsWritten() const { return state == STORED || *place != before; }
};

// By device address.
std::map<uint64_t, Staged> staged;

void Stage(uint64_t address, uint8_t* place, uint64_t bytes, bool isStore) {
    const Staged::State state = isStore ? Staged::STORED : Staged::LOADED;
    uint64_t ready = 0;
    for (auto byte = staged.find(address); ready < bytes && byte != staged.end(); ++byte, ++ready) {
        if (byte->first != address + ready || byte->second.state < state) {
            break;
        }
    }
    if (ready == bytes) {
        return;
    }
    Flush(address, bytes);
    Ask(isStore ? Request::CLAIM : Request::READ, address, bytes, nullptr, place);
    for (uint64_t index = 0; index < bytes; ++index) {
        staged[address + index] = {place + index, place[index], state};
    }
}

void Touch(const void* pointer, uint64_t bytes, bool isStore) {
    const auto host = reinterpret_cast<uint64_t>(pointer);
    const uint64_t address = DeviceAddress(host);
    if (address != host) {
        Stage(address, static_cast<uint8_t*>(const_cast<void*>(pointer)), bytes, isStore);
    } else if (host >> 54 == 1 && bytes > 0) {
        Fail(Request::MISUSE,
             "it dereferences %#" PRIx64
             ", which did not come from a pointer parameter; the emulator can reach such an "
             "address only through a GlobalTensor",
             host);
    }
}

}  // namespace

uint64_t DeviceAddress(uint64_t pointer) {
    for (size_t index = 0; index < windowCount; ++index) {
        if (pointer - windows[index].host < WINDOW_BYTES) {
            return pointer - windows[index].host + windows[index].device;
        }
    }
    return pointer;
}

void* Expose(uint64_t address) {
    if (address == 0 || DeviceAddress(address) != address) {
        return reinterpret_cast<void*>(address);
    }
    // An address in the middle half of a window has room for any offset within a real buffer.
    for (size_t index = 0; index < windowCount; ++index) {
        const uint64_t offset = address - windows[index].device;
        if (offset - WINDOW_BYTES / 4 < WINDOW_BYTES / 2) {
            return reinterpret_cast<void*>(windows[index].host + offset);
        }
    }
    Require(windowCount < MOST_WINDOWS, "its pointers lie too far apart for the emulator");
    void* memory =
        mmap(reinterpret_cast<void*>(FIRST_WINDOW + windowCount * WINDOW_BYTES), WINDOW_BYTES,
             PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    Require(memory != MAP_FAILED, "the host refuses 128 GiB of addresses for its pointers");
    const uint64_t device = address / 4096 * 4096 - WINDOW_BYTES / 2;
    windows[windowCount++] = {reinterpret_cast<uint64_t>(memory), device};
    return static_cast<uint8_t*>(memory) + (address - device);
}

// The bytes stay watched, since the call for `*p = f()` comes before `f`, which may flush them.
void Flush(uint64_t address, uint64_t bytes) {
    auto byte = staged.lower_bound(address);
    const auto isInRange = [&] { return byte != staged.end() && byte->first - address < bytes; };
    while (isInRange()) {
        const uint64_t start = byte->first;
        const uint8_t* place = byte->second.place;
        const bool isWritten = byte->second.IsWritten();
        uint64_t run = 0;
        for (; isInRange() && byte->second.place == place + run &&
               byte->second.IsWritten() == isWritten;
             ++byte, ++run) {
            byte->second = {place + run, place[run], Staged::STALE};
        }
        if (isWritten) {
            Ask(Request::WRITE, start, run, place, nullptr);
        }
    }
}

void FlushAll() {
    Flush(0, UINT64_MAX);
    staged.clear();
}

}  // namespace aclrt_emu

// The compiler and the linker choose these names.
extern "C" {

#define ACLRT_HOOKS(size)                                                             \
    void __asan_load##size##_noabort(void* at) { aclrt_emu::Touch(at, size, false); } \
    void __asan_store##size##_noabort(void* at) { aclrt_emu::Touch(at, size, true); }
ACLRT_HOOKS(1)
ACLRT_HOOKS(2)
ACLRT_HOOKS(4)
ACLRT_HOOKS(8)
ACLRT_HOOKS(16)

void __asan_loadN_noabort(void* at, size_t bytes) { aclrt_emu::Touch(at, bytes, false); }
void __asan_storeN_noabort(void* at, size_t bytes) { aclrt_emu::Touch(at, bytes, true); }
void __asan_handle_no_return() {}
void __asan_before_dynamic_init(const char* /*file*/) {}
void __asan_after_dynamic_init() {}

void* __real_memmove(void* to, const void* from, size_t bytes);
void* __real_memset(void* to, int value, size_t bytes);

void* __wrap_memmove(void* to, const void* from, size_t bytes) {
    aclrt_emu::Touch(from, bytes, false);
    aclrt_emu::Touch(to, bytes, true);
    return __real_memmove(to, from, bytes);
}

void* __wrap_memcpy(void* to, const void* from, size_t bytes) {
    return __wrap_memmove(to, from, bytes);
}

void* __wrap_memset(void* to, int value, size_t bytes) {
    aclrt_emu::Touch(to, bytes, true);
    return __real_memset(to, value, bytes);
}

}  // extern "C"
