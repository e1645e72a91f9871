//! Turns a program into steps. This module goes through its functions and statements.

mod accumulate;
mod arrays;
mod control;
mod folds;
mod indexing;
mod kernels;
mod lambdas;
mod launches;
mod placement;
mod profile;
mod release;
mod repeat;
mod scalars;
mod shuffle;
mod slots;
mod soacs;
mod stops;

use std::cell::Cell;
use std::sync::Arc;

use ir::*;
use rustc_hash::FxHashMap;

use self::accumulate::Direct;
use self::profile::{Executor, Profiler};
use self::shuffle::Order;
use self::stops::StopMaker;
use crate::buffer::Word;
use crate::failure::{Flow, Halt};
use crate::machine::Machine;
use crate::step::{Accumulator, Action, Code, ENTRY_ROUTINE, Routine, Site, Slot, Step, Variables};
use crate::{Failure, FailureKind, Interpreter, Recording, Settings};

struct Compiler<'a> {
    settings: &'a Settings,
    interpreter: &'a Interpreter,
    /// The entry point and the functions that are called, in the order of their routines.
    reached: Vec<(&'a Function, Executor)>,
    routine_numbers: FxHashMap<(Symbol, Executor), usize>,
    signatures: SignatureTable,
    variables: TagMap<(Slot, &'a Type)>,
    constants: TagMap<(Slot, &'a Type)>,
    consumed: Consumption,
    /// By certificate.
    direct_accumulators: TagMap<Direct<'a>>,
    /// Variables that follow their annotations before their statements end.
    placed_early: TagSet,
    /// The flat indices of multicore kernels.
    cores: TagSet,
    /// Of the function that is being compiled.
    tuning_owner: Option<Symbol>,
    /// The operation of the statement that is being compiled.
    place: Place,
    order: Order,
    /// In a statement whose orders are compared: the word that adds up how much its operators may have rounded.
    rounding: Option<usize>,
    /// The repetitions around the steps that are being emitted, and how many of those are parallel.
    depth: usize,
    parallel_depth: usize,
    /// Goes up at the end of each statement.
    clock: usize,
    allocations: usize,
    /// When each object was last mentioned, unless it has been released.
    objects: Vec<Cell<Option<usize>>>,
    words: Vec<Word>,
    literals: FxHashMap<u64, usize>,
    accumulators: Vec<Accumulator>,
    parallel_loops: usize,
    sites: Vec<Site>,
    recording: Recording,
    profiler: Profiler,
    stops: StopMaker,
    steps: Vec<Step>,
}

/// What the steps are for, beyond giving the results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Run,
    Profile(Rep),
    Debug,
}

pub(crate) fn compile(
    interpreter: &Interpreter,
    entry: &Function,
    settings: &Settings,
    mode: Mode,
) -> Result<Code, Failure> {
    let program = &interpreter.program;
    scalars::check_params(program, &settings.options)
        .map_err(|message| Failure::new(FailureKind::Usage, message))?;
    let mut compiler = Compiler::new(interpreter, entry, settings);
    match mode {
        Mode::Run => {}
        Mode::Profile(rep) => compiler.profiler.rep = Some(rep),
        Mode::Debug => compiler.stops.is_on = true,
    }
    let (constants, depth_of_constants) = compiler.nested(|compiler| compiler.constants(&program.consts));
    let constant_variables = compiler.scalars_and_arrays();
    let top_level = program.consts.iter().flat_map(|stm| &stm.pattern).map(|binding| binding.name.tag);
    compiler.constants = top_level.map(|tag| (tag, compiler.variables[&tag])).collect();
    let mut routines = vec![compiler.routine(entry, Executor::Host)];
    let (place_inputs, ()) = compiler.nested(|compiler| {
        compiler.place_inputs(&entry.signature.params);
        compiler.hold_inputs(&entry.signature.params);
    });
    while let Some(&(function, executor)) = compiler.reached.get(routines.len()) {
        routines.push(compiler.routine(function, executor));
    }
    let Compiler { words, objects, accumulators, parallel_loops, sites, recording, profiler, stops, .. } =
        compiler;
    let depth_of_entry = &routines[ENTRY_ROUTINE].results[entry.body.results.len()..];
    let mut plan = profiler.plan;
    plan.depths = depth_of_constants.iter().chain(depth_of_entry).map(|slot| slot.index()).collect();
    Ok(Code {
        words,
        objects: objects.len(),
        constants,
        constant_variables,
        place_inputs,
        routines,
        accumulators,
        parallel_loops,
        sites,
        recording,
        plan,
        stops: stops.stops,
    })
}

impl<'a> Compiler<'a> {
    fn new(interpreter: &'a Interpreter, entry: &'a Function, settings: &'a Settings) -> Compiler<'a> {
        let signatures = SignatureTable::new(&interpreter.program);
        Compiler {
            settings,
            interpreter,
            reached: vec![(entry, Executor::Host)],
            routine_numbers: FxHashMap::from_iter([((entry.name(), Executor::Host), ENTRY_ROUTINE)]),
            consumed: Aliasing::of_statements(&interpreter.program.consts, &signatures).consumption(),
            signatures,
            variables: TagMap::default(),
            constants: TagMap::default(),
            direct_accumulators: TagMap::default(),
            placed_early: TagSet::default(),
            cores: TagSet::default(),
            tuning_owner: None,
            place: OwnerId::NONE.at(Part::WHOLE),
            order: Order::of(settings),
            rounding: None,
            depth: 0,
            parallel_depth: 0,
            clock: 0,
            allocations: 0,
            objects: Vec::new(),
            words: Vec::new(),
            literals: FxHashMap::default(),
            accumulators: Vec::new(),
            parallel_loops: 0,
            sites: Vec::new(),
            recording: Recording::default(),
            profiler: Profiler::default(),
            stops: StopMaker::default(),
            steps: Vec::new(),
        }
    }

    /// Yields the slot of their depth, if the run is profiled.
    fn constants(&mut self, stms: &'a [Arc<Stm>]) -> Vec<Slot> {
        self.with_depth(self.is_profiled(), |this| {
            this.count_statements(stms);
            stms.iter().for_each(|stm| this.stm(stm));
            Vec::new()
        })
    }

    fn routine(&mut self, function: &'a Function, executor: Executor) -> Routine {
        (self.variables, self.direct_accumulators) = Default::default();
        self.consumed = Aliasing::of(&function.body, &self.signatures).consumption();
        self.place = function.id.at(Part::WHOLE);
        self.stops.enter_function(function.name());
        self.tuning_owner = Some(function.tuning_name());
        let (first_word, first_object) = (self.words.len(), self.objects.len());
        self.parallel_depth = usize::from(executor != Executor::Host);
        let neighbour_params = self.enter_function(executor);
        let params = [self.declare(&function.signature.params), neighbour_params].concat();
        let (steps, results) = self.nested(|this| {
            this.bound(&function.signature.params);
            this.with_depth(this.is_profiled(), |this| this.body(&function.body))
        });
        Routine {
            name: function.name(),
            params,
            steps,
            results,
            words: first_word..self.words.len(),
            objects: first_object..self.objects.len(),
            variables: if self.settings.stops { self.scalars_and_arrays() } else { Variables::default() },
        }
    }

    /// `None` for a built-in function.
    fn routine_number(&mut self, name: Symbol) -> Option<usize> {
        let &position = self.interpreter.functions.get(&name)?;
        let executor = self.profiler.context.executor;
        Some(*self.routine_numbers.entry((name, executor)).or_insert_with(|| {
            self.reached.push((&self.interpreter.program.functions[position], executor));
            self.reached.len() - 1
        }))
    }

    /// Emits the statements, and yields the slots of the results.
    fn body(&mut self, body: &'a Body) -> Vec<Slot> {
        self.body_or_branch(body, false)
    }

    fn body_or_branch(&mut self, body: &'a Body, is_branch: bool) -> Vec<Slot> {
        let (outer, mut lifetimes) = (self.place, self.start_lifetimes());
        self.count_statements(&body.stms);
        self.with_results_stop(body, is_branch, |this| {
            for stm in &body.stms {
                this.stm(stm);
                this.end_statement(&mut lifetimes);
            }
            this.place = outer;
        });
        let results = body.values().map(|value| self.slot(value)).collect();
        self.release_after_last_uses(lifetimes);
        results
    }

    fn stm(&mut self, stm: &'a Arc<Stm>) {
        self.place = stm.id.at(stm.exp_part);
        if self.settings.stops {
            self.other(|m| m.stop());
        }
        if self.settings.has_recording() {
            let counter = self.recording.add_statement(stm.id);
            self.emit(Action::Count(counter));
        }
        self.with_stop(stm, |this| {
            this.counting(stm, |this| this.with_writers(stm, |this| this.in_its_order(stm)));
            for binding in &stm.pattern {
                if !this.placed_early.remove(&binding.name.tag) {
                    this.follow_annotation(binding);
                }
                this.record(binding);
            }
        });
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn exp(&mut self, stm: &'a Stm) {
        let pattern = &stm.pattern[..];
        let to = self.declare(pattern);
        match &stm.exp {
            Exp::Missing => unreachable!("the program is well typed"),
            Exp::Operand(x) | Exp::Opaque(x) => {
                let value = self.slot(*x);
                self.bind(&pattern[0], value);
            }
            Exp::Trace(label, x) => self.trace(label, *x, &pattern[0]),
            Exp::Un(..) | Exp::Bin(..) | Exp::Conv(..) | Exp::Assert(_) | Exp::UserParam(..) => {
                self.scalar(&stm.exp, to[0].index())
            }
            Exp::Apply(apply) => self.apply(apply, to),
            Exp::Match(match_) => self.match_(match_, pattern),
            Exp::Loop(loop_) => self.loop_(loop_, pattern),
            Exp::WithAcc(with_acc) => self.with_acc(with_acc, pattern),
            Exp::UpdateAcc { acc, indices, values, safe } => self.update_acc(*acc, indices, values, *safe),
            Exp::Op(op) => self.op(op, pattern),
            Exp::Array { .. }
            | Exp::Iota { .. }
            | Exp::Replicate(..)
            | Exp::Scratch(..)
            | Exp::Index(..)
            | Exp::Update { .. }
            | Exp::FlatIndex(..)
            | Exp::FlatUpdate { .. }
            | Exp::Reshape(..)
            | Exp::Rearrange(..)
            | Exp::Manifest(..)
            | Exp::Concat { .. } => self.array_operation(&stm.exp, &pattern[0]),
        }
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn op(&mut self, op: &'a Op, pattern: &'a [Binding]) {
        match op {
            Op::Soac(soac) => self.soac(soac, pattern),
            Op::Kernel(kernel) => self.kernel(kernel, pattern),
            Op::Par { parallel, .. } => self.kernel(parallel, pattern),
            Op::Gpu { body, .. } => self.gpu_body(body, pattern),
            Op::Size(size) => self.size_op(size, self.variable(pattern[0].name).index()),
            Op::Alloc { bytes, .. } => self.alloc(*bytes, &pattern[0]),
            Op::EnsureDirect(array) => self.ensure_direct(*array, pattern),
            Op::Derivative(_) | Op::WithVjp { .. } => {
                self.refuse(format!("`{}` cannot be run, as it was not differentiated", op.keyword()))
            }
        }
    }

    /// Emits what follows once parameters or indices have their values.
    fn bound(&mut self, bindings: &[Binding]) {
        for binding in bindings {
            self.follow_annotation(binding);
            self.observe(binding);
        }
    }

    /// A parameter or an index has got its value.
    fn observe(&mut self, binding: &Binding) {
        self.bring_into_scope(binding);
        self.record(binding);
    }

    fn record(&mut self, binding: &Binding) {
        if let Some(element) = binding.ty.element().filter(|_| self.settings.options.record) {
            let observation = self.recording.add_binder(self.place.owner.at(binding.name.part), element);
            self.emit(Action::Observe { observation, value: self.variable(binding.name) });
        }
    }

    fn site(&mut self, binding: &Binding) -> usize {
        self.sites.push(Site { name: binding.name, place: self.place.owner.at(binding.name.part) });
        self.sites.len() - 1
    }

    fn emit(&mut self, action: Action) {
        self.steps.push(Step { action, place: self.place, stop: self.stops.statement() });
    }

    fn other(&mut self, action: impl Fn(&mut Machine<'_>) -> Flow + 'static) {
        self.emit(Action::Other(Box::new(action)));
    }

    fn infallible(&mut self, action: impl Fn(&mut Machine<'_>) + 'static) {
        self.other(move |m| {
            action(m);
            Ok(())
        });
    }

    /// Emits a step that fails, in place of what the interpreter cannot do.
    fn refuse(&mut self, message: String) {
        self.other(move |_| Err(Halt::new(FailureKind::Usage, message.clone())));
    }

    /// The steps that `f` emits.
    fn nested<T>(&mut self, f: impl FnOnce(&mut Self) -> T) -> (Vec<Step>, T) {
        let outer = std::mem::take(&mut self.steps);
        let value = f(self);
        (std::mem::replace(&mut self.steps, outer), value)
    }
}
