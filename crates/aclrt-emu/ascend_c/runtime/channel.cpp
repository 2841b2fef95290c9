// Talking to the emulator, and turning crashes and endless loops into findings.
#include <execinfo.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>

#include "core.h"

namespace aclrt_emu {
namespace {

// `Message` in `process.rs`.
struct Message {
    Request request;
    int64_t block;
    uint64_t address;
    uint64_t bytes;
    void* frames[20];
};

// The timer must not start a message in the middle of another.
volatile sig_atomic_t isAsking = 0;
volatile sig_atomic_t isOutOfTime = 0;

template <typename Byte, typename Move>
void MoveAll(Move move, Byte* bytes, uint64_t count) {
    while (count > 0) {
        const ssize_t moved = move(STDIN_FILENO, bytes, count);
        if (moved > 0) {
            bytes += moved;
            count -= moved;
        } else if (moved == 0 || errno != EINTR) {
            _exit(1);
        }
    }
}

void Send(Request request, uint64_t address, uint64_t bytes, const void* payload) {
    isAsking = 1;
    Message message{request, block_idx, address, bytes, {}};
    backtrace(message.frames, sizeof(message.frames) / sizeof(void*));
    MoveAll(write, reinterpret_cast<const uint8_t*>(&message), sizeof(message));
    MoveAll(write, static_cast<const uint8_t*>(payload), payload == nullptr ? 0 : bytes);
}

[[noreturn]] void FailForTime() {
    Fail(Request::STALL,
         "it has used the processor for longer than the stall timeout, and no block has ended");
}

void OnSignal(int signal, siginfo_t* info, void* /*context*/) {
    switch (signal) {
        case SIGPROF:
            isOutOfTime = 1;
            if (isAsking == 0) {
                FailForTime();
            }
            return;
        case SIGSEGV:
        case SIGBUS:
            Fail(Request::OUT_OF_BOUNDS,
                 "it uses the address %#" PRIx64 ", which is not valid, or overflows its stack",
                 reinterpret_cast<uint64_t>(info->si_addr));
        case SIGFPE: Fail(Request::MISUSE, "it divides an integer by zero");
        case SIGABRT: Fail(Request::MISUSE, "it aborts, as a failed assertion does");
        default: Fail(Request::MISUSE, "it reaches code that must not be reached");
    }
}

}  // namespace

void Receive(void* into, uint64_t bytes) { MoveAll(read, static_cast<uint8_t*>(into), bytes); }

void Ask(Request request, uint64_t address, uint64_t bytes, const void* from, void* into) {
    Send(request, address, bytes, from);
    Receive(into, into == nullptr ? 0 : bytes);
    isAsking = 0;
    if (isOutOfTime != 0) {
        FailForTime();
    }
}

void Fail(Request finding, const char* format, ...) {
    char text[512];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof(text), format, values);
    va_end(values);
    Send(finding, 0, strlen(text), text);
    _exit(1);
}

void Require(bool condition, const char* otherwise) {
    if (!condition) {
        Fail(Request::MISUSE, "%s", otherwise);
    }
}

void Print(const char* format, ...) {
    va_list values;
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
}

void CatchSignals() {
    // The first backtrace loads a library, which a signal handler could not do.
    void* frame = nullptr;
    backtrace(&frame, 1);

    static char memory[1 << 17];
    stack_t stack{};
    stack.ss_sp = memory;
    stack.ss_size = sizeof(memory);
    sigaltstack(&stack, nullptr);

    struct sigaction action {};
    action.sa_sigaction = OnSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    sigfillset(&action.sa_mask);
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF}) {
        sigaction(signal, &action, nullptr);
    }
}

void LimitProcessorTime(uint64_t microseconds) {
    constexpr uint64_t SECOND = 1000000;
    itimerval timer{};
    timer.it_value.tv_sec = static_cast<time_t>(microseconds / SECOND);
    timer.it_value.tv_usec = static_cast<suseconds_t>(microseconds % SECOND);
    setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace aclrt_emu
