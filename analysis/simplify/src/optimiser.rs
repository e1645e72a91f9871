//! Optimises the parts of one program on demand, without a database.

mod replacement;

use std::sync::{Arc, OnceLock};

use ir::*;
use rustc_hash::FxHashSet;

pub use self::replacement::Replacement;
use crate::job::optimise_prerequisites;
use crate::{Job, Needed, Optimised, Outline, Parts, Pass, Plan, Role, TopLevel, assemble};

/// Each part is optimised when it is first asked for. The `cancel` callbacks are called often, and may
/// unwind; a later request then starts that part again.
pub struct Optimiser {
    pub(crate) program: Program,
    outlines: Vec<Arc<Outline>>,
    plan: Plan,
    unsound: FxHashSet<Symbol>,
    pub(crate) keeps_history: bool,
    constants: OnceLock<Arc<Optimised>>,
    pub(crate) functions: Vec<OnceLock<Arc<Optimised>>>,
    /// For each function, and last for the constants.
    needed: Vec<OnceLock<Needed>>,
}

struct Request<'a> {
    optimiser: &'a Optimiser,
    cancel: &'a dyn Fn(),
}

impl Optimiser {
    /// `unsound` names the functions that have errors. They are neither optimised nor inlined.
    pub fn new(mut program: Program, rep: Rep, passes: &[Pass], unsound: FxHashSet<Symbol>) -> Optimiser {
        program.forget_aliases();
        let constants: TagSet =
            program.consts.iter().flat_map(|stm| &stm.pattern).map(|it| it.name.tag).collect();
        let outline = |function: &Arc<Function>| Arc::new(Outline::of(&**function, &constants, &|| {}));
        let outlines: Vec<Arc<Outline>> = program.functions.iter().map(outline).collect();
        Optimiser {
            plan: Plan::new(
                &program,
                &Vec::from_iter(outlines.iter().map(Arc::as_ref)),
                rep,
                passes,
                &unsound,
            ),
            outlines,
            unsound,
            keeps_history: false,
            constants: OnceLock::new(),
            functions: program.functions.iter().map(|_| OnceLock::new()).collect(),
            needed: (0..=program.functions.len()).map(|_| OnceLock::new()).collect(),
            program,
        }
    }

    /// For [`assemble`] and [`Fates`](crate::Fates).
    pub fn parts<'a>(&'a self, cancel: &'a dyn Fn()) -> impl Parts {
        Request { optimiser: self, cancel }
    }

    /// The program of [`assemble`], in which [`Stm::origins`] has only statements of the source.
    pub fn program(&self, cancel: &dyn Fn()) -> Program {
        let (mut program, origins) = assemble(&self.parts(cancel));
        origins.spell_out(&mut program);
        program
    }

    /// The function with its callees inlined, whatever becomes of it in its callers. `None` if it has errors.
    pub fn function(&self, name: Symbol, cancel: &dyn Fn()) -> Option<Arc<Optimised>> {
        let parts = self.parts(cancel);
        if self.functions[self.plan.position(name)?].get().is_none() {
            optimise_prerequisites(&parts, name, &mut FxHashSet::default());
        }
        self.plan.role(name)?.is_sound.then(|| parts.optimised(Some(name)).clone())
    }

    pub fn constants(&self, cancel: &dyn Fn()) -> Arc<Optimised> {
        self.parts(cancel).optimised(None).clone()
    }

    /// One for the same program that has done nothing yet.
    pub(crate) fn afresh(&self) -> Optimiser {
        let TopLevel { rep, passes, .. } = &**self.plan.top_level();
        Optimiser::new(self.program.clone(), *rep, passes, self.unsound.clone())
    }

    fn position(&self, function: Symbol) -> usize {
        self.plan.position(function).expect("the function exists")
    }
}

impl Parts for Request<'_> {
    fn program(&self) -> &Program {
        &self.optimiser.program
    }

    fn plan(&self) -> &Plan {
        &self.optimiser.plan
    }

    fn top_level(&self) -> &Arc<TopLevel> {
        self.plan().top_level()
    }

    fn role(&self, function: Symbol) -> Option<&Role> {
        self.plan().role(function)
    }

    fn source(&self, function: Symbol) -> (&Arc<Function>, &Arc<Outline>) {
        let position = self.optimiser.position(function);
        (&self.optimiser.program.functions[position], &self.optimiser.outlines[position])
    }

    fn optimised(&self, part: Option<Symbol>) -> &Arc<Optimised> {
        let Optimiser { constants, functions, keeps_history, .. } = self.optimiser;
        part.map_or(constants, |function| &functions[self.optimiser.position(function)]).get_or_init(|| {
            let mut job = Job::new(self, part);
            job.keeps_history = *keeps_history;
            Arc::new(job.run(self.cancel))
        })
    }

    fn needed(&self, part: Option<Symbol>) -> &Needed {
        let position =
            part.map_or(self.optimiser.functions.len(), |function| self.optimiser.position(function));
        let body = part.map_or(self.top_level().constants(), |function| &self.source(function).0.body);
        self.optimiser.needed[position].get_or_init(|| Needed::of(body, self.cancel))
    }

    fn cancel(&self) {
        (self.cancel)();
    }
}
