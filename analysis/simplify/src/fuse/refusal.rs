//! Why two SOACs stay apart.

use ir::OwnerId;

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
    /// The remark on the array, and the statement that it is about.
    pub(super) fn remark(self, consumer: OwnerId) -> (String, Option<OwnerId>) {
        let consumer = Some(consumer);
        let (reason, statement) = match self {
            Refusal::AlsoUsed(user) => ("also used", Some(user)),
            Refusal::UsedWhole => ("a whole result of its SOAC is needed", consumer),
            Refusal::NeededBetween(between) => ("a result of its SOAC is needed in between", Some(between)),
            Refusal::ConsumedBetween(between) => ("its input is consumed in between", Some(between)),
            Refusal::ConsumedByConsumer => ("its input is consumed by the SOAC", consumer),
            Refusal::Attributes => ("its attributes differ from those of the SOAC", consumer),
            Refusal::Widths => ("its width differs from that of the SOAC", consumer),
            Refusal::Scanned => ("a scan cannot feed the SOAC", consumer),
            Refusal::Unfinished => ("it must be complete before the SOAC", consumer),
            Refusal::Kinds => ("no SOAC does both its work and that of the one", consumer),
            Refusal::TooLarge => ("too much is merged already", None),
            Refusal::TooFar => ("too far from the SOAC", consumer),
        };
        (format!("not fused: {reason}"), statement.filter(|&statement| statement != OwnerId::NONE))
    }
}
