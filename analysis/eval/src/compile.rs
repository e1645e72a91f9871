//! Turns a program into steps. This module hands out the slots and goes through the statements.

mod accumulate;
mod arrays;
mod control;
mod indexing;
mod kernels;
mod placement;
mod scalars;
mod soacs;

use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::array::Word;
use crate::failure::{Flow, Halt};
use crate::machine::{Accumulator, Code, ENTRY_ROUTINE, Machine, Routine, Site, Slot, Steps};
use crate::{Failure, FailureKind, Interpreter, Options, Recording};

pub(crate) struct Compiled {
    pub(crate) code: Code,
    pub(crate) constants: Steps,
    pub(crate) constant_slots: TagMap<Slot>,
    /// Puts the entry point's arguments in blocks, when memory is checked.
    pub(crate) place_inputs: Steps,
}

struct Compiler<'a> {
    options: &'a Options,
    interpreter: &'a Interpreter,
    /// The entry point and the functions that are called, in the order of their routines.
    reached: Vec<&'a Function>,
    routine_numbers: FxHashMap<Symbol, usize>,
    /// The repetitions around the steps that are being emitted.
    depth: usize,
    variables: TagMap<(Slot, &'a Type)>,
    constants: TagMap<(Slot, &'a Type)>,
    literals: FxHashMap<u64, usize>,
    signatures: SignatureTable,
    consumed: Consumption,
    words: Vec<Word>,
    objects: usize,
    accumulators: Vec<Accumulator>,
    sites: Vec<Site>,
    recording: Recording,
    steps: Steps,
    /// The operation of the statement that is being compiled.
    place: Place,
    /// Of the function that is being compiled.
    tuning_owner: Option<Symbol>,
}

pub(crate) fn compile(
    interpreter: &Interpreter,
    entry: &Function,
    options: &Options,
) -> Result<Compiled, Failure> {
    let program = &interpreter.program;
    scalars::check_params(program, options).map_err(|message| Failure::new(FailureKind::Usage, message))?;
    let signatures = SignatureTable::new(program);
    let mut compiler = Compiler {
        options,
        interpreter,
        reached: vec![entry],
        routine_numbers: FxHashMap::from_iter([(entry.name(), ENTRY_ROUTINE)]),
        depth: 0,
        variables: TagMap::default(),
        constants: TagMap::default(),
        literals: FxHashMap::default(),
        consumed: Aliasing::of_statements(&program.consts, &signatures).consumption(),
        signatures,
        words: Vec::new(),
        objects: 0,
        accumulators: Vec::new(),
        sites: Vec::new(),
        recording: Recording::default(),
        steps: Steps::default(),
        place: OwnerId::NONE.at(Part::WHOLE),
        tuning_owner: None,
    };
    let (constants, ()) = compiler.nested(|compiler| program.consts.iter().for_each(|stm| compiler.stm(stm)));
    let top_level = program.consts.iter().flat_map(|stm| &stm.pattern).map(|binding| binding.name.tag);
    compiler.constants = top_level.map(|tag| (tag, compiler.variables[&tag])).collect();
    let mut routines = vec![compiler.routine(entry)];
    let (place_inputs, ()) = compiler.nested(|compiler| compiler.place_inputs(&entry.signature.params));
    while let Some(&function) = compiler.reached.get(routines.len()) {
        routines.push(compiler.routine(function));
    }
    let constant_slots = compiler.constants.iter().map(|(&tag, &(slot, _))| (tag, slot)).collect();
    let Compiler { words, objects, accumulators, sites, recording, .. } = compiler;
    let code = Code { words, objects, routines, accumulators, sites: sites.into(), recording };
    Ok(Compiled { code, constants, constant_slots, place_inputs })
}

impl<'a> Compiler<'a> {
    fn routine(&mut self, function: &'a Function) -> Routine {
        self.variables = TagMap::default();
        self.consumed = Aliasing::of(&function.body, &self.signatures).consumption();
        self.place = function.id.at(Part::WHOLE);
        self.tuning_owner = Some(function.tuning_name());
        let (first_word, first_object) = (self.words.len(), self.objects);
        let params = self.declare(&function.signature.params);
        let (steps, results) = self.nested(|this| {
            this.bound(&function.signature.params);
            this.body(&function.body)
        });
        Routine {
            name: function.name(),
            params,
            steps,
            results,
            words: first_word..self.words.len(),
            objects: first_object..self.objects,
        }
    }

    /// `None` for a built-in function.
    fn routine_number(&mut self, name: Symbol) -> Option<usize> {
        let &position = self.interpreter.functions.get(&name)?;
        Some(*self.routine_numbers.entry(name).or_insert_with(|| {
            self.reached.push(&self.interpreter.program.functions[position]);
            self.reached.len() - 1
        }))
    }

    /// Emits the statements, and yields the slots of the results.
    fn body(&mut self, body: &'a Body) -> Vec<Slot> {
        let outer = self.place;
        body.stms.iter().for_each(|stm| self.stm(stm));
        self.place = outer;
        body.values().map(|value| self.slot(value)).collect()
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn stm(&mut self, stm: &'a Stm) {
        self.place = stm.id.at(stm.exp_part);
        if self.options.record {
            let index = self.recording.add_statement(stm.id);
            self.infallible(move |m| m.recording.runs[index] += 1);
        }
        let pattern = &stm.pattern[..];
        let to = self.declare(pattern);
        match &stm.exp {
            Exp::Missing => unreachable!("the program is well typed"),
            Exp::Operand(x) | Exp::Opaque(x) => self.assign_operand(to[0], *x),
            Exp::Trace(label, x) => self.trace(label, *x, to[0]),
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
        self.bound(pattern);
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
            Op::Derivative(_) | Op::WithVjp { .. } => self.refuse(format!(
                "`{}` cannot be run; run `futhark dev -s` first, which replaces it",
                op.keyword()
            )),
        }
    }

    fn declare(&mut self, bindings: &'a [Binding]) -> Vec<Slot> {
        let declare = |binding: &'a Binding| {
            let slot = self.temporary(&binding.ty);
            self.variables.insert(binding.name.tag, (slot, &binding.ty));
            slot
        };
        bindings.iter().map(declare).collect()
    }

    /// Emits what follows once variables have their values.
    fn bound(&mut self, bindings: &[Binding]) {
        for binding in bindings {
            self.follow_annotation(binding);
            let Some(element) = binding.ty.element().filter(|_| self.options.record) else { continue };
            let index = self.recording.add_binder(self.place.owner.at(binding.name.part), element);
            match self.variable(binding.name) {
                Slot::Word(slot) => {
                    self.infallible(move |m| m.recording.observations[index].see_scalar(m.words[slot]))
                }
                slot => self.infallible(move |m| {
                    let array = m.array(slot.index()).clone();
                    m.recording.observations[index].see_array(&array);
                }),
            }
        }
    }

    fn temporary(&mut self, ty: &Type) -> Slot {
        if ty.is_prim() {
            return Slot::Word(self.new_word());
        }
        if ty.is_array() || (ty.is_mem() && self.options.check_memory) {
            self.new_object()
        } else {
            Slot::Nothing
        }
    }

    fn temporary_like(&mut self, slot: Slot) -> Slot {
        match slot {
            Slot::Word(_) => Slot::Word(self.new_word()),
            Slot::Object(_) => self.new_object(),
            Slot::Nothing => Slot::Nothing,
        }
    }

    fn new_word(&mut self) -> usize {
        self.words.push(Word::default());
        self.words.len() - 1
    }

    fn new_object(&mut self) -> Slot {
        self.objects += 1;
        Slot::Object(self.objects - 1)
    }

    fn site(&mut self, binding: &Binding) -> usize {
        self.sites.push(Site { name: binding.name, place: self.place.owner.at(binding.name.part) });
        self.sites.len() - 1
    }

    fn lookup(&self, name: Name) -> (Slot, &'a Type) {
        *self
            .variables
            .get(&name.tag)
            .or_else(|| self.constants.get(&name.tag))
            .expect("the program is well typed")
    }

    fn variable(&self, name: Name) -> Slot {
        self.lookup(name).0
    }

    fn slots_of(&self, bindings: &[Binding]) -> Vec<Slot> {
        bindings.iter().map(|binding| self.variable(binding.name)).collect()
    }

    fn slot(&mut self, operand: Operand) -> Slot {
        match operand {
            Operand::Var(name) => self.variable(name),
            constant => Slot::Word(self.literal(constant.as_const().map_or(0, Scalar::bits))),
        }
    }

    fn literal(&mut self, bits: u64) -> usize {
        *self.literals.entry(bits).or_insert_with(|| {
            self.words.push(Word::new(bits));
            self.words.len() - 1
        })
    }

    fn slots(&mut self, operands: &[Operand]) -> Vec<Slot> {
        operands.iter().map(|&operand| self.slot(operand)).collect()
    }

    fn word(&mut self, operand: Operand) -> usize {
        self.slot(operand).index()
    }

    fn words(&mut self, operands: &[Operand]) -> Vec<usize> {
        operands.iter().map(|&operand| self.word(operand)).collect()
    }

    fn step(&mut self, step: impl Fn(&mut Machine<'_>) -> Flow + 'static) {
        self.steps.0.push((Box::new(step), self.place));
    }

    fn infallible(&mut self, step: impl Fn(&mut Machine<'_>) + 'static) {
        self.step(move |m| {
            step(m);
            Ok(())
        });
    }

    /// Emits a step that fails, in place of what the interpreter cannot do.
    fn refuse(&mut self, message: String) {
        self.step(move |_| Err(Halt::new(FailureKind::Usage, message.clone())));
    }

    /// The steps that `f` emits.
    fn nested<T>(&mut self, f: impl FnOnce(&mut Self) -> T) -> (Steps, T) {
        let outer = std::mem::take(&mut self.steps);
        let value = f(self);
        (std::mem::replace(&mut self.steps, outer), value)
    }

    fn assign_operand(&mut self, to: Slot, from: Operand) {
        let from = self.slot(from);
        self.assign(&[to], &[from]);
    }

    /// All at once: one may be the source of another.
    fn assign(&mut self, to: &[Slot], from: &[Slot]) {
        let moves: Vec<(Slot, Slot)> =
            to.iter().copied().zip(from.iter().copied()).filter(|(to, from)| to != from).collect();
        let targets: FxHashSet<Slot> = moves.iter().map(|&(to, _)| to).collect();
        let (mut saves, mut rest) = (Vec::new(), Vec::new());
        for (to, from) in moves {
            let source = if targets.contains(&from) { self.temporary_like(from) } else { from };
            saves.extend((source != from).then_some((source, from)));
            rest.push((to, source));
        }
        saves.extend(rest);
        match saves[..] {
            [] => {}
            [(Slot::Word(to), Slot::Word(from))] => self.infallible(move |m| m.words[to] = m.words[from]),
            _ => self.infallible(move |m| saves.iter().for_each(|&(to, from)| m.assign(to, from))),
        }
    }
}
