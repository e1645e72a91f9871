//! Optimises one function for a program whose other parts stay as they are.

use std::sync::Arc;

use ir::*;

use super::Optimiser;
use crate::context::Context;
use crate::{Job, Optimised};

/// What can stand in place of a function of the source.
pub struct Replacement {
    pub function: Arc<Function>,
    /// The new functions that it calls.
    pub lifted: Vec<Arc<Function>>,
}

impl Optimiser {
    /// The result mentions only constants of the source. `None` if the function has errors.
    pub fn replacement(&self, name: Symbol, tags: &mut TagSupply, cancel: &dyn Fn()) -> Option<Replacement> {
        let mut apart = self.afresh();
        apart.plan.keep_unused();
        apart.constants.get_or_init(|| Arc::new(self.source_constants(tags.clone(), cancel)));
        let optimised = apart.function(name, cancel)?;
        *tags = TagSupply::starting_at(optimised.next_tag);
        let function = optimised.function.clone()?;
        Some(Replacement { lifted: optimised.lifted.called_from(&function.body), function })
    }

    /// The constants as they are written, and the values of those that are known. A size keeps its name,
    /// since the types of the rest of the program go on using that.
    fn source_constants(&self, tags: TagSupply, cancel: &dyn Fn()) -> Optimised {
        let Program { consts, functions, .. } = &self.program;
        let mut values = self.constants(cancel).as_constants().values.clone();
        values.retain(|_, value| value.as_const().is_some());
        let mut keep_name = |name: Name| _ = values.remove(&name.tag);
        consts.iter().for_each(|stm| for_each_name(&stm.pattern[..], &mut keep_name));
        for function in functions {
            for_each_name(&function.signature.params[..], &mut keep_name);
            for_each_name(&function.signature.returns[..], &mut keep_name);
        }
        let body = Body::new(consts.clone(), []);
        let job = Job::new(&self.parts(cancel), None);
        Optimised::of_constants(body.clone(), body, values, Context::new(&job, tags, cancel))
    }
}
