mod capture;
mod edit;
mod external;
mod groups;
mod releases;
mod tasks;

use crate::common::needs_driver;
