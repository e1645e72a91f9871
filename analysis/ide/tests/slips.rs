//! Misspells keywords and operations in valid dumps. Each slip should give one error, on that word.
//!
//! `FUTHARK_IR_CORPUS` names a folder of dumps to use in place of our own, and `FUTHARK_IR_SEEDS` the seeds.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use futhark_ir_ide::{Host, Rep, TextRange, TextSize};
use itertools::Itertools;
use rayon::prelude::*;
use syntax::{Parse, SyntaxKind as K};

const MAX_BYTES: u64 = 100_000;
const MIN_PERCENT: f64 = 97.0;

struct Outcome {
    is_reported_well: bool,
    is_mended: bool,
    description: String,
}

#[test]
fn a_slip_gives_one_error_on_its_word() {
    let by_rep = dumps().into_iter().into_group_map_by(|(_, rep)| rep.name());
    let by_rep = by_rep.into_iter().sorted_by_key(|(name, _)| *name).map(|(_, dumps)| dumps).collect_vec();
    let attempt = |seed: u64| {
        let mut rng = Rng::with_seed(seed);
        let dumps = rng.choice(&by_rep).unwrap();
        let (path, rep) = rng.choice(dumps).unwrap();
        slip(path, *rep, &mut rng)
    };
    let outcomes: Vec<Outcome> = generate::seeds(0..600).into_par_iter().filter_map(attempt).collect();
    outcomes.iter().filter(|it| !it.is_reported_well).for_each(|it| println!("{}", it.description));
    let percent = |holds: fn(&&Outcome) -> bool| {
        100.0 * outcomes.iter().filter(holds).count() as f64 / outcomes.len() as f64
    };
    let (reported, mended) = (percent(|it| it.is_reported_well), percent(|it| it.is_mended));
    println!(
        "{} slips: {reported:.1}% give one error on the word, {mended:.1}% a fix that restores it",
        outcomes.len()
    );
    assert!(reported >= MIN_PERCENT && mended >= 90.0);
}

fn dumps() -> Vec<(PathBuf, Rep)> {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let own = vec![project.join("examples"), project.join("tests/fixtures/programs")];
    let folders = std::env::var_os("FUTHARK_IR_CORPUS").map_or(own, |corpus| vec![corpus.into()]);
    let entries =
        folders.iter().flat_map(|it| walkdir::WalkDir::new(it).sort_by_file_name()).map(Result::unwrap);
    let dump = |entry: walkdir::DirEntry| {
        let rep = Rep::from_extension(entry.path().extension()?.to_str()?)?;
        (entry.metadata().unwrap().len() <= MAX_BYTES).then(|| (entry.into_path(), rep))
    };
    entries.filter_map(dump).collect()
}

/// `None` if the dump has errors anyway, or has none after the slip, as when `add32` becomes `and32`.
fn slip(path: &Path, rep: Rep, rng: &mut Rng) -> Option<Outcome> {
    let parse = Parse::new(std::fs::read_to_string(path).unwrap());
    let is_word = |kind: K| (K::LetKw..=K::Keyword).contains(&kind) || kind == K::OpName;
    let words =
        parse.root().tokens().filter(|it| is_word(it.kind()) && it.text().contains(char::is_alphabetic));
    // Rare words get as many slips as `let` does.
    let by_text = words.into_group_map_by(|it| it.text()).into_iter().sorted_by_key(|(text, _)| *text);
    let (word, tokens) = rng.choice(by_text)?;
    let start = rng.choice(tokens)?.range().start();
    let wrong = misspelt(word, rng);

    let mut host = Host::default();
    let file = host.open(parse.text().to_owned(), Some(rep));
    if host.snapshot().diagnostics(file).iter().any(|it| it.is_error()) {
        return None;
    }
    let (before, after) = parse.text().split_at(start.into());
    host.set_text(file, format!("{before}{wrong}{}", &after[word.len()..]));
    let snapshot = host.snapshot();
    let errors = snapshot.diagnostics(file).iter().filter(|it| it.is_error()).collect_vec();
    let range = TextRange::at(start, TextSize::of(&wrong));
    let restores = |edit: &futhark_ir_ide::TextEdit| edit.range == range && edit.new_text == word;
    Some(Outcome {
        is_reported_well: errors.first()?.range == range && errors.len() == 1,
        is_mended: snapshot.fixes(file, range).iter().any(|fix| fix.edits.iter().any(restores)),
        description: format!("{word} as {wrong}: {} errors, first {}", errors.len(), errors[0].message),
    })
}

/// One letter is dropped, doubled, changed, or swapped with the next.
fn misspelt(word: &str, rng: &mut Rng) -> String {
    let mut letters = word.chars().collect_vec();
    let at = rng.usize(..letters.len());
    match rng.u8(..4) {
        0 => _ = letters.remove(at),
        1 => letters.insert(at, letters[at]),
        2 => letters[at] = rng.lowercase(),
        _ => letters.swap(at.max(1) - 1, at.max(1)),
    }
    letters.into_iter().collect()
}
