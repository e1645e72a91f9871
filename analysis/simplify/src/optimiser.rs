//! Optimises the parts of a program on demand, and puts them together.

mod replacement;

use std::sync::{Arc, OnceLock};

use ir::*;
use rustc_hash::FxHashSet;

pub use self::replacement::Replacement;
use crate::calls::CallGraph;
use crate::context::Context;
use crate::fate::Record;
use crate::{Optimised, Pass, dead, lifted, normal_form, pass};

/// Each part is optimised when it is first asked for. The `cancel` callbacks are called often, and may
/// unwind; a later request then starts that part again.
pub struct Optimiser {
    pub(crate) program: Program,
    pub(crate) rep: Rep,
    pub(crate) passes: Vec<Pass>,
    pub(crate) calls: CallGraph,
    unsound: FxHashSet<Symbol>,
    pub(crate) keeps_history: bool,
    pub(crate) constants: OnceLock<Constants>,
    pub(crate) functions: Vec<OnceLock<Arc<Optimised>>>,
}

pub(crate) struct Constants {
    optimised: Arc<Optimised>,
    /// What each constant that a function mentions has become.
    pub(crate) values: Substitution,
    pub(crate) definitions: TagMap<Arc<Stm>>,
    /// A definition may mention these, but a function must not read them.
    pub(crate) consumed: ir::Consumption,
}

impl Optimiser {
    /// `unsound` names the functions that have errors. They are neither optimised nor inlined.
    pub fn new(mut program: Program, rep: Rep, passes: &[Pass], unsound: FxHashSet<Symbol>) -> Optimiser {
        program.forget_aliases();
        let functions = program.functions.iter().map(|_| OnceLock::new()).collect();
        let calls = CallGraph::new(&program);
        Optimiser {
            program,
            rep,
            passes: passes.to_vec(),
            calls,
            unsound,
            keeps_history: false,
            constants: OnceLock::new(),
            functions,
        }
    }

    pub fn function(&self, name: Symbol, cancel: &dyn Fn()) -> Option<Arc<Optimised>> {
        let position = self.calls.position(name).filter(|&position| self.is_sound(position))?;
        Some(self.function_at(position, cancel).clone())
    }

    pub fn constants(&self, cancel: &dyn Fn()) -> Arc<Optimised> {
        self.optimised_constants(cancel).optimised.clone()
    }

    /// The entry points and all that they still need. A program without entry points keeps everything.
    pub fn program(&self, cancel: &dyn Fn()) -> Program {
        if self.passes.is_empty() {
            return self.program.clone();
        }
        let constants = &self.optimised_constants(cancel).optimised;
        let keeps_all = !self.passes.contains(&Pass::Dead) || self.program.entry_points().next().is_none();
        let roots = self
            .program
            .functions
            .iter()
            .enumerate()
            .filter(|(_, function)| keeps_all || function.entry.is_some());
        let mut pending: Vec<usize> = roots.map(|(position, _)| position).collect();
        let mut functions: Vec<Option<Arc<Function>>> = vec![None; self.functions.len()];
        let (mut next_tag, mut used, mut consts) =
            (constants.next_tag, Vec::new(), constants.body.stms.clone());
        let mut arms = Vec::new();
        // Functions need constants, and constants call functions.
        while !pending.is_empty() {
            while let Some(position) = pending.pop() {
                if functions[position].is_none() {
                    let function = self.finished_function(position, &mut next_tag, cancel);
                    let own_arms = self.lifted_from(position, &function.body);
                    for function in own_arms.iter().chain([&function]) {
                        pending.extend(self.calls.callees(&function.body));
                        used.extend(free_names(&**function).into_iter().map(Operand::Var));
                    }
                    arms.extend(own_arms);
                    functions[position] = Some(function);
                }
            }
            if !keeps_all {
                consts = dead::needed_statements(&constants.body.stms, &used);
            }
            pending.extend(
                self.calls.callees(&consts[..]).into_iter().filter(|&position| functions[position].is_none()),
            );
        }
        let mut program =
            Program { consts, functions: functions.into_iter().flatten().collect(), ..self.program.clone() };
        lifted::add_to(&mut program, arms);
        if let Some(source) = &mut program.name_source {
            source.next = next_tag;
        }
        if let Some((_, ending)) = &mut program.pasted_results {
            ending.substitute(&self.optimised_constants(cancel).values);
        }
        program
    }

    fn finished_function(&self, position: usize, next_tag: &mut Tag, cancel: &dyn Fn()) -> Arc<Function> {
        let optimised = self.is_sound(position).then(|| self.function_at(position, cancel));
        *next_tag = optimised.map_or(*next_tag, |optimised| optimised.next_tag.max(*next_tag));
        optimised
            .and_then(|optimised| optimised.function.as_ref())
            .unwrap_or(&self.program.functions[position])
            .clone()
    }

    /// The lifted functions that `body` calls, which is some state of the function at `position`.
    pub(crate) fn lifted_from(&self, position: usize, body: &Body) -> Vec<Arc<Function>> {
        self.functions[position].get().map_or(Vec::new(), |optimised| optimised.lifted.called_from(body))
    }

    pub(crate) fn is_sound(&self, position: usize) -> bool {
        !self.unsound.contains(&self.program.functions[position].name())
    }

    pub(crate) fn function_at(&self, position: usize, cancel: &dyn Fn()) -> &Arc<Optimised> {
        self.functions[position].get_or_init(|| {
            let source = &self.program.functions[position];
            let tags = TagSupply::starting_at(self.optimised_constants(cancel).optimised.next_tag);
            let mut function = self.with_optimised_constants(position, cancel);
            let mut cx = self.context(Some(&source.signature), tags, cancel);
            cx.builder.declare(&function.signature.params);
            cx.import_constants(free_names(&function));
            self.optimise(&mut cx, &mut function.body);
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
            let exported = self.exported_constants();
            let source = Body::new(self.program.consts.clone(), exported.iter().map(|&name| name.into()));
            let mut cx = self.context(None, self.program.tag_supply(), cancel);
            let mut body = source.clone();
            self.optimise(&mut cx, &mut body);
            settle_constants(&mut cx.builder, &source, &mut body);
            let values = exported.iter().zip(body.values()).filter(|&(&name, value)| value != name.into());
            let definitions = body
                .stms
                .iter()
                .flat_map(|stm| stm.pattern.iter().map(|binding| (binding.name.tag, stm.clone())));
            Constants {
                values: values.map(|(name, value)| (name.tag, value)).collect(),
                definitions: definitions.collect(),
                consumed: ir::Consumption::of(&body).with_aliases(&body),
                optimised: Arc::new(Optimised::new(source, None, body, cx)),
            }
        })
    }

    /// The constants that something other than a later constant may want.
    fn exported_constants(&self) -> Vec<Name> {
        let Program { consts, functions, pasted_results, .. } = &self.program;
        let mut wanted = TagSet::default();
        if !consts.is_empty() {
            functions
                .iter()
                .for_each(|function| for_each_name(&**function, |name| _ = wanted.insert(name.tag)));
            pasted_results
                .iter()
                .for_each(|(_, ending)| for_each_name(ending, |name| _ = wanted.insert(name.tag)));
        }
        let wants_all = functions.is_empty() && pasted_results.is_none();
        let names = consts.iter().flat_map(|stm| &stm.pattern).map(|binding| binding.name);
        names.filter(|name| wants_all || wanted.contains(&name.tag)).collect()
    }

    fn context<'a>(
        &'a self,
        signature: Option<&'a Signature>,
        tags: TagSupply,
        cancel: &'a dyn Fn(),
    ) -> Context<'a> {
        let builder = Builder::empty(tags, self.program.dialect);
        Context {
            optimiser: self,
            signature,
            builder,
            record: Record::default(),
            constants: TagMap::default(),
            consumed_constants: Vec::new(),
            lifted: Default::default(),
            history: Vec::new(),
            cancel,
        }
    }

    fn optimise(&self, cx: &mut Context<'_>, body: &mut Body) {
        normal_form::enter(body);
        pass::run_all(cx, body);
        normal_form::leave(&mut cx.builder, body);
    }
}

/// Makes the optimised constants fit for functions to use. A function can mention a constant but not
/// its certificates, so those move to a statement. A variable that has come up from a nested body may
/// share its tag with one in a function, so it gets a new one.
fn settle_constants(builder: &mut Builder, source: &Body, body: &mut Body) {
    for (result, original) in
        body.results.iter_mut().zip(&source.results).filter(|(result, _)| !result.certs.is_empty())
    {
        let base = original.value.as_var().map_or("constant".into(), |name| name.base);
        let binding = builder.binding(base, builder.type_of(result.value));
        let value = std::mem::replace(&mut result.value, binding.name.into());
        body.stms.push(Arc::new(Stm {
            certs: std::mem::take(&mut result.certs),
            ..Stm::new(vec![binding], Exp::Operand(value))
        }));
    }
    restore_sizes(builder, source, body);
    let mut nested = TagSet::default();
    source
        .stms
        .iter()
        .for_each(|stm| for_each_binder(&stm.exp, |binding| _ = nested.insert(binding.name.tag)));
    let mut renamed = Substitution::default();
    for stm in body
        .stms
        .iter_mut()
        .filter(|stm| stm.pattern.iter().any(|binding| nested.contains(&binding.name.tag)))
    {
        for Binding { name, .. } in
            Arc::make_mut(stm).pattern.iter_mut().filter(|binding| nested.contains(&binding.name.tag))
        {
            let old = std::mem::replace(name, builder.tags.fresh(name.base));
            renamed.insert(old.tag, (*name).into());
        }
    }
    body.substitute(&renamed);
}

/// Functions know an array by the sizes that it had in the source, and a certified size has a new name.
fn restore_sizes(builder: &mut Builder, source: &Body, body: &mut Body) {
    let tags = source.values().filter_map(|value| Some(value.as_var()?.tag));
    let values: Substitution = tags.zip(body.values()).collect();
    let bindings = source.stms.iter().flat_map(|stm| &stm.pattern);
    let exported = bindings.filter(|binding| values.contains_key(&binding.name.tag));
    body.stms.iter().for_each(|stm| builder.declare(&stm.pattern));
    for (binding, result) in exported.zip(&mut body.results) {
        let Some(array) = result.value.as_var() else { continue };
        let ty = builder.type_of(array);
        let known = |(size, found): (&Operand, &Operand)| {
            *size.as_var().and_then(|name| values.get(&name.tag)).unwrap_or(found)
        };
        let shape: Vec<Operand> = binding.ty.shape().iter().zip(ty.shape()).map(known).collect();
        if shape != ty.shape() && ty.memory().is_none() {
            let coerced = builder.binding(binding.name.base, ty.with_shape(shape.clone()));
            result.value = coerced.name.into();
            body.stms.push(Arc::new(Stm::new(vec![coerced], builder.reshape(array, shape, true))));
        }
    }
}
