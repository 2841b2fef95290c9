//! The macro that binds operators.

/// Declares aclnn operators as Rust functions. Needs the feature `ops`.
///
/// Each line names an operator's C function and lists the parameters of its `GetWorkspaceSize`
/// function, without the last two, as [`Argument`](crate::ops::Argument) types. `#[out]` marks the
/// tensors that it writes. The Rust function takes a [`&Stream`](crate::Stream) before those, and
/// returns [`Result<()>`](crate::Result).
///
/// A call plans the operator, takes its workspace from the [`Pool`](crate::Pool) and queues it. The
/// operator is looked up on first use, so one that is not installed is an
/// [`Error::Unsupported`](crate::Error::Unsupported) then.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// use aclrt::ops::Tensor;
///
/// aclrt::operators! {
///     // SAFETY: the parameters are those in CANN's headers. Both operators check their shapes.
///     unsafe extern "aclnn" {
///         /// `out = a · b`.
///         pub safe fn product(a: &Tensor, b: &Tensor, #[out] out: &Tensor) = aclnnMul;
///         safe fn concatenate(parts: &[&Tensor], axis: i64, #[out] out: &Tensor) = aclnnCat;
///     }
/// }
///
/// let x = Tensor::new(&device.buffer_from(&[2.0f32, 3.0])?, &[2])?;
/// product(&device.stream()?, &x, &x, &x)?;
/// assert_eq!(x.to_vec::<f32>()?, [4.0, 9.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Safety
///
/// As with Rust's own `unsafe extern`, whoever declares an operator promises that:
///
/// - the parameters match the C function's in number, order and type;
/// - every tensor that it writes is marked `#[out]`;
/// - it leaves no work running on other streams once its own is idle or aborted;
/// - for a `safe fn`, whatever the shapes, types and values, it fails or writes only to those
///   tensors and its workspace.
///
/// An operator that trusts its caller, such as one that scatters to unchecked indices, is declared
/// `unsafe fn` instead, and its caller answers for the last point.
///
/// ```compile_fail,E0133
/// use aclrt::ops::Tensor;
///
/// aclrt::operators! {
///     unsafe extern "aclnn" {
///         unsafe fn scatter(#[out] to: &Tensor, at: &Tensor, rows: &Tensor) = aclnnScatterNdUpdate;
///     }
/// }
///
/// fn call(stream: &aclrt::Stream, x: &Tensor) -> aclrt::Result<()> {
///     scatter(stream, x, x, x)
/// }
/// ```
#[macro_export]
#[doc(alias("aclOpExecutor", "aclDestroyAclOpExecutor", "aclnnInit"))]
macro_rules! operators {
    ($unsafe:tt extern "aclnn" {$(
        $(#[$attribute:meta])*
        $visibility:vis $safety:ident fn $name:ident $parameters:tt = $function:ident;
    )*}) => {$(
        $crate::__operator!(
            $safety [$(#[$attribute])* $visibility] $name $parameters $function $unsafe
        );
    )*};
}

/// One declaration. The caller supplies the keyword of the unsafe block, so that this macro too is
/// of no use without it:
///
/// ```compile_fail,E0133
/// aclrt::__operator!(safe [] wrong(x: &aclrt::ops::Tensor) aclnnMul loop);
/// ```
///
/// ```
/// aclrt::__operator!(safe [] silu(x: &aclrt::ops::Tensor, #[out] y: &aclrt::ops::Tensor) aclnnSilu unsafe);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __operator {
    (@inferred $parameter:ident) => { _ };
    (safe $($rest:tt)*) => { $crate::__operator!([] $($rest)*); };
    (unsafe $($rest:tt)*) => { $crate::__operator!([unsafe] $($rest)*); };
    (
        [$($safety:tt)?] [$($prefix:tt)*] $name:ident
        ($($(#[$role:ident])? $parameter:ident: $type:ty),* $(,)?) $function:ident $unsafe:tt
    ) => {
        #[allow(clippy::too_many_arguments)]
        $($prefix)* $($safety)? fn $name(
            stream: &$crate::Stream,
            $($parameter: $type),*
        ) -> $crate::Result<()> {
            #[allow(unused_mut)]
            let mut call = $crate::ops::Invocation::new(
                stream,
                ::core::concat!(::core::stringify!($function), "GetWorkspaceSize"),
                ::core::stringify!($function),
            )?;
            $(
                $(call.$role(::core::stringify!($parameter), &$parameter)?;)?
                let $parameter = call.argument(&$parameter)?;
            )*
            // SAFETY: the declaration promises this signature, and what the operator writes.
            $unsafe {
                call.run(|address, size, executor| {
                    let plan: unsafe extern "C" fn(
                        $($crate::__operator!(@inferred $parameter),)* _, _
                    ) -> _ = ::core::mem::transmute(address);
                    plan($($parameter,)* size, executor)
                })
            }
        }
    };
}
