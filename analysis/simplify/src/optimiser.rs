//! Optimises the parts of a program on demand.

mod assemble;
mod replacement;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use ir::*;
use rustc_hash::FxHashSet;

pub use self::replacement::Replacement;
use crate::calls::CallGraph;
use crate::constants::{self, Constants};
use crate::context::Context;
use crate::extent::Extent;
use crate::{Optimised, Pass, normal_form, pass};

/// Each part is optimised when it is first asked for. The `cancel` callbacks are called often, and may
/// unwind; a later request then starts that part again.
pub struct Optimiser {
    pub(crate) program: Program,
    pub(crate) rep: Rep,
    pub(crate) passes: Vec<Pass>,
    pub(crate) calls: CallGraph,
    pub(crate) keeps_history: bool,
    unsound: FxHashSet<Symbol>,
    constants: OnceLock<Constants>,
    functions: Vec<Progress>,
}

/// What has been worked out for a function.
#[derive(Default)]
struct Progress {
    source_extent: OnceLock<Extent>,
    are_callees_optimised: AtomicBool,
    optimised: OnceLock<Arc<Optimised>>,
}

impl Optimiser {
    /// `unsound` names the functions that have errors. They are neither optimised nor inlined.
    pub fn new(mut program: Program, rep: Rep, passes: &[Pass], unsound: FxHashSet<Symbol>) -> Optimiser {
        program.forget_aliases();
        Optimiser {
            rep,
            passes: passes.to_vec(),
            calls: CallGraph::new(&program),
            keeps_history: false,
            unsound,
            constants: OnceLock::new(),
            functions: program.functions.iter().map(|_| Progress::default()).collect(),
            program,
        }
    }

    pub fn function(&self, name: Symbol, cancel: &dyn Fn()) -> Option<Arc<Optimised>> {
        let position = self.calls.position(name).filter(|&position| self.is_sound(position))?;
        Some(explained(self.function_at(position, cancel), cancel))
    }

    pub fn constants(&self, cancel: &dyn Fn()) -> Arc<Optimised> {
        explained(&self.optimised_constants(cancel).optimised, cancel)
    }

    /// One for the same program that has done nothing yet.
    pub(crate) fn afresh(&self) -> Optimiser {
        Optimiser::new(self.program.clone(), self.rep, &self.passes, self.unsound.clone())
    }

    pub(crate) fn is_sound(&self, position: usize) -> bool {
        !self.unsound.contains(&self.program.functions[position].name())
    }

    pub(crate) fn may_inline(&self, position: usize) -> bool {
        self.passes.contains(&Pass::Inline)
            && !self.rep.has_memory()
            && self.is_sound(position)
            && !self.calls.is_recursive(position)
            && !Attr::is_among("noinline", &self.program.functions[position].attrs)
    }

    /// Whether inlining one call leaves the function without a use.
    pub(crate) fn has_one_use(&self, position: usize) -> bool {
        self.calls.is_called_once(position) && self.program.functions[position].entry.is_none()
    }

    pub(crate) fn source_extent(&self, position: usize) -> Extent {
        let body = &self.program.functions[position].body;
        *self.functions[position].source_extent.get_or_init(|| Extent::of(body))
    }

    /// The lifted functions that `body` calls, which is some state of the function at `position`.
    pub(crate) fn lifted_from(&self, position: usize, body: &Body) -> Vec<Arc<Function>> {
        let optimised = self.functions[position].optimised.get();
        optimised.map_or(Vec::new(), |optimised| optimised.lifted.called_from(body))
    }

    pub(crate) fn function_at(&self, position: usize, cancel: &dyn Fn()) -> &Arc<Optimised> {
        self.functions[position].optimised.get_or_init(|| {
            self.optimise_callees(position, cancel);
            let (source, constants) = (&self.program.functions[position], self.optimised_constants(cancel));
            let mut function = self.with_optimised_constants(position, cancel);
            let mut cx = Context::new(self, TagSupply::starting_at(constants.optimised.next_tag), cancel);
            (cx.signature, cx.constants) = (Some(&*source.signature), Some(constants));
            cx.builder.declare(&function.signature.params);
            optimise(&mut cx, &mut function.body);
            let body = function.body.clone();
            Arc::new(Optimised::new(source.body.clone(), Some(Arc::new(function)), body, cx))
        })
    }

    /// The source of a function, mentioning the constants as they are after optimisation.
    pub(crate) fn with_optimised_constants(&self, position: usize, cancel: &dyn Fn()) -> Function {
        let mut function = Function::clone(&self.program.functions[position]);
        function.substitute(&self.optimised_constants(cancel).values);
        function
    }

    pub(crate) fn optimised_constants(&self, cancel: &dyn Fn()) -> &Constants {
        self.constants.get_or_init(|| {
            let exported = constants::exported(&self.program);
            let source = Body::new(self.program.consts.clone(), exported.iter().map(|&name| name.into()));
            cancel();
            let mut cx = Context::new(self, self.program.tag_supply(), cancel);
            let mut body = source.clone();
            optimise(&mut cx, &mut body);
            constants::settle(&mut cx.builder, &source, &mut body);
            let changed = exported.iter().zip(body.values()).filter(|&(&name, value)| value != name.into());
            let values = changed.map(|(name, value)| (name.tag, value)).collect();
            Constants::new(Optimised::new(source, None, body, cx), values)
        })
    }

    /// Optimises what inlining will ask for, the innermost first. Left to the inliner, that would take
    /// stack for each link of a chain of calls.
    fn optimise_callees(&self, root: usize, cancel: &dyn Fn()) {
        let is_done = |position: usize| &self.functions[position].are_callees_optimised;
        let mut path = vec![(root, self.calls.called_by(root).iter())];
        while let Some((caller, callees)) = path.last_mut() {
            let caller = *caller;
            match callees.find(|&&callee| !is_done(callee).load(Ordering::Relaxed) && self.may_inline(callee))
            {
                Some(&callee) => path.push((callee, self.calls.called_by(callee).iter())),
                None => {
                    path.pop();
                    is_done(caller).store(true, Ordering::Relaxed);
                    if caller != root && !self.has_one_use(caller) {
                        self.function_at(caller, cancel);
                    }
                }
            }
        }
    }
}

fn optimise(cx: &mut Context<'_>, body: &mut Body) {
    normal_form::enter(body);
    pass::run_all(cx, body);
    normal_form::leave(&mut cx.builder, body);
}

/// The explanation takes a while, so it is worked out here, where that can be cancelled.
fn explained(optimised: &Arc<Optimised>, cancel: &dyn Fn()) -> Arc<Optimised> {
    optimised.explanation(cancel);
    optimised.clone()
}
