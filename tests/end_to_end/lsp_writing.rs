//! Completion, signature help and range formatting.
