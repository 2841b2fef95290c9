mod blocking;
mod cost;
#[cfg(all(feature = "collective", feature = "ops"))]
mod diagnostics;
mod exclusion;
mod failures;
mod hooks;
mod lifetimes;
mod logger;
mod process;
#[cfg(feature = "profiler")]
mod profiler;
mod races;
mod raw_work;
mod recovery;
#[cfg(feature = "collective")]
mod unstoppable;
#[cfg(feature = "collective")]
mod user_code;
