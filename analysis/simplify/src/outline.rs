//! What one walk over a function tells: what it needs of the rest of the program, and how large it is.

use std::convert::Infallible;
use std::sync::Arc;

use ir::traverse::{Scope, Walk, Walker};
use ir::*;

use crate::extent::Extent;

#[derive(Clone, PartialEq, Eq)]
pub struct Outline {
    /// The function of each call.
    pub(crate) calls: Vec<Symbol>,
    /// The top-level constants that it mentions, in ascending order.
    pub(crate) constants: Vec<Tag>,
    /// Above every tag that it binds.
    pub(crate) next_tag: Tag,
    /// How many statements are or hold a loop, a SOAC or a kernel.
    pub(crate) repetitions: usize,
    pub(crate) extent: Extent,
}

impl Outline {
    /// `constants` has the tags of the top-level constants. `cancel` is called at each statement, and may unwind.
    pub fn of(node: &(impl Walk + ?Sized), constants: &TagSet, cancel: &dyn Fn()) -> Outline {
        let (calls, extent) = (Vec::new(), Extent::default());
        let outline = Outline { calls, constants: Vec::new(), next_tag: Tag(0), repetitions: 0, extent };
        let mut survey = Survey { outline, depth: 0, constants, cancel };
        let Ok(()) = node.walk(&mut survey);
        survey.outline.constants.sort_unstable();
        survey.outline.constants.dedup();
        survey.outline
    }

    pub(crate) fn mentions(&self, constant: Name) -> bool {
        self.constants.binary_search(&constant.tag).is_ok()
    }
}

struct Survey<'a> {
    outline: Outline,
    /// How many statements enclose the present body.
    depth: usize,
    constants: &'a TagSet,
    cancel: &'a dyn Fn(),
}

impl Walker for Survey<'_> {
    type Error = Infallible;

    fn variable(&mut self, name: &Name) -> Result<(), Infallible> {
        if self.constants.contains(&name.tag) {
            self.outline.constants.push(name.tag);
        }
        Ok(())
    }

    fn binders(&mut self, binders: &[Binding]) -> Result<(), Infallible> {
        for Binding { name, ty, .. } in binders {
            self.outline.next_tag = self.outline.next_tag.max(Tag(name.tag.0.saturating_add(1)));
            self.ty(ty)?;
        }
        Ok(())
    }

    fn body(&mut self, _: Scope<'_>, body: &Body) -> Result<(), Infallible> {
        self.outline.extent.nesting = self.outline.extent.nesting.max(self.depth);
        body.walk(self)
    }

    fn stm(&mut self, stm: &Arc<Stm>) -> Result<(), Infallible> {
        (self.cancel)();
        let before = self.outline.repetitions;
        self.outline.extent.statements += Extent::weight(stm);
        self.depth += 1;
        Stm::walk(stm, self)?;
        self.depth -= 1;
        let repeats = match &stm.exp {
            Exp::Match(_) | Exp::WithAcc(_) => self.outline.repetitions > before,
            exp => exp.has_bodies(),
        };
        self.outline.repetitions += usize::from(repeats);
        if let Exp::Apply(apply) = &stm.exp {
            self.outline.calls.push(apply.function);
        }
        Ok(())
    }
}
