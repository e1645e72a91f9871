//! Checks where a memory pass has put the arrays.
//!
//! Every array still has a buffer of its own, which holds what it *should* contain. Each write also goes
//! to the array's block, through its index function, as it would in compiled code. A read then compares
//! the two. So arrays may share memory in any way that does no harm.

use std::cell::Cell;
use std::rc::Rc;

use ir::{PrimType, Scalar};

use crate::array::{Array, Heap, Lease};
use crate::failure::{Flow, Halt};
use crate::layout::{Layout, unflatten};
use crate::machine::Site;

pub(crate) struct Block {
    bytes: Box<[Cell<Byte>]>,
    /// The site of the `alloc` or parameter.
    origin: usize,
    sites: Rc<[Site]>,
    _lease: Lease,
}

#[derive(Clone, Copy, Default)]
struct Byte {
    value: u8,
    /// One more than the site of the array that wrote it, or 0.
    writer: u32,
}

/// Where an array, or a view of one, is.
#[derive(Clone)]
pub(crate) struct Placement {
    pub(crate) block: Rc<Block>,
    /// Counted in elements.
    pub(crate) layout: Layout,
    pub(crate) element: PrimType,
    pub(crate) site: usize,
}

impl Block {
    pub(crate) fn new(heap: &Heap, len: u64, origin: usize, sites: Rc<[Site]>) -> Flow<Rc<Block>> {
        let lease = len.checked_mul(size_of::<Byte>() as u64).and_then(|bytes| heap.lease(bytes));
        let lease = lease.ok_or_else(|| Heap::exhausted(&format!("a block of {len} bytes")))?;
        Ok(Rc::new(Block { bytes: vec![Cell::default(); len as usize].into(), origin, sites, _lease: lease }))
    }
}

impl Placement {
    pub(crate) fn view(&self, change: impl Fn(&Layout) -> Layout) -> Placement {
        Placement { layout: change(&self.layout), ..self.clone() }
    }

    /// Undefined elements are left out, as compiled code need not move them either.
    pub(crate) fn store(&self, array: &Array) -> Flow {
        self.for_each_defined(array, |bits, bytes, _| {
            for (byte, value) in bytes.iter().zip(bits.to_le_bytes()) {
                byte.set(Byte { value, writer: self.site as u32 + 1 });
            }
            Ok(())
        })
    }

    pub(crate) fn check(&self, array: &Array) -> Flow {
        self.for_each_defined(array, |bits, bytes, nth| {
            let is_wrong = |&(byte, value): &(Byte, u8)| byte.writer == 0 || byte.value != value;
            match bytes.iter().map(Cell::get).zip(bits.to_le_bytes()).find(is_wrong) {
                Some((byte, _)) => {
                    Err(self.overwritten(nth, Scalar::from_bits(self.element, bits), byte.writer))
                }
                None => Ok(()),
            }
        })
    }

    /// Calls `f` with the bits, the bytes in the block, and the row-major number of each defined element.
    fn for_each_defined(&self, array: &Array, mut f: impl FnMut(u64, &[Cell<Byte>], i64) -> Flow) -> Flow {
        let size = self.element.byte_size();
        let mut nth = -1;
        array.layout.zip(&self.layout, &mut |position, placed| {
            nth += 1;
            let word = array.cell(position).get();
            let start = i128::from(placed) * size as i128;
            let bytes = usize::try_from(start)
                .ok()
                .and_then(|start| self.block.bytes.get(start..start.checked_add(size)?));
            match bytes {
                _ if word.fault != 0 => Ok(()),
                Some(bytes) => f(word.bits, bytes, nth),
                None => Err(self.outside(nth, start)),
            }
        })
    }

    fn describe(&self, nth: i64) -> String {
        let name = self.block.sites[self.site].name;
        if self.layout.dims.is_empty() {
            format!("the element of `{name}`")
        } else {
            format!("element {:?} of what is taken of `{name}`", unflatten(nth, &self.layout.shape()))
        }
    }

    fn outside(&self, nth: i64, start: i128) -> Halt {
        let Site { name, place } = self.block.sites[self.block.origin];
        let message = format!(
            "{} is at byte {start}, outside the {} bytes of `{name}`",
            self.describe(nth),
            self.block.bytes.len()
        );
        Halt::fault(message).with_related(place, format!("`{name}` gets its size here"))
    }

    fn overwritten(&self, nth: i64, expected: Scalar, writer: u32) -> Halt {
        let sites = &self.block.sites;
        let (owner, block, element) = (sites[self.site], sites[self.block.origin].name, self.describe(nth));
        let halt = match writer.checked_sub(1).map(|site| sites[site as usize]) {
            Some(Site { name, place }) => Halt::fault(format!(
                "{element} should be {expected}, but `{name}` has overwritten it in `{block}`"
            ))
            .with_related(place, format!("`{name}` is written here")),
            None => Halt::fault(format!(
                "{element} should be {expected}, but nothing was written at its place in `{block}`"
            )),
        };
        halt.with_related(owner.place, format!("`{}` is placed here", owner.name))
    }
}
