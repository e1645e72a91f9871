//! Sets of lanes.

use std::cell::Cell;
use std::ops::{Range, Sub};

pub(super) const LANES: usize = u128::BITS as usize;

/// A value for each lane.
pub(super) type Column = [Cell<u64>; LANES];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Lanes(u128);

impl Lanes {
    pub(super) const NONE: Lanes = Lanes(0);

    pub(super) fn first(count: usize) -> Lanes {
        Lanes(!u128::MAX.unbounded_shl(count as u32))
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// From the lowest to the highest.
    #[inline(always)]
    pub(super) fn span(self) -> Range<usize> {
        self.0.trailing_zeros() as usize..LANES - self.0.leading_zeros() as usize
    }

    /// With the holes filled, if it is quicker to do the work of those too than to go round them.
    pub(super) fn padded(self) -> Lanes {
        let span = self.span();
        if span.len() < 3 * self.count() as usize {
            Lanes::first(span.end) - Lanes::first(span.start)
        } else {
            self
        }
    }

    #[inline(always)]
    fn has_no_holes(self) -> bool {
        let lowest = self.0 & self.0.wrapping_neg();
        self.0.wrapping_add(lowest) & self.0 == 0
    }

    /// In rising order.
    #[inline(always)]
    pub(super) fn for_each(self, mut f: impl FnMut(usize)) {
        if self.has_no_holes() {
            for lane in self.span() {
                f(lane);
            }
            return;
        }
        for (base, mut rest) in [(0, self.0 as u64), (64, (self.0 >> 64) as u64)] {
            while rest != 0 {
                f((base + rest.trailing_zeros() as usize) % LANES);
                rest &= rest - 1;
            }
        }
    }

    /// Calls `f` on every lane, whatever it returns.
    #[inline(always)]
    pub(super) fn all(self, mut f: impl FnMut(usize) -> bool) -> bool {
        let mut all = true;
        self.for_each(
            #[inline(always)]
            |lane| all &= f(lane),
        );
        all
    }

    /// `keeps` may be asked about any lane.
    #[inline(always)]
    pub(super) fn filter(self, keeps: impl Fn(usize) -> bool) -> Lanes {
        let span = self.span();
        let mut bytes = [0u8; LANES / 8];
        for (byte, index) in bytes.iter_mut().zip(0..).take(span.end.div_ceil(8)).skip(span.start / 8) {
            *byte = (0..8).fold(0, |byte, bit| byte | u8::from(keeps((index * 8 + bit) % LANES)) << bit);
        }
        Lanes(self.0 & u128::from_le_bytes(bytes))
    }
}

impl Sub for Lanes {
    type Output = Lanes;

    fn sub(self, other: Lanes) -> Lanes {
        Lanes(self.0 & !other.0)
    }
}
