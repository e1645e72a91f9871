//! The whole program after each pass that changed it.

use std::collections::BTreeMap;
use std::sync::Arc;

use ir::{Builder, Function, Program, TagSupply};

use crate::assemble::raise_name_source;
use crate::job::Source;
use crate::{Optimiser, Origins, Parts, assemble, lifted, normal_form};

pub struct Stage {
    /// The name of a pass, or `constants` for the first stage, in which all passes run on those.
    pub name: &'static str,
    pub program: Program,
}

impl Optimiser {
    /// Each stage is a well-typed program, and the last is [`Optimiser::program`].
    pub fn stages(self, cancel: &dyn Fn()) -> Vec<Stage> {
        let (mut stages, origins) = self.stages_with_origins(cancel);
        stages.iter_mut().for_each(|stage| origins.spell_out(&mut stage.program));
        stages
    }

    /// A function that is only inlined from its source, or that nothing needs, stays as it is until it is removed.
    pub fn stages_with_origins(mut self, cancel: &dyn Fn()) -> (Vec<Stage>, Origins) {
        self = self.afresh();
        self.keeps_history = true;
        let parts = self.parts(cancel);
        let (last, mut origins) = assemble(&parts);
        let constants = parts.optimised(None);
        let mut program = Program { consts: constants.body.stms.clone(), ..self.program.clone() };
        for function in &mut program.functions {
            let source = Source::new(&parts, function.name());
            *function = Arc::new(source.prepared(program.dialect, Some(constants.as_constants())));
        }
        let (mut changes, mut next_tag) = (BTreeMap::new(), constants.next_tag);
        for (position, optimised) in self.functions.iter().enumerate() {
            let Some(optimised) = optimised.get() else { continue };
            origins.add(optimised);
            next_tag = next_tag.max(optimised.next_tag);
            for (moment, pass, body) in &optimised.history {
                changes.entry(*moment).or_insert((*pass, Vec::new())).1.push((position, body));
            }
        }
        raise_name_source(&parts, &mut program, next_tag);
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
                raise_name_source(&parts, &mut program, builder.tags.next_tag());
            }
            stages.push(Stage { name: pass.name(), program: self.with_lifted(&program) });
        }
        // Unused functions and constants go at the very end.
        let program = self.with_lifted(&program);
        let removes_items =
            (last.functions.len(), last.consts.len()) != (program.functions.len(), program.consts.len());
        match stages.last_mut() {
            Some(stage) if !removes_items => stage.program = last,
            _ => stages
                .extend(removes_items.then_some(Stage { name: crate::Pass::Dead.name(), program: last })),
        }
        (stages, origins)
    }

    fn with_lifted(&self, program: &Program) -> Program {
        let functions = program.functions.iter().zip(&self.functions);
        let arms = functions
            .filter_map(|(function, optimised)| Some(optimised.get()?.lifted.called_from(&function.body)));
        let mut whole = program.clone();
        lifted::add_to(&mut whole, arms.flatten());
        whole
    }
}
