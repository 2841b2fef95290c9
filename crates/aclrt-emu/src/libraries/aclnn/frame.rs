//! Receiving a first phase's C arguments, whatever their number and types.
//!
//! A user's operator has a signature that the emulator was not compiled with. So every first phase
//! starts in a few instructions that save the registers that can hold arguments, and a [`Frame`]
//! then takes the arguments one by one, from there and from the stack.

/// The registers for integers and pointers that the C calling convention has.
const INTEGERS: usize = if cfg!(target_arch = "x86_64") { 6 } else { 8 };

/// The argument registers at a function's entry. Of each float register, it has the low half.
#[repr(C)]
pub(super) struct Registers {
    integers: [u64; 8],
    floats: [u64; 8],
}

/// The body of a naked function. It calls `$handler`, an
/// `unsafe extern "C" fn(&Registers, stack: *const u8) -> aclnnStatus`, and returns its result.
#[cfg(target_arch = "x86_64")]
macro_rules! with_frame {
    ($handler:path) => {
        std::arch::naked_asm!(
            // With the return address, this keeps the stack aligned to 16.
            "sub rsp, 136",
            "mov [rsp], rdi", "mov [rsp + 8], rsi", "mov [rsp + 16], rdx", "mov [rsp + 24], rcx",
            "mov [rsp + 32], r8", "mov [rsp + 40], r9", "mov [rsp + 48], r9", "mov [rsp + 56], r9",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7", "movsd [rsp + 64 + 8 * \\n], xmm\\n", ".endr",
            "mov rdi, rsp",
            "lea rsi, [rsp + 144]",
            "call {handler}",
            "add rsp, 136",
            "ret",
            handler = sym $handler,
        )
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! with_frame {
    ($handler:path) => {
        std::arch::naked_asm!(
            "stp x29, x30, [sp, #-144]!",
            "mov x29, sp",
            "stp x0, x1, [sp, #16]", "stp x2, x3, [sp, #32]", "stp x4, x5, [sp, #48]", "stp x6, x7, [sp, #64]",
            "stp d0, d1, [sp, #80]", "stp d2, d3, [sp, #96]", "stp d4, d5, [sp, #112]", "stp d6, d7, [sp, #128]",
            "add x0, sp, #16",
            "add x1, sp, #144",
            "bl {handler}",
            "ldp x29, x30, [sp], #144",
            "ret",
            handler = sym $handler,
        )
    };
}
pub(super) use with_frame;

/// The arguments that have yet to be taken.
pub(super) struct Frame<'a> {
    integers: &'a [u64],
    floats: &'a [u64],
    stack: *const u8,
}

impl<'a> Frame<'a> {
    pub fn new(registers: &'a Registers, stack: *const u8) -> Self {
        Self { integers: &registers.integers[..INTEGERS], floats: &registers.floats, stack }
    }

    /// The next argument, in the first `size` bytes of the result.
    ///
    /// # Safety
    /// The call is in progress, and its next argument is of this class and size.
    pub unsafe fn take(&mut self, is_float: bool, size: usize) -> [u8; 8] {
        let registers = if is_float { &mut self.floats } else { &mut self.integers };
        if let Some(register) = registers.split_off_first() {
            return register.to_le_bytes();
        }
        // Apple packs arguments on the stack. Elsewhere each takes 8 bytes.
        let slot =
            if cfg!(all(target_vendor = "apple", target_arch = "aarch64")) { size } else { 8 };
        let at = self.stack.map_addr(|address| address.next_multiple_of(slot));
        self.stack = at.wrapping_add(slot);
        let mut bytes = [0; 8];
        // SAFETY: the registers of its class are used up, so the caller has put it here.
        unsafe { at.copy_to_nonoverlapping(bytes.as_mut_ptr(), size) };
        bytes
    }
}
