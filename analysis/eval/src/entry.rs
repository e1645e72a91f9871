//! Runs an entry point: its values go in, their sizes are checked, and its results come out.

use ir::*;
use itertools::Itertools;

use crate::array::Word;
use crate::compile::{self, Compiled};
use crate::failure::{Flow, Halt};
use crate::layout::{show_shape, unflatten};
use crate::machine::{ENTRY_ROUTINE, Machine, Routine, Slot};
use crate::{Failure, FailureKind, Interpreter, Monitor, Options, Outcome, Value};

pub(crate) struct Entry<'a> {
    function: &'a Function,
    interface: Interface,
    compiled: Compiled,
    record: bool,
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
        options: &Options,
    ) -> Result<Entry<'a>, Failure> {
        let (function, interface) = find(interpreter, name)?;
        let compiled = compile::compile(interpreter, function, options)?;
        Ok(Entry { function, interface, compiled, record: options.record })
    }

    pub(crate) fn run(&self, inputs: &[Value], monitor: &mut dyn Monitor) -> Outcome {
        let mut machine = Machine::new(&self.compiled.code, monitor, None);
        let result = self.run_on(&mut machine, inputs);
        let mut recording = std::mem::take(&mut machine.recording);
        drop(machine);
        let result = result.map_err(|halt| {
            let (consequence, fault) = halt.finish();
            if fault.is_none() {
                return consequence;
            }
            let mut machine = Machine::new(&self.compiled.code, monitor, fault);
            let Err(cause) = self.run_on(&mut machine, inputs) else { return consequence };
            // The values at the fault say more than those at the end.
            recording = machine.recording;
            let mut cause = cause.finish().0;
            cause.related.extend(consequence.place.map(|place| (place, consequence.message)));
            cause
        });
        Outcome { result, recording: self.record.then_some(recording) }
    }

    fn routine(&self) -> &Routine {
        &self.compiled.code.routines[ENTRY_ROUTINE]
    }

    fn run_on(&self, m: &mut Machine<'_>, inputs: &[Value]) -> Flow<Vec<Value>> {
        self.compiled.constants.run(m)?;
        self.load(m, inputs)?;
        self.compiled.place_inputs.run(m)?;
        m.active_calls[ENTRY_ROUTINE] += 1;
        self.routine().steps.run(m)?;
        let output = |output: &InterfaceValue| {
            let what = format!("result {}", output.path);
            let place = self.function.id.at(self.function.body.results[output.index].value.part());
            value_of(m, self.routine().results[output.index], output.ty, &what).map_err(|halt| halt.at(place))
        };
        self.interface.outputs.iter().map(output).collect()
    }

    fn load(&self, m: &mut Machine<'_>, inputs: &[Value]) -> Flow {
        let (params, slots) = (&self.function.signature.params, &self.routine().params);
        let given = self.interface.inputs.iter().zip(inputs);
        let mut sizes: TagMap<(i64, &str)> = TagMap::default();
        for (input, value) in given.clone().filter(|(input, _)| input.ty.rank == 0) {
            sizes.insert(params[input.index].name.tag, (value.elements[0] as i64, &input.path));
            m.words[slots[input.index].index()] = Word::new(value.elements[0]);
        }
        for (input, value) in given.filter(|(input, _)| input.ty.rank > 0) {
            let shape: Vec<i64> = value.shape.iter().map(|&size| size as i64).collect();
            for (dimension, (&actual, size)) in shape.iter().zip(params[input.index].ty.shape()).enumerate() {
                let (needed, why) = match size.as_var() {
                    None => (size.as_int().unwrap_or(actual), String::new()),
                    Some(name) => match (
                        self.compiled.constant_slots.get(&name.tag),
                        sizes.entry(name.tag).or_insert((actual, &input.path)),
                    ) {
                        (Some(slot), _) => (m.size(slot.index())?, format!(", the constant `{name}`")),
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
            let array = m.allocate(&shape, Word::default())?;
            let mut elements = value.elements.iter().copied();
            array.fill(|| Word::new(elements.next().unwrap_or(0)))?;
            m.set_array(slots[input.index].index(), array);
        }
        for (param, slot) in params.iter().zip(slots) {
            if let (Some(&(size, _)), Slot::Word(slot)) = (sizes.get(&param.name.tag), slot) {
                m.words[*slot] = Word::new(size as u64);
            }
        }
        Ok(())
    }
}

/// All of the value must be defined, as it is `what`.
pub(crate) fn value_of(m: &Machine<'_>, slot: Slot, ty: ValueType, what: &str) -> Flow<Value> {
    let Slot::Object(slot) = slot else {
        return Ok(Value { ty, shape: Vec::new(), elements: vec![m.words[slot.index()].needed_as(what)?] });
    };
    let array = m.array(slot);
    array.about_to_be_read()?;
    let (shape, mut elements) = (array.layout.shape(), Vec::new());
    array.cells(|cell| {
        let word = cell.get();
        if word.fault != 0 {
            let element = format!("element {:?} of {what}", unflatten(elements.len() as i64, &shape));
            return Err(if word.fault == Word::UNINITIALISED {
                m.uninitialised(word, &element)
            } else {
                Halt::undefined(word.fault, &element)
            });
        }
        elements.push(word.bits);
        Ok(())
    })?;
    Ok(Value { ty, shape: shape.iter().map(|&size| size as usize).collect(), elements })
}
