//! Branches, loops and calls in a strip. Lanes that go different ways take turns, and their values are then put together.

use smallvec::SmallVec;

use super::columns::Arrays;
use super::lanes::{LANES, Lanes};
use super::{Attempt, Exit, Strip, require};
use crate::step::{Action, Commit, End, Loop, Slot, Step};

/// For each array among some results, what each group of lanes has left in it.
type Groups<'m> = SmallVec<[(usize, Lanes, Arrays<'m>); 2]>;

impl<'m, 'a> Strip<'m, 'a> {
    pub(super) fn branch(&mut self, condition: usize, arms: &'a [Vec<Step>; 2], results: &[Slot]) -> Attempt {
        if self.same(condition)?.is_none() && self.select(condition, arms)? {
            return Ok(());
        }
        let (all, taken) = (self.lanes, self.where_true(condition)?);
        if taken == all || taken.is_empty() {
            return self.steps(&arms[usize::from(taken.is_empty())]);
        }
        let mut groups = Groups::new();
        for (arm, lanes) in arms.iter().zip([taken, all - taken]) {
            self.lanes = lanes;
            self.steps(arm)?;
            self.set_aside(results, &mut groups)?;
        }
        self.lanes = all;
        self.put_together(results, groups)
    }

    /// Does a branch whose arms only pick scalars, if this is one.
    fn select(&mut self, condition: usize, [then, otherwise]: &[Vec<Step>; 2]) -> Attempt<bool> {
        let word_move = |step: &Step| match step.action {
            Action::Move { to: Slot::Word(to), from: Slot::Word(from) } => Some((to, from)),
            _ => None,
        };
        let pairs = then
            .iter()
            .zip(otherwise)
            .map(|(a, b)| word_move(a).zip(word_move(b)).filter(|(a, b)| a.0 == b.0));
        if then.len() != otherwise.len() || pairs.clone().any(|pair| pair.is_none()) {
            return Ok(false);
        }
        for ((to, then), (_, otherwise)) in pairs.flatten() {
            let [condition, then, otherwise] =
                [self.column(condition)?, self.column(then)?, self.column(otherwise)?];
            let to = self.vary(to);
            self.lanes.for_each(|lane| {
                let mask = condition[lane].get().wrapping_neg();
                to[lane].set(then[lane].get() & mask | otherwise[lane].get() & !mask);
            });
        }
        Ok(true)
    }

    pub(super) fn repeat(&mut self, loop_: &'a Loop) -> Attempt {
        if let (Some(_), End::At(bound)) = (&loop_.parallel, loop_.end) {
            require(!self.is_better_in_strips(loop_, self.agreed(bound)?))?;
        }
        let (all, mut groups) = (self.lanes, Groups::new());
        for index in 0.. {
            let going_on = match loop_.end {
                End::Unless(condition) => self.where_true(condition)?,
                End::At(bound) => self.where_above(bound, index)?,
            };
            if going_on.is_empty() && self.lanes == all {
                return Ok(());
            }
            if going_on != self.lanes {
                // Only a `loop` says what it leaves behind.
                require(loop_.name.is_some() || matches!(loop_.end, End::Unless(_)))?;
                self.lanes = self.lanes - going_on;
                self.set_aside(&loop_.params, &mut groups)?;
            }
            if going_on.is_empty() {
                break;
            }
            self.lanes = going_on;
            if self.machine.fuel <= 0 {
                self.machine.poll().map_err(Exit::Cancelled)?;
            }
            self.set_same(loop_.index, index);
            self.steps(&loop_.body)?;
        }
        self.lanes = all;
        self.put_together(&loop_.params, groups)
    }

    fn where_above(&self, bound: usize, index: u64) -> Attempt<Lanes> {
        if let Some(bound) = self.same(bound)? {
            return Ok(if bound as i64 > index as i64 { self.lanes } else { Lanes::NONE });
        }
        let bounds = self.column(bound)?;
        Ok(self.lanes.filter(|lane| bounds[lane].get() as i64 > index as i64))
    }

    /// Whether a parallel loop inside this strip would do better with strips of its own.
    fn is_better_in_strips(&self, inner: &Loop, bound: i64) -> bool {
        let width = bound.clamp(0, LANES as i64) as usize;
        let is_loop = |step: &&Step| matches!(step.action, Action::Loop(_));
        // Neighbours in the innermost of a nest of maps are most often neighbours in memory too.
        let is_all_there_is = || {
            let mut loops = self.body.iter().filter(is_loop).map(|step| &step.action);
            matches!((loops.next(), loops.next()), (Some(Action::Loop(only)), None) if std::ptr::eq(&**only, inner))
        };
        if width >= LANES / 2 && inner.parallel.as_ref().is_some_and(|it| it.is_map) && is_all_there_is() {
            return true;
        }
        width > 2 * self.width && (self.width < LANES / 8 || !has_serial_loop(self.body))
    }

    pub(super) fn call(&mut self, routine: usize, args: &[Slot], to: &[Slot]) -> Attempt {
        require(self.machine.active_calls[routine] == 0 && self.calls < DEEPEST_CALL)?;
        let callee = &self.machine.code.routines[routine];
        callee.params.iter().zip(args).try_for_each(|(&param, &arg)| self.assign(param, arg))?;
        (self.machine.active_calls[routine], self.calls) = (1, self.calls + 1);
        let outcome = self.steps(&callee.steps);
        (self.machine.active_calls[routine], self.calls) = (0, self.calls - 1);
        outcome?;
        to.iter().zip(&callee.results).try_for_each(|(&to, &result)| self.assign(to, result))
    }

    /// Keeps what the current lanes have in the slots from being lost when other lanes write to those.
    fn set_aside(&mut self, slots: &[Slot], groups: &mut Groups<'m>) -> Attempt {
        for &slot in slots {
            match slot {
                Slot::Word(word) => {
                    if let Some(bits) = self.same(word)? {
                        let column = self.registers.words[word].column();
                        self.lanes.for_each(|lane| column[lane].set(bits));
                    }
                }
                Slot::Object(array) => groups.push((array, self.lanes, self.moved(array)?)),
                Slot::Nothing => {}
            }
        }
        Ok(())
    }

    fn put_together(&mut self, slots: &[Slot], groups: Groups<'m>) -> Attempt {
        for &slot in slots {
            match slot {
                Slot::Word(word) => drop(self.vary(word)),
                Slot::Object(array) => {
                    let own =
                        groups.iter().filter(|group| group.0 == array).map(|(_, lanes, it)| (*lanes, it));
                    self.merge(array, own)?;
                }
                Slot::Nothing => {}
            }
        }
        Ok(())
    }
}

/// Calls in a strip use the stack of the thread.
const DEEPEST_CALL: u32 = 32;

fn has_serial_loop(steps: &[Step]) -> bool {
    steps.iter().any(|step| match &step.action {
        Action::Loop(loop_) => {
            loop_.parallel.as_ref().is_some_and(|it| matches!(it.commit, Commit::Serial { .. }))
                || has_serial_loop(&loop_.body)
        }
        _ => false,
    })
}
