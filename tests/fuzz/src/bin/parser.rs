//! The tree spells the text, errors lie in the text, and a reparse or a parse in pieces equals a plain one.

#![no_main]

use futhark_ir_fuzz::{mutate_dump, with_a_cut};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use syntax::Parse;

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_dump(data, size, max_size, seed)
});

fuzz_target!(|bytes: &[u8]| test(&String::from_utf8_lossy(bytes)));

fn test(text: &str) {
    let (whole, cut) = (Parse::new(text.to_owned()), Parse::new(with_a_cut(text)));
    assert_eq!(whole.root().to_string(), text);
    for error in whole.errors() {
        assert!(text.get(std::ops::Range::<usize>::from(error.range)).is_some(), "{error:?}");
    }
    let pieced = Parse::in_pieces(text.to_owned(), 4);
    assert!(pieced.root().green() == whole.root().green(), "the pieces give another tree");
    assert_eq!(pieced.errors(), whole.errors());
    for (old, new) in [(&whole, &cut), (&cut, &whole)] {
        let reparsed = old.reparse(new.text().to_owned());
        assert!(reparsed.root().green() == new.root().green(), "the trees differ after\n{}", old.text());
        assert_eq!(reparsed.errors(), new.errors(), "after\n{}", old.text());
    }
}
