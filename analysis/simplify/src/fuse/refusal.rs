//! Why two SOACs stay apart.

use std::sync::Arc;

use ir::{OwnerId, Stm};

use crate::Pass;
use crate::record::Refused;

#[derive(Clone, Copy)]
pub(super) enum Refusal {
    AlsoUsed(OwnerId),
    /// The consumer wants all of a result, and not only its rows.
    UsedWhole,
    /// The consumer needs this statement, which needs the producer.
    NeededBetween(OwnerId),
    ConsumedBetween(OwnerId),
    ConsumedByConsumer,
    Attributes,
    Widths,
    Scanned,
    /// The rows of the result are not known until the producer ends.
    Unfinished,
    /// No SOAC does the work of both.
    Kinds,
    TooFar,
    TooLarge,
}

impl Refusal {
    /// What is said of the array. The second text leads on to the consumer.
    pub(super) fn in_words(self, consumer: &Arc<Stm>) -> Refused {
        let (reason, statement, link) = match self {
            Refusal::AlsoUsed(user) => ("also used", Some(user), "besides by"),
            Refusal::UsedWhole => ("a whole result of its SOAC is needed", None, "by"),
            Refusal::NeededBetween(between) => {
                ("a result of its SOAC is needed in between", Some(between), "before")
            }
            Refusal::ConsumedBetween(between) => {
                ("its input is consumed in between", Some(between), "before")
            }
            Refusal::ConsumedByConsumer => ("its input is consumed", None, "by"),
            Refusal::Attributes => ("its attributes differ", None, "from those of"),
            Refusal::Widths => ("its width differs", None, "from that of"),
            Refusal::Scanned => ("a scan cannot", None, "feed"),
            Refusal::Unfinished => ("it must be complete", None, "before"),
            Refusal::Kinds => ("no SOAC does both its work", None, "and that of"),
            Refusal::TooLarge => ("too much is merged already", None, "to join"),
            Refusal::TooFar => ("too far", None, "from"),
        };
        Refused {
            pass: Pass::Fuse,
            text: format!("not fused: {reason}"),
            statement: statement.filter(|&statement| statement != OwnerId::NONE),
            other: Some((link, consumer.clone())),
        }
    }
}
