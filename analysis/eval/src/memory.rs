//! Checks where a memory pass has put the arrays.
//!
//! Every array still has a buffer of its own, which holds what it *should* contain. Each write also goes
//! to the array's block, through its index function, as it would in compiled code. A read then compares
//! the two. So arrays may share memory in any way that does no harm.

mod block;
mod races;
mod threads;

use std::rc::Rc;

use ir::{PrimType, Scalar};

pub(crate) use self::block::{Block, Sharing};
use self::races::{Access, AccessKind};
pub(crate) use self::threads::{Launch, Threads};
use crate::array::Array;
use crate::buffer::Word;
use crate::failure::{Flow, Halt};
use crate::layout::{Dim, Layout, unflatten};
use crate::machine::{Machine, Object};
use crate::step::{Annotation, Site};

/// Where an array, or a view of one, is.
#[derive(Clone)]
pub(crate) struct Placement {
    pub(crate) block: Rc<Block>,
    /// Counted in elements. In registers, a multiple of [`REGISTER_SPACING`] says whose they are.
    pub(crate) layout: Layout,
    site: usize,
    is_contended: bool,
    /// In registers: whether each thread has a part of the array, and not all of it.
    is_spread: bool,
}

/// From one thread's registers to the next one's. No array in registers is nearly as long.
const REGISTER_SPACING: i64 = 1 << 36;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Read,
    Write,
}

/// One element on its way to or from a block.
#[derive(Clone, Copy)]
struct Transfer<'a> {
    placement: &'a Placement,
    element: PrimType,
    /// Its number in the row-major order of the view, unless it is all that is taken.
    nth: Option<i64>,
    bits: u64,
}

impl Placement {
    pub(crate) fn new(block: Rc<Block>, layout: Layout, annotation: &Annotation) -> Placement {
        let Annotation { site, is_contended, .. } = *annotation;
        let mut placement = Placement { block, layout, site, is_contended, is_spread: false };
        if matches!(placement.block.sharing.get(), Sharing::Registers { .. }) {
            placement.spread_over_threads();
        }
        placement
    }

    /// If the elements lie as in a buffer with this layout, and no thread may write to the block: how far they are
    /// from their positions in the buffer.
    pub(crate) fn shift_from(&self, layout: &Layout) -> Option<i64> {
        (!self.block.may_be_written() && self.layout.has_strides_of(layout))
            .then(|| self.layout.offset.wrapping_sub(layout.offset))
    }

    pub(crate) fn view(&self, change: impl Fn(&Layout) -> Layout) -> Placement {
        Placement { block: self.block.clone(), layout: change(&self.layout), ..*self }
    }

    /// An array in registers has a stride of 0 in the dimensions that pick a thread.
    fn spread_over_threads(&mut self) {
        let mut spacing = REGISTER_SPACING;
        for dim in self.layout.dims.iter_mut().rev().filter(|dim| dim.stride == 0) {
            (dim.stride, spacing, self.is_spread) = (spacing, spacing.wrapping_mul(dim.count), true);
        }
    }

    fn is_at(&self, other: &Placement) -> bool {
        Rc::ptr_eq(&self.block, &other.block)
            && self.layout.offset == other.layout.offset
            && self.layout.has_strides_of(&other.layout)
    }
}

impl Machine<'_> {
    /// No element moves.
    pub(crate) fn place(&mut self, annotation: &Annotation) -> Flow {
        let (Object::Block(block), array) = (&self.objects[annotation.block], self.array(annotation.array))
        else {
            return Ok(());
        };
        block.admit(&self.heap, array.buffer.element.byte_size())?;
        if annotation.is_per_core {
            block.sharing.set(Sharing::PerCore);
        }
        let value = |word: usize| self.words[word].bits as i64;
        let dims = array.layout.dims.iter().zip(&annotation.strides);
        let dims = dims.map(|(dim, &stride)| Dim { count: dim.count, stride: value(stride) }).collect();
        let placement =
            Placement::new(block.clone(), Layout { offset: value(annotation.offset), dims }, annotation);
        match &mut self.array_mut(annotation.array).placement {
            Some(old) => **old = placement,
            none => *none = Some(Box::new(placement)),
        }
        Ok(())
    }

    /// The source has the shape of the target.
    #[inline]
    pub(crate) fn copy(&self, target: &Array, source: &Array) -> Flow {
        let both = target.placement.as_deref().zip(source.placement.as_deref());
        // A pass may make an array right where it is to be copied to. Compiled code then leaves the copy out.
        if both.is_some_and(|(to, from)| to.is_at(from)) {
            target.copy_from(source);
            return Ok(());
        }
        self.about_to_read(source)?;
        target.copy_from(source);
        self.written(target)?;
        // A GPU copies the elements in no order, so a copy must not overwrite its source.
        if both.is_some_and(|(to, from)| Rc::ptr_eq(&to.block, &from.block) && to.block.is_on_gpu)
            && !self.threads.is_in_a_single_thread()
        {
            self.about_to_read(source)?;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn about_to_read(&self, array: &Array) -> Flow {
        array.placement.as_ref().map_or(Ok(()), |it| self.touch_all(array, it, Direction::Read))
    }

    #[inline]
    pub(crate) fn written(&self, array: &Array) -> Flow {
        array.placement.as_ref().map_or(Ok(()), |it| self.touch_all(array, it, Direction::Write))
    }

    /// `placed` is the element's position in the layout of the placement.
    #[inline]
    pub(crate) fn touch_element(&self, array: &Array, placed: i64, word: Word, direction: Direction) -> Flow {
        let Some(placement) = array.placement.as_deref().filter(|_| word.fault == 0) else { return Ok(()) };
        let transfer = Transfer { placement, element: array.buffer.element, nth: None, bits: word.bits };
        self.touch(transfer, placed, direction)
    }

    /// Undefined elements are left out, as compiled code need not move them either.
    fn touch_all(&self, array: &Array, placement: &Placement, direction: Direction) -> Flow {
        let (mut nth, element, is_scalar) = (-1, array.buffer.element, array.layout.dims.is_empty());
        array.layout.zip(&placement.layout, &mut |position, placed| {
            nth += 1;
            let Word { bits, fault: 0 } = array.buffer.get(position) else { return Ok(()) };
            self.touch(
                Transfer { placement, element, nth: (!is_scalar).then_some(nth), bits },
                placed,
                direction,
            )
        })
    }

    #[inline]
    fn touch(&self, transfer: Transfer<'_>, placed: i64, direction: Direction) -> Flow {
        let Sharing::Registers { threads } = transfer.placement.block.sharing.get() else {
            return self.touch_copy(transfer, 0, placed, direction);
        };
        let owner = placed.wrapping_add(REGISTER_SPACING / 2).div_euclid(REGISTER_SPACING);
        let placed = placed.wrapping_sub(owner.wrapping_mul(REGISTER_SPACING));
        let mut copies =
            match self.threads.thread_in_block().or(transfer.placement.is_spread.then_some(owner)) {
                Some(thread) => thread.rem_euclid(threads)..thread.rem_euclid(threads) + 1,
                // Code at the level of the block runs in all its threads.
                None => 0..threads,
            };
        copies.try_for_each(|copy| self.touch_copy(transfer, copy as usize, placed, direction))
    }

    #[inline]
    fn touch_copy(&self, transfer: Transfer<'_>, copy: usize, placed: i64, direction: Direction) -> Flow {
        let Transfer { placement: Placement { block, site, is_contended, .. }, element, bits, .. } = transfer;
        let size = element.byte_size();
        let Some(granules) = block.granules(copy, placed, size) else {
            return Err(self.outside(transfer, placed));
        };
        if let Some(thread) = self.threads.current().filter(|&thread| block.is_open_to_others(thread)) {
            let kind = match direction {
                _ if *is_contended => AccessKind::Update,
                Direction::Read => AccessKind::Read,
                Direction::Write => AccessKind::Write,
            };
            let access = Access::new(thread, self.position);
            for history in &mut block.histories(&self.heap)?[granules.clone()] {
                if let Some(earlier) = history.add(&self.threads, access, kind) {
                    let what = transfer.placement.describe(self, transfer.nth);
                    return Err(self.race(block, placed * size as i64, &what, (access, kind), earlier));
                }
            }
        }
        match direction {
            Direction::Write => block.store(granules, bits, *site),
            Direction::Read => {
                block.compare(granules, bits).map_err(|writer| self.overwritten(transfer, writer))?
            }
        }
        Ok(())
    }

    #[cold]
    fn outside(&self, Transfer { placement, element, nth, .. }: Transfer<'_>, placed: i64) -> Halt {
        let Site { name, place } = self.code.sites[placement.block.origin];
        let (start, len) = (i128::from(placed) * element.byte_size() as i128, placement.block.len);
        let what = placement.describe(self, nth);
        Halt::fault(format!("{what} is at byte {start}, outside the {len} bytes of `{name}`"))
            .with_related(place, format!("`{name}` gets its size here"))
    }

    #[cold]
    fn overwritten(
        &self,
        Transfer { placement, element, nth, bits }: Transfer<'_>,
        writer: Option<usize>,
    ) -> Halt {
        let sites = &self.code.sites;
        let (owner, block) = (sites[placement.site], sites[placement.block.origin].name);
        let claim =
            format!("{} should be {}", placement.describe(self, nth), Scalar::from_bits(element, bits));
        let halt = match writer.map(|site| sites[site]) {
            Some(Site { name, place }) => {
                Halt::fault(format!("{claim}, but `{name}` has overwritten it in `{block}`"))
                    .with_related(place, format!("`{name}` is written here"))
            }
            None => Halt::fault(format!("{claim}, but nothing was written at its place in `{block}`")),
        };
        halt.with_related(owner.place, format!("`{}` is placed here", owner.name))
    }
}

impl Placement {
    fn describe(&self, m: &Machine<'_>, nth: Option<i64>) -> String {
        let name = m.code.sites[self.site].name;
        match nth {
            Some(nth) => {
                format!("element {:?} of what is taken of `{name}`", unflatten(nth, &self.layout.shape()))
            }
            None => format!("the element of `{name}`"),
        }
    }
}
