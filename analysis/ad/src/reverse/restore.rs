//! Binds again those variables of a nested body that its backward sweep uses.
//!
//! A variable is computed again if that needs nothing from the tape, as for an element of an argument. Any other is saved.

use std::sync::Arc;

use ir::*;

use super::tape::Reader;
use super::{BodyId, Reverse};
use crate::code::Code;

/// The variables of the nested bodies whose statements can be repeated in the backward sweep.
pub(super) fn repeatable(code: &Code, body: &Body) -> TagSet {
    let mut search =
        Search { repeatable: TagSet::default(), lost: code.consumed_by(&body.stms).tags().collect() };
    body.stms.iter().for_each(|stm| search.inside(stm));
    search.repeatable
}

struct Search {
    repeatable: TagSet,
    /// The arrays that the backward sweep cannot read, since they were consumed or are out of scope.
    lost: TagSet,
}

impl Search {
    fn inside(&mut self, stm: &Stm) {
        match &stm.exp {
            Exp::Loop(loop_) => self.body(&loop_.params, &loop_.body),
            Exp::Match(match_) => match_.bodies().for_each(|body| self.body(&[], body)),
            _ => {}
        }
    }

    /// A scalar from a body around this one does not count as taped, since it is saved less often than what it gives.
    fn body(&mut self, params: &[Binding], body: &Body) {
        let mut taped = TagSet::default();
        self.lose(params, &mut taped);
        for stm in &body.stms {
            let is_at_hand = |name: &Name| !taped.contains(&name.tag) && !self.lost.contains(&name.tag);
            if stm.exp.is_repeatable() && free_names(&**stm).iter().all(is_at_hand) {
                self.repeatable.insert(stm.pattern[0].name.tag);
                self.lost.remove(&stm.pattern[0].name.tag);
            } else {
                self.inside(stm);
                self.lose(&stm.pattern, &mut taped);
            }
        }
    }

    fn lose(&mut self, bindings: &[Binding], taped: &mut TagSet) {
        for binding in bindings {
            if binding.ty.is_array() { &mut self.lost } else { &mut *taped }.insert(binding.name.tag);
        }
    }
}

/// How one variable gets its value back, once the scalars have been popped.
enum Step<'a> {
    Repeat(&'a Arc<Stm>),
    PopArray(Binding),
}

impl Reverse<'_> {
    /// Emits what `sweep` emits, after statements that bind the variables of `body` that it uses.
    pub(super) fn restoring(
        &mut self,
        id: BodyId,
        params: &[Binding],
        body: &Body,
        reader: &Reader,
        sweep: impl FnOnce(&mut Self),
    ) {
        let gap = reader.leave_gap(self.code);
        let outer = self.code.open();
        sweep(self);
        let stms = self.code.close(outer);
        let (scalars, steps) = self.plan(params, body, &stms);

        let after_gap = gap.rewind(self.code);
        reader.pop_scalars(self.code, &scalars);
        let mut arrays = Vec::new();
        for step in steps {
            match step {
                Step::Repeat(stm) => self.code.emit(stm.clone()),
                Step::PopArray(binding) => {
                    reader.pop_array(self.code, &binding);
                    arrays.push(binding.name);
                }
            }
        }
        after_gap.resume(self.code);
        self.code.emit_all(stms);
        let scalars = scalars.iter().map(|binding| binding.name);
        self.saved.insert(id, arrays.into_iter().rev().chain(scalars).collect());
    }

    /// The scalars to pop, and what follows that, so that `users` find their variables.
    fn plan<'b>(
        &self,
        params: &[Binding],
        body: &'b Body,
        users: &[Arc<Stm>],
    ) -> (Vec<Binding>, Vec<Step<'b>>) {
        let tags = |names: Vec<Name>| names.into_iter().map(|name| name.tag);
        let mut needed: TagSet = tags(free_names(users)).collect();
        let (mut scalars, mut steps) = (Vec::new(), Vec::new());
        for stm in body.stms.iter().rev() {
            let Some(first) = stm.pattern.first().map(|binding| binding.name.tag) else { continue };
            if self.repeatable.contains(&first) {
                if needed.contains(&first) {
                    needed.extend(tags(free_names(&**stm)));
                    steps.push(Step::Repeat(stm));
                }
                continue;
            }
            for binding in stm.pattern.iter().chain(self.trips.get(&first)).rev() {
                match (needed.contains(&binding.name.tag), binding.ty.is_array()) {
                    (true, true) => {
                        needed.extend(tags(free_names(&binding.ty)));
                        steps.push(Step::PopArray(binding.clone()));
                    }
                    (true, false) => scalars.push(binding.clone()),
                    (false, _) => {}
                }
            }
        }
        scalars.extend(params.iter().filter(|param| needed.contains(&param.name.tag)).cloned());
        steps.reverse();
        (scalars, steps)
    }
}
