//! The macro that binds operators.

/// Declares aclnn operators as Rust functions. Needs the feature `ops`.
///
/// Each line names an operator's C function and lists the parameters of its `GetWorkspaceSize`
/// function, without the last two, as [`Argument`](crate::ops::Argument) types. `#[out]` marks the
/// tensors that it writes. The Rust function takes a [`&Stream`](crate::Stream) before those, and
/// returns [`Result<()>`](crate::Result).
///
/// A [tiled](crate::ops::Format::FractalNz) tensor is refused, except for a parameter that is marked
/// `#[tiled]`. A declaration may end in `where` and an expression of type `Result<()>`, which can
/// name the parameters. The operator is called only if that is `Ok`.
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
/// - it leaves no work running on other streams once its own is idle or aborted, apart from that of
///   a `&Communicator` among its parameters;
/// - for a `safe fn`, whatever the shapes, types and values, it fails or writes only to those
///   tensors and its workspace.
///
/// If an operator trusts its caller, add the missing check with `where`. If no check on the host can
/// tell, as for a scatter to indices on the device, declare it `unsafe fn`. Its caller then answers
/// for the last point.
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
        $visibility:vis $safety:ident fn $name:ident $parameters:tt
            = $function:ident $(where $check:expr)?;
    )*}) => {$(
        $crate::__operator!(
            $safety [$(#[$attribute])* $visibility] $name $parameters $function $unsafe $($check)?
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
        ($($(#[$role:ident])* $parameter:ident: $type:ty),* $(,)?) $function:ident $unsafe:tt
        $($check:expr)?
    ) => {
        #[allow(clippy::too_many_arguments)]
        $($prefix)* $($safety)? fn $name(
            stream: &$crate::Stream,
            $($parameter: $type),*
        ) -> $crate::Result<()> {
            static __OPERATOR: $crate::ops::Operator = $crate::ops::Operator::new(
                ::core::concat!(::core::stringify!($function), "GetWorkspaceSize"),
                ::core::stringify!($function),
            );
            $($check?;)?
            $crate::ops::Invocation::with(stream, &__OPERATOR, &mut |call| {
                $(
                    $(call.$role(::core::stringify!($parameter), &$parameter)?;)*
                    let $parameter = call.argument(&$parameter)?;
                )*
                // SAFETY: the declaration promises this signature, and what the operator writes.
                $unsafe {
                    call.run(&mut |address, size, executor| {
                        let plan: unsafe extern "C" fn(
                            $($crate::__operator!(@inferred $parameter),)* _, _
                        ) -> _ = ::core::mem::transmute(address);
                        plan($($parameter,)* size, executor)
                    })
                }
            })
        }
    };
}
