//! Finds a fault at the end of the pipeline, and then the first pass that has it.

use std::sync::Arc;

use driver::Runnable;
use eval::value::Packed;
use itertools::Itertools;
use syntax::TextRange;

use crate::complaint::Complaint;
use crate::dump::Dump;
use crate::examples::{Example, examples};
use crate::finding::{Bug, Culprit, FRONT_END, Sign};
use crate::hunt::output_of;
use crate::pinpoint::{of_type_error, pinpoint};
use crate::trial::{Params, Symptom, Trial, Useless, has_derivatives, known_params};
use crate::{Finding, Hunt, Inputs, Pinpoint, Stop, Verdict, made_up};

enum Tried {
    Passed(Trial),
    Useless(Useless),
    Fault(Box<Finding>),
}

impl Hunt<'_> {
    /// A pipeline that fails is blamed for that. One that ends is held to the results of the unoptimised program.
    pub fn blame(&self, inputs: Inputs<'_>) -> Result<Finding, Stop> {
        let mut finding = match self.output(self.schedule.last())? {
            Err(complaint) => self.blame_complaint(complaint)?,
            Ok(last) => self.blame_results(&last, inputs)?,
        };
        if finding.verdict == Verdict::None {
            finding.notes.extend(self.schedule.caveat());
        }
        if self.is_converted {
            finding.notes.insert(0, format!("the dump was converted for {}", self.version()));
        }
        Ok(finding)
    }

    /// The compiler is lazy, so its log may have gone some way past the pass that failed.
    fn blame_complaint(&self, complaint: Complaint) -> Result<Finding, Stop> {
        if self.schedule.passes.is_empty() && !complaint.is_own_fault {
            return Err(Stop(format!("the compiler fails before its first pass:\n{}", complaint.message)));
        }
        let is_bad = |stage: usize| Ok(self.output(stage)?.is_err());
        let (mut bad, mut stride) = (self.schedule.last(), 1);
        while bad > stride && self.probe(bad - stride, &is_bad)? {
            // The first step back is from the pipeline to the same passes as flags.
            (bad, stride) = (bad - stride, if bad == self.schedule.last() { 1 } else { stride * 2 });
        }
        let stage = self.bisect(bad.saturating_sub(stride), bad, &is_bad)?;
        let complaint = self.output(stage)?.err().unwrap_or(complaint);
        let mut finding = self.of_stage(stage, Finding::of_complaint(FRONT_END, &complaint))?;
        if let Some(named) = complaint.pass().filter(|&named| finding.suspects.iter().any(|it| it == named)) {
            (finding.pass, finding.suspects, finding.number) = (Some(named.to_owned()), Vec::new(), None);
        }
        if complaint.verdict == Verdict::IllTyped {
            let flags = [&["--no-check".to_owned()], &finding.flags[..]].concat();
            if let Ok(after) = output_of(&self.compiler.dev(self.subject(), &flags, self.limit)?) {
                (finding.after, finding.pinpoint) = (Some(after.snapshot()), of_type_error(&after));
            }
        }
        Ok(Finding {
            bug: Some(Bug { culprit: Culprit::Stage(stage), sign: Sign::Complaint(complaint) }),
            ..finding
        })
    }

    fn blame_results(&self, last: &Dump, inputs: Inputs<'_>) -> Result<Finding, Stop> {
        let cannot_run = |dump: &Dump, which: &str| {
            Stop(format!("the {which} program cannot be run: {}", dump.obstacle().unwrap_or_default()))
        };
        let source = self.source.runnable.as_ref().map_err(|_| cannot_run(&self.source, "unoptimised"))?;
        let optimised = last.runnable.as_ref().map_err(|_| cannot_run(last, "optimised"))?;
        let ((examples, unread), settings) =
            (examples(source, inputs)?, made_up::settings(&optimised.tuning_params()));
        let (mut passed, mut useless) = (Vec::new(), Vec::new());
        for (number, example) in examples.iter().enumerate() {
            Stop::if_cancelled(self.watcher)?;
            self.watcher.report(&format!("trying input {} of {}", number + 1, examples.len()));
            match self.try_example(example, source, optimised, &settings)? {
                Tried::Passed(trial) => passed.push(trial),
                Tried::Useless(why) => useless.push(why),
                Tried::Fault(finding) => return Ok(*finding),
            }
        }
        Stop::if_cancelled(self.watcher)?;
        let mut finding = self.blame_code_generation(source, &passed)?;
        let counts = useless.iter().counts().into_iter().sorted_by_key(|(why, _)| why.reason());
        finding
            .notes
            .extend(counts.map(|(why, count)| format!("left out {} {}", inputs_phrase(count), why.reason())));
        finding.notes.extend(unread);
        let promises_nothing = !useless.contains(&Useless::TakesTooLong)
            && useless.iter().any(|&why| why != Useless::DoesNotFit);
        finding.message = match (finding.verdict, passed.len()) {
            (Verdict::None, 0) if promises_nothing => {
                "the pipeline ends, but no input has results that a pass must keep; give another with --input"
                    .to_owned()
            }
            (Verdict::None, 0) => {
                let notes = finding.notes.iter().map(|note| format!("\n{note}")).join("");
                return Err(Stop(format!(
                    "the pipeline ends, but no input can be tried; --input gives one{notes}"
                )));
            }
            (Verdict::None, count) => {
                let ways = (settings.len() > 1)
                    .then(|| format!(", each with {} sets of tuning parameters", settings.len()));
                format!(
                    "the results are right on {}{}{}",
                    inputs_phrase(count),
                    ways.unwrap_or_default(),
                    finding.message
                )
            }
            _ => finding.message,
        };
        Ok(finding)
    }

    fn try_example(
        &self,
        example: &Example,
        source: &Runnable,
        optimised: &Runnable,
        settings: &[Params],
    ) -> Result<Tried, Stop> {
        let trial = match Trial::new(
            source,
            &example.entry,
            example.input.clone(),
            example.most_work(),
            self.watcher,
        ) {
            Ok(trial) => trial,
            Err(why) => return Ok(Tried::Useless(why)),
        };
        let (mut stated, usual) = (trial.clone(), Params::new());
        stated.expected = example.stated.iter().flatten().map(Packed::from).collect();
        let front_end_symptom = stated.compare(trial.expected.clone());
        // At a tie, our derivative and the compiler's may rightly differ.
        let is_sound = || {
            let is_confirmed = example.stated.is_some() && front_end_symptom.is_none();
            trial.is_lawful(source, self.watcher)
                && (is_confirmed
                    || !has_derivatives(&source.lowered().program)
                    || trial.is_stable(source, self.watcher))
        };
        if let Some(symptom) = &front_end_symptom {
            // If the whole pipeline gives what is stated, then only our reading of the program differs.
            if stated.symptom(optimised, &usual, self.watcher).is_none() {
                return Ok(Tried::Useless(Useless::IsReadOtherwise));
            } else if !is_sound() {
                return Ok(Tried::Useless(Useless::DependsOnOrder));
            }
            let mut finding = self.of_symptom(&stated, &usual, symptom);
            (finding.pass, finding.after) = (Some(FRONT_END.to_owned()), Some(self.source.snapshot()));
            return Ok(Tried::Fault(finding.into()));
        }
        match settings
            .iter()
            .find_map(|params| Some((params, trial.symptom(optimised, params, self.watcher)?)))
        {
            None => Ok(Tried::Passed(trial)),
            Some((_, symptom)) if example.excuses(&symptom) => {
                Ok(Tried::Useless(Useless::MeetsHoistedAssert))
            }
            Some(_) if !is_sound() => Ok(Tried::Useless(Useless::DependsOnOrder)),
            Some((params, _)) => Ok(Tried::Fault(self.blame_trial(&trial, params)?.into())),
        }
    }

    fn blame_trial(&self, trial: &Trial, params: &Params) -> Result<Finding, Stop> {
        let symptom_of = |dump: &Dump| trial.symptom(dump.runnable.as_ref().ok()?, params, self.watcher);
        let is_bad = |stage: usize| Ok(self.output(stage)?.is_ok_and(|dump| symptom_of(&dump).is_some()));
        let stage = if is_bad(0)? { 0 } else { self.bisect(0, self.schedule.last(), &is_bad)? };
        let after = self.output(stage)?.ok();
        let found =
            after.as_ref().and_then(|dump| Some((dump, dump.runnable.as_ref().ok()?, symptom_of(dump)?)));
        Stop::if_cancelled(self.watcher)?;
        let (after, runnable, symptom) =
            found.ok_or_else(|| Stop("the compiler gives another program each time".to_owned()))?;
        let params = known_params(runnable, params);
        let mut finding = self.of_stage(stage, self.of_symptom(trial, &params, &symptom))?;
        let before = self.before(stage)?.and_then(|dump| dump.runnable.clone().ok());
        finding.pinpoint = pinpoint(trial, &params, &symptom, before.as_ref(), runnable, self.watcher);
        finding.after = Some(after.snapshot());
        let sign = Sign::Wrong { trial: trial.clone(), params, fails: symptom.fails() };
        Ok(Finding {
            bug: Some(Bug { culprit: Culprit::Stage(stage), sign }).filter(|_| stage > 0),
            ..finding
        })
    }

    /// The interpreter goes on after a division by zero or a bad read whose value is not used, but an executable may
    /// die of it. The pass that brought it in is then at fault. `None` if the last dump has no such thing.
    pub(crate) fn blame_death(&self, trial: &Trial, symptom: &Symptom) -> Result<Option<Finding>, Stop> {
        let fault_in = |stage: usize| -> Result<Option<(Arc<Dump>, TextRange)>, Stop> {
            Ok(self.output(stage)?.ok().and_then(|dump| {
                let runnable = dump.runnable.as_ref().ok()?;
                let range = runnable.range_of(trial.first_fault(runnable, self.watcher)?)?;
                Some((dump, range))
            }))
        };
        if fault_in(self.schedule.last())?.is_none() {
            return Ok(None);
        }
        let stage = self.bisect(0, self.schedule.last(), &|stage| Ok(fault_in(stage)?.is_some()))?;
        let mut finding = self.of_stage(stage, self.of_symptom(trial, &Params::new(), symptom))?;
        if let Some((after, range)) = fault_in(stage)? {
            let message = "on this input it divides by zero, or reads what does not exist".to_owned();
            (finding.after, finding.pinpoint) =
                (Some(after.snapshot()), Some(Pinpoint { range, message, origin: None }));
        }
        Ok(Some(finding))
    }

    pub(crate) fn of_symptom(&self, trial: &Trial, params: &Params, symptom: &Symptom) -> Finding {
        let (message, wrong) = (symptom.message().to_owned(), Some(trial.describe(params, symptom)));
        Finding { verdict: Verdict::WrongResult, message, wrong, ..Finding::default() }
    }

    /// Adds the pass, and the program before it.
    fn of_stage(&self, stage: usize, finding: Finding) -> Result<Finding, Stop> {
        let (own, name) = (&self.schedule.stages[stage], |&pass: &usize| self.schedule.passes[pass].clone());
        let Some(first) = own.adds.first() else {
            return Ok(Finding {
                pass: Some(FRONT_END.to_owned()),
                before: Some(self.source.snapshot()),
                ..finding
            });
        };
        let suspects: Vec<String> = own.adds.iter().map(name).unique().collect();
        let mut notes = finding.notes;
        let is_one_pass = self.schedule.is_one_pass(stage);
        if !is_one_pass {
            notes.push("the flags of single passes do not show the fault, so it is in a pass that has none, or needs one".to_owned());
        }
        Ok(Finding {
            pass: Some(name(first)),
            number: Some(first + 1).filter(|_| own.adds.len() == 1),
            suspects: if is_one_pass { Vec::new() } else { suspects },
            flags: own.flags.clone(),
            before: self.before(stage)?.map(|dump| dump.snapshot()),
            notes,
            ..finding
        })
    }

    fn before(&self, stage: usize) -> Result<Option<Arc<Dump>>, Stop> {
        stage
            .checked_sub(1)
            .map_or_else(|| Ok(Some(self.source.clone().into())), |it| Ok(self.output(it)?.ok()))
    }

    /// A stage that is bad, just after one that is good.
    fn bisect(
        &self,
        mut good: usize,
        mut bad: usize,
        is_bad: &dyn Fn(usize) -> Result<bool, Stop>,
    ) -> Result<usize, Stop> {
        while bad > good + 1 {
            let middle = good.midpoint(bad);
            if self.probe(middle, is_bad)? { bad = middle } else { good = middle }
        }
        Ok(bad)
    }

    fn probe(&self, stage: usize, is_bad: &dyn Fn(usize) -> Result<bool, Stop>) -> Result<bool, Stop> {
        Stop::if_cancelled(self.watcher)?;
        if let Some(&pass) = self.schedule.stages[stage].adds.last() {
            let (name, all) = (&self.schedule.passes[pass], self.schedule.passes.len());
            self.watcher.report(&format!("checking pass {} of {all}, {name}", pass + 1));
        }
        is_bad(stage)
    }
}

fn inputs_phrase(count: usize) -> String {
    if count == 1 { "1 input".to_owned() } else { format!("{count} inputs") }
}
