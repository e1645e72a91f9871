//! The whole program after each pass that changed it.

use std::collections::BTreeMap;
use std::sync::Arc;

use ir::{Builder, Function, Program, TagSupply};

use crate::{Optimiser, lifted, normal_form};

pub struct Stage {
    /// The name of a pass, or `constants` for the first stage, in which all passes run on those.
    pub name: &'static str,
    pub program: Program,
}

impl Optimiser {
    /// Each stage is a well-typed program, and the last is [`Optimiser::program`].
    pub fn stages(mut self, cancel: &dyn Fn()) -> Vec<Stage> {
        self = self.afresh();
        self.keeps_history = true;
        let constants = &self.optimised_constants(cancel).optimised;
        let mut program = Program { consts: constants.body.stms.clone(), ..self.program.clone() };
        program.functions = (0..program.functions.len())
            .map(|position| Arc::new(self.with_optimised_constants(position, cancel)))
            .collect();
        let (mut changes, mut next_tag) = (BTreeMap::new(), constants.next_tag);
        for position in (0..program.functions.len()).filter(|&position| self.is_sound(position)) {
            let optimised = self.function_at(position, cancel);
            next_tag = next_tag.max(optimised.next_tag);
            for (moment, pass, body) in &optimised.history {
                changes.entry(*moment).or_insert((*pass, Vec::new())).1.push((position, body));
            }
        }
        program.name_source.iter_mut().for_each(|source| source.next = source.next.max(next_tag));
        let mut stages = Vec::new();
        if program.consts != self.program.consts {
            stages.push(Stage { name: "constants", program: program.clone() });
        }
        for (pass, bodies) in changes.into_values() {
            for (position, body) in bodies {
                cancel();
                let mut builder = Builder::empty(TagSupply::starting_at(next_tag), program.dialect);
                let mut function =
                    Function { body: body.clone(), ..Function::clone(&program.functions[position]) };
                normal_form::leave(&mut builder, &mut function.body);
                program.functions[position] = Arc::new(function);
                program
                    .name_source
                    .iter_mut()
                    .for_each(|source| source.next = source.next.max(builder.tags.next_tag()));
            }
            stages.push(Stage { name: pass.name(), program: self.with_lifted(&program) });
        }
        // Unused functions and constants go at the very end.
        let last = self.program(cancel);
        let program = self.with_lifted(&program);
        let removes_items =
            (last.functions.len(), last.consts.len()) != (program.functions.len(), program.consts.len());
        match stages.last_mut() {
            Some(stage) if !removes_items => stage.program = last,
            _ => stages
                .extend(removes_items.then_some(Stage { name: crate::Pass::Dead.name(), program: last })),
        }
        stages
    }

    fn with_lifted(&self, program: &Program) -> Program {
        let functions = program.functions.iter().enumerate();
        let arms = functions.flat_map(|(position, function)| self.lifted_from(position, &function.body));
        let mut whole = program.clone();
        lifted::add_to(&mut whole, arms);
        whole
    }
}
