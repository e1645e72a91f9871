//! Any text gets hints and hovers that lie in it. They run the optimiser on whatever the checker let through.

#![no_main]

use futhark_ir_fuzz::{mutate_dump, with_a_cut, with_full_stack};
use ide::{File, HintKind, Host, Snapshot, TextRange, TextSize};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use syntax::Parse;

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_dump(data, size, max_size, seed)
});

fuzz_target!(|bytes: &[u8]| with_full_stack(|| test(&String::from_utf8_lossy(bytes))));

fn test(text: &str) {
    let mut host = Host::default();
    let file = host.open(text.to_owned(), None);
    ask(&host.snapshot(), file);
    host.set_text(file, with_a_cut(text));
    ask(&host.snapshot(), file);
}

fn ask(snapshot: &Snapshot, file: File) {
    let parse = Parse::new(snapshot.text(file).to_owned());
    let all = TextRange::up_to(TextSize::of(parse.text()));
    for hint in snapshot.inlay_hints(file, all, &HintKind::ALL) {
        assert!(all.contains_inclusive(hint.offset), "{hint:?}");
    }
    for token in parse.root().tokens().filter(|token| !token.kind().is_trivia()) {
        let hover = snapshot.hover(file, token.range().start());
        assert!(hover.is_none_or(|hover| all.contains_range(hover.range)), "{}", token.text());
    }
}
