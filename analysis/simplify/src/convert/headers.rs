//! `name_source`, the opaque types, and the headers of entry points.

use std::sync::Arc;

use ir::*;
use itertools::Itertools;

use super::{Converter, NoCounterpart};

impl Converter {
    pub(super) fn headers(&self, program: &mut Program) -> Result<(), NoCounterpart> {
        let next = self.builder.tags.next_tag();
        let source = program.name_source.unwrap_or(NameSource { id: OwnerId::NONE, next, part: Part::WHOLE });
        let has_source = self.has(Construct::NameSource) && !program.is_fragment();
        program.name_source = has_source.then_some(NameSource { next, ..source });
        for def in program.types.iter().flatten() {
            self.require(matches!(def.ty, OpaqueType::Blob(_)).then_some(Construct::OpaqueBlob), def.id)?;
        }
        for Function { id, entry, .. } in program.functions.iter_mut().map(Arc::make_mut) {
            let Some(entry) = entry else { continue };
            // Even `()` stands for one result of the function.
            self.require(entry.results.is_empty().then_some(Construct::ResultsInBraces), *id)?;
            entry.doc.take_if(|_| !self.has(Construct::EntryDocumentation));
            match (entry.results_in_braces, self.has(Construct::ResultsInBraces)) {
                (false, true) => {
                    take_tuple_apart(&mut entry.results, program.types.as_deref().unwrap_or_default())
                }
                (true, false) if entry.results.len() != 1 => {
                    entry.results = vec![tuple(&entry.results, program.types.get_or_insert_default())]
                }
                _ => {}
            }
            entry.results_in_braces = self.has(Construct::ResultsInBraces);
        }
        Ok(())
    }
}

/// The executables of these releases print the components of a tuple only if each is a result.
fn take_tuple_apart(results: &mut Vec<EntryType>, types: &[Arc<OpaqueTypeDef>]) {
    let [EntryType { kind: EntryTypeKind::Opaque(name), .. }] = &results[..] else { return };
    if let Some(OpaqueType::Record(fields)) = types.iter().find(|def| def.name == *name).map(|def| &def.ty)
        && !fields.is_empty()
        && fields.iter().enumerate().all(|(index, field)| field.name.as_str() == index.to_string())
    {
        *results = fields.iter().map(|field| field.ty.clone()).collect();
    }
}

/// Defines it, unless that has been done.
fn tuple(components: &[EntryType], types: &mut Vec<Arc<OpaqueTypeDef>>) -> EntryType {
    let show = |component: &EntryType| match &component.kind {
        EntryTypeKind::Value(value) => value.to_string(),
        EntryTypeKind::Opaque(name) => name.to_string(),
        EntryTypeKind::Missing => String::new(),
    };
    let name: Text = format!("({})", components.iter().map(show).join(", ")).into();
    if types.iter().all(|def| def.name != name) {
        let field = |(index, ty): (usize, &EntryType)| Field {
            name: index.to_string().into(),
            ty: EntryType { unique: false, ..ty.clone() },
        };
        let ty = OpaqueType::Record(components.iter().enumerate().map(field).collect());
        types.push(Arc::new(OpaqueTypeDef { id: OwnerId::NONE, name: name.clone(), ty }));
    }
    EntryType { kind: EntryTypeKind::Opaque(name), unique: false, part: Part::WHOLE }
}
