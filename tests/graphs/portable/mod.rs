mod capture;
mod edit;
mod external;
mod groups;
mod tasks;

use crate::common::needs_driver;
