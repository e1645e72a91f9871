//! Representations and versions.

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
    // These came between 0.25.27 and 0.25.32.
    Provenance,
    AssertWithoutLocation,
    Splices,
    ArrayBeforePermutation,
    BitCastConversions,
    OperatorsAfterBody,
    // These came between 0.25.32 and 0.27.1.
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

/// The forms that a file was seen to use, and those of which it was seen to use the older variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    new: u32,
    old: u32,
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
}

const FIRST_CHANGES: u32 = Form::NameSource.bit() - 1;

impl Dialect {
    pub fn saw(&mut self, form: Form) {
        self.new |= form.bit();
    }

    pub fn saw_older(&mut self, form: Form) {
        self.old |= form.bit();
    }

    pub fn merge(&mut self, other: Dialect) {
        self.new |= other.new;
        self.old |= other.old;
    }

    /// Whether the file's compiler reads this form. Where the file does not show it, its other forms
    /// give the release, and without any sign it is the latest.
    pub fn has(self, form: Form) -> bool {
        if (self.new | self.old) & form.bit() != 0 {
            return self.new & form.bit() != 0;
        }
        if form.bit() & FIRST_CHANGES == 0 {
            return self.old == 0;
        }
        self.old & FIRST_CHANGES == 0 && (self.old == 0 || self.new & (Form::Soac.bit() - 1) != 0)
    }

    /// Whether the file itself uses this form.
    pub fn shows(self, form: Form) -> bool {
        self.new & form.bit() != 0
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
