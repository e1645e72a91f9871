//! Finds two concurrent threads that touch the same bytes, where one of them writes.

use super::block::Block;
use super::threads::{Thread, Threads};
use crate::failure::Halt;
use crate::machine::Machine;
use crate::step::Site;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AccessKind {
    Read,
    Write,
    /// An atomic update, or a write that the program lets collide. It races with anything but its like.
    Update,
}

/// The default is no access, as it is concurrent with none. The thread is taken apart to save room.
#[derive(Clone, Copy, Default)]
pub(super) struct Access {
    position_in_launch: i64,
    launch: u32,
    instruction: u32,
}

/// The accesses to some bytes that a later one could race with.
///
/// An access that is ordered after the one on record takes its place, since what races with the old one then races with
/// the new one. Two reads are kept, as a physical thread may come back to write what it and another have read.
#[derive(Clone, Copy, Default)]
pub(super) struct History {
    write: Access,
    update: Access,
    reads: [Access; 2],
}

impl Access {
    #[inline]
    pub(super) fn new(Thread { launch, position }: Thread, instruction: usize) -> Access {
        Access { position_in_launch: position, launch, instruction: instruction as u32 }
    }

    #[inline]
    fn thread(self) -> Thread {
        Thread { launch: self.launch, position: self.position_in_launch }
    }
}

impl History {
    /// Yields an earlier access that this one races with.
    #[inline]
    pub(super) fn add(
        &mut self,
        threads: &Threads,
        access: Access,
        kind: AccessKind,
    ) -> Option<(Access, AccessKind)> {
        let is_concurrent = |other: &Access| threads.are_concurrent(other.thread(), access.thread());
        let conflict = |other: Access, other_kind: AccessKind| {
            ((kind != other_kind || kind == AccessKind::Write) && is_concurrent(&other))
                .then_some((other, other_kind))
        };
        let race = conflict(self.write, AccessKind::Write)
            .or_else(|| conflict(self.update, AccessKind::Update))
            .or_else(|| self.reads.iter().find_map(|&read| conflict(read, AccessKind::Read)));
        let records = match kind {
            AccessKind::Read => &mut self.reads[..],
            AccessKind::Write => std::slice::from_mut(&mut self.write),
            AccessKind::Update => std::slice::from_mut(&mut self.update),
        };
        if let Some(record) = records.iter_mut().find(|record| !is_concurrent(record)) {
            *record = access;
        }
        race
    }
}

impl Machine<'_> {
    /// `what` names the element that the second access is to.
    #[cold]
    pub(super) fn race(
        &self,
        block: &Block,
        byte: i64,
        what: &str,
        second: (Access, AccessKind),
        first: (Access, AccessKind),
    ) -> Halt {
        let Site { name, place } = self.code.sites[block.origin];
        let [earlier, later] = [first, second].map(|(access, kind)| {
            let verb = match kind {
                AccessKind::Read => "reads",
                AccessKind::Write => "writes",
                AccessKind::Update => "updates",
            };
            format!("{} {verb}", self.threads.describe(access.thread()))
        });
        let halt = Halt::fault(format!(
            "a race for byte {byte} of `{name}`: {later} {what} there, and {earlier} the same bytes"
        ));
        let other = self.tape.step(first.0.instruction as usize).map_or(place, |step| step.place);
        halt.with_related(other, format!("{earlier} them here"))
            .with_related(place, format!("`{name}` is made here"))
    }
}
