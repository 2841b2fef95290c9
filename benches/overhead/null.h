/* What the two do-nothing libraries share, so that a call costs the same in both. */
#include <stddef.h>
#include <stdint.h>

/* Per thread, so that counting does not make two threads share a cache line. */
static _Thread_local uint64_t calls __attribute__((tls_model("initial-exec")));

uint64_t null_calls(void) { return calls; }

static void *new_handle(void) {
    static _Atomic uintptr_t last;
    return (void *)(last += 0x10000);
}

#define SUCCEEDS(name) int name(void) { calls++; return 0; }
#define CREATES(name) int name(void **out) { calls++; *out = new_handle(); return 0; }
