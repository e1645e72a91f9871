//! Any text gets diagnostics that lie in it, and the same ones when it is reached by an edit.

#![no_main]

use futhark_ir_fuzz::{mutate_dump, with_a_cut};
use ide::Host;
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_dump(data, size, max_size, seed)
});

fuzz_target!(|bytes: &[u8]| test(&String::from_utf8_lossy(bytes)));

fn test(text: &str) {
    let mut host = Host::default();
    let (fresh, edited) = (host.open(text.to_owned(), None), host.open(text.to_owned(), None));
    // The checker skips statements from the second edit on.
    for version in [with_a_cut(text), text.to_owned()] {
        host.snapshot().diagnostics(edited);
        host.set_text(edited, version);
    }

    let snapshot = host.snapshot();
    let diagnostics = snapshot.diagnostics(fresh);
    assert_eq!(snapshot.diagnostics(edited), diagnostics, "after\n{}", with_a_cut(text));
    for diagnostic in diagnostics {
        for range in diagnostic.related.iter().map(|(range, _)| *range).chain([diagnostic.range]) {
            assert!(text.get(std::ops::Range::<usize>::from(range)).is_some(), "{diagnostic:?}");
        }
    }
}
