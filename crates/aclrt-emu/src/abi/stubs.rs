//! Entry points that tell instances apart.
//!
//! `aclInit` and most other calls carry no handle, so each instance needs its own address for each
//! function. Generic functions would do, at the cost of compiling a hundred thousand of them. Here
//! each is two instructions: note its own address, and jump to code that asks [`enter`] which
//! instance and function that address stands for, with the arguments left as they were.

use std::arch::naked_asm;

pub(super) const INSTANCES: usize = crate::api::entry::MAX_INSTANCES;
pub(super) const FUNCTIONS: usize = 768;

#[cfg(not(all(unix, any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("like CANN, aclrt-emu runs on Unix hosts with x86-64 or AArch64 processors");

const STUB_BYTES: usize = if cfg!(target_arch = "x86_64") { 12 } else { 8 };

/// The entry point of a function in an instance.
pub(super) fn address(instance: usize, function: usize) -> usize {
    assert!(instance < INSTANCES && function < FUNCTIONS);
    (stubs as *const ()).expose_provenance() + (instance * FUNCTIONS + function) * STUB_BYTES
}

/// Gives the function to continue in.
extern "C" fn enter(stub: usize) -> usize {
    let index = (stub - address(0, 0)) / STUB_BYTES;
    super::select(index / FUNCTIONS, index % FUNCTIONS)
}

/// # Safety
/// Not to be called, except at an [`address`] and with the arguments of the function there.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn stubs() {
    naked_asm!(
        ".rept {count}",
        "lea r11, [rip - 7]",
        // A jump in its five-byte form, which the assembler would shorten for the last stubs.
        ".byte 0xe9",
        ".long 2f - . - 4",
        ".endr",
        "2:",
        "push rdi", "push rsi", "push rdx", "push rcx", "push r8", "push r9",
        // Room for eight floating-point arguments, and 8 bytes that align the stack.
        "sub rsp, 72",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7", "movsd [rsp + 8 * \\n], xmm\\n", ".endr",
        "mov rdi, r11",
        "call {enter}",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7", "movsd xmm\\n, [rsp + 8 * \\n]", ".endr",
        "add rsp, 72",
        "pop r9", "pop r8", "pop rcx", "pop rdx", "pop rsi", "pop rdi",
        "jmp rax",
        count = const INSTANCES * FUNCTIONS,
        enter = sym enter,
    )
}

/// # Safety
/// Not to be called, except at an [`address`] and with the arguments of the function there.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn stubs() {
    naked_asm!(
        ".rept {count}",
        "adr x16, .",
        "b 2f",
        ".endr",
        "2:",
        "stp x29, x30, [sp, #-144]!",
        "stp x0, x1, [sp, #16]", "stp x2, x3, [sp, #32]", "stp x4, x5, [sp, #48]", "stp x6, x7, [sp, #64]",
        "stp d0, d1, [sp, #80]", "stp d2, d3, [sp, #96]", "stp d4, d5, [sp, #112]", "stp d6, d7, [sp, #128]",
        "mov x0, x16",
        "bl {enter}",
        "mov x16, x0",
        "ldp d0, d1, [sp, #80]", "ldp d2, d3, [sp, #96]", "ldp d4, d5, [sp, #112]", "ldp d6, d7, [sp, #128]",
        "ldp x0, x1, [sp, #16]", "ldp x2, x3, [sp, #32]", "ldp x4, x5, [sp, #48]", "ldp x6, x7, [sp, #64]",
        "ldp x29, x30, [sp], #144",
        "br x16",
        count = const INSTANCES * FUNCTIONS,
        enter = sym enter,
    )
}
