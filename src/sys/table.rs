//! Turns bindgen's function declarations into a table of optional pointers.

/// Defines `Api` from the contents of an `extern` block. The generated bindings invoke it once.
macro_rules! function_table {
    ($(pub fn $name:ident $parameters:tt $(-> $result:ty)?;)*) => {
        /// The C functions of a library, each `None` where the library lacks it.
        ///
        /// One type serves the runtime, the run-time compiler, the operators, HCCL and models, so
        /// any one library fills only a part of it.
        #[derive(Clone)]
        #[non_exhaustive]
        pub struct Api {
            $(
                #[doc = concat!("The C function `", stringify!($name), "`.")]
                pub $name: Option<unsafe extern "C" fn $parameters $(-> $result)?>,
            )*
        }

        impl Api {
            pub(super) const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// Fills the table by asking `lookup` for each function's address.
            ///
            /// # Safety
            ///
            /// Each address must be that of a function with the signature and behaviour that CANN
            /// gives to that name, and must stay callable for as long as the table, or a copy of
            /// it, is used.
            pub unsafe fn from_lookup(
                mut lookup: impl FnMut(&::core::ffi::CStr) -> Option<super::table::Address>,
            ) -> Self {
                let mut address = |name| lookup(super::table::c_name(name));
                Self {
                    $(
                        // SAFETY: the caller promises a function of this field's type, and both
                        // options represent `None` as null.
                        $name: unsafe {
                            ::core::mem::transmute::<
                                Option<super::table::Address>,
                                Option<unsafe extern "C" fn $parameters $(-> $result)?>,
                            >(address(concat!(stringify!($name), "\0")))
                        },
                    )*
                }
            }
        }

        /// Lists the functions that are present.
        impl ::core::fmt::Debug for Api {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                let present = [$(self.$name.is_some()),*];
                let names = Self::NAMES.iter().zip(present);
                f.debug_set()
                    .entries(names.filter_map(|(name, present)| present.then_some(name)))
                    .finish()
            }
        }
    };
}

pub(super) type Address = std::ptr::NonNull<std::ffi::c_void>;

pub(super) fn c_name(terminated: &str) -> &std::ffi::CStr {
    std::ffi::CStr::from_bytes_with_nul(terminated.as_bytes()).expect("an identifier has no NUL")
}
