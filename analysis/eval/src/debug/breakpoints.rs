//! Breakpoints, with their conditions and hit counts.

use rustc_hash::FxHashMap;

use super::expression::Expression;
use super::{Debugger, Refusal};
use crate::failure::Flow;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Breakpoint {
    /// Their numbers among [`Debugger::stops`].
    pub at: Vec<usize>,
    pub condition: Option<String>,
    /// Such as `3`, `>= 3` or `% 3`. Hits count from the start of the run, and only if the condition holds.
    pub hits: Option<String>,
    /// Otherwise a run that goes forward only tells its witness.
    pub stops: bool,
}

#[derive(Default)]
pub(super) struct Breakpoints {
    by_stop: FxHashMap<usize, Vec<(usize, Option<Expression>)>>,
    rules: Vec<Rule>,
    /// The rules have the hits of all stops before this time.
    counted_until: Option<u64>,
}

#[derive(Default)]
struct Rule {
    stops: bool,
    wanted: Option<HitCondition>,
    hits: u64,
}

#[derive(Clone, Copy)]
struct HitCondition(fn(u64, u64) -> bool, u64);

impl HitCondition {
    fn parse(text: &str) -> Result<HitCondition, Refusal> {
        let (sign, number) =
            text.trim().split_at(text.trim().find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let holds: Option<fn(u64, u64) -> bool> = match sign.trim() {
            "" | "=" | "==" => Some(|hits, wanted| hits == wanted),
            ">" => Some(|hits, wanted| hits > wanted),
            ">=" => Some(|hits, wanted| hits >= wanted),
            "<" => Some(|hits, wanted| hits < wanted),
            "<=" => Some(|hits, wanted| hits <= wanted),
            "%" => Some(u64::is_multiple_of),
            _ => None,
        };
        let refusal = || Refusal(format!("`{text}` is no hit count; write `3`, `>= 3` or `% 3`"));
        Ok(HitCondition(holds.ok_or_else(refusal)?, number.parse().map_err(|_| refusal())?))
    }
}

impl Breakpoints {
    pub(super) fn stops(&self) -> Vec<usize> {
        self.by_stop.keys().copied().collect()
    }

    pub(super) fn count_hits(&self) -> bool {
        self.rules.iter().any(|rule| rule.wanted.is_some())
    }

    pub(super) fn forget_hits(&mut self) {
        self.rules.iter_mut().for_each(|rule| rule.hits = 0);
    }
}

impl Debugger<'_> {
    /// In place of all earlier ones. Yields for each the first stop at which it is set.
    pub fn set_breakpoints(&mut self, all: &[Breakpoint]) -> Vec<Result<usize, Refusal>> {
        self.breakpoints = Breakpoints::default();
        all.iter().map(|breakpoint| self.add_breakpoint(breakpoint)).collect()
    }

    /// The stops that come first after a variable of this name has got a value. The tag may be left out.
    pub fn stops_after_binding(&self, name: &str) -> Vec<(usize, ir::Name)> {
        let binders = self.stops.links.iter().filter_map(|(link, _)| link.as_binder());
        binders
            .filter(|it| it.is_called(name) && it.first_stop < self.stops.all.len())
            .map(|it| (it.first_stop, it.name))
            .collect()
    }

    fn add_breakpoint(&mut self, breakpoint: &Breakpoint) -> Result<usize, Refusal> {
        let number = self.breakpoints.rules.len();
        self.breakpoints.rules.push(Rule::default());
        let wanted = breakpoint.hits.as_deref().map(HitCondition::parse).transpose()?;
        let mut outcome = Err(Refusal("no statement here runs from this entry point".to_owned()));
        for &stop in &breakpoint.at {
            match self.with_condition(stop, breakpoint.condition.as_deref()) {
                Ok((stop, condition)) => {
                    let here = self.breakpoints.by_stop.entry(stop).or_default();
                    if here.iter().all(|(other, _)| *other != number) {
                        here.push((number, condition));
                    }
                    outcome = outcome.or(Ok(stop));
                }
                Err(refusal) => outcome = outcome.or(Err(refusal)),
            }
        }
        self.breakpoints.rules[number] = Rule { stops: breakpoint.stops, wanted, hits: 0 };
        outcome
    }

    /// A condition on the index of a kernel or a loop moves from that statement to the start of its body.
    fn with_condition(
        &self,
        stop: usize,
        condition: Option<&str>,
    ) -> Result<(usize, Option<Expression>), Refusal> {
        let Some(text) = condition else { return Ok((stop, None)) };
        let at = |stop: usize| {
            Ok((stop, Some(Expression::condition(text, self.stops, self.stops.all[stop].scope)?)))
        };
        at(stop).or_else(|refusal| match self.stops.all.get(stop + 1) {
            Some(next) if next.parent == Some(stop) => at(stop + 1),
            _ => Err(refusal),
        })
    }

    /// The breakpoints that are hit at the present stop: those that stop the run, and the others.
    pub(super) fn hits(&mut self) -> (Vec<usize>, Vec<usize>) {
        let here =
            self.timeline.stop().and_then(|stop| self.breakpoints.by_stop.get(&stop)).into_iter().flatten();
        let holds = |condition: &Expression| self.sites().next().is_some_and(|site| site.holds(condition));
        let mut hit: Vec<usize> = here
            .filter(|(_, condition)| condition.as_ref().is_none_or(holds))
            .map(|(number, _)| *number)
            .collect();
        self.breakpoints.counted_until = Some(self.time() + 1);
        let rules = &mut self.breakpoints.rules;
        hit.retain(|&number| {
            rules[number].hits += 1;
            rules[number].wanted.is_none_or(|HitCondition(holds, wanted)| holds(rules[number].hits, wanted))
        });
        hit.into_iter().partition(|&number| rules[number].stops)
    }

    /// After a jump or a change of the breakpoints, that takes a run from the start.
    pub(super) fn count_hits_so_far(&mut self) -> Flow {
        let end = self.time() + 1;
        if self.breakpoints.count_hits() && self.breakpoints.counted_until != Some(end) {
            self.last_hit(0..end)?;
        }
        Ok(())
    }
}
