//! Where a value came from, and what it was made of.

use ir::{DimIndex, Exp, Name, Operand, ResultKind, Slice, free_names};
use itertools::Itertools;

use super::expression::Expression;
use super::shadow::{Maker, Stamp};
use super::stack::Site;
use super::{Before, Debugger, Refusal};
use crate::entry::Entry;
use crate::layout::{element_count, unflatten};
use crate::step::Slot;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The run stood at this time right before the value was made. `element` is for [`Debugger::operands`].
    Stop { time: u64, element: Option<i64> },
    /// An argument of the entry point or an element of one, such as `xs_1[3]`.
    Argument(String),
    /// It is the index of a loop or a kernel.
    Index,
}

impl Debugger<'_> {
    /// `text` is a variable, or an element of one. The run stays where it is.
    pub fn origin(&mut self, frame: usize, text: &str) -> Result<Origin, Refusal> {
        let site = self.site(frame)?;
        let Expression::Variable(link, indices) = Expression::parse(text, self.stops, site.scope)? else {
            return Err(Refusal(format!("`{text}` is neither a variable nor an element of one")));
        };
        let (binder, indices) = (self.stops.binder(link), site.indices(&indices)?);
        let bound_at = binder.statement.map(|stop| site.activation.word(self.stops.all[stop].started).bits);
        let statement =
            binder.statement.and_then(|stop| self.stops.all[stop].statement()).map(|stm| &stm.exp);
        if binder.ty.is_array() {
            let (shape, _) = (site.array(link)?.layout.shape(), site.part(link, &indices)?);
            let element = indices.iter().zip(&shape).fold(0, |flat, (index, size)| flat * size + index);
            match bound_at.filter(|_| binder.is_in_pattern) {
                // A slice moves no element, but it picks them, and so may be the cause of a wrong one.
                Some(time)
                    if indices.len() == shape.len()
                        && matches!(statement, Some(Exp::Index(..) | Exp::FlatIndex(..))) =>
                {
                    return Ok(Origin::Stop { time, element: Some(element) });
                }
                Some(time) if indices.is_empty() => return Ok(Origin::Stop { time, element: None }),
                _ if indices.len() < shape.len() => {
                    return Err(Refusal(format!("`{text}` is an array; ask about one of its elements")));
                }
                _ => {}
            }
        }
        // The variables of an outer frame are as they were when its statement started.
        let time = if frame == 0 { self.time() } else { site.started() };
        let stamp = self.stamp(time, link, &indices)?;
        Ok(match (stamp.maker(), bound_at) {
            (Some(Maker::StopAt(time)), _) => Origin::Stop { time, element: Some(stamp.element) },
            (Some(Maker::Parameter(position)), _) => Origin::Argument(self.argument(position, stamp.element)),
            (None, Some(time)) if binder.is_in_pattern || !is_index(statement, binder.name) => {
                Origin::Stop { time, element: None }
            }
            (None, _) => Origin::Index,
        })
    }

    /// The variable that the entry point returns as the result with this [path](ir::InterfaceValue::path), such as `0`.
    pub fn result_variable(&self, path: &str) -> Result<Name, Refusal> {
        let Entry { function, interface, .. } = self.timeline.entry;
        let Some(output) = interface.outputs.iter().find(|output| output.path == path) else {
            let paths = interface.outputs.iter().map(|output| &output.path).join(", ");
            return Err(Refusal(format!("there is no result {path}; the entry point has {paths}")));
        };
        function.body.results[output.index]
            .value
            .as_var()
            .ok_or_else(|| Refusal(format!("result {path} is a constant")))
    }

    /// What the statement of a frame works on, as expressions. If it makes an array, `element` may say which of its
    /// elements is of interest, in row-major order.
    pub fn operands(&self, frame: usize, element: Option<i64>) -> Result<Vec<String>, Refusal> {
        let site = self.site(frame)?;
        let (picked, names) = match &site.stop().before {
            Before::Statement(stm) => site.operands(&stm.exp, element),
            Before::Results(results) => {
                let written = results
                    .iter()
                    .flat_map(|it| if let ResultKind::Write(writes) = &it.kind { &writes[..] } else { &[] });
                let values =
                    results.iter().filter(|it| !matches!(it.kind, ResultKind::Write(_))).map(|it| it.value);
                let values = values.chain(written.clone().map(|(_, value)| *value));
                (
                    values.filter_map(|it| site.element_of(it, element)).collect(),
                    written.flat_map(|(slice, _)| starts(slice)).collect(),
                )
            }
        };
        let is_seen = |name: &Name| self.stops.binders(site.scope).any(|(_, binder)| binder.name == *name);
        Ok(picked
            .into_iter()
            .chain(names.iter().filter(|name| is_seen(name)).map(Name::to_string))
            .unique()
            .collect())
    }

    fn stamp(&mut self, time: u64, link: usize, indices: &[i64]) -> Result<Stamp, Refusal> {
        self.shadowed.seek(time)?;
        let (site, shadow) = (Site::all(self.stops, &self.shadowed).next(), self.shadowed.shadow.as_ref());
        let (site, shadow) = site.zip(shadow).expect("both runs pass the same stops");
        Ok(match self.stops.binder(link).slot {
            Slot::Word(word) => shadow.words[word],
            _ => site.part(link, indices).map(|it| it.buffer.stamp(it.layout.offset))?,
        })
    }

    fn argument(&self, position: usize, element: i64) -> String {
        let Entry { function, interface, .. } = self.timeline.entry;
        let mut given = interface.inputs.iter().zip(self.timeline.inputs);
        let shape =
            given.find(|(input, _)| input.index == position).map_or(&[][..], |(_, value)| value.shape());
        let shape: Vec<i64> = shape.iter().map(|&size| size as i64).collect();
        indexed(function.signature.params[position].name, &unflatten(element, &shape))
    }
}

impl Site<'_> {
    /// The elements that the expression takes, and the variables that it needs.
    fn operands(self, exp: &Exp, element: Option<i64>) -> (Vec<String>, Vec<Name>) {
        let picked = match exp {
            Exp::Index(array, slice) => self.picked(*array, slice, element),
            Exp::FlatIndex(array, slice) => element.and_then(|element| {
                let shape: Vec<i64> =
                    slice.shape().into_iter().map(|size| self.integer(size)).collect::<Option<_>>()?;
                let steps = within(element, &shape)?.into_iter().zip(&slice.dims);
                let mut distances =
                    steps.map(|(index, &[_, stride])| Some(index.wrapping_mul(self.integer(stride)?)));
                Some(indexed(
                    *array,
                    &[distances.fold_options(self.integer(slice.offset)?, i64::wrapping_add)?],
                ))
            }),
            Exp::Update { value, slice, .. } => {
                return (Vec::from_iter(self.element_of(*value, element)), starts(slice).collect());
            }
            Exp::FlatUpdate { value, slice, .. } => {
                return (
                    Vec::from_iter(self.element_of(*value, element)),
                    Vec::from_iter(slice.offset.as_var()),
                );
            }
            Exp::Array { elements, .. }
                if let Some(&only) = element.and_then(|it| elements.get(it as usize)) =>
            {
                return (Vec::new(), Vec::from_iter(only.as_var()));
            }
            Exp::UpdateAcc { indices, values, .. } => {
                let values = values.iter().filter_map(|&value| self.element_of(value, element));
                return (values.collect(), indices.iter().filter_map(Operand::as_var).collect());
            }
            Exp::Match(match_) => {
                return (Vec::new(), match_.scrutinees.iter().filter_map(Operand::as_var).collect());
            }
            // What a body needs is in view at its own statements.
            _ if exp.has_bodies() => return (Vec::new(), Vec::new()),
            _ => None,
        };
        let whole_arrays = usize::from(picked.is_some());
        (Vec::from_iter(picked), free_names(exp).split_off(whole_arrays))
    }

    /// The element of the array that is this element of the slice.
    fn picked(self, array: Name, slice: &Slice, element: Option<i64>) -> Option<String> {
        let shape: Vec<i64> =
            slice.shape().into_iter().map(|size| self.integer(size)).collect::<Option<_>>()?;
        let mut inside = within(if shape.is_empty() { 0 } else { element? }, &shape)?.into_iter();
        let index = |dim: &DimIndex| match *dim {
            DimIndex::Fix(index) => self.integer(index),
            DimIndex::Range { start, stride, .. } => {
                Some(self.integer(start)?.wrapping_add(inside.next()?.wrapping_mul(self.integer(stride)?)))
            }
        };
        Some(indexed(array, &slice.dims.iter().map(index).collect::<Option<Vec<i64>>>()?))
    }

    /// That element if the operand is an array that has it, and otherwise all of the operand.
    fn element_of(self, operand: Operand, element: Option<i64>) -> Option<String> {
        let (link, binder) =
            self.stops.binders(self.scope).find(|(_, binder)| Some(binder.name) == operand.as_var())?;
        let indices = element.and_then(|element| within(element, &self.array(link).ok()?.layout.shape()));
        Some(indexed(binder.name, &indices.unwrap_or_default()))
    }

    fn integer(self, operand: Operand) -> Option<i64> {
        operand.as_int().or_else(|| Some(self.scalar_called(operand.as_var()?)? as i64))
    }
}

fn is_index(statement: Option<&Exp>, name: Name) -> bool {
    let is_of =
        |kernel: &ir::Kernel| kernel.indices.iter().chain([&kernel.flat_index]).any(|it| it.name == name);
    match (statement, statement.and_then(Exp::as_op)) {
        (Some(Exp::Loop(loop_)), _) => {
            matches!(&loop_.form, ir::LoopForm::For { index, .. } if index.name == name)
        }
        (_, Some(ir::Op::Kernel(kernel))) => is_of(kernel),
        (_, Some(ir::Op::Par { parallel, .. })) => is_of(parallel),
        _ => false,
    }
}

fn starts(slice: &Slice) -> impl Iterator<Item = Name> + Clone {
    slice.dims.iter().filter_map(|dim| dim.start().as_var())
}

fn within(element: i64, shape: &[i64]) -> Option<Vec<i64>> {
    (shape.iter().all(|&size| size > 0) && element < element_count(shape)?)
        .then(|| unflatten(element, shape).to_vec())
}

fn indexed(name: Name, indices: &[i64]) -> String {
    if indices.is_empty() { name.to_string() } else { format!("{name}{indices:?}") }
}
