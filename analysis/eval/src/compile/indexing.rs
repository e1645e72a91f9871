//! Reads and writes of elements and slices.

use ir::{DimIndex, FlatSlice, Name, Slice};
use itertools::Itertools;
use smallvec::SmallVec;

use super::Compiler;
use crate::array::{Array, Word};
use crate::failure::{Flow, Halt};
use crate::layout::{Dim, Layout, Span, show_shape};
use crate::machine::{Machine, Slot};

/// A part of an array: the slots of its indices. Dimensions that are not mentioned are taken whole.
#[derive(Clone)]
pub(super) struct Selection {
    /// For messages.
    name: Option<Name>,
    array: usize,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    Indices(Vec<usize>),
    /// The start, and for a range also the count and the stride.
    Spans(Vec<(usize, Option<[usize; 2]>)>),
    /// The offset, and each count and stride.
    Flat(usize, Vec<[usize; 2]>),
}

/// What a write does when it is out of bounds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outside {
    Fails,
    IsDropped,
}

impl Compiler<'_> {
    pub(super) fn at(&self, array: Name, indices: &[usize]) -> Selection {
        self.selection(array, Kind::Indices(indices.to_vec()))
    }

    pub(super) fn within(&self, array: Slot, indices: &[usize]) -> Selection {
        Selection { name: None, array: array.index(), kind: Kind::Indices(indices.to_vec()) }
    }

    pub(super) fn sliced(&mut self, array: Name, slice: &Slice) -> Selection {
        if let Some(indices) = slice.indices() {
            let indices = self.words(&indices);
            return self.at(array, &indices);
        }
        let mut span = |dim: &DimIndex| match *dim {
            DimIndex::Fix(index) => (self.word(index), None),
            DimIndex::Range { start, count, stride } => {
                (self.word(start), Some([self.word(count), self.word(stride)]))
            }
        };
        let spans = slice.dims.iter().map(&mut span).collect();
        self.selection(array, Kind::Spans(spans))
    }

    pub(super) fn flat_sliced(&mut self, array: Name, slice: &FlatSlice) -> Selection {
        let kind = Kind::Flat(
            self.word(slice.offset),
            slice.dims.iter().map(|dim| dim.map(|operand| self.word(operand))).collect(),
        );
        self.selection(array, kind)
    }

    fn selection(&self, name: Name, kind: Kind) -> Selection {
        Selection { name: Some(name), array: self.variable(name).index(), kind }
    }

    pub(super) fn read(&mut self, to: Slot, from: Selection) {
        match to {
            Slot::Word(to) => self.step(move |m| {
                m.words[to] = match from.quick_cell(m).map(std::cell::Cell::get) {
                    Some(word) if word.fault != Word::UNINITIALISED => word,
                    _ => from.read_element(m)?,
                };
                Ok(())
            }),
            Slot::Object(to) => self.step(move |m| {
                let view = match from.view_or_fault(m)? {
                    Ok(view) => view,
                    Err(undefined) => m.allocate(&from.shape(m)?, undefined)?,
                };
                m.set_array(to, view);
                Ok(())
            }),
            Slot::Nothing => {}
        }
    }

    pub(super) fn write(&mut self, to: Selection, value: Slot, outside: Outside) {
        self.step(move |m| {
            if let (Some(cell), Slot::Word(value)) = (to.quick_cell(m), value) {
                cell.set(m.words[value]);
                return Ok(());
            }
            match (to.target(m, outside)?, value) {
                (Some(target), Slot::Word(value)) => target.fill(|| m.words[value]),
                (Some(target), Slot::Object(value)) => target.copy_from(m.array(value)),
                (None, _) | (_, Slot::Nothing) => Ok(()),
            }
        });
    }

    /// Runs the steps that `f` emits only if the selection is in bounds.
    pub(super) fn if_inside(&mut self, selection: Selection, f: impl FnOnce(&mut Self)) {
        let (steps, ()) = self.nested(f);
        self.step(move |m| {
            let is_inside =
                selection.quick_cell(m).is_some() || selection.target(m, Outside::IsDropped)?.is_some();
            if is_inside { steps.run(m) } else { Ok(()) }
        });
    }
}

impl Selection {
    pub(super) fn called(self, name: Name) -> Selection {
        Selection { name: Some(name), ..self }
    }

    /// The element, in the usual case that this is one, with nothing wrong and no placement to follow.
    #[inline(always)]
    fn quick_cell<'m>(&self, m: &'m Machine<'_>) -> Option<&'m std::cell::Cell<Word>> {
        let (array, Kind::Indices(indices)) = (m.array(self.array), &self.kind) else { return None };
        let dims = &array.layout.dims[..];
        if dims.len() != indices.len() || array.placement.is_some() {
            return None;
        }
        let mut position = array.layout.offset;
        for (&slot, dim) in indices.iter().zip(dims) {
            let index = m.words[slot];
            if index.bits >= dim.count as u64 || index.fault != 0 {
                return None;
            }
            position = position.wrapping_add((index.bits as i64).wrapping_mul(dim.stride));
        }
        Some(array.cell(position))
    }

    fn read_element(&self, m: &mut Machine<'_>) -> Flow<Word> {
        let element = match self.view_or_fault(m)? {
            Ok(element) => element,
            Err(undefined) => return Ok(undefined),
        };
        element.about_to_be_read()?;
        match element.cell(element.layout.offset).get() {
            word if word.fault == Word::UNINITIALISED => {
                m.fault(|m| m.uninitialised(word, &format!("`{}`", self.show(m))))
            }
            word => Ok(word),
        }
    }

    /// What is selected, or the undefined value that stands for each of its elements.
    fn view_or_fault(&self, m: &mut Machine<'_>) -> Flow<Result<Array, Word>> {
        Ok(match (self.index_fault(m), self.view(m)?) {
            (0, Some(view)) => Ok(view),
            (0, None) => Err(m.fault(|m| self.out_of_bounds(m))?),
            (fault, _) => Err(Word::undefined(fault)),
        })
    }

    fn target(&self, m: &Machine<'_>, outside: Outside) -> Flow<Option<Array>> {
        Word::undefined(self.index_fault(m)).needed_as("the index of a write")?;
        match self.view(m)? {
            None if outside == Outside::Fails => Err(self.out_of_bounds(m)),
            view => Ok(view),
        }
    }

    fn index_fault(&self, m: &Machine<'_>) -> u64 {
        let fault = |slot: usize| m.words[slot].fault;
        let worst = match &self.kind {
            Kind::Indices(indices) => indices.iter().copied().map(fault).max(),
            Kind::Spans(spans) => spans
                .iter()
                .map(|&(start, range)| fault(start).max(range.map_or(0, |[_, stride]| fault(stride))))
                .max(),
            Kind::Flat(offset, dims) => {
                dims.iter().map(|&[_, stride]| stride).chain([*offset]).map(fault).max()
            }
        };
        worst.unwrap_or(0)
    }

    /// `None` if it is out of bounds.
    fn view(&self, m: &Machine<'_>) -> Flow<Option<Array>> {
        let array = m.array(self.array);
        if let Kind::Flat(offset, dims) = &self.kind {
            let flat = flat_layout(m, *offset, dims)?;
            return Ok(flat
                .fits(array.layout.dims[0].count)
                .then(|| array.view(|layout| layout.flat_slice(&flat))));
        }
        let spans = self.spans(m)?;
        Ok(array.layout.contains(&spans).then(|| array.view(|layout| layout.slice(&spans))))
    }

    fn spans(&self, m: &Machine<'_>) -> Flow<SmallVec<[Span; 4]>> {
        let value = |slot: usize| m.words[slot].bits as i64;
        match &self.kind {
            Kind::Indices(indices) => Ok(indices.iter().map(|&index| Span::Fix(value(index))).collect()),
            Kind::Spans(spans) => spans
                .iter()
                .map(|&(start, range)| match range {
                    Some(range) => Ok(Span::Range { start: value(start), dim: dim(m, range)? }),
                    None => Ok(Span::Fix(value(start))),
                })
                .collect(),
            Kind::Flat(..) => Ok(SmallVec::new()),
        }
    }

    fn shape(&self, m: &Machine<'_>) -> Flow<crate::layout::Shape> {
        Ok(match &self.kind {
            Kind::Flat(offset, dims) => flat_layout(m, *offset, dims)?.shape(),
            _ => m.array(self.array).layout.slice(&self.spans(m)?).shape(),
        })
    }

    /// `xs_1[3, 0 :+ 2 * 1]`
    fn show(&self, m: &Machine<'_>) -> String {
        let value = |slot: usize| m.words[slot].bits as i64;
        let inside = match &self.kind {
            Kind::Flat(offset, dims) => {
                format!(
                    "{}; {}",
                    value(*offset),
                    dims.iter()
                        .map(|&[count, stride]| format!("{} : {}", value(count), value(stride)))
                        .join(", ")
                )
            }
            _ => self.spans(m).iter().flatten().join(", "),
        };
        format!("{}[{inside}]", self.name.map(|name| name.to_string()).unwrap_or_default())
    }

    fn out_of_bounds(&self, m: &Machine<'_>) -> Halt {
        let shape = show_shape(&m.array(self.array).layout.shape());
        Halt::fault(format!("`{}` is out of bounds for an array of shape {shape}", self.show(m)))
    }
}

fn dim(m: &Machine<'_>, [count, stride]: [usize; 2]) -> Flow<Dim> {
    Ok(Dim { count: m.size(count)?, stride: m.words[stride].bits as i64 })
}

fn flat_layout(m: &Machine<'_>, offset: usize, dims: &[[usize; 2]]) -> Flow<Layout> {
    Ok(Layout {
        offset: m.words[offset].bits as i64,
        dims: dims.iter().map(|&slots| dim(m, slots)).collect::<Flow<_>>()?,
    })
}
