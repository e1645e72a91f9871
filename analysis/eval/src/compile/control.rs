//! Calls, branches and loops.
//!
//! A branch or loop whose course depends on an undefined value yields undefined values.

use ir::prim::BinKind;
use ir::*;

use super::Compiler;
use crate::array::{Heap, Word};
use crate::failure::{Flow, Halt};
use crate::machine::{Machine, Object, Routine, Slot, Steps};

/// Each dimension of a kernel or an operator is a repetition, so the parser's limit does not bound these.
const DEEPEST_REPETITION: usize = 2000;

impl<'a> Compiler<'a> {
    pub(super) fn apply(&mut self, apply: &Apply, to: Vec<Slot>) {
        let args: Vec<Slot> = apply.args.iter().map(|arg| self.slot(arg.value)).collect();
        let Some(number) = self.routine_number(apply.function) else {
            return self.builtin(
                Builtin::from_name(apply.function.as_str()).expect("the program is well typed"),
                &args,
                to[0].index(),
            );
        };
        let place = self.place;
        self.step(move |m| {
            let routine = &m.code.routines[number];
            if !m.has_stack_for_a_call() {
                return Err(Halt::fault(format!(
                    "the recursion is too deep: {} calls of `{}` are under way",
                    m.active_calls[number], routine.name
                )));
            }
            m.active_calls[number] += 1;
            let flow = if m.active_calls[number] > 1 {
                call_again(m, routine, &args, &to)
            } else {
                call(m, routine, &args, &to)
            };
            m.active_calls[number] -= 1;
            flow.map_err(|halt| halt.within(place, || format!("in the call of `{}`", routine.name)))
        });
    }

    pub(super) fn match_(&mut self, match_: &'a Match, pattern: &[Binding]) {
        let (to, scrutinees) = (self.slots_of(pattern), self.slots(&match_.scrutinees));
        let mut arm = |body: &'a Body| {
            self.nested(|this| {
                let results = this.body(body);
                this.assign(&to, &results);
            })
            .0
        };
        let tests = |case: &Case| {
            case.values
                .iter()
                .zip(&scrutinees)
                .filter_map(|(value, slot)| Some(((*value)?, slot.index())))
                .collect()
        };
        let cases: Vec<(Vec<(Scalar, usize)>, Steps)> =
            match_.cases.iter().map(|case| (tests(case), arm(&case.body))).collect();
        let (default, undefine) = (arm(&match_.default), self.undefiner(pattern));
        self.step(move |m| {
            let mut fault = 0;
            let mut passes = |&(value, slot): &(Scalar, usize)| {
                let word = m.words[slot];
                fault = fault.max(word.fault);
                if value.ty().is_float() {
                    BinKind::Eq.at(value.ty()).apply(value.bits(), word.bits) == Some(1)
                } else {
                    value.bits() == word.bits
                }
            };
            let steps = cases
                .iter()
                .find(|(tests, _)| tests.iter().all(&mut passes))
                .map_or(&default, |(_, steps)| steps);
            match steps.run(m) {
                Ok(()) if fault != 0 => undefine(m, fault),
                Err(halt) if fault != 0 && !halt.is_cancellation() => {
                    Err(Halt::undefined(fault, "the choice of a branch that fails"))
                }
                flow => flow,
            }
        });
    }

    /// Makes the variables undefined. What was added to an accumulator cannot be, so there it matters.
    fn undefiner(&self, pattern: &[Binding]) -> impl Fn(&mut Machine<'_>, u64) -> Flow + 'static {
        let accumulates = pattern.iter().any(|binding| binding.ty.is_acc());
        let slots: Vec<Slot> = pattern
            .iter()
            .filter(|binding| !binding.ty.is_mem())
            .map(|binding| self.variable(binding.name))
            .collect();
        move |m, fault| {
            if accumulates {
                return Err(Halt::undefined(fault, "what is added to an accumulator"));
            }
            for slot in &slots {
                match *slot {
                    Slot::Word(slot) => m.words[slot].fault = fault,
                    slot => {
                        let undefined =
                            m.allocate(&m.array(slot.index()).layout.shape(), Word::undefined(fault))?;
                        m.set_array(slot.index(), undefined);
                    }
                }
            }
            Ok(())
        }
    }

    pub(super) fn loop_(&mut self, loop_: &'a Loop, pattern: &[Binding]) {
        let (inits, params) = (self.slots(&loop_.inits), self.declare(&loop_.params));
        self.assign(&params, &inits);
        for param in loop_
            .params
            .iter()
            .filter(|param| self.options.loops_copy && param.ty.unique && param.ty.is_array())
        {
            self.copy(self.variable(param.name), param);
        }
        let iteration = |this: &mut Self| {
            this.bound(&loop_.params);
            let results = this.body(&loop_.body);
            this.assign(&params, &results);
        };
        let control = match &loop_.form {
            LoopForm::For { index, bound } => {
                let bound = self.word(*bound);
                self.repeat_with(index, bound, iteration);
                bound
            }
            LoopForm::While(condition) => {
                let (condition, (steps, ()), place) =
                    (self.word(*condition), self.nested(iteration), self.place);
                self.step(move |m| {
                    let mut iteration: u64 = 0;
                    while let Word { bits: 1.., fault: 0 } = m.words[condition] {
                        steps.run_again(m).map_err(|halt| {
                            halt.within(place, || format!("in iteration {iteration} of this loop"))
                        })?;
                        iteration += 1;
                    }
                    Ok(())
                });
                condition
            }
        };
        self.assign(&self.slots_of(pattern), &params);
        let undefine = self.undefiner(pattern);
        self.step(
            move |m| if m.words[control].fault == 0 { Ok(()) } else { undefine(m, m.words[control].fault) },
        );
    }

    /// Repeats the steps that `f` emits with the variable going from 0 up to the bound.
    pub(super) fn repeat_with(&mut self, index: &'a Binding, bound: usize, f: impl FnOnce(&mut Self)) {
        let indices = std::slice::from_ref(index);
        let (slot, name) = (self.declare(indices)[0].index(), index.name);
        let steps = self.repeated(|this| {
            this.bound(indices);
            f(this);
        });
        self.count(slot, bound, steps, move |index| format!("with {name} = {index}"));
    }

    /// The same for an index that the program has no name for. `f` gets its slot.
    pub(super) fn repeat(&mut self, bound: usize, f: impl FnOnce(&mut Self, usize)) {
        let slot = self.new_word();
        let steps = self.repeated(|this| f(this, slot));
        self.count(slot, bound, steps, |index| format!("at index {index}"));
    }

    /// Repeats for each index of a shape. `f` gets `indices` with the new ones added.
    pub(super) fn repeat_over(
        &mut self,
        shape: &[usize],
        indices: &[usize],
        f: &mut dyn FnMut(&mut Self, &[usize]),
    ) {
        match shape.split_first() {
            Some((&bound, rest)) => {
                self.repeat(bound, |this, index| this.repeat_over(rest, &[indices, &[index]].concat(), f))
            }
            None => f(self, indices),
        }
    }

    fn repeated(&mut self, f: impl FnOnce(&mut Self)) -> Steps {
        if self.depth == DEEPEST_REPETITION {
            self.refuse(format!("loops and dimensions nest more than {DEEPEST_REPETITION} deep here"));
            return Steps::default();
        }
        self.depth += 1;
        let (steps, ()) = self.nested(f);
        self.depth -= 1;
        steps
    }

    fn count(&mut self, slot: usize, bound: usize, steps: Steps, frame: impl Fn(i64) -> String + 'static) {
        let place = self.place;
        self.step(move |m| {
            let bound = m.words[bound];
            for index in 0..if bound.fault == 0 { bound.bits as i64 } else { 0 } {
                m.words[slot] = Word::new(index as u64);
                steps.run_again(m).map_err(|halt| halt.within(place, || frame(index)))?;
            }
            Ok(())
        });
    }
}

fn call(m: &mut Machine<'_>, routine: &Routine, args: &[Slot], to: &[Slot]) -> Flow {
    routine.params.iter().zip(args).for_each(|(&param, &arg)| m.assign(param, arg));
    routine.steps.run_again(m)?;
    to.iter().zip(&routine.results).for_each(|(&to, &result)| m.assign(to, result));
    m.objects[routine.objects.clone()].fill(Object::Unset);
    Ok(())
}

/// Calls a routine whose slots are in use, and which may hold the arguments and get the results.
fn call_again(m: &mut Machine<'_>, routine: &Routine, args: &[Slot], to: &[Slot]) -> Flow {
    let (words, objects) =
        (m.words[routine.words.clone()].to_vec(), m.objects[routine.objects.clone()].to_vec());
    let lease = m.heap.lease((size_of_val(&words[..]) + size_of_val(&objects[..])) as u64);
    let _lease = lease.ok_or_else(|| Heap::exhausted(&format!("the recursion of `{}`", routine.name)))?;
    put(m, &routine.params, take(m, args));
    routine.steps.run_again(m)?;
    let results = take(m, &routine.results);
    m.words[routine.words.clone()].copy_from_slice(&words);
    m.objects[routine.objects.clone()].clone_from_slice(&objects);
    put(m, to, results);
    Ok(())
}

fn take(m: &Machine<'_>, slots: &[Slot]) -> Vec<(Word, Object)> {
    let value = |slot: &Slot| match *slot {
        Slot::Word(slot) => (m.words[slot], Object::Unset),
        Slot::Object(slot) => (Word::default(), m.objects[slot].clone()),
        Slot::Nothing => Default::default(),
    };
    slots.iter().map(value).collect()
}

fn put(m: &mut Machine<'_>, slots: &[Slot], values: Vec<(Word, Object)>) {
    for (slot, (word, object)) in slots.iter().zip(values) {
        match *slot {
            Slot::Word(slot) => m.words[slot] = word,
            Slot::Object(slot) => m.objects[slot] = object,
            Slot::Nothing => {}
        }
    }
}
