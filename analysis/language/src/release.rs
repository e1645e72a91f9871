//! The releases of the Futhark compiler.

use std::fmt;
use std::str::FromStr;

macro_rules! releases {
    ($($release:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Release { $($release,)* }

        impl Release {
            /// The oldest is first.
            pub const ALL: &[Release] = &[$(Release::$release,)*];

            pub fn name(self) -> &'static str {
                match self { $(Release::$release => $name,)* }
            }
        }
    };
}

releases! {
    V0_25_27 "0.25.27",
    V0_25_28 "0.25.28",
    V0_25_29 "0.25.29",
    V0_25_30 "0.25.30",
    V0_25_31 "0.25.31",
    V0_25_32 "0.25.32",
    V0_25_33 "0.25.33",
    V0_25_34 "0.25.34",
    V0_25_35 "0.25.35",
    V0_25_36 "0.25.36",
    V0_25_37 "0.25.37",
    V0_26_1 "0.26.1",
    V0_26_2 "0.26.2",
    V0_26_3 "0.26.3",
    V0_26_4 "0.26.4",
    V0_27_1 "0.27.1",
}

/// Releases that follow each other, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Releases {
    start: u8,
    end: u8,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("`{0}` is none of the releases from {first} to {last}", first = Release::ALL[0], last = Release::LATEST)]
pub struct UnknownRelease(String);

impl Release {
    pub const LATEST: Release = Release::ALL[Release::ALL.len() - 1];

    /// Whether it numbers its fresh names from 0 when it reads IR, whatever tags the file has.
    pub fn needs_large_tags(self) -> bool {
        !crate::Construct::NameSource.releases().contains(self)
    }
}

impl Releases {
    pub const ALL: Releases = Releases { start: 0, end: Release::ALL.len() as u8 };

    pub const fn since(first: Release) -> Releases {
        Releases { start: first as u8, ..Releases::ALL }
    }

    pub const fn before(end: Release) -> Releases {
        Releases { end: end as u8, ..Releases::ALL }
    }

    pub fn contains(self, release: Release) -> bool {
        (self.start..self.end).contains(&(release as u8))
    }

    pub fn intersection(self, other: Releases) -> Releases {
        Releases { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    /// The oldest and the newest. `None` if there is none.
    pub fn bounds(self) -> Option<(Release, Release)> {
        let all = Release::ALL.get(usize::from(self.start)..usize::from(self.end))?;
        Some((*all.first()?, *all.last()?))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Such as "0.25.33 and later".
impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bounds() {
            None => f.write_str("no release"),
            Some(_) if *self == Releases::ALL => f.write_str("all releases"),
            Some((first, Release::LATEST)) => write!(f, "{first} and later"),
            Some((_, last)) if self.start == 0 => write!(f, "{last} and earlier"),
            Some((first, last)) if first == last => write!(f, "{first}"),
            Some((first, last)) => write!(f, "{first} to {last}"),
        }
    }
}

impl FromStr for Release {
    type Err = UnknownRelease;

    fn from_str(name: &str) -> Result<Release, UnknownRelease> {
        Release::ALL
            .iter()
            .copied()
            .find(|it| it.name() == name)
            .ok_or_else(|| UnknownRelease(name.to_owned()))
    }
}
