//! Reads and writes of elements and slices.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Machine;
use crate::array::Array;
use crate::buffer::Word;
use crate::failure::{Flow, Halt};
use crate::layout::{Dim, Layout, Shape, Span, show_shape};
use crate::memory::Direction;
use crate::step::{Outside, Picks, Purpose, Selection, Slot, Write};

impl Machine<'_> {
    pub(super) fn read(&mut self, to: Slot, from: &Selection) -> Flow {
        match to {
            Slot::Word(to) => self.words[to] = self.read_element(from)?,
            Slot::Object(to) => {
                let view = match self.view_or_fault(from)? {
                    Ok(view) => view,
                    Err(undefined) => {
                        let element = self.array(from.array).buffer.element;
                        self.allocate(element, &self.shape_of(from)?, Some(undefined))?
                    }
                };
                self.set_array(to, view);
            }
            Slot::Nothing => {}
        }
        Ok(())
    }

    fn read_element(&mut self, from: &Selection) -> Flow<Word> {
        let word = if let Some((array, position, placed)) = self.element(from) {
            let word = array.buffer.get(position);
            self.touch_element(array, placed, word, Direction::Read)?;
            word
        } else {
            match self.view_or_fault(from)? {
                Ok(element) => {
                    self.about_to_read(&element)?;
                    element.buffer.get(element.layout.offset)
                }
                Err(undefined) => undefined,
            }
        };
        if word.fault == Word::UNINITIALISED {
            return self.fault(|m| m.uninitialised(word, &format!("`{}`", m.show(from))));
        }
        Ok(word)
    }

    pub(super) fn write(&mut self, &Write { ref to, value, outside, purpose }: &Write) -> Flow {
        self.own(to.array)?;
        if let (Some((array, position, placed)), Slot::Word(value)) = (self.element(to), value) {
            let mut word = self.words[value];
            if let Purpose::Contribution(Some(combiner)) = purpose {
                let old = array.buffer.get(position);
                if old.fault == Word::UNINITIALISED {
                    let old = self.read_element(to)?;
                    self.array(to.array).buffer.set(position, combiner.apply(old, word));
                    return Ok(());
                }
                word = combiner.apply(old, word);
            }
            array.buffer.set(position, word);
            return self.touch_element(array, placed, word, Direction::Write);
        }
        if let (Purpose::Contribution(_), Outside::Fails, Picks::Indices(at)) = (purpose, outside, &to.picks)
            && !self.is_inside(to)?
        {
            return Err(self.outside_accumulator(at, &self.array(to.array).layout.shape()[..at.len()]));
        }
        match (self.target(to, outside)?, value) {
            (Some(target), Slot::Word(value)) => {
                target.fill(self.words[value]);
                self.written(&target)
            }
            (Some(target), Slot::Object(value)) => self.copy(&target, self.array(value)),
            (None, _) | (_, Slot::Nothing) => Ok(()),
        }
    }

    pub(super) fn is_inside(&self, selection: &Selection) -> Flow<bool> {
        Ok(self.element(selection).is_some() || self.target(selection, Outside::IsDropped)?.is_some())
    }

    /// If just one element is selected and it exists: its position in the buffer, and in the block if it has one.
    #[inline]
    fn element(&self, selection: &Selection) -> Option<(&Array, i64, i64)> {
        let (array, Picks::Indices(indices)) = (self.array(selection.array), &selection.picks) else {
            return None;
        };
        let position = self.position_in(&array.layout, indices)?;
        let placed = array.placement.as_ref().map_or(Some(0), |it| self.position_in(&it.layout, indices))?;
        (indices.len() == array.layout.dims.len()).then_some((array, position, placed))
    }

    #[inline]
    fn position_in(&self, layout: &Layout, indices: &[usize]) -> Option<i64> {
        layout.position(
            indices.iter().map(|&index| Some(self.words[index]).filter(|it| it.fault == 0).map(|it| it.bits)),
        )
    }

    /// What is selected, or the undefined value that stands for each of its elements.
    #[inline]
    fn view_or_fault(&mut self, selection: &Selection) -> Flow<Result<Array, Word>> {
        if let Some(row) = self.row(selection) {
            return Ok(Ok(row));
        }
        Ok(match (self.index_fault(selection), self.view(selection)?) {
            (0, Some(view)) => Ok(view),
            (0, None) => Err(self.fault(|m| m.out_of_bounds(selection))?),
            (fault, _) => Err(Word::undefined(fault)),
        })
    }

    pub(crate) fn target(&self, selection: &Selection, outside: Outside) -> Flow<Option<Array>> {
        if let Some(row) = self.row(selection) {
            return Ok(Some(row));
        }
        Word::undefined(self.index_fault(selection)).needed_as("the index of a write")?;
        match self.view(selection)? {
            None if outside == Outside::Fails => Err(self.out_of_bounds(selection)),
            view => Ok(view),
        }
    }

    /// What is selected, in the usual case that outer dimensions are fixed and nothing is wrong.
    #[inline]
    fn row(&self, selection: &Selection) -> Option<Array> {
        let (array @ Array { placement: None, .. }, Picks::Indices(indices)) =
            (self.array(selection.array), &selection.picks)
        else {
            return None;
        };
        let offset = self.position_in(&array.layout, indices)?;
        let layout = Layout { offset, dims: SmallVec::from_slice(&array.layout.dims[indices.len()..]) };
        Some(Array { buffer: array.buffer.clone(), layout, placement: None })
    }

    fn index_fault(&self, selection: &Selection) -> u64 {
        let fault = |slot: usize| self.words[slot].fault;
        let worst = match &selection.picks {
            Picks::Indices(indices) => indices.iter().copied().map(fault).max(),
            Picks::Spans(spans) => spans
                .iter()
                .map(|&(start, range)| fault(start).max(range.map_or(0, |[_, stride]| fault(stride))))
                .max(),
            Picks::Flat(offset, dims) => {
                dims.iter().map(|&[_, stride]| stride).chain([*offset]).map(fault).max()
            }
        };
        worst.unwrap_or(0)
    }

    /// `None` if it is out of bounds.
    fn view(&self, selection: &Selection) -> Flow<Option<Array>> {
        let array = self.array(selection.array);
        if let Picks::Flat(offset, dims) = &selection.picks {
            let flat = self.flat_layout(*offset, dims)?;
            let fits = flat.fits(array.layout.dims[0].count);
            return Ok(fits.then(|| array.view(|layout| layout.flat_slice(&flat))));
        }
        let spans = self.spans(&selection.picks)?;
        Ok(array.layout.contains(&spans).then(|| array.view(|layout| layout.slice(&spans))))
    }

    fn spans(&self, picks: &Picks) -> Flow<SmallVec<[Span; 4]>> {
        let value = |slot: usize| self.words[slot].bits as i64;
        let mut all = SmallVec::new();
        match picks {
            Picks::Indices(indices) => all.extend(indices.iter().map(|&index| Span::Fix(value(index)))),
            Picks::Spans(spans) => {
                for &(start, range) in spans {
                    all.push(match range {
                        Some(range) => Span::Range { start: value(start), dim: self.dim(range)? },
                        None => Span::Fix(value(start)),
                    });
                }
            }
            Picks::Flat(..) => {}
        }
        Ok(all)
    }

    fn shape_of(&self, selection: &Selection) -> Flow<Shape> {
        Ok(match &selection.picks {
            Picks::Flat(offset, dims) => self.flat_layout(*offset, dims)?.shape(),
            picks => self.array(selection.array).layout.slice(&self.spans(picks)?).shape(),
        })
    }

    fn dim(&self, [count, stride]: [usize; 2]) -> Flow<Dim> {
        Ok(Dim { count: self.size(count)?, stride: self.words[stride].bits as i64 })
    }

    fn flat_layout(&self, offset: usize, dims: &[[usize; 2]]) -> Flow<Layout> {
        let dims = dims.iter().map(|&slots| self.dim(slots)).collect::<Flow<_>>()?;
        Ok(Layout { offset: self.words[offset].bits as i64, dims })
    }

    /// `xs_1[3, 0 :+ 2 * 1]`
    fn show(&self, selection: &Selection) -> String {
        let value = |slot: usize| self.words[slot].bits as i64;
        let inside = match &selection.picks {
            Picks::Flat(offset, dims) => {
                let mut dims =
                    dims.iter().map(|&[count, stride]| format!("{} : {}", value(count), value(stride)));
                format!("{}; {}", value(*offset), dims.join(", "))
            }
            picks => self.spans(picks).iter().flatten().join(", "),
        };
        format!("{}[{inside}]", selection.name.map(|name| name.to_string()).unwrap_or_default())
    }

    pub(crate) fn outside_accumulator(&self, indices: &[usize], shape: &[i64]) -> Halt {
        let at: Vec<i64> = indices.iter().map(|&index| self.words[index].bits as i64).collect();
        Halt::fault(format!(
            "index {at:?} is out of bounds for an accumulator of shape {}",
            show_shape(shape)
        ))
    }

    fn out_of_bounds(&self, selection: &Selection) -> Halt {
        let shape = show_shape(&self.array(selection.array).layout.shape());
        Halt::fault(format!("`{}` is out of bounds for an array of shape {shape}", self.show(selection)))
    }
}
