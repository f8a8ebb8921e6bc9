//! Tests against the crates that the optional features serve.
