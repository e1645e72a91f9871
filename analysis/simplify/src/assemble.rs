//! Puts the optimised parts together, without those that nothing needs.

use std::sync::Arc;

use ir::*;

use crate::job::Source;
use crate::kept::Kept;
use crate::{Origins, Parts, lifted, normal_form};

/// The entry points and all that they still need. A program without entry points keeps everything.
pub fn assemble(parts: &dyn Parts) -> (Program, Origins) {
    let (mut program, mut origins) = (parts.program().clone(), Origins::default());
    if parts.top_level().passes.is_empty() {
        program.forget_aliases();
        return (program, origins);
    }
    let mut kept = Kept::new(parts);
    kept.explore(|_| true);

    let constants = kept.constants;
    origins.add(constants);
    let stms = constants.body.stms.iter().zip(kept.known_constants()).filter(|&(_, &is_kept)| is_kept);
    program.consts = stms.map(|(stm, _)| stm.clone()).collect();
    program
        .pasted_results
        .iter_mut()
        .for_each(|(_, ending)| ending.substitute(&constants.as_constants().values));

    let (mut next_tag, mut arms) = (constants.next_tag, Vec::new());
    program.functions.retain(|function| kept.keeps_function(function.name()));
    for function in &mut program.functions {
        let Some(optimised) = kept.optimised(function.name()) else {
            let mut builder = Builder::empty(TagSupply::starting_at(constants.next_tag), program.dialect);
            let mut as_written =
                Source::new(parts, function.name()).prepared(program.dialect, Some(constants.as_constants()));
            normal_form::leave(&mut builder, &mut as_written.body);
            (*function, next_tag) = (Arc::new(as_written), next_tag.max(builder.tags.next_tag()));
            continue;
        };
        origins.add(optimised);
        next_tag = next_tag.max(optimised.next_tag);
        arms.extend(optimised.lifted.called_from(&optimised.body));
        function.clone_from(optimised.function.as_ref().expect("this part is a function"));
    }
    lifted::add_to(&mut program, arms);
    raise_name_source(parts, &mut program, next_tag);
    (program, origins)
}

/// Leaves a header that is above the tags of the source as it is, if no fresh tag was taken.
pub(crate) fn raise_name_source(parts: &dyn Parts, program: &mut Program, next_tag: Tag) {
    let is_unused = next_tag == parts.top_level().first_fresh_tag;
    let next_tag = if is_unused { parts.plan().first_free_tag } else { next_tag };
    program.name_source.iter_mut().for_each(|source| source.next = source.next.max(next_tag));
}
