//! Entry points: how source-level values map onto the flat parameters and results of a function.

use std::sync::Arc;

use itertools::Itertools;

use crate::{Function, OwnerId, Part, PrimType, Program, Symbol, Text, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub name: Text,
    pub part: Part,
    pub params: Vec<Field>,
    pub results: Vec<EntryType>,
    /// 0.25 has a list of results in braces. Later versions have one, which may be a tuple.
    pub results_in_braces: bool,
    pub doc: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: Symbol,
    pub ty: EntryType,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryType {
    pub kind: EntryTypeKind,
    pub unique: bool,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryTypeKind {
    Value(ValueType),
    Opaque(Text),
    Missing,
}

/// `[][]u8`. Only here does the IR say that an integer is unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueType {
    pub element: PrimType,
    pub unsigned: bool,
    pub rank: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpaqueTypeDef {
    pub id: OwnerId,
    pub name: Text,
    pub ty: OpaqueType,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OpaqueType {
    Record(Vec<Field>),
    /// `values` starts with the tag, if there is more than one variant.
    Sum {
        values: Vec<EntryType>,
        variants: Vec<Variant>,
    },
    Array {
        rank: usize,
        element: EntryType,
        values: Vec<EntryType>,
    },
    RecordArray {
        rank: usize,
        element: EntryType,
        fields: Vec<Field>,
    },
    /// Only in 0.25.
    Blob(Vec<EntryType>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    pub name: Symbol,
    /// Each payload, with the indices of the sum's values that hold it.
    pub payloads: Vec<(EntryType, Vec<usize>)>,
}

/// The values that an entry point reads and writes, in order. Records, tuples and sums are flattened.
/// Of the function's other parameters, a size is that of an array which mentions it, and a memory
/// block is that of its array. A `unit`, which stands for `()`, is neither read nor written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interface {
    pub inputs: Vec<InterfaceValue>,
    pub outputs: Vec<InterfaceValue>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InterfaceValue {
    /// Such as `xs` or `point.x`. For a result it starts with its position.
    pub path: String,
    pub ty: ValueType,
    /// The index of the function's parameter or result.
    pub index: usize,
    /// The type in the header that it comes from.
    pub part: Part,
}

/// The header of an entry point does not describe its function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct HeaderMismatch {
    pub message: String,
    pub part: Part,
}

impl ValueType {
    const UNIT: ValueType = ValueType { element: PrimType::Unit, unsigned: false, rank: 0 };

    pub fn element_name(self) -> String {
        if self.unsigned { self.element.name().replacen('i', "u", 1) } else { self.element.name().to_owned() }
    }

    /// Reads the name of a scalar type, such as `u8`.
    pub fn from_element_name(name: &str, rank: usize) -> Option<ValueType> {
        let unsigned = matches!(name, "u8" | "u16" | "u32" | "u64");
        let element =
            PrimType::from_name(&if unsigned { name.replacen('u', "i", 1) } else { name.to_owned() })?;
        Some(ValueType { element, unsigned, rank })
    }
}

impl std::fmt::Display for ValueType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", "[]".repeat(self.rank), self.element_name())
    }
}

impl EntryPoint {
    pub fn interface(&self, function: &Function, program: &Program) -> Result<Interface, HeaderMismatch> {
        self.interface_with(function, program.types.as_deref().unwrap_or_default())
    }

    pub fn interface_with(
        &self,
        function: &Function,
        types: &[Arc<OpaqueTypeDef>],
    ) -> Result<Interface, HeaderMismatch> {
        let signature = &function.signature;
        let params: Vec<&Type> = signature.params.iter().map(|param| &param.ty).collect();
        let results: Vec<&Type> = signature.returns.iter().map(|result| &result.ty).collect();
        let inputs = self.params.iter().map(|param| (param.name.to_string(), &param.ty));
        let outputs = self.results.iter().enumerate().map(|(index, ty)| (index.to_string(), ty));
        let mut interface = Interface {
            inputs: self.assign(inputs, &params, "parameter", types)?,
            outputs: self.assign(outputs, &results, "result", types)?,
        };
        let (context, values) = signature.params.split_at(params.len() - interface.inputs.len());
        let sizes: crate::TagSet = values
            .iter()
            .flat_map(|value| value.ty.shape())
            .filter_map(|size| Some(size.as_var()?.tag))
            .collect();
        match context.iter().find(|param| !param.ty.is_mem() && !sizes.contains(&param.name.tag)) {
            Some(param) => Err(HeaderMismatch {
                message: format!(
                    "the header has nothing for `{}`, and it is not the size of an input",
                    param.name
                ),
                part: param.name.part,
            }),
            None => {
                let is_something = |value: &InterfaceValue| value.ty != ValueType::UNIT;
                interface.inputs.retain(is_something);
                interface.outputs.retain(is_something);
                Ok(interface)
            }
        }
    }

    /// Matches the values of the header with the last of the `flat` types.
    fn assign<'a>(
        &self,
        header: impl Iterator<Item = (String, &'a EntryType)>,
        flat: &[&Type],
        what: &str,
        types: &[Arc<OpaqueTypeDef>],
    ) -> Result<Vec<InterfaceValue>, HeaderMismatch> {
        let mut flattener =
            Flattener { values: Vec::new(), limit: flat.len(), depth: 0, opened: 0, what, part: self.part };
        for (path, ty) in header {
            flattener.part = ty.part;
            flattener.flatten(path, ty, types)?;
        }
        let mut values = flattener.values;
        let first = flat.len() - values.len();
        for (value, index) in values.iter_mut().zip(first..) {
            value.index = index;
            let (path, ty, actual) = (&value.path, value.ty, flat[index]);
            if !actual.is_missing() && (actual.element(), actual.rank()) != (Some(ty.element), ty.rank) {
                let message = format!(
                    "the header says that {what} `{path}` is `{ty}`, but the function has `{}`",
                    actual.plain()
                );
                return Err(HeaderMismatch { message, part: value.part });
            }
        }
        match flat[..first].iter().find(|ty| !ty.is_mem() && !ty.agrees_with(&Type::I64)) {
            Some(ty) => {
                let message = format!("the header has nothing for this {what} of type `{}`", ty.plain());
                Err(HeaderMismatch { message, part: ty.part })
            }
            None => Ok(values),
        }
    }
}

/// How deep opaque types may nest.
const MAX_TYPE_DEPTH: usize = 500;

struct Flattener<'a> {
    values: Vec<InterfaceValue>,
    limit: usize,
    /// How many opaque types are open, and how many have been so far.
    depth: usize,
    opened: usize,
    what: &'a str,
    part: Part,
}

impl Flattener<'_> {
    fn flatten(
        &mut self,
        path: String,
        ty: &EntryType,
        types: &[Arc<OpaqueTypeDef>],
    ) -> Result<(), HeaderMismatch> {
        let part = self.part;
        let mismatch = |message: String| Err(HeaderMismatch { message, part });
        let name = match &ty.kind {
            EntryTypeKind::Value(_) if self.values.len() == self.limit => {
                return mismatch(format!(
                    "the header needs more than the function's {} {}s",
                    self.limit, self.what
                ));
            }
            &EntryTypeKind::Value(ty) => {
                self.values.push(InterfaceValue { path, ty, index: 0, part });
                return Ok(());
            }
            EntryTypeKind::Missing => return mismatch("the header is incomplete".to_owned()),
            EntryTypeKind::Opaque(name) => name,
        };
        // A type may only use earlier ones, so this ends.
        let Some(position) = types.iter().position(|def| def.name == *name) else {
            return mismatch(format!("the opaque type \"{name}\" is not defined"));
        };
        // Types that hold no value could be met any number of times before `limit` is reached.
        if self.depth == MAX_TYPE_DEPTH || self.opened > (self.limit + 1) * MAX_TYPE_DEPTH {
            return mismatch(format!("the opaque type \"{name}\" is nested too deep in the header"));
        }
        (self.depth, self.opened) = (self.depth + 1, self.opened + 1);
        self.open(path, ty, &types[position].ty, &types[..position])?;
        self.depth -= 1;
        Ok(())
    }

    fn open(
        &mut self,
        path: String,
        ty: &EntryType,
        definition: &OpaqueType,
        earlier: &[Arc<OpaqueTypeDef>],
    ) -> Result<(), HeaderMismatch> {
        match definition {
            OpaqueType::Record(fields) if fields.is_empty() => {
                self.flatten(path, &EntryType { kind: EntryTypeKind::Value(ValueType::UNIT), ..*ty }, earlier)
            }
            OpaqueType::Record(fields) | OpaqueType::RecordArray { fields, .. } => fields
                .iter()
                .try_for_each(|field| self.flatten(format!("{path}.{}", field.name), &field.ty, earlier)),
            OpaqueType::Sum { values, variants } => {
                let mut owners = vec![String::new(); values.len()];
                for Variant { name, payloads } in variants {
                    let slots = payloads.iter().flat_map(|(_, slots)| slots).unique();
                    slots
                        .filter(|&&slot| slot < values.len())
                        .for_each(|&slot| owners[slot] += &format!("#{name}"));
                }
                values.iter().zip(&owners).try_for_each(|(value, owners)| {
                    self.flatten(
                        format!("{path}.{}", if owners.is_empty() { "tag" } else { owners }),
                        value,
                        earlier,
                    )
                })
            }
            OpaqueType::Array { values, .. } | OpaqueType::Blob(values) => values
                .iter()
                .enumerate()
                .try_for_each(|(index, value)| self.flatten(format!("{path}.{index}"), value, earlier)),
        }
    }
}
