//! Representations, and the forms that a file uses.

use crate::{Construct, Constructs, Family, Release, Releases, Rule};

/// Which constructs a program may use. The extension of a dump names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rep {
    Soacs,
    Seq,
    Mc,
    Gpu,
    SeqMem,
    McMem,
    GpuMem,
}

/// Something that changed between versions of the compiler, named after its newer form, or that sets
/// a representation apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    // These stand for a `Construct`, which says when each came.
    Provenance,
    AssertWithoutLocation,
    Splices,
    ArrayBeforePermutation,
    BitCastConversions,
    OperatorsAfterBody,
    NameSource,
    SingleEntryResult,
    PostLambda,
    ScanPostLambda,
    DerivativeShape,
    NoScatter,
    /// The checker no longer looks at the types of certificates and loop bounds, nor at what loops
    /// consume. No text shows this, so it is always inferred.
    LenientChecks,
    // These tell the representations apart.
    Soac,
    MulticoreOp,
    GpuOp,
    Memory,
    DeviceMemory,
    /// Patterns say what they alias, as in the dump of a pass that failed.
    Aliases,
}

/// What a file was seen to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    constructs: Constructs,
    /// The forms that were seen, and those of which the older variant was, where no construct says so.
    new: u32,
    old: u32,
    /// Overrides what the constructs point to.
    release: Option<Release>,
}

impl Rep {
    pub const ALL: [Rep; 7] = [Rep::Soacs, Rep::Seq, Rep::Mc, Rep::Gpu, Rep::SeqMem, Rep::McMem, Rep::GpuMem];

    /// As in `.fut_gpu_mem`, without the `.fut_`.
    pub fn name(self) -> &'static str {
        ["soacs", "seq", "mc", "gpu", "seq_mem", "mc_mem", "gpu_mem"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Rep> {
        Rep::ALL.into_iter().find(|rep| rep.name() == name)
    }

    pub fn from_extension(extension: &str) -> Option<Rep> {
        Rep::from_name(extension.strip_prefix("fut_")?)
    }

    pub fn has_memory(self) -> bool {
        matches!(self, Rep::SeqMem | Rep::McMem | Rep::GpuMem)
    }

    pub fn has_soacs(self) -> bool {
        matches!(self, Rep::Soacs | Rep::Mc | Rep::Gpu)
    }

    pub fn has(self, family: Family) -> bool {
        match family {
            Family::Core => true,
            Family::Soac | Family::Derivative => self.has_soacs(),
            Family::Kernel => self.is_gpu() || self.is_multicore(),
            Family::Multicore => self.is_multicore(),
            Family::Gpu => self.is_gpu(),
            Family::Memory => self.has_memory(),
        }
    }

    pub fn is_gpu(self) -> bool {
        matches!(self, Rep::Gpu | Rep::GpuMem)
    }

    pub fn is_multicore(self) -> bool {
        matches!(self, Rep::Mc | Rep::McMem)
    }
}

impl Form {
    const fn bit(self) -> u32 {
        1 << self as u32
    }

    /// The older variant and the newer.
    fn constructs(self) -> (Option<Construct>, Option<Construct>) {
        use Construct as C;
        let (older, newer) = match self {
            Form::AssertWithoutLocation => (C::AssertWithLocation, C::AssertWithoutLocation),
            Form::Splices => (C::ReshapeToShape, C::Splices),
            Form::ArrayBeforePermutation => (C::PermutationFirst, C::PermutationLast),
            Form::BitCastConversions => (C::BitCastCalls, C::BitCastConversions),
            Form::OperatorsAfterBody => (C::OperatorsBeforeBody, C::OperatorsAfterBody),
            Form::SingleEntryResult => (C::ResultsInBraces, C::SingleResult),
            Form::PostLambda => (C::NoLastLambda, C::LastLambda),
            Form::ScanPostLambda => (C::ScanWithoutLambda, C::ScanWithLambda),
            Form::DerivativeShape => (C::DerivativeWithoutShape, C::DerivativeWithShape),
            Form::Provenance => return (None, Some(C::Provenance)),
            Form::NameSource => return (None, Some(C::NameSource)),
            Form::Aliases => return (None, Some(C::Aliases)),
            Form::NoScatter => return (Some(C::Scatter), None),
            Form::LenientChecks
            | Form::Soac
            | Form::MulticoreOp
            | Form::GpuOp
            | Form::Memory
            | Form::DeviceMemory => {
                return (None, None);
            }
        };
        (Some(older), Some(newer))
    }

    fn is_in(self, release: Release) -> bool {
        match self.constructs() {
            (_, Some(newer)) => newer.releases().contains(release),
            (Some(older), None) => !older.releases().contains(release),
            (None, None) => {
                self != Form::LenientChecks || !Rule::CertificateTypes.releases().contains(release)
            }
        }
    }
}

impl Dialect {
    /// The same representation, in the forms of this release.
    pub fn for_release(self, release: Release) -> Dialect {
        let representation = [Form::Soac, Form::MulticoreOp, Form::GpuOp, Form::Memory, Form::DeviceMemory];
        let new = self.new & representation.into_iter().map(Form::bit).sum::<u32>();
        Dialect { new, release: Some(release), ..Dialect::default() }
    }

    pub fn saw(&mut self, form: Form) {
        match form.constructs() {
            (_, Some(newer)) => self.saw_construct(newer),
            (_, None) => self.new |= form.bit(),
        }
    }

    pub fn saw_older(&mut self, form: Form) {
        match form.constructs() {
            (Some(older), _) => self.saw_construct(older),
            (None, _) => self.old |= form.bit(),
        }
    }

    pub fn saw_construct(&mut self, construct: Construct) {
        self.constructs.insert(construct);
    }

    pub fn merge(&mut self, other: Dialect) {
        self.constructs = self.constructs.union(other.constructs);
        self.new |= other.new;
        self.old |= other.old;
        self.release = self.release.or(other.release);
    }

    pub fn constructs(self) -> Constructs {
        self.constructs
    }

    /// Those that have every form of the file.
    pub fn releases(self) -> Releases {
        self.constructs.releases()
    }

    /// The release that the file is most likely for. Without any sign, it is the latest.
    pub fn release(self) -> Release {
        // A form that is known to be lacking counts as a construct that ended when it came.
        let mut signs = self.constructs;
        for (form, sign) in
            [(Form::NameSource, Construct::Scatter), (Form::Provenance, Construct::AssertWithLocation)]
        {
            if self.old & form.bit() != 0 {
                signs.insert(sign);
            }
        }
        self.release.unwrap_or_else(|| signs.likeliest_release())
    }

    /// Whether the file's compiler reads this form. Where the file does not show it, its [release](Dialect::release)
    /// decides.
    pub fn has(self, form: Form) -> bool {
        let shows_older = || {
            self.old & form.bit() != 0 || form.constructs().0.is_some_and(|it| self.constructs.contains(it))
        };
        self.shows(form) || (!shows_older() && form.is_in(self.release()))
    }

    /// Whether the file itself uses this form.
    pub fn shows(self, form: Form) -> bool {
        self.new & form.bit() != 0 || form.constructs().1.is_some_and(|it| self.constructs.contains(it))
    }

    /// The representation that the file's constructs point to.
    pub fn rep(self) -> Rep {
        let gpu = self.shows(Form::GpuOp) || self.shows(Form::DeviceMemory);
        match (self.shows(Form::Memory), gpu, self.shows(Form::MulticoreOp)) {
            (true, true, _) => Rep::GpuMem,
            (true, false, true) => Rep::McMem,
            (true, false, false) => Rep::SeqMem,
            (false, true, _) => Rep::Gpu,
            (false, false, true) => Rep::Mc,
            (false, false, false) => Rep::Soacs,
        }
    }
}
