//! The input of a specimen, which follows the parameters of its entry point as those change.

use eval::Value;
use ir::*;
use itertools::Itertools;

#[derive(Clone)]
pub(super) struct Input {
    entry: String,
    /// For each parameter, sizes included.
    values: TagMap<Value>,
}

#[derive(Clone, Copy, Hash)]
pub(super) enum Change {
    /// Gives a size or another scalar these bits.
    Set(Tag, u64),
    /// Gives the elements of an array the numbers from 0 on, or else zeros.
    Fill(Tag, bool),
}

impl Input {
    pub(super) fn new(program: &Program, entry: &str, arguments: &[Value]) -> Option<Input> {
        let mut input = Input { entry: entry.to_owned(), values: TagMap::default() };
        let (function, interface) = input.function(program)?;
        for (given, value) in interface.inputs.iter().zip(arguments) {
            let param = &function.signature.params[given.index];
            let sizes = param.ty.shape().iter().zip(&value.shape);
            input
                .values
                .extend(sizes.filter_map(|(size, &it)| Some((size.as_var()?.tag, scalar(it as u64)))));
            input.set(param.name.tag, value.clone());
        }
        Some(input)
    }

    fn function<'p>(&self, program: &'p Program) -> Option<(&'p Function, Interface)> {
        let (header, function) = program.entry_points().find(|(header, _)| *header.name == *self.entry)?;
        Some((function, header.interface(function, program).ok()?))
    }

    pub(super) fn set(&mut self, param: Tag, value: Value) {
        self.values.insert(param, value);
    }

    pub(super) fn arguments(&self, program: &Program) -> Option<Vec<Value>> {
        let (function, interface) = self.function(program)?;
        let argument = |it: &InterfaceValue| {
            Some(Value {
                ty: it.ty,
                ..self.values.get(&function.signature.params[it.index].name.tag)?.clone()
            })
        };
        interface.inputs.iter().map(argument).collect()
    }

    pub(super) fn size(&self) -> usize {
        let text = |value: &Value| {
            if value.elements.len() > 1000 { 100 * value.elements.len() } else { value.to_string().len() }
        };
        self.values.values().map(text).sum()
    }

    pub(super) fn changes(&self, program: &Program) -> Vec<Change> {
        let params = self.function(program).into_iter().flat_map(|(function, _)| &function.signature.params);
        let own = |param: &Binding| {
            let (tag, value) = (param.name.tag, self.values.get(&param.name.tag)?);
            let (ty, bits) = (value.ty.element, value.elements.first().copied().unwrap_or(0));
            Some(match value.shape.len() {
                0 if ty.is_int() => [0, 1, 2, bits as i64 / 2, bits as i64 - 1]
                    .map(|it| Change::Set(tag, ty.wrap(it as u64)))
                    .to_vec(),
                0 => vec![Change::Set(tag, number(ty, 0)), Change::Set(tag, number(ty, 1))],
                _ => vec![Change::Fill(tag, false), Change::Fill(tag, true)],
            })
        };
        params.filter_map(own).flatten().collect()
    }

    pub(super) fn apply(&mut self, change: Change, program: &Program) {
        let (Change::Set(tag, _) | Change::Fill(tag, _)) = change;
        let Some(Value { ty, elements, .. }) = self.values.get_mut(&tag) else { return };
        for (element, index) in elements.iter_mut().zip(0..) {
            *element = match change {
                Change::Set(_, bits) => bits,
                Change::Fill(_, counts) => number(ty.element, if counts { index } else { 0 }),
            };
        }
        self.fit(program);
    }

    /// Cuts each array down to the shape that its type has now.
    pub(super) fn fit(&mut self, program: &Program) {
        let Some((function, _)) = self.function(program) else { return };
        for param in function.signature.params.iter().filter(|param| param.ty.is_array()) {
            let Some(old) = self.values.get(&param.name.tag) else { continue };
            let size = |(size, &old): (&Operand, &usize)| {
                let given =
                    size.as_var().and_then(|name| Some(*self.values.get(&name.tag)?.elements.first()?));
                given.or(size.as_int().map(|it| it as u64)).map_or(old, |new| old.min(new as usize))
            };
            let shape = param.ty.shape().iter().zip(&old.shape).map(size).collect_vec();
            let position = |indices: Vec<usize>| {
                indices.iter().zip(&old.shape).fold(0, |at, (index, size)| at * size + index)
            };
            let elements = shape
                .iter()
                .map(|&size| 0..size)
                .multi_cartesian_product()
                .map(|it| old.elements[position(it)]);
            let new = Value { ty: old.ty, elements: elements.collect(), shape };
            self.set(param.name.tag, new);
        }
    }
}

fn scalar(size: u64) -> Value {
    Value {
        ty: ValueType { element: PrimType::I64, unsigned: false, rank: 0 },
        shape: Vec::new(),
        elements: vec![size],
    }
}

pub(super) fn number(ty: PrimType, value: u64) -> u64 {
    match ty {
        PrimType::Unit => 0,
        PrimType::Bool => value % 2,
        float if float.is_float() => float.round(value as f64),
        int => int.wrap(value),
    }
}
