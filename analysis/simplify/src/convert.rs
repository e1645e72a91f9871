//! Writes a program in the forms of another release of the compiler.

mod headers;
mod soacs;

use std::collections::BTreeSet;
use std::sync::Arc;

use ir::prim::{BuiltinKind, ConvKind};
use ir::traverse::map_bodies;
use ir::*;

/// A compiler that [needs large tags](Release::needs_large_tags) makes fewer names than this for any real program.
pub const FIRST_LARGE_TAG: Tag = Tag(1_000_000);

/// Its own dumps start at about 5,000. A tag below this was not given by it, and may meet its fresh names.
pub const FIRST_SAFE_TAG: Tag = Tag(4_000);

/// The release lacks a construct, and has no other way to say the same.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("Futhark {release} has no counterpart of {}", construct.description())]
#[non_exhaustive]
pub struct NoCounterpart {
    pub construct: Construct,
    pub release: Release,
    /// The statement or item that has it.
    pub owner: OwnerId,
}

/// The program must be well typed.
pub fn convert(mut program: Program, release: Release) -> Result<Program, NoCounterpart> {
    program.forget_aliases();
    // What an old compiler has printed keeps its tags, so that mending one form in it changes little else.
    let lowest_tag =
        if program.dialect.release().needs_large_tags() { FIRST_SAFE_TAG } else { FIRST_LARGE_TAG };
    let hides_scans = soacs::would_fuse_scans_into_accumulators(&program, release);
    program.dialect = program.dialect.for_release(release);
    let mut converter = Converter { builder: Builder::new(&program), release, hides_scans };
    let mut constants = Body::new(std::mem::take(&mut program.consts), []);
    converter.body(&mut constants)?;
    program.consts = constants.stms;
    for function in program.functions.iter_mut().map(Arc::make_mut) {
        converter.builder.declare(&function.signature.params);
        converter.body(&mut function.body)?;
    }
    converter.headers(&mut program)?;
    if release.needs_large_tags() && !program.is_fragment() {
        raise_tags(&mut program, lowest_tag);
    }
    Ok(program)
}

/// If any tag is below `lowest`, adds [`FIRST_LARGE_TAG`] to each that is below that, or more where the sum is taken.
fn raise_tags(program: &mut Program, lowest: Tag) {
    let mut tags = BTreeSet::new();
    for_each_binder(program, |binding| _ = tags.insert(binding.name.tag));
    if tags.first().is_none_or(|&first| first >= lowest) {
        return;
    }
    let (mut raised, mut next) = (TagMap::default(), 0);
    for &tag in tags.range(..FIRST_LARGE_TAG) {
        let free = (next.max(tag.0 + FIRST_LARGE_TAG.0)..).find(|&new| !tags.contains(&Tag(new)));
        next = free.expect("there are fewer variables than tags") + 1;
        raised.insert(tag, Tag(next - 1));
    }
    retag(program, &|tag| raised.get(&tag).copied().unwrap_or(tag));
}

struct Converter {
    builder: Builder,
    release: Release,
    /// Whether a SOAC with accumulators must get its arrays through `opaque`, which stops fusion.
    hides_scans: bool,
}

impl Converter {
    fn has(&self, construct: Construct) -> bool {
        construct.is_read_by(self.release)
    }

    fn require(&self, construct: Option<Construct>, owner: OwnerId) -> Result<(), NoCounterpart> {
        let lacking = construct.filter(|&construct| !self.has(construct));
        lacking.map_or(Ok(()), |construct| Err(NoCounterpart { construct, release: self.release, owner }))
    }

    fn body(&mut self, body: &mut Body) -> Result<(), NoCounterpart> {
        let outer = self.builder.open();
        body.stms.drain(..).try_for_each(|stm| self.stm(Arc::unwrap_or_clone(stm)))?;
        body.stms = self.builder.close(outer);
        Ok(())
    }

    fn stm(&mut self, mut stm: Stm) -> Result<(), NoCounterpart> {
        let mut outcome = Ok(());
        map_bodies(&mut stm.exp, |scope, body| {
            scope.binders().for_each(|binder| self.builder.declare(std::slice::from_ref(binder)));
            outcome = outcome.and_then(|()| self.body(body));
        });
        outcome?;
        let provenance = stm.provenance.clone();
        stm.provenance = provenance.clone().filter(|_| self.has(Construct::Provenance));
        self.builder.attribute_to(&stm);
        match &mut stm.exp {
            Exp::Assert(assert) => {
                let location =
                    assert.location.take().or(provenance).unwrap_or_else(|| "unknown location".into());
                assert.location = self.has(Construct::AssertWithLocation).then_some(location);
            }
            Exp::Reshape(array, reshape) => {
                if matches!(reshape.kind, ReshapeKind::Splices(_)) != self.has(Construct::Splices) {
                    stm.exp = self.builder.reshape(*array, reshape.shape.clone(), reshape.is_coercion());
                }
            }
            Exp::Conv(op, value) if op.construct().is_some_and(|it| !self.has(it)) => {
                stm.exp = bit_cast_call(*op, *value)
            }
            Exp::Apply(apply) => match Builtin::from_name(apply.function.as_str()) {
                Some(builtin)
                    if let Some(op) = bit_cast(builtin).filter(|_| !self.has(Construct::BitCastCalls)) =>
                {
                    stm.exp = Exp::Conv(op, apply.args[0].value);
                }
                builtin => self.require(builtin.and_then(Builtin::construct), stm.id)?,
            },
            Exp::Op(_) => return self.op(stm),
            exp => self.require(exp.operation().and_then(Operation::construct), stm.id)?,
        }
        self.builder.emit(stm);
        Ok(())
    }
}

fn bit_cast(builtin: Builtin) -> Option<ConvOp> {
    let kind = match builtin.kind {
        BuiltinKind::ToBits => ConvKind::FpToBits,
        BuiltinKind::FromBits => ConvKind::BitsToFp,
        _ => return None,
    };
    kind.between(builtin.param_types()[0], builtin.result_type())
}

fn bit_cast_call(op: ConvOp, value: Operand) -> Exp {
    let builtin =
        Builtin::all().find(|&it| bit_cast(it) == Some(op)).expect("each bit cast was a function once");
    Exp::Apply(Box::new(Apply {
        function: builtin.to_string().into(),
        function_part: Part::WHOLE,
        args: vec![Argument { value, starred: false }],
        args_part: Part::WHOLE,
        returns: vec![Type::prim(op.to).into()],
        returns_part: Part::WHOLE,
        safe: true,
    }))
}
