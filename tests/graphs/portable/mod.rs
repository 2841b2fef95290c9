mod capture;
mod edit;
mod external;
mod groups;
mod tasks;

/// Like `needs!`, for features that an old driver can refuse as well.
macro_rules! needs_driver {
    ($device:expr, $($feature:ident),+) => {
        $crate::common::needs!($device, TaskInspection, $($feature),+);
        let probe = $device.capture(|capture| capture.fork().map(drop))?;
        if let Err(error @ aclrt::Error::Unsupported { .. }) = probe.tasks() {
            println!("skipped: {error}");
            return Ok(());
        }
    };
}
use needs_driver;
