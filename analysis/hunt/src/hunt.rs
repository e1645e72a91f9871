//! One program, one compiler and one pipeline, and the dumps that they give.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ir::{Program, Rep, Tag};
use rustc_hash::FxHashMap;
use simplify::FIRST_LARGE_TAG;

use crate::complaint::Complaint;
use crate::dump::Dump;
use crate::finding::FRONT_END;
use crate::schedule::{Help, Schedule, logged_passes};
use crate::{Call, Compiler, Finding, Stop, Subject, Watcher};

/// Unless the user sets a limit, a call may take this long, and so many times as long as the front end alone.
const LEAST_LIMIT: Duration = Duration::from_secs(10);
const TIMES_FRONT_END: u32 = 40;
const FRONT_END_LIMIT: Duration = Duration::from_secs(600);

/// The user's file.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Source,
    Dump(&'a str, Option<Rep>),
}

/// The flag of `futhark dev`, and what it leads to.
#[derive(Clone)]
pub struct Pipeline {
    pub flag: Option<String>,
    pub rep: Rep,
}

pub struct Hunt<'a> {
    pub(crate) compiler: &'a dyn Compiler,
    pub(crate) watcher: &'a dyn Watcher,
    pub(crate) help: Help,
    pub(crate) pipeline: Pipeline,
    /// The program before any pass.
    pub(crate) source: Dump,
    is_source: bool,
    pub(crate) is_converted: bool,
    pub(crate) schedule: Schedule,
    pub(crate) limit: Duration,
    outputs: Mutex<FxHashMap<usize, Output>>,
}

pub(crate) type Output = Result<Arc<Dump>, Complaint>;

impl<'a> Hunt<'a> {
    /// Runs the whole pipeline once. The inner error is all there is to say if the front end fails.
    pub fn new(
        compiler: &'a dyn Compiler,
        watcher: &'a dyn Watcher,
        target: Target<'_>,
        pipeline: Pipeline,
        limit: Option<Duration>,
    ) -> Result<Result<Hunt<'a>, Finding>, Stop> {
        watcher.report("reading the program");
        let help = Help::new(&compiler.help()?);
        let help =
            help.ok_or_else(|| Stop("the compiler does not answer `dev --help` as Futhark does".to_owned()))?;
        let (given, is_converted) = match target {
            Target::Source => (None, false),
            Target::Dump(text, rep) => {
                for_compiler(&Dump::new(text, rep), &help).map(|(dump, is_new)| (Some(dump), is_new))?
            }
        };
        let subject = given.as_ref().map_or(Subject::UsersFile, Dump::subject);
        let read = compiler.dev(subject, &[], limit.unwrap_or(FRONT_END_LIMIT))?;
        match (Complaint::of(&read), &given) {
            (None, _) => {}
            (Some(complaint), Some(_)) => {
                return Err(Stop(format!("{} cannot read the dump:\n{}", help.version, complaint.message)));
            }
            (Some(complaint), None) if complaint.is_own_fault => {
                return Ok(Err(Finding::of_complaint(FRONT_END, &complaint)));
            }
            (Some(complaint), None) => {
                let message = format!("the compiler rejects the source:\n{}", complaint.message);
                return Ok(Err(Finding { message, ..Finding::default() }));
            }
        }
        let limit = limit.unwrap_or(LEAST_LIMIT + read.time * TIMES_FRONT_END);
        let is_source = given.is_none();
        let source =
            given.unwrap_or_else(|| Dump::new(&String::from_utf8_lossy(&read.stdout), Some(Rep::Soacs)));
        let (schedule, outputs) = (Schedule::without_stages(Vec::new()), Mutex::default());
        let mut hunt = Hunt {
            compiler,
            watcher,
            help,
            pipeline,
            source,
            is_source,
            is_converted,
            schedule,
            limit,
            outputs,
        };
        // The compiler may misread a dump, so the first stage is what it prints of one.
        hunt.remember(0, if is_source { Ok(hunt.source.clone().into()) } else { output_of(&read) });
        hunt.learn_schedule()?;
        Ok(Ok(hunt))
    }

    /// Such as "Futhark 0.25.32".
    pub fn version(&self) -> &str {
        &self.help.version
    }

    fn learn_schedule(&mut self) -> Result<(), Stop> {
        let Some(flag) = self.pipeline.flag.clone() else { return Ok(()) };
        let (from, to, flags) = (self.source.rep, self.pipeline.rep, ["-v".to_owned(), flag.clone()]);
        self.watcher.report(&format!("running futhark dev {flag}"));
        if from == Rep::Soacs {
            let call = self.compiler.dev(self.subject(), &flags, self.limit)?;
            self.schedule = Schedule::new(logged_passes(&call.stderr), &flag, &self.help);
            self.remember(self.schedule.last(), output_of(&call));
        } else if (from.is_gpu(), from.is_multicore()) != (to.is_gpu(), to.is_multicore())
            || (from != to && !to.has_memory())
        {
            return Err(Stop(format!("the pipeline does not go through {}", from.name())));
        } else if from != to {
            let empty = Program { types: Some(Vec::new()), ..Program::default() };
            let empty = ir::print::program(&self.converted(empty).unwrap_or_default()).text;
            let passes = logged_passes(
                &self.compiler.dev(Subject::Dump(&empty, Rep::Soacs), &flags, self.limit)?.stderr,
            );
            self.schedule = Schedule::of_memory_passes(passes, &self.help);
        } else if !to.has_memory() {
            return Err(Stop("the dump is already at the end of the pipeline".to_owned()));
        }
        Ok(())
    }

    pub(crate) fn subject(&self) -> Subject<'_> {
        if self.is_source { Subject::UsersFile } else { self.source.subject() }
    }

    /// In the forms, and with the tags, that the compiler needs.
    pub(crate) fn converted(&self, program: Program) -> Option<Program> {
        simplify::convert(program, self.help.release()).ok().map(|it| with_large_tags(it, &self.help))
    }

    /// The program at a stage of the schedule.
    pub(crate) fn output(&self, stage: usize) -> Result<Output, Stop> {
        if let Some(known) = self.outputs.lock().ok().and_then(|outputs| outputs.get(&stage).cloned()) {
            return Ok(known);
        }
        let output =
            output_of(&self.compiler.dev(self.subject(), &self.schedule.stages[stage].flags, self.limit)?);
        self.remember(stage, output.clone());
        Ok(output)
    }

    fn remember(&self, stage: usize, output: Output) {
        if let Ok(mut outputs) = self.outputs.lock() {
            outputs.insert(stage, output);
        }
    }
}

impl Dump {
    pub(crate) fn subject(&self) -> Subject<'_> {
        Subject::Dump(&self.text, self.rep)
    }
}

pub(crate) fn output_of(call: &Call) -> Output {
    Complaint::of(call).map_or_else(|| Ok(Dump::of_output(&call.stdout).into()), Err)
}

/// The dump as the compiler can read it, and whether that took other forms or tags.
fn for_compiler(dump: &Dump, help: &Help) -> Result<(Dump, bool), Stop> {
    let program = dump
        .program()
        .ok_or_else(|| Stop(format!("the dump cannot be run: {}", dump.obstacle().unwrap_or_default())))?;
    let converted =
        simplify::convert(program.clone(), help.release()).map_err(|error| Stop(error.to_string()))?;
    let is_new = ir::print::program(&converted).text != ir::print::program(program).text;
    Ok((Dump::new(&ir::print::program(&with_large_tags(converted, help)).text, Some(dump.rep)), is_new))
}

/// An old compiler numbers its fresh names from 0. In a large program they would reach even the tags that it gave itself.
fn with_large_tags(mut program: Program, help: &Help) -> Program {
    let mut has_small_tag = false;
    ir::for_each_binder(&program, |binding| has_small_tag |= binding.name.tag < FIRST_LARGE_TAG);
    if has_small_tag && help.release().needs_large_tags() {
        ir::retag(&mut program, &|tag| Tag(tag.0 + FIRST_LARGE_TAG.0));
    }
    program
}
