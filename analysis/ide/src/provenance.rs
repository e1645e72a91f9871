//! Where in the Futhark source a statement came from.
