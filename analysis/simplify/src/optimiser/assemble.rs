//! Puts the optimised parts together, without those that nothing needs.

use std::sync::Arc;

use ir::traverse::Walk;
use ir::*;

use super::Optimiser;
use crate::constants::Constants;
use crate::{Pass, lifted};

impl Optimiser {
    /// The entry points and all that they still need. A program without entry points keeps everything.
    pub fn program(&self, cancel: &dyn Fn()) -> Program {
        let mut program = self.program.clone();
        if self.passes.is_empty() {
            return program;
        }
        let constants = self.optimised_constants(cancel);
        let consts = &constants.optimised.body.stms;
        let keeps_all = !self.passes.contains(&Pass::Dead) || program.entry_points().next().is_none();
        let roots =
            (0..program.functions.len()).filter(|&it| keeps_all || program.functions[it].entry.is_some());
        let mut needs = Needs { optimiser: self, constants, pending: roots.map(Item::Function).collect() };
        if let Some((_, ending)) = &mut program.pasted_results {
            ending.substitute(&constants.values);
            needs.add(ending);
        }

        let mut functions: Vec<Option<Arc<Function>>> = vec![None; program.functions.len()];
        let (mut is_kept, mut arms) = (vec![keeps_all; consts.len()], Vec::new());
        let mut next_tag = constants.optimised.next_tag;
        while let Some(item) = needs.pending.pop() {
            cancel();
            match item {
                Item::Constant(position) if !is_kept[position] => {
                    is_kept[position] = true;
                    needs.add(&consts[position]);
                }
                Item::Function(position) if functions[position].is_none() => {
                    let function = self.finished_function(position, &mut next_tag, cancel);
                    let own_arms = self.lifted_from(position, &function.body);
                    own_arms.iter().chain([&function]).for_each(|function| needs.add(&**function));
                    arms.extend(own_arms);
                    functions[position] = Some(function);
                }
                Item::Constant(_) | Item::Function(_) => {}
            }
        }
        program.consts =
            consts.iter().zip(is_kept).filter(|&(_, kept)| kept).map(|(stm, _)| stm.clone()).collect();
        program.functions = functions.into_iter().flatten().collect();
        lifted::add_to(&mut program, arms);
        program.name_source.iter_mut().for_each(|source| source.next = next_tag);
        program
    }

    fn finished_function(&self, position: usize, next_tag: &mut Tag, cancel: &dyn Fn()) -> Arc<Function> {
        let optimised = self.is_sound(position).then(|| self.function_at(position, cancel));
        *next_tag = optimised.map_or(*next_tag, |optimised| optimised.next_tag.max(*next_tag));
        let function = optimised.and_then(|optimised| optimised.function.as_ref());
        function.unwrap_or(&self.program.functions[position]).clone()
    }
}

/// By its position among its kind.
enum Item {
    Constant(usize),
    Function(usize),
}

/// Functions need constants, and constants call functions.
struct Needs<'a> {
    optimiser: &'a Optimiser,
    constants: &'a Constants,
    pending: Vec<Item>,
}

impl Needs<'_> {
    fn add(&mut self, node: &impl Walk) {
        if !self.constants.optimised.body.stms.is_empty() {
            for_each_name(node, |name| {
                self.pending.extend(self.constants.position(name).map(Item::Constant))
            });
        }
        self.pending.extend(self.optimiser.calls.callees(node).into_iter().map(Item::Function));
    }
}
