//! The types and entry points that a caller sees, each with the scalars and arrays that it consists of.

use ir::{
    Attr, EntryPoint, EntryType, EntryTypeKind, Field, HeaderMismatch, OpaqueType, OpaqueTypeDef, PrimType,
    Program, Release, Text, ValueType,
};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;

/// An index into [`Api::types`].
pub(super) type TypeId = usize;

/// A server knows these even if no entry point has them.
const SCALARS: [&str; 12] =
    ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64", "bool"];

pub(super) struct Api<'a> {
    pub(super) release: Release,
    pub(super) types: Vec<ApiType>,
    /// In the order of `rt_entries`.
    pub(super) entries: Vec<Entry<'a>>,
    pub(super) warnings: Vec<String>,
    transparent: FxHashMap<String, TypeId>,
    opaque: FxHashMap<Text, TypeId>,
}

pub(super) struct ApiType {
    pub(super) name: String,
    pub(super) leaves: Vec<ValueType>,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    Scalar,
    ArrayOfScalars(Elements),
    Record(Vec<Member>),
    Sum(Vec<Variant>),
    ArrayOfRecords(Elements, Vec<Member>),
    ArrayOfOpaques(Elements),
    /// It can only be passed on, stored and restored.
    Closed,
}

#[derive(Clone, Copy)]
pub(super) struct Elements {
    pub(super) rank: usize,
    pub(super) ty: TypeId,
}

/// A field, or a payload, which is named by its position.
pub(super) struct Member {
    pub(super) name: String,
    pub(super) ty: TypeId,
    /// Of its leaves, among those of the whole.
    pub(super) positions: Vec<usize>,
}

pub(super) struct Variant {
    pub(super) name: String,
    pub(super) payloads: Vec<Member>,
}

pub(super) struct Entry<'a> {
    pub(super) header: &'a EntryPoint,
    pub(super) inputs: Vec<Port>,
    pub(super) outputs: Vec<Port>,
    pub(super) attributes: Vec<String>,
    pub(super) tuning_params: Vec<String>,
}

pub(super) struct Port {
    pub(super) ty: TypeId,
    pub(super) unique: bool,
}

impl<'a> Api<'a> {
    pub(super) fn new(program: &'a Program, release: Release) -> Result<Api<'a>, Error> {
        let mut api = Api {
            release,
            types: Vec::new(),
            entries: Vec::new(),
            warnings: Vec::new(),
            transparent: FxHashMap::default(),
            opaque: FxHashMap::default(),
        };
        for scalar in SCALARS.into_iter().filter_map(|name| ValueType::from_element_name(name, 0)) {
            api.add_transparent(scalar);
        }
        api.add_opaque_types(program);
        api.add_entries(program)?;
        Ok(api)
    }

    /// Whether an entry point has one result, which may be a tuple, and not a list of them.
    pub(super) fn has_single_results(&self) -> bool {
        self.release >= Release::V0_26_1
    }

    fn add_entries(&mut self, program: &'a Program) -> Result<(), Error> {
        let params = program.tuning_params();
        let entry_names: FxHashSet<_> =
            program.entry_points().map(|(_, function)| function.tuning_name()).collect();
        for (header, function) in program.entry_points() {
            let refusal = |message| Error::Header {
                entry: header.name.clone(),
                mismatch: HeaderMismatch { message, part: header.part },
            };
            if self.has_single_results() && header.results.len() != 1 {
                let release = self.release;
                return Err(refusal(format!(
                    "the API of {release} needs one result, which `opt --futhark-version {release}` makes of several"
                )));
            }
            let mut port = |ty: &EntryType| match self.resolve(ty) {
                Some(id) => Ok(Port { ty: id, unique: ty.unique }),
                None => Err(refusal("it has a type that is not defined".to_owned())),
            };
            let is_of_other_entry = |owner| owner != function.tuning_name() && entry_names.contains(&owner);
            let tuning_params = params.iter().filter(|param| !param.owner.is_some_and(is_of_other_entry));
            let entry = Entry {
                header,
                inputs: header.params.iter().map(|param| port(&param.ty)).try_collect()?,
                outputs: header.results.iter().map(port).try_collect()?,
                attributes: function.attrs.iter().map(attribute).collect(),
                tuning_params: tuning_params.map(ToString::to_string).collect(),
            };
            self.entries.push(entry);
        }
        Ok(())
    }

    fn add_opaque_types(&mut self, program: &Program) {
        // A larger type is in no entry point, and nested records can double in size with each line.
        let signatures = program.entry_points().map(|(_, function)| &function.signature);
        let most_leaves =
            signatures.map(|signature| signature.params.len().max(signature.returns.len())).max();
        let mut added: Vec<(TypeId, &OpaqueTypeDef)> = Vec::new();
        for definition in program.types.iter().flatten().unique_by(|definition| &definition.name) {
            if let Some(leaves) = self.leaves_of(&definition.ty, most_leaves.unwrap_or_default()) {
                self.opaque.insert(definition.name.clone(), self.types.len());
                added.push((self.types.len(), definition));
                self.types.push(ApiType { name: definition.name.to_string(), leaves, kind: Kind::Closed });
            }
        }
        // The element of an array may be defined after it.
        for (id, definition) in added {
            match self.kind_of(id, &definition.ty) {
                Some(kind) => self.types[id].kind = kind,
                None => self.warnings.push(format!(
                    "the values of the type \"{}\" do not fit its parts, so the API cannot take it apart",
                    definition.name
                )),
            }
        }
    }

    fn add_transparent(&mut self, ty: ValueType) -> TypeId {
        let name = ty.to_string();
        if let Some(&id) = self.transparent.get(&name) {
            return id;
        }
        let kind = match ty.rank {
            0 => Kind::Scalar,
            rank => {
                Kind::ArrayOfScalars(Elements { rank, ty: self.add_transparent(ValueType { rank: 0, ..ty }) })
            }
        };
        self.transparent.insert(name.clone(), self.types.len());
        self.types.push(ApiType { name, leaves: vec![ty], kind });
        self.types.len() - 1
    }

    fn resolve(&mut self, ty: &EntryType) -> Option<TypeId> {
        match &ty.kind {
            &EntryTypeKind::Value(ty) => Some(self.add_transparent(ty)),
            EntryTypeKind::Opaque(name) => self.opaque.get(name).copied(),
            EntryTypeKind::Missing => None,
        }
    }

    fn leaves_of(&self, definition: &OpaqueType, most: usize) -> Option<Vec<ValueType>> {
        let parts: Vec<&EntryType> = match definition {
            OpaqueType::Record(fields) if fields.is_empty() => {
                return Some(vec![ValueType { element: PrimType::Unit, unsigned: false, rank: 0 }]);
            }
            OpaqueType::Record(fields) | OpaqueType::RecordArray { fields, .. } => {
                fields.iter().map(|field| &field.ty).collect()
            }
            OpaqueType::Sum { values, .. } | OpaqueType::Array { values, .. } | OpaqueType::Blob(values) => {
                values.iter().collect()
            }
        };
        let mut leaves = Vec::new();
        for part in parts {
            match &part.kind {
                &EntryTypeKind::Value(leaf) => leaves.push(leaf),
                EntryTypeKind::Opaque(name) => leaves.extend(&self.types[*self.opaque.get(name)?].leaves),
                EntryTypeKind::Missing => return None,
            }
            if leaves.len() > most {
                return None;
            }
        }
        Some(leaves)
    }

    /// `None` if the definition contradicts itself, so that the runtime would misread a value.
    fn kind_of(&mut self, id: TypeId, definition: &OpaqueType) -> Option<Kind> {
        Some(match definition {
            OpaqueType::Record(fields) => Kind::Record(self.fields(fields)?),
            OpaqueType::Sum { variants, .. } => Kind::Sum(self.variants(id, variants)?),
            OpaqueType::Array { rank, element, .. } => {
                Kind::ArrayOfOpaques(self.elements(id, *rank, element)?)
            }
            OpaqueType::RecordArray { rank, element, fields } => {
                Kind::ArrayOfRecords(self.elements(id, *rank, element)?, self.fields(fields)?)
            }
            OpaqueType::Blob(_) => Kind::Closed,
        })
    }

    fn fields(&mut self, fields: &[Field]) -> Option<Vec<Member>> {
        let mut next = 0..;
        let member = |field: &Field| {
            let ty = self.resolve(&field.ty)?;
            let positions = next.by_ref().take(self.types[ty].leaves.len()).collect();
            Some(Member { name: field.name.to_string(), ty, positions })
        };
        fields.iter().map(member).collect()
    }

    fn variants(&mut self, sum: TypeId, variants: &[ir::Variant]) -> Option<Vec<Variant>> {
        let leaves = self.types[sum].leaves.clone();
        let has_tag = variants.len() > 1;
        if variants.is_empty() || has_tag && leaves.first()?.rank > 0 {
            return None;
        }
        let mut payload = |(index, (ty, positions)): (usize, &(EntryType, Vec<usize>))| {
            let ty = self.resolve(ty)?;
            let held = positions.iter().map(|&at| leaves.get(at).copied().filter(|_| at > 0 || !has_tag));
            let fits = have_one_layout(&held.collect::<Option<Vec<_>>>()?, 0, &self.types[ty].leaves);
            fits.then(|| Member { name: index.to_string(), ty, positions: positions.clone() })
        };
        let variant = |variant: &ir::Variant| {
            let payloads = variant.payloads.iter().enumerate().map(&mut payload).collect::<Option<_>>()?;
            Some(Variant { name: variant.name.to_string(), payloads })
        };
        variants.iter().map(variant).collect()
    }

    fn elements(&mut self, array: TypeId, rank: usize, element: &EntryType) -> Option<Elements> {
        let ty = self.resolve(element)?;
        let leaves = &self.types[array].leaves;
        let fits = rank > 0 && !leaves.is_empty() && have_one_layout(leaves, rank, &self.types[ty].leaves);
        fits.then_some(Elements { rank, ty })
    }
}

impl Kind {
    pub(super) fn elements(&self) -> Option<Elements> {
        match *self {
            Kind::ArrayOfScalars(elements)
            | Kind::ArrayOfRecords(elements, _)
            | Kind::ArrayOfOpaques(elements) => Some(elements),
            _ => None,
        }
    }
}

/// Whether the `outer` leaves are the `inner` ones with `rank` more dimensions. Variants share leaves that differ in sign.
fn have_one_layout(outer: &[ValueType], rank: usize, inner: &[ValueType]) -> bool {
    let layouts = outer.iter().map(|leaf| (leaf.element, leaf.rank.checked_sub(rank)));
    layouts.eq(inner.iter().map(|leaf| (leaf.element, Some(leaf.rank))))
}

fn attribute(attr: &Attr) -> String {
    match attr {
        Attr::Name(name) => name.to_string(),
        Attr::Int(value) => value.to_string(),
        Attr::Call(name, args) => format!("{name}({})", args.iter().map(attribute).join(", ")),
    }
}
