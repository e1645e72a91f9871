//! Why a run stopped.

use ir::Place;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    pub place: Option<Place>,
    pub related: Vec<(Place, String)>,
    /// The loop indices, thread indices and calls that led there, innermost first.
    pub backtrace: Vec<(Place, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The message is the assert's own.
    Assert,
    Fault,
    /// The entry point, a parameter or an input is wrong.
    Usage,
    Cancelled,
}

/// A failure on its way out of the steps. Boxed, since every step returns room for one.
pub(crate) struct Halt(Box<Inner>);

struct Inner {
    failure: Failure,
    /// The fault whose undefined value came to matter.
    fault: Option<u64>,
    frames_left_out: usize,
}

pub(crate) type Flow<T = ()> = Result<T, Halt>;

const MAX_BACKTRACE: usize = 24;

impl Failure {
    pub(crate) fn new(kind: FailureKind, message: String) -> Failure {
        Failure { kind, message, place: None, related: Vec::new(), backtrace: Vec::new() }
    }

    /// For a fault whose undefined value came to matter later.
    pub(crate) fn leading_to(mut self, consequence: Failure) -> Failure {
        self.related.extend(consequence.place.map(|place| (place, consequence.message)));
        self
    }
}

impl Halt {
    #[cold]
    pub(crate) fn new(kind: FailureKind, message: String) -> Halt {
        Halt(Box::new(Inner { failure: Failure::new(kind, message), fault: None, frames_left_out: 0 }))
    }

    pub(crate) fn fault(message: String) -> Halt {
        Halt::new(FailureKind::Fault, message)
    }

    /// The undefined value of `fault` is used as `what`.
    #[cold]
    pub(crate) fn undefined(fault: u64, what: &str) -> Halt {
        let mut halt = Halt::fault(format!("{what} depends on it"));
        halt.0.fault = Some(fault);
        halt
    }

    pub(crate) fn cancelled() -> Halt {
        Halt::new(FailureKind::Cancelled, "the run was cancelled".to_owned())
    }

    pub(crate) fn is_cancellation(&self) -> bool {
        self.0.failure.kind == FailureKind::Cancelled
    }

    /// The innermost place stays.
    #[cold]
    pub(crate) fn at(mut self, place: Place) -> Halt {
        self.0.failure.place.get_or_insert(place);
        self
    }

    pub(crate) fn with_related(mut self, place: Place, message: String) -> Halt {
        self.0.failure.related.push((place, message));
        self
    }

    #[cold]
    pub(crate) fn within(mut self, place: Place, frame: impl FnOnce() -> String) -> Halt {
        if self.0.failure.backtrace.len() < MAX_BACKTRACE {
            self.0.failure.backtrace.push((place, frame()));
        } else {
            self.0.frames_left_out += 1;
        }
        self
    }

    /// The failure, and the fault behind it if that is still to be found.
    pub(crate) fn finish(self) -> (Failure, Option<u64>) {
        let Inner { mut failure, fault, frames_left_out, .. } = *self.0;
        if let Some((_, last)) = failure.backtrace.last_mut().filter(|_| frames_left_out > 0) {
            *last += &format!(", and {frames_left_out} more");
        }
        (failure, fault)
    }
}
