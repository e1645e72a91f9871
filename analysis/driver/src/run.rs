//! Runs an entry point in the interpreter, and turns the places of a failure into ranges.

use std::sync::{Arc, OnceLock};

use eval::debug::Debugger;
use eval::profile::Counts;
use eval::value::{self, Packed, Role};
use eval::{FailureKind, Interpreter, Monitor, Recording, Settings, Value};
use ir::{Exp, Interface, OwnerId, Place, Rep, SourceBacktrace, TuningParam};
use lower::{Lowered, Owner};
use rustc_hash::FxHashMap;
use syntax::{TextRange, TextSize};

use crate::compile::{self, CompileError};
use db::Diagnostic;
use db::{Db, File};

/// A program that has a meaning. It does not hold the database, so a run never holds up a change.
#[derive(Clone)]
pub struct Runnable {
    lowered: Arc<Lowered>,
    interpreter: Arc<Interpreter>,
    /// Built at the first failure, so that many test cases can fail without a search for each.
    owners: Arc<OnceLock<Owners>>,
    rep: Rep,
    loops_copy: bool,
}

/// Each with the offset at which it starts.
type Owners = FxHashMap<OwnerId, (Arc<Owner>, TextSize)>;

#[derive(Clone, Default)]
pub struct RunOptions {
    pub params: Vec<(String, i64)>,
    /// Only where [`Runnable::can_check_memory`].
    pub check_memory: bool,
    /// Whether to fill [`RunOutcome::recording`].
    pub record: bool,
}

pub struct RunOutcome<V = Value> {
    pub result: Result<Vec<V>, RunFailure>,
    pub recording: Option<Recording>,
}

#[derive(Debug)]
pub struct RunFailure {
    pub kind: FailureKind,
    pub message: String,
    pub range: Option<TextRange>,
    pub related: Vec<(TextRange, String)>,
    /// Innermost first.
    pub backtrace: Vec<(TextRange, String)>,
}

impl From<&RunOptions> for Settings {
    fn from(options: &RunOptions) -> Settings {
        let RunOptions { params, check_memory, record } = options.clone();
        eval::Options { params, check_memory, record, loops_copy: false }.into()
    }
}

impl Runnable {
    pub fn lowered(&self) -> &Arc<Lowered> {
        &self.lowered
    }

    pub fn rep(&self) -> Rep {
        self.rep
    }

    pub fn can_check_memory(&self) -> bool {
        self.rep.has_memory()
    }

    pub fn interface(&self, entry: &str) -> Result<Interface, RunFailure> {
        self.interpreter.interface(entry).map_err(|failure| self.locate(failure))
    }

    /// `input` holds the arguments, as text or binary. The thread needs a stack of [`ir::STACK_SIZE`].
    pub fn run(
        &self,
        entry: &str,
        input: &[u8],
        options: &RunOptions,
        monitor: &mut dyn Monitor,
    ) -> RunOutcome {
        let RunOutcome { result, recording } = self.run_with(entry, input, &options.into(), monitor);
        RunOutcome { result: result.map(|values| values.iter().map(Packed::unpack).collect()), recording }
    }

    /// As [`run`](Runnable::run), with more settings and in less room.
    pub fn run_with(
        &self,
        entry: &str,
        input: &[u8],
        settings: &Settings,
        monitor: &mut dyn Monitor,
    ) -> RunOutcome<Packed<'static>> {
        let arguments = match self.arguments(entry, input, monitor) {
            Ok(arguments) => arguments,
            Err(failure) => return RunOutcome { result: Err(failure), recording: None },
        };
        let mut settings = settings.clone();
        settings.options.loops_copy |= self.loops_copy;
        let outcome = self.interpreter.run_with(entry, &arguments, &settings, monitor);
        RunOutcome {
            result: outcome.result.map_err(|failure| self.locate(failure)),
            recording: outcome.recording,
        }
    }

    /// Runs as [`run_with`](Runnable::run_with) does, and counts.
    pub fn counts(
        &self,
        entry: &str,
        input: &[u8],
        params: &[(String, i64)],
        monitor: &mut dyn Monitor,
    ) -> Result<Counts, RunFailure> {
        let arguments = self.arguments(entry, input, monitor)?;
        let options =
            eval::Options { params: params.to_vec(), loops_copy: self.loops_copy, ..Default::default() };
        self.interpreter.profile(entry, &arguments, &options, self.rep, monitor).map_err(|it| self.locate(it))
    }

    /// Lets `work` debug a run, which has not started yet.
    pub fn debug<T>(
        &self,
        entry: &str,
        input: &[u8],
        options: &eval::Options,
        monitor: &mut dyn Monitor,
        work: impl FnOnce(&mut Debugger<'_>) -> T,
    ) -> Result<T, RunFailure> {
        let arguments = self.arguments(entry, input, monitor)?;
        let options = eval::Options { loops_copy: self.loops_copy, ..options.clone() };
        self.interpreter.debug(entry, &arguments, &options, monitor, work).map_err(|it| self.locate(it))
    }

    pub fn new(db: &dyn Db, file: File) -> Result<Runnable, CompileError> {
        compile::refuse(db, file, Diagnostic::prevents_running)?;
        let lowered = db::lowered(db, file).clone();
        Ok(Runnable {
            interpreter: Arc::new(Interpreter::new(crate::derivatives::runnable(db, &lowered.program))),
            lowered,
            owners: Arc::default(),
            rep: db::rep(db, file),
            loops_copy: !db::faults(db, file).unsafe_writers.is_empty(),
        })
    }

    fn arguments<'a>(
        &self,
        entry: &str,
        input: &'a [u8],
        monitor: &mut dyn Monitor,
    ) -> Result<Vec<Packed<'a>>, RunFailure> {
        let (params, warn) = (self.interface(entry)?.inputs, &mut |warning: &str| monitor.warn(warning));
        value::read_packed(input, &params, Role::Argument, warn).map_err(|error| RunFailure {
            kind: FailureKind::Usage,
            message: error.to_string(),
            range: None,
            related: Vec::new(),
            backtrace: Vec::new(),
        })
    }

    pub fn tuning_params(&self) -> Vec<TuningParam> {
        self.lowered.program.tuning_params()
    }

    /// Where in the Futhark source it failed, as far as the dump has provenance.
    pub fn source_backtrace(&self, failure: &RunFailure) -> SourceBacktrace {
        let statement =
            |range: TextRange| self.lowered.root().path_to(range.start()).last()?.stm().map(|stm| &**stm);
        let calls = failure.backtrace.iter().filter_map(|(range, _)| statement(*range));
        let calls = calls.filter(|stm| matches!(stm.exp, Exp::Apply(_)));
        SourceBacktrace::new(failure.range.and_then(statement).into_iter().chain(calls))
    }

    /// The message, and the place in the user's source if that is known.
    pub fn with_origin(&self, failure: &RunFailure) -> String {
        match self.source_backtrace(failure).origin() {
            Some(origin) => format!("{} (at {origin})", failure.message),
            None => failure.message.clone(),
        }
    }

    /// Where a place of this program is in its text.
    pub fn range_of(&self, place: Place) -> Option<TextRange> {
        let owners = self.owners.get_or_init(|| {
            let root = self.lowered.root();
            root.descendants_in(root.range())
                .map(|it| (it.id(), (it.owner().clone(), it.range().start())))
                .collect()
        });
        let (owner, start) = owners.get(&place.owner)?;
        Some(owner.at(*start).part(place.part))
    }

    /// Turns the places of a failure of this program into ranges.
    pub fn locate(&self, failure: eval::Failure) -> RunFailure {
        let range_of = |place: Place| self.range_of(place);
        let locate_all = |notes: Vec<(Place, String)>| {
            notes.into_iter().filter_map(|(place, note)| Some((range_of(place)?, note))).collect()
        };
        RunFailure {
            kind: failure.kind,
            message: failure.message,
            range: failure.place.and_then(range_of),
            related: locate_all(failure.related),
            backtrace: locate_all(failure.backtrace),
        }
    }
}
