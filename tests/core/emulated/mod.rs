mod cost;
mod lifetimes;
mod logger;
mod process;
mod races;
mod unstoppable;
