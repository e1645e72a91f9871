//! Shrinks a program, and its input, while some test finds it interesting.
//!
//! The edits know types, so most candidates are valid, and the checker rejects the others without asking the test.

mod edits;
mod entry;
mod input;
mod operators;
mod statements;
mod tidy;

use std::hash::BuildHasher;
use std::sync::Arc;

use check::Severity;
use eval::Value;
use ir::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use self::edits::Edit;
use self::input::Input;
use crate::dump::Dump;
use crate::{Stop, Watcher, parallel};

/// A program, and maybe an input for one of its entry points.
#[derive(Clone)]
pub struct Specimen {
    program: Program,
    rep: Rep,
    input: Option<Input>,
}

/// Whether a specimen, whose text is given too, has the property. It is called from many threads.
pub(crate) type Test<'a> = &'a (dyn Fn(&Specimen, &str) -> Result<bool, Stop> + Sync);

/// Each step makes it less, so the work ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    statements: usize,
    text: usize,
    input: usize,
}

struct Reducer<'a> {
    best: Specimen,
    size: Size,
    /// Whether the program was well typed at the start, and so must stay so.
    is_checked: bool,
    /// Whether dead code is removed after each edit. The property may hang on some.
    tidies: bool,
    rejected: FxHashSet<u64>,
    tests: usize,
    watcher: &'a dyn Watcher,
    test: Test<'a>,
    keep: &'a mut dyn FnMut(&Specimen) -> Result<(), Stop>,
}

/// `start` must pass the test. `keep` gets each specimen that is the smallest so far.
pub fn reduce(
    start: Specimen,
    watcher: &dyn Watcher,
    test: &(dyn Fn(&Specimen, &str) -> Result<bool, Stop> + Sync),
    keep: &mut dyn FnMut(&Specimen) -> Result<(), Stop>,
) -> Result<Specimen, Stop> {
    let (size, is_checked) = (start.size(&start.text()), start.is_well_typed());
    let (rejected, tests) = Default::default();
    let mut reducer =
        Reducer { best: start, size, is_checked, tidies: false, rejected, tests, watcher, test, keep };
    while reducer.round()? {}
    Ok(reducer.best)
}

impl Specimen {
    pub fn new(program: Program, rep: Rep) -> Specimen {
        Specimen { program, rep, input: None }
    }

    /// Without `rep`, its constructs give the representation. It may be ill-typed.
    pub fn read(text: &str, rep: Option<Rep>) -> Result<Specimen, Stop> {
        let db = db::Database::default();
        let file = db.open(text.to_owned(), rep);
        if let Some(error) = file.parse(&db).errors().first() {
            let line = db::line_number(&db, file, error.range.start());
            return Err(Stop(format!("line {line} has a syntax error: {}", error.message)));
        }
        Ok(Specimen::new(db::lowered(&db, file).program.clone(), db::rep(&db, file)))
    }

    /// The arguments shrink with the program, and follow its parameters.
    pub fn with_input(self, entry: &str, arguments: &[Value]) -> Specimen {
        Specimen { input: Input::new(&self.program, entry, arguments), ..self }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn arguments(&self) -> Option<Vec<Value>> {
        self.input.as_ref()?.arguments(&self.program)
    }

    pub fn text(&self) -> String {
        print::program(&self.program).text
    }

    pub fn statements(&self) -> usize {
        count_statements(&self.program)
    }

    fn dump(&self) -> Dump {
        Dump::new(&self.text(), Some(self.rep))
    }

    fn is_well_typed(&self) -> bool {
        check::check_program(&self.program, self.rep).iter().all(|it| it.severity != Severity::Error)
    }

    /// A statement counts for more the deeper it is, so that it pays to take it out of a loop.
    fn size(&self, text: &str) -> Size {
        fn weight(stms: &[Arc<Stm>], depth: usize) -> usize {
            let own = |stm: &Arc<Stm>| {
                let mut nested = 0;
                traverse::for_each_body(&stm.exp, |_, body| nested += 4 + weight(&body.stms, depth + 1));
                4 + depth + nested
            };
            stms.iter().map(own).sum()
        }
        let functions: usize = self.program.functions.iter().map(|it| 4 + weight(&it.body.stms, 0)).sum();
        let text = text.chars().filter(|it| !it.is_whitespace()).count();
        let input = self.input.as_ref().map_or(0, Input::size);
        Size { statements: weight(&self.program.consts, 1) + functions, text, input }
    }
}

impl Reducer<'_> {
    /// Tries each edit once, and tells whether any helped.
    fn round(&mut self) -> Result<bool, Stop> {
        let start = self.size;
        if self.is_checked {
            let mut tidied = self.best.clone();
            tidy::tidy(&mut tidied);
            self.tidies = tidied.program == self.best.program || self.try_all(vec![tidied])?.is_some();
        }
        let cores = parallel::cores();
        let mut tried: FxHashSet<u64> = FxHashSet::default();
        'anew: loop {
            let mut edits = edits::all(&self.best, self.is_checked).into_iter();
            loop {
                let (mut keys, mut batch) = (Vec::new(), Vec::new());
                while batch.len() < cores
                    && let Some(edit) = edits.next()
                {
                    Stop::if_cancelled(self.watcher)?;
                    let key = edit.key();
                    if tried.insert(key)
                        && let Some(candidate) = self.candidate(&edit)
                    {
                        keys.push(key);
                        batch.push(candidate);
                    }
                }
                if batch.is_empty() {
                    break 'anew;
                }
                if let Some(others) = self.try_all(batch)? {
                    // Those that passed too were made from the program as it was.
                    others.iter().for_each(|&other| _ = tried.remove(&keys[other]));
                    continue 'anew;
                }
            }
        }
        Ok(self.size < start)
    }

    /// The result of the edit, if it is valid, smaller and new.
    fn candidate(&self, edit: &Edit) -> Option<Specimen> {
        let mut candidate = edit.apply(&self.best, self.watcher)?;
        if self.is_checked && !candidate.is_well_typed() {
            return None;
        }
        if self.tidies {
            tidy::tidy(&mut candidate);
        }
        let next = candidate.program.tag_supply().next_tag();
        candidate.program.name_source.iter_mut().for_each(|source| source.next = next);
        let text = candidate.text();
        let is_new = !self.rejected.contains(&fingerprint(&candidate, &text));
        (candidate.size(&text) < self.size && is_new && (!self.tidies || candidate.is_well_typed()))
            .then_some(candidate)
    }

    /// Takes the first candidate that passes, if any does, and yields the positions of the others that do.
    fn try_all(&mut self, mut batch: Vec<Specimen>) -> Result<Option<Vec<usize>>, Stop> {
        self.tests += batch.len();
        self.watcher.report(&format!(
            "reducing: {} statements, after {} tests",
            self.best.statements(),
            self.tests
        ));
        let test = self.test;
        let verdicts = parallel::map(&batch, |candidate| {
            let text = candidate.text();
            Ok((test(candidate, &text)?, fingerprint(candidate, &text), candidate.size(&text)))
        })?;
        Stop::if_cancelled(self.watcher)?;
        self.rejected
            .extend(verdicts.iter().filter(|(passes, ..)| !passes).map(|&(_, fingerprint, _)| fingerprint));
        let mut passed = (0..batch.len()).filter(|&index| verdicts[index].0);
        let Some(first) = passed.next() else { return Ok(None) };
        let others = passed.collect();
        (self.best, self.size) = (batch.swap_remove(first), verdicts[first].2);
        (self.keep)(&self.best)?;
        Ok(Some(others))
    }
}

fn fingerprint(specimen: &Specimen, text: &str) -> u64 {
    let arguments = specimen.arguments().into_iter().flatten().map(|it| (it.shape, it.elements));
    FxBuildHasher.hash_one((text, arguments.collect::<Vec<_>>()))
}
