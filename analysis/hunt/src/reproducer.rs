//! Shrinks a program while the same pass fails in the same way.

use std::sync::Mutex;
use std::time::Duration;

use ir::{Rename, Rep, Tag, TagSupply};
use rustc_hash::FxHashMap;

use crate::complaint::Complaint;
use crate::dump::Dump;
use crate::executable::{LIMIT_FOR_SHORT_RUN, can_be_judged};
use crate::finding::{Bug, Culprit, Sign};
use crate::hunt::output_of;
use crate::trial::{Params, Trial, WORK_FOR_MADE_UP_INPUT, binary, has_derivatives, known_params};
use crate::{Call, Finding, Hunt, Specimen, Stop, Subject, Verdict, WrongResult, reduce};

/// Old compilers number their fresh names from 0, but make fewer than this for a small program.
const FIRST_SHORT_TAG: Tag = Tag(10_000);
/// How many times as long as the passes before it a pass may take, and how much longer still, before it counts as hanging.
const HANG: (u32, Duration) = (5, Duration::from_millis(700));

#[derive(Clone)]
#[non_exhaustive]
pub struct Reproducer {
    pub text: String,
    pub rep: Rep,
    pub statements: usize,
    /// For `futhark dev`.
    pub flags: Vec<String>,
    /// What the compiler says, or how the result is wrong.
    pub message: String,
    pub wrong: Option<WrongResult>,
}

/// What must hold of each candidate: it is right with the flags `before`, and goes wrong with those `after`.
#[derive(Clone)]
struct Check<'h> {
    hunt: &'h Hunt<'h>,
    bug: Bug,
    rep: Rep,
    before: Vec<String>,
    after: Vec<String>,
    limit: Duration,
    limit_for_run: Duration,
    most_work: u64,
}

impl Hunt<'_> {
    /// `keep` gets each reproducer that is the smallest so far. There is none for a fault of the front end.
    pub fn reduce(
        &self,
        finding: &Finding,
        keep: &mut dyn FnMut(&Reproducer) -> Result<(), Stop>,
    ) -> Result<Option<Reproducer>, Stop> {
        let Some(bug) = &finding.bug else { return Ok(None) };
        self.watcher.report("reducing");
        let (mut check, mut specimen, mut best) = self.starting_point(bug, &finding.flags)?;
        keep(&best)?;
        // What the test has seen of each candidate that passed, so that keeping one takes no further call.
        let evidence = Mutex::new(FxHashMap::default());
        loop {
            let key = |it: &Specimen| (it.text(), it.arguments().map(|values| binary(&values)));
            let test = |it: &Specimen, text: &str| {
                let Some(found) = check.run(it, text)? else { return Ok(false) };
                evidence.lock().iter_mut().for_each(|all| _ = all.insert(key(it), found.clone()));
                Ok(true)
            };
            specimen = reduce(specimen, self.watcher, &test, &mut |smaller| {
                let found =
                    evidence.lock().ok().and_then(|mut all| std::mem::take(&mut *all).remove(&key(smaller)));
                best = found.unwrap_or_else(|| best.clone());
                keep(&best)
            })?;
            let Some((simpler, found)) = check.simplified(&specimen)? else { break };
            (check, best) = (simpler, found);
            keep(&best)?;
        }
        let renamed = with_short_tags(&specimen, check.rep, bug);
        (check.limit, check.limit_for_run) = (self.limit, LIMIT_FOR_SHORT_RUN);
        if let Some(found) = check.run(&renamed, &renamed.text())? {
            best = found;
            keep(&best)?;
        }
        Ok(Some(best))
    }

    /// SOACs are the easiest to edit, and those that have been inlined and simplified are the fewest.
    fn starting_point(&self, bug: &Bug, flags: &[String]) -> Result<(Check<'_>, Specimen, Reproducer), Stop> {
        let good = if let Culprit::Stage(stage) = bug.culprit { stage - 1 } else { self.schedule.last() };
        let start = if self.source.rep == Rep::Soacs { self.schedule.last_with_soacs(good) } else { 0 };
        let (done, before) = (&self.schedule.stages[start].flags, &self.schedule.stages[good].flags);
        let skipped = if flags.starts_with(done) && before.starts_with(done) { done.len() } else { 0 };
        for (stage, skipped) in [(start, skipped), (start, 0), (0, 0)] {
            let program = self.output(stage)?.ok().and_then(|dump| self.converted(dump.program()?.clone()));
            let Some(program) = program else { continue };
            let (rep, mut specimen) = (self.source.rep, Specimen::new(program, self.source.rep));
            let mut most_work = WORK_FOR_MADE_UP_INPUT;
            if let Sign::Wrong { trial, .. } = &bug.sign {
                (specimen, most_work) =
                    (specimen.with_input(&trial.entry, &trial.input), trial.work_for_variants());
            }
            let (before, after) = (before[skipped..].to_vec(), flags[skipped..].to_vec());
            let mut check = Check {
                hunt: self,
                bug: bug.clone(),
                rep,
                before,
                after,
                limit: self.limit,
                limit_for_run: HANG.1,
                most_work,
            };
            let text = specimen.text();
            if matches!(&bug.sign, Sign::Complaint(complaint) if complaint.verdict == Verdict::Hang) {
                check.limit = self.compiler.dev(Subject::Dump(&text, rep), &check.before, self.limit)?.time
                    * HANG.0
                    + HANG.1;
            }
            if let Some(found) = check.run(&specimen, &text)? {
                return Ok((check, specimen, found));
            }
        }
        Err(Stop(
            "the fault does not show when the compiler reads the program as a dump, so it cannot be reduced"
                .to_owned(),
        ))
    }
}

impl Check<'_> {
    fn run(&self, specimen: &Specimen, text: &str) -> Result<Option<Reproducer>, Stop> {
        let found = match &self.bug.sign {
            Sign::Complaint(complaint) => self.complaint(text, complaint)?.map(|message| (message, None)),
            Sign::Wrong { trial, params, fails } => {
                self.wrong_result(specimen, text, &trial.entry, params, *fails)?
            }
        };
        let (rep, statements, flags) = (self.rep, specimen.statements(), self.after.clone());
        Ok(found.map(|(message, wrong)| Reproducer {
            text: text.to_owned(),
            rep,
            statements,
            flags,
            message,
            wrong,
        }))
    }

    fn dev(&self, text: &str, flags: &[String]) -> Result<Call, Stop> {
        self.hunt.compiler.dev(Subject::Dump(text, self.rep), flags, self.limit)
    }

    fn complaint(&self, text: &str, known: &Complaint) -> Result<Option<String>, Stop> {
        let complaint = match self.after.last() {
            Some(flag) if flag.starts_with("--backend") => {
                self.hunt.execute(Subject::Dump(text, self.rep), &[], self.limit)?.err()
            }
            _ => Complaint::of(&self.dev(text, &self.after)?),
        };
        let Some(complaint) = complaint.filter(|it| it.is_like(known)) else { return Ok(None) };
        Ok(Complaint::of(&self.dev(text, &self.before)?).is_none().then_some(complaint.message))
    }

    fn wrong_result(
        &self,
        specimen: &Specimen,
        text: &str,
        entry: &str,
        params: &Params,
        fails: bool,
    ) -> Result<Option<(String, Option<WrongResult>)>, Stop> {
        let watcher = self.hunt.watcher;
        let (Ok(source), Some(input)) = (Dump::new(text, Some(self.rep)).runnable, specimen.arguments())
        else {
            return Ok(None);
        };
        let Ok(trial) = Trial::new(&source, entry, input, self.most_work, watcher) else { return Ok(None) };
        let runnable = |flags: &[String]| {
            Ok(output_of(&self.dev(text, flags)?).ok().and_then(|dump| dump.runnable.clone().ok()))
        };
        let (symptom, known) = if self.bug.culprit != Culprit::CodeGeneration {
            let Some(after) = runnable(&self.after)? else { return Ok(None) };
            (trial.symptom(&after, params, watcher), known_params(&after, params))
        } else if can_be_judged(specimen.program(), entry) {
            let calls = self
                .hunt
                .execute(Subject::Dump(text, self.rep), &[(&trial, params.clone())], self.limit_for_run)?
                .unwrap_or_default();
            (
                calls.first().and_then(|call| self.hunt.symptom_of_executable(&source, &trial, call)),
                params.clone(),
            )
        } else {
            return Ok(None);
        };
        let Some(symptom) = symptom.filter(|symptom| symptom.fails() == fails) else { return Ok(None) };
        let is_sound = trial.is_lawful(&source, watcher)
            && (!has_derivatives(specimen.program()) || trial.is_stable(&source, watcher))
            && runnable(&self.before)?
                .is_some_and(|before| trial.symptom(&before, params, watcher).is_none());
        Ok(is_sound.then(|| (symptom.message().to_owned(), Some(trial.describe(&known, &symptom)))))
    }

    /// The same check without the passes and the parameters that the fault does not need, if there are any.
    fn simplified(&self, specimen: &Specimen) -> Result<Option<(Self, Reproducer)>, Stop> {
        let (mut check, mut found, text) = (self.clone(), None, specimen.text());
        let mut attempt = |check: &mut Self, change: &dyn Fn(&mut Self)| {
            Stop::if_cancelled(self.hunt.watcher)?;
            let mut simpler = check.clone();
            change(&mut simpler);
            if let Some(reproducer) = simpler.run(specimen, &text)? {
                (*check, found) = (simpler, Some(reproducer));
            }
            Ok(())
        };
        let is_one_pass = self.bug.culprit != Culprit::CodeGeneration && self.after.starts_with(&self.before);
        for index in (0..self.before.len()).rev().filter(|_| is_one_pass) {
            attempt(&mut check, &|it| _ = (it.before.remove(index), it.after.remove(index)))?;
        }
        let count = if let Sign::Wrong { params, .. } = &self.bug.sign { params.len() } else { 0 };
        for index in (0..count).rev() {
            attempt(&mut check, &|it| {
                if let Sign::Wrong { params, .. } = &mut it.bug.sign {
                    params.remove(index);
                }
            })?;
        }
        Ok(found.map(|found| (check, found)))
    }
}

fn with_short_tags(specimen: &Specimen, rep: Rep, bug: &Bug) -> Specimen {
    let (mut program, mut tags) = (specimen.program().clone(), TagSupply::starting_at(FIRST_SHORT_TAG));
    program.rename(&mut tags);
    program.name_source.iter_mut().for_each(|source| source.next = tags.next_tag());
    let renamed = Specimen::new(program, rep);
    match (&bug.sign, specimen.arguments()) {
        (Sign::Wrong { trial, .. }, Some(arguments)) => renamed.with_input(&trial.entry, &arguments),
        _ => renamed,
    }
}
