//! `VecDeque`, `HashMap` and `BTreeMap`.

mod deque;
mod maps;
mod ring;
mod table;
mod tangents;

pub use maps::Entries;
