//! Changes a dump along its syntax, since random bytes seldom get past the parser.

use std::ops::Range;

use fastrand::Rng;
use syntax::{Element, Node, Parse, SyntaxKind};

/// A mutator for `fuzz_mutator!`. One time in four it leaves the choice to libFuzzer.
pub fn mutate_dump(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).ok().filter(|_| random.u8(..4) > 0);
    match text.and_then(|text| mutant(text, &mut random)).filter(|mutant| mutant.len() <= max_size) {
        Some(mutant) => {
            data[..mutant.len()].copy_from_slice(mutant.as_bytes());
            mutant.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

/// Deletes a node or token, or puts another of its kind in its place or before it.
fn mutant(text: &str, random: &mut Rng) -> Option<String> {
    let pieces = pieces(Parse::new(text.to_owned()).root());
    let (kind, range) = random.choice(&pieces)?.clone();
    let alike: Vec<&Range<usize>> = pieces.iter().filter(|it| it.0 == kind).map(|it| &it.1).collect();
    let other = &text[random.choice(alike)?.clone()];
    let replacement = match random.u8(..8) {
        0 => String::new(),
        1 => format!("{other}\n  {}", &text[range.clone()]),
        2 => format!("{other}, {}", &text[range.clone()]),
        _ => other.to_owned(),
    };
    Some([&text[..range.start], &replacement, &text[range.end..]].concat())
}

/// Every node, and every token that is more than punctuation.
fn pieces(root: Node<'_>) -> Vec<(SyntaxKind, Range<usize>)> {
    let mut pending: Vec<Element<'_>> = root.children().collect();
    let mut pieces = Vec::new();
    while let Some(element) = pending.pop() {
        pending.extend(element.node().into_iter().flat_map(Node::children));
        let range: Range<usize> = element.range().into();
        if range.len() > 1 && !element.kind().is_trivia() {
            pieces.push((element.kind(), range));
        }
    }
    pieces
}
