//! What a semantic token can be marked as, beside its kind.

use std::ops::BitOrAssign;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    Declaration,
    Constant,
    Builtin,
    /// On the occurrence that consumes the variable, and no other.
    Consumed,
    Size,
    Certificate,
    Memory,
    Provenance,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers(u8);

impl Modifier {
    /// In the order of their bits.
    pub const ALL: [Modifier; 8] = {
        use Modifier::*;
        [Declaration, Constant, Builtin, Consumed, Size, Certificate, Memory, Provenance]
    };
}

impl Modifiers {
    pub fn bits(self) -> u32 {
        self.0.into()
    }

    pub(super) fn with(self, modifier: Modifier, applies: bool) -> Modifiers {
        Modifiers(self.0 | u8::from(applies) << modifier as u8)
    }
}

impl From<Modifier> for Modifiers {
    fn from(modifier: Modifier) -> Modifiers {
        Modifiers::default().with(modifier, true)
    }
}

impl BitOrAssign for Modifiers {
    fn bitor_assign(&mut self, other: Modifiers) {
        self.0 |= other.0;
    }
}
