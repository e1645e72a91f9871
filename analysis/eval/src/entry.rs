//! Runs an entry point: its values go in, their sizes are checked, and its results come out.

use ir::*;
use itertools::Itertools;

use crate::buffer::Word;
use crate::compile::Mode;
use crate::failure::{Flow, Halt};
use crate::layout::show_shape;
use crate::machine::{Attempt, Machine};
use crate::profile::Counts;
use crate::step::{Code, ENTRY_ROUTINE, Routine, Slot};
use crate::tape::Tape;
use crate::value::Packed;
use crate::{Failure, FailureKind, Interpreter, Monitor, Outcome, Settings, compile};

pub(crate) struct Entry<'a> {
    pub(crate) function: &'a Function,
    pub(crate) interface: Interface,
    pub(crate) code: Code,
    settings: &'a Settings,
}

/// The entry point's function and its interface.
pub(crate) fn find<'a>(
    interpreter: &'a Interpreter,
    name: &str,
) -> Result<(&'a Function, Interface), Failure> {
    let (program, usage) =
        (&interpreter.program, |message: String| Failure::new(FailureKind::Usage, message));
    let function = interpreter.entries.get(name).map(|&position| &*program.functions[position]);
    let Some((function, entry)) = function.and_then(|function| Some((function, function.entry.as_ref()?)))
    else {
        return Err(usage(format!(
            "there is no entry point `{name}`; the program has {}",
            entry_names(program)
        )));
    };
    let mismatch =
        |HeaderMismatch { message, part }| Failure { place: Some(function.id.at(part)), ..usage(message) };
    Ok((function, entry.interface(function, program).map_err(mismatch)?))
}

fn entry_names(program: &Program) -> String {
    const MOST: usize = 100;
    let mut names = program.entry_points().map(|(entry, _)| format!("`{}`", entry.name));
    match (names.by_ref().take(MOST).join(", "), names.next()) {
        (listed, Some(_)) => listed + " and more",
        (listed, None) if listed.is_empty() => "none".to_owned(),
        (listed, None) => listed,
    }
}

impl<'a> Entry<'a> {
    pub(crate) fn new(
        interpreter: &'a Interpreter,
        name: &str,
        settings: &'a Settings,
        mode: Mode,
    ) -> Result<Entry<'a>, Failure> {
        let (function, interface) = find(interpreter, name)?;
        Ok(Entry {
            function,
            interface,
            code: compile::compile(interpreter, function, settings, mode)?,
            settings,
        })
    }

    pub(crate) fn run(&self, inputs: &[Packed<'_>], monitor: &mut dyn Monitor) -> Outcome<Packed<'static>> {
        let (result, recording) = self.run_and_look(inputs, monitor, |machine| machine.recording);
        Outcome { result, recording: self.settings.has_recording().then_some(recording) }
    }

    pub(crate) fn profile(
        &self,
        inputs: &[Packed<'_>],
        monitor: &mut dyn Monitor,
    ) -> Result<Counts, Failure> {
        let plan = &self.code.plan;
        let (result, counts) = self.run_and_look(inputs, monitor, |machine| {
            let depth = plan.depths.iter().map(|&word| machine.words[word].bits).fold(0, u64::saturating_add);
            plan.read(&machine.meters, depth)
        });
        result.map(|_| counts)
    }

    /// `look` gets the machine as the run ends, or as it is at the fault that made it fail.
    fn run_and_look<T>(
        &self,
        inputs: &[Packed<'_>],
        monitor: &mut dyn Monitor,
        look: impl Fn(Machine<'_>) -> T,
    ) -> (Result<Vec<Packed<'static>>, Failure>, T) {
        let tape = Tape::new(&self.code);
        let mut attempt = |attempt: Attempt| {
            let mut machine = Machine::new(&self.code, &tape, monitor, attempt, self.settings.seed());
            (self.run_on(&mut machine, inputs), look(machine))
        };
        let (result, mut seen) = attempt(Attempt::First);
        let result = result.map_err(|halt| {
            let (consequence, fault) = halt.finish();
            let Some((Err(cause), at_the_fault)) = fault.map(Attempt::ToFault).map(attempt) else {
                return consequence;
            };
            seen = at_the_fault;
            cause.finish().0.leading_to(consequence)
        });
        (result, seen)
    }

    fn routine(&self) -> &Routine {
        &self.code.routines[ENTRY_ROUTINE]
    }

    fn run_on(&self, m: &mut Machine<'_>, inputs: &[Packed<'_>]) -> Flow<Vec<Packed<'static>>> {
        loop {
            m.run()?;
            if let Some(results) = self.start_next_part(m, inputs)? {
                return Ok(results);
            }
        }
    }

    /// For a machine at the end of a part of the run.
    pub(crate) fn has_only_run_constants(&self, m: &Machine<'_>) -> bool {
        m.position < m.tape.place_inputs
    }

    /// The parts of a run are the constants, the placing of the inputs, and the entry point. After the last, this yields
    /// the results.
    pub(crate) fn start_next_part(
        &self,
        m: &mut Machine<'_>,
        inputs: &[Packed<'_>],
    ) -> Flow<Option<Vec<Packed<'static>>>> {
        if self.has_only_run_constants(m) {
            self.load(m, inputs)?;
            m.position = m.tape.place_inputs;
        } else if m.tape.routine_at(m.position).is_none() {
            m.active_calls[ENTRY_ROUTINE] += 1;
            m.position = m.tape.routines[ENTRY_ROUTINE];
        } else {
            return self.results(m).map(Some);
        }
        Ok(None)
    }

    fn results(&self, m: &Machine<'_>) -> Flow<Vec<Packed<'static>>> {
        let output = |output: &InterfaceValue| {
            let what = format!("result {}", output.path);
            let place = self.function.id.at(self.function.body.results[output.index].value.part());
            m.packed(self.routine().results[output.index], output.ty, &what).map_err(|halt| halt.at(place))
        };
        self.interface.outputs.iter().map(output).collect()
    }

    fn load(&self, m: &mut Machine<'_>, inputs: &[Packed<'_>]) -> Flow {
        let (params, slots) = (&self.function.signature.params, &self.routine().params);
        let given = self.interface.inputs.iter().zip(inputs);
        let mut sizes: TagMap<(i64, &str)> = TagMap::default();
        for (input, value) in given.clone().filter(|(input, _)| input.ty.rank == 0) {
            m.unpack(slots[input.index], value)?;
            sizes.insert(
                params[input.index].name.tag,
                (m.words[slots[input.index].index()].bits as i64, &input.path),
            );
        }
        for (input, value) in given.filter(|(input, _)| input.ty.rank > 0) {
            let shape: Vec<i64> = value.shape().iter().map(|&size| size as i64).collect();
            for (dimension, (&actual, size)) in shape.iter().zip(params[input.index].ty.shape()).enumerate() {
                let (needed, why) = match size.as_var() {
                    None => (size.as_int().unwrap_or(actual), String::new()),
                    Some(name) => match (
                        self.code.constant_variables.get(&name.tag),
                        sizes.entry(name.tag).or_insert((actual, &input.path)),
                    ) {
                        (Some((slot, _)), _) => (m.size(slot.index())?, format!(", the constant `{name}`")),
                        (None, (size, source)) => (*size, format!(", as `{source}` says that `{name}` is")),
                    },
                };
                if actual != needed {
                    let (path, shape) = (&input.path, show_shape(&shape));
                    let message = format!(
                        "the argument `{path}` has shape {shape}, but dimension {} must be {needed}{why}",
                        dimension + 1
                    );
                    return Err(Halt::new(FailureKind::Usage, message).at(self.function.id.at(size.part())));
                }
            }
            m.unpack(slots[input.index], value)?;
        }
        for (param, slot) in params.iter().zip(slots) {
            if let (Some(&(size, _)), Slot::Word(slot)) = (sizes.get(&param.name.tag), slot) {
                m.words[*slot] = Word::new(size as u64);
            }
        }
        Ok(())
    }
}
