//! The top level: the header, opaque types and functions.

use super::Printer;
use crate::*;

impl Printer {
    pub(super) fn program(&mut self, program: &Program) {
        let gap = |p: &mut Printer| {
            p.line();
            p.line();
        };
        if let Some(source) = program.name_source {
            self.owned_by(source.id, |p| p.show(format_args!("name_source {{{}}}", source.next.0)));
            gap(self);
        }
        if let Some(types) = &program.types {
            self.put("types ");
            self.block(|p| p.join(types, Printer::line, |p, def| p.type_def(def)));
            gap(self);
        }
        self.join(&program.consts, Printer::line, |p, stm| p.stm(stm));
        if let Some((id, body)) = &program.pasted_results {
            self.line();
            self.owned_by(*id, |p| p.ending(body));
        }
        for function in &program.functions {
            // The compiler leaves room for constants after the types, even if there are none.
            if program.types.is_some() || !(self.text.is_empty() || self.text.ends_with('\n')) {
                gap(self);
            }
            self.function(function);
        }
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.line();
        }
    }

    pub(super) fn function(&mut self, function: &Function) {
        self.owned_by(function.id, |p| {
            p.attrs(&function.attrs);
            match &function.entry {
                Some(entry) => p.entry_header(entry),
                None => p.put("fun"),
            }
            p.signature(&function.signature);
            p.put(" = ");
            p.block(|p| p.body(&function.body));
        });
    }

    pub(super) fn signature(&mut self, signature: &Signature) {
        self.indented_line(|p| {
            p.mark(signature.name_part);
            p.show(signature.name);
            p.between(" (", ")", |p| p.column(&signature.params, Printer::binding));
            p.line();
            p.put(": ");
            p.tall_tuple(&signature.returns, |p, result| {
                p.mark(result.ty.part);
                p.return_type(result);
            });
        });
    }

    fn entry_header(&mut self, entry: &EntryPoint) {
        self.put("entry");
        self.arguments(|p| {
            p.quoted_name(&entry.name);
            p.comma_line();
            p.tall_tuple(&entry.params, Printer::field);
            p.comma_line();
            match &entry.results[..] {
                [result] if !entry.results_in_braces => p.entry_type(result),
                results => p.tall_tuple(results, Printer::entry_type),
            }
            if let Some(doc) = &entry.doc {
                p.comma_line();
                p.string(doc);
            }
        });
    }

    /// Unlike other strings, the names of types and entry points keep their Unicode.
    fn quoted_name(&mut self, name: &str) {
        let escaped = name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        self.between("\"", "\"", |p| p.put(&escaped));
    }

    fn field(&mut self, field: &Field) {
        self.show(format_args!("{}: ", field.name));
        self.entry_type(&field.ty);
    }

    pub(super) fn entry_type(&mut self, ty: &EntryType) {
        self.mark(ty.part);
        self.put(if ty.unique { "*" } else { "" });
        match &ty.kind {
            EntryTypeKind::Value(value) => self.show(value),
            EntryTypeKind::Missing => self.put("…"),
            EntryTypeKind::Opaque(name) => {
                self.put("opaque ");
                self.quoted_name(name);
            }
        }
    }

    fn type_def(&mut self, def: &OpaqueTypeDef) {
        let array_of = |p: &mut Printer, keyword: &str, rank: usize, element: &EntryType| {
            p.show(format_args!("{keyword} {rank}d "));
            if let EntryTypeKind::Opaque(name) = &element.kind {
                p.quoted_name(name);
            }
        };
        self.owned_by(def.id, |p| {
            p.put("type ");
            p.quoted_name(&def.name);
            p.put(" = ");
            match &def.ty {
                OpaqueType::Record(_) => p.put("record"),
                OpaqueType::Sum { .. } => p.put("sum"),
                OpaqueType::Blob(_) => p.put("opaque"),
                OpaqueType::Array { rank, element, .. } => array_of(p, "array", *rank, element),
                OpaqueType::RecordArray { rank, element, .. } => array_of(p, "record_array", *rank, element),
            }
            p.put(" ");
            p.block(|p| match &def.ty {
                OpaqueType::Record(fields) | OpaqueType::RecordArray { fields, .. } => {
                    p.join(fields, Printer::line, Printer::field)
                }
                OpaqueType::Array { values, .. } | OpaqueType::Blob(values) => {
                    p.join(values, Printer::line, Printer::entry_type)
                }
                OpaqueType::Sum { values, variants } => {
                    p.between("[", "]", |p| p.commas(values, Printer::entry_type));
                    variants.iter().for_each(|variant| p.variant(variant));
                }
            });
        });
    }

    fn variant(&mut self, variant: &Variant) {
        self.line();
        self.show(format_args!("#{}", variant.name));
        for (ty, slots) in &variant.payloads {
            self.between(" (", ", ", |p| p.entry_type(ty));
            self.between("[", "])", |p| p.commas(slots, Printer::show));
        }
    }
}
