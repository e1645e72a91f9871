//! Holds the compiler's code generator to the results that its last dump has.

use std::time::Duration;

use driver::Runnable;
use eval::value::{Packed, Role, read_packed};
use ir::{EntryTypeKind, PrimType, Program, Rep};
use itertools::Itertools;

use crate::complaint::Complaint;
use crate::finding::{Bug, CODE_GENERATION, Culprit, Sign};
use crate::trial::{Params, Symptom, Trial, binary};
use crate::{Call, Ending, Finding, Hunt, Invocation, Stop, Subject, Verdict, made_up};

/// An OpenCL executable compiles its kernels each time that it starts.
const MOST_RUNS_ON_A_GPU: usize = 6;
const MOST_RUNS: usize = 200;
/// For a run on the processor that the interpreter does in a moment.
pub(crate) const LIMIT_FOR_SHORT_RUN: Duration = Duration::from_secs(10);

/// The back end, and the flag that prints its imperative code.
pub(crate) fn backend(rep: Rep) -> Option<(&'static str, &'static str)> {
    match rep {
        Rep::SeqMem => Some(("c", "--compile-imp-seq")),
        Rep::McMem => Some(("multicore", "--compile-imp-multicore")),
        Rep::GpuMem => Some(("opencl", "--compile-imp-gpu")),
        Rep::Soacs | Rep::Seq | Rep::Mc | Rep::Gpu => None,
    }
}

impl Hunt<'_> {
    /// Without a verdict, the message is to follow what is said of the dumps.
    pub(crate) fn blame_code_generation(&self, source: &Runnable, trials: &[Trial]) -> Result<Finding, Stop> {
        let Some((backend, imperative)) = backend(self.pipeline.rep) else { return Ok(Finding::default()) };
        self.watcher.report("generating code");
        let passes = &self.schedule.stages[self.schedule.last()].flags;
        let before = self.output(self.schedule.last())?.ok().map(|dump| dump.snapshot());
        let convict = |finding: Finding, flag: String, sign: Sign| Finding {
            pass: Some(CODE_GENERATION.to_owned()),
            flags: [&passes[..], &[flag]].concat(),
            before: before.clone(),
            bug: Some(Bug { culprit: Culprit::CodeGeneration, sign }),
            ..finding
        };
        let crash = |complaint: Complaint, flag: String| {
            convict(Finding::of_complaint(CODE_GENERATION, &complaint), flag, Sign::Complaint(complaint))
        };
        let flags = [&passes[..], &[imperative.to_owned()]].concat();
        if let Some(complaint) = Complaint::of(&self.compiler.dev(self.subject(), &flags, self.limit)?) {
            return Ok(crash(complaint, imperative.to_owned()));
        }
        let not_run = |why: &str| Finding {
            notes: vec![format!("the `{backend}` executable was not run: {why}")],
            ..Finding::default()
        };
        let runs = runs(source, trials, self.pipeline.rep);
        if trials.is_empty() {
            return Ok(Finding::default());
        } else if runs.is_empty() {
            return Ok(not_run("it cannot read opaque values, and it computes `f16` with more digits"));
        }
        self.watcher.report(&format!("building and running the {backend} executable"));
        let calls = match self.execute(self.subject(), &runs, LIMIT_FOR_SHORT_RUN)? {
            Ok(calls) => calls,
            Err(complaint) if complaint.is_own_fault && complaint.verdict != Verdict::Hang => {
                return Ok(crash(complaint, format!("--backend={backend}")));
            }
            Err(complaint) => return Ok(not_run(&first_line(&complaint.message))),
        };
        for ((trial, params), call) in runs.iter().zip(&calls) {
            if let Some(symptom) = self.symptom_of_executable(source, trial, call) {
                if call.ending == Ending::Signal
                    && let Some(finding) = self.blame_death(trial, &symptom)?
                {
                    return Ok(finding);
                }
                let (mut finding, message) = (self.of_symptom(trial, params, &symptom), symptom.message());
                match (self.pipeline.rep == Rep::GpuMem)
                    .then(|| self.is_right_in_simulation(source, trial, params))
                {
                    Some(Some(true)) => {
                        let note = format!(
                            "the executable is right under Oclgrind, but not with this machine's OpenCL driver: {message}"
                        );
                        return Ok(Finding { notes: vec![note], ..Finding::default() });
                    }
                    Some(None) => finding.notes.push(
                        "the OpenCL driver may be at fault; with Oclgrind installed, that is checked"
                            .to_owned(),
                    ),
                    Some(Some(false)) | None => {}
                }
                let sign =
                    Sign::Wrong { trial: (*trial).clone(), params: params.clone(), fails: symptom.fails() };
                return Ok(convict(finding, format!("--backend={backend}"), sign));
            }
        }
        Ok(match calls.iter().filter(|call| call.ending == Ending::Success).count() {
            0 => not_run(&calls.first().map(|call| first_line(&call.stderr)).unwrap_or_default()),
            count => Finding {
                message: format!(", and in {count} of the `{backend}` executable's runs"),
                ..Finding::default()
            },
        })
    }

    pub(crate) fn execute(
        &self,
        subject: Subject<'_>,
        runs: &[(&Trial, Params)],
        limit_if_short: Duration,
    ) -> Result<Result<Vec<Call>, Complaint>, Stop> {
        let invocations = runs.iter().map(|(trial, params)| self.invocation(trial, params, limit_if_short));
        self.invoke(subject, &invocations.collect_vec())
    }

    fn invocation(&self, trial: &Trial, params: &Params, limit_if_short: Duration) -> Invocation {
        let params = params.iter().map(|(name, value)| format!("--{}={value}", name.replace('_', "-")));
        let arguments = ["-b".to_owned(), format!("--entry-point={}", trial.entry)].into_iter().chain(params);
        let limit = if self.must_be_quick(trial) { limit_if_short } else { self.limit * 3 };
        Invocation { arguments: arguments.collect(), input: binary(&trial.input), limit, is_simulated: false }
    }

    fn invoke(
        &self,
        subject: Subject<'_>,
        invocations: &[Invocation],
    ) -> Result<Result<Vec<Call>, Complaint>, Stop> {
        let passes = &self.schedule.stages[self.schedule.last()].flags;
        let backend = backend(self.pipeline.rep).map_or("c", |(backend, _)| backend);
        let calls = self.compiler.execute(subject, passes, backend, invocations, self.limit * 3)?;
        Ok(calls.or_else(|failed| Complaint::of(&failed).map_or(Ok(Vec::new()), Err)))
    }

    /// Drivers have bugs of their own. `None` if there is no Oclgrind to ask.
    fn is_right_in_simulation(&self, source: &Runnable, trial: &Trial, params: &Params) -> Option<bool> {
        let invocation = Invocation { is_simulated: true, ..self.invocation(trial, params, self.limit) };
        let call = self.invoke(self.subject(), &[invocation]).ok()?.ok()?.pop()?;
        let is_wrong =
            self.symptom_of_executable(source, trial, &call).is_some() || call.stderr.contains("data race");
        (is_wrong || call.ending == Ending::Success).then_some(!is_wrong)
    }

    fn must_be_quick(&self, trial: &Trial) -> bool {
        trial.is_short() && self.pipeline.rep != Rep::GpuMem
    }

    /// A failure counts only if it is the program's own. Any other may be the machine's, or its driver's.
    pub(crate) fn symptom_of_executable(
        &self,
        source: &Runnable,
        trial: &Trial,
        call: &Call,
    ) -> Option<Symptom> {
        let failure = |message: String| {
            let (related, backtrace) = Default::default();
            Symptom::Failure(driver::RunFailure {
                kind: eval::FailureKind::Fault,
                message,
                range: None,
                related,
                backtrace,
            })
        };
        let symptom = match call.ending {
            Ending::Success => {
                let outputs = source.interface(&trial.entry).ok()?.outputs;
                let got = read_packed(&call.stdout, &outputs, Role::Result, &mut |_| {}).ok()?;
                trial.compare(got.into_iter().map(Packed::into_owned).collect())?
            }
            Ending::Failure if call.stderr.contains("Backtrace:") => failure(first_line(&call.stderr)),
            Ending::Signal if self.pipeline.rep != Rep::GpuMem => {
                failure("a signal ended the executable".to_owned())
            }
            Ending::TimedOut if self.must_be_quick(trial) => {
                failure("the executable does not end".to_owned())
            }
            Ending::Failure | Ending::Signal | Ending::TimedOut => return None,
        };
        (trial.is_lawful(source, self.watcher) && trial.is_stable(source, self.watcher)).then_some(symptom)
    }
}

/// An executable reads no opaque values, and computes `f16` with more digits than the interpreter.
pub(crate) fn can_be_judged(program: &Program, entry: &str) -> bool {
    let mut has_halves = false;
    ir::for_each_binder(program, |binding| has_halves |= binding.ty.element() == Some(PrimType::F16));
    let is_plain = |ty: &ir::EntryType| matches!(ty.kind, EntryTypeKind::Value(_));
    let has_plain_values = |it: &ir::EntryPoint| it.params.iter().all(|param| is_plain(&param.ty));
    !has_halves && program.entry_points().any(|(it, _)| *it.name == *entry && has_plain_values(it))
}

/// Real sizes of blocks must suit the device, so only thresholds vary.
fn runs<'t>(source: &Runnable, trials: &'t [Trial], rep: Rep) -> Vec<(&'t Trial, Params)> {
    let entries = trials.iter().map(|trial| &trial.entry).unique();
    let entries = entries.filter(|entry| can_be_judged(&source.lowered().program, entry)).collect_vec();
    let trials = trials.iter().filter(|trial| entries.contains(&&trial.entry));
    if rep != Rep::GpuMem {
        return trials.take(MOST_RUNS).map(|trial| (trial, Params::new())).collect();
    }
    let groups = trials.chunk_by(|trial| &trial.entry);
    let ranked = groups.into_iter().flat_map(|(_, own)| own.enumerate()).sorted_by_key(|&(rank, _)| rank);
    let settings = [Params::new(), vec![("default_threshold".to_owned(), made_up::LOW)]].into_iter().cycle();
    ranked.map(|(_, trial)| trial).zip(settings).take(MOST_RUNS_ON_A_GPU).collect()
}

fn first_line(text: &str) -> String {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let line = lines.clone().find(|line| line.to_lowercase().contains("error")).or_else(|| lines.next());
    format!("{:.200}", line.unwrap_or("it did not end"))
}
