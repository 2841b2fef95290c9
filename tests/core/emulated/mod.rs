mod cost;
mod exclusion;
mod hooks;
mod lifetimes;
mod logger;
mod process;
mod races;
mod unstoppable;
