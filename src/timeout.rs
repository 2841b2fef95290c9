//! `Duration`s in the units of the C calls.
//!
//! Zero means "no timeout" to some calls and is refused by others, so every conversion rounds up
//! and gives at least 1.

use std::time::Duration;

use crate::error::{Error, Result};

/// `timeout` as a whole number of `unit`s that is at most `most`.
pub(crate) fn in_units<T>(timeout: Duration, unit: Duration, most: T) -> Result<T>
where
    T: TryFrom<u128> + PartialOrd + std::fmt::Display,
{
    let units = timeout.as_nanos().div_ceil(unit.as_nanos()).max(1);
    T::try_from(units).ok().filter(|units| *units <= most).ok_or_else(|| {
        Error::invalid(format!(
            "a timeout of {timeout:?} is over the limit of {most} × {unit:?}: pass less, or none"
        ))
    })
}

pub(crate) fn millis(timeout: Duration) -> Result<i32> {
    in_units(timeout, Duration::from_millis(1), i32::MAX)
}

pub(crate) fn seconds(timeout: Duration) -> Result<i32> {
    in_units(timeout, Duration::from_secs(1), i32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_timeouts_round_up_and_never_become_none() {
        assert_eq!(millis(Duration::ZERO).unwrap(), 1);
        assert_eq!(millis(Duration::from_micros(1001)).unwrap(), 2);
        assert_eq!(seconds(Duration::from_nanos(1)).unwrap(), 1);
        assert_eq!(seconds(Duration::from_secs(3)).unwrap(), 3);
    }

    #[test]
    fn timeout_past_the_limit_is_refused() {
        let error = millis(Duration::MAX).unwrap_err();
        assert!(error.to_string().contains("2147483647"), "{error}");
    }
}
