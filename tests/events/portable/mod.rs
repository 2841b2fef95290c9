mod callbacks;
mod events;
mod futures;
mod matrix;
mod operation;
mod primitives;
