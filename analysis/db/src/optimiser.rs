//! The optimisation of each function, and the fates of its bindings.
//!
//! An optimised function depends on its text, on the optimised constants, and on the functions that it inlines. Other edits
//! leave it as it is, unless they change which calls may be inlined, which constants are used, or where fresh tags start.

use std::sync::Arc;

use ir::{Function, OwnerId, Program, Symbol};
use lower::Located;
use rustc_hash::FxHashMap;
use simplify::{Fates, Job, Needed, Optimised, Optimiser, Outline, Parts, Pass, Plan, Role, TopLevel};
use syntax::parallel;

use crate::background::{FreedElsewhere, in_background};
use crate::items::{constant_tags, find_function};
use crate::{Db, File, FunctionItem, faults, function_item, functions, lowered, rep};

/// A job of fewer statements stops so soon after it is cancelled that it needs no thread of its own.
const LARGE_JOB: usize = 1000;

/// So many threads share the functions that one question needs. More would hold up diagnostics.
const THREADS: usize = 2;

/// The fates of a function of more bytes are worked out block by block, as a hover needs few of them.
const LARGE_FUNCTION: usize = 200_000;

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NotOptimised {
    #[error("the top level of the file has errors or unbound names")]
    TopLevelErrors,
    #[error("this function has errors")]
    FunctionErrors,
    #[error("a constant calls `{0}`, which has a syntax error")]
    TopLevelCallsBroken(Symbol),
    #[error("this function calls `{0}`, which has a syntax error")]
    FunctionCallsBroken(Symbol),
    #[error("an array that is still in use is consumed here, so a pass could change the result")]
    UnsafeWrite,
    #[error("the constants consume an array that is still in use, so a pass could change the result")]
    UnsafeWriteInConstants,
}

/// Answers the optimiser with queries.
struct Queries<'db> {
    db: &'db dyn Db,
    file: File,
}

/// The file under all passes. Its top level must be [sound](crate::Faults::is_top_level_unsound).
pub fn parts(db: &dyn Db, file: File) -> impl Parts {
    Queries { db, file }
}

/// For other passes, or for a program that is derived from the file's. The database keeps nothing of its work.
pub fn optimiser(db: &dyn Db, file: File, program: Program, passes: &[Pass]) -> Optimiser {
    let faults = faults(db, file);
    Optimiser::new(program, rep(db, file), faults.safe_passes(passes), faults.left_alone())
}

/// What became of a top-level item in the optimised program, and of the bindings of at least the statements that stand
/// directly in `block`. That is the item, or a statement in it.
pub fn fates<'db>(
    db: &'db dyn Db,
    file: File,
    item: Located<'_>,
    block: Located<'_>,
) -> Result<&'db Fates, NotOptimised> {
    let faults = faults(db, file);
    let broken_callee = |caller: Option<Symbol>| faults.broken_callees.get(&caller).copied();
    match function_item(db, file, item) {
        _ if faults.is_top_level_unsound => {
            Err(broken_callee(None).map_or(NotOptimised::TopLevelErrors, NotOptimised::TopLevelCallsBroken))
        }
        Some(it) if faults.unsound_functions.contains(&it.name(db)) => Err(broken_callee(Some(it.name(db)))
            .map_or(NotOptimised::FunctionErrors, NotOptimised::FunctionCallsBroken)),
        _ if faults.unsafe_writers.contains(&None) => Err(NotOptimised::UnsafeWriteInConstants),
        Some(it) if faults.unsafe_writers.contains(&Some(it.name(db))) => Err(NotOptimised::UnsafeWrite),
        Some(function) if usize::from(item.range().len()) > LARGE_FUNCTION => {
            Ok(fates_of_block(db, function, block.id()))
        }
        Some(function) => Ok(fates_of_function(db, function)),
        None => {
            let positions = constant_positions(db, file);
            let position = positions.get(&item.id()).copied().unwrap_or(0);
            Ok(fates_of_constants(db, file, position / constants_per_group(positions.len())))
        }
    }
}

#[salsa::tracked]
fn outline<'db>(db: &'db dyn Db, item: FunctionItem<'db>) -> Arc<Outline> {
    let cancel = || db.unwind_if_revision_cancelled();
    Arc::new(Outline::of(&**item.function(db), constant_tags(db, item.file(db)), &cancel))
}

#[salsa::tracked]
fn plan(db: &dyn Db, file: File) -> Plan {
    let outlines: Vec<&Outline> = functions(db, file).iter().map(|&item| &**outline(db, item)).collect();
    let faults = faults(db, file);
    Plan::new(
        &lowered(db, file).program,
        &outlines,
        rep(db, file),
        faults.safe_passes(Pass::ALL),
        &faults.left_alone(),
    )
}

/// This and the next two pick one fact from a table, so that what reads it does not depend on the others.
#[salsa::tracked]
fn top_level(db: &dyn Db, file: File) -> Arc<TopLevel> {
    plan(db, file).top_level().clone()
}

#[salsa::tracked(returns(as_ref))]
fn role<'db>(db: &'db dyn Db, item: FunctionItem<'db>) -> Option<Role> {
    plan(db, item.file(db)).role(item.name(db)).cloned()
}

#[salsa::tracked(returns(copy))]
fn function_named(db: &dyn Db, file: File, name: Symbol) -> Option<FunctionItem<'_>> {
    find_function(db, file, name)
}

/// This and the next four lead back to statements by their ids, so they change whenever what they read does.
#[salsa::tracked(no_eq, returns(deref))]
fn optimised_function<'db>(db: &'db dyn Db, item: FunctionItem<'db>) -> FreedElsewhere<Arc<Optimised>> {
    optimise(db, item.file(db), Some(item.name(db)))
}

#[salsa::tracked(no_eq, returns(deref))]
fn optimised_constants(db: &dyn Db, file: File) -> FreedElsewhere<Arc<Optimised>> {
    optimise(db, file, None)
}

/// Fates hold on to optimised code, and outdated ones stay until they are asked for again. So an edit drops all but
/// the last of each of these three queries, as every other could keep another old version of the program alive.
#[salsa::tracked(no_eq, returns(deref), lru = 1)]
fn fates_of_function<'db>(db: &'db dyn Db, item: FunctionItem<'db>) -> FreedElsewhere<Fates> {
    FreedElsewhere::new(Fates::of_function(&parts(db, item.file(db)), item.name(db)))
}

#[salsa::tracked(no_eq, returns(deref), lru = 1)]
fn fates_of_block<'db>(db: &'db dyn Db, item: FunctionItem<'db>, block: OwnerId) -> FreedElsewhere<Fates> {
    let blocks = item.located(db).find_all([block]);
    let statements: Vec<_> =
        blocks.values().flat_map(|it| it.children()).filter_map(|it| it.stm().cloned()).collect();
    FreedElsewhere::new(Fates::of_statements(&parts(db, item.file(db)), item.name(db), &statements))
}

#[salsa::tracked(no_eq, returns(deref), lru = 1)]
fn fates_of_constants(db: &dyn Db, file: File, group: usize) -> FreedElsewhere<Fates> {
    let all = &top_level(db, file).constants().stms;
    let statements = all.chunks(constants_per_group(all.len())).nth(group).unwrap_or_default();
    FreedElsewhere::new(Fates::of_constants(&parts(db, file), statements))
}

/// To tell that a constant is dead takes the whole program, which a hover on another should not wait for. But each group
/// costs time in proportion to all constants.
fn constants_per_group(constants: usize) -> usize {
    constants.div_ceil(64).max(1)
}

#[salsa::tracked]
fn constant_positions(db: &dyn Db, file: File) -> FxHashMap<OwnerId, usize> {
    top_level(db, file).constants().stms.iter().map(|stm| stm.id).zip(0..).collect()
}

#[salsa::tracked(returns(copy))]
fn is_large(db: &dyn Db, file: File) -> bool {
    parallel::pieces(file.text(db).len()) > 1
}

#[salsa::tracked]
fn needed_in_function<'db>(db: &'db dyn Db, item: FunctionItem<'db>) -> Needed {
    Needed::of(&item.function(db).body, &|| db.unwind_if_revision_cancelled())
}

#[salsa::tracked]
fn needed_in_constants(db: &dyn Db, file: File) -> Needed {
    Needed::of(top_level(db, file).constants(), &|| db.unwind_if_revision_cancelled())
}

fn optimise(db: &dyn Db, file: File, part: Option<Symbol>) -> FreedElsewhere<Arc<Optimised>> {
    let job = Job::new(&parts(db, file), part);
    let optimised = match job.size() {
        Some(..LARGE_JOB) => job.run(&|| db.unwind_if_revision_cancelled()),
        _ => in_background(db, move |cancel| job.run(cancel)),
    };
    FreedElsewhere::new(Arc::new(optimised))
}

impl<'db> Queries<'db> {
    fn function(&self, name: Symbol) -> FunctionItem<'db> {
        function_named(self.db, self.file, name).expect("the optimiser asks only for functions that exist")
    }
}

impl Parts for Queries<'_> {
    fn program(&self) -> &Program {
        &lowered(self.db, self.file).program
    }

    fn plan(&self) -> &Plan {
        plan(self.db, self.file)
    }

    fn top_level(&self) -> &Arc<TopLevel> {
        top_level(self.db, self.file)
    }

    fn role(&self, function: Symbol) -> Option<&Role> {
        role(self.db, function_named(self.db, self.file, function)?)
    }

    fn source(&self, function: Symbol) -> (&Arc<Function>, &Arc<Outline>) {
        let item = self.function(function);
        (item.function(self.db), outline(self.db, item))
    }

    fn optimised(&self, part: Option<Symbol>) -> &Arc<Optimised> {
        match part {
            Some(function) => optimised_function(self.db, self.function(function)),
            None => optimised_constants(self.db, self.file),
        }
    }

    fn expect(&self, functions: &[Symbol]) {
        // A small file is done before a thread has started.
        if is_large(self.db, self.file) {
            let (file, fork) = (self.file, self.db.fork());
            let optimise = |&function: &Symbol| fork.run(|db| _ = parts(db, file).optimised(Some(function)));
            parallel::map_on(THREADS, ir::STACK_SIZE, functions, optimise);
        }
    }

    fn needed(&self, part: Option<Symbol>) -> &Needed {
        match part {
            Some(function) => needed_in_function(self.db, self.function(function)),
            None => needed_in_constants(self.db, self.file),
        }
    }

    fn cancel(&self) {
        self.db.unwind_if_revision_cancelled();
    }
}
