//! The top-level constants. Those that functions use live in global variables.

use std::sync::Arc;

use ir::{Aliasing, Binding, Body, Name, Operand, Stm, TagSet};

use super::slot::Slot;
use super::{Lowering, Value};
use crate::code::{Atom, Function};
use crate::writer::Writes;

impl Lowering<'_> {
    /// What computes them, and what releases them.
    pub(super) fn constants(&mut self, consts: &[Arc<Stm>], functions: &[&ir::Function]) -> [Function; 2] {
        let used = used_constants(consts, functions);
        let all = consts.iter().flat_map(|stm| &stm.pattern).map(|binding| binding.name);
        let body = Body::new(consts.to_vec(), all.filter(|name| used.contains(&name.tag)).map(Operand::from));
        let (mut bindings, mut slots) = (Vec::new(), Vec::new());
        self.start_function(&body, Aliasing::of(&body, &self.signatures).consumption());
        let compute = self.nested(|this| {
            this.enter(&body);
            // A constant may call a function that reads an earlier one, so each is stored at once.
            this.run_and(&body, |this, stm| {
                let pattern: Vec<Binding> =
                    stm.pattern.iter().filter(|binding| used.contains(&binding.name.tag)).cloned().collect();
                let globals: Vec<Slot> = pattern.iter().map(|binding| this.store_global(binding)).collect();
                let values = this.contents(&globals, &pattern);
                this.values.extend(pattern.iter().map(|binding| binding.name.tag).zip(values));
                bindings.extend(pattern);
                slots.extend(globals);
            });
            this.leave();
        });
        let mut values = Vec::new();
        let release = self.scoped(|this| values = this.claim(&slots, &bindings));
        self.values.extend(bindings.iter().map(|binding| binding.name.tag).zip(values));
        [("compute_constants", compute), ("release_constants", release)].map(|(name, body)| Function {
            name: name.to_owned(),
            body,
            ..Function::default()
        })
    }

    fn store_global(&mut self, binding: &Binding) -> Slot {
        let value = self.value(binding.name);
        if let Value::Scalar(Atom::Const(_)) = value {
            return Slot::Known(value);
        }
        let slot = self.new_slot(binding.name, &binding.ty);
        self.globals.extend(slot.variable());
        self.store(&slot, &value);
        slot
    }
}

/// The constants that the functions mention, and the sizes of those.
fn used_constants(consts: &[Arc<Stm>], functions: &[&ir::Function]) -> TagSet {
    let mut used: TagSet =
        functions.iter().flat_map(|&function| ir::free_names(function)).map(|name| name.tag).collect();
    let arrays =
        consts.iter().flat_map(|stm| &stm.pattern).filter(|binding| used.contains(&binding.name.tag));
    let sizes: Vec<Name> =
        arrays.flat_map(|binding| binding.ty.shape()).filter_map(Operand::as_var).collect();
    used.extend(sizes.iter().map(|size| size.tag));
    used
}
