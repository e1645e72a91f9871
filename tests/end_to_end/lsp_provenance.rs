//! Links to the Futhark source, and Show IR.
