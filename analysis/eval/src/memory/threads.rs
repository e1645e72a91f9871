//! Which threads a real machine could run at the same time.
//!
//! Threads run one after the other here, so this goes by the nesting of kernels alone. The threads of one launch are
//! concurrent, unless one physical thread does the work of both. A barrier follows each kernel inside a thread block,
//! so two launches are ordered unless the threads that made them are concurrent.

use std::rc::Rc;

use ir::{LevelKind, Name};
use itertools::Itertools;

use crate::heap::{Heap, Lease, Refusal};
use crate::layout::{Shape, unflatten};

#[derive(Default)]
pub(crate) struct Threads {
    /// The outermost launch that is under way, and all that it has made so far.
    launches: Vec<Launch>,
    _lease: Option<Lease>,
    /// How many launches came before those.
    finished: u32,
    current: Option<Thread>,
}

#[derive(Clone)]
pub(crate) struct Launch {
    level: LevelKind,
    indices: Rc<[Name]>,
    shape: Shape,
    /// The physical threads or blocks that take turns, if that is known.
    workers: Option<i64>,
    block_size: Option<i64>,
    parent: Option<Thread>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Thread {
    /// Counts from 1.
    pub(super) launch: u32,
    /// In the row-major order of the space. `!n` is whichever thread stores the result of reducing segment `n`.
    pub(super) position: i64,
}

impl Launch {
    /// The `grid` has the number of blocks and their size.
    pub(crate) fn new(level: LevelKind, indices: Rc<[Name]>, shape: Shape, grid: Option<[i64; 2]>) -> Launch {
        let grid = grid.map(|grid| grid.map(|size| size.max(1)));
        let workers = grid.map(
            |[blocks, size]| if level == LevelKind::Block { blocks } else { blocks.saturating_mul(size) },
        );
        Launch { level, indices, shape, workers, block_size: grid.map(|[_, size]| size), parent: None }
    }

    #[inline]
    fn worker(&self, position: i64) -> i64 {
        self.workers.filter(|&workers| position >= workers).map_or(position, |workers| position % workers)
    }

    #[inline]
    fn are_concurrent(&self, a: i64, b: i64) -> bool {
        match (a.min(b), a.max(b)) {
            (0.., _) => self.worker(a) != self.worker(b),
            (segment, thread @ 0..) => self.shape.last().is_some_and(|&len| thread / len != !segment),
            _ => a != b,
        }
    }
}

impl Threads {
    pub(crate) fn duplicate(&self) -> Threads {
        Threads { launches: self.launches.clone(), _lease: None, ..*self }
    }

    pub(crate) fn begin(&mut self, heap: &Heap, mut launch: Launch) -> Result<(), Refusal> {
        if self.launches.len() == self.launches.capacity() {
            let (mut larger, lease) = heap.reserve(2 * self.launches.len() as u64 + 1)?;
            larger.append(&mut self.launches);
            (self.launches, self._lease) = (larger, Some(lease));
        }
        launch.parent = self.current;
        if launch.level == LevelKind::InBlock {
            launch.block_size = self.size_of_this_block();
            launch.workers = launch.block_size;
        }
        self.launches.push(launch);
        self.current =
            Some(Thread { launch: self.finished.wrapping_add(self.launches.len() as u32), position: 0 });
        Ok(())
    }

    /// Goes on as another thread of the same launch.
    pub(crate) fn switch_to(&mut self, position: i64) {
        self.current = self.current.map(|thread| Thread { position, ..thread });
    }

    /// The physical thread or block that has this position in the current launch. One core stands for all.
    #[inline]
    pub(crate) fn worker_of(&self, position: i64) -> i64 {
        let on_gpu = self.current_launch().filter(|launch| launch.level != LevelKind::Multicore);
        on_gpu.map_or(0, |launch| launch.worker(position))
    }

    pub(crate) fn end(&mut self) {
        self.current = self.current_launch().and_then(|launch| launch.parent);
        if self.current.is_none() {
            self.finished = self.finished.wrapping_add(self.launches.drain(..).len() as u32);
        }
    }

    #[inline]
    pub(crate) fn current(&self) -> Option<Thread> {
        self.current
    }

    /// `None` unless this is code at the level of a thread block.
    pub(crate) fn size_of_this_block(&self) -> Option<i64> {
        self.current_launch().filter(|launch| launch.level == LevelKind::Block)?.block_size
    }

    pub(super) fn thread_in_block(&self) -> Option<i64> {
        self.current_launch().filter(|launch| launch.level == LevelKind::InBlock)?;
        Some(self.current?.position.max(0))
    }

    pub(super) fn is_in_a_single_thread(&self) -> bool {
        self.current_launch().is_some_and(|launch| launch.level != LevelKind::Block)
    }

    fn current_launch(&self) -> Option<&Launch> {
        self.launch(self.current?)
    }

    /// `None` if it belongs to an outermost launch that has ended.
    #[inline]
    fn launch(&self, thread: Thread) -> Option<&Launch> {
        self.launches.get(thread.launch.wrapping_sub(self.finished).wrapping_sub(1) as usize)
    }

    #[inline]
    pub(super) fn are_concurrent(&self, mut a: Thread, mut b: Thread) -> bool {
        // A launch has a higher number than the one that made it.
        loop {
            if a.launch > b.launch {
                (a, b) = (b, a);
            }
            let Some(launch) = self.launch(a).and(self.launch(b)) else { return false };
            match launch.parent {
                _ if a.launch == b.launch => return launch.are_concurrent(a.position, b.position),
                Some(parent) => b = parent,
                None => return false,
            }
        }
    }

    /// "the thread with gtid_1 = 0, gtid_2 = 3"
    pub(super) fn describe(&self, thread: Thread) -> String {
        let lineage =
            std::iter::successors(Some(thread), |&thread| self.launch(thread)?.parent).collect_vec();
        let indices = lineage.iter().rev().filter_map(|&it| Some((self.launch(it)?, it.position))).flat_map(
            |(Launch { indices, shape, .. }, position)| {
                let values = if position < 0 {
                    unflatten(!position, &shape[..shape.len() - 1])
                } else {
                    unflatten(position, shape)
                };
                indices.iter().zip(values).map(|(name, value)| format!("{name} = {value}"))
            },
        );
        let subject = match self.launch(thread).map(|launch| launch.level) {
            _ if thread.position < 0 => "the thread that stores the reduction",
            Some(LevelKind::Block) => "the thread block",
            _ => "the thread",
        };
        match indices.collect_vec().join(", ") {
            indices if indices.is_empty() => subject.to_owned(),
            indices => format!("{subject} with {indices}"),
        }
    }
}
