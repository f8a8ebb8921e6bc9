//! The effects that programs have. Each adds to a log, and what it returns depends on how many came before.

use std::cell::RefCell;

thread_local!(static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

/// Returns the log, and starts a new one.
pub fn take_log() -> Vec<String> {
    LOG.take()
}

fn record(event: String) -> usize {
    LOG.with_borrow_mut(|log| {
        log.push(event);
        log.len() * 7 % 11
    })
}

/// Logs a tag.
pub fn note(tag: u32) {
    record(format!("note {tag}"));
}

/// Logs a message.
pub fn note_text(text: String) {
    record(text);
}

/// Draws a float.
pub fn draw() -> f64 {
    0.31 + 0.1 * record("draw".into()) as f64
}

/// Draws an index.
pub fn roll() -> usize {
    record("roll".into()) % 3
}

/// Draws a `bool`.
pub fn flip() -> bool {
    record("flip".into()) < 6
}

/// Logs the float that a condition reads, and draws a `bool`.
pub fn seen(value: f64) -> bool {
    record(format!("seen {value}")) < 6
}

/// Logs when it is made and when it is dropped.
pub struct Guard(u32);

impl Guard {
    /// Logs `tag`.
    pub fn new(tag: u32) -> Self {
        record(format!("enter {tag}"));
        Self(tag)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        record(format!("leave {}", self.0));
    }
}
