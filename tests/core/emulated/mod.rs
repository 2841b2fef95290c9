mod cost;
mod lifetimes;
mod process;
