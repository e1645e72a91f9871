//! Reads and writes in a strip.

use smallvec::SmallVec;

use super::columns::Arrays;
use super::lanes::{Column, Lanes};
use super::{Attempt, Exit, Strip, require};
use crate::array::Array;
use crate::buffer::{Buffer, with_cells};
use crate::layout::{Dim, Layout, reach};
use crate::step::{Outside, Picks, Purpose, Selection, Slot, Write};

/// What a selection takes in each lane.
struct Selected<'m> {
    layout: Layout,
    offsets: Option<&'m Column>,
    /// The lanes in which it is in bounds.
    lanes: Lanes,
}

impl<'m> Strip<'m, '_> {
    pub(super) fn read(&mut self, to: Slot, from: &Selection) -> Attempt {
        let selected = self.select_part(from)?;
        require(selected.lanes == self.lanes)?;
        let (buffer, position) = (&self.machine.array(from.array).buffer, selected.layout.offset);
        match (to, selected.offsets) {
            (Slot::Word(to), Some(offsets)) => gather(buffer, position, offsets, self.lanes, self.vary(to))?,
            (Slot::Word(to), None) => {
                require(!buffer.is_gap(position))?;
                self.set_same(to, buffer.bits(position));
            }
            (Slot::Object(to), _) => {
                self.set_array(to, self.arrays_of(from, selected));
                return Ok(());
            }
            (Slot::Nothing, _) => return Ok(()),
        }
        self.check_reads(self.machine.array(from.array), position, selected.offsets, to.index())
    }

    pub(super) fn write(&mut self, &Write { ref to, value, outside, purpose }: &Write) -> Attempt {
        require(self.machine.array(to.array).placement.is_none())?;
        let (selected, all) = (self.select_part(to)?, self.lanes);
        require(selected.lanes == all || outside == Outside::IsDropped)?;
        if selected.lanes.is_empty() {
            return Ok(());
        }
        self.lanes = selected.lanes;
        let target = self.arrays_of(to, selected);
        require(target.array.buffer.is_writable())?;
        match purpose {
            Purpose::Update => require(target.is_private).and_then(|()| self.store(&target, value))?,
            Purpose::Contribution(combiner) if !target.is_private => {
                self.put_off(&target, value, combiner)?
            }
            Purpose::Contribution(Some(combiner)) => {
                let (Array { buffer, layout, .. }, old) = (&target.array, &self.registers.in_transit);
                let (offsets, new) = (target.offsets.ok_or(Exit::GiveUp)?, self.column(value.index())?);
                gather(buffer, layout.offset, offsets, self.lanes, old)?;
                self.combine(combiner, old, new)?;
                scatter(buffer, layout.offset, offsets, self.lanes, old);
            }
            Purpose::Contribution(None) | Purpose::Result => self.store(&target, value)?,
        }
        self.lanes = all;
        Ok(())
    }

    fn store(&self, target: &Arrays<'_>, value: Slot) -> Attempt {
        let (Array { buffer, layout, .. }, offsets) = (&target.array, target.offsets.ok_or(Exit::GiveUp)?);
        match value {
            Slot::Word(value) if layout.dims.is_empty() => {
                scatter(buffer, layout.offset, offsets, self.lanes, self.column(value)?);
                Ok(())
            }
            Slot::Object(value) => self.copy(target, &self.array(value)),
            Slot::Word(_) | Slot::Nothing => Err(Exit::GiveUp),
        }
    }

    pub(super) fn inside(&mut self, to: usize, selection: &Selection) -> Attempt {
        let (inside, to) = (self.select_part(selection)?.lanes, self.vary(to));
        self.lanes.for_each(|lane| to[lane].set(0));
        inside.for_each(|lane| to[lane].set(1));
        Ok(())
    }

    fn arrays_of(&self, selection: &Selection, Selected { layout, offsets, .. }: Selected<'m>) -> Arrays<'m> {
        let array =
            Array { buffer: self.machine.array(selection.array).buffer.clone(), layout, placement: None };
        Arrays { array, offsets, is_private: self.is_private(selection.array) }
    }

    /// The offsets last until the next selection.
    fn select_part(&self, selection: &Selection) -> Attempt<Selected<'m>> {
        let Layout { offset, ref dims } = self.machine.array(selection.array).layout;
        let layout = Layout { offset, dims: SmallVec::new() };
        let mut selected = Selected { layout, offsets: self.offsets(selection.array), lanes: self.lanes };
        let dim =
            |[count, stride]: [usize; 2]| Ok(Dim { count: self.size(count)?, stride: self.agreed(stride)? });
        let mentioned = match &selection.picks {
            Picks::Indices(indices) => {
                indices
                    .iter()
                    .zip(dims)
                    .try_for_each(|(&index, of)| self.pick(&mut selected, index, &[], of))?;
                indices.len()
            }
            Picks::Spans(spans) => {
                for (&(start, range), of) in spans.iter().zip(dims) {
                    self.pick(&mut selected, start, range.map(dim).transpose()?.as_slice(), of)?;
                }
                spans.len()
            }
            Picks::Flat(offset, taken) => {
                let taken: SmallVec<[Dim; 4]> = taken.iter().copied().map(dim).collect::<Attempt<_>>()?;
                self.pick(&mut selected, *offset, &taken, &dims[0])?;
                1
            }
        };
        if mentioned < dims.len() {
            selected.layout.dims.extend_from_slice(&dims[mentioned..]);
        }
        Ok(selected)
    }

    /// Takes dimensions out of the dimension `of`, from the index in the word `start` on.
    #[inline(always)]
    fn pick(&self, selected: &mut Selected<'m>, start: usize, taken: &[Dim], of: &Dim) -> Attempt {
        // The starts from which all that is taken exists.
        let (lowest, choices) = match taken {
            [] => (0, of.count as u64),
            _ if taken.iter().any(|dim| dim.count == 0) => (0, u64::MAX),
            _ => {
                let [back, ahead] = reach(0, taken);
                (
                    back.unsigned_abs() as u64,
                    i128::from(of.count).saturating_sub(ahead.saturating_sub(back)).max(0) as u64,
                )
            }
        };
        let is_inside = |start: u64| start.wrapping_sub(lowest) < choices;
        for dim in taken {
            selected.layout.dims.push(Dim { count: dim.count, stride: dim.stride.wrapping_mul(of.stride) });
        }
        if let Some(start) = self.same(start)? {
            selected.layout.offset =
                selected.layout.offset.wrapping_add((start as i64).wrapping_mul(of.stride));
            selected.lanes = if is_inside(start) { selected.lanes } else { Lanes::NONE };
            return Ok(());
        }
        let (starts, stride) = (self.column(start)?, of.stride as u64);
        if !selected.lanes.all(|lane| is_inside(starts[lane].get())) {
            selected.lanes = selected.lanes.filter(|lane| is_inside(starts[lane].get()));
        }
        selected.offsets = Some(match selected.offsets {
            None if stride == 1 => starts,
            old => {
                let (old, new) = (old.unwrap_or(&self.registers.zeros), &self.registers.selected);
                selected.lanes.for_each(|lane| {
                    new[lane].set(old[lane].get().wrapping_add(starts[lane].get().wrapping_mul(stride)))
                });
                new
            }
        });
        Ok(())
    }
}

/// Reads, for each lane, the element that is its offset away from `position`.
pub(super) fn gather(buffer: &Buffer, position: i64, offsets: &Column, lanes: Lanes, to: &Column) -> Attempt {
    let at = |lane: usize| position.wrapping_add(offsets[lane].get() as i64);
    require(!buffer.has_gaps() || lanes.all(|lane| !buffer.is_gap(at(lane))))?;
    with_cells!(
        buffer,
        |cells| {
            let cells = &**cells;
            lanes.for_each(|lane| to[lane].set(cells[at(lane) as usize].get() as u64))
        },
        lanes.for_each(|lane| to[lane].set(at(lane) as u64))
    );
    Ok(())
}

pub(super) fn scatter(buffer: &Buffer, position: i64, offsets: &Column, lanes: Lanes, values: &Column) {
    let at = |lane: usize| position.wrapping_add(offsets[lane].get() as i64);
    with_cells!(buffer, |cells| {
        let cells = &**cells;
        lanes.for_each(|lane| cells[at(lane) as usize].set(values[lane].get() as _))
    });
    if buffer.has_gaps() {
        lanes.for_each(|lane| buffer.close_gap(at(lane)));
    }
}
