//! What the fuzz targets share. Each file in `bin/` is a target, which `scripts/fuzz` builds and runs.

mod mutate;

pub use crate::mutate::mutate_dump;

/// Runs `test` with the stack that the product gives its threads.
pub fn with_full_stack(test: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(ide::STACK_SIZE).spawn_scoped(scope, test);
        thread.expect("a thread starts").join().expect("libFuzzer aborts at a panic");
    });
}

/// The text without a short stretch of it, which depends on the text alone. Edits go between the two.
pub fn with_a_cut(text: &str) -> String {
    let seed = text.bytes().fold(0, |seed: u64, byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
    let mut random = fastrand::Rng::with_seed(seed);
    let start = text.floor_char_boundary(random.usize(..=text.len()));
    let longest = 1 << random.u32(..8);
    let end = text.ceil_char_boundary(start + random.usize(1..=longest));
    [&text[..start], &text[end..]].concat()
}
